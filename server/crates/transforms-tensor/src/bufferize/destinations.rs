//! Converts structured ops and vector accesses, whose tensor results are updates of their destinations.

use mlir_lens_dialects_tensor::linalg::StructuredOp;
use mlir_lens_dialects_tensor::{Tensor, Vector};
use mlir_lens_ir::{Op, Value};

use super::ownership::WriteAccess;
use super::regions::find_in_place_init;
use super::{Bufferizer, Result, is_tensor};

impl<'a> Bufferizer<'a> {
    pub fn convert_structured_op(&mut self, structured: &StructuredOp<'a>) -> Result {
        let (op, inputs) = (structured.op, &structured.inputs);
        let mut operands = self.convert_operands(inputs.iter().copied(), Self::get_memref)?;
        let (input_maps, output_maps) = structured.indexing_maps.split_at(inputs.len());
        let mut destinations = vec![];
        for (index, (&output, map)) in structured.outputs.iter().zip(output_maps).enumerate() {
            if !is_tensor(&output) {
                operands.push(self.lookup_value(output));
                continue;
            }
            let mut access = WriteAccess::default();
            // Each element is then written by exactly one iteration, after that iteration has read it.
            if map.permutation().is_some() {
                let memref = self.bindings.get(&output.id).map(|binding| binding.memref);
                let aliases =
                    operands.iter().zip(input_maps).filter(|&(&it, other)| Some(it) == memref && other == map);
                access =
                    WriteAccess { overwrites_all: !structured.reads_output(index), safe_alias_count: aliases.count() };
            }
            let destination = self.acquire_destination(output, access)?;
            operands.push(destination.memref);
            destinations.push(destination);
        }
        let regions = self.convert_regions(op);
        self.rebuild_op(op, operands, regions, &Vec::from_iter(op.results().zip(destinations)));
        Ok(())
    }

    /// `op` is `access` or the `vector.mask` around it, whose region has no room for a copy.
    pub fn convert_vector_access(&mut self, op: Op<'a>, access: Op<'a>) -> Result {
        let Some(base) = access.operands().find(is_tensor) else { return Ok(()) };
        let mut binding = match access.results().any(|result| is_tensor(&result)) {
            true => self.acquire_destination(base, WriteAccess::default())?,
            false => self.get_binding(base)?,
        };
        let layout = self.get_memref_shape(binding.memref).strided();
        let has_unit_stride = layout.is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1));
        if !has_unit_stride || access.is(Vector::Gather) || access.is(Vector::Scatter) {
            binding = self.make_row_major(base, binding)?;
        }
        let list_in_place = |op: Op<'a>| Vec::from_iter(op.results().filter(is_tensor).map(|it| (it, binding)));
        let operands = self.convert_operands(access.operands(), |_, _| Ok(binding.memref))?;
        if op == access {
            self.rebuild_op(op, operands, vec![], &list_in_place(op));
            return Ok(());
        }
        let (region, block) = self.builder.single_block_region();
        let outer_block = std::mem::replace(&mut self.builder.block, block);
        self.rebuild_op(access, operands, vec![], &list_in_place(access));
        if let Some(terminator) = op.region(0).terminator().filter(|&terminator| terminator != access) {
            let yielded = self.lookup_values(terminator.operands().filter(|value| !is_tensor(value)));
            self.rebuild_op(terminator, yielded, vec![], &[]);
        }
        self.builder.block = outer_block;
        let operands = self.lookup_values(op.operands());
        self.rebuild_op(op, operands, vec![region], &list_in_place(op));
        Ok(())
    }
}

/// `op`, or the op that it masks, if that is a vector access to a tensor.
pub fn find_vector_access(op: Op<'_>) -> Option<Op<'_>> {
    let access = if op.is(Vector::Mask) { op.regions().next()?.entry()?.ops().next()? } else { op };
    let is_access =
        matches!(access.kind()?, Vector::TransferRead | Vector::TransferWrite | Vector::Gather | Vector::Scatter);
    (is_access && access.operands().any(|value| is_tensor(&value))).then_some(access)
}

/// The tensor of the same shape that `tensor` is an update of. They share a memref unless the update needs a copy.
pub fn find_destination(tensor: Value<'_>) -> Option<Value<'_>> {
    let op = tensor.defining_op()?;
    if op.is(Tensor::Insert) || op.is(Tensor::InsertSlice) {
        return Some(op.operand(1));
    }
    if let Some(access) = find_vector_access(op) {
        return access.operands().find(is_tensor);
    }
    let index = tensor.index() - op.result().index();
    match StructuredOp::of(op) {
        Some(structured) => structured.outputs.into_iter().filter(is_tensor).nth(index),
        None => find_in_place_init(op, index),
    }
}
