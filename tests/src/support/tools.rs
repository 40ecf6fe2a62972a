//! Finding programs. A missing one is an error, never a skipped run.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// A program on `PATH`. `package` says where to get it.
pub fn find(name: &str, package: &str) -> Result<PathBuf> {
    which::which(name).ok().with_context(|| format!("{name} is not on PATH: install {package}"))
}

/// One of the programs of the MLIR release that we follow, such as `mlir-opt`.
pub fn mlir(name: &str) -> Result<PathBuf> {
    find(&format!("{name}-22"), "mlir-22-tools")
}

/// A program of the same release of LLVM, such as `llc`.
pub fn llvm(name: &str) -> Result<PathBuf> {
    find(&format!("{name}-22"), "llvm-22")
}

/// The `mlir-lens` under test.
pub fn mlir_lens() -> Result<PathBuf> {
    let beside_us = env::current_exe()?.with_file_name(format!("mlir-lens{}", env::consts::EXE_SUFFIX));
    let path = env::var_os("MLIR_LENS").map_or(beside_us, PathBuf::from);
    path.canonicalize().with_context(|| format!("{} is missing: run `cargo build --workspace`", path.display()))
}
