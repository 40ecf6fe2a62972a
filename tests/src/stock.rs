//! The warnings about stock MLIR's C, held against that C.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use mlir_lens_ide::diagnostics;
use mlir_lens_ide_assists::{action_edits, code_actions};
use mlir_lens_ide_db::{Cancel, Snapshot, in_pool};
use mlir_lens_ide_diagnostics::{Settings, Target};
use rayon::prelude::*;

use crate::actions::applied;
use crate::support::process::output;
use crate::support::routes::{self, SANITIZERS};
use crate::support::tally::Tally;
use crate::support::{c, files, tools};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of .mlir files that begin with `// run() = N`
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

const STOCK_PASSES: &str = "--fold-memref-alias-ops --lower-affine --scf-parallel-for-to-nested-fors \
    --convert-math-to-libm --arith-expand --convert-to-emitc --convert-arith-to-emitc --reconcile-unrealized-casts";
/// Stock MLIR includes nothing, and one of its faults is a loop without end.
const STOCK_PRELUDE: &str = "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\
    #include <stdlib.h>\n#include <string.h>\nunsigned alarm(unsigned);\n\
    __attribute__((constructor)) static void limit_time(void) { alarm(3); }\n";
const STOCK_C: c::Compiler = ["gcc", "-xc", "-std=c11", "-Werror=implicit-function-declaration"];

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    for folder in &arguments.folders {
        let paths = files::mlir_files(folder)?;
        for (path, outcome) in paths.iter().zip(paths.par_iter().map(|path| check(path)).collect::<Vec<_>>()) {
            tally.record_outcome(path.display(), outcome);
        }
    }
    Ok(tally)
}

fn check(path: &Path) -> Result<()> {
    let mut text = files::read(path)?;
    let value = routes::stated_value(&text).context("line 1 states no result")?.to_owned();
    let is_warned = first_warning(&text)?.is_some();
    // Where stock MLIR stops with an error, nothing is silent.
    if let Some(code) = stock_c(&text)? {
        let printed = routes::execute(&format!("{STOCK_PRELUDE}{code}"), STOCK_C, "bounds");
        let is_right = printed.is_ok_and(|printed| printed.trim() == value);
        ensure!(!(is_warned && is_right), "there is a warning, but stock MLIR gets it right");
        ensure!(is_warned || is_right, "stock MLIR gets it wrong, and there is no warning");
    }
    if !is_warned {
        return Ok(());
    }
    while let Some(offset) = first_warning(&text)? {
        text = lowered_at(&text, offset)?;
    }
    while let Some(offset) = text.find("\nfunc.func") {
        text = lowered_at(&text, offset + 1)?;
    }
    let printed = routes::execute(&routes::translate(&text)?, STOCK_C, SANITIZERS)?;
    routes::gives(&printed, &value).context("after the actions")
}

fn stock_c(module: &str) -> Result<Option<String>> {
    let converted = output(Command::new(tools::mlir("mlir-opt")?).args(STOCK_PASSES.split(' ')), module);
    let mut translate = Command::new(tools::mlir("mlir-translate")?);
    translate.arg("--mlir-to-cpp").args(module.contains(" cf.").then_some("--declare-variables-at-top"));
    Ok(converted.and_then(|emitc| output(&mut translate, &emitc)).ok())
}

fn first_warning(text: &str) -> Result<Option<usize>> {
    let settings = Settings { targets: vec![Target::C], ..Settings::default() };
    let found = in_pool(|| diagnostics(&Snapshot::new(text), &settings, &Cancel::default())).unwrap_or_default();
    if let Some(other) = found.iter().find(|found| found.code != "stock-miscompile") {
        bail!("{}", other.message);
    }
    Ok(found.first().map(|warning| warning.range.start))
}

/// The text after the action that lowers the symbol at `offset`.
fn lowered_at(text: &str, offset: usize) -> Result<String> {
    let (snapshot, settings) = (Snapshot::new(text), Settings::default());
    let edits = in_pool(|| {
        let actions = code_actions(&snapshot, &settings, offset..offset);
        let action = actions.iter().find(|action| action.title.starts_with("Lower @"))?;
        action_edits(&snapshot, &settings, offset..offset, &action.id)
    });
    Ok(applied(text, &edits.with_context(|| format!("no action lowers the symbol at byte {offset}"))?))
}
