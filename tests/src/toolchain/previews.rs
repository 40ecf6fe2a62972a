//! Functions outside the core run right after the toolchain has brought them down, and failures point at the source.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::lens_with;
use crate::support::routes::gives;
use crate::support::tally::Tally;
use crate::support::{c, files, process, routes};

const VECTORS: &str = "func.func @run() -> i64 {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi64>
  %m = memref.alloca() : memref<2x2xi64>
  %c0 = arith.constant 0 : index
  // expected-remark@+1 {{what only another pipeline says}}
  %zero = arith.constant 0 : i64
  vector.transfer_write %a, %m[%c0, %c0] : vector<2x2xi64>, memref<2x2xi64>
  %b = vector.transfer_read %m[%c0, %c0], %zero : memref<2x2xi64>, vector<2x2xi64>
  %t = vector.transpose %b, [1, 0] : vector<2x2xi64> to vector<2x2xi64>
  %p = arith.muli %a, %t : vector<2x2xi64>
  %s = vector.multi_reduction <add>, %p, %zero [0, 1] : vector<2x2xi64> to i64
  return %s : i64
}";

const SCRIPT: &str = r#"func.func @f(%m: memref<4xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    %generic = transform.structured.generalize %fill : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}"#;

/// Flags, a module that cannot be lowered with them, and the place that takes the blame.
const FAILURES: [(&str, &str, &str); 2] = [
    (
        "--to c",
        "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {\n  \
         %0 = tosa.custom %t {domain_name = \"a\", operator_name = \"b\", implementation_attrs = \"\"} \
         : (tensor<4xf32>) -> tensor<4xf32>\n  return %0 : tensor<4xf32>\n}",
        ":2:8",
    ),
    (
        "--to c --engine toolchain",
        "func.func @f(%n: index) {\n  %m = memref.alloc(%n) : memref<?xf32>\n  memref.dealloc %m : memref<?xf32>\n  return\n}",
        ":2:8",
    ),
];

pub fn run(tally: &mut Tally) -> Result<()> {
    let paths = files::mlir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/beyond-core"))?;
    let outcomes: Vec<_> = paths.par_iter().map(|path| runs_right(&files::read(path)?)).collect();
    let mut record = |name: &str, outcome: Result<()>| tally.record_outcome(name, outcome);
    paths.iter().zip(outcomes).for_each(|(path, outcome)| record(&path.to_string_lossy(), outcome));
    let vectors = lens("lower - --to llvm", VECTORS).and_then(|ir| routes::execute_ir(&[&ir], ""));
    record("vectors of two dimensions", vectors.and_then(|printed| gives(&printed, "29")));
    record("a script that the built-in engine refuses", generalizes());
    FAILURES.iter().for_each(|(flags, module, place)| record(module, is_blamed(flags, module, place)));
    Ok(())
}

fn lens(arguments: &str, input: &str) -> Result<String> {
    process::output(lens_with(22)?.args(arguments.split(' ')), input)
}

fn runs_right(module: &str) -> Result<()> {
    let value = routes::stated_value(module).context("it states no value")?;
    let stock = lens("lower - --to llvm-dialect --engine toolchain", module)?;
    gives(&routes::reference(&stock)?, value).context("mlir-runner")?;
    let code = lens("lower - --to c --function run", module)?;
    gives(&routes::execute(&code, c::C, routes::SANITIZERS)?, value).context("C")?;
    gives(&routes::execute_ir(&[&lens("lower - --to llvm", module)?], "")?, value).context("LLVM IR")
}

fn generalizes() -> Result<()> {
    let transformed = lens("transform --trust -", SCRIPT)?;
    ensure!(transformed.contains("linalg.generic"), "it was not applied: {transformed}");
    Ok(())
}

fn is_blamed(flags: &str, module: &str, place: &str) -> Result<()> {
    let finished = process::run(lens_with(22)?.args(["lower", "-"]).args(flags.split(' ')), module)?;
    let is_right = finished.code == Some(1) && finished.stdout.is_empty() && finished.stderr.contains(place);
    ensure!(is_right && finished.stderr.contains("mlir-opt"), "it should fail at {place}: {}", finished.stderr);
    Ok(())
}
