//! The state of a document: its [`Snapshot`], items, symbols and caches. All ranges are in bytes.
//!
//! This crate knows no feature and no back end. A feature caches its results in [`Extensions`].
//! The parser recurses, so analyse on a thread with a stack of [`STACK_SIZE`], or inside [`in_pool`].

mod aliases;
mod cache;
mod color_codes;
mod diagnostic;
mod extensions;
mod functions;
mod item;
mod layout;
mod link;
mod markdown;
mod mentions;
mod module_context;
mod module_values;
mod names;
mod nesting;
mod snapshot;
mod symbols;
mod text_edit;
mod threads;
mod verify;

pub use aliases::VisibleAliases;
pub use cache::{Derived, Slot};
pub use diagnostic::{Diagnostic, Note, in_text_order};
pub use extensions::Extensions;
pub use functions::{Function, find_covering_function, function_at, function_ops, functions, nearest_function};
pub use item::{Item, declaration, is_function};
pub use layout::{Chunk, Scope};
pub use link::link;
pub use markdown::{MAX_BLOCK_LINES, code_block, code_span, counted, escaped, line_around};
pub use mentions::{is_mentioned_indirectly, items_that_mention, items_that_mention_any};
pub use mlir_lens_ir::{STACK_SIZE, Severity, closest};
pub use names::{
    NameLookup, Site, container_braces, defines_symbol, find_visible_symbol, is_qualifier, item_around, op_range,
    shifted, symbol_owner,
};
pub use nesting::{Member, outermost};
pub use snapshot::Snapshot;
pub use symbols::ScopeSymbols;
pub use text_edit::{TextEdit, composed, edited, line_end, sorted, spliced};
pub use threads::{Cancel, Cancelled, in_pool, index_in_parallel, map_items, use_current_thread_if_small};
