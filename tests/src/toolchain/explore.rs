//! The pipeline explorer on what real pass managers print.

use anyhow::Result;

use super::lens_with;
use crate::support::process;
use crate::support::tally::Tally;

const SOURCE: &str = "// RUN: mlir-opt %s -split-input-file -pass-pipeline='builtin.module(func.func(cse),inline)'
// RUN: mlir-opt %s -p 'builtin.module(convert-arith-to-llvm)' | mlir-opt -transform-interpreter
func.func @a(%x: i32) -> i32 {
  %unused = arith.addi %x, %x : i32
  return %x : i32
}
func.func @b() {
  return
}
// -----
func.func @broken() -> i32 {
  return
}
";

const CASES: [(&str, &str); 4] = [
    ("--run-line 1", "# 1. cse on @a, @b: 6 → 5 ops (arith.addi -1)\n"),
    ("--run-line 1", "# Fails at line 12: 'func.return' op has 0 operands"),
    ("--run-line 2 --function a", "(arith.addi -1, llvm.add +1)\n"),
    ("--run-line 2 --function a", "# 2. transform-interpreter: no change\n# Fails"),
];

pub fn run(tally: &mut Tally) -> Result<()> {
    for release in [19, 22] {
        for (arguments, part) in CASES {
            let mut command = lens_with(release)?;
            let shown = process::run(command.args(["explore", "--trust", "-"]).args(arguments.split(' ')), SOURCE)?;
            let failure =
                (!shown.stdout.contains(part)).then(|| format!("no {part} in {}{}", shown.stdout, shown.stderr));
            tally.record(format!("explore {arguments} with MLIR {release}"), failure);
        }
    }
    Ok(())
}
