//! The user's own `mlir-opt` and its kin, as subprocesses. No shell is ever involved.

mod atomic_write;
mod bytecode;
mod capabilities;
mod children;
mod discovery;
mod embedded_passes;
mod messages;
mod process;
mod process_limit;
mod process_pool;
mod run_line;
mod trust;

pub use atomic_write::write_atomically;
pub use bytecode::{decode_bytecode, is_bytecode};
pub use discovery::{Choice, Discovery, Origin, Search, Toolchain, discover};
pub use embedded_passes::contains_any_spelling;
pub use messages::{Level, Message, SourceLocation, messages};
pub use process::{Command, Failure, Finished, Limits, Stop};
pub use process_pool::ProcessPool;
pub use run_line::{RunLine, find_opt_tool, run_lines};
pub use trust::{Grant, Trust, describe_missing_trust};
