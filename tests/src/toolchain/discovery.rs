//! Finding the installed tools, and reading their bytecode.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::lens_with;
use crate::support::tally::Tally;
use crate::support::{process, tools};

const SUM: &str = "func.func @sum(%a: i32) -> i32 {\n  %0 = arith.addi %a, %a : i32\n  return %0 : i32\n}\n";

pub fn run(tally: &mut Tally) -> Result<()> {
    let mut expect = |name: &str, command: &mut Command, code: i32, part: &str| -> Result<()> {
        let finished = process::run(command, "")?;
        let text = finished.stdout + &finished.stderr;
        tally.record(name, (finished.code != Some(code) || !text.contains(part)).then_some(text));
        Ok(())
    };
    let folder = tempfile::tempdir()?;
    let unset = || -> Result<Command> {
        let mut command = lens_with(22)?;
        command.env_remove("MLIR_LENS_TOOLCHAIN").arg("doctor").current_dir(folder.path());
        Ok(command)
    };
    expect("found on PATH", &mut unset()?, 0, "it is on PATH")?;
    expect("found with no PATH", unset()?.env("PATH", ""), 0, "where LLVM is installed")?;
    for release in [19, 22] {
        expect("a release's own translator", lens_with(release)?.arg("doctor"), 0, &format!("translate-{release}"))?;
        expect("its version", lens_with(release)?.arg("doctor"), 0, &format!("version {release}."))?;
    }

    let file = folder.path().join("sum.mlirbc");
    process::output(Command::new(tools::mlir("mlir-opt")?).args(["--emit-bytecode", "-o"]).arg(&file), SUM)?;
    expect("bytecode is checked", lens_with(22)?.arg("check").arg(&file), 0, "")?;
    expect("bytecode is lowered", lens_with(22)?.args(["lower", "--to", "c"]).arg(&file), 0, "int32_t sum(")?;
    fs::write(&file, &fs::read(&file)?[..40])?;
    expect("cut bytecode is refused", lens_with(22)?.arg("check").arg(&file), 2, "cannot read this bytecode")
}
