//! Byte offsets to the client's positions, and back.

use std::ops::Range;

use mlir_lens_syntax::{Encoding, Position, Text};
use tower_lsp_server::ls_types as lsp;

/// A document's text, with the way that its client counts columns.
#[derive(Clone)]
pub struct Lines {
    pub text: Text,
    pub encoding: Encoding,
}

impl Lines {
    pub fn offset(&self, position: lsp::Position) -> usize {
        self.text.offset(Position { line: position.line as usize, column: position.character as usize }, self.encoding)
    }

    pub fn offsets(&self, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(&self, offset: usize) -> lsp::Position {
        let Position { line, column } = self.text.position(offset, self.encoding);
        lsp::Position::new(line as u32, column as u32)
    }

    pub fn range(&self, offsets: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(offsets.start), self.position(offsets.end))
    }
}
