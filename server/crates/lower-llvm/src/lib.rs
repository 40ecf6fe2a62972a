//! Lowers the core dialects to the `llvm` dialect, and that to LLVM IR.

mod allocator;
mod convert;
mod data_layout;
mod export;
mod merge;
mod program;
mod result_structs;
mod runtime;
mod target_info;

pub use allocator::{Allocation, Allocator};
pub use convert::in_place::lower_in_place;
pub use data_layout::check_data_layout;
pub use export::{has_short_form, type_text};
pub use program::{Output, check_legality, dialect_preview, preview, program, runtime_calls};
pub use runtime::RuntimeFunction;
pub use target_info::{Options, TargetInfo};

/// How messages name this target.
const TARGET: &str = "LLVM IR";
/// How to lower with stock MLIR alone. Its passes leave ops such as `llvm.intr.fmuladd`, which the built-in engine rejects.
const TRANSLATE_HELP: &str = "run mlir-opt --convert-vector-to-scf=full-unroll --expand-strided-metadata --lower-affine \
    --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
    and then mlir-translate --mlir-to-llvmir";
