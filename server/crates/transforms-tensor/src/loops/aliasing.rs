//! Which memrefs provably share no memory.

use mlir_lens_analysis::{dominance_order, is_contiguous};
use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_ir::{DYNAMIC, Op, Value, ValueId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct BufferInfo {
    /// The value that this one is a view of, through any number of views.
    base: ValueId,
    /// The position of the definition of `base` in dominance order.
    position: usize,
    /// Whether different indices address different elements.
    is_injective: bool,
}

#[derive(Default)]
pub struct AliasAnalysis(FxHashMap<ValueId, BufferInfo>);

impl AliasAnalysis {
    pub fn new(root: Op<'_>) -> Self {
        let mut analysis = Self::default();
        analysis.visit_op(root);
        analysis
    }

    fn visit_op(&mut self, op: Op<'_>) {
        for block in op.regions().flat_map(dominance_order) {
            block.arguments().for_each(|argument| self.add_value(argument));
            block.ops().for_each(|nested| self.visit_op(nested));
        }
        op.results().for_each(|result| self.add_value(result));
    }

    fn add_value(&mut self, value: Value<'_>) {
        let Some(memref) = value.ty().as_memref() else { return };
        let mut info = BufferInfo { base: value.id, position: self.0.len(), is_injective: is_contiguous(memref) };
        if let Some(view) = value.defining_op()
            && let Some(source) = view.get_view_source().and_then(|source| self.0.get(&source.id))
        {
            let is_injective = info.is_injective || (source.is_injective && preserves_injectivity(view));
            info = BufferInfo { is_injective, ..*source };
        }
        self.0.insert(value.id, info);
    }

    pub fn is_injective(&self, memref: Value<'_>) -> bool {
        self.0.get(&memref.id).is_some_and(|info| info.is_injective)
    }

    /// Whether a write to one of two memrefs cannot change the other. Both must dominate one op.
    pub fn are_distinct(&self, left: Value<'_>, right: Value<'_>) -> bool {
        let (Some(left_info), Some(right_info)) = (self.0.get(&left.id), self.0.get(&right.id)) else { return false };
        if left_info.base == right_info.base {
            return false;
        }
        let mut bases = [left_info, right_info];
        bases.sort_by_key(|info| info.position);
        let [earlier, later] = bases.map(|info| left.body.value(info.base).defining_op());
        let is_allocation = |op: Option<Op<'_>>| matches!(op.and_then(Op::kind), Some(MemRef::Alloc | MemRef::Alloca));
        let is_constant = |op: Option<Op<'_>>| op.is_some_and(|op| op.is(Arith::Constant));
        let [earlier_global, later_global] =
            [earlier, later].map(|op| op.filter(|op| op.is(MemRef::GetGlobal)).and_then(|op| op.attrs().get("name")));
        // A new allocation overlaps nothing that existed before it.
        is_allocation(later)
            || is_constant(earlier)
            || is_constant(later)
            || (later_global.is_some() && is_allocation(earlier))
            || earlier_global.zip(later_global).is_some_and(|(earlier, later)| earlier != later)
    }
}

fn preserves_injectivity(view: Op<'_>) -> bool {
    use MemRef::*;
    match view.kind() {
        Some(Subview) => view.ints("static_strides").iter().all(|&stride| stride != 0 && stride != DYNAMIC),
        Some(Cast | MemorySpaceCast | AssumeAlignment | ExpandShape | CollapseShape | Transpose) => true,
        _ => false,
    }
}
