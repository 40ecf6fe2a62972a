//! `mlir-lens check`.

use std::io;
use std::path::PathBuf;

use mlir_lens_ide::unsilenced_diagnostics;
use mlir_lens_ide_db::{Cancel, Diagnostic, Severity, Snapshot, counted, in_pool};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ide_diagnostics::releases::has_conflicts;
use mlir_lens_ide_toolchain::{
    MISSING_DIALECT, ToolchainReport, Verifier, may_need_toolchain, needs_verifier, resolve_delegated_refusals,
};
use mlir_lens_ir::Code;
use mlir_lens_toolchain::Toolchain;
use rayon::prelude::*;

use super::context::Context;
use super::input::Input;
use super::report::{self, FileDiagnostic, Format};
use super::{Status, output};
use crate::settings::{Layer, MlirVersionFlag, TargetName, Targets};

/// How many files share a run of the toolchain. Starting it takes as long as checking a few hundred.
const FILES_PER_BATCH: usize = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders (walked for .mlir files, honouring .gitignore), or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make an error of whatever cannot be lowered to this target
    #[arg(long, value_delimiter = ',')]
    target: Option<Vec<TargetName>>,
    #[command(flatten)]
    release: MlirVersionFlag,
    /// How to print the diagnostics
    #[arg(long, default_value = "human")]
    format: Format,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Also report what `expected-error` lines and the like silence
    #[arg(long)]
    show_expected: bool,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let flags = Layer {
        target: arguments.target.clone().map(Targets),
        mlir_version: arguments.release.mlir_version,
        ..Layer::default()
    };
    let inputs = Input::expand(&arguments.paths);
    let check_some = |inputs: &[_]| check(context, inputs, &flags, !arguments.show_expected);
    let check_all = || in_pool(|| inputs.par_chunks(FILES_PER_BATCH).flat_map_iter(check_some).collect());
    let results: Vec<_> = match inputs.len() {
        // Starting the pool takes longer than checking a small file.
        0 | 1 => check_some(&inputs),
        // Someone may be typing where the bar would be.
        _ if inputs.contains(&Ok(Input::Stdin)) => check_all(),
        files => context.progress.show_during(files, check_all),
    };

    let (mut records, mut problems, mut files) = (Vec::new(), Vec::new(), 0);
    for result in results {
        match result {
            Ok(found) => {
                records.extend(found);
                files += 1;
            }
            Err(problem) => problems.push(problem),
        }
    }
    let mut has_dialect_hint = false;
    records.retain(|it: &FileDiagnostic| {
        it.diagnostic.code != MISSING_DIALECT || !std::mem::replace(&mut has_dialect_hint, true)
    });
    // One bad `mlir-lens.toml` is the problem of every file under it.
    problems.dedup();
    for problem in &problems {
        output::print_problem(problem);
    }

    let count = |severity| records.iter().filter(|record| record.diagnostic.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    output::print(report::render(&records, arguments.format, report::shows_colour(&io::stdout())))?;
    if arguments.format == Format::Human && problems.is_empty() && (files == 0 || errors + warnings > 0) {
        let counts = [(errors, "error"), (warnings, "warning"), (files, "file")]
            .map(|(count, noun)| counted(count as i64, noun));
        output::print_to_stderr(&format!("{} and {} in {}\n", counts[0], counts[1], counts[2]));
        if let Some(worst) = records.iter().map(|it| &it.diagnostic).min_by_key(|it| it.severity) {
            output::print_to_stderr(&format!("For an example and its fix, run `mlir-lens explain {}`\n", worst.code));
        }
    }

    Ok(if !problems.is_empty() {
        Status::Failure
    } else if errors > 0 || (arguments.deny_warnings && warnings > 0) {
        Status::BadInput
    } else {
        Status::Success
    })
}

/// A file that the built-in engine has been through.
struct Analysed<'a> {
    input: &'a Input,
    name: String,
    text: String,
    snapshot: Snapshot,
    settings: Settings,
    built_in: Vec<Diagnostic>,
    by_toolchain: ToolchainReport,
}

fn check(
    context: &Context,
    inputs: &[Result<Input, String>],
    flags: &Layer,
    silences: bool,
) -> Vec<Result<Vec<FileDiagnostic>, String>> {
    let start = |input| {
        let file = analyse(context, input, flags);
        if !file.as_ref().is_ok_and(|file| file.settings.tools.verifying().is_some()) {
            context.progress.advance(1);
        }
        file
    };
    let mut files: Vec<_> = match inputs {
        [input] => vec![start(input)],
        _ => inputs.par_iter().map(start).collect(),
    };
    let mut pending: Vec<_> = files.iter_mut().flatten().collect();
    let mut outcome = Ok(());
    while let Some(toolchain) = pending.iter().find_map(|file| file.settings.tools.verifying().cloned()) {
        let mut batch: Vec<_> =
            pending.extract_if(.., |file| file.settings.tools.verifying() == Some(&toolchain)).collect();
        let input = batch[0].input;
        outcome = outcome.and(input.catch_panic(|| verify(&mut batch, &toolchain)));
        context.progress.advance(batch.len());
    }
    let finish = |file: Result<Analysed<'_>, String>| {
        let file = file?;
        let found = file
            .input
            .catch_panic(|| file.by_toolchain.merge(&file.snapshot, &file.settings, file.built_in, silences))?;
        Ok(report::locate(&file.name, &file.text, found))
    };
    files.into_iter().map(finish).chain(outcome.err().map(Err)).collect()
}

fn analyse<'a>(context: &Context, input: &'a Result<Input, String>, flags: &Layer) -> Result<Analysed<'a>, String> {
    let input = input.as_ref()?;
    let text = input.read(context)?;
    let quick = input.quick_settings(context, flags, &text)?;
    let snapshot = input.catch_panic(|| Snapshot::new(&text))?;
    let check_with = |settings: &Settings| {
        input.catch_panic(|| {
            unsilenced_diagnostics(&snapshot, settings, &Cancel::default()).expect("nothing cancels a check")
        })
    };
    let mut built_in = check_with(&quick)?;
    let mut settings = quick;
    if settings.tools.toolchain.is_none() {
        let has_miscompiles = built_in.iter().any(|found| found.code == Code::StockMiscompile.name());
        let needs_release =
            settings.release.is_none() && (has_miscompiles || input.catch_panic(|| has_conflicts(&snapshot))?);
        if needs_release
            || input.catch_panic(|| needs_verifier(&snapshot) || may_need_toolchain(&snapshot, &built_in))?
        {
            settings = input.settings(context, flags, &text)?;
        }
        if needs_release && settings.tools.toolchain.is_some() {
            built_in = check_with(&settings)?;
        }
    }
    input.catch_panic(|| resolve_delegated_refusals(&snapshot, &settings, &mut built_in))?;
    Ok(Analysed { input, name: input.name(), text, snapshot, settings, built_in, by_toolchain: Default::default() })
}

fn verify(files: &mut [&mut Analysed<'_>], toolchain: &Toolchain) {
    let documents: Vec<_> =
        files.iter().map(|file| (&file.snapshot, if *file.input == Input::Stdin { "-" } else { &file.name })).collect();
    let (mut verifier, cancel) = (Verifier::new(toolchain).skip_fully_verified(), Cancel::default());
    let all = verifier.verify(&documents, &cancel).expect("nothing cancels a check");
    let is_shared = files.len() > 1;
    for (file, report) in files.iter_mut().zip(all) {
        // Another file may be to blame.
        if is_shared && report.has_failure() {
            verify(std::slice::from_mut(file), toolchain);
        } else {
            file.by_toolchain = report;
        }
    }
}
