//! Where a segment's ops, regions and names are, and which definition each value and block refers to.
//!
//! It is built from tree-sitter trees, so it needs no dialect and no valid text.

mod builder;
mod scopes;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

pub(crate) use self::builder::IndexBuilder;
use crate::strings::{unescaped, unquoted};

/// Positions count from the start of the segment. Lists are in the order of the text.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub ops: Vec<OpOutline>,
    /// Every pair of braces, after the segment itself.
    pub braces: Vec<Braces>,
    pub mentions: Vec<NameOccurrence>,
    /// The ops that have a symbol.
    pub symbol_ops: Vec<u32>,
    /// The same, sorted by `symbol_key`.
    symbol_table: Vec<u32>,
    /// The names that are written with escapes, by where their mentions start.
    unescaped: FxHashMap<u32, String>,
}

#[derive(Clone, Debug)]
pub struct OpOutline {
    /// From its first result to its last token.
    pub range: Range<u32>,
    /// With its quotes in generic form.
    pub name: Range<u32>,
    /// The braces that it stands in; 0 is the segment.
    pub within: u32,
    pub has_results: bool,
    pub has_region: bool,
    /// The mention that is its `sym_name`, or else the symbol that follows its name and keywords.
    pub symbol: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Braces {
    /// To the end of the segment, if they are not closed.
    pub range: Range<u32>,
    pub op: Option<u32>,
    /// Whether they hold an op or a block, and so are no dictionary.
    pub is_region: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MentionKind {
    Value,
    Block,
    Symbol,
    AttributeAlias,
    TypeAlias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any symbol is one: whether its op defines it takes some knowledge of dialects.
    Use,
    Result,
    /// Of a block, or of the regions of the op whose header has it.
    Argument,
    /// In the header of an op with a region, and taken for an argument only because this segment does not define it.
    LikelyArgument,
    /// Of a block or an alias.
    Definition,
    /// The string of a `sym_name`.
    SymbolName,
}

/// A name in the text.
#[derive(Clone, Debug)]
pub struct NameOccurrence {
    pub kind: MentionKind,
    pub role: Role,
    /// With its sigil and quotes, and without the `#1` of `%r#1`.
    pub range: Range<u32>,
    pub op: Option<u32>,
    /// The braces directly around it.
    pub within: u32,
    /// The mention that defines this value or block, which may be itself.
    pub definition: Option<u32>,
}

/// Whether the symbol at `offset` is defined by `sym @name`, as the inner symbols of hardware dialects are.
pub fn follows_sym_keyword(text: &str, offset: usize) -> bool {
    text[..offset].trim_end().strip_suffix("sym").is_some_and(|before| before.ends_with(char::is_whitespace))
}

pub fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl NameOccurrence {
    /// The name as it is written, without its sigil and quotes.
    pub fn spelling<'a>(&self, text: &'a str) -> &'a str {
        unquoted(&text[widened(&self.range)][usize::from(self.role != Role::SymbolName)..])
    }
}

impl OpOutline {
    /// The name without its quotes.
    pub fn name<'a>(&self, text: &'a str) -> &'a str {
        text[widened(&self.name)].trim_matches('"')
    }
}

impl Index {
    fn with_symbol_table(mut self, text: &str) -> Index {
        for symbol in self.mentions.iter().filter(|mention| mention.kind == MentionKind::Symbol) {
            if let Cow::Owned(name) = unescaped(symbol.spelling(text)) {
                self.unescaped.insert(symbol.range.start, name);
            }
        }
        self.symbol_ops = (0..self.ops.len() as u32).filter(|&op| self.ops[op as usize].symbol.is_some()).collect();
        let mut table = self.symbol_ops.clone();
        table.sort_by_key(|&op| self.symbol_key(text, op));
        Index { symbol_table: table, ..self }
    }

    /// The name that `mention` spells.
    pub fn name<'a>(&'a self, text: &'a str, mention: &NameOccurrence) -> &'a str {
        self.unescaped.get(&mention.range.start).map_or_else(|| mention.spelling(text), String::as_str)
    }

    fn symbol_key<'a>(&'a self, text: &'a str, op: u32) -> (Option<u32>, Option<&'a str>) {
        (self.parent(op), self.ops[op as usize].symbol.map(|symbol| self.name(text, &self.mentions[symbol as usize])))
    }

    /// The ops directly in `parent` whose symbol is `name`.
    pub fn ops_with_symbol(&self, text: &str, parent: Option<u32>, name: &str) -> impl Iterator<Item = &OpOutline> {
        let key = (parent, Some(name));
        let rest = &self.symbol_table[self.symbol_table.partition_point(|&op| self.symbol_key(text, op) < key)..];
        rest.iter().take_while(move |&&op| self.symbol_key(text, op) == key).map(|&op| &self.ops[op as usize])
    }

    /// The name of `op` with its dialect, which may be left out inside an op of that dialect.
    pub fn full_name(&self, text: &str, op: u32) -> String {
        let name_of = |op: u32| self.ops[op as usize].name(text);
        let dialect = || self.ancestry(self.parent(op)).find_map(|outer| name_of(outer).split_once('.'));
        match name_of(op) {
            name if name.contains('.') => name.into(),
            name @ ("module" | "unrealized_conversion_cast") => format!("builtin.{name}"),
            name => dialect().map_or_else(|| name.into(), |(dialect, _)| format!("{dialect}.{name}")),
        }
    }

    /// The mention that holds `offset`, or else ends there.
    pub fn mention_at(&self, offset: usize) -> Option<usize> {
        let at = self.mentions.partition_point(|mention| mention.range.start as usize <= offset).checked_sub(1)?;
        (offset <= self.mentions[at].range.end as usize).then_some(at)
    }

    /// The op around `op`.
    pub fn parent(&self, op: u32) -> Option<u32> {
        let within = self.ops[op as usize].within;
        self.braces[within as usize].op
    }

    /// `op`, and then the ops around it.
    pub fn ancestry(&self, op: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(op, |&op| self.parent(op))
    }

    /// The innermost op whose text covers `offset`.
    pub fn op_at(&self, offset: usize) -> Option<u32> {
        let last = self.ops.partition_point(|op| op.range.start as usize <= offset).checked_sub(1)?;
        self.ancestry(Some(last as u32)).find(|&op| offset <= self.ops[op as usize].range.end as usize)
    }

    /// Where the value or block that `definition` defines can be named.
    pub fn scope(&self, definition: &NameOccurrence) -> Range<u32> {
        match definition.op.filter(|_| matches!(definition.role, Role::Argument | Role::LikelyArgument)) {
            Some(op) => definition.range.start..self.ops[op as usize].range.end,
            None => self.braces[definition.within as usize].range.clone(),
        }
    }
}
