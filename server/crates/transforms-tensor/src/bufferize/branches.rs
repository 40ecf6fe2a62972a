//! Converts branches between blocks. An owned tensor that is live into a block becomes one more argument of it.

use mlir_lens_analysis::get_successors;
use mlir_lens_dialects::Cf;
use mlir_lens_dialects::cf::{CASE_SEGMENTS, edges};
use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::{Attr, Block, BlockId, Op, Region, RegionId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ops::report_unsupported;
use super::scope::list_tensor_uses;
use super::{Bufferizer, Result, is_tensor};

/// The tensors that cross the edges of one region.
pub struct ControlFlow<'a> {
    /// The region that is being built.
    region: RegionId,
    live_in: FxHashMap<BlockId, Vec<Value<'a>>>,
    /// The part of `live_in` that is not borrowed. It is set at the first branch to the block.
    carried: FxHashMap<BlockId, Vec<Value<'a>>>,
}

impl<'a> ControlFlow<'a> {
    pub fn new(source: Region<'a>, region: RegionId) -> Self {
        let live_in = if source.blocks().len() > 1 { compute_live_in(source) } else { FxHashMap::default() };
        Self { region, live_in, carried: FxHashMap::default() }
    }

    fn get_live_in(&self, block: Block<'_>) -> &[Value<'a>] {
        self.live_in.get(&block.id).map_or(&[], Vec::as_slice)
    }

    pub fn list_live_out(&self, block: Block<'_>) -> Vec<Value<'a>> {
        get_successors(block).flat_map(|successor| self.get_live_in(successor)).copied().collect()
    }

    pub fn get_carried(&self, block: Block<'_>) -> &[Value<'a>] {
        self.carried.get(&block.id).map_or(&[], Vec::as_slice)
    }
}

/// For each block of `region`, the tensors that another block of it defines and that are live at its start.
fn compute_live_in(region: Region<'_>) -> FxHashMap<BlockId, Vec<Value<'_>>> {
    let (mut predecessors, mut pending) = (FxHashMap::<_, Vec<_>>::default(), vec![]);
    for block in region.blocks() {
        get_successors(block).for_each(|successor| predecessors.entry(successor.id).or_default().push(block));
        let tensors = block.ops().flat_map(list_tensor_uses).map(|(tensor, _)| tensor);
        pending.extend(tensors.filter(|it| it.block().and_then(Block::region) == Some(region)).map(|it| (it, block)));
    }
    let (mut live_in, mut visited) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    while let Some((tensor, block)) = pending.pop() {
        if tensor.block() != Some(block) && visited.insert((tensor.id, block.id)) {
            live_in.entry(block.id).or_default().push(tensor);
            pending.extend(predecessors.get(&block.id).into_iter().flatten().map(|&it| (tensor, it)));
        }
    }
    live_in
}

impl<'a> Bufferizer<'a> {
    pub fn convert_branch(&mut self, op: Op<'a>, control_flow: &mut ControlFlow<'a>) -> Result {
        let is_owned =
            |it: &Value<'_>| self.bindings.get(&it.id).is_some_and(|it| self.scope.owned.contains_key(&it.buffer));
        for successor in op.successors() {
            let carried = control_flow.get_live_in(successor).iter().copied().filter(is_owned).collect();
            control_flow.carried.entry(successor.id).or_insert(carried);
        }
        if self.scope.owned.is_empty() && !op.operands().any(|value| is_tensor(&value)) {
            return self.convert_op(op);
        }
        if op.kind::<Cf>().is_none() {
            return Err(report_unsupported(op));
        }
        // Each edge of a conditional branch gets a block for its own copies and deallocations.
        let (current_block, owned, mut edge_blocks) = (self.builder.block, self.scope.owned.clone(), vec![]);
        for (successor, passed) in edges(op) {
            if !op.is(Cf::Br) {
                self.builder.block = self.builder.new_block("");
                self.builder.attach(control_flow.region, self.builder.block);
                edge_blocks.push(self.builder.block);
            }
            self.scope.owned = owned.clone();
            let passed = passed.into_iter().chain(control_flow.get_carried(successor).iter().copied());
            let operands = self.convert_operands(passed, Self::consume_at_exit)?;
            self.release_all_buffers();
            self.builder.op(Cf::Br).operands(operands).successors(self.mapping.get_block(successor)).build();
        }
        self.builder.block = current_block;
        if !op.is(Cf::Br) {
            let condition = self.lookup_value(op.operand(0));
            let case_sizes = op.has(CASE_SEGMENTS).then(|| Attr::Ints(32, vec![0; edge_blocks.len() - 1].into()));
            let branch = self.builder.like(op).operand(condition).successors(edge_blocks);
            branch
                .attr(SEGMENT_SIZES, Attr::Ints(32, [1, 0, 0].into()))
                .optional_attr(CASE_SEGMENTS, case_sizes)
                .build();
        }
        Ok(())
    }
}
