//! The ops that a handle stands for.

use std::ops::Range;

use mlir_lens_ide_db::{Item, Snapshot};
use mlir_lens_ir::Op;

use super::items_of;

pub(super) const MODULE: &str = "builtin.module";

pub(super) struct Node<'a> {
    /// Nothing for the module that a chunk implies.
    pub op: Option<(Item<'a>, Op<'a>)>,
    /// The node after the last one inside this.
    end: usize,
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        self.op.map_or(MODULE, |(_, op)| op.name())
    }
}

/// Every op of a chunk, each before those inside it. The first is the root.
pub(super) struct Payload<'a>(pub Vec<Node<'a>>);

/// The names that lead from the root to a handle's ops, one list for each match; `None` matches any op. Unlike the ops
/// themselves, it keeps its meaning when the text is rewritten.
pub(super) type Query = Vec<Option<Vec<String>>>;

impl<'a> Payload<'a> {
    pub fn new(snapshot: &'a Snapshot, chunk: usize) -> Self {
        let mut payload = Payload(vec![]);
        let mut outermost = items_of(snapshot, chunk)
            .filter(|item| item.scope().container.is_none())
            .flat_map(|item| item.body().ops().map(move |op| (item, op)))
            .peekable();
        let first = outermost.next_if(|(_, op)| op.name() == MODULE);
        match first {
            Some((item, op)) if outermost.peek().is_none() => payload.add(item, op),
            _ => {
                payload.0.push(Node { op: None, end: 0 });
                first.into_iter().chain(outermost).for_each(|(item, op)| payload.add(item, op));
                payload.0[0].end = payload.0.len();
            }
        }
        payload
    }

    fn add(&mut self, item: Item<'a>, op: Op<'a>) {
        let at = self.0.len();
        self.0.push(Node { op: Some((item, op)), end: at });
        for inner in item.inner_scope().iter().flat_map(|scope| &scope.items).map(|&id| item.snapshot.item(id)) {
            inner.body().ops().for_each(|op| self.add(inner, op));
        }
        op.regions().flat_map(mlir_lens_dialects::transform::children).for_each(|op| self.add(item, op));
        self.0[at].end = self.0.len();
    }

    /// `nodes`, which are sorted, and those inside them, each once.
    pub fn within(&self, nodes: &[usize]) -> Vec<usize> {
        let mut next = 0;
        let unseen = |&node: &usize| -> Range<usize> {
            let start = node.max(next);
            next = next.max(self.0[node].end);
            start..next
        };
        nodes.iter().flat_map(unseen).collect()
    }

    pub fn find(&self, query: &Query) -> Vec<usize> {
        query.iter().fold(vec![0], |outer, names| {
            let is_named =
                |&node: &usize| names.as_ref().is_none_or(|names| names.iter().any(|name| name == self.0[node].name()));
            self.within(&outer).into_iter().filter(is_named).collect()
        })
    }

    pub fn ops(&self, nodes: &[usize]) -> impl Iterator<Item = (Item<'a>, Op<'a>)> {
        nodes.iter().filter_map(|&node| self.0[node].op)
    }
}
