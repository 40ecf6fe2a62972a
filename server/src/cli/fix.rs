//! `mlir-lens fix`.

use std::path::PathBuf;

use mlir_lens_ide_assists::{fix_all, fix_errors};
use mlir_lens_ide_db::{Severity, Snapshot, counted};
use mlir_lens_ide_diagnostics::releases::has_conflicts;
use mlir_lens_ide_toolchain::{may_need_toolchain, resolve_delegated_refusals};

use super::context::Context;
use super::input::Input;
use super::rewrite::FileRewrite;
use super::{Status, output, report};
use crate::settings::{Layer, MlirVersionFlag, TargetName, Targets};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders (walked for .mlir files, honouring .gitignore), or - to print standard input fixed
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also fix what cannot be lowered to this target
    #[arg(long, value_delimiter = ',')]
    target: Option<Vec<TargetName>>,
    #[command(flatten)]
    release: MlirVersionFlag,
    /// Print the changes as a unified diff, and write no file
    #[arg(long)]
    diff: bool,
}

pub fn run(context: &Context, arguments: &Arguments) -> Status {
    let flags = Layer {
        target: arguments.target.clone().map(Targets),
        mlir_version: arguments.release.mlir_version,
        ..Layer::default()
    };
    Input::for_each(&arguments.paths, |input| fix(context, input, &flags, arguments.diff))
}

fn fix(context: &Context, input: &Input, flags: &Layer, only_diff: bool) -> Result<Status, String> {
    let mut rewrite = FileRewrite::read(input)?;
    let mut settings = input.quick_settings(context, flags, rewrite.text())?;
    let snapshot = input.catch_panic(|| Snapshot::new(rewrite.text()))?;
    if settings.release.is_none() && input.catch_panic(|| has_conflicts(&snapshot))? {
        settings = input.settings(context, flags, rewrite.text())?;
    }
    let apply_fixes = if flags.mlir_version.is_some() { fix_errors } else { fix_all };
    let mut fixed = input.catch_panic(|| apply_fixes(&snapshot, &settings))?;
    rewrite.apply(&fixed.edits);
    if only_diff {
        output::print(rewrite.diff())?;
    } else {
        rewrite.save()?;
        if fixed.count > 0 {
            output::print_to_stderr(&format!("{}: made {}\n", input.name(), counted(fixed.count as i64, "change")));
        }
    }
    fixed.left.retain(|found| found.severity == Severity::Error);
    if !fixed.left.is_empty() {
        let snapshot = input.catch_panic(|| Snapshot::new(rewrite.text()))?;
        if input.catch_panic(|| may_need_toolchain(&snapshot, &fixed.left))? {
            let settings = input.settings(context, flags, rewrite.text())?;
            input.catch_panic(|| resolve_delegated_refusals(&snapshot, &settings, &mut fixed.left))?;
        }
    }
    Ok(if fixed.left.is_empty() { Status::Success } else { report::print_errors(input, rewrite.text(), fixed.left) })
}
