//! The liveness of tensors in one block, and the buffers that the block owns.

use std::collections::BTreeMap;

use mlir_lens_dialects::Ub;
use mlir_lens_dialects_tensor::{Bufferization, Tensor};
use mlir_lens_ir::{Op, Value, ValueId};
use rustc_hash::FxHashMap;

use super::ownership::BufferId;
use super::{get_shape, is_tensor};

/// Each owned buffer, with its aliases that may still be live.
pub type OwnedBuffers<'a> = BTreeMap<BufferId, Vec<Value<'a>>>;

pub struct Scope<'a> {
    ops: Vec<Op<'a>>,
    /// For each op, [`list_tensor_uses`].
    uses: Vec<Vec<(Value<'a>, Op<'a>)>>,
    /// For each tensor, the index in `ops` of each use, ascending, and the innermost user.
    use_indices: FxHashMap<ValueId, Vec<(usize, Op<'a>)>>,
    /// The index of the op after the current one.
    next_index: usize,
    pub owned: OwnedBuffers<'a>,
    /// The buffers that may be dead after the current op.
    pub release_candidates: Vec<BufferId>,
}

impl<'a> Scope<'a> {
    /// The last of `ops` counts as a user of each tensor in `live_out`.
    pub fn new(ops: Vec<Op<'a>>, live_out: &[Value<'a>]) -> Self {
        let mut uses: Vec<_> = ops.iter().map(|&op| list_tensor_uses(op)).collect();
        if let Some((last_uses, &last_op)) = uses.last_mut().zip(ops.last()) {
            last_uses.extend(live_out.iter().map(|&value| (value, last_op)));
        }
        let mut use_indices = FxHashMap::<_, Vec<_>>::default();
        for (index, op_uses) in uses.iter().enumerate() {
            op_uses.iter().for_each(|&(value, user)| use_indices.entry(value.id).or_default().push((index, user)));
        }
        Self { ops, uses, use_indices, next_index: 0, owned: BTreeMap::new(), release_candidates: vec![] }
    }

    pub fn advance(&mut self) -> Op<'a> {
        self.next_index += 1;
        self.get_current_op()
    }

    pub fn get_current_op(&self) -> Op<'a> {
        self.ops[self.next_index - 1]
    }

    pub fn get_current_uses(&self) -> &[(Value<'a>, Op<'a>)] {
        &self.uses[self.next_index - 1]
    }

    /// The uses of `value` after the current op.
    pub fn get_later_uses(&self, value: Value<'_>) -> &[(usize, Op<'a>)] {
        let uses = self.use_indices.get(&value.id).map_or(&[][..], Vec::as_slice);
        &uses[uses.partition_point(|&(index, _)| index < self.next_index)..]
    }

    /// An op after the current one that uses an alias of the owned `buffer`. Drops dead aliases, to stay linear.
    pub fn find_later_user(&mut self, buffer: BufferId) -> Option<Op<'a>> {
        loop {
            let alias = *self.owned.get(&buffer)?.last()?;
            if let Some(&(_, user)) = self.get_later_uses(alias).first() {
                return Some(user);
            }
            self.owned.get_mut(&buffer)?.pop();
        }
    }
}

/// Each tensor whose buffer `root` or an op inside it needs, with that op.
pub fn list_tensor_uses(root: Op<'_>) -> Vec<(Value<'_>, Op<'_>)> {
    let mut uses = vec![];
    root.walk(&mut |op| {
        if !ignores_elements(op) {
            let tensors = op.operands().filter(|value| is_tensor(value) && get_undefined_source(*value).is_none());
            uses.extend(tensors.map(|value| (value, op)));
        }
    });
    uses
}

pub fn ignores_elements(op: Op<'_>) -> bool {
    op.is(Tensor::Dim) || op.is(Tensor::Rank) || op.is(Bufferization::DeallocTensor)
}

/// The op that defines `tensor`, if its elements are undefined. The op's first operands are the dynamic sizes.
/// Such a tensor has no buffer: each use allocates one.
pub fn get_undefined_source(tensor: Value<'_>) -> Option<Op<'_>> {
    tensor.defining_op().filter(|op| {
        op.is(Tensor::Empty)
            || (op.is(Bufferization::AllocTensor) && op.group("copy").len() == 0)
            || (op.is(Ub::Poison) && is_tensor(&tensor) && get_shape(tensor.ty()).is_static())
    })
}
