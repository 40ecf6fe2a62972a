//! The independent parts of a test file.

use std::ops::Range;

pub const MARKER: &str = "// -----";

pub struct Chunk<'a> {
    pub text: &'a str,
    /// Counted from 1. The marker that ends a chunk is its last line, where an error at its end may stand.
    pub lines: Range<usize>,
}

pub fn split(text: &str) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    let (mut start, mut first_line, mut offset) = (0, 1, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if line.trim() == MARKER {
            chunks.push(Chunk { text: &text[start..offset], lines: first_line..number + 1 });
            (start, first_line) = (offset + line.len(), number + 1);
        }
        offset += line.len();
    }
    chunks.push(Chunk { text: &text[start..], lines: first_line..usize::MAX });
    chunks
}

/// One file of `chunks`, each of which ends in a line break.
pub fn join(chunks: &[String]) -> String {
    chunks.join(&format!("{MARKER}\n"))
}

/// The line of `offset` and its column in bytes, both from 0.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text.as_bytes()[..offset];
    (
        before.iter().filter(|&&byte| byte == b'\n').count(),
        before.iter().rev().take_while(|&&byte| byte != b'\n').count(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_line_is_a_marker() {
        let chunks = split("a\n  // -----\r\nb\n// ------\n// -----\n");
        let chunks: Vec<_> = chunks.into_iter().map(|chunk| (chunk.text, chunk.lines)).collect();
        assert_eq!(chunks, [("a\n", 1..3), ("b\n// ------\n", 3..6), ("", 6..usize::MAX)]);
    }
}
