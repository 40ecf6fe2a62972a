//! The parser's position in the text, and the tokens that it takes from the lexer.

use std::borrow::Cow;

use mlir_lens_syntax::lexer::{self, find_comments, is_name_byte, is_word_start, line_end, string_end};
use mlir_lens_syntax::{unescape, unescaped};

use super::{Parse, Parser};
use crate::{Code, Diagnostic, Error, Span, VerifyResult};

/// The comments within `span` of `text`.
pub fn comments(text: &str, span: Span) -> Vec<Span> {
    find_comments(text, span.range()).map(|comment| Span::new(comment.start, comment.end)).collect()
}

/// `text` with spaces in place of its comments, so that offsets stay.
pub fn without_comments(text: &str) -> String {
    let mut blanked = text.to_owned();
    for comment in comments(text, Span::new(0, text.len())) {
        blanked.replace_range(comment.range(), &" ".repeat(comment.len()));
    }
    blanked
}

/// A place to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize, usize);

impl<'a> Parser<'a> {
    pub(super) fn byte_at(&self, at: usize) -> u8 {
        lexer::byte_at(self.text.as_bytes(), at)
    }

    /// The first byte of the next token; 0 at the end.
    pub fn peek(&self) -> u8 {
        self.byte_at(self.position)
    }

    /// Where the next token starts.
    pub fn position(&self) -> usize {
        self.position
    }

    pub(super) fn at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.position, self.previous_end)
    }

    pub(super) fn rewind(&mut self, mark: Mark) {
        Mark(self.position, self.previous_end) = mark;
    }

    /// Takes a token of `length` bytes.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) -> &'a str {
        let token = &self.text[self.position..self.position + length];
        self.previous_end = self.position + length;
        self.position = self.skip_trivia(self.previous_end);
        token
    }

    pub(super) fn advance_to(&mut self, end: usize) {
        self.advance(end - self.position);
    }

    #[inline]
    pub(super) fn skip_trivia(&self, from: usize) -> usize {
        lexer::skip_trivia(self.text.as_bytes(), from)
    }

    pub(super) fn at_line_start(&self) -> bool {
        self.previous_end == 0
            || self.text.as_bytes()[self.previous_end..self.position].iter().any(|b| matches!(b, b'\n' | b'\r'))
    }

    pub(super) fn word_end(&self, from: usize) -> usize {
        lexer::word_end(self.text.as_bytes(), from)
    }

    pub(super) fn digits_end(&self, from: usize) -> usize {
        lexer::digits_end(self.text.as_bytes(), from)
    }

    /// Where the name after a `%`, `^`, `#` or `!` at `sigil` ends.
    pub(super) fn name_end(&self, sigil: usize) -> usize {
        lexer::suffix_id_end(self.text.as_bytes(), sigil)
    }

    pub(super) fn token_span(&self) -> Span {
        let start = self.position;
        let end = match self.peek() {
            b'"' => string_end(self.text.as_bytes(), start).unwrap_or_else(|end| end),
            b'%' | b'^' | b'#' | b'!' | b'@' => self.name_end(start),
            byte if is_name_byte(byte) => self.word_end(start),
            _ => self.text.ceil_char_boundary(start + 1),
        };
        Span::new(start, end)
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.previous_end.max(start))
    }

    pub(super) fn text_from(&self, start: usize) -> &'a str {
        &self.text[self.span_from(start).range()]
    }

    /// A syntax error on what was read since `start`.
    pub fn error_from(&self, start: usize, message: impl Into<String>) -> Error {
        Diagnostic::error(Code::Syntax, self.span_from(start), message)
    }

    /// `expected WHAT`, on the next token, or at the end of the line if that is where something is missing.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let span = match self.previous_end.checked_sub(1) {
            Some(last) if self.at_line_start() || self.at_end() => {
                Span::new(self.text.floor_char_boundary(last), last + 1)
            }
            _ => self.token_span(),
        };
        Diagnostic::error(Code::Syntax, span, format!("expected {what}"))
    }

    /// Whether this punctuation is next.
    #[inline]
    pub fn at(&self, punctuation: &str) -> bool {
        punctuation.bytes().enumerate().all(|(offset, byte)| self.byte_at(self.position + offset) == byte)
    }

    #[inline]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.at(punctuation);
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: &str) -> VerifyResult {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("'{punctuation}'"))) }
    }

    /// To MLIR, `::` is two tokens.
    pub(super) fn eat_two_colons(&mut self) -> bool {
        self.at(":") && self.byte_at(self.skip_trivia(self.position + 1)) == b':' && self.eat(":") && self.eat(":")
    }

    /// Whether `{}` is next.
    pub fn at_empty_braces(&self) -> bool {
        self.at("{") && self.byte_at(self.skip_trivia(self.position + 1)) == b'}'
    }

    /// Whether `{ ^` is next.
    pub fn at_labeled_region(&self) -> bool {
        self.at("{") && self.byte_at(self.skip_trivia(self.position + 1)) == b'^'
    }

    /// The bare word that is next; empty if there is none.
    pub fn peek_word(&self) -> &'a str {
        if is_word_start(self.peek()) { &self.text[self.position..self.word_end(self.position)] } else { "" }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_word() == keyword && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> VerifyResult {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("'{keyword}'"))) }
    }

    pub fn word(&mut self) -> Parse<&'a str> {
        match self.peek_word().len() {
            0 => Err(self.expected("valid keyword")),
            length => Ok(self.advance(length)),
        }
    }

    /// A string literal. Escapes that do not spell UTF-8 give `None`.
    pub(super) fn string_if_text(&mut self) -> Parse<Option<Cow<'a, str>>> {
        if self.peek() != b'"' {
            return Err(self.expected("string"));
        }
        let start = self.position;
        let end = string_end(self.text.as_bytes(), start)
            .map_err(|end| Diagnostic::error(Code::Syntax, Span::new(start, end), "expected '\"' in string literal"))?;
        self.advance_to(end);
        let content = &self.text[start + 1..end - 1];
        if !content.contains('\\') {
            return Ok(Some(content.into()));
        }
        let bytes =
            unescape(content.as_bytes()).ok_or_else(|| self.error_from(start, "unknown escape in string literal"))?;
        Ok(String::from_utf8(bytes).ok().map(Cow::from))
    }

    /// A string literal that names something. Its escapes need not spell UTF-8.
    pub fn string(&mut self) -> Parse<Cow<'a, str>> {
        let start = self.position;
        Ok(self.string_if_text()?.unwrap_or_else(|| unescaped(&self.text[start + 1..self.previous_end - 1])))
    }

    /// `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Parse<Cow<'a, str>> {
        let first = self.byte_at(self.position + 1);
        if self.peek() != b'@' || !(first == b'"' || is_word_start(first)) {
            return Err(self.expected("valid '@'-identifier for symbol name"));
        }
        self.advance(1);
        if first == b'"' { self.string() } else { self.word().map(Cow::from) }
    }

    /// One or more items with commas between them.
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> VerifyResult) -> VerifyResult {
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        Ok(())
    }

    /// `open`, any number of items with commas between them, and `close`.
    pub fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.expect(open)?;
        let mut items = vec![];
        if !self.eat(close) {
            self.separated(|parser| item(parser).map(|item| items.push(item)))?;
            self.expect(close)?;
        }
        Ok(items)
    }

    /// Skips from the `<` or `(` that is next to its partner, whatever lies between. Stays put on failure.
    pub(super) fn skip_bracketed(&mut self) -> VerifyResult {
        self.skip_to_partner(true)
    }

    /// The same for the body of a dialect's type or attribute, in which `//` starts no comment.
    pub(super) fn skip_dialect_body(&mut self) -> VerifyResult {
        self.skip_to_partner(false)
    }

    fn skip_to_partner(&mut self, has_comments: bool) -> VerifyResult {
        let bytes = self.text.as_bytes();
        let mut open = smallvec::SmallVec::<u8, 16>::new();
        let mut at = self.position;
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'<' | b'(' | b'[' | b'{' => open.push(byte),
                b'-' if self.byte_at(at) == b'>' => at += 1,
                b'>' if open.last() == Some(&b'<') => drop(open.pop()),
                b')' | b']' | b'}' => {
                    // A `<` that is still open was a comparison.
                    let Some(partner) = open.iter().rposition(|&opener| opener != b'<') else { break };
                    open.truncate(partner);
                }
                b'"' => match string_end(bytes, at - 1) {
                    Ok(end) => at = end,
                    Err(_) => break,
                },
                b'/' if has_comments && self.byte_at(at) == b'/' => at = line_end(bytes, at),
                b'\n' if self.defines_results(self.skip_trivia(at)) => break,
                _ => continue,
            }
            if open.is_empty() {
                self.advance_to(at);
                return Ok(());
            }
        }
        // This has looked any distance ahead.
        self.doubt();
        Err(Diagnostic::error(
            Code::Syntax,
            self.token_span(),
            format!("unbalanced '{}' character", self.peek() as char),
        ))
    }

    /// Skips a `loc(…)` if one is next, and returns its span.
    pub fn optional_location(&mut self) -> Parse<Span> {
        let start = self.position;
        if self.peek() != b'l' || !self.eat_keyword("loc") {
            return Ok(Span::default());
        }
        if !self.at("(") {
            return Err(self.expected("'(' in location"));
        }
        self.skip_bracketed()?;
        Ok(self.span_from(start))
    }
}
