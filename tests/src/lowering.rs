//! Real functions lower to code that compiles, or are refused with a cause; and lowering never panics.

use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use mlir_lens_dialects::Builtin;
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ide_db::{Snapshot, in_pool};
use mlir_lens_ide_diagnostics::{COptions, Format, Settings};
use mlir_lens_ide_toolchain::{LowerError, lower};
use mlir_lens_ir::{Op, OpKind, Region, Trait, Type, parse};
use rayon::prelude::*;

use crate::support::tally::Tally;
use crate::support::{chunks, files, process, tools};

/// Of the functions that have no type which the target is meant to refuse.
const LEAST_PERCENT: f64 = 97.9;
/// Parts of the causes for the integers and floats that C is not meant to have.
const TYPES_WITHOUT_C: &[&str] = &["EmitC has integers of", "EmitC has f16"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files, whose core_files.txt lists those in the core dialects
    folder: PathBuf,
    #[arg(long, value_enum, default_value_t = Target::C)]
    to: Target,
    /// Check only every Nth file, and set no bound on the share that lowers
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Also print each refusal
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    C,
    Cpp,
    Llvm,
}

/// How to reach a target, and who judges the code.
struct Route {
    settings: Settings,
    format: Format,
    /// The same lowering, printed as MLIR.
    dialect_format: Format,
    compiler: &'static str,
    package: &'static str,
    flags: &'static [&'static str],
    extension: &'static str,
    /// How many files the compiler takes at once.
    files_per_process: usize,
    /// Parts of the causes for types that the target is meant to refuse.
    refused_types: &'static [&'static str],
    /// Parts of the compiler's errors about what it lacks. Such code counts against the share, but is no fault.
    compiler_gaps: &'static [&'static str],
}

impl Target {
    fn route(self) -> Route {
        let c = Route {
            settings: Settings::default(),
            format: Format::C,
            dialect_format: Format::EmitC,
            compiler: "gcc",
            package: "gcc",
            flags: &["-std=c11", "-pedantic-errors", "-fsyntax-only"],
            extension: "c",
            files_per_process: 200,
            refused_types: TYPES_WITHOUT_C,
            compiler_gaps: &["__bf16"],
        };
        match self {
            Target::C => c,
            Target::Cpp => Route {
                settings: Settings { c: COptions { cpp: true, ..COptions::default() }, ..Settings::default() },
                compiler: "g++",
                package: "g++",
                flags: &["-std=c++17", "-pedantic-errors", "-fsyntax-only"],
                extension: "cpp",
                ..c
            },
            Target::Llvm => Route {
                format: Format::Llvm,
                dialect_format: Format::LlvmDialect,
                compiler: "opt-22",
                package: "llvm-22",
                flags: &["-passes=verify", "-disable-output"],
                extension: "ll",
                files_per_process: 1,
                refused_types: &[],
                compiler_gaps: &[],
                ..c
            },
        }
    }
}

/// A function, with its code or the causes of its refusal.
struct Outcome {
    place: String,
    code: Result<String, Vec<String>>,
    /// Its code may name what only the user's headers declare.
    has_opaque_text: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (mut tally, route, every) = (Tally::default(), arguments.to.route(), arguments.every.into());
    let listed = files::read(&arguments.folder.join("core_files.txt"))?;
    let core: Vec<_> = listed.lines().step_by(every).map(|line| arguments.folder.join(line)).collect();

    let outcomes = lower_functions(&core, &route)?;
    let compiled = compile(&outcomes, &route, &mut tally)?;
    let percent = report(&outcomes, compiled, &route, arguments.verbose, &mut tally);
    if every == 1 {
        tally.record("the share", (percent < LEAST_PERCENT).then(|| format!("it is below {LEAST_PERCENT}%")));
    }

    let all: Vec<_> = files::mlir_files(&arguments.folder)?.into_iter().step_by(every).collect();
    let panics: Vec<_> = in_pool(|| all.par_iter().map(|path| panics_on(path, &route)).collect::<Result<_>>())?;
    all.iter().zip(panics).for_each(|(path, panics)| tally.record(path.display(), panics.then_some("it panics")));
    Ok(tally)
}

fn panics_on(path: &Path, route: &Route) -> Result<bool> {
    let snapshot = Snapshot::new(&files::read(path)?);
    let lower_whole = |format| drop(lower(&snapshot, &route.settings, format, None));
    Ok(catch_unwind(AssertUnwindSafe(|| [route.format, route.dialect_format].map(lower_whole))).is_err())
}

fn lower_functions(paths: &[PathBuf], route: &Route) -> Result<Vec<Outcome>> {
    let lower_file = |path: &PathBuf| {
        let mut outcomes = vec![];
        for chunk in chunks::split(&files::read(path)?) {
            let snapshot = Snapshot::new(chunk.text);
            for (name, has_opaque_text) in scalar_functions(chunk.text) {
                let code = lower(&snapshot, &route.settings, route.format, Some(&name)).map_err(|error| match error {
                    LowerError::Blocked(blockers) => blockers.into_iter().map(|it| it.message).collect(),
                    LowerError::NoSuchFunction { .. } | LowerError::SeveralChunks => vec![],
                });
                outcomes.push(Outcome {
                    place: format!("{}:{} @{name}", path.display(), chunk.lines.start),
                    code,
                    has_opaque_text,
                });
            }
        }
        Ok(outcomes)
    };
    let outcomes: Vec<_> = in_pool(|| paths.par_iter().map(lower_file).collect::<Result<_>>())?;
    Ok(outcomes.into_iter().flatten().collect())
}

/// The functions with a body that use no tensor, vector or gpu op or type, and whether each has opaque text.
fn scalar_functions(text: &str) -> Vec<(String, bool)> {
    let unit = parse(text.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()));
    let mut names = vec![];
    for outermost in unit.body.ops() {
        outermost.walk(&mut |op| {
            let is_defined = op.has_trait(Trait::Function) && op.regions().any(|body| !body.is_empty());
            if is_defined && !op.ancestors().any(is_excluded_op) && !uses_excluded(op) {
                let source = &text[op.span().range()];
                let has_opaque_text = ["opaque", "verbatim", "literal"].iter().any(|word| source.contains(word));
                names.extend(op.symbol_name().map(|name| (name.into(), has_opaque_text)));
            }
        });
    }
    names
}

fn is_excluded_op(op: Op<'_>) -> bool {
    ["tensor.", "vector.", "gpu."].iter().any(|prefix| op.name().starts_with(prefix))
}

fn uses_excluded(function: Op<'_>) -> bool {
    let is_excluded_type = |ty: &Type| ["tensor<", "vector<", "gpu."].iter().any(|it| ty.to_string().contains(it));
    let mut found = is_excluded_type(function.ty("function_type"));
    function.walk(&mut |op| {
        let arguments = op.regions().flat_map(Region::blocks).flat_map(|block| block.argument_types());
        found = found || is_excluded_op(op) || op.result_types().chain(arguments).any(is_excluded_type);
    });
    found
}

/// Records whether each piece of code compiles, and returns how many do.
fn compile(outcomes: &[Outcome], route: &Route, tally: &mut Tally) -> Result<usize> {
    let (compiler, folder) = (tools::find(route.compiler, route.package)?, tempfile::tempdir()?);
    let lowered: Vec<_> = outcomes.iter().filter_map(|it| Some((it, it.code.as_ref().ok()?))).collect();
    let compile_batch = |(batch, sources): (usize, &[(&Outcome, &String)])| {
        let names: Vec<_> = (0..sources.len()).map(|at| format!("{batch}_{at}.{}", route.extension)).collect();
        names.iter().zip(sources).try_for_each(|(name, (_, code))| fs::write(folder.path().join(name), code))?;
        let mut command = Command::new(&compiler);
        command.current_dir(folder.path()).args(route.flags).args(&names);
        let finished = process::run(&mut command, "")?;
        let errors: Vec<_> = finished.stderr.lines().filter(|line| line.contains("error: ")).collect();
        let own = |name: &String| errors.iter().find(|line| line.starts_with(name.as_str())).map(|it| it.to_string());
        let found: Vec<_> = match names.len() {
            1 => vec![(finished.code != Some(0)).then(|| finished.stderr.clone())],
            _ => names.iter().map(own).collect(),
        };
        anyhow::ensure!(finished.code == Some(0) || found.iter().any(Option::is_some), "{}", finished.stderr);
        Ok(found)
    };
    let errors: Vec<_> =
        lowered.par_chunks(route.files_per_process).enumerate().map(compile_batch).collect::<Result<_>>()?;
    for ((outcome, _), error) in lowered.iter().zip(errors.iter().flatten()) {
        match error {
            Some(error) if outcome.has_opaque_text || mentions(error, route.compiler_gaps) => {
                println!("needs more than {} has: {}: {error}", route.compiler, outcome.place);
            }
            _ => tally.record(&outcome.place, error.as_ref()),
        }
    }
    Ok(errors.iter().flatten().filter(|error| error.is_none()).count())
}

fn mentions(message: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| message.contains(part))
}

/// Prints the causes of refusal, and returns the percentage that [`LEAST_PERCENT`] bounds.
fn report(outcomes: &[Outcome], compiled: usize, route: &Route, verbose: bool, tally: &mut Tally) -> f64 {
    let (mut causes, mut meant) = (BTreeMap::<&str, usize>::new(), 0);
    for Outcome { place, code, .. } in outcomes {
        let Err(messages) = code else { continue };
        tally.record(place, messages.is_empty().then_some("it is refused without a cause"));
        let refused_type = messages.iter().find(|message| mentions(message, route.refused_types));
        meant += usize::from(refused_type.is_some());
        let Some(message) = refused_type.or(messages.first()) else { continue };
        if verbose {
            println!("refused {place}: {message}");
        }
        *causes.entry(message.split_once(" type: ").map_or(message.as_str(), |(_, cause)| cause)).or_default() += 1;
    }
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    causes.iter().for_each(|(cause, count)| println!("{count:>6} {cause}"));
    let (all, rest) = (outcomes.len(), outcomes.len() - meant);
    let percent = |whole: usize| 100.0 * compiled as f64 / whole as f64;
    println!("{compiled} of {all} functions ({:.1}%) lower to code that compiles", percent(all));
    println!(
        "{compiled} of {rest} ({:.1}%) without those that have a type which is meant to be refused",
        percent(rest)
    );
    percent(rest)
}
