//! Many texts through one process, each verified by itself.

use std::sync::LazyLock;

use mlir_lens_ide_db::Cancelled;
use mlir_lens_toolchain::{Command, Failure, Level, Limits, Message, Stop, Toolchain, messages};
use regex::Regex;

const MARKER: &str = "// -----";
/// How many runs may go into finding the texts that a tool crashes on.
const MAX_BISECTION_RUNS: usize = 32;
const TEXTS_PER_TIME_LIMIT: usize = 1000;

/// What a tool acts on wherever it stands, even in a string. MLIR 22 checks expectations without being asked to.
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(// |expected)-(----|error|warning|remark|note)").expect("the pattern is valid"));

#[derive(Clone, Debug)]
pub(super) enum VerifyOutcome {
    /// Its errors and warnings, with lines that count from the start of the text.
    Completed(Vec<Message>),
    /// The tool gave no answer. `is_cause` if it was given this text alone.
    Failed { cause: String, is_cause: bool, hit_limit: bool },
}

impl VerifyOutcome {
    pub fn accepts(&self) -> bool {
        matches!(self, VerifyOutcome::Completed(reported) if reported.iter().all(|it| it.level != Level::Error))
    }
}

pub(super) fn command(toolchain: &Toolchain) -> Command {
    toolchain.opt(["--allow-unregistered-dialect", "--split-input-file", "--mlir-print-op-on-diagnostic=false"])
}

/// A outcome for each text. Each must end with a line break.
pub(super) fn verify_batch(
    texts: &[&str],
    toolchain: &Toolchain,
    stop: Stop<'_>,
) -> Result<Vec<VerifyOutcome>, Cancelled> {
    let (mut outcomes, mut pending, mut runs) = (Vec::new(), vec![texts], 0);
    while let Some(texts) = pending.pop().filter(|texts| !texts.is_empty()) {
        runs += 1;
        let (cause, failure) = match run(texts, toolchain, stop) {
            Ok(Ok(by_text)) => {
                outcomes.extend(by_text.into_iter().map(VerifyOutcome::Completed));
                continue;
            }
            Ok(Err(cause)) => (cause, None),
            Err(Failure::Stopped) => return Err(Cancelled),
            Err(failure) => (failure.to_string(), Some(failure)),
        };
        let was_quick = matches!(failure, None | Some(Failure::Crashed(..)));
        let hit_limit = matches!(
            failure,
            Some(Failure::TimedOut(_) | Failure::MemoryLimitExceeded(_) | Failure::OutputLimitExceeded(_))
        );
        if was_quick && texts.len() > 1 && runs < MAX_BISECTION_RUNS {
            let (first, second) = texts.split_at(texts.len() / 2);
            pending.extend([second, first]);
        } else {
            outcomes.extend(vec![VerifyOutcome::Failed { cause, is_cause: texts.len() == 1, hit_limit }; texts.len()]);
        }
    }
    Ok(outcomes)
}

/// The messages about each text, or how the tool failed without saying where.
type BatchResult = Result<Vec<Vec<Message>>, String>;

fn run(texts: &[&str], toolchain: &Toolchain, stop: Stop<'_>) -> Result<BatchResult, Failure> {
    let (mut input, mut first_lines, mut line) = (String::new(), Vec::new(), 1);
    for text in texts {
        if !first_lines.is_empty() {
            input.extend([MARKER, "\n"]);
        }
        first_lines.push(line);
        input += &DIRECTIVE.replace_all(text, "${1}_${2}");
        line += memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    }
    let time = toolchain.limits.time.saturating_mul(1 + (texts.len() / TEXTS_PER_TIME_LIMIT) as u32);
    let input = toolchain.disable_reproducers(input.as_bytes());
    let finished = toolchain.pool.run(&command(toolchain), &input, Limits { time, ..toolchain.limits }, stop)?;
    let mut reported = messages(&finished.stderr);
    if !finished.succeeded && reported.iter().all(|it| it.level != Level::Error) {
        let first_line = finished.stderr.lines().find(|line| !line.trim().is_empty());
        return Ok(Err(first_line.map_or("failed without a message".into(), |line| format!("failed: {line}"))));
    }
    reported.retain(|it| !it.text.starts_with("near miss with file split marker"));
    reported.retain(|it| it.level == Level::Error || (it.level == Level::Warning && it.location.is_some()));
    let mut by_text = vec![Vec::new(); texts.len()];
    for mut message in reported {
        let Some(location) = message.location.or_else(|| message.notes.iter().find_map(|note| note.location)) else {
            return Ok(Err(format!("failed: {}", message.text)));
        };
        let at = first_lines.partition_point(|&first| first <= location.line).saturating_sub(1);
        message.location = Some(location);
        let locations = message.notes.iter_mut().map(|note| &mut note.location).chain([&mut message.location]);
        locations.flatten().for_each(|location| location.line = location.line.saturating_sub(first_lines[at] - 1));
        by_text[at].push(message);
    }
    Ok(Ok(by_text))
}
