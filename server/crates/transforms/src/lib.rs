//! IR-to-IR transformations that all targets share.

mod dead_code;
mod expand;
mod index_math;
mod mapping;
mod selection;
mod stage;

pub use dead_code::remove_dead_code;
pub use expand::{expand_ops, with_expanded};
pub use index_math::{Extent, Extents, IndexMath};
pub use mapping::IrMapping;
pub use selection::{Expansion, expand_each};
pub use stage::{
    ConvertedTypes, Pass, Rewriter, Stage, StageContext, StageError, StageOutput, StageTarget, apply_stage,
};
