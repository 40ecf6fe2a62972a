//! Indented text that knows which line it is on.

use std::ops::Range;

use mlir_lens_ir::{Block, Op, Span};

const LINE_END: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Ends with a newline, unless it is empty.
    pub text: String,
    pub source_map: Vec<Mapping>,
}

/// Lines of generated text that came from one op or block label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping<Source = Span> {
    pub source: Source,
    /// From 0. Those of an op with regions include the lines of its nested ops.
    pub lines: Range<u32>,
    /// Whether the op is only part of a line that stands for another op, as an inlined constant is.
    pub is_folded: bool,
}

impl<Source> Mapping<Source> {
    pub fn new(source: Source, lines: Range<u32>) -> Self {
        Self { source, lines, is_folded: false }
    }

    pub fn with_source<Other>(&self, source: Other) -> Mapping<Other> {
        Mapping { source, lines: self.lines.clone(), is_folded: self.is_folded }
    }
}

impl Mapping {
    /// The branch of an implicit terminator has no span, and stands for the op that its target was added for.
    pub(crate) fn of_op(op: Op<'_>, lines: Range<u32>) -> Self {
        let target = op.successors().next().filter(|_| op.span().is_empty());
        Self::new(target.map_or(op.span(), Block::span), lines)
    }
}

impl Code {
    pub(crate) fn add_mapping(&mut self, mapping: Mapping) {
        if !mapping.source.is_empty() && !mapping.lines.is_empty() && self.source_map.last() != Some(&mapping) {
            self.source_map.push(mapping);
        }
    }
}

#[derive(Default)]
pub struct Writer {
    code: Code,
    pub line: u32,
    pub depth: usize,
    is_mid_line: bool,
}

impl Writer {
    /// Writes `text`, indenting each line of it.
    pub fn write(&mut self, text: &str) {
        if !text.bytes().any(|byte| byte == b'\n') {
            return self.within_line(text);
        }
        for (position, line) in text.split('\n').enumerate() {
            if position > 0 {
                self.end_line("");
            }
            self.within_line(line);
        }
    }

    fn within_line(&mut self, text: &str) {
        if !self.is_mid_line && !text.is_empty() {
            self.code.text.extend(std::iter::repeat_n("  ", self.depth));
            self.is_mid_line = true;
        }
        // With room for the end of the line, or that would double the buffer after a large constant.
        self.code.text.reserve(text.len() + LINE_END);
        self.code.text.push_str(text);
    }

    /// Writes `text` with its line breaks as they are, since one may be inside a string.
    pub fn write_untouched(&mut self, text: &str) {
        self.within_line(text);
        self.line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
    }

    pub fn end_line(&mut self, last: &str) {
        self.write(last);
        self.code.text.push('\n');
        self.line += 1;
        self.is_mid_line = false;
    }

    /// Ends the line with `last`, and indents what follows.
    pub fn open(&mut self, last: &str) {
        self.end_line(last);
        self.depth += 1;
    }

    /// Undoes an `open`, and starts the next line with `first`.
    pub fn close(&mut self, first: &str) {
        self.depth = self.depth.saturating_sub(1);
        self.write(first);
    }

    /// Records that `lines` stand for the op at `span`, except those that a shorter range claims.
    pub fn map(&mut self, span: Span, lines: Range<u32>) {
        self.code.add_mapping(Mapping::new(span, lines));
    }

    /// The same for `op`, which may be a branch without a span.
    pub fn map_op(&mut self, op: Op<'_>, lines: Range<u32>) {
        self.code.add_mapping(Mapping::of_op(op, lines));
    }

    /// Records that the op at `span` is folded into the current line, which stands for another op.
    pub fn map_folded(&mut self, span: Span) {
        self.code.add_mapping(Mapping { source: span, lines: self.line..self.line + 1, is_folded: true });
    }

    pub fn finish(self) -> Code {
        self.code
    }
}
