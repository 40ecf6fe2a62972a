//! The IR after each pass of a pipeline, as the user's toolchain runs it.

mod dumps;
mod pipeline;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::Tools;
use mlir_lens_syntax::Segments;
use mlir_lens_toolchain::{Command, Failure, Grant, Level, Stop, Toolchain, describe_missing_trust, messages};
pub use pipeline::{Pipeline, run_commands};

use crate::excerpt::Excerpt;

/// One run of a pipeline: on a function, or on one of the chunks that `// -----` lines divide a document into.
pub struct Exploration {
    /// Where what it ran on begins in the document.
    pub start: usize,
    /// Reads that on standard input, and prints the last stage.
    pub command: String,
    /// The first is the input. Only the last can have a failure.
    pub stages: Vec<Stage>,
}

#[derive(Clone, Default)]
pub struct Stage {
    pub pass: String,
    /// What a nested pass ran on, such as `@f`.
    pub anchors: Vec<String>,
    pub text: Arc<str>,
    pub op_counts: Arc<BTreeMap<String, usize>>,
    pub failure: Option<StageFailure>,
}

#[derive(Clone)]
pub struct StageFailure {
    pub message: String,
    /// Where the op that is blamed is in the document.
    pub offset: Option<usize>,
}

#[derive(Debug)]
pub enum ExploreError {
    NoToolchain,
    /// The tool that a `RUN:` line names is not installed.
    MissingTool(String),
    NoRunLine,
    /// A `RUN:` line refers to this tool, but does not begin with its bare name.
    UnsupportedRunLine(String),
    NoFunction,
    /// With the names that there are.
    NoSuchPipeline(String, Vec<String>),
    Untrusted(Vec<Grant>),
}

impl Display for ExploreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoToolchain => write!(f, "there is no toolchain to run passes with: see `mlir-lens doctor`"),
            Self::MissingTool(name) => write!(
                f,
                "the RUN: line needs {name}, which was not found or is not trusted: \
                 add it to PATH or set `toolchain.path`, and see `mlir-lens doctor`"
            ),
            Self::NoRunLine => write!(f, "found no RUN: line that begins with an *-opt tool"),
            Self::UnsupportedRunLine(tool) => write!(
                f,
                "cannot run '{tool}': a RUN: line must begin with the bare name of an *-opt tool, \
                 without a lit substitution, a path or `env`"
            ),
            Self::NoFunction => write!(f, "there is no function to run passes on"),
            Self::NoSuchPipeline(name, known) => {
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                write!(f, "no trusted pipeline is named '{name}' (the settings have {known})")
            }
            Self::Untrusted(grants) => f.write_str(&describe_missing_trust(grants)),
        }
    }
}

/// Runs `pipeline` on the item at the offset `only`, or else on each chunk. `directory` is the document's.
pub fn explore(
    snapshot: &Snapshot,
    tools: &Tools,
    pipeline: &Pipeline,
    only: Option<usize>,
    directory: Option<&Path>,
    stop: Stop<'_>,
) -> Result<Vec<Exploration>, ExploreError> {
    let (ref toolchain, steps) = pipeline.resolve(snapshot, tools, directory)?;
    let is_kept = |flag: &&str| !flag.trim_start_matches('-').starts_with("mlir-print-ir-");
    let pipe =
        Vec::from_iter(steps.iter().map(|flags| toolchain.opt(flags.iter().map(String::as_str).filter(is_kept))));
    let run = |start: usize, mut excerpt: Excerpt| {
        if toolchain.requires_trust(excerpt.text.as_bytes(), &steps.concat()) {
            return Err(ExploreError::Untrusted(vec![Grant::RunLines]));
        }
        excerpt.disarm_expectations();
        let (mut stages, mut piped) = (vec![Stage::default().followed_by("input", excerpt.text.trim())], None);
        for command in &pipe {
            piped = run_step(toolchain, command.clone(), &excerpt, piped, &mut stages, stop);
            if piped.is_none() {
                break;
            }
        }
        Ok(Exploration { start, stages, command: Vec::from_iter(pipe.iter().map(Command::to_string)).join(" | ") })
    };
    if let Some(offset) = only {
        let item = snapshot.item_at(offset).ok_or(ExploreError::NoFunction)?;
        return Ok(vec![run(item.start(), Excerpt::of_item(item))?]);
    }
    let chunks = snapshot.layout().chunks.iter().filter(|chunk| !chunk.items.is_empty()).take_while(|_| !stop());
    chunks.map(|chunk| run(snapshot.item(chunk.items.start).start(), Excerpt::of_chunk(snapshot, chunk))).collect()
}

/// Adds the stages of `command`, which reads what is `piped` to it or else `excerpt`. Gives its output unless it fails.
fn run_step(
    toolchain: &Toolchain,
    mut command: Command,
    excerpt: &Excerpt,
    piped: Option<Vec<u8>>,
    stages: &mut Vec<Stage>,
    stop: Stop<'_>,
) -> Option<Vec<u8>> {
    command.arguments.extend(dumps::FLAGS.map(String::from));
    let input = toolchain.disable_reproducers(piped.as_deref().unwrap_or(excerpt.text.as_bytes()));
    let outcome = toolchain.pool.run_once(&command, &input, toolchain.limits, stop);
    let (dumps, others) = dumps::split(match &outcome {
        Ok(finished) => &finished.stderr,
        Err(Failure::Crashed(_, log)) => log,
        Err(_) => "",
    });
    // As the tool prints it, so that the first diff is the first pass's doing alone.
    if let ([input], Some(first)) = (&mut stages[..], dumps.first().filter(|dump| dump.is_before)) {
        *input = input.followed_by("input", first.text);
    }
    let mut running = vec![];
    for dump in &dumps {
        if dump.is_before {
            running.push(dump);
            continue;
        }
        running.pop();
        add(stages, dump, Some(dump.text));
        if dump.has_failed {
            running.clear();
            break;
        }
    }
    if let Some(unfinished) = running.last() {
        add(stages, unfinished, None);
    }

    let error = messages(&others).into_iter().find(|message| message.level == Level::Error);
    let location = error.as_ref().and_then(|error| error.location).filter(|_| piped.is_none());
    let offset = location.and_then(|it| excerpt.offset(it.line, it.column));
    let first_line = others.lines().find(|line| !line.trim().is_empty());
    let with_first_line = |what: &dyn Display| match first_line {
        Some(line) => format!("{} {what}: {line}", toolchain.name()),
        None => format!("{} {what}", toolchain.name()),
    };
    let message = match (&outcome, error) {
        (Err(failure), _) => Some(with_first_line(failure)),
        (Ok(_), Some(error)) => Some(error.text),
        (Ok(finished), None) => {
            (!finished.succeeded || dumps.iter().any(|dump| dump.has_failed)).then(|| with_first_line(&"failed"))
        }
    };
    let Some(message) = message else { return outcome.ok().map(|finished| finished.stdout) };
    stages.last_mut()?.failure = Some(StageFailure { message, offset });
    None
}

/// A pass that runs on one function after another is one stage. It has no `text` if it never ended.
fn add(stages: &mut Vec<Stage>, dump: &dumps::Dump<'_>, text: Option<&str>) {
    let Some(last) = stages.last_mut() else { return };
    let mut stage = last.followed_by(dump.pass, text.unwrap_or(&last.text));
    let is_elsewhere = |anchor| !last.anchors.is_empty() && last.anchors.iter().all(|other| other != anchor);
    if last.pass == dump.pass && dump.anchor.is_some_and(is_elsewhere) && text.is_some() && !dump.has_failed {
        stage.anchors = std::mem::take(&mut last.anchors);
        stages.pop();
    }
    stage.anchors.extend(dump.anchor.map(String::from));
    stages.push(stage);
}

impl Stage {
    fn followed_by(&self, pass: &str, text: &str) -> Stage {
        let (text, op_counts) = match text.trim_end() == self.text.trim_end() {
            true => (self.text.clone(), self.op_counts.clone()),
            false => (format!("{text}\n").into(), Arc::new(op_counts(text))),
        };
        Stage { pass: pass.into(), text, op_counts, ..Stage::default() }
    }
}

fn op_counts(text: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for segment in Segments::new(text).as_slice() {
        let (text, index) = (segment.text(), segment.index());
        for op in 0..index.ops.len() as u32 {
            *counts.entry(index.full_name(text, op)).or_default() += 1;
        }
    }
    counts
}
