//! What can be folded: braces, blocks, runs of comments, resources and the passes of a dump.

use std::ops::Range;

use mlir_lens_ide_db::{Snapshot, container_braces, index_in_parallel, shifted};
use mlir_lens_syntax::index::{Index, MentionKind, Role, widened};
use mlir_lens_syntax::{Segment, SegmentKind};
use rustc_hash::FxHashMap;

use super::outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    /// Its last line has the closing brace, and stays in view.
    Braces,
    Block,
    Comment,
    Pass,
}

/// In the order of the text. Some lie within one line.
pub fn folds(snapshot: &Snapshot) -> Vec<(Range<usize>, FoldKind)> {
    index_in_parallel(snapshot, |segment| _ = segment.index_regions());
    let passes = snapshot.layout().chunks.iter().filter_map(|chunk| outline::pass(snapshot, chunk));
    let mut all: Vec<_> = passes.map(|pass| (pass.range, FoldKind::Pass)).collect();
    all.extend(snapshot.items().filter_map(container_braces).map(|range| (range, FoldKind::Braces)));
    for (at, segment) in snapshot.segments().as_slice().iter().enumerate() {
        all.extend(in_segment(segment).into_iter().map(|(range, kind)| (shifted(snapshot, at, range), kind)));
    }
    all.sort_by_key(|(range, _)| range.start);
    all
}

fn in_segment(segment: &Segment) -> Vec<(Range<usize>, FoldKind)> {
    let (text, index) = (segment.text(), segment.index_regions());
    let mut folds: Vec<_> = comment_runs(text).into_iter().map(|range| (range, FoldKind::Comment)).collect();
    let closed = index.braces[1..].iter().map(|braces| widened(&braces.range));
    let closed = closed.filter(|range| segment.kind() != SegmentKind::Open || text[range.clone()].ends_with('}'));
    let spans_lines = |range: &Range<usize>| memchr::memchr2(b'\n', b'\r', text[range.clone()].as_bytes()).is_some();
    folds.extend(closed.filter(spans_lines).map(|range| (range, FoldKind::Braces)));
    folds.extend(list_block_ranges(&index).into_iter().map(|range| (range, FoldKind::Block)));
    folds
}

/// From each label to the end of its block's last op.
pub(super) fn list_block_ranges(index: &Index) -> Vec<Range<usize>> {
    let labels = index.mentions.iter().filter(|it| it.kind == MentionKind::Block && it.role == Role::Definition);
    let (mut labels, mut blocks, mut latest) = (labels.peekable(), Vec::new(), FxHashMap::default());
    for op in &index.ops {
        while let Some(label) = labels.next_if(|label| label.range.start < op.range.start) {
            latest.insert(label.within, blocks.len());
            blocks.push(widened(&label.range));
        }
        if let Some(&block) = latest.get(&op.within) {
            blocks[block].end = op.range.end as usize;
        }
    }
    blocks
}

fn comment_runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for comment in comment_lines(text) {
        let is_next_line = |gap: &str| matches!(gap.trim_end_matches([' ', '\t']), "\n" | "\r\n" | "\r");
        match runs.last_mut() {
            Some(run) if is_next_line(&text[run.end..comment.start]) => run.end = comment.end,
            _ => runs.push(comment),
        }
    }
    runs
}

/// The comments that begin a line. No string spans lines, so finding them takes no tokens.
fn comment_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), b"//").filter_map(|start| {
        let before = text[..start].trim_end_matches([' ', '\t']);
        let length = || memchr::memchr2(b'\n', b'\r', &text.as_bytes()[start..]).unwrap_or(text.len() - start);
        (before.is_empty() || before.ends_with(['\n', '\r'])).then(|| start..start + length())
    })
}
