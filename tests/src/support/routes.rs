//! The ways from a module to its output: what it prints, and then the result of its `@run() -> i64`, a line each.

use std::process::Command;

use anyhow::{Result, ensure};

use super::c::{self, C, CPP, Compiler};
use super::process::output;
use super::{cross_targets, llvm, tools};

pub const SANITIZERS: &str = "address,undefined,float-cast-overflow";

pub struct Route {
    pub name: &'static str,
    /// Takes the module and the sanitizers.
    pub run: fn(&str, &str) -> Result<String>,
}

pub static ROUTES: [Route; 12] = [
    Route { name: "c", run: |module, checks| execute(&lower(module, &["c"])?, C, checks) },
    Route { name: "cpp", run: |module, checks| execute(&lower(module, &["c", "--cpp"])?, CPP, checks) },
    Route { name: "folded", run: |module, checks| execute(&lower(module, &["c", "--fold-expressions"])?, C, checks) },
    Route { name: "emitc", run: |module, checks| execute(&translate(&lower(module, &["emitc"])?)?, c::LAX_C, checks) },
    Route { name: "gcc-fma", run: |module, _| execute_optimized(module, c::GCC_FMA) },
    Route { name: "clang-fma", run: |module, _| execute_optimized(module, c::CLANG_FMA) },
    Route { name: "m32", run: |module, _| cross_targets::execute_on_x86_32(&(lower(module, &["c"])? + HARNESS)) },
    Route { name: "avr", run: |module, _| cross_targets::execute_on_avr(&lower(module, &["c"])?) },
    Route { name: "llvm", run: |module, checks| execute_ir(&[&lower(module, &["llvm"])?], checks) },
    Route { name: "llvm-aligned", run: |module, checks| execute_ir(&[&lower(module, &["llvm", ALIGNED])?], checks) },
    Route { name: "llvm-dialect", run: |module, _| execute_dialect(&lower(module, &["llvm-dialect"])?) },
    Route {
        name: "llvm-dialect-aligned",
        run: |module, _| execute_dialect(&lower(module, &["llvm-dialect", ALIGNED])?),
    },
];
const ALIGNED: &str = "--aligned-alloc";

/// The routes whose names begin with `prefix`.
pub fn starting_with(prefix: &str) -> impl Iterator<Item = &'static Route> {
    ROUTES.iter().filter(move |route| route.name.starts_with(prefix))
}

/// The `N` of a first line that reads `// run() = N`.
pub fn stated_value(module: &str) -> Option<&str> {
    module.lines().next()?.strip_prefix("// run() = ").map(str::trim)
}

pub fn gives(printed: &str, value: &str) -> Result<()> {
    ensure!(printed.trim() == value, "{} should be {value}", printed.trim());
    Ok(())
}

/// Follows the lowered code, so that it hides no missing include. The printers are those of MLIR's runtime.
const HARNESS: &str = r#"
#include <stdio.h>
void printI64(int64_t value) { printf("%lld", (long long)value); }
void printNewline(void) { puts(""); }
int main(void) { printI64(run()); printNewline(); return 0; }
"#;

/// `arith-expand` is left out, as it loses the sign of zero in `maximumf` and `minimumf`.
const STOCK_PASSES: [&str; 15] = [
    "--expand-realloc",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--math-expand-ops=ops=clampf",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-arith-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
    "--verify-each=false",
    "--mlir-disable-threading",
    "--mlir-print-op-on-diagnostic=false",
];

/// MLIR 22 expands `math.clampf` with its bounds exchanged, which always gives the upper one.
pub fn with_clamps_reversed(module: &str) -> String {
    let reverse = |line: &str| {
        let (head, rest) = line.split_once(" to [").filter(|(head, _)| head.contains("math.clampf"))?;
        let (least, rest) = rest.split_once(',')?;
        let (most, tail) = rest.split_once(']')?;
        Some(format!("{head} to [{most}, {least}]{tail}"))
    };
    module.split_inclusive('\n').map(|line| reverse(line).unwrap_or_else(|| line.into())).collect()
}

/// Stock MLIR's `llvm` dialect for `module`. The passes `first` run before the usual ones.
pub fn lower_with_stock(module: &str, first: &[&str]) -> Result<String> {
    output(Command::new(tools::mlir("mlir-opt")?).args(first).args(STOCK_PASSES), &with_clamps_reversed(module))
}

/// The output by stock MLIR's way through LLVM.
pub fn reference(module: &str) -> Result<String> {
    run_llvm_dialect(&lower_with_stock(module, &[])?)
}

/// What `mlir-runner` prints for `lowered`.
pub fn run_llvm_dialect(lowered: &str) -> Result<String> {
    let runner = tools::mlir("mlir-runner")?.canonicalize()?;
    let runtime = runner.with_file_name("../lib/libmlir_c_runner_utils.so.22.1");
    let flags = ["-O0", "-e", "run", "--entry-point-result=i64", &format!("--shared-libs={}", runtime.display())];
    // Buffered, what the program prints would come after the runner's result.
    output(Command::new("stdbuf").arg("-oL").arg(runner).args(flags), lowered)
}

/// `arguments` begin with the target.
pub fn lower(module: &str, arguments: &[&str]) -> Result<String> {
    output(Command::new(tools::mlir_lens()?).args(["lower", "-", "--to"]).args(arguments), module)
}

pub fn translate(emitc: &str) -> Result<String> {
    output(Command::new(tools::mlir("mlir-translate")?).arg("--mlir-to-cpp"), emitc)
}

pub fn execute(code: &str, compiler: Compiler, sanitizers: &str) -> Result<String> {
    c::execute(&format!("{code}{HARNESS}"), compiler, sanitizers)
}

/// An optimizer would see through a random program's `hide_f32`, and fold a libm call with other rounding than libm's.
fn execute_optimized(module: &str, compiler: Compiler) -> Result<String> {
    let code = lower(module, &["c"])?;
    let hidden = code.replace("hide_f32(float x)", "hide_f32(volatile float x)");
    execute(&hidden.replace("hide_f64(double x)", "hide_f64(volatile double x)"), compiler, "")
}

pub fn execute_ir(modules: &[&str], sanitizers: &str) -> Result<String> {
    llvm::execute(modules, &format!("#include <stdint.h>\nint64_t run(void);{HARNESS}"), sanitizers)
}

/// The direct routes have put the same instructions through the sanitizers.
fn execute_dialect(dialect: &str) -> Result<String> {
    execute_ir(&[&llvm::translate(dialect)?], "")
}
