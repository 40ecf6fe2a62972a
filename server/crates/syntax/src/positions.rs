//! Byte offsets to lines and columns and back, in a text that is being edited.

use std::fmt;
use std::ops::Range;

use ropey::Rope;

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Chars,
}

/// A line and a column, both from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A text whose lines end in LF, CRLF or CR. Cheap to clone; every operation takes logarithmic time.
///
/// Nothing here fails: what lies past the end of a line or of the text means that end, and what lies inside a
/// character means its start.
#[derive(Clone, Debug, Default)]
pub struct Text(Rope);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(Rope::from_str(text))
    }

    /// The length in bytes.
    pub fn len(&self) -> usize {
        self.0.len_bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Replaces a range of bytes.
    pub fn edit(&mut self, range: Range<usize>, replacement: &str) {
        let chars = self.chars(range);
        self.0.remove(chars.clone());
        self.0.insert(chars.start, replacement);
    }

    pub fn slice(&self, range: Range<usize>) -> String {
        self.0.slice(self.chars(range)).to_string()
    }

    /// The bytes of a line, without its line break.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let chars = self.line_chars(line);
        self.0.char_to_byte(chars.start)..self.0.char_to_byte(chars.end)
    }

    pub fn position(&self, offset: usize, encoding: Encoding) -> Position {
        let char = self.char_at(offset);
        let line = self.0.char_to_line(char);
        let start = self.0.line_to_char(line);
        let end = char - usize::from(char > start && self.0.char(char - 1) == '\r');
        Position { line, column: self.units(end, encoding) - self.units(start, encoding) }
    }

    pub fn offset(&self, position: Position, encoding: Encoding) -> usize {
        let chars = self.line_chars(position.line);
        let units = self.units(chars.start, encoding).saturating_add(position.column);
        let units = units.min(self.units(chars.end, encoding));
        self.0.char_to_byte(match encoding {
            Encoding::Utf8 => self.0.byte_to_char(units),
            Encoding::Utf16 => self.0.utf16_cu_to_char(units),
            Encoding::Chars => units,
        })
    }

    fn char_at(&self, offset: usize) -> usize {
        let offset = offset.min(self.len());
        if self.is_ascii() { offset } else { self.0.byte_to_char(offset) }
    }

    fn is_ascii(&self) -> bool {
        self.0.len_chars() == self.len()
    }

    fn chars(&self, bytes: Range<usize>) -> Range<usize> {
        self.char_at(bytes.start)..self.char_at(bytes.end.max(bytes.start))
    }

    /// How many code units come before a character.
    fn units(&self, char: usize, encoding: Encoding) -> usize {
        match encoding {
            _ if self.is_ascii() => char,
            Encoding::Utf8 => self.0.char_to_byte(char),
            Encoding::Utf16 => self.0.char_to_utf16_cu(char),
            Encoding::Chars => char,
        }
    }

    fn line_chars(&self, line: usize) -> Range<usize> {
        if line >= self.0.len_lines() {
            return self.0.len_chars()..self.0.len_chars();
        }
        let start = self.0.line_to_char(line);
        let mut end = self.0.line_to_char(line + 1);
        while end > start && matches!(self.0.char(end - 1), '\n' | '\r') {
            end -= 1;
        }
        start..end
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::{Chars, Utf8, Utf16};
    use super::*;

    fn at(line: usize, column: usize) -> Position {
        Position { line, column }
    }

    #[test]
    fn columns_count_the_units_of_each_encoding() {
        let text = Text::new("a\r\né😀x\ry");
        for (encoding, column) in [(Utf8, 6), (Utf16, 3), (Chars, 2)] {
            assert_eq!(text.position(9, encoding), at(1, column));
            assert_eq!(text.offset(at(1, column), encoding), 9);
            assert_eq!(text.position(11, encoding), at(2, 0));
        }
    }

    #[test]
    fn positions_out_of_range_are_clamped() {
        let text = Text::new("ab\r\n😀\n");
        assert_eq!(text.offset(at(0, usize::MAX), Utf16), 2);
        assert_eq!(text.offset(at(1, 1), Utf16), 4);
        assert_eq!(text.offset(at(1, 3), Utf8), 4);
        assert_eq!(text.offset(at(usize::MAX, 0), Chars), 9);
        assert_eq!(text.position(3, Utf8), at(0, 2));
        assert_eq!(text.position(99, Utf8), at(2, 0));
    }

    #[test]
    fn edits_take_byte_ranges() {
        let mut text = Text::new("é😀x");
        text.edit(2..6, "\n");
        text.edit(99..100, "!");
        assert_eq!(text.to_string(), "é\nx!");
        assert_eq!(text.slice(text.line_range(1)), "x!");
    }
}
