//! The comments, blank lines and locations of text that is being replaced.

use mlir_lens_syntax::{TokenKind, tokens};

use crate::Span;
use crate::parse::comments;

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Blank,
    OwnLine(&'a str),
    /// A comment after code on its line.
    Trailing(&'a str),
}

#[derive(Default)]
pub(super) struct Trivia<'a> {
    text: &'a str,
    /// With their offsets, the last first.
    items: Vec<(u32, Item<'a>)>,
    pub is_followed_on_its_line: bool,
}

impl<'a> Trivia<'a> {
    pub fn within(text: &'a str, span: Span) -> Trivia<'a> {
        let comment = |comment: Span| {
            let starts_line = text[..comment.start as usize].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
            let content = &text[comment.range()];
            (comment.start, if starts_line { Item::OwnLine(content) } else { Item::Trailing(content) })
        };
        let mut items: Vec<_> = comments(text, span).into_iter().map(comment).collect();
        let mut offset = span.start;
        for line in text[span.range()].split_inclusive('\n') {
            if line.trim().is_empty() {
                items.push((offset, Item::Blank));
            }
            offset += line.len() as u32;
        }
        items.sort_by_key(|(offset, _)| std::cmp::Reverse(*offset));
        let next = text[span.end as usize..].trim_start_matches([' ', '\t']).bytes().next();
        Trivia { text, items, is_followed_on_its_line: !matches!(next, None | Some(b'\n' | b'\r')) }
    }

    /// The offset that takes in a comment after a `{` on the line where an op `start`s.
    pub fn through_header(&self, start: u32) -> u32 {
        let next = self.items.last().map_or(0, |(at, _)| *at);
        let between = self.text.get(start as usize..next as usize).unwrap_or_default();
        if between.trim_end().ends_with('{') && !between.contains('\n') { next + 1 } else { 0 }
    }

    /// The offset that takes in the comments between `end` and a `}` that follows with nothing else between.
    pub fn through_closing_brace(&self, end: u32) -> u32 {
        let mut offset = end as usize;
        for line in self.text.get(offset..).unwrap_or_default().split_inclusive('\n') {
            match line.trim_start() {
                code if code.starts_with('}') => return offset as u32,
                code if code.is_empty() || code.starts_with("//") => offset += line.len(),
                _ => break,
            }
        }
        end
    }

    /// The `loc(…)` after `%name: type`, where `name` is at this span.
    pub fn argument_location(&self, name: Span) -> Option<&'a str> {
        let text = self.text.get(name.end as usize..).filter(|_| !name.is_empty())?;
        let mut tokens = tokens(text, 0).filter(|token| token.kind != TokenKind::Comment);
        tokens.next().filter(|colon| &text[colon.range()] == ":")?;
        let (mut depth, mut start) = (0, None);
        for token in tokens {
            match (&text[token.range()], depth) {
                ("," | ")", 0) => break,
                ("loc", 0) => start = Some(token.start as usize),
                (")", 1) if start.is_some() => return Some(&text[start?..token.end as usize]),
                ("(" | "[" | "{", _) => depth += 1,
                (")" | "]" | "}", _) => depth -= 1,
                // The `>=` of an integer set closes nothing, and its `<=` opens nothing.
                ("<", _) if !text[token.end as usize..].starts_with('=') => depth += 1,
                (">", _) if !text[token.end as usize..].starts_with('=') => depth -= 1,
                _ if token.kind == TokenKind::Value => break,
                _ => {}
            }
        }
        None
    }

    pub fn next_before(&mut self, offset: u32) -> Option<Item<'a>> {
        self.items.pop_if(|(at, _)| *at < offset).map(|(_, item)| item)
    }
}
