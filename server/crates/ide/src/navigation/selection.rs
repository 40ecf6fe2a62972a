//! Ever larger pieces of text around the cursor.

use std::ops::Range;

use mlir_lens_ide_db::{Snapshot, container_braces, item_around, op_range, shifted};
use mlir_lens_syntax::index::widened;
use mlir_lens_syntax::{Segment, SegmentKind, list_enclosing_ranges};

use super::folding;

/// From the token at `offset` to the whole document. Each holds the one before.
pub fn selection_ranges(snapshot: &Snapshot, offset: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if let Some(at) = snapshot.segments().index_at(offset) {
        let own = in_segment(snapshot.segment(at), offset - snapshot.segments().range(at).start);
        ranges.extend(own.into_iter().map(|range| shifted(snapshot, at, range)));
        for container in item_around(snapshot, at).into_iter().flat_map(|it| [it].into_iter().chain(it.containers())) {
            let Some(braces) = container_braces(container) else { continue };
            let segment = snapshot.layout().entries[container.id].segment;
            ranges.push(braces);
            ranges.extend(container.segment().index().ops.first().map(|op| op_range(snapshot, segment, op)));
        }
    }
    ranges.push(0..snapshot.segments().text_len());
    ranges.retain(|range| range.start <= offset && offset <= range.end);
    ranges.sort_by_key(Range::len);
    ranges.dedup_by(|outer, inner| outer == inner || outer.start > inner.start || outer.end < inner.end);
    ranges
}

fn in_segment(segment: &Segment, offset: usize) -> Vec<Range<usize>> {
    let mut ranges = list_enclosing_ranges(segment, offset);
    if segment.kind() != SegmentKind::Open {
        // A block may span any number of runs.
        let index = if segment.text().contains('^') { segment.index_regions() } else { segment.index_op_at(offset) };
        ranges.extend(index.ancestry(index.op_at(offset)).map(|op| widened(&index.ops[op as usize].range)));
        let braces = index.braces[1..].iter().map(|braces| widened(&braces.range));
        ranges.extend(braces.chain(folding::list_block_ranges(&index)).filter(|range| range.contains(&offset)));
    }
    ranges
}
