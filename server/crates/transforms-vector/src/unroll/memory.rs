//! Loads, stores and transfers, one row at a time.

use mlir_lens_dialects::MemRef;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, DYNAMIC, Op, Type, ValueId};

use super::emit::Emitter;
use super::rows::{Index, Rows, create_vector_type, get_dims, get_outer_dims, get_row_type, list_indices};

/// The vector that a memory access reads or writes.
pub fn get_accessed_type<'a>(op: Op<'a>) -> &'a Type {
    let is_write = op.definition().is_some_and(|it| it.find_group("valueToStore").is_some());
    let stored = is_write.then(|| op.group("valueToStore").next()).flatten();
    stored.unwrap_or_else(|| op.result()).ty()
}

/// The dimension of the memref that a result of a permutation map runs along, unless it is a broadcast.
fn get_memory_dim(result: &AffineExpr) -> Option<usize> {
    if let AffineExpr::Dim(dim) = *result { Some(dim as usize) } else { None }
}

/// Whether the mask of a transfer has the dimensions of the vector in the same order.
pub fn has_ordered_dims(map: &AffineMap) -> bool {
    map.results.iter().map(get_memory_dim).is_sorted() && map.results.iter().all(|it| get_memory_dim(it).is_some())
}

impl Emitter<'_> {
    /// Plain and masked loads and stores, which address the last dimensions of the memref.
    pub fn emit_row_accesses(&mut self) -> Vec<ValueId> {
        let op = self.op;
        let dims = get_dims(get_accessed_type(op));
        let first_row_index =
            self.operands.len() - self.operands.iter().rev().take_while(|it| !it.dims.is_empty()).count() - dims.len();
        let mut attrs = op.attrs().clone();
        let mut rows = vec![];
        for (row, index) in list_indices(get_outer_dims(dims)).enumerate() {
            let mut operands: Vec<_> = self.operands.iter().map(|it| it.values[row.min(it.values.len() - 1)]).collect();
            for (operand, offset) in operands[first_row_index..].iter_mut().zip(index) {
                *operand = self.add_offset(*operand, offset);
            }
            let access = self.builder.like(op).attrs(attrs.clone()).operands(operands);
            let access = access.results(op.result_types().map(get_row_type)).build();
            rows.extend(self.find_result(access));
            // The alignment is that of the first row only.
            attrs.remove("alignment");
        }
        rows
    }

    pub fn emit_transfer(&mut self) -> Vec<ValueId> {
        let op = self.op;
        let (ty, map) = (get_accessed_type(op), op.map("permutation_map").expect("the verifier requires the map"));
        let (row_type, outer_dims) = (get_row_type(ty), get_outer_dims(get_dims(ty)));
        let row_map = AffineMap { results: map.results[outer_dims.len()..].to_vec(), ..map.clone() };
        let row_in_bounds = Attr::Array(op.array("in_bounds")[outer_dims.len()..].into());
        let (base, padding) = (self.get_values("base")[0], self.get_values("padding").pop());
        let mask = self.mask.or(self.get_group("mask").first());
        let mut padding_row = None;
        let mut rows = vec![];
        for (row, index) in list_indices(outer_dims).enumerate() {
            let (indices, condition) = self.locate_row(map, &index);
            let row_mask = mask.map(|mask| self.assemble_row_mask(mask, map, &index));
            let stored = self.get_group("valueToStore").first().map(|it| it.values[row]);
            if condition.is_some() && padding_row.is_none() {
                padding_row = padding.map(|padding| self.broadcast(padding, row_type.clone()));
            }
            rows.extend(self.guard_op(condition, padding_row, |builder| {
                let transfer = match stored {
                    Some(stored) => builder.op(Vector::TransferWrite).operand(stored).operand(base).operands(indices),
                    None => {
                        let read = builder.op(Vector::TransferRead).operand(base).operands(indices);
                        read.operands(padding).results([row_type.clone()])
                    }
                };
                let transfer = transfer.operands(row_mask).attr("in_bounds", row_in_bounds.clone());
                transfer.attr("permutation_map", Attr::Map(row_map.clone().into())).build()
            }));
        }
        rows
    }

    /// The indices at which the row `index` starts, and the condition that it is in bounds unless that is certain.
    fn locate_row(&mut self, map: &AffineMap, index: &[i64]) -> (Vec<ValueId>, Option<ValueId>) {
        let (base, mut indices, mut condition) = (self.get_values("base")[0], self.get_values("indices"), None);
        for ((result, in_bounds), &offset) in map.results.iter().zip(self.op.attrs().array("in_bounds")).zip(index) {
            let Some(dim) = get_memory_dim(result) else { continue };
            indices[dim] = self.add_offset(indices[dim], offset);
            let size = self.get_type(base).as_memref().map_or(DYNAMIC, |memref| memref.dims[dim]);
            let is_inside = size != DYNAMIC && self.get_constant(indices[dim]).is_some_and(|start| start < size);
            if is_inside || *in_bounds == Attr::Bool(true) {
                continue;
            }
            let size = if size == DYNAMIC {
                let dim = self.create_int(dim as i64, &Type::Index);
                self.builder.op(MemRef::Dim).operands([base, dim]).value(Type::Index)
            } else {
                self.create_int(size, &Type::Index)
            };
            condition = self.add_condition(condition, "slt", [indices[dim], size]);
        }
        (indices, condition)
    }

    /// The mask of the row `index`. `mask` has the dimensions that are not broadcast, in their order in memory.
    fn assemble_row_mask(&mut self, mask: &Rows, map: &AffineMap, index: &[i64]) -> ValueId {
        if index.is_empty() {
            return mask.values[0];
        }
        let memory_dims = map.results.iter().map(get_memory_dim);
        let mut order: Vec<_> = memory_dims.enumerate().filter_map(|(dim, it)| Some((it?, dim))).collect();
        order.sort_unstable();
        let lane_count = order.iter().position(|&(_, dim)| dim == index.len()).map_or(1, |it| mask.dims[it]);
        let find_lane = |lane| {
            let mask_index: Index = order.iter().map(|&(_, dim)| index.get(dim).copied().unwrap_or(lane)).collect();
            mask.get_lane(&mask_index)
        };
        self.assemble_row((0..lane_count).map(find_lane).collect(), create_vector_type(lane_count as usize, &Type::I1))
    }
}
