//! The tokens and brackets around an offset, from the syntax tree.

use std::ops::Range;

use crate::Segment;
use crate::lexer::{TokenKind, tokens};

/// The token at `offset`, the contents of each bracket pair around it, and each pair with its brackets and its name.
/// The ranges are unsorted, and some may end before `offset`.
pub fn list_enclosing_ranges(segment: &Segment, offset: usize) -> Vec<Range<usize>> {
    let (tree, base) = segment.parse_at(offset);
    let (text, mut ranges) = (segment.text(), Vec::new());
    // A cursor at the end of a token selects that token too.
    for position in [offset.saturating_sub(1).max(base), offset] {
        let mut cursor = tree.walk();
        let mut parent = cursor.node();
        while cursor.goto_first_child_for_byte(position - base).is_some() {
            let node = cursor.node();
            let range = base + node.start_byte()..base + node.end_byte();
            if !range.contains(&position) {
                break;
            }
            let spelling = text.get(range.clone()).unwrap_or_default();
            let has_angle_list = matches!(node.kind(), "angle_list" | "builtin_type" | "dense_attribute");
            if has_angle_list && let Some(open) = spelling.find('<').filter(|_| spelling.ends_with('>')) {
                let is_named =
                    matches!(parent.kind(), "parametric_type" | "parametric_attribute" | "affine_map" | "affine_set");
                let start = if is_named { base + parent.start_byte() } else { range.start };
                ranges.extend([range.start + open + 1..range.end - 1, start..range.end]);
            } else if node.kind() != "operation" && spelling.starts_with(['(', '[']) && spelling.ends_with([')', ']']) {
                ranges.extend([range.start + 1..range.end - 1, range.clone()]);
            }
            // A shaped type is one leaf, but several tokens.
            if node.child_count() == 0 && !spelling.is_empty() {
                let token = tokens(&text[..range.end], range.start).find(|token| position < token.end as usize);
                let is_selected = |kind| position == offset || kind != TokenKind::Punctuation;
                ranges.extend(token.filter(|token| is_selected(token.kind)).map(|token| token.range()));
            }
            parent = node;
        }
    }
    ranges
}
