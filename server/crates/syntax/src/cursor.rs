//! The segment scan's view of the lexer, which records how far it has read.

use crate::foreign_text::get_part_name;
use crate::lexer::{self, TOKEN_LOOKAHEAD, TokenKind, is_name_byte, is_word_start};

/// How a top-level item can begin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Head {
    /// A dotted op name, bare or quoted.
    Op,
    /// An op name that ends in `.func`.
    Function,
    Container,
    GenericContainer,
    /// `#name =` or `!name =`.
    Alias,
    /// `%name`.
    Value,
}

/// A text that remembers how far it was looked at, since an edit up to there can change what was decided.
pub(crate) struct Cursor<'a> {
    source: &'a str,
    pub text: &'a [u8],
    /// The end of what was looked at. One past the text, if its end was.
    pub reach: usize,
    pub is_split_file: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str, is_split_file: bool) -> Self {
        Self { source, text: source.as_bytes(), reach: 0, is_split_file }
    }

    /// Whether a comment divides independent chunks: a marker of test files, or the banner of an IR dump.
    pub fn is_separator(&self, comment: &[u8]) -> bool {
        comment.trim_ascii_end() == b"// -----"
            || get_part_name(comment, self.is_split_file).is_some()
            || BANNERS.iter().any(|banner| comment.starts_with(banner.as_bytes()))
    }

    /// The kind and the end of the token at `start`.
    pub fn lex_token(&mut self, start: usize) -> (TokenKind, usize) {
        let (kind, end) = lexer::lex_token(self.source, start);
        self.record_read(end + TOKEN_LOOKAHEAD - 1);
        (kind, end)
    }

    /// The byte at `at`, or 0 past the end.
    pub fn byte(&mut self, at: usize) -> u8 {
        lexer::byte_at(self.text, self.record_read(at))
    }

    pub fn has(&mut self, at: usize, expected: &[u8]) -> bool {
        expected.iter().enumerate().all(|(index, &byte)| self.byte(at + index) == byte)
    }

    pub fn skip(&mut self, from: usize, predicate: impl Fn(u8) -> bool) -> usize {
        self.record_read(lexer::skip_while(self.text, from, predicate))
    }

    pub fn skip_blanks(&mut self, from: usize) -> usize {
        self.record_read(lexer::skip_blanks(self.text, from))
    }

    /// Skips white space and comments, but no chunk separator.
    pub fn skip_trivia(&mut self, mut at: usize) -> usize {
        loop {
            at = self.skip(at, |byte| byte.is_ascii_whitespace());
            if !self.has(at, b"//") {
                return at;
            }
            let comment = self.comment(at);
            if self.is_separator(comment) {
                return at;
            }
            at += comment.len();
        }
    }

    /// The comment at `at`, without its line break.
    pub fn comment(&mut self, at: usize) -> &'a [u8] {
        let end = self.record_read(lexer::line_end(self.text, at));
        &self.text[at..end]
    }

    /// The kind of item that the text at `at` looks like the start of.
    pub fn head(&mut self, at: usize) -> Option<Head> {
        match self.byte(at) {
            b'%' => Some(Head::Value),
            b'#' | b'!' => {
                let end = self.lex_token(at).1;
                let name = &self.text[at + 1..end];
                let next = self.skip(end, |byte| byte.is_ascii_whitespace());
                (!name.is_empty() && !name.contains(&b'.') && self.byte(next) == b'=').then_some(Head::Alias)
            }
            // No op's name starts with a digit, and a hex constant has megabytes of name bytes.
            b'"' if !self.byte(at + 1).is_ascii_digit() => {
                let end = self.skip(at + 1, is_name_byte);
                if self.byte(end) != b'"' {
                    return None;
                }
                let next = self.skip_blanks(end + 1);
                let head = op_head(&self.text[at + 1..end]).filter(|_| self.byte(next) == b'(')?;
                Some(if head == Head::Container { Head::GenericContainer } else { head })
            }
            byte if is_word_start(byte) => {
                let end = self.skip(at, is_name_byte);
                op_head(&self.text[at..end])
            }
            _ => None,
        }
    }

    /// Extends `reach` over the byte at `offset`, and returns `offset`.
    fn record_read(&mut self, offset: usize) -> usize {
        self.reach = self.reach.max(offset.min(self.text.len()) + 1);
        offset
    }
}

fn op_head(name: &[u8]) -> Option<Head> {
    match name {
        b"module" | b"builtin.module" | b"gpu.module" => Some(Head::Container),
        _ if name.ends_with(b".func") => Some(Head::Function),
        _ => name.contains(&b'.').then_some(Head::Op),
    }
}

const BANNERS: [&str; 2] = ["// -----// IR Dump ", "// *** IR Dump "];

/// The "After CSE (cse)" of an IR dump's banner.
pub fn dump_title(banner: &str) -> Option<&str> {
    let rest = BANNERS.iter().find_map(|start| banner.trim_start().strip_prefix(start))?;
    let title = [" ('", " //-----", " ***"].iter().fold(rest, |title, end| title.split(end).next().unwrap_or(title));
    Some(title.trim()).filter(|title| !title.is_empty())
}
