//! Gathers, scatters, expanding loads and compressing stores: one guarded scalar access for each lane.

use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::{Type, ValueId};

use super::emit::Emitter;
use super::rows::{Lane, get_dims, linearize_index};

impl Emitter<'_> {
    pub fn emit_lane_accesses(&mut self) -> Vec<ValueId> {
        let is_indexed = matches!(self.op.kind(), Some(Vector::Gather | Vector::Scatter));
        let is_read = self.op.results().len() > 0;
        let (base, data) = (self.operands[0].values[0], &self.operands[self.operands.len() - 1]);
        // A `vector.mask` replaces both the mask and the pass-through value of its gather.
        let mask = self.mask.unwrap_or(&self.get_group("mask")[0]);
        let mut outer_indices = self.get_values(if is_indexed { "offsets" } else { "indices" });
        let mut start = outer_indices.pop().expect("a memref of rank 0 is refused");
        let element = self.get_type(base).element().clone();
        let mut loaded = vec![];
        for (offset, lane) in data.list_lanes().enumerate() {
            let is_set = self.extract(mask.get_linear_lane(offset));
            let scalar = if self.mask.is_some() { self.create_zero(&element) } else { self.extract(lane) };
            let mut index = start;
            if is_indexed {
                let displacement = self.extract(self.get_group("indices")[0].get_linear_lane(offset));
                let displacement = self.cast(Arith::IndexCast, displacement, &Type::Index);
                let is_at_origin = self.get_constant(start) == Some(0);
                index = if is_at_origin { displacement } else { self.apply_binary(Arith::Addi, start, displacement) };
            } else {
                let step = self.cast(Arith::IndexCastui, is_set, &Type::Index);
                start = self.apply_binary(Arith::Addi, start, step);
            }
            let indices = outer_indices.iter().copied().chain([index]);
            loaded.extend(self.guard_op(Some(is_set), is_read.then_some(scalar), |builder| match is_read {
                true => builder.op(MemRef::Load).operand(base).operands(indices).results([element.clone()]).build(),
                false => builder.op(MemRef::Store).operands([scalar, base]).operands(indices).build(),
            }));
        }
        let Some(ty) = self.op.result_types().next() else { return vec![] };
        self.assemble_vector(ty, |index| Lane::from_scalar(loaded[linearize_index(&index, get_dims(ty))]))
    }
}
