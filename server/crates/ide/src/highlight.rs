//! What each token is, in any dialect and in broken text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_ir::parse::is_builtin_type;
use mlir_lens_syntax::index::{Index, Role};
use mlir_lens_syntax::{Segment, Token, TokenKind, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Op,
    Keyword,
    Value,
    Argument,
    Block,
    Symbol,
    Type,
    Attribute,
    /// The name of an entry in a dictionary.
    Key,
    Number,
    String,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Highlight {
    /// In the text of its passage.
    pub range: Range<usize>,
    pub class: Class,
    pub is_definition: bool,
}

/// A stretch of the document whose highlights depend on its own text alone.
#[derive(Clone)]
pub struct Passage {
    pub start: usize,
    segment: Arc<Segment>,
}

/// The passages that `range` touches. They follow each other without gaps.
pub fn passages(snapshot: &Snapshot, range: Range<usize>) -> impl Iterator<Item = Passage> {
    let passage = |at| Passage { start: snapshot.segments().range(at).start, segment: snapshot.segment(at).clone() };
    snapshot.segments_in(&range).map(passage)
}

impl Passage {
    /// Versions of a document share this allocation for as long as no edit touches the passage.
    pub fn text(&self) -> &Arc<str> {
        self.segment.text()
    }

    /// The highlights that overlap `range` of the passage's text, in order.
    pub fn highlights(&self, range: Range<usize>) -> impl Iterator<Item = Highlight> {
        let (text, index) = (&**self.text(), self.segment.index_range(range.clone()));
        let before = index.ops.partition_point(|op| op.range.start as usize <= range.start);
        let from = before.checked_sub(1).map_or(0, |op| index.ops[op].range.start);
        let mut classifier = Classifier {
            text,
            op: before.saturating_sub(1),
            mention: index.mentions.partition_point(|mention| mention.range.start < from),
            index,
        };
        tokens(text, from as usize)
            .take_while(move |token| (token.start as usize) < range.end)
            .filter(move |token| token.end as usize > range.start)
            .filter_map(move |token| classifier.highlight(token))
    }
}

/// Goes through the index in step with the tokens.
struct Classifier<'a> {
    text: &'a str,
    index: Cow<'a, Index>,
    op: usize,
    mention: usize,
}

impl Classifier<'_> {
    fn highlight(&mut self, token: Token) -> Option<Highlight> {
        let Index { ops, mentions, .. } = &*self.index;
        self.op += ops[self.op..].iter().take_while(|op| op.name.start < token.start).count();
        self.mention += mentions[self.mention..].iter().take_while(|it| it.range.start < token.start).count();
        let mention = mentions.get(self.mention).filter(|mention| mention.range.start == token.start);
        let origin = mention.and_then(|mention| Some(mentions[mention.definition? as usize].role));
        let role = mention.map_or(Role::Use, |mention| mention.role);
        let class = match token.kind {
            TokenKind::Punctuation => return None,
            _ if ops.get(self.op).is_some_and(|op| op.name.start == token.start) => Class::Op,
            TokenKind::Value if matches!(origin, Some(Role::Argument | Role::LikelyArgument)) => Class::Argument,
            TokenKind::Value | TokenKind::ResultIndex => Class::Value,
            TokenKind::Block => Class::Block,
            TokenKind::Symbol => Class::Symbol,
            TokenKind::String if role == Role::SymbolName => Class::Symbol,
            TokenKind::String => Class::String,
            TokenKind::Attribute => Class::Attribute,
            TokenKind::Type => Class::Type,
            TokenKind::Comment => Class::Comment,
            TokenKind::Number if is_shape(&self.text[token.range()]) => Class::Type,
            TokenKind::Number | TokenKind::Elements => Class::Number,
            TokenKind::Word => self.word(token),
        };
        Some(Highlight { range: token.range(), class, is_definition: role != Role::Use })
    }

    fn word(&self, token: Token) -> Class {
        let (before, word) = (&self.text[..token.start as usize], &self.text[token.range()]);
        let after = self.text[token.end as usize..].trim_start_matches([' ', '\t']);
        let continues_shape = word.starts_with('x') && before.ends_with(['?', '*', ']']);
        if after.starts_with('=') && !after.starts_with("==") {
            Class::Key
        } else if continues_shape || is_builtin_type(word) {
            Class::Type
        } else {
            Class::Keyword
        }
    }
}

/// Whether a token that begins with a digit is like `4x4xf32` or `0xf32`, and not like `0xFF`.
fn is_shape(number: &str) -> bool {
    match number.strip_prefix("0x") {
        Some(digits) => is_builtin_type(digits) || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        None => number.contains('x'),
    }
}
