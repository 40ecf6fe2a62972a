//! The `expected-error` lines of a test file, read as `mlir-opt --verify-diagnostics` reads them.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use mlir_lens_ide_db::{Chunk, Diagnostic, Snapshot};
use mlir_lens_ir::{Code, Severity};
use regex::Regex;
use rustc_hash::FxHashSet;

static DESIGNATOR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}$";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedKind {
    Error,
    Warning,
    Remark,
    Note,
}

/// What a document expects. A chunk's lines are read when a diagnostic in it is first asked about.
pub struct Expectations<'a> {
    snapshot: &'a Snapshot,
    chunks: Vec<OnceCell<Table>>,
}

/// The expectations of one chunk, whose lines count from 0.
#[derive(Default)]
pub struct Table {
    /// Empty if nothing is expected.
    line_starts: Vec<usize>,
    /// Sorted by target.
    pub all: Vec<Expectation>,
    /// The ops on whose lines an error is expected, each as its segment and its place in the index.
    ops_with_errors: OnceCell<FxHashSet<(usize, u32)>>,
}

pub struct Expectation {
    kind: ExpectedKind,
    pub line: usize,
    /// None for `@unknown`.
    pub target: Option<usize>,
    /// Where the `+1` of `@+1` is in the document.
    pub distance: Option<Range<usize>>,
    message: String,
    /// For `-re`. It holds nothing if the expression is malformed.
    pattern: Option<OnceCell<Option<Regex>>>,
}

impl<'a> Expectations<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, chunks: snapshot.layout().chunks.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Whether `mlir-opt` would find a line for this diagnostic, which it reports at the offset `anchor`.
    pub fn matches(&self, kind: ExpectedKind, anchor: usize, message: &str) -> bool {
        let table = self.table_at(anchor);
        let mut candidates = table.aimed_at(Some(table.line(anchor))).iter().chain(table.aimed_at(None));
        candidates.any(|expected| expected.kind == kind && expected.accepts(message))
    }

    /// Takes out the diagnostics and the notes that are expected.
    pub fn silence(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|found| !self.covers(found));
        for found in diagnostics {
            found.notes.retain(|note| !self.matches(ExpectedKind::Note, note.range.start, &note.message));
        }
    }

    pub fn covers(&self, found: &Diagnostic) -> bool {
        let kind = match found.severity {
            Severity::Error => ExpectedKind::Error,
            Severity::Warning => ExpectedKind::Warning,
            Severity::Info | Severity::Hint => ExpectedKind::Remark,
        };
        // Our wording is not always MLIR's, and what we only warn of, such as a failed lowering, is an error there.
        let may_be_error = found.severity <= Severity::Warning && found.code != Code::StockMiscompile.name();
        self.matches(kind, found.anchor, &found.message)
            || (may_be_error && [found.anchor, found.range.start].into_iter().any(|at| self.expects_error_near(at)))
            || (may_be_error && self.is_unreached_return(found.anchor) == Some(true))
            || (found.code == Code::Syntax.name() && self.is_unreached_brace(&found.range))
    }

    /// MLIR stops at an expected error, so it never finds that the `{` at `range`, before that error, is not closed.
    fn is_unreached_brace(&self, range: &Range<usize>) -> bool {
        let table = self.table_at(range.start);
        let is_later_error =
            |it: &Expectation| it.kind == ExpectedKind::Error && it.target > Some(table.line(range.start));
        self.snapshot.item_at(range.start).is_some_and(|item| item.segment().lacks_brace())
            && self.snapshot.segments().slice(range.clone()) == "{"
            && table.all.iter().any(is_later_error)
    }

    /// MLIR stops at a function's first error, so tests leave the `return` after an expected one unfinished.
    fn is_unreached_return(&self, offset: usize) -> Option<bool> {
        let table = Some(self.table_at(offset)).filter(|table| !table.all.is_empty())?;
        let (at, op) = self.op_from(offset)?;
        let (segment, base) = (self.snapshot.segment(at), self.snapshot.segments().range(at).start);
        let (ops, parent) = (&segment.index().ops, segment.index().parent(op)?);
        let lines = Some(table.line(base + ops[parent as usize].range.start as usize))..Some(table.line(offset));
        let later = &table.all[table.all.partition_point(|it| it.target < lines.start)..];
        let mut before = later.iter().take_while(|it| it.target < lines.end);
        Some(
            ops[op as usize].name(segment.text()).ends_with("return")
                && before.any(|it| it.kind == ExpectedKind::Error),
        )
    }

    /// Whether any error is expected on the line of `offset`, or on another line of the op there.
    fn expects_error_near(&self, offset: usize) -> bool {
        let table = self.table_at(offset);
        let is_error = |expected: &&Expectation| expected.kind == ExpectedKind::Error;
        let ops = || {
            let lines = table.all.iter().filter(is_error).filter_map(|it| table.line_starts.get(it.target?));
            lines.filter_map(|&start| self.op_from(start)).collect()
        };
        table.aimed_at(Some(table.line(offset))).iter().any(|it| is_error(&it))
            || (!table.all.is_empty()
                && self.op_from(offset).is_some_and(|op| table.ops_with_errors.get_or_init(ops).contains(&op)))
    }

    /// The op at `offset`, or after the blanks there.
    fn op_from(&self, offset: usize) -> Option<(usize, u32)> {
        let at = self.snapshot.segments().index_at(offset)?;
        let segment = self.snapshot.segment(at);
        let rest = segment.text().get(offset - self.snapshot.segments().range(at).start..)?;
        Some((at, segment.index().op_at(segment.text().len() - rest.trim_start_matches([' ', '\t']).len())?))
    }

    pub fn table_at(&self, offset: usize) -> &Table {
        let (chunks, segment) = (&self.snapshot.layout().chunks, self.snapshot.segments().index_at(offset));
        let at = chunks.partition_point(|chunk| chunk.segments.start <= segment.unwrap_or(0)) - 1;
        self.chunks[at].get_or_init(|| Table::new(self.snapshot, &chunks[at]))
    }
}

impl Table {
    fn new(snapshot: &Snapshot, chunk: &Chunk) -> Self {
        let segments = || chunk.segments.clone().map(|at| (snapshot.segments().range(at).start, snapshot.segment(at)));
        if !chunk.has_expectations {
            return Self::default();
        }
        let breaks = segments()
            .flat_map(|(start, it)| memchr::memchr_iter(b'\n', it.text().as_bytes()).map(move |at| start + at + 1));
        let line_starts = segments().take(1).map(|(start, _)| start).chain(breaks).collect();
        let mut table = Self { line_starts, ..Self::default() };
        let comments = segments().flat_map(|(start, segment)| {
            segment.expectation_comments().iter().map(move |it| (start + it.start, &segment.text()[it.clone()]))
        });
        let designators = comments
            .filter_map(|(start, comment)| Some((start, table.line(start), DESIGNATOR.captures(comment.trim_end())?)));
        let designators: Vec<_> = designators.collect();
        // `@above` and `@below` pass over the lines that have expectations of their own.
        for run in designators.chunk_by(|a, b| a.1 + 1 == b.1) {
            for (start, line, parts) in run {
                let place = parts.get(3);
                let distance = place.filter(|it| it.as_str().starts_with(['+', '-']));
                let target = match place.map_or("+0", |it| it.as_str()) {
                    "unknown" => None,
                    "above" => Some(run[0].1.wrapping_sub(1)),
                    "below" => Some(run[run.len() - 1].1 + 1),
                    lines => Some(lines.parse().ok().and_then(|it| line.checked_add_signed(it)).unwrap_or(usize::MAX)),
                };
                let kind = match &parts[1] {
                    "error" => ExpectedKind::Error,
                    "warning" => ExpectedKind::Warning,
                    "remark" => ExpectedKind::Remark,
                    _ => ExpectedKind::Note,
                };
                table.all.push(Expectation {
                    kind,
                    line: *line,
                    target,
                    distance: distance.map(|it| start + it.start()..start + it.end()),
                    message: parts[4].into(),
                    pattern: parts.get(2).map(|_| OnceCell::new()),
                });
            }
        }
        table.all.sort_by_key(|expected| expected.target);
        table
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }

    fn aimed_at(&self, target: Option<usize>) -> &[Expectation] {
        let from = &self.all[self.all.partition_point(|it| it.target < target)..];
        &from[..from.partition_point(|it| it.target == target)]
    }
}

impl Expectation {
    fn accepts(&self, message: &str) -> bool {
        match &self.pattern {
            None => message.contains(&self.message),
            Some(cell) => cell.get_or_init(|| compile(&self.message)).as_ref().is_some_and(|it| it.is_match(message)),
        }
    }
}

/// Only what stands in `{{…}}` is a regular expression.
fn compile(mut message: &str) -> Option<Regex> {
    let mut pattern = String::from("(?s)");
    while let Some((literal, rest)) = message.split_once("{{") {
        let expression;
        (expression, message) = rest.split_once("}}")?;
        pattern += &format!("{}({expression})", regex::escape(literal));
    }
    Regex::new(&(pattern + &regex::escape(message))).ok()
}
