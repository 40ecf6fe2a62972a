//! `mlir-runner`'s output for programs whose `index` has fewer than 64 bits.

use std::process::Command;

use anyhow::Result;

use crate::support::process::output;
use crate::support::{routes, tools};

/// `--convert-to-llvm` reads the width from the module's data layout, and the separate conversions do not.
const PASSES: [&str; 12] = [
    "--convert-linalg-to-loops",
    "--expand-realloc",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--math-expand-ops=ops=clampf",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-to-llvm=dynamic=true",
    "--reconcile-unrealized-casts",
    "--verify-each=false",
    "--mlir-print-op-on-diagnostic=false",
];

pub fn state_index_bits(module: &str, bits: u32) -> String {
    format!("module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {bits} : i32>}} {{\n{module}}}\n")
}

/// Stock MLIR folds `index` in 64 bits whatever the layout says, so the first operand of each op on one is hidden.
fn prevent_folding(line: &str) -> Option<String> {
    let (result, op) = line.split_once(" = ")?;
    let is_on_index = match op.split_once('.')? {
        ("arith" | "math", rest) => {
            (op.ends_with(": index") || op.contains(": index to")) && !rest.starts_with("select")
        }
        ("index", _) => !op.ends_with("to index"),
        _ => false,
    };
    let start = op.find('%').filter(|_| is_on_index)?;
    let end = op[start..].find([',', ' ', ')']).map_or(op.len(), |length| start + length);
    let hidden = format!("%hidden_{}", &result[1..]);
    let call = format!("{hidden} = func.call @hide_index({}) : (index) -> index", &op[start..end]);
    Some(format!("{call}\n{result} = {}{hidden}{}", &op[..start], &op[end..]))
}

/// The runtime function behind a strided `memref.copy` reads 64-bit descriptors.
fn copy_by_loops(line: &str) -> Option<String> {
    let (values, types) = line.strip_prefix("memref.copy ")?.split_once(" : ")?;
    let ((source, target), (source_type, target_type)) = (values.split_once(", ")?, types.split_once(" to ")?);
    Some(format!("linalg.copy ins({source} : {source_type}) outs({target} : {target_type})"))
}

/// The host's `malloc` takes 64 bits.
fn widen_malloc(lowered: &str, bits: u32) -> String {
    let definition = format!(
        "llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @narrow_malloc(%bytes: i{bits}) -> !llvm.ptr {{
%wide = llvm.zext %bytes : i{bits} to i64
%memory = llvm.call @malloc(%wide) : (i64) -> !llvm.ptr
llvm.return %memory : !llvm.ptr
}}"
    );
    let redirected = lowered.replace("llvm.call @malloc(", "llvm.call @narrow_malloc(");
    redirected.replace(&format!("llvm.func @malloc(i{bits}) -> !llvm.ptr"), &definition)
}

/// The output of `module`, which states an `index` of `bits`.
pub fn run_reference(module: &str, bits: u32) -> Result<String> {
    let rewrite = |line| prevent_folding(line).or_else(|| copy_by_loops(line)).unwrap_or_else(|| line.into()) + "\n";
    let module: String = routes::with_clamps_reversed(module).lines().map(rewrite).collect();
    // Aligning a pointer truncates it to an `index`.
    let unaligned = module.replace("{alignment = ", "{ignored_alignment = ");
    let lowered = output(Command::new(tools::mlir("mlir-opt")?).args(PASSES), &unaligned)?;
    // The runner does not load the `dlti` dialect.
    let (_, body) = lowered.split_once('\n').unwrap_or_default();
    routes::run_llvm_dialect(&widen_malloc(&format!("module {{\n{body}"), bits))
}
