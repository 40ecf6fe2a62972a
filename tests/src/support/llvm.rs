//! Verifying, linking and running LLVM IR.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::process::output;
use super::tools;

/// LLVM instruments only the functions that ask for it.
const WITH_ASAN: [&str; 2] = ["-force-attribute=sanitize_address", "-passes=verify,forceattrs,asan"];

/// Stock MLIR's LLVM IR for a module in the `llvm` dialect.
pub fn translate(dialect: &str) -> Result<String> {
    output(Command::new(tools::mlir("mlir-translate")?).arg("--mlir-to-llvmir"), dialect)
}

pub fn opt(flags: &[&str], ir: &str) -> Result<String> {
    output(Command::new(tools::llvm("opt")?).arg("-S").args(flags), ir)
}

/// What `modules` print, linked with the C code `main` and the C library alone. Of `sanitizers`, only `address` applies.
pub fn execute(modules: &[&str], main: &str, sanitizers: &str) -> Result<String> {
    let (folder, checks_addresses) = (tempfile::tempdir()?, sanitizers.contains("address"));
    let (mut link, program) = (Command::new(tools::find("gcc", "gcc")?), folder.path().join("program"));
    let triple = format!("-mtriple={}-linux-gnu", std::env::consts::ARCH);
    let passes: &[_] = if checks_addresses { &WITH_ASAN } else { &["-passes=verify"] };
    for (at, module) in modules.iter().enumerate() {
        let [source, object] = ["ll", "o"].map(|extension| folder.path().join(format!("{at}.{extension}")));
        // The sanitizer would move an `alloca` out of its address space.
        let stack = format!("-asan-stack={}", !module.contains(", addrspace("));
        fs::write(&source, opt(&[passes, &[&triple, &stack]].concat(), module)?)?;
        let mut compile = Command::new(tools::llvm("llc")?);
        output(compile.args(["-O0", "-filetype=obj", "-relocation-model=pic", "-o"]).args([&object, &source]), "")?;
        link.arg(object);
    }
    link.args(checks_addresses.then_some("-fsanitize=address"));
    output(link.args(["-xc", "-", "-lm", "-o"]).arg(&program), main)?;
    output(&mut Command::new(program), "")
}
