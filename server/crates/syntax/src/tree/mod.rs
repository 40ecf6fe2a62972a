//! Tree-sitter trees, parsed on demand.
//!
//! Tree-sitter reads a few megabytes a second, and a tree is dozens of times larger than its text. So a large segment
//! has one tree per run of ops, only the most recent trees are kept, and what lasts is their flattened nodes.

mod flatten;
mod partition;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;

use memchr::{memchr_iter, memrchr};
use parking_lot::Mutex;
use tree_sitter::{InputEdit, Parser, Point, Tree};

pub(crate) use flatten::{FlatKind, FlatNode, flatten_tree};
pub(crate) use partition::{Partition, Run};

use crate::Difference;
use crate::lexer::{TokenKind, string_contents, tokens};

/// A text up to this length is parsed in full, and its tree is cached.
pub(crate) const MAX_WHOLE_LENGTH: usize = 32 << 10;
/// In a longer text, the parser skips the contents of a string, comment or `dense` list that exceeds this length.
const MAX_LITERAL_LENGTH: usize = 256;
const MAX_CACHED_TREES: usize = 8;

/// The most recently parsed texts with their trees. All versions of a document share one cache.
#[derive(Debug, Default)]
pub(crate) struct TreeCache(Mutex<VecDeque<(Box<str>, Tree)>>);

impl TreeCache {
    /// Parses `text` without the `excluded` ranges, which are sorted and disjoint.
    pub fn parse(&self, text: &str, excluded: &[Range<usize>]) -> Tree {
        if text.len() > MAX_WHOLE_LENGTH || !excluded.is_empty() {
            return run_parser(text, &list_included_ranges(text, excluded), None);
        }
        let reparsed = match self.find_similar(text) {
            Some((tree, None)) => return tree,
            Some((mut tree, Some(edit))) => {
                tree.edit(&edit);
                Some(run_parser(text, &[], Some(&tree)))
            }
            None => None,
        };
        // Error recovery depends on the reused nodes, and an answer must not depend on the edit history.
        let tree = reparsed.filter(|tree| !tree.root_node().has_error()).unwrap_or_else(|| run_parser(text, &[], None));
        let mut entries = self.0.lock();
        entries.push_front((text.into(), tree.clone()));
        let evicted = (entries.len() > MAX_CACHED_TREES).then(|| entries.pop_back());
        // Freeing a tree is slow, so the lock is released first.
        drop(entries);
        drop(evicted);
        tree
    }

    /// The cached tree that shares the most with `text`, at least half, and the edit to apply if the texts differ.
    fn find_similar(&self, text: &str) -> Option<(Tree, Option<InputEdit>)> {
        let entries = self.0.lock();
        let count_changed = |it: &Difference| it.old_end.max(it.new_end) - it.start;
        let differences = entries.iter().map(|entry| (entry, Difference::between(&entry.0, text)));
        let ((old_text, tree), difference) = differences.min_by_key(|(_, difference)| count_changed(difference))?;
        match count_changed(&difference) {
            0 => Some((tree.clone(), None)),
            count => (count <= text.len() / 2).then(|| (tree.clone(), Some(to_input_edit(old_text, text, difference)))),
        }
    }
}

/// The complement of `excluded` in `text`, without the contents of long literals.
fn list_included_ranges(text: &str, excluded: &[Range<usize>]) -> Vec<tree_sitter::Range> {
    let (mut included, mut start) = (Vec::new(), 0);
    for gap in excluded.iter().chain([&(text.len()..text.len())]) {
        for token in tokens(&text[..gap.start], start).filter(|token| token.range().len() > MAX_LITERAL_LENGTH) {
            let range = token.range();
            let contents = match token.kind {
                TokenKind::String => string_contents(text.as_bytes(), range),
                TokenKind::Comment => range.start + 2..range.end,
                TokenKind::Elements => range,
                _ => continue,
            };
            included.push(start..contents.start);
            start = contents.end;
        }
        included.push(start..gap.start);
        start = gap.end;
    }
    // Only byte offsets are read from a tree, so rows are not counted.
    let convert_range = |range: Range<usize>| tree_sitter::Range {
        start_byte: range.start,
        end_byte: range.end,
        start_point: Point::new(0, range.start),
        end_point: Point::new(0, range.end),
    };
    included.into_iter().map(convert_range).collect()
}

/// Parses the `included` ranges, or all of `text` if there are none.
fn run_parser(text: &str, included: &[tree_sitter::Range], old_tree: Option<&Tree>) -> Tree {
    thread_local! {
        /// A parser pools its allocations between parses.
        static PARSER: RefCell<Parser> = {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_mlir_lens::LANGUAGE.into()).expect("the grammar's ABI should be supported");
            RefCell::new(parser)
        };
    }
    PARSER.with_borrow_mut(|parser| {
        parser.set_included_ranges(included).expect("the included ranges should be sorted");
        parser.parse(text, old_tree).expect("a parser with a language should return a tree")
    })
}

fn to_input_edit(old: &str, new: &str, Difference { start, old_end, new_end }: Difference) -> InputEdit {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: find_end_point(&old[..start]),
        old_end_position: find_end_point(&old[..old_end]),
        new_end_position: find_end_point(&new[..new_end]),
    }
}

fn find_end_point(text: &[u8]) -> Point {
    Point::new(memchr_iter(b'\n', text).count(), text.len() - memrchr(b'\n', text).map_or(0, |index| index + 1))
}
