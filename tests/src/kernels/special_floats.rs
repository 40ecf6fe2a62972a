//! Each float op on zeros, infinities, NaN and the edges of its domain computes on lavapipe what our LLVM IR does.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Check;
use crate::support::vulkan::Lavapipe;
use crate::support::{llvm, routes, spirv};

#[rustfmt::skip]
const VALUES: [f64; 25] = [
    0.0, -0.0, 1.0, -1.0, 0.25, -0.25, 0.5, -0.5, 1.5, 2.0, -2.0, 2.5, -2.5, 3.0, -3.0, 1e-10, -1e-10, 200.0, -200.0,
    16777216.0, 1e20, -1e20, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// Ops on `%a` and `%b` of type `T`. Their results must be the same to the last bit.
const EXACT: &str = "arith.addf %a, %b; arith.subf %a, %b; arith.mulf %a, %b; arith.divf %a, %b; arith.remf %a, %b; \
    arith.negf %a; arith.maximumf %a, %b; arith.minimumf %a, %b; arith.maxnumf %a, %b; arith.minnumf %a, %b; \
    math.absf %a; math.ceil %a; math.floor %a; math.trunc %a; math.round %a; math.roundeven %a; math.sqrt %a; \
    math.copysign %a, %b; math.clampf %a to [%b, %infinity]; math.fma %a, %one, %b";
const APPROXIMATE: &str = "math.rsqrt %a; math.exp %a; math.exp2 %a; math.expm1 %a; math.log %a; math.log2 %a; \
    math.log10 %a; math.log1p %a; math.cbrt %a; math.powf %a, %b; math.atan2 %a, %b; math.sin %a; math.cos %a; \
    math.tan %a; math.asin %a; math.acos %a; math.atan %a; math.sinh %a; math.cosh %a; math.tanh %a; math.asinh %a; \
    math.acosh %a; math.atanh %a";
const CLASSIFICATIONS: &str = "isnan isinf isfinite isnormal";
const PREDICATES: &str = "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno";
/// Expressions that a driver would simplify, if it could ignore special values.
const IDENTITIES: &str = "arith.addf %a, %zero; arith.subf %zero, %a; arith.mulf %a, %zero; arith.subf %a, %a; \
    arith.divf %a, %a; arith.divf %zero, %a; arith.divf %a, %zero; arith.divf %one, %a; \
    arith.remf %a, %zero; arith.maximumf %a, %zero; arith.minimumf %a, %zero; math.copysign %zero, %a";
const TOLERANCE: f64 = 1e-3;

struct Operation {
    /// Defines `%r`.
    text: String,
    is_exact: bool,
}

fn list_operations(ty: &str) -> Vec<Operation> {
    let plain = |ops: &'static str, is_exact| {
        ops.split("; ").map(move |op| Operation { text: format!("%r = {op} : {ty}"), is_exact })
    };
    let classifications = CLASSIFICATIONS.split(' ').map(|name| format!("math.{name} %a"));
    let tests = classifications.chain(PREDICATES.split(' ').map(|name| format!("arith.cmpf {name}, %a, %b")));
    let tests = tests.map(|test| format!("%t = {test} : {ty}\n%r = arith.select %t, %one, %zero : {ty}"));
    // Vulkan has no transcendental functions of `f64`.
    let approximate = plain(APPROXIMATE, false).filter(|op| ty != "f64" || op.text.contains("rsqrt"));
    let exact = plain(EXACT, true).chain(plain(IDENTITIES, true));
    exact.chain(approximate).chain(tests.map(|text| Operation { text, is_exact: true })).collect()
}

/// `@opINDEX`, which computes in `ty` and takes and returns `f64`.
fn format_function(index: usize, operation: &Operation, ty: &str) -> String {
    let (narrow, widen) = if ty == "f64" { ("bitcast", "bitcast") } else { ("truncf", "extf") };
    let infinity = match ty {
        "f16" => "0x7C00",
        "f32" => "0x7F800000",
        _ => "0x7FF0000000000000",
    };
    format!(
        "func.func @op{index}(%x: f64, %y: f64) -> f64 {{
%a = arith.{narrow} %x : f64 to {ty}\n%b = arith.{narrow} %y : f64 to {ty}
%zero = arith.constant 0.0 : {ty}\n%one = arith.constant 1.0 : {ty}\n%infinity = arith.constant {infinity} : {ty}
{}\n%z = arith.{widen} %r : {ty} to f64\nreturn %z : f64\n}}\n",
        operation.text
    )
}

fn format_kernel(index: usize) -> String {
    format!(
        "func.func @kernel(%x: memref<?xf64>, %y: memref<?xf64>) attributes {{gpu.kernel, known_block_size = array<i32: 1, 1, 1>}} {{
%i = gpu.global_id x\n%a = memref.load %x[%i] : memref<?xf64>\n%b = memref.load %y[%i] : memref<?xf64>
%r = call @op{index}(%a, %b) : (f64, f64) -> f64\nmemref.store %r, %x[%i] : memref<?xf64>\nreturn\n}}\n"
    )
}

/// The results of each of `functions` for all pairs of [`VALUES`].
fn compute_with_llvm(functions: &[String]) -> Result<Vec<f64>> {
    let bits: String = VALUES.iter().map(|value| format!("{}ull, ", value.to_bits())).collect();
    let calls = (0..functions.len()).map(|index| format!("double op{index}(double, double); print_all(op{index});\n"));
    let main = format!(
        "#include <stdio.h>
static union {{ unsigned long long bits[{count}]; double numbers[{count}]; }} values = {{{{{bits}}}}};
static void print_all(double (*op)(double, double)) {{
  for (int i = 0; i < {count} * {count}; i++)
    printf(\"%.17g\\n\", op(values.numbers[i / {count}], values.numbers[i % {count}]));
}}
int main(void) {{\n{}}}",
        calls.collect::<String>(),
        count = VALUES.len()
    );
    let printed = llvm::execute(&[&routes::lower(&functions.concat(), &["llvm"])?], &main, "")?;
    Ok(printed.lines().map(str::parse).collect::<Result<_, _>>()?)
}

fn is_acceptable(operation: &Operation, [a, b]: [f64; 2], actual: f64, expected: f64) -> bool {
    let has_op = |names: &[&str]| names.iter().any(|name| operation.text.contains(name));
    match () {
        () if expected.is_nan() => actual.is_nan(),
        // These may give either zero, and the sign of a NaN is unspecified.
        () if has_op(&["numf"]) || (has_op(&["copysign"]) && (a.is_nan() || b.is_nan())) => {
            actual.abs() == expected.abs()
        }
        // Vulkan bounds the error of these only near zero.
        () if has_op(&["sin ", "cos ", "tan "]) && !has_op(&["math.a"]) && a.abs() > 4.0 => !actual.is_nan(),
        // Vulkan may flush subnormal numbers to zero.
        () if (expected as f32).is_subnormal() && actual == 0.0 => true,
        () if operation.is_exact || expected == 0.0 || expected.is_infinite() => actual.to_bits() == expected.to_bits(),
        () => (actual - expected).abs() <= TOLERANCE * expected.abs(),
    }
}

fn check_operation(driver: &Lavapipe, module: &str, operation: &Operation, expected: &[f64]) -> Result<()> {
    let pairs: Vec<_> = VALUES.iter().flat_map(|&a| VALUES.map(|b| [a, b])).collect();
    let mut buffers = [0, 1].map(|side| pairs.iter().flat_map(|pair| pair[side].to_le_bytes()).collect());
    driver.dispatch(&spirv::binary(module)?, "kernel", [pairs.len() as u32, 1, 1], &mut buffers)?;
    let results = buffers[0].as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
    let outcomes = pairs.iter().zip(results).zip(expected);
    let failures = outcomes.filter(|&((&pair, actual), &expected)| !is_acceptable(operation, pair, actual, expected));
    let mut failures: Vec<_> = failures
        .map(|((pair, actual), expected)| {
            let arguments = &pair[..if operation.text.contains("%b") { 2 } else { 1 }];
            format!("{arguments:?} gives {actual:?}, expected {expected:?}")
        })
        .collect();
    failures.dedup();
    ensure!(failures.is_empty(), "{} wrong results: {}", failures.len(), failures[..failures.len().min(6)].join("; "));
    Ok(())
}

pub fn check(driver: &Lavapipe) -> Result<Vec<Check>> {
    let mut checks = vec![];
    for ty in ["f16", "f32", "f64"] {
        let operations = list_operations(ty);
        let functions: Vec<_> =
            operations.iter().enumerate().map(|(index, op)| format_function(index, op, ty)).collect();
        let expected = compute_with_llvm(&functions)?;
        let pair_count = VALUES.len().pow(2);
        ensure!(expected.len() == functions.len() * pair_count, "the LLVM IR printed {} results", expected.len());
        checks.par_extend(expected.par_chunks(pair_count).enumerate().map(|(index, expected)| {
            let (operation, module) = (&operations[index], format!("{}{}", functions[index], format_kernel(index)));
            (operation.text.replace('\n', "; "), check_operation(driver, &module, operation, expected))
        }));
    }
    Ok(checks)
}
