//! Other releases as oracles: trunk through `heir-opt`, `heir-translate` and `iree-opt`, and MLIR and LLVM 19.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::lens::Lens;
use crate::support::process::{self, output};
use crate::support::routes::{self, SANITIZERS};
use crate::support::tally::Tally;
use crate::support::{c, files, tools};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
const TRUNK: [&str; 2] = ["--mlir-version", "24"];
const GENERIC: &str = "--mlir-print-op-generic";
const SPLIT: [&str; 2] = ["--split-input-file", "--allow-unregistered-dialect"];
const TENSOR_PROGRAM: &str = "func.func @run() -> i64 {
  %index = arith.constant 1 : index
  %rows = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi64>
  %product = linalg.matmul ins(%rows, %rows : tensor<2x2xi64>, tensor<2x2xi64>) outs(%rows : tensor<2x2xi64>) -> tensor<2x2xi64>
  %last = tensor.extract %product[%index, %index] : tensor<2x2xi64>
  return %last : i64
}";

#[derive(clap::Args)]
pub struct Arguments {
    /// Also migrate the files in this corpus's core_files.txt
    corpus: Option<PathBuf>,
}

/// Returns false if the check does not apply to the module.
type Check = fn(&str) -> Result<bool>;

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let list_fixtures = |directory: &str| files::mlir_files(&Path::new(FIXTURES).join(directory));
    let mut migrated = list_fixtures("releases/syntax")?;
    if let Some(corpus) = &arguments.corpus {
        migrated.extend(files::read(&corpus.join("core_files.txt"))?.lines().map(|line| corpus.join(line)));
    }
    let (programs, lowered) = (list_fixtures("programs")?, list_fixtures("llvm")?);
    let all_programs = [programs.clone(), list_fixtures("releases/programs")?].concat();
    let checks: [(&str, Check, Vec<PathBuf>); _] = [
        ("trunk's syntax", check_trunk_input, programs.clone()),
        ("EmitC for trunk", check_trunk_emitc, all_programs.clone()),
        ("EmitC of MLIR 19", check_old_emitc, all_programs),
        ("LLVM for trunk and 19", check_llvm_output, [programs, lowered].concat()),
        ("SPIR-V for trunk", check_spirv_output, list_fixtures("kernels")?),
        ("migration", check_migration, migrated),
    ];
    let mut tally = Tally::default();
    for (name, check, paths) in checks {
        let outcomes: Vec<_> = paths.par_iter().map(|path| check(&files::read(path)?)).collect();
        let applied: Vec<_> = paths.iter().zip(outcomes).filter(|(_, outcome)| !matches!(outcome, Ok(false))).collect();
        println!("{name}: applies to {} of {} files", applied.len(), paths.len());
        tally.record(name, applied.is_empty().then_some("it applies to no file"));
        for (path, outcome) in applied {
            tally.record_outcome(format_args!("{} ({name})", path.display()), outcome.map(drop));
        }
    }
    for tool in ["heir-opt", "iree-opt"] {
        tally.record_outcome(format_args!("tensors with {tool}"), check_tensor_preview(tool));
    }
    tally.record_outcome("C by the toolchain of MLIR 19", check_old_toolchain());
    Ok(tally)
}

fn run_tool(name: &str, arguments: &[&str], input: &str) -> Result<String> {
    output(Command::new(tools::find(name, "the tools in .ci/run")?).args(arguments), input)
}

/// `None` if the tool rejects `input`.
fn try_tool(name: &str, arguments: &[&str], input: &str) -> Result<Option<String>> {
    let finished = process::run(Command::new(tools::find(name, "the tools in .ci/run")?).args(arguments), input)?;
    Ok((finished.code == Some(0)).then_some(finished.stdout))
}

/// Errors that the module had before make `fix` exit with 1.
fn migrate(module: &str, version: &str) -> Result<String> {
    let finished =
        process::run(Command::new(tools::mlir_lens()?).args(["fix", "-", "--mlir-version", version]), module)?;
    ensure!(matches!(finished.code, Some(0 | 1)), "fix failed: {}", finished.stderr);
    Ok(finished.stdout)
}

fn check_value(module: &str, expected: &str, route_names: &[&str]) -> Result<()> {
    let errors = Lens::find()?.errors_in_text(module)?;
    ensure!(errors.is_empty(), "false error: {}", errors[0]);
    let mut selected = routes::ROUTES.iter().filter(|route| route_names.contains(&route.name));
    selected.try_for_each(|route| routes::gives(&(route.run)(module, SANITIZERS)?, expected))
}

fn check_trunk_input(module: &str) -> Result<bool> {
    let Some(expected) = routes::stated_value(module) else { return Ok(false) };
    // It prints the dialects that it lacks in generic form.
    let printed = run_tool("heir-opt", &SPLIT, &run_tool("mlir-opt-22", &[GENERIC], module)?)?;
    check_value(&printed, expected, &["c", "llvm"]).map(|()| true)
}

fn check_trunk_emitc(module: &str) -> Result<bool> {
    let Some(expected) = routes::stated_value(module) else { return Ok(false) };
    let code = run_tool("heir-translate", &["--mlir-to-cpp"], &routes::lower(module, &["emitc", TRUNK[0], TRUNK[1]])?)?;
    routes::gives(&routes::execute(&code, c::LAX_C, SANITIZERS)?, expected).map(|()| true)
}

/// The reference is the C of `mlir-translate` 19, since its conversions miscompile some programs.
fn check_old_emitc(module: &str) -> Result<bool> {
    let passes = "--lower-affine --convert-memref-to-emitc --convert-scf-to-emitc --convert-arith-to-emitc \
        --convert-func-to-emitc --reconcile-unrealized-casts";
    let Some(emitc) = try_tool("mlir-opt-19", &Vec::from_iter(passes.split(' ')), module)? else { return Ok(false) };
    let Some(code) = try_tool("mlir-translate-19", &["--mlir-to-cpp"], &emitc)? else {
        return Ok(false);
    };
    let includes = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";
    let Ok(expected) = routes::execute(&format!("{includes}{code}"), c::LAX_C, SANITIZERS) else { return Ok(false) };
    check_value(&emitc, expected.trim(), &["c"]).map(|()| true)
}

fn check_llvm_output(module: &str) -> Result<bool> {
    if routes::stated_value(module).is_none() {
        return Ok(false);
    }
    run_tool("iree-opt", &[], &routes::lower(module, &["llvm-dialect", TRUNK[0], TRUNK[1]])?)?;
    run_tool("llvm-as-19", &["--disable-output"], &routes::lower(module, &["llvm"])?).map(|_| true)
}

fn check_spirv_output(module: &str) -> Result<bool> {
    run_tool("iree-opt", &[], &routes::lower(module, &["spirv-dialect", TRUNK[0], TRUNK[1]])?).map(|_| true)
}

/// Trunk must accept the upgraded file, and MLIR 22 must find the original in the downgraded one.
fn check_migration(module: &str) -> Result<bool> {
    let print_generic = |text: &str| try_tool("mlir-opt-22", &[SPLIT[0], SPLIT[1], GENERIC], text);
    let Some(generic) = print_generic(module)? else { return Ok(false) };
    let upgraded_generic = migrate(&generic, "24")?;
    let mut tools = ["heir-opt", "iree-opt"].into_iter();
    let Some(tool) = tools.find(|tool| matches!(try_tool(tool, &SPLIT[..1], &upgraded_generic), Ok(Some(_)))) else {
        return Ok(false);
    };
    let upgraded = migrate(module, "24")?;
    run_tool(tool, &SPLIT, &upgraded)?;
    let downgraded = migrate(&upgraded, "22")?;
    ensure!(print_generic(&downgraded)? == Some(generic), "the round trip changes the IR");
    ensure!(downgraded.matches("//").count() == module.matches("//").count(), "the round trip loses a comment");
    Ok(true)
}

fn lower_with_tool(tool: &str, arguments: &[&str], module: &str) -> Result<String> {
    let toolchain = tools::find(tool, "the tools in .ci/run")?;
    let mut command = Command::new(tools::mlir_lens()?);
    output(command.env("MLIR_LENS_TOOLCHAIN", toolchain).args(["lower", "-", "--to", "c"]).args(arguments), module)
}

fn check_tensor_preview(tool: &str) -> Result<()> {
    routes::gives(&routes::execute(&lower_with_tool(tool, &[], TENSOR_PROGRAM)?, c::C, SANITIZERS)?, "26")
}

fn check_old_toolchain() -> Result<()> {
    let module = "func.func @square(%x: i32) -> i32 {\n  %0 = arith.muli %x, %x : i32\n  return %0 : i32\n}";
    let code = lower_with_tool("mlir-opt-19", &["--engine", "toolchain"], module)?;
    ensure!(code.contains("int32_t square(int32_t"), "unexpected C: {code}");
    Ok(())
}
