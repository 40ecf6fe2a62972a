//! Hover, navigation, completion, previews and formatting, as functions of a snapshot. All ranges are in bytes.

mod completion;
mod format;
mod highlight;
mod hover;
mod inlay_hints;
mod lints;
mod navigation;
mod preview;
mod previewable;
mod scripts;

pub use completion::{Completion, CompletionKind, Completions, Signature, completions, signature_help};
pub use format::format;
pub use highlight::{Class, Highlight, Passage, passages};
pub use hover::{Hover, hover, hover_may_wait};
pub use inlay_hints::{HintKind, InlayHint, inlay_hints};
pub use lints::{diagnostics, unsilenced_diagnostics};
pub use navigation::{
    Calls, FoldKind, Reference, SourceLink, Symbol, SymbolKind, callable, definition, document_symbols, folds,
    incoming_calls, outgoing_calls, prepare_rename, references, rename, selection_ranges, source_links,
};
pub use preview::{FunctionPreview, Listing, lowering_status, preview};
pub use previewable::{find_previewable_function, list_previewable_functions};
pub use scripts::{script_requires_trust, transform_by_any_engine};
