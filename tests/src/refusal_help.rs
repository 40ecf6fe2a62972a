//! Runs the tools that a refusal's help names, as it spells them, and checks that the result is valid.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::support::tally::Tally;
use crate::support::{files, llvm, process, routes, spirv, tools};

pub fn run() -> Result<Tally> {
    let mut tally = Tally::default();
    for target in ["llvm", "spirv"] {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/refusal-help").join(target);
        for path in files::mlir_files(&directory)? {
            tally.record_outcome(path.display(), apply_help(&files::read(&path)?, target));
        }
    }
    Ok(tally)
}

fn apply_help(module: &str, target: &str) -> Result<()> {
    let refusal = process::run(Command::new(tools::mlir_lens()?).args(["lower", "-", "--to", target]), module)?.stderr;
    let (_, command) = refusal.split_once("mlir-opt ").with_context(|| format!("no pass is named in {refusal:?}"))?;
    let command = command.lines().next().unwrap_or_default();
    let passes = command.split(' ').take_while(|word| word.starts_with("--"));
    let converted = process::output(Command::new(tools::mlir("mlir-opt")?).args(passes), module)?;
    match target {
        "spirv" => spirv::binary(&converted).map(drop),
        _ if command.ends_with("mlir-translate --mlir-to-llvmir") => llvm::translate(&converted).map(drop),
        _ => llvm::opt(&["-passes=verify"], &routes::lower(&converted, &["llvm"])?).map(drop),
    }
}
