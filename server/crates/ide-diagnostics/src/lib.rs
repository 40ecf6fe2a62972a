//! The settings and targets, and the diagnostics that need no subprocess: validity, legality and lints.

mod collect;
mod device;
mod expectations;
mod inference;
mod legality;
pub mod releases;
mod report;
mod run_lines;
mod settings;
mod targets;
mod tools;
mod upstream_miscompiles;

pub use collect::{Lint, collect_diagnostics, collect_unsilenced_diagnostics};
pub use device::{is_entry_point, is_in_gpu_module};
pub use expectations::{Expectations, ExpectedKind};
pub use inference::{is_meant_for_spirv, likely_target};
pub use legality::{LegalityChecker, can_lower};
pub use mlir_lens_export_c::Style as CStyle;
pub use mlir_lens_lower_c::{Options as COptions, TypeTable};
pub use mlir_lens_lower_llvm::{Options as LlvmOptions, check_data_layout};
pub use run_lines::RunLines;
pub use settings::Settings;
pub use targets::{Format, Preview, Previewed, Target};
pub use tools::{EngineChoice, ToolCancellation, ToolContext, Tools};
