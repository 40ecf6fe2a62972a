//! The trees and indexes of a segment.
//!
//! A large segment is not parsed in full for a request about one position. It gives a partial index, which has the
//! skeleton and the runs that the request needs. Ids are valid only within the index that they come from.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::{memmem, memrchr2};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use tree_sitter::Tree;

use super::Segment;
use crate::index::{Index, IndexBuilder};
use crate::lexer::{TokenKind, line_end, skip_trivia, tokens};
use crate::scan::SegmentKind;
use crate::tree::{MAX_WHOLE_LENGTH, Partition, Run, TreeCache, flatten_tree};

/// How far before the cursor completion resolves the operands that are already typed.
const OPERAND_LOOKBEHIND: usize = 256;

#[derive(Debug, Default)]
pub(super) struct SyntaxCache {
    trees: Arc<TreeCache>,
    partition: OnceLock<Arc<Partition>>,
    /// The partition of an earlier version, until this version has its own.
    inherited: Mutex<Option<Arc<Partition>>>,
    index: OnceLock<Box<Index>>,
    symbol_index: OnceLock<Box<Index>>,
}

impl SyntaxCache {
    pub fn new(trees: Arc<TreeCache>) -> Self {
        Self { trees, ..Self::default() }
    }

    fn replace_inherited(&self, partition: Option<Arc<Partition>>) -> Option<Arc<Partition>> {
        std::mem::replace(&mut self.inherited.lock(), partition)
    }
}

impl Segment {
    /// The complete index.
    pub fn index(&self) -> &Index {
        self.syntax.index.get_or_init(|| {
            Box::new(match self.get_partition() {
                Some(partition) => self.build_index(partition, |_| true),
                None => {
                    let mut builder = IndexBuilder::new(&self.text);
                    flatten_tree(&self.parse_at(0).0, &self.text).into_iter().for_each(|node| builder.add_node(node));
                    builder.finish()
                }
            })
        })
    }

    /// An index with every symbol, and the ops around each.
    pub fn symbol_index(&self) -> &Index {
        let Some(partition) = self.get_partition() else { return self.index() };
        let build_index = || Box::new(self.build_index(partition, |run| run.may_contain_symbols(&self.text)));
        self.syntax.symbol_index.get_or_init(build_index)
    }

    /// An index with the op at `offset`, and the ops around it. Its names may lack their definitions.
    pub fn index_op_at(&self, offset: usize) -> Cow<'_, Index> {
        self.build_partial_index(|_| move |run: &Run| touches(run, &(offset..offset)))
    }

    /// An index with every pair of braces, and every block with its ops.
    pub fn index_regions(&self) -> Cow<'_, Index> {
        if self.text.contains('^') {
            return Cow::Borrowed(self.index());
        }
        self.build_partial_index(|_| |run: &Run| self.text[run.range.clone()].contains('{'))
    }

    /// An index with the lines that `range` touches, and the definitions of the values and blocks on them.
    pub fn index_range(&self, range: Range<usize>) -> Cow<'_, Index> {
        if range.start == 0 && range.end >= self.text.len() {
            return Cow::Borrowed(self.index());
        }
        self.build_partial_index(|_| self.select_with_definitions(range))
    }

    /// An index with every occurrence of the values and blocks that touch `offset`, and of `other_name`.
    pub fn index_occurrences(&self, offset: usize, other_name: Option<&str>) -> Cow<'_, Index> {
        self.build_partial_index(|_| {
            let lines = self.extend_to_lines(offset..offset);
            // The `#1` of `%r#1` counts as part of the name.
            let before = self.text[..self.text.floor_char_boundary(offset)].trim_end_matches(char::is_numeric);
            let name_end = before.strip_suffix('#').map_or(offset, str::len);
            let names = self.list_local_names(lines).filter(|name| name.start <= offset && name_end <= name.end);
            let names = names.map(|name| &self.text[name]).chain(other_name);
            let finders: Vec<_> = names.map(|name| memmem::Finder::new(name).into_owned()).collect();
            move |run: &Run| {
                let text = self.text[run.range.clone()].as_bytes();
                touches(run, &(offset..offset)) || finders.iter().any(|finder| finder.find(text).is_some())
            }
        })
    }

    /// An index for completing the word at `word`. If that has a sigil, the index has the names that `is_match`
    /// accepts: at least the nearest `limit` on each side.
    pub fn index_completions(
        &self,
        word: Range<usize>,
        limit: usize,
        is_match: impl Fn(&str) -> bool,
    ) -> Cow<'_, Index> {
        self.build_partial_index(|partition| {
            let is_near = self.select_with_definitions(word.start.saturating_sub(OPERAND_LOOKBEHIND)..word.end);
            let (before, after) =
                partition.runs.split_at(partition.runs.partition_point(|it| it.range.start < word.end));
            let mut selected = FxHashSet::default();
            for runs in [Vec::from_iter(before.iter().rev()), Vec::from_iter(after)] {
                let mut match_count = 0;
                for run in runs.into_iter().filter(|run| run.region_end >= word.start) {
                    let count = run.list_definition_candidates(&self.text).filter(|name| is_match(name)).count();
                    selected.extend((count > 0).then_some(run.range.start));
                    match_count += count;
                    if match_count > limit {
                        break;
                    }
                }
            }
            let is_symbol = self.text[word].starts_with('@');
            move |run: &Run| {
                is_near(run)
                    || selected.contains(&run.range.start)
                    || (is_symbol && run.may_contain_symbols(&self.text))
            }
        })
    }

    /// The tree that covers `offset`, and the offset in the segment from which the tree's offsets count.
    pub fn parse_at(&self, offset: usize) -> (Tree, usize) {
        let trees = &self.syntax.trees;
        match self.get_partition() {
            Some(partition) => partition.parse_at(trees, offset),
            None if self.is_foreign() => (trees.parse("", &[]), 0),
            // The grammar has no rule for a `}` without its `{`.
            None if self.kind() == SegmentKind::Close => {
                let brace = skip_trivia(self.text.as_bytes(), 0);
                (trees.parse(&self.text, std::slice::from_ref(&(0..self.text.ceil_char_boundary(brace + 1)))), 0)
            }
            None => (trees.parse(&self.text, &[]), 0),
        }
    }

    /// Lets this segment reuse the runs of `previous`, which an edit replaced.
    pub(super) fn inherit_runs(&self, previous: &Segment) {
        if self.text.len() > MAX_WHOLE_LENGTH {
            let inherited = previous.syntax.inherited.lock().clone();
            self.syntax.replace_inherited(previous.syntax.partition.get().cloned().or(inherited));
        }
    }

    /// `None` for a segment that is parsed whole.
    fn get_partition(&self) -> Option<&Partition> {
        let build_partition = || Partition::new(self.text.clone(), self.syntax.replace_inherited(None).as_deref());
        let is_large = self.text.len() > MAX_WHOLE_LENGTH && self.kind() != SegmentKind::Close && !self.is_foreign();
        is_large.then(|| &**self.syntax.partition.get_or_init(|| Arc::new(build_partition())))
    }

    fn build_index(&self, partition: &Partition, is_selected: impl Fn(&Run) -> bool) -> Index {
        let runs: Vec<_> = partition.runs.iter().filter(|run| is_selected(run)).collect();
        let mut builder = IndexBuilder::new(&self.text);
        partition.visit_nodes(&self.syntax.trees, &runs, |node| builder.add_node(node));
        builder.finish()
    }

    /// The complete index if it exists or the segment is small. Otherwise `select` gives the filter for the runs.
    fn build_partial_index<F: Fn(&Run) -> bool>(&self, select: impl FnOnce(&Partition) -> F) -> Cow<'_, Index> {
        match self.get_partition().filter(|partition| self.syntax.index.get().is_none() && !partition.runs.is_empty()) {
            Some(partition) => Cow::Owned(self.build_index(partition, select(partition))),
            None => Cow::Borrowed(self.index()),
        }
    }

    fn select_with_definitions(&self, range: Range<usize>) -> impl Fn(&Run) -> bool {
        let lines = self.extend_to_lines(range);
        let names: FxHashSet<_> = self.list_local_names(lines.clone()).map(|name| &self.text[name]).collect();
        move |run| {
            touches(run, &lines)
                || (!names.is_empty() && run.list_definition_candidates(&self.text).any(|name| names.contains(name)))
        }
    }

    fn extend_to_lines(&self, range: Range<usize>) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let start = memrchr2(b'\n', b'\r', &bytes[..range.start.min(bytes.len())]).map_or(0, |index| index + 1);
        start..line_end(bytes, range.end.min(bytes.len()))
    }

    /// The values and blocks on `lines`.
    fn list_local_names(&self, lines: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let all = tokens(&self.text[..lines.end], lines.start);
        all.filter(|token| matches!(token.kind, TokenKind::Value | TokenKind::Block)).map(|token| token.range())
    }
}

fn touches(run: &Run, range: &Range<usize>) -> bool {
    run.range.start <= range.end && range.start <= run.range.end
}

#[cfg(test)]
mod tests;
