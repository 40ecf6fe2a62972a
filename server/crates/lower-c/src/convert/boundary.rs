//! Where lowered code meets code that is not: casts between a memref and its components.

use mlir_lens_dialects::Builtin;
use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Op, Type, Value, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use mlir_lens_transforms::{Extent, Extents, IndexMath};

use super::buffer::Access;
use super::types::{component_types, parameter_types};
use super::{Converter, MappedValue};
use crate::TARGET;

fn get_cast_help(from: &[Type], to: &[Type]) -> &'static str {
    let is_number = |ty: &Type| matches!(ty, Type::Int(..) | Type::Index | Type::Size(_) | Type::Float(_));
    match (from, to) {
        _ if from == to => "remove it and use the operand",
        ([Type::Ptr(_) | Type::COpaque(_)], [Type::Ptr(_) | Type::COpaque(_)]) => "use emitc.cast",
        ([from], [to]) if is_number(from) && is_number(to) => "use emitc.cast",
        ([Type::Array(_)], [Type::Ptr(_)]) => "take the emitc.address_of the array's first element",
        _ => "change the operand's definition or the result's users, so that both have one type",
    }
}

impl Converter<'_> {
    /// A value whose definition was not converted: it is outside the selection, or it was rejected.
    pub(super) fn import(&mut self, source: Value<'_>) -> MappedValue {
        let value = self.state.builder.outside(source);
        self.unpack(value)
    }

    fn unpack(&mut self, value: ValueId) -> MappedValue {
        let ty = self.ty(value);
        if ty.as_memref().is_none() {
            return MappedValue::Scalar(value);
        }
        let cast = self
            .state
            .builder
            .op(Builtin::UnrealizedConversionCast)
            .operand(value)
            .results(component_types(&ty))
            .build();
        self.assemble(&ty, &self.results_of(cast))
    }

    /// `source` as a value of its own type, for an op that is not converted.
    pub(super) fn export(&mut self, source: Value<'_>) -> ValueId {
        if source.ty().as_memref().is_none() {
            return self.lookup_value(source);
        }
        let components = match self.lookup_mapped(source) {
            MappedValue::Buffer(buffer)
                if !buffer.is_constant()
                    && self.is_whole(&buffer)
                    && [self.ty(buffer.base)] == parameter_types(source.ty())[..] =>
            {
                vec![buffer.base]
            }
            _ => self.components(source),
        };
        self.state.builder.op(Builtin::UnrealizedConversionCast).operands(components).value(source.ty().clone())
    }

    /// Copies an op that refers to a symbol which stays as it is.
    pub(super) fn keep(&mut self, op: Op<'_>) -> LegalizationResult {
        let operands: Vec<_> = op.operands().map(|operand| self.export(operand)).collect();
        let copy = self.state.builder.like(op).operands(operands).results(op.result_types().cloned()).build();
        for (result, value) in op.results().zip(self.results_of(copy)) {
            let mapped = self.unpack(value);
            self.bind(result, mapped);
        }
        Ok(())
    }

    /// The casts that [`Converter::import`] and [`Converter::export`] leave cost nothing once both sides are lowered.
    pub(super) fn conversion_cast(&mut self, op: Op<'_>) -> LegalizationResult {
        let (from, to): (Vec<Type>, Vec<Type>) =
            (op.operand_types().cloned().collect(), op.result_types().cloned().collect());
        match (&from[..], &to[..]) {
            ([memref @ Type::MemRef(_)], _) if to == component_types(memref) => {
                for (result, component) in op.results().zip(self.components(op.operand(0))) {
                    self.bind(result, MappedValue::Scalar(component));
                }
            }
            ([_], [memref @ Type::MemRef(_)])
                if self.is_cast_array(op.operand(0)) && from == parameter_types(memref) =>
            {
                let mapped = self.lookup_mapped(op.operand(0));
                self.bind(op.result(), mapped);
            }
            (_, [memref @ Type::MemRef(_)]) if from == component_types(memref) || from == parameter_types(memref) => {
                let components = self.lookup_values(op.operands());
                let mapped = self.assemble(memref, &components);
                self.bind(op.result(), mapped);
            }
            ([Type::Ptr(pointee)], [Type::Array(array)]) if **pointee == array.element => {
                let (pointer, sizes) =
                    (self.lookup_value(op.operand(0)), array.dims.iter().copied().map(Extent::Known));
                let layout = Layout::dense(sizes.collect(), self);
                self.bind_buffer(op.result(), pointer, layout, Access::Direct);
            }
            ([memref @ Type::MemRef(_)], [Type::Array(_)]) if to == parameter_types(memref) => {
                let mapped = self.lookup_mapped(op.operand(0));
                self.bind(op.result(), mapped);
            }
            // `[c.types]` has made the two sides one type.
            ([Type::COpaque(from)], [Type::COpaque(to)]) if from == to => {
                let value = self.lookup_value(op.operand(0));
                self.bind(op.result(), MappedValue::Scalar(value));
            }
            // Only the signedness changes, as in a `tensor.bitcast`.
            ([from], [to])
                if from.is_int()
                    && to.is_int()
                    && from.width() == to.width()
                    && matches!(to.width(), Some(8 | 16 | 32 | 64)) =>
            {
                let value = self.lookup_value(op.operand(0));
                let converted = self.cast(value, to.clone());
                self.bind(op.result(), MappedValue::Scalar(converted));
            }
            _ => {
                let cause = "a cast that a conversion left over means nothing in C";
                return Err(LegalizationError::new(op, TARGET, cause).with_help(get_cast_help(&from, &to)));
            }
        }
        Ok(())
    }

    /// Whether `source` is an EmitC array that was cast from a pointer or a memref, and so is held as a buffer.
    pub(super) fn is_cast_array(&self, source: Value<'_>) -> bool {
        matches!((source.ty(), self.state.mapping.get(source)), (Type::Array(_), Some(MappedValue::Buffer(_))))
    }

    /// Converts the EmitC op `op`, which uses such an array. C has no array values, so the op gets its pointer.
    pub(super) fn convert_array_user(&mut self, op: Op<'_>) -> Option<LegalizationResult> {
        let result = match op.kind()? {
            EmitC::Subscript => {
                let buffer = self.buffer(op.operand(0));
                let to_extent = |index| {
                    let index = self.lookup_value(index);
                    Extent::Value(self.cast(index, Type::Index))
                };
                let indices: Extents = op.operands().skip(1).map(to_extent).collect();
                let offset = buffer.layout.position(&indices, self);
                let (pointer, offset) = (self.pointer(&buffer), self.index(offset));
                Some(self.subscript(pointer, &[offset]))
            }
            EmitC::Call => {
                let (name, arguments) = (op.attrs().text("callee"), self.lookup_values(op.operands()));
                let call = self.call_opaque(name, &arguments, op.result_types().next().cloned());
                self.check_link_name(op, name);
                self.refer(call, "callee", name);
                self.results_of(call).first().copied()
            }
            EmitC::CallOpaque | EmitC::Cast | EmitC::Verbatim => return None,
            _ => {
                let error =
                    LegalizationError::new(op, TARGET, "its array is cast from a pointer, and C cannot copy an array");
                return Some(Err(error.with_help("load the elements through emitc.subscript first")));
            }
        };
        Some(result.map_or(Ok(()), |result| self.replace_op(op, result)))
    }
}
