//! The `mlir-lens` program: the only layer that knows protocol types, terminals and exit codes.

mod cli;
mod encoding;
mod explanations;
mod limits;
mod lsp;
mod memory;
mod message;
mod passes;
mod settings;
mod uri_path;
mod walk;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
