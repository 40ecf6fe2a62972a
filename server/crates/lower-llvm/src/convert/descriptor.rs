//! A ranked memref in LLVM: two pointers and a layout, and the forms that they travel in.

use mlir_lens_dialects::llvm::types::pointer;
use mlir_lens_ir::{BlockId, Shaped, Type, Value, ValueId};
use mlir_lens_lower::layout::{Layout, Part};
use mlir_lens_transforms::{Extent, Extents, IndexMath};

use super::{Converter, MappedValue, Unranked};
use crate::target_info::pointer_into;

#[derive(Clone)]
pub(super) struct Buffer {
    /// What is freed.
    pub allocated: ValueId,
    /// What the layout counts from.
    pub aligned: ValueId,
    pub layout: Layout,
}

/// Where `part` is in a descriptor.
fn position(part: Part) -> Vec<i64> {
    match part {
        Part::Offset => vec![2],
        Part::Size(dim) => vec![3, dim as i64],
        Part::Stride(dim) => vec![4, dim as i64],
    }
}

/// Which numbers of a memref's layout travel with its pointers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Travel {
    /// All, as MLIR passes arguments.
    Expanded,
    /// Those that its type leaves open.
    Compact,
    /// None, and only the aligned pointer.
    Bare,
}

impl Travel {
    fn parts(self, memref: &Shaped) -> Vec<Part> {
        match self {
            Travel::Expanded => Part::all(memref.rank()).collect(),
            Travel::Compact => Part::unknown_in(memref),
            Travel::Bare => vec![],
        }
    }
}

impl Converter<'_> {
    pub(super) fn buffer(&mut self, source: Value<'_>) -> Buffer {
        match self.lookup_mapped(source) {
            MappedValue::Buffer(buffer) => *buffer,
            _ => unreachable!("the verifier has checked that {source} is a ranked memref"),
        }
    }

    pub(super) fn bind_buffer(&mut self, source: Value<'_>, buffer: Buffer) {
        self.bind(source, MappedValue::Buffer(Box::new(buffer)));
    }

    pub(super) fn name_parts(&mut self, buffer: &Buffer, source: Value<'_>) {
        self.state.builder.name_after(buffer.aligned, source);
        self.state.builder.suggest_name(buffer.allocated, &Part::named(source.name(), "allocated"));
        buffer.layout.name_parts(source.name(), &mut self.state.builder);
    }

    /// The types of the values that carry one of type `ty`.
    pub(super) fn component_types(&self, ty: &Type, travel: Travel) -> Vec<Type> {
        match ty.as_memref() {
            None => vec![self.target_info.convert(ty)],
            Some(memref) if !memref.ranked => vec![self.target_info.index.clone(), pointer(0)],
            Some(memref) => {
                let pointers = std::iter::repeat_n(pointer_into(memref), if travel == Travel::Bare { 1 } else { 2 });
                pointers.chain(travel.parts(memref).into_iter().map(|_| self.target_info.index.clone())).collect()
            }
        }
    }

    pub(super) fn components(&mut self, ty: &Type, mapped: &MappedValue, travel: Travel) -> Vec<ValueId> {
        match mapped {
            MappedValue::Scalar(value) => vec![*value],
            MappedValue::Unranked(unranked) => vec![unranked.rank, unranked.descriptor],
            MappedValue::Buffer(buffer) => {
                let allocated = (travel != Travel::Bare).then_some(buffer.allocated);
                let parts = ty.as_memref().map(|memref| travel.parts(memref)).unwrap_or_default();
                let numbers = parts.into_iter().map(|part| self.index(buffer.layout.part(part)));
                allocated.into_iter().chain([buffer.aligned]).chain(numbers).collect()
            }
        }
    }

    /// The components of each of `sources`, one after another.
    pub(super) fn flattened<'a>(
        &mut self,
        sources: impl IntoIterator<Item = Value<'a>>,
        travel: Travel,
    ) -> Vec<ValueId> {
        let components = |source: Value<'_>| {
            let mapped = self.lookup_mapped(source);
            self.components(source.ty(), &mapped, travel)
        };
        sources.into_iter().flat_map(components).collect()
    }

    /// The value of type `ty` that has these components.
    pub(super) fn assemble(&mut self, ty: &Type, components: &[ValueId], travel: Travel) -> MappedValue {
        let Some(memref) = ty.as_memref() else { return MappedValue::Scalar(components[0]) };
        if !memref.ranked {
            return MappedValue::Unranked(Unranked { rank: components[0], descriptor: components[1] });
        }
        let parts = travel.parts(memref);
        let (pointers, numbers) = components.split_at(components.len() - parts.len());
        let given = |part| parts.iter().position(|&other| other == part).map(|at| Extent::Value(numbers[at]));
        let layout = Layout::of_type(memref, self, |_, part| given(part).unwrap_or(Extent::Known(0)));
        MappedValue::Buffer(Box::new(Buffer { allocated: pointers[0], aligned: pointers[pointers.len() - 1], layout }))
    }

    /// Gives `block` arguments that carry `source`, which [`Converter::bind_arguments`] takes once the block is entered.
    pub(super) fn add_arguments(&mut self, block: BlockId, source: Value<'_>, travel: Travel) {
        let arguments: Vec<_> = self
            .component_types(source.ty(), travel)
            .into_iter()
            .map(|ty| self.state.builder.add_argument(block, ty))
            .collect();
        let parts = source.ty().as_memref().filter(|it| it.ranked).map(|it| travel.parts(it)).unwrap_or_default();
        for (&argument, part) in arguments.iter().skip(2).zip(parts) {
            self.state.builder.suggest_name(argument, &part.name(source.name()));
        }
    }

    /// A block that takes `sources` as arguments, and is in no region yet.
    pub(super) fn block_for<'a>(&mut self, name: &str, sources: impl IntoIterator<Item = Value<'a>>) -> BlockId {
        let block = self.state.builder.new_block(name);
        sources.into_iter().for_each(|source| self.add_arguments(block, source, Travel::Compact));
        block
    }

    pub(super) fn arguments_of(&self, block: BlockId) -> Vec<ValueId> {
        self.state.builder.body.block(block).arguments().map(|argument| argument.id).collect()
    }

    /// Makes `sources` what `components` carry.
    pub(super) fn bind_flattened<'a>(
        &mut self,
        sources: impl IntoIterator<Item = Value<'a>>,
        mut components: &[ValueId],
        travel: Travel,
    ) {
        for source in sources {
            let own = components.split_off(..self.component_types(source.ty(), travel).len()).unwrap_or_default();
            let mapped = self.assemble(source.ty(), own, travel);
            self.bind(source, mapped);
        }
    }

    /// Makes `sources` the arguments of the current block.
    pub(super) fn bind_arguments<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>, travel: Travel) {
        self.bind_flattened(sources, &self.arguments_of(self.state.builder.block), travel);
    }

    /// Where each of the expanded components is in the descriptor of a memref.
    fn positions(memref: &Shaped) -> impl Iterator<Item = Vec<i64>> {
        [vec![0], vec![1]].into_iter().chain(Part::all(memref.rank()).filter(|_| memref.ranked).map(position))
    }

    /// A value of type `ty` as one LLVM value.
    pub(super) fn pack(&mut self, ty: &Type, mapped: &MappedValue) -> ValueId {
        if let MappedValue::Scalar(value) = mapped {
            return *value;
        }
        let components = self.components(ty, mapped, Travel::Expanded);
        self.pack_components(ty, &components)
    }

    pub(super) fn pack_components(&mut self, ty: &Type, expanded: &[ValueId]) -> ValueId {
        let Some(memref) = ty.as_memref() else { return expanded[0] };
        let empty = self.poison(self.target_info.convert(ty));
        Self::positions(memref)
            .zip(expanded)
            .fold(empty, |descriptor, (at, &value)| self.insert(descriptor, &at, value))
    }

    pub(super) fn unpack_components(&mut self, ty: &Type, packed: ValueId) -> Vec<ValueId> {
        let Some(memref) = ty.as_memref() else { return vec![packed] };
        let types = self.component_types(ty, Travel::Expanded);
        Self::positions(memref).zip(types).map(|(at, ty)| self.extract(packed, &at, ty)).collect()
    }

    pub(super) fn unpack(&mut self, ty: &Type, packed: ValueId) -> MappedValue {
        if ty.as_memref().is_none() {
            return MappedValue::Scalar(packed);
        }
        let components = self.unpack_components(ty, packed);
        self.assemble(ty, &components, Travel::Expanded)
    }

    /// The address of the element of the ranked memref `source` at `indices`.
    pub(super) fn element_address<'a>(
        &mut self,
        source: Value<'_>,
        indices: impl Iterator<Item = Value<'a>>,
        in_bounds: bool,
    ) -> ValueId {
        let buffer = self.buffer(source);
        let indices: Extents = indices.map(|index| self.extent_of(index)).collect();
        let position = buffer.layout.position(&indices, self);
        self.address(buffer.aligned, &self.target_info.convert(source.ty().element()), &[position], in_bounds)
    }
}
