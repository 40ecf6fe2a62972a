//! Compiling and running C.

use std::process::Command;

use anyhow::Result;

use super::process::output;
use super::tools;

/// A program and its flags.
pub type Compiler = [&'static str; 4];

pub const C: Compiler = ["gcc", "-xc", "-std=c11", "-pedantic-errors"];
pub const CPP: Compiler = ["g++", "-xc++", "-std=c++17", "-pedantic-errors"];
/// `mlir-translate` writes large constants without the suffix that the standard wants.
pub const LAX_C: Compiler = ["gcc", "-xc", "-std=c11", "-w"];
pub const GCC_FMA: Compiler = ["gcc", "-xc", "-O3", "-mfma"];
pub const CLANG_FMA: Compiler = ["clang-22", "-xc", "-O3", "-mfma"];

/// What the program `code` prints. A report by one of the `sanitizers` is an error.
pub fn execute(code: &str, [compiler, flags @ ..]: Compiler, sanitizers: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("program");
    let mut compile = Command::new(tools::find(compiler, compiler)?);
    compile.args(flags);
    if !sanitizers.is_empty() {
        compile.arg(format!("-fsanitize={sanitizers}")).arg("-fno-sanitize-recover=all");
    }
    output(compile.args(["-", "-lm", "-o"]).arg(&program), code)?;
    output(&mut Command::new(program), "")
}
