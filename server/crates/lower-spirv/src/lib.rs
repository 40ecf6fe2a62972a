//! Lowers kernels and plain functions to the `spirv` dialect, and that to SPIR-V.

mod convert;
mod decorations;
mod dialect_text;
mod export;
mod link;
mod ops;
mod program;
mod shapes;
mod storage;
mod target_env;

use mlir_lens_lower::TargetProfile;

pub use convert::is_entry_point;
pub use program::{Output, Preview, check_legality, dialect_preview, missing_features, preview, program};
pub use storage::{StorageClass, storage_class};
pub use target_env::{Feature, TargetEnv};

/// How messages name this target.
const TARGET: &str = "SPIR-V";
/// SPIR-V modules use logical or 32-bit physical addressing, whatever the settings and the module say.
const PROFILE: TargetProfile =
    TargetProfile { index_bits: 32, is_index_width_stated: true, pointer_bits: 32, ..TargetProfile::DEFAULT };
