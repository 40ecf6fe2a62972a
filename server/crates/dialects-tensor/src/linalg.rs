//! The `linalg` dialect: perfect loop nests over tensors and memrefs.

mod body;
mod definitions;
mod indexing;
mod ops;
mod relayout;
mod rules;
mod shapes;
pub mod structured;
mod syntax;

use std::sync::LazyLock;

pub use indexing::build_projection;
use mlir_lens_ir::parametric::{StaticDefinition, define_keyword};
pub use ops::{DIALECT, Linalg};
pub use relayout::list_outer_dims;
pub use structured::{IteratorType, StructuredOp, build_generic, get_operand_dims, get_scalar_type};
pub use syntax::{SHORT_KIND_RELEASE, format_kind_clause};

pub static ITERATOR_TYPE: StaticDefinition =
    LazyLock::new(|| define_keyword("#linalg.iterator_type", "The kind of a loop: `parallel` or `reduction`."));
pub static TYPE_FN: StaticDefinition =
    LazyLock::new(|| define_keyword("#linalg.type_fn", "Whether casts treat integers as signed or as unsigned."));
pub static ELEMENTWISE_KIND: StaticDefinition =
    LazyLock::new(|| define_keyword("#linalg.elementwise_kind", "The function that `linalg.elementwise` applies."));
