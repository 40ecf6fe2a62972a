//! Every code action on valid IR gives valid IR and loses no comment, and so does one that fixes the only error.
//! After safe actions, a program still gives the value that it states. A typo in it has a fix that undoes it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mlir_lens_ide::diagnostics;
use mlir_lens_ide_assists::{Action, action_edits, code_actions};
use mlir_lens_ide_db::{Cancel, Severity, Snapshot, TextEdit, in_pool};
use mlir_lens_ide_diagnostics::Settings;
use rayon::prelude::*;

use crate::support::mlir_opt::MlirOpt;
use crate::support::routes::{gives, stated_value};
use crate::support::tally::{Check, Tally, failure};
use crate::support::{c, chunks, files, llvm, routes};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of .mlir files
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Asks for actions on at most this many lines of a chunk, evenly spread
    #[arg(long, default_value_t = 100)]
    lines: usize,
    /// Takes only the files that this one lists, a line each, relative to the folder
    #[arg(long)]
    list: Option<PathBuf>,
    /// Takes one file in this many
    #[arg(long, default_value = "1")]
    every: NonZeroUsize,
    /// Compiles and runs the results of at most this many safe actions on a program, evenly spread
    #[arg(long, default_value_t = 0)]
    runs: usize,
}

/// Each different text that an action leads to, with the first action that does and its line; `None` if it gave no edit.
/// Asks at the start of a line, and for a selection from there.
fn offered(text: &str, most_lines: usize) -> BTreeMap<Option<String>, (usize, Action)> {
    let (snapshot, settings) = (Snapshot::new(text), Settings::default());
    let starts: Vec<usize> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut outcomes = BTreeMap::new();
    for (line, &start) in starts.iter().enumerate().step_by(starts.len().div_ceil(most_lines)) {
        let selection = start..starts.get(line + 2 + line % 7).copied().unwrap_or(text.len());
        for range in [start..start, selection] {
            let actions = in_pool(|| code_actions(&snapshot, &settings, range.clone()));
            for action in actions.into_iter().filter(|it| range.is_empty() || it.title.contains("the selection")) {
                let edits = in_pool(|| action_edits(&snapshot, &settings, range.clone(), &action.id));
                outcomes.entry(edits.map(|edits| applied(text, &edits))).or_insert((line + 1, action));
            }
        }
    }
    outcomes
}

pub fn applied(text: &str, edits: &[TextEdit]) -> String {
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|edit| text.replace_range(edit.range.clone(), &edit.text));
    text + "\n"
}

/// Whether `errors` are all about types that EmitC lacks, which one change of type may fix, and `new` has none.
fn fixes_all_types(errors: &[mlir_lens_ide_db::Diagnostic], new: &str) -> bool {
    let left = || in_pool(|| diagnostics(&Snapshot::new(new), &Settings::default(), &Cancel::default()));
    !errors.is_empty()
        && errors.iter().all(|error| error.code == "emitc-type")
        && left().is_ok_and(|left| left.iter().all(|found| found.severity != Severity::Error))
}

fn check_chunk(opt: &MlirOpt, text: &str, arguments: &Arguments) -> Result<Vec<Check>> {
    let outcomes = offered(text, arguments.lines);
    let candidates: Vec<String> = [format!("{text}\n")].into_iter().chain(outcomes.keys().flatten().cloned()).collect();
    let mut printed = opt.reprint_each(if outcomes.is_empty() { &[] } else { &candidates })?.into_iter();
    let Some(before) = printed.next().flatten() else { return Ok(vec![]) };
    let mut errors =
        in_pool(|| diagnostics(&Snapshot::new(text), &Settings::default(), &Cancel::default())).unwrap_or_default();
    errors.retain(|found| found.severity == Severity::Error);
    let (mut results, mut runnable) = (vec![], vec![]);
    for (new, (line, action)) in &outcomes {
        let after = new.as_ref().and_then(|_| printed.next()?).unwrap_or_default();
        let fixes_the_only_error = matches!(&errors[..], [only] if action.fixes.contains(only))
            || new.as_ref().is_some_and(|new| fixes_all_types(&errors, new));
        // An expectation hides an error, and does not fix it.
        if action.title.contains("expected-") || (before.is_empty() && !fixes_the_only_error) {
            continue;
        }
        let failure = match new {
            None => Some("it is offered but has no edit"),
            Some(_) if after.is_empty() => Some("mlir-opt rejects the result"),
            Some(new) if new.matches("//").count() != text.matches("//").count() => Some("a comment is lost"),
            Some(_) if action.title.ends_with(" form") && after != before => Some("the other form is another op"),
            Some(new) => {
                // Lowering to the `llvm` dialect has a check of its own.
                let is_new = action.is_safe && after != before && !action.title.contains("LLVM");
                runnable.extend(is_new.then_some((results.len(), new)));
                None
            }
        };
        results.push((format!("{line}: {}", action.title), failure.map(String::from)));
    }
    if let Some(value) = stated_value(text).filter(|_| arguments.runs > 0 && !runnable.is_empty()) {
        for &(at, new) in runnable.iter().step_by(runnable.len().div_ceil(arguments.runs)) {
            let printed = routes::lower(new, &["c"]).and_then(|code| routes::execute(&code, c::C, routes::SANITIZERS));
            results[at].1 = failure(printed.and_then(|printed| gives(&printed, value)));
        }
    }
    Ok(results)
}

/// Makes one typo of each kind in a program, and looks for the fix that gives the program back.
fn check_typos(text: &str) -> Vec<Check> {
    const TYPOS: [(&str, &str); 4] = [
        ("call @", "call @q"),
        ("arith.constant", "arith.constnat"),
        ("return %", "return %q"),
        ("memref<", "memref<3x"),
    ];
    let check = |(right, wrong): (&str, &str)| {
        let line_of = |at: usize| text[..at].rfind('\n').map_or(0, |line_break| line_break + 1);
        let is_fit = |&at: &usize| {
            let (before, name) = (&text[line_of(at)..at], &text[at + right.len()..]);
            let is_long = name.starts_with(char::is_alphabetic) || !right.ends_with(['@', '%']);
            !before.contains("//") && is_long && (right != "memref<" || before.contains("memref.store "))
        };
        let at = text.match_indices(right).map(|(at, _)| at).find(is_fit)?;
        let broken = format!("{}{wrong}{}", &text[..at], &text[at + right.len()..]);
        let (snapshot, settings, cursor) = (Snapshot::new(&broken), Settings::default(), line_of(at)..line_of(at));
        let restores = |action: &Action| {
            let edits = action_edits(&snapshot, &settings, cursor.clone(), &action.id);
            edits.is_some_and(|edits| applied(&broken, &edits).trim_end() == text.trim_end())
        };
        let is_fixed = in_pool(|| code_actions(&snapshot, &settings, cursor.clone()).iter().any(restores));
        let line = text[..at].matches('\n').count() + 1;
        Some((format!("{line}: the typo `{wrong}`"), (!is_fixed).then(|| "no fix undoes it".into())))
    };
    TYPOS.into_iter().filter(|_| stated_value(text).is_some()).filter_map(check).collect()
}

/// The text after the action at `offset` whose title begins with `title` and ends in the `llvm` dialect.
fn lowered_to_llvm(text: &str, offset: usize, title: &str) -> Option<String> {
    let (snapshot, settings) = (Snapshot::new(text), Settings::default());
    let edits = in_pool(|| {
        let mut actions = code_actions(&snapshot, &settings, offset..offset).into_iter();
        let action = actions.find(|it| it.title.starts_with(title) && it.title.ends_with("the LLVM dialect"))?;
        action_edits(&snapshot, &settings, offset..offset, &action.id)
    });
    Some(applied(text, &edits?))
}

/// Where the lines start that open one of `ops`.
fn headers(text: &str, ops: &[&str]) -> Vec<usize> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    starts.filter(|&at| ops.iter().any(|op| text[at..].trim_start_matches(' ').starts_with(op))).collect()
}

#[derive(Clone, Copy, Debug)]
enum Order {
    FirstToLast,
    LastToFirst,
    AllAtOnce,
}

fn check_program(opt: &MlirOpt, original: &str, value: &str, order: Order) -> Result<()> {
    let (mut text, mut steps) = (original.to_owned(), vec![]);
    if let Order::AllAtOnce = order {
        let first = headers(&text, &["module", "func.func"]).first().copied().context("it has no function")?;
        let whole = ["Lower the ", "Lower module "].iter().find_map(|title| lowered_to_llvm(&text, first, title));
        // With one function, the file has no action of its own.
        text = whole.or_else(|| lowered_to_llvm(&text, first, "Lower @")).context("no action lowers everything")?;
    } else {
        loop {
            let left = headers(&text, &["func.func", "memref.global"]);
            let Some(&next) = (if let Order::FirstToLast = order { left.first() } else { left.last() }) else { break };
            let header = text[next..].lines().next().unwrap_or_default();
            text = lowered_to_llvm(&text, next, "Lower @").with_context(|| format!("no action lowers {header}"))?;
            steps.push(text.clone());
        }
    }
    ensure!(opt.accepts_each(&steps)?.iter().all(|&it| it == Some(true)), "mlir-opt rejects a step");
    ensure!(text.matches("//").count() == original.matches("//").count(), "a comment is lost");
    ensure!(!text.contains("unrealized_conversion_cast"), "a cast is left");
    gives(&routes::execute_ir(&[&llvm::translate(&text)?], "")?, value)
}

/// Nothing unless `text` is one module, with functions to lower, that states its value.
fn check_orders(opt: &MlirOpt, text: &str) -> Vec<Check> {
    let Some(value) = stated_value(text) else { return vec![] };
    // Stock MLIR translates one module, and links nothing.
    if chunks::split(text).len() > 1 || headers(text, &["module"]).len() > 1 || headers(text, &["func.func"]).is_empty()
    {
        return vec![];
    }
    let check = |order| (format!("1: to the LLVM dialect, {order:?}"), failure(check_program(opt, text, value, order)));
    [Order::FirstToLast, Order::LastToFirst, Order::AllAtOnce].map(check).into()
}

fn chosen_files(folder: &Path, arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let paths = match &arguments.list {
        Some(list) => files::read(list)?.lines().map(|line| folder.join(line)).collect(),
        None => files::mlir_files(folder)?,
    };
    Ok(paths.into_iter().step_by(arguments.every.get()).collect())
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let opt = MlirOpt::find()?;
    let mut tally = Tally::default();
    for folder in &arguments.folders {
        let check_file = |path: PathBuf| {
            let text = files::read(&path)?;
            let results = chunks::split(&text).into_iter().map(|chunk| check_chunk(&opt, chunk.text, arguments));
            let results = results.chain([Ok(check_orders(&opt, &text)), Ok(check_typos(&text))]);
            Ok((path, results.collect::<Result<Vec<_>>>()?))
        };
        let paths = chosen_files(folder, arguments)?;
        for (path, results) in in_pool(|| paths.into_par_iter().map(check_file).collect::<Result<Vec<_>>>())? {
            for (chunk, results) in results.into_iter().enumerate() {
                for (action, failure) in results {
                    tally.record(format_args!("{}, chunk {chunk}, line {action}", path.display()), failure);
                }
            }
        }
    }
    Ok(tally)
}
