//! Unranked memrefs: a rank, and the address of a ranked descriptor.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::types::{pointer, structure};
use mlir_lens_ir::{Op, Shaped, Type, Value, ValueId};
use mlir_lens_lower::layout::Part;
use mlir_lens_lower::{Conversion, LegalizationResult};
use mlir_lens_transforms::{Extent, IndexMath};

use super::stack::StackRequest;
use super::{Converter, MappedValue};
use crate::target_info::pointer_into;

use Extent::Known;

#[derive(Clone, Copy)]
pub(super) struct Unranked {
    pub rank: ValueId,
    pub descriptor: ValueId,
}

/// The members that every ranked descriptor begins with.
pub(super) const ALLOCATED: i64 = 0;
pub(super) const ALIGNED: i64 = 1;
const OFFSET: i64 = 2;

fn shape(source: Value<'_>) -> &Shaped {
    source.ty().as_memref().expect("the verifier has checked that it is a memref")
}

impl Converter<'_> {
    pub(super) fn name_unranked(&mut self, unranked: Unranked, source: Value<'_>) {
        self.state.builder.name_after(unranked.descriptor, source);
        self.state.builder.suggest_name(unranked.rank, &Part::named(source.name(), "rank"));
    }

    /// Any memref as an unranked one.
    pub(super) fn unranked(&mut self, source: Value<'_>) -> Unranked {
        if let MappedValue::Unranked(unranked) = self.lookup_mapped(source) {
            return unranked;
        }
        let descriptor = self.lookup_value(source);
        Unranked { rank: self.index_constant(shape(source).rank() as i64), descriptor: self.spill(descriptor) }
    }

    /// Converts a `memref.cast` from a ranked memref to an unranked one.
    pub(super) fn cast_to_unranked(&mut self, op: Op<'_>) {
        let ranked = self.lookup_value(op.operand(0));
        let descriptor = self.allocate_stack(op.result(), StackRequest::for_one(self.ty(ranked)));
        self.store(ranked, descriptor);
        let rank = self.index_constant(shape(op.operand(0)).rank() as i64);
        self.bind(op.result(), MappedValue::Unranked(Unranked { rank, descriptor }));
    }

    fn member(&mut self, descriptor: ValueId, memref: &Shaped, member: i64) -> ValueId {
        let head = structure(&[pointer_into(memref), pointer_into(memref), self.target_info.index.clone()]);
        self.address(descriptor, &head, &[Known(0), Known(member)], false)
    }

    /// The address of a number of the layout: the offset, then the sizes, then the strides.
    fn number(&mut self, descriptor: ValueId, memref: &Shaped, position: Extent) -> ValueId {
        let first = self.member(descriptor, memref, OFFSET);
        self.address(first, &self.target_info.index.clone(), &[position], false)
    }

    /// The addresses of the size and the stride of `dim`.
    fn dimension(&mut self, unranked: Unranked, memref: &Shaped, dim: Extent) -> [ValueId; 2] {
        let size = self.add(dim, Known(1));
        let stride = self.add(size, Extent::Value(unranked.rank));
        [size, stride].map(|position| self.number(unranked.descriptor, memref, position))
    }

    fn load_index(&mut self, address: ValueId) -> ValueId {
        self.load(address, self.target_info.index.clone())
    }

    /// The pointer `ALLOCATED` or `ALIGNED` of any memref.
    pub(super) fn pointer_of(&mut self, source: Value<'_>, which: i64) -> ValueId {
        match self.lookup_mapped(source) {
            MappedValue::Buffer(buffer) => [buffer.allocated, buffer.aligned][which as usize],
            _ => {
                let unranked = self.unranked(source);
                let address = self.member(unranked.descriptor, shape(source), which);
                self.load(address, pointer_into(shape(source)))
            }
        }
    }

    pub(super) fn unranked_size(&mut self, source: Value<'_>, dim: Extent) -> ValueId {
        let unranked = self.unranked(source);
        let [size, _] = self.dimension(unranked, shape(source), dim);
        self.load_index(size)
    }

    fn descriptor_bytes(&mut self, rank: ValueId, memref: &Shaped) -> Extent {
        let null = self.state.builder.op(Llvm::Zero).value(pointer(0));
        let [_, end] = self.dimension(Unranked { rank, descriptor: null }, memref, Extent::Value(rank));
        Extent::Value(self.cast(Llvm::Ptrtoint, end, self.target_info.index.clone()))
    }

    fn new_descriptor(&mut self, rank: ValueId, result: Value<'_>) -> (Unranked, Extent) {
        let bytes = self.descriptor_bytes(rank, shape(result));
        let alignment = Some(self.target_info.descriptor_alignment());
        let request = StackRequest { element: Type::I8, count: bytes, pointer: pointer(0), alignment };
        (Unranked { rank, descriptor: self.allocate_stack(result, request) }, bytes)
    }

    /// A function returns the descriptor on the heap, since its own stack ends.
    pub(super) fn move_to_heap(&mut self, op: Op<'_>, source: Value<'_>) -> LegalizationResult<MappedValue> {
        let unranked = self.unranked(source);
        let bytes = self.descriptor_bytes(unranked.rank, shape(source));
        let size = self.index(bytes);
        let descriptor = self.runtime_value(op, "malloc", &[size], pointer(0))?;
        self.copy_bytes(descriptor, unranked.descriptor, bytes);
        Ok(MappedValue::Unranked(Unranked { descriptor, ..unranked }))
    }

    /// The caller takes a returned descriptor off the heap.
    pub(super) fn move_to_stack(
        &mut self,
        op: Op<'_>,
        returned: Unranked,
        result: Value<'_>,
    ) -> LegalizationResult<MappedValue> {
        let (copy, bytes) = self.new_descriptor(returned.rank, result);
        self.copy_bytes(copy.descriptor, returned.descriptor, bytes);
        self.call_runtime(op, "free", &[returned.descriptor], None)?;
        Ok(MappedValue::Unranked(copy))
    }

    /// A descriptor for the result of `op` with the pointers of its first operand, and nothing else yet.
    fn over_same_memory(&mut self, op: Op<'_>, rank: ValueId) -> Unranked {
        let memref = shape(op.result());
        let (new, _) = self.new_descriptor(rank, op.result());
        for which in [ALLOCATED, ALIGNED] {
            let pointer = self.pointer_of(op.operand(0), which);
            let pointer = self.cast(Llvm::Addrspacecast, pointer, pointer_into(memref));
            let address = self.member(new.descriptor, memref, which);
            self.store(pointer, address);
        }
        self.bind(op.result(), MappedValue::Unranked(new));
        new
    }

    pub(super) fn unranked_space_cast(&mut self, op: Op<'_>) {
        let old = self.unranked(op.operand(0));
        let new = self.over_same_memory(op, old.rank);
        let from = self.member(old.descriptor, shape(op.operand(0)), OFFSET);
        let to = self.member(new.descriptor, shape(op.result()), OFFSET);
        let lists = self.mul(Extent::Value(old.rank), Known(2));
        let count = self.add(lists, Known(1));
        let bytes = self.bytes_of(&Type::Index, count);
        self.copy_bytes(to, from, bytes);
    }

    /// Runs `body` for each dimension, the innermost first.
    fn each_dimension(
        &mut self,
        rank: ValueId,
        initial: &[ValueId],
        body: &mut impl FnMut(&mut Self, ValueId, &[ValueId]) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let last = self.with_int(Llvm::Sub, rank, 1);
        self.count_to("dim", rank, initial, &mut |converter, done, carried| {
            let dim = converter.binary(Llvm::Sub, last, done);
            body(converter, dim, carried)
        })
    }

    pub(super) fn reshape_to_unranked(&mut self, op: Op<'_>) {
        let (sizes, memref) = (self.buffer(op.operand(1)), shape(op.result()));
        let rank = self.index(sizes.layout.sizes[0]);
        let new = self.over_same_memory(op, rank);
        let (zero, offset) = (self.index_constant(0), self.member(new.descriptor, memref, OFFSET));
        self.store(zero, offset);
        let (one, listed) = (self.index_constant(1), self.target_info.convert(op.operand(1).ty().element()));
        self.each_dimension(rank, &[one], &mut |converter, dim, stride| {
            let position = sizes.layout.position(&[Extent::Value(dim)], converter);
            let address = converter.address(sizes.aligned, &listed, &[position], true);
            let size = converter.load(address, listed.clone());
            let size = converter.resize(Llvm::Sext, size, converter.target_info.index.clone());
            let places = converter.dimension(new, memref, Extent::Value(dim));
            places.into_iter().zip([size, stride[0]]).for_each(|(place, value)| converter.store(value, place));
            vec![converter.binary(Llvm::Mul, stride[0], size)]
        });
    }

    /// Copies element by element, finding each one's indices from its number.
    pub(super) fn copy_unranked(&mut self, op: Op<'_>) {
        let sides = [0, 1].map(|at| (self.unranked(op.operand(at)), shape(op.operand(at))));
        let ((source, memref), one) = (sides[0], self.index_constant(1));
        let count = self.each_dimension(source.rank, &[one], &mut |converter, dim, count| {
            let [size, _] = converter.dimension(source, memref, Extent::Value(dim));
            let size = converter.load_index(size);
            vec![converter.binary(Llvm::Mul, count[0], size)]
        });
        let offsets = sides.map(|(side, memref)| {
            let offset = self.member(side.descriptor, memref, OFFSET);
            self.load_index(offset)
        });
        let (bases, element) =
            ([0, 1].map(|at| self.pointer_of(op.operand(at), ALIGNED)), self.target_info.convert(&memref.element));
        self.count_to("copy", count[0], &[], &mut |converter, number, _| {
            let found = converter.each_dimension(
                source.rank,
                &[offsets[0], offsets[1], number],
                &mut |converter, dim, carried| {
                    let [size, _] = converter.dimension(source, memref, Extent::Value(dim));
                    let size = converter.load_index(size);
                    let index = converter.binary(Llvm::Urem, carried[2], size);
                    let [from, to] = [0, 1].map(|at| {
                        let [_, stride] = converter.dimension(sides[at].0, sides[at].1, Extent::Value(dim));
                        let stride = converter.load_index(stride);
                        let step = converter.binary(Llvm::Mul, index, stride);
                        converter.binary(Llvm::Add, carried[at], step)
                    });
                    vec![from, to, converter.binary(Llvm::Udiv, carried[2], size)]
                },
            );
            let [from, to] = [0, 1].map(|at| converter.address(bases[at], &element, &[Extent::Value(found[at])], true));
            let value = converter.load(from, element.clone());
            converter.store(value, to);
            vec![]
        });
    }
}
