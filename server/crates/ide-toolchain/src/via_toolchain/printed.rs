//! IR as the `*-opt` tool prints it: an op to a line, with the place that it came from.

use std::ops::Range;
use std::sync::LazyLock;

use mlir_lens_ide_db::Diagnostic;
use mlir_lens_syntax::{TokenKind, symbol_name, tokens};
use mlir_lens_toolchain::SourceLocation;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Job;
use crate::excerpt::locations;

pub(super) struct Printed(pub String);

/// The same without locations.
#[derive(Default)]
pub(super) struct Plain {
    pub text: String,
    /// The start of each line, and where in the document its op came from.
    pub lines: Vec<(usize, Option<usize>)>,
    /// The ranges of `text` that no tool has seen, each with its start in the excerpt.
    source_ranges: Vec<(Range<usize>, usize)>,
}

fn origin_in(job: &Job<'_>, location: &str) -> Option<usize> {
    static LOCATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""<stdin>":(\d+):(\d+)"#).expect("it is valid"));
    let (_, [line, column]) = LOCATION.captures(location)?.extract();
    job.offset(SourceLocation { line: line.parse().ok()?, column: column.parse().ok()? })
}

impl Printed {
    pub fn plain(&self, job: &Job<'_>) -> Plain {
        let (mut text, mut lines, mut open) = (String::new(), vec![], vec![]);
        let mut parents = vec![];
        for line in self.0.trim_end().lines() {
            let (start, mut copied, mut origin) = (text.len(), 0, None);
            for location in locations(line) {
                text += line[copied..location.start].trim_end();
                copied = location.end;
                origin = origin_in(job, &line[location]).filter(|_| copied == line.len());
            }
            text.extend([&line[copied..], "\n"]);
            // The location of an op with regions follows the last of them.
            let (closes, opens) = (line.trim_start().starts_with('}'), line.ends_with('{'));
            parents.push(open.last().copied());
            lines.push((start, origin));
            match (closes, opens) {
                (false, true) => open.push(lines.len() - 1),
                (true, false) if let Some(first) = open.pop() => lines[first].1 = origin,
                _ => {}
            }
        }
        // What a named op's body or a directory made has no location of its own.
        for (at, parent) in parents.into_iter().enumerate() {
            lines[at].1 = lines[at].1.or_else(|| lines[parent?].1);
        }
        Plain { text, lines, source_ranges: vec![] }
    }

    /// The name and the lines of each symbol in the outermost module.
    pub fn split_symbols(&self) -> impl Iterator<Item = (String, &str)> {
        let is_op_start = |line: &str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', '}', '^']));
        let body = self.0.split_inclusive('\n').skip(1).take_while(|line| !line.starts_with('}'));
        let mut ranges = Vec::<Range<usize>>::new();
        for (line, range) in body.filter_map(|line| Some((line, self.0.substr_range(line)?))) {
            match ranges.last_mut() {
                Some(last) if !is_op_start(line) => last.end = range.end,
                _ => ranges.push(range.start..range.end),
            }
        }
        ranges.into_iter().map(|range| &self.0[range]).filter_map(|text| {
            let symbol = tokens(text, 0).find(|token| token.kind == TokenKind::Symbol)?;
            Some((symbol_name(&text[symbol.range()]).into_owned(), text))
        })
    }

    /// With the names that the functions' arguments have in the source.
    pub fn readable(&self, job: &Job<'_>) -> Plain {
        let mut starts: Vec<_> = self.0.match_indices(" func.func ").map(|(at, _)| at).collect();
        starts.insert(0, 0);
        starts.push(self.0.len());
        let named = starts.windows(2).map(|ends| with_source_names(job, &self.0[ends[0]..ends[1]]));
        Printed(named.collect()).plain(job)
    }
}

fn with_source_names(job: &Job<'_>, function: &str) -> String {
    static ARGUMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(%arg\d+): [^%]*? (loc\([^)]*)").expect("it is valid"));
    let values = || tokens(function, 0).map(|token| token.range()).filter(|at| function[at.clone()].starts_with('%'));
    let mut taken: FxHashSet<_> = values().map(|at| &function[at]).collect();
    let mut names = FxHashMap::default();
    for (_, [printed, location]) in
        ARGUMENT.captures_iter(function.lines().next().unwrap_or_default()).map(|it| it.extract())
    {
        let written = origin_in(job, location).and_then(|offset| {
            let item = job.snapshot.item_at(offset)?;
            let rest = item.segment().text().get(offset - item.start()..)?;
            Some(&rest[tokens(rest, 0).next()?.range()])
        });
        names.extend(written.filter(|name| name.starts_with('%') && taken.insert(*name)).map(|name| (printed, name)));
    }
    let (mut text, mut copied) = (String::new(), 0);
    for at in values() {
        if let Some(&name) = names.get(&function[at.clone()]) {
            text.extend([&function[copied..at.start], name]);
            copied = at.end;
        }
    }
    text + &function[copied..]
}

impl Plain {
    /// Appends `range` of the excerpt unchanged.
    pub fn push_source(&mut self, job: &Job<'_>, range: Range<usize>) {
        self.source_ranges.push((self.text.len()..self.text.len() + range.len(), range.start));
        self.text += &job.excerpt.text[range];
    }

    /// Appends a tool's output.
    pub fn append(&mut self, output: Plain) {
        self.lines.extend(output.lines.into_iter().map(|(start, origin)| (self.text.len() + start, origin)));
        self.text += &output.text;
    }

    /// Where `offset` is in the document, if it is in text that was copied from there.
    fn find_source_offset(&self, job: &Job<'_>, offset: usize) -> Option<usize> {
        let (range, start) =
            self.source_ranges.get(self.source_ranges.partition_point(|(range, _)| range.end <= offset))?;
        job.excerpt.map_offset(start + offset.checked_sub(range.start)?)
    }

    /// Where in the document the op at `offset` came from.
    pub fn origin(&self, job: &Job<'_>, offset: usize) -> Option<usize> {
        let find_line = || self.lines.partition_point(|(start, _)| *start <= offset).checked_sub(1);
        self.find_source_offset(job, offset).or_else(|| self.lines[find_line()?].1)
    }

    /// Moves what was `found` in this text to the op in the document that it came from.
    pub fn map_to_source(&self, job: &Job<'_>, found: Diagnostic) -> Diagnostic {
        if let Some(start) = self.find_source_offset(job, found.range.start) {
            let last = found.range.clone().last().and_then(|last| self.find_source_offset(job, last));
            return Diagnostic {
                range: start..last.map_or(start, |last| last + 1),
                anchor: start,
                notes: vec![],
                ..found
            };
        }
        let label = Some("in the toolchain's output for this op".into());
        Diagnostic { label, ..job.error(self.origin(job, found.range.start), found.message) }
    }
}
