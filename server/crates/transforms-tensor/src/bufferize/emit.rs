//! Builds the memref ops that bufferization consists of.

use std::sync::Arc;

use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_ir::{Attr, DYNAMIC, Op, OpId, RegionId, Shaped, Type, Value, ValueId};

use super::ownership::Binding;
use super::{Bufferizer, Result, convert_type, get_shape, is_tensor};

impl<'a> Bufferizer<'a> {
    pub fn lookup_value(&mut self, source: Value<'_>) -> ValueId {
        let value = self.mapping.get(source).copied().unwrap_or_else(|| self.builder.outside(source));
        self.mapping.set(source, value);
        value
    }

    pub fn lookup_values(&mut self, sources: impl Iterator<Item = Value<'a>>) -> Vec<ValueId> {
        sources.map(|source| self.lookup_value(source)).collect()
    }

    /// Converts `operands`, using `convert_tensor` for the tensors among them.
    pub fn convert_operands(
        &mut self,
        operands: impl IntoIterator<Item = Value<'a>>,
        mut convert_tensor: impl FnMut(&mut Self, Value<'a>) -> Result<ValueId>,
    ) -> Result<Vec<ValueId>> {
        let convert =
            |value| if is_tensor(&value) { convert_tensor(self, value) } else { Ok(self.lookup_value(value)) };
        operands.into_iter().map(convert).collect()
    }

    /// The memref from which to read `tensor`.
    pub fn get_memref(&mut self, tensor: Value<'a>) -> Result<ValueId> {
        Ok(self.get_binding(tensor)?.memref)
    }

    /// Maps `source` to `value`. If it is a tensor, the current block becomes the owner of `value`.
    pub fn map_value(&mut self, source: Value<'a>, value: ValueId) {
        if is_tensor(&source) {
            let binding = self.own_allocation(value);
            self.bind(source, binding);
        } else {
            self.builder.name_after(value, source);
            self.mapping.set(source, value);
        }
    }

    /// Builds an op like `op`. Each result in `in_place` is bound as given, and is not a result of the new op.
    pub fn rebuild_op(
        &mut self,
        op: Op<'a>,
        operands: Vec<ValueId>,
        regions: Vec<RegionId>,
        in_place: &[(Value<'a>, Binding)],
    ) -> OpId {
        let kept: Vec<_> = op.results().filter(|result| in_place.iter().all(|(it, _)| it != result)).collect();
        let types = kept.iter().map(|result| convert_type(result.ty()));
        self.builder.set_location(op);
        let copy = self.builder.like(op).operands(operands).regions(regions).results(types);
        let copy = copy.successors(self.mapping.get_successors(op)).build();
        let results: Vec<_> = self.builder.body.op(copy).results().map(|result| result.id).collect();
        kept.into_iter().zip(results).for_each(|(source, result)| self.map_value(source, result));
        in_place.iter().for_each(|&(result, binding)| self.bind(result, binding));
        copy
    }

    pub fn get_memref_shape(&self, memref: ValueId) -> &Shaped {
        get_shape(self.builder.ty(memref))
    }

    pub fn emit_index(&mut self, number: i64) -> ValueId {
        self.builder.op(Arith::Constant).attr("value", Attr::index(number)).value(Type::Index)
    }

    pub fn emit_dynamic_sizes(&mut self, memref: ValueId) -> Vec<ValueId> {
        let dims = self.get_memref_shape(memref).dims.clone();
        let emit_size = |dim: usize| {
            let index = self.emit_index(dim as i64);
            self.builder.op(MemRef::Dim).operand(memref).operand(index).value(Type::Index)
        };
        (0..dims.len()).filter(|&dim| dims[dim] == DYNAMIC).map(emit_size).collect()
    }

    pub fn emit_alloc(&mut self, ty: Type, dynamic_sizes: Vec<ValueId>) -> ValueId {
        self.builder.op(MemRef::Alloc).operands(dynamic_sizes).value(ty)
    }

    pub fn emit_copy(&mut self, source: ValueId, target: ValueId) {
        self.builder.op(MemRef::Copy).operand(source).operand(target).build();
    }

    pub fn emit_cast(&mut self, mut memref: ValueId, ty: Type) -> ValueId {
        if *self.builder.ty(memref) == ty {
            return memref;
        }
        // A chain of casts through an unranked tensor may join shapes that one `memref.cast` cannot.
        if !self.get_memref_shape(memref).may_have_shape_of(get_shape(&ty)) {
            let unranked = Shaped { ranked: false, ..Shaped::new(&[], ty.element().clone()) };
            memref = self.emit_cast(memref, Type::MemRef(Arc::new(unranked)));
        }
        self.builder.op(MemRef::Cast).operand(memref).value(ty)
    }
}
