//! Links flattened tree nodes into an index.

use super::{Braces, Index, MentionKind, NameOccurrence, OpOutline, Role};
use crate::tree::{FlatKind, FlatNode};

/// One open pair of braces, or the segment itself.
#[derive(Clone, Copy)]
struct Level {
    braces: u32,
    /// The latest op directly in the braces.
    op: Option<u32>,
}

pub(crate) struct IndexBuilder<'a> {
    text: &'a str,
    index: Index,
    /// For each name, whether it is in the parentheses or square brackets of its op.
    is_bracketed: Vec<bool>,
    level: Level,
    outer_levels: Vec<Level>,
}

impl<'a> IndexBuilder<'a> {
    pub fn new(text: &'a str) -> Self {
        let whole = Braces { range: 0..text.len() as u32, op: None, is_region: true };
        let index = Index { braces: vec![whole], ..Index::default() };
        Self { text, index, is_bracketed: Vec::new(), level: Level { braces: 0, op: None }, outer_levels: Vec::new() }
    }

    /// Nodes must come in preorder.
    pub fn add_node(&mut self, FlatNode { kind, start, end }: FlatNode) {
        // An op's name is empty until it is typed, and then lies at the op's end.
        if kind != FlatKind::OpName {
            self.close_nodes(start);
        }
        let Level { braces: within, op } = self.level;
        let (name_kind, role) = match kind {
            FlatKind::Op => {
                self.mark_region();
                self.level.op = Some(self.index.ops.len() as u32);
                let (range, name) = (start..end, start..start);
                let op = OpOutline { range, name, within, has_results: false, has_region: false, symbol: None };
                return self.index.ops.push(op);
            }
            FlatKind::OpName => {
                return self.update_op(op, |op| (op.name, op.has_results) = (start..end, op.range.start < start));
            }
            FlatKind::Braces => {
                let inner = Level { braces: self.index.braces.len() as u32, op: None };
                let op = op.or(self.index.braces[within as usize].op);
                self.index.braces.push(Braces { range: start..end, op, is_region: false });
                return self.outer_levels.push(std::mem::replace(&mut self.level, inner));
            }
            FlatKind::Name(kind, role) => (kind, role),
            FlatKind::BracketedValue => (MentionKind::Value, Role::Use),
            FlatKind::OpSymbol => (MentionKind::Symbol, Role::Use),
        };
        let id = Some(self.index.mentions.len() as u32);
        match kind {
            FlatKind::OpSymbol => self.update_op(op, |op| op.symbol = id),
            FlatKind::Name(_, Role::SymbolName) => {
                self.update_op(self.outer_levels.last().and_then(|outer| outer.op), |op| op.symbol = id);
            }
            FlatKind::Name(MentionKind::Block, Role::Definition) => self.mark_region(),
            _ => {}
        }
        let range = start..end;
        self.index.mentions.push(NameOccurrence { kind: name_kind, role, range, op, within, definition: None });
        self.is_bracketed.push(kind == FlatKind::BracketedValue);
    }

    pub fn finish(mut self) -> Index {
        super::scopes::resolve_names(&mut self.index, &self.is_bracketed, self.text);
        self.index.with_symbol_table(self.text)
    }

    /// Leaves the braces and the op that end at or before `offset`.
    fn close_nodes(&mut self, offset: u32) {
        while self.index.braces[self.level.braces as usize].range.end <= offset
            && let Some(outer) = self.outer_levels.pop()
        {
            self.level = outer;
        }
        self.level.op.take_if(|op| self.index.ops[*op as usize].range.end <= offset);
    }

    fn update_op(&mut self, op: Option<u32>, update: impl FnOnce(&mut OpOutline)) {
        if let Some(op) = op {
            update(&mut self.index.ops[op as usize]);
        }
    }

    fn mark_region(&mut self) {
        let braces = &mut self.index.braces[self.level.braces as usize];
        braces.is_region = true;
        let op = braces.op;
        self.update_op(op, |op| op.has_region = true);
    }
}
