//! What all lowering targets share: the conversion driver, memref layouts and legalization errors.

mod conversion;
mod dlti;
mod expansion_budget;
mod globals;
pub mod in_place;
pub mod layout;
mod legalization;
mod listing;
mod memref_queries;
mod namer;
mod pipeline;
mod profile;
mod program;
mod requirements;
mod writer;

pub use conversion::{Conversion, ConversionState, discardable};
pub use dlti::{check_layout_specs, find_layout_spec, get_llvm_data_layout};
pub use expansion_budget::ExpansionBudget;
pub use globals::{MAX_SPLAT_ELEMENTS, dense_elements, global_storage, initial_elements};
pub use legalization::{
    IllegalType, LegalizationError, LegalizationErrors, LegalizationResult, check_vector_access, needs_earlier_pass,
};
pub use memref_queries::MemRefQueries;
pub use namer::Namer;
pub use pipeline::Prepared;
pub use profile::{HeapAllocator, TargetProfile};
pub use program::{
    Item, ModuleContext, Problem, SeenFrom, all_or_problems, check_redeclarations, join, lower_items, reachable,
};
pub use requirements::{ReleaseRequirement, list_release_requirements};
pub use writer::{Code, Mapping, Writer};
