//! Finding lists and types in one line of printed IR, in any dialect.

use std::ops::Range;

use mlir_lens_syntax::tokens;

/// The tokens of `text` from `start` that are outside brackets, and those brackets, up to an unmatched closing one.
fn list_top_level_tokens(text: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut open_brackets = vec![];
    let with_depths = tokens(text, start).map_while(move |token| {
        let depth_before = open_brackets.len();
        match &text[token.range()] {
            bracket @ ("(" | "[" | "{" | "<") => open_brackets.push(bracket),
            // The comparisons of an integer set are not brackets.
            ">" => _ = open_brackets.pop_if(|bracket| *bracket == "<"),
            ")" | "]" | "}" => while open_brackets.pop()? == "<" {},
            _ => {}
        }
        Some((token.range(), depth_before.min(open_brackets.len())))
    });
    with_depths.filter_map(|(range, depth)| (depth == 0).then_some(range))
}

pub(super) fn find_top_level_token(text: &str, spellings: &[&str]) -> Option<Range<usize>> {
    list_top_level_tokens(text, 0).find(|range| spellings.contains(&&text[range.clone()]))
}

/// The range of the type `name<…>` at `start`.
pub(super) fn find_type_range(text: &str, start: usize) -> Option<Range<usize>> {
    Some(start..list_top_level_tokens(text, start).nth(2)?.end)
}

/// The elements of the comma-separated list at `start`.
pub(super) fn split_list(text: &str, start: usize) -> Vec<Range<usize>> {
    let ranges = Vec::from_iter(list_top_level_tokens(text, start));
    let elements = ranges.split(|range| text[range.clone()] == *",");
    elements.filter_map(|element| Some(element.first()?.start..element.last()?.end)).collect()
}

/// The results after the arrow that ends at `arrow_end`. Without parentheses, the range includes what follows the type.
pub(super) fn list_results(text: &str, arrow_end: usize) -> Vec<Range<usize>> {
    match tokens(text, arrow_end).next() {
        Some(open) if text[open.range()] == *"(" => split_list(text, open.end as usize),
        first => Vec::from_iter(first.map(|token| token.start as usize..text.trim_end().len())),
    }
}

/// `edits` are sorted. One that overlaps its predecessor is skipped.
pub(super) fn apply_edits(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut edited, mut end) = (String::new(), 0);
    for (range, replacement) in edits {
        if range.start >= end {
            edited.extend([&text[end..range.start], &replacement]);
            end = range.end;
        }
    }
    edited + &text[end..]
}
