//! A memref in C: a base and a layout.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Name, Shaped, Type, Value, ValueId};
use mlir_lens_lower::Conversion;
use mlir_lens_lower::layout::{Layout, Part};
use mlir_lens_transforms::{Extent, Extents, IndexMath};

use super::types::{component_types, spelled};
use super::{Converter, MappedValue};

#[derive(Clone)]
pub(super) struct Buffer {
    /// A pointer, an array, or the lvalue of a single element.
    pub base: ValueId,
    pub layout: Layout,
    pub access: Access,
}

#[derive(Clone, PartialEq)]
pub(super) enum Access {
    Direct,
    /// The base is this `const` global, so a pointer to it needs a cast.
    Constant(Name),
    /// The memory may be declared or accessed with another type, so C only allows copying bytes.
    Bytewise,
}

impl Buffer {
    pub fn is_constant(&self) -> bool {
        matches!(self.access, Access::Constant(_))
    }
}

impl IndexMath for Converter<'_> {
    fn index_constant(&mut self, number: i64) -> ValueId {
        self.int(number, Type::Index)
    }

    fn index_value(&mut self, source: Value<'_>) -> ValueId {
        self.lookup_value(source)
    }

    fn emit_add(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(EmitC::Add, left, right)
    }

    fn emit_mul(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(EmitC::Mul, left, right)
    }

    fn emit_if_equal(&mut self, compared: [ValueId; 2], choices: [ValueId; 2]) -> ValueId {
        let is_equal = self.compare("eq", compared[0], compared[1]);
        self.conditional(is_equal, choices[0], choices[1])
    }
}

impl Converter<'_> {
    pub(super) fn buffer(&mut self, source: Value<'_>) -> Buffer {
        match self.lookup_mapped(source) {
            MappedValue::Buffer(buffer) => *buffer,
            _ => unreachable!("the verifier has checked that {source} is a memref"),
        }
    }

    pub(super) fn bind_buffer(&mut self, source: Value<'_>, base: ValueId, layout: Layout, access: Access) {
        self.bind(source, MappedValue::Buffer(Box::new(Buffer { base, layout, access })));
    }

    /// The base as a pointer to its first element.
    pub(super) fn pointer(&mut self, buffer: &Buffer) -> ValueId {
        let ty = self.ty(buffer.base);
        let pointer_type = Type::ptr(ty.parts().next().cloned().unwrap_or(Type::Unknown));
        if let Access::Constant(global) = &buffer.access {
            let address = if matches!(ty, Type::LValue(_)) { "&" } else { "" };
            let pointer = self.c_constant(&format!("({}){address}{global}", spelled(&pointer_type)), pointer_type);
            if let Some(constant) = self.state.builder.body.value(pointer).defining_op() {
                self.refer(constant.id, "value", global);
            }
            return pointer;
        }
        match &ty {
            Type::Array(array) if array.rank() == 1 => self.cast(buffer.base, pointer_type),
            Type::Array(array) => {
                let zeros = vec![self.int(0, Type::Index); array.rank()];
                let first = self.subscript(buffer.base, &zeros);
                self.address_of(first)
            }
            Type::LValue(_) => self.address_of(buffer.base),
            _ => buffer.base,
        }
    }

    /// A pointer to the first element of the memref, which is `offset` past the base.
    pub(super) fn first_element(&mut self, buffer: &Buffer) -> ValueId {
        let pointer = self.pointer(buffer);
        self.advance(pointer, buffer.layout.offset)
    }

    pub(super) fn advance(&mut self, pointer: ValueId, elements: Extent) -> ValueId {
        if elements == Extent::Known(0) {
            return pointer;
        }
        let index = self.index(elements);
        let element = self.subscript(pointer, &[index]);
        self.address_of(element)
    }

    /// Whether the memref is the whole of its base, which is not a pointer, in the base's own shape.
    pub(super) fn is_whole(&self, buffer: &Buffer) -> bool {
        let Layout { offset, sizes, strides } = &buffer.layout;
        let known = |numbers: &[i64], extents: &Extents| {
            numbers.iter().map(|&number| Extent::Known(number)).eq(extents.iter().copied())
        };
        let same_shape = |array: &Shaped| known(&array.dims, sizes) && known(&array.dense_strides(), strides);
        match self.state.builder.ty(buffer.base) {
            Type::Array(array) => *offset == Extent::Known(0) && same_shape(array),
            base => matches!(base, Type::LValue(_)) && sizes.is_empty(),
        }
    }

    /// The lvalue of the element at `indices`.
    pub(super) fn element(&mut self, buffer: &Buffer, indices: &[Value<'_>], for_writing: bool) -> ValueId {
        let is_usable = !(for_writing && buffer.is_constant());
        if is_usable && self.is_whole(buffer) {
            let indices: Vec<_> = indices.iter().map(|&index| self.raw(index)).collect();
            return if indices.is_empty() { buffer.base } else { self.subscript(buffer.base, &indices) };
        }
        let position = match indices {
            [only] if buffer.layout.offset == Extent::Known(0) && buffer.layout.strides[0] == Extent::Known(1) => {
                self.raw(*only)
            }
            _ => {
                let indices: Extents = indices.iter().map(|&index| self.extent_of(index)).collect();
                let position = buffer.layout.position(&indices, self);
                self.index(position)
            }
        };
        let is_row = is_usable && matches!(self.state.builder.ty(buffer.base), Type::Array(array) if array.rank() == 1);
        let base = if is_row { buffer.base } else { self.pointer(buffer) };
        self.subscript(base, &[position])
    }

    /// The values of [`component_types`] for `source`.
    pub(super) fn components(&mut self, source: Value<'_>) -> Vec<ValueId> {
        let Some(memref) = source.ty().as_memref() else { return vec![self.lookup_value(source)] };
        if !memref.ranked {
            return vec![self.raw(source)];
        }
        let buffer = self.buffer(source);
        let mut components = vec![self.pointer(&buffer)];
        components.extend(Part::unknown_in(memref).into_iter().map(|part| self.index(buffer.layout.part(part))));
        components
    }

    /// The value of type `ty` that has these components, or these parameters.
    pub(super) fn assemble(&mut self, ty: &Type, components: &[ValueId]) -> MappedValue {
        let memref = match (ty.as_memref(), components) {
            (Some(memref), _) if memref.ranked => memref,
            (Some(_), &[rank, descriptor]) => return MappedValue::Scalar(self.load_unranked(rank, descriptor)),
            _ => return MappedValue::Scalar(components[0]),
        };
        let mut parts = components[1..].iter();
        let layout =
            Layout::of_type(memref, self, |_, _| parts.next().map_or(Extent::Known(0), |&part| Extent::Value(part)));
        MappedValue::Buffer(Box::new(Buffer { base: components[0], layout, access: self.get_access(&memref.element) }))
    }

    /// The access to a memref of `element` whose allocation is not in sight.
    pub(super) fn get_access(&self, element: &Type) -> Access {
        if self.punned_types.contains(element) { Access::Bytewise } else { Access::Direct }
    }

    /// New variables for the components of `source`, named after it.
    pub(super) fn variables_for(&mut self, source: Value<'_>) -> Vec<ValueId> {
        let stem =
            source.pack_index().map_or_else(|| source.name().to_owned(), |index| format!("{}_{index}", source.name()));
        let parts = source.ty().as_memref().map(Part::unknown_in).unwrap_or_default();
        let names = [stem.clone()].into_iter().chain(parts.into_iter().map(|part| part.name(&stem)));
        component_types(source.ty()).into_iter().zip(names).map(|(ty, name)| self.variable(ty, &name)).collect()
    }

    /// Assigns `sources` to their variables as if all at once.
    pub(super) fn assign_all<'a>(&mut self, variables: &[Vec<ValueId>], sources: impl IntoIterator<Item = Value<'a>>) {
        let values: Vec<_> = sources.into_iter().flat_map(|source| self.components(source)).collect();
        for (&variable, value) in variables.iter().flatten().zip(values) {
            self.assign(variable, value);
        }
    }

    /// Makes each of `sources` what its variables hold now.
    pub(super) fn bind_loaded<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>, variables: &[Vec<ValueId>]) {
        for (source, variables) in sources.into_iter().zip(variables) {
            self.state.mapping.set(source, MappedValue::Stored(variables.clone()));
            let mapped = self.lookup_mapped(source);
            self.bind(source, mapped);
        }
    }
}
