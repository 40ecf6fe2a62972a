//! What surrounds the cursor.

use std::borrow::Cow;

use mlir_lens_ide_db::{Item, Site, Snapshot, item_around};
use mlir_lens_ir::OpDefinition;
use mlir_lens_syntax::index::{Index, MentionKind, NameOccurrence};
use mlir_lens_syntax::{Token, TokenKind, tokens};

use super::MAX_COMPLETIONS;

/// Positions count from the start of the segment.
pub(super) struct Spot<'a> {
    pub snapshot: &'a Snapshot,
    pub segment: usize,
    /// Where the segment starts in the document.
    pub base: usize,
    pub text: &'a str,
    pub index: Cow<'a, Index>,
    /// Where the word that is being typed begins.
    pub start: usize,
    pub offset: usize,
    /// The braces directly around the cursor.
    pub within: u32,
    /// The last op that began in those braces, or the op that has them as a dictionary.
    pub op: Option<u32>,
    /// The tokens before the word on its line.
    pub line: Vec<Token>,
}

impl<'a> Spot<'a> {
    /// Nothing in a comment or a string.
    pub fn at(snapshot: &'a Snapshot, offset: usize) -> Option<Self> {
        let segment = snapshot.segments().index_at(offset.saturating_sub(1))?;
        let (base, text): (_, &str) = (snapshot.segments().range(segment).start, snapshot.segment(segment).text());
        let offset = text.floor_char_boundary(offset - base);
        let line_start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..offset]).map_or(0, |at| at + 1);
        let mut line: Vec<_> = tokens(&text[..offset], line_start).collect();
        let start = take_word(&mut line, text, offset)?;

        // A value is offered without its sigil too, and with a result number.
        let typed = text[start..offset].split('#').next().unwrap_or_default();
        let is_match = |name: &str| has_in_order(name, typed) && (name.starts_with('%') || typed.starts_with('^'));
        let index = snapshot.segment(segment).index_completions(start..offset, MAX_COMPLETIONS, is_match);
        let outer = |&at: &usize| Some(index.ops[index.braces[at].op? as usize].within as usize);
        let is_open = |&at: &usize| {
            let end = index.braces[at].range.end as usize;
            start < end || (end == text.len() && !text.ends_with('}'))
        };
        let last = index.braces.partition_point(|it| (it.range.start as usize) < start).saturating_sub(1);
        let within = std::iter::successors(Some(last), outer).find(is_open).unwrap_or(0) as u32;
        let last_op = index.ops.partition_point(|op| (op.range.start as usize) < start).checked_sub(1);
        let op = index.ancestry(last_op.map(|op| op as u32)).find(|&op| index.ops[op as usize].within == within);
        Some(Self { snapshot, segment, base, text, index, start, offset, within, op, line })
    }

    pub fn typed(&self) -> &'a str {
        &self.text[self.start..self.offset]
    }

    /// Whether `label` has the typed characters in order.
    pub fn admits(&self, label: &str) -> bool {
        has_in_order(label, self.typed())
    }

    pub fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.range()]
    }

    /// The token before the word, if it is on the same line.
    pub fn previous(&self) -> &'a str {
        self.line.last().map_or("", |&token| self.spelling(token))
    }

    pub fn site(&self, mention: usize) -> Site<'_> {
        Site { snapshot: self.snapshot, segment: self.segment, index: &self.index, mention }
    }

    /// The item that the cursor is in, or else the one before.
    pub fn item(&self) -> Option<Item<'a>> {
        item_around(self.snapshot, self.segment)
    }

    /// The ops whose regions hold the cursor, the innermost first.
    pub fn parents(&self) -> impl Iterator<Item = u32> {
        self.index.ancestry(self.index.braces[self.within as usize].op)
    }

    pub fn name_of(&self, op: u32) -> &'a str {
        self.index.ops[op as usize].name(self.text)
    }

    pub fn definition_of(&self, op: u32) -> Option<&'a OpDefinition> {
        let name = self.name_of(op);
        let registry = self.snapshot.registry();
        registry.op(name).or_else(|| self.default_dialects().find_map(|dialect| registry.dialect(dialect)?.op(name)))
    }

    /// The dialects whose prefix may be left out here.
    pub fn default_dialects(&self) -> impl Iterator<Item = &'a str> {
        let parent = self.parents().next().map(|op| self.name_of(op));
        let dialect = match parent {
            None | Some("module") => Some("builtin"),
            Some(name) => self.snapshot.registry().op(name).map(|definition| &*definition.default_dialect),
        };
        dialect.into_iter()
    }

    /// The tokens between the op's name and the word, without what is in its braces.
    pub fn header(&self) -> Vec<Token> {
        let Some(op) = self.op.map(|op| &self.index.ops[op as usize]) else { return self.line.clone() };
        let mut from = op.name.end as usize;
        let mut header = vec![];
        let first = self.index.braces.partition_point(|it| it.range.start < op.name.end);
        for braces in self.index.braces[first..].iter().take_while(|it| (it.range.start as usize) < self.start) {
            if braces.range.start as usize >= from {
                header.extend(tokens(&self.text[..braces.range.start as usize], from));
                from = braces.range.end as usize;
            }
        }
        header.extend(tokens(&self.text[..self.start], from.min(self.start)));
        header.retain(|token| token.kind != TokenKind::Comment);
        header
    }

    /// The brackets that are open at the word, each with the number of commas directly in it.
    pub fn open_brackets(&self) -> Vec<(Token, usize)> {
        let mut open: Vec<(Token, usize)> = vec![];
        for token in self.header() {
            match self.spelling(token) {
                "(" | "[" | "<" => open.push((token, 0)),
                ")" | "]" | ">" => _ = open.pop(),
                "," if let Some((_, commas)) = open.last_mut() => *commas += 1,
                _ => {}
            }
        }
        open
    }

    /// The op's mentions of one kind that are not in its braces, in order.
    pub fn own_mentions(&self, kind: MentionKind) -> impl Iterator<Item = (usize, &NameOccurrence)> {
        let (op, mentions) = (self.op, &self.index.mentions);
        let range = op.map_or(0..0, |op| self.index.ops[op as usize].range.clone());
        let first = mentions.partition_point(|it| it.range.start < range.start);
        let inside = (first..).zip(&mentions[first..]).take_while(move |(_, it)| it.range.start < range.end);
        inside.filter(move |(_, it)| it.kind == kind && it.op == op)
    }

    pub fn rest_of_line(&self) -> &'a str {
        let rest = &self.text[self.offset..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
    }

    pub fn begins_op(&self) -> bool {
        let statement = self.line.rsplit(|&token| self.spelling(token) == "{").next().unwrap_or_default();
        let is_result = |token: &Token| {
            matches!(token.kind, TokenKind::Value | TokenKind::Number) || matches!(self.spelling(*token), "," | ":")
        };
        match statement {
            [] if !self.line.is_empty() => {
                !matches!(self.line[..], [.., key, _] if matches!(self.spelling(key), "attributes" | "<"))
            }
            [] => {
                let last_line = self.text[..self.start].trim_end().rsplit('\n').next().unwrap_or_default();
                last_line.contains("//") || !(last_line.ends_with([',', '(', '[', '<']) || last_line.ends_with("->"))
            }
            [results @ .., last] => self.spelling(*last) == "=" && !results.is_empty() && results.iter().all(is_result),
        }
    }

    pub fn is_among_types(&self) -> bool {
        let is_type_argument = |pair: &[Token]| {
            matches!(self.spelling(pair[0]), "memref" | "tensor" | "vector" | "complex" | "tuple")
                || pair[0].kind == TokenKind::Type
        };
        let header = self.header();
        let last_mark =
            header.iter().rev().find(|it| it.kind == TokenKind::Value || matches!(self.spelling(**it), ":" | "->"));
        let is_in_list = last_mark.is_some_and(|mark| mark.kind != TokenKind::Value);
        // After `(%a: i32,` comes another name.
        let names_arguments = self
            .open_brackets()
            .last()
            .is_some_and(|(open, _)| self.text[open.end as usize..].trim_start().starts_with('%'));
        matches!(self.previous(), ":" | "->")
            || (is_in_list && !(names_arguments && self.previous() == ","))
            || self.open_brackets().last().is_some_and(|(open, _)| {
                self.line.windows(2).any(|it| it[1].start == open.start && is_type_argument(it))
            })
    }
}

pub(super) fn has_in_order(label: &str, typed: &str) -> bool {
    let mut bytes = label.bytes();
    typed.bytes().all(|wanted| bytes.any(|byte| byte.eq_ignore_ascii_case(&wanted)))
}

/// Takes the word that ends at `offset` off the line, and gives its start.
fn take_word(line: &mut Vec<Token>, text: &str, offset: usize) -> Option<usize> {
    let Some(&last) = line.last().filter(|last| last.end as usize == offset) else { return Some(offset) };
    let word = &text[last.range()];
    let follows_value = matches!(line[..], [.., value, _] if value.kind == TokenKind::Value && value.end == last.start);
    let is_in_shape = matches!(line[..], [.., before, _] if matches!(&text[before.range()], "?" | "*" | "]"));
    match last.kind {
        TokenKind::Comment | TokenKind::String | TokenKind::Elements => return None,
        _ if follows_value && word.starts_with('#') => _ = line.pop(),
        TokenKind::Punctuation if !matches!(word, "%" | "^" | "@" | "#" | "!") => return Some(offset),
        // The element type follows the sizes with nothing between.
        TokenKind::Number | TokenKind::Word
            if last.kind == TokenKind::Number || (is_in_shape && word.starts_with('x')) =>
        {
            let sizes = &word[..word.find(|it: char| it != 'x' && !it.is_ascii_digit()).unwrap_or(word.len())];
            return sizes.ends_with('x').then_some(last.start as usize + sizes.len());
        }
        _ => {}
    }
    line.pop().map(|first| first.start as usize)
}
