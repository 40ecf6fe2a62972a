//! All that drives a subprocess: verification, lowering with a fallback to the toolchain, pass exploration and TableGen.

mod excerpt;
mod explore;
mod lowering;
mod tablegen;
mod verifier;
mod via_toolchain;

pub use explore::{Exploration, ExploreError, Pipeline, Stage, StageFailure, explore, run_commands};
pub use lowering::{Engine, LowerError, lower, lower_function_at, lower_to_bytes, lower_with};
pub use tablegen::{Library, check_tablegen_files, find_op_record, list_tablegen_errors, op_definition, op_name_at};
pub use verifier::{MISSING_DIALECT, ToolchainReport, Verifier, is_accepted_by_toolchain, needs_verifier};
pub use via_toolchain::{
    find_fallback_engine, is_blocker, may_need_toolchain, pipeline_edit, preview_with_toolchain,
    remove_delegated_refusals, resolve_delegated_refusals, transform_chunk_with_toolchain, transform_with_toolchain,
};
