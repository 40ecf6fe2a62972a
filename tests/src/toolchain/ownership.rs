//! The tensor convention, and the meaning of memref code beside tensors, under the address and leak sanitizers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::lens_with;
use crate::support::tally::Tally;
use crate::support::{c, files, process, routes, tools};

/// Called from [`CALLER`].
const FUNCTIONS: &str = "func.func @inc(%t: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %t, %t : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @same(%t: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
  return %t : tensor<4xf32>
}
func.func @two(%a: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %x = tosa.abs %a : (tensor<4xf32>) -> tensor<4xf32>
  %y = tosa.identity %x : (tensor<4xf32>) -> tensor<4xf32>
  return %x, %y : tensor<4xf32>, tensor<4xf32>
}
func.func @element(%t: tensor<4xf32>, %i: index) -> f32 {
  %y = arith.addf %t, %t : tensor<4xf32>
  %e = tensor.empty() : tensor<4xf32>
  %z = linalg.abs ins(%y : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %v = tensor.extract %z[%i] : tensor<4xf32>
  return %v : f32
}
func.func @table() -> tensor<2xf32> {
  %t = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %t : tensor<2xf32>
}
func.func private @framebuffer() -> memref<4xf32>
func.func @paint(%t: tensor<f32>) {
  %c0 = arith.constant 0 : index
  %v = tensor.extract %t[] : tensor<f32>
  %m = call @framebuffer() : () -> memref<4xf32>
  memref.store %v, %m[%c0] : memref<4xf32>
  return
}
func.func @release(%m: memref<f32>) {
  memref.dealloc %m : memref<f32>
  return
}
";

/// The argument is in read-only memory, and every result is freed once.
const CALLER: &str = r#"
#include <stdio.h>
static const float INPUT[4] = {-1, 2, 3, 4};
static float pixels[4];
float *framebuffer(void) { return pixels; }
static void consume(float *result) { printf("%g ", result[0]); free(result); }
int main(void) {
  float *input = (float *)INPUT;
  consume(inc(input));
  consume(same(input));
  consume(table());
  results_f32p_f32p pair = two(input);
  consume(pair.r0);
  consume(pair.r1);
  paint(input);
  printf("%g %g", element(input, 0), pixels[0]);
  return 0;
}
"#;

const MEMREF_FUNCTION: &str = "func.func @plain(%m: memref<4xi32>, %i: index) -> i32 {
  %zero = arith.constant 0 : i32
  %loaded = memref.load %m[%i] : memref<4xi32>
  %unfolded = arith.addi %loaded, %zero : i32
  return %unfolded : i32
}
";

const TENSOR_FUNCTION: &str = "func.func @add(%a: tensor<4xf32>) -> tensor<4xf32> {
  %r = tosa.add %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
";

/// Text that follows [`TENSOR_FUNCTION`] and has no C, and the position of its only error.
const BLOCKERS: [(&str, &str); 4] = [
    ("func.func @show(%x: f32) {\n  gpu.barrier\n  return\n}", ":6:3"),
    ("func.func @other() {\n  my.op\n  return\n}", ":6:3"),
    ("func.func private @odd(i111)", ":5:24"),
    (
        "func.func @show(%t: tensor<f32>) {\n  %x = tensor.extract %t[] : tensor<f32>\n  gpu.barrier\n  return\n}",
        ":7:3",
    ),
];

pub fn run(tally: &mut Tally) -> Result<()> {
    for path in files::mlir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/ownership"))? {
        tally.record_outcome(path.display(), check_program(&files::read(&path)?));
    }
    for release in [22, 19] {
        tally.record_outcome(format!("a caller in C, with MLIR {release}"), check_c_caller(release));
    }
    tally.record_outcome("memref code beside tensors", check_memref_code_is_unchanged());
    for (text, position) in BLOCKERS {
        tally.record_outcome(text, check_single_error(text, position));
    }
    let simple_functions = FUNCTIONS.split_inclusive("\n}\n");
    for function in simple_functions.filter(|function| function.contains("tosa.")) {
        tally.record_outcome(format!("the help for {function}"), apply_tosa_help(function));
    }
    Ok(())
}

fn lower(release: u32, language: &str, module: &str) -> Result<String> {
    process::output(lens_with(release)?.args(["lower", "-", "--to", language]), module)
}

fn check_program(module: &str) -> Result<()> {
    let expected = routes::stated_value(module).context("it states no value")?;
    // A memref of memrefs has no C type.
    if !module.contains("memref<memref<") {
        routes::gives(&routes::execute(&lower(22, "c", module)?, c::C, routes::SANITIZERS)?, expected).context("C")?;
    }
    routes::gives(&routes::execute_ir(&[&lower(22, "llvm", module)?], "address")?, expected).context("LLVM IR")
}

fn check_c_caller(release: u32) -> Result<()> {
    let code = lower(release, "c", FUNCTIONS)? + CALLER;
    routes::gives(&c::execute(&code, c::C, routes::SANITIZERS)?, "-2 -1 1 1 1 2 -1")
}

fn check_memref_code_is_unchanged() -> Result<()> {
    let (alone, together) =
        (lower(22, "c", MEMREF_FUNCTION)?, lower(22, "c", &[TENSOR_FUNCTION, MEMREF_FUNCTION].concat())?);
    let definition = &alone[alone.rfind("int32_t plain(").context("@plain is missing")?..];
    ensure!(together.contains(definition), "expected {definition} in {together}");
    Ok(())
}

fn check_single_error(text: &str, position: &str) -> Result<()> {
    for arguments in [["lower", "-", "--to", "c"], ["check", "-", "--target", "c"]] {
        let finished = process::run(lens_with(22)?.args(arguments), &[TENSOR_FUNCTION, text].concat())?;
        let report = finished.stdout + &finished.stderr;
        let is_expected = report.matches("error[").count() == 1 && report.contains(position);
        ensure!(finished.code == Some(1) && is_expected, "expected one error at {position}: {report}");
    }
    Ok(())
}

fn apply_tosa_help(function: &str) -> Result<()> {
    let lower_alone = |module: &str| {
        process::run(Command::new(tools::mlir_lens()?).args(["lower", "-", "--to", "c", "--engine", "builtin"]), module)
    };
    let refusal = lower_alone(function)?.stderr;
    let pipeline = refusal.split_once("mlir-opt --pass-pipeline='").and_then(|(_, rest)| rest.split('\'').next());
    let flag = format!("--pass-pipeline={}", pipeline.with_context(|| format!("no pipeline in {refusal}"))?);
    let lowered = lower_alone(&process::output(Command::new(tools::mlir("mlir-opt")?).arg(flag), function)?)?;
    ensure!(lowered.code == Some(0), "{}", lowered.stderr);
    Ok(())
}
