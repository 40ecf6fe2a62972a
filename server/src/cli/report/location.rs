//! A range of bytes, as a reader sees it.

use std::ops::Range;

use mlir_lens_syntax::{Encoding, Text};
use serde::Serialize;

/// How many bytes of a line to show on each side of a range, and of the range itself.
const CONTEXT: usize = 100;
const ELLIPSIS: &str = "...";

/// Lines and columns count from 1, columns in characters. The end is exclusive.
#[derive(Serialize)]
pub struct SourceLocation {
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The first line, cut short where it is long.
    #[serde(skip)]
    pub excerpt: String,
    /// The range within `excerpt`.
    #[serde(skip)]
    pub marked: Range<usize>,
}

impl SourceLocation {
    pub fn new(text: &Text, range: &Range<usize>) -> Self {
        let (start, end) = (text.position(range.start, Encoding::Chars), text.position(range.end, Encoding::Chars));
        let (excerpt, marked) = excerpt(text, text.line_range(start.line), range);
        let (line, column, end_line, end_column) = (start.line + 1, start.column + 1, end.line + 1, end.column + 1);
        Self { line, column, end_line, end_column, excerpt, marked }
    }
}

fn excerpt(text: &Text, line: Range<usize>, range: &Range<usize>) -> (String, Range<usize>) {
    let start = range.start.min(line.end);
    let end = range.end.clamp(start, line.end);
    let shown_start = start.saturating_sub(CONTEXT).max(line.start);
    let (marked_end, shown_end) = match end - start {
        0..=CONTEXT => (end, line.end.min(end + CONTEXT)),
        _ => (start + CONTEXT, start + CONTEXT),
    };
    let ellipsis_if = |is_cut| if is_cut { ELLIPSIS } else { "" };
    let before = ellipsis_if(shown_start > line.start).to_owned() + &text.slice(shown_start..start);
    let marked = text.slice(start..marked_end);
    let after = text.slice(marked_end..shown_end) + ellipsis_if(shown_end < line.end);
    (format!("{before}{marked}{after}"), before.len()..before.len() + marked.len())
}
