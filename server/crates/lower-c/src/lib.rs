//! Lowers the core dialects to EmitC, and puts a program together as C.

mod convert;
mod float_usage;
mod index_width;
mod integer_widths;
mod legacy;
mod options;
mod prelude;
mod preview;
mod program;
mod retarget;
mod symbol_names;
mod type_punning;
mod type_table;
pub mod type_text;

pub use convert::in_place::{can_lower_alone, lower_in_place};
pub use convert::types::{can_lower_type_in_place, memref_parameters};
pub use integer_widths::has_narrow_type;
pub use options::Options;
pub use prelude::Prelude;
pub use preview::{check_legality, dialect_preview, preview};
pub use program::{Output, program};
pub use symbol_names::{looks_generated, name_in_place};
pub use type_punning::{find_punned_types, may_have_view};
pub use type_table::TypeTable;

/// How messages name this target.
const TARGET: &str = "C";
