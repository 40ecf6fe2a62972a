//! Converts blocks, and the loops and conditionals that pass tensors through their regions.

use mlir_lens_dialects::{Affine, Func, Scf};
use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::{Attr, Block, BlockId, Op, OpId, Region, RegionId, Trait, Value, ValueId};

use super::branches::ControlFlow;
use super::destinations::find_destination;
use super::ops::report_unsupported;
use super::ownership::{Binding, WriteAccess};
use super::scope::{OwnedBuffers, Scope};
use super::{Bufferizer, Result, convert_type, is_tensor};

/// What the entry block of a region receives from the op around it.
#[derive(Default)]
struct RegionInputs<'a> {
    owned: OwnedBuffers<'a>,
    /// The block arguments that stay in one buffer through all iterations, and so are not loop-carried any more.
    in_place: Vec<(Value<'a>, Binding)>,
}

impl<'a> Bufferizer<'a> {
    pub fn convert_regions(&mut self, op: Op<'a>) -> Vec<RegionId> {
        op.regions().map(|region| self.convert_region(region, &RegionInputs::default())).collect()
    }

    fn convert_region(&mut self, source: Region<'a>, inputs: &RegionInputs<'a>) -> RegionId {
        let (region, blocks) = self.mapping.copy_blocks(source, &mut self.builder);
        let (outer_block, mut control_flow) = (self.builder.block, ControlFlow::new(source, region));
        for (block, copy) in blocks {
            let scope = Scope::new(block.ops().collect(), &control_flow.list_live_out(block));
            let outer_scope = std::mem::replace(&mut self.scope, scope);
            self.builder.block = copy;
            self.scope.owned = inputs.owned.clone();
            self.scope.release_candidates.extend(inputs.owned.keys());
            self.convert_arguments(block, copy, inputs);
            for tensor in control_flow.get_carried(block).to_vec() {
                self.add_argument(copy, tensor);
            }
            self.release_dead_buffers();
            for _ in block.ops() {
                self.convert_next_op(|this, op| match () {
                    () if op.successors().len() > 0 => this.convert_branch(op, &mut control_flow),
                    () if op.is(Scf::ForallInParallel) => this.convert_parallel_insertions(op),
                    () if op.has_trait(Trait::Terminator) => this.convert_terminator(op, inputs),
                    () => this.convert_op(op),
                });
            }
            self.scope = outer_scope;
        }
        self.builder.block = outer_block;
        region
    }

    fn convert_arguments(&mut self, block: Block<'a>, copy: BlockId, inputs: &RegionInputs<'a>) {
        let Some((parent, region)) = block.parent().zip(block.region()) else { return };
        let is_entry = region.entry() == Some(block);
        for argument in block.arguments() {
            match inputs.in_place.iter().find(|(it, _)| *it == argument) {
                // Other threads write the same buffer.
                Some(&(_, binding)) if parent.is(Scf::Forall) => self.bind(argument, binding),
                Some(&(_, binding)) => {
                    let view = self.own_view(binding);
                    self.bind(argument, view);
                }
                None if is_entry && is_tensor(&argument) && !parent.is_region_branch() => {
                    if !parent.is(Func::Func) {
                        self.errors.push(report_unsupported(parent));
                    }
                    let memref = self.builder.add_argument(copy, convert_type(argument.ty()));
                    self.bind(argument, Binding::borrow(memref));
                }
                None => self.add_argument(copy, argument),
            }
        }
    }

    fn add_argument(&mut self, block: BlockId, source: Value<'a>) {
        let argument = self.builder.add_argument(block, convert_type(source.ty()));
        self.map_value(source, argument);
    }

    fn convert_terminator(&mut self, op: Op<'a>, inputs: &RegionInputs<'a>) -> Result {
        let is_supported = op.is(Func::Return) || op.parent().is_some_and(Op::is_region_branch);
        if !is_supported && !self.scope.get_current_uses().is_empty() {
            return Err(report_unsupported(op));
        }
        let (mut carried, mut updates) = (vec![], vec![]);
        let mut arguments = op.block().arguments().rev();
        for operand in op.operands().rev() {
            let argument = arguments.next();
            match inputs.in_place.iter().find(|(it, _)| Some(*it) == argument) {
                Some((_, binding)) => updates.push((operand, binding.memref)),
                None => carried.push(operand),
            }
        }
        // These may be views of the buffers that `updates` overwrites, so they come first.
        let operands = self.convert_operands(carried.into_iter().rev(), Self::consume_at_exit)?;
        for (tensor, target) in updates {
            let source = self.get_memref(tensor)?;
            if source != target {
                self.emit_copy(source, target);
            }
        }
        self.release_all_buffers();
        let regions = self.convert_regions(op);
        self.rebuild_op(op, operands, regions, &[]);
        Ok(())
    }

    pub fn convert_region_branch(&mut self, op: Op<'a>) -> Result {
        if op.is_loop() {
            return self.convert_loop(op);
        }
        // Exactly one region runs, so each takes over the buffers that are dead after `op`.
        let mut inputs = RegionInputs::default();
        if op.regions().all(|region| region.blocks().len() == 1) {
            for (tensor, _) in self.scope.get_current_uses().to_vec() {
                let Some(&Binding { buffer, .. }) = self.bindings.get(&tensor.id) else { continue };
                if self.scope.owned.contains_key(&buffer) && self.scope.find_later_user(buffer).is_none() {
                    inputs.owned.entry(buffer).or_default().push(tensor);
                }
            }
            inputs.owned.keys().for_each(|buffer| _ = self.scope.owned.remove(buffer));
        }
        let operands = self.convert_operands(op.operands(), |_, _| Err(report_unsupported(op)))?;
        let regions = op.regions().map(|region| self.convert_region(region, &inputs)).collect();
        self.rebuild_op(op, operands, regions, &[]);
        Ok(())
    }

    pub fn convert_loop(&mut self, op: Op<'a>) -> Result {
        let (mut inputs, mut results) = (RegionInputs::default(), vec![]);
        let mut operands: Vec<ValueId> = vec![];
        for (position, operand) in op.operands().enumerate() {
            let index = (position + op.results().len()).checked_sub(op.operands().len());
            if let Some(index) = index.filter(|&index| find_in_place_init(op, index).is_some()) {
                let binding = self.acquire_destination(operand, WriteAccess::default())?;
                inputs.in_place.extend(get_carried_value(op, op.region(0).arguments(), index).map(|it| (it, binding)));
                results.extend(op.results().nth(index).map(|result| (result, binding)));
            } else {
                operands.extend(self.convert_operands([operand], Self::consume_operand)?);
            }
        }
        let regions = op.regions().map(|region| self.convert_region(region, &inputs)).collect();
        let copy = self.rebuild_op(op, operands, regions, &results);
        self.shrink_last_segment(op, copy, results.len());
        Ok(())
    }

    fn shrink_last_segment(&mut self, source: Op<'a>, copy: OpId, removed_count: usize) {
        let mut sizes = source.ints(SEGMENT_SIZES).to_vec();
        if let Some(last) = sizes.last_mut() {
            *last -= removed_count as i64;
            self.builder.body.set_attr(copy, SEGMENT_SIZES, Attr::Ints(32, sizes.into()));
        }
    }
}

/// The one of `values` that corresponds to result `index` of the loop `op`. The lists are aligned at their ends.
fn get_carried_value<'a>(
    op: Op<'a>,
    mut values: impl DoubleEndedIterator<Item = Value<'a>>,
    index: usize,
) -> Option<Value<'a>> {
    values.nth_back(op.results().len() - 1 - index)
}

/// The initial value of result `index`, if `op` is a counted loop whose iterations only update that tensor.
pub fn find_in_place_init(op: Op<'_>, index: usize) -> Option<Value<'_>> {
    let init = get_carried_value(op, op.operands(), index).filter(is_tensor)?;
    if !op.is(Scf::For) && !op.is(Affine::For) {
        return op.is(Scf::Forall).then_some(init);
    }
    let argument = get_carried_value(op, op.region(0).arguments(), index)?;
    let yielded = get_carried_value(op, op.region(0).terminator()?.operands(), index);
    let updates = std::iter::successors(yielded, |&tensor| find_destination(tensor));
    updates.take_while(|tensor| tensor.block() == argument.block()).any(|tensor| tensor == argument).then_some(init)
}
