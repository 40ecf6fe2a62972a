//! From an item or an op to what is around it.

use mlir_lens_ir::Op;

use crate::Snapshot;
use crate::item::Item;

/// An op, and the item that it is in.
pub type Member<'a> = (Item<'a>, Op<'a>);

impl<'a> Item<'a> {
    /// The modules around it, the innermost first.
    pub fn containers(self) -> impl Iterator<Item = Item<'a>> + Clone {
        let outer = |inner: &Item<'a>| Some(inner.snapshot.item(inner.scope().container?));
        std::iter::successors(outer(&self), outer)
    }

    /// The items of its scope, with itself among them.
    pub fn siblings(self) -> impl Iterator<Item = Item<'a>> + Clone {
        self.scope().items.iter().map(move |&id| self.snapshot.item(id))
    }
}

impl Snapshot {
    /// The innermost op at an offset of the document.
    pub fn op_at(&self, offset: usize) -> Option<Member<'_>> {
        let item = self.item_at(offset)?;
        Some((item, item.body().op_at((offset - item.start()) as u32)?))
    }
}

/// The op around `op` that stands directly in its item, which may be `op` itself.
pub fn outermost(op: Op<'_>) -> Op<'_> {
    op.ancestors().last().unwrap_or(op)
}
