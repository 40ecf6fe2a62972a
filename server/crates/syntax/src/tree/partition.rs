//! Divides a large segment into runs of ops that parse independently, and a skeleton that holds the rest.
//!
//! A run is a sequence of whole ops in one region. The skeleton keeps the header, the braces and the last ops of every
//! large region. Boundaries depend on the content, so after an edit the other runs are the same and reuse their results.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tree_sitter::Tree;

use super::{FlatNode, MAX_WHOLE_LENGTH, TreeCache, flatten_tree};
use crate::lexer::{TokenKind, byte_at, lex_token, line_end, make_byte_set, skip_blanks, skip_while, tokens};

/// A run ends before about one line in this many, unless it would be shorter or longer than `RUN_LENGTHS` allows.
const BOUNDARY_PERIOD: u64 = 32;
const RUN_LENGTHS: Range<usize> = 512..8 << 10;
/// How many bytes from a line's start decide whether it is a boundary.
const HASHED_LENGTH: usize = 48;
/// Between boundaries, lines are tested for an op's start only this many bytes apart. That saves most of the scan's time.
const OP_CHECK_INTERVAL: usize = 256;
/// Shorter braces stay whole, inside a run.
const MIN_DIVIDED_LENGTH: usize = 8 << 10;
/// With fewer runs to parse, starting threads costs more than it saves.
const MIN_PARALLEL_RUNS: usize = 4;

#[derive(Debug)]
pub(crate) struct Partition {
    text: Arc<str>,
    /// In the order of the text.
    pub runs: Vec<Run>,
    skeleton: OnceLock<Box<[FlatNode]>>,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub range: Range<usize>,
    /// The end of the braces directly around the run.
    pub region_end: usize,
    results: Arc<RunResults>,
}

/// Offsets count from the start of the run, so that all versions which have the run's text share this.
#[derive(Debug, Default)]
struct RunResults {
    nodes: OnceLock<Box<[FlatNode]>>,
    definitions: OnceLock<Box<[Range<u32>]>>,
}

impl Partition {
    /// Runs that `previous` has too keep their results.
    pub fn new(text: Arc<str>, previous: Option<&Partition>) -> Self {
        let mut runs = find_runs(&text);
        if let Some(previous) = previous {
            let known = previous.runs.iter().map(|run| (&previous.text[run.range.clone()], &run.results));
            let known: FxHashMap<_, _> = known.collect();
            for run in &mut runs {
                if let Some(&results) = known.get(&text[run.range.clone()]) {
                    run.results = results.clone();
                }
            }
        }
        Self { text, runs, skeleton: OnceLock::new() }
    }

    /// The tree that covers `offset`, and the offset in the segment from which the tree's offsets count.
    pub fn parse_at(&self, trees: &TreeCache, offset: usize) -> (Tree, usize) {
        match self.runs.get(self.runs.partition_point(|run| run.range.end <= offset)) {
            Some(run) if run.range.start <= offset => {
                (trees.parse(&self.text[run.range.clone()], &[]), run.range.start)
            }
            _ => (self.parse_skeleton(trees), 0),
        }
    }

    fn parse_skeleton(&self, trees: &TreeCache) -> Tree {
        trees.parse(&self.text, &Vec::from_iter(self.runs.iter().map(|run| run.range.clone())))
    }

    /// Visits the nodes of the skeleton and of `runs`, in the order of the text and with the segment's offsets.
    pub fn visit_nodes(&self, trees: &TreeCache, runs: &[&Run], mut visit: impl FnMut(FlatNode)) {
        self.parse_in_parallel(trees, runs);
        let skeleton = self.skeleton.get_or_init(|| flatten_tree(&self.parse_skeleton(trees), &self.text));
        let mut skeleton = skeleton.iter().copied().peekable();
        for run in runs {
            let base = run.range.start as u32;
            std::iter::from_fn(|| skeleton.next_if(|node| node.start <= base)).for_each(&mut visit);
            for node in self.flatten_run(trees, run) {
                visit(FlatNode { start: base + node.start, end: base + node.end, ..*node });
            }
        }
        skeleton.for_each(visit);
    }

    fn flatten_run<'a>(&self, trees: &TreeCache, run: &'a Run) -> &'a [FlatNode] {
        let text = &self.text[run.range.clone()];
        run.results.nodes.get_or_init(|| flatten_tree(&trees.parse(text, &[]), text))
    }

    /// The caller may hold a `OnceLock`, which a work-stealing pool could re-enter, so this starts its own threads.
    fn parse_in_parallel(&self, trees: &TreeCache, runs: &[&Run]) {
        let unparsed: Vec<_> = runs.iter().filter(|run| !run.is_parsed()).collect();
        if unparsed.len() < MIN_PARALLEL_RUNS {
            return;
        }
        let next_index = AtomicUsize::new(0);
        let parse_runs = || {
            while let Some(run) = unparsed.get(next_index.fetch_add(1, Ordering::Relaxed)) {
                self.flatten_run(trees, run);
            }
        };
        let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(unparsed.len() / 2);
        std::thread::scope(|scope| {
            // If a thread cannot start, the others do its work.
            (1..thread_count).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, parse_runs)));
            parse_runs();
        });
    }
}

impl Run {
    pub fn is_parsed(&self) -> bool {
        self.results.nodes.get().is_some()
    }

    /// A superset of the values and blocks that the run defines in its own region, with their sigils.
    pub fn list_definition_candidates<'a>(&'a self, segment_text: &'a str) -> impl Iterator<Item = &'a str> {
        let text = &segment_text[self.range.clone()];
        let ranges = self.results.definitions.get_or_init(|| find_definition_candidates(text));
        ranges.iter().map(|range| &text[range.start as usize..range.end as usize])
    }

    pub fn may_contain_symbols(&self, segment_text: &str) -> bool {
        let text = &segment_text[self.range.clone()];
        text.contains('@') || memmem::find(text.as_bytes(), b"sym_name").is_some()
    }
}

/// The names before an `=`, and the blocks with the values in their parentheses, outside braces.
fn find_definition_candidates(text: &str) -> Box<[Range<u32>]> {
    let (mut candidates, mut confirmed_count) = (Vec::new(), 0);
    let (mut brace_depth, mut is_after_block) = (0_usize, false);
    for token in tokens(text, 0) {
        match (token.kind, text.as_bytes()[token.start as usize]) {
            (TokenKind::Punctuation, b'{') => brace_depth += 1,
            (TokenKind::Punctuation, b'}') => brace_depth = brace_depth.saturating_sub(1),
            (TokenKind::Value | TokenKind::Block, sigil) if brace_depth == 0 => {
                is_after_block |= sigil == b'^';
                candidates.push(token.start..token.end);
                if is_after_block {
                    confirmed_count = candidates.len();
                }
            }
            (TokenKind::Punctuation, b'=') => confirmed_count = candidates.len(),
            (TokenKind::Number | TokenKind::Comment, _) | (_, b',' | b':') => {}
            _ => candidates.truncate(confirmed_count),
        }
    }
    candidates.into()
}

/// One open pair of braces, or the segment itself.
#[derive(Default)]
struct Level {
    start: usize,
    /// The finished runs directly in it.
    runs: Vec<Range<usize>>,
    /// From the start of the unfinished run to the latest known start of an op.
    pending: Option<Range<usize>>,
}

impl Level {
    /// Extends the unfinished run up to the line at `line_start`, if an op starts there.
    fn visit_line(&mut self, text: &str, line_start: usize) {
        let Range { start, end } = self.pending.clone().unwrap_or(line_start..0);
        let prefix = &text.as_bytes()[line_start..text.len().min(line_start + HASHED_LENGTH)];
        let is_boundary = match line_start - start {
            length if length < RUN_LENGTHS.start => false,
            length => length >= RUN_LENGTHS.end || FxBuildHasher.hash_one(prefix).is_multiple_of(BOUNDARY_PERIOD),
        };
        let is_due = is_boundary || self.pending.is_none() || line_start - end >= OP_CHECK_INTERVAL;
        if is_due && is_op_start(text, skip_blanks(text.as_bytes(), line_start)) {
            self.runs.extend(is_boundary.then_some(start..line_start));
            self.pending = Some(if is_boundary { line_start } else { start }..line_start);
        }
    }

    /// Leaves the latest ops to the skeleton.
    fn finish_run(&mut self) {
        self.runs.extend(self.pending.take().filter(|pending| !pending.is_empty()));
    }

    fn close(mut self, region_end: usize, runs: &mut Vec<Run>) {
        self.finish_run();
        runs.extend(self.runs.into_iter().map(|range| Run { range, region_end, results: Arc::default() }));
    }
}

fn find_runs(text: &str) -> Vec<Run> {
    const STOPS: [bool; 256] = make_byte_set(b"{}\"/\n\r");
    debug_assert!(text.len() > MAX_WHOLE_LENGTH);
    let bytes = text.as_bytes();
    let (mut runs, mut level, mut outer_levels) = (Vec::new(), Level::default(), Vec::<Level>::new());
    let (mut offset, mut last_byte) = (0, 0);
    loop {
        let stop = skip_while(bytes, offset, |byte| !STOPS[usize::from(byte)]);
        last_byte = bytes[offset..stop].trim_ascii_end().last().copied().unwrap_or(last_byte);
        let Some(&byte) = bytes.get(stop) else { break };
        offset = stop + 1;
        match byte {
            b'\n' | b'\r' => {
                // After these, the line may continue a list of results, or hold the name of their op.
                if !matches!(last_byte, b',' | b'=') {
                    level.visit_line(text, offset);
                }
                continue;
            }
            b'/' if byte_at(bytes, offset) == b'/' => {
                offset = line_end(bytes, stop);
                continue;
            }
            b'"' => offset = lex_token(text, stop).1,
            b'{' => outer_levels.push(std::mem::replace(&mut level, Level { start: stop, ..Level::default() })),
            b'}' if let Some(outer) = outer_levels.pop() => {
                let inner = std::mem::replace(&mut level, outer);
                if stop - inner.start >= MIN_DIVIDED_LENGTH {
                    inner.close(offset, &mut runs);
                    level.finish_run();
                }
            }
            b'}' => level.finish_run(),
            _ => {}
        }
        last_byte = byte;
    }
    outer_levels.into_iter().chain([level]).for_each(|level| level.close(text.len(), &mut runs));
    runs.sort_by_key(|run| run.range.start);
    runs
}

/// Whether the grammar starts an op at `start` even after an unfinished one.
fn is_op_start(text: &str, start: usize) -> bool {
    let bytes = text.as_bytes();
    let has_results = byte_at(bytes, start) == b'%';
    let mut name_start = start;
    if has_results {
        let equals = skip_while(bytes, start, |byte| !matches!(byte, b'=' | b'\n' | b'\r' | b'(' | b'"' | b'/' | b'{'));
        let results = &text[start..equals];
        let is_result_list = byte_at(bytes, equals) == b'=' && results.split(',').all(is_result);
        if !is_result_list {
            return false;
        }
        name_start = skip_blanks(bytes, equals + 1);
    }
    let (kind, name_end) = lex_token(text, name_start);
    let is_name = match (kind, &bytes[name_end..]) {
        (TokenKind::Word, [b' ', b'%' | b'@' | b'^' | b'"', ..]) | (TokenKind::String, [b'(', b'%' | b')', ..]) => true,
        (TokenKind::Word, _) | (TokenKind::String, [b'(', ..]) => has_results,
        _ => false,
    };
    is_name && bytes[name_start..name_end].contains(&b'.')
}

/// Whether `text` is `%name` or `%name:2`.
fn is_result(text: &str) -> bool {
    let text = text.trim_ascii();
    let (kind, end) = lex_token(text, 0);
    kind == TokenKind::Value
        && (end == text.len() || text[end..].strip_prefix(':').is_some_and(|count| count.parse::<u32>().is_ok()))
}
