//! Which ops and values contribute to an op that must stay.

use mlir_lens_ir::{Block, Op, OpId, Value};

use crate::dominance_order_with_unreachable;

/// An op is live if it is required, or if a live op uses one of its results. The ops inside a dead op are dead.
pub struct Liveness {
    /// By the index of the value.
    used_values: Vec<bool>,
    /// By the index of the op.
    live_ops: Vec<bool>,
}

fn get_index(id: OpId) -> usize {
    id.into_raw().into_u32() as usize
}

impl Liveness {
    /// Analyses `roots`, which are ops of one block in their order, and the ops nested in them.
    pub fn new<'a>(roots: &[Op<'a>], is_required: impl Fn(Op<'a>) -> bool) -> Liveness {
        let value_count = roots.first().map_or(0, |root| root.body.value_count());
        let mut liveness = Liveness { used_values: vec![false; value_count], live_ops: vec![] };
        roots.iter().rev().for_each(|&root| liveness.visit_op(root, &is_required));
        liveness
    }

    /// Goes backwards in dominance order, which meets every use before its definition.
    fn visit_op<'a>(&mut self, op: Op<'a>, is_required: &impl Fn(Op<'a>) -> bool) {
        if !op.results().any(|result| self.is_used(result)) && !is_required(op) {
            return;
        }
        self.live_ops.resize(self.live_ops.len().max(get_index(op.id) + 1), false);
        self.live_ops[get_index(op.id)] = true;
        op.operands().for_each(|operand| self.used_values[operand.index()] = true);
        for region in op.regions() {
            let nested = dominance_order_with_unreachable(region).into_iter().flat_map(Block::ops);
            nested.rev().for_each(|inner| self.visit_op(inner, is_required));
        }
    }

    pub fn is_used(&self, value: Value<'_>) -> bool {
        self.used_values[value.index()]
    }

    pub fn is_live(&self, op: Op<'_>) -> bool {
        self.is_live_id(op.id)
    }

    pub fn is_live_id(&self, id: OpId) -> bool {
        self.live_ops.get(get_index(id)) == Some(&true)
    }
}
