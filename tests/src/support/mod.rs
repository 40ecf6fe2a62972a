//! What the runs share.

pub mod c;
pub mod chunks;
pub mod cross_targets;
pub mod files;
pub mod judge;
pub mod lens;
pub mod llvm;
pub mod memory;
pub mod mlir_opt;
pub mod process;
pub mod routes;
pub mod spirv;
pub mod tally;
pub mod tools;
pub mod vulkan;
