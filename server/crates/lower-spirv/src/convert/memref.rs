//! `memref`: reading, writing and viewing.

use mlir_lens_dialects::MemRef;
use mlir_lens_ir::{Op, Type, Value, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, MemRefQueries};
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;
use super::buffer::Buffer;
use super::integers::Sign;
use super::types::bits_of;
use crate::ops::Spirv;
use crate::{StorageClass, TARGET};

fn unknown_size(op: Op<'_>) -> LegalizationError {
    LegalizationError::new(op, TARGET, "a dynamic size of a buffer is not passed to a kernel")
        .with_help("pass the size as an argument of its own")
}

impl<'e> MemRefQueries<'e> for Converter<'e> {
    fn get_layout(&mut self, memref: Value<'_>) -> Layout {
        self.buffer(memref).layout
    }

    /// Fails if only the host knows `extent`.
    fn materialize_extent(&mut self, op: Op<'_>, extent: Extent) -> LegalizationResult<ValueId> {
        Some(self.index(extent)).filter(|value| !self.unknowable.contains(value)).ok_or_else(|| unknown_size(op))
    }
}

impl Converter<'_> {
    pub(super) fn memref(&mut self, op: Op<'_>, kind: MemRef) -> LegalizationResult {
        use MemRef::*;
        match kind {
            Alloc | Alloca => self.allocation(op),
            AllocaScope => {
                self.inline_block(op);
                Ok(())
            }
            Dealloc => self.dealloc(op),
            GetGlobal => self.get_global(op),
            Load => {
                let buffer = self.buffer(op.operand(0));
                let position = self.position(&buffer, op.group("indices"));
                let value = self.read(&buffer, position, op.result().ty());
                self.replace_op(op, value)
            }
            Store => {
                let (value, buffer) = (self.lookup_value(op.operand(0)), self.writable(op, 1)?);
                let position = self.position(&buffer, op.group("indices"));
                self.write(&buffer, position, value, op.operand(0).ty());
                Ok(())
            }
            Copy => self.copy_contiguous(op),
            Dim => self.convert_dim(op),
            ExtractStridedMetadata => self.metadata(op),
            AssumeAlignment | Cast | CollapseShape | ExpandShape | ReinterpretCast | Subview | Transpose => {
                self.view(op)
            }
            MemorySpaceCast => {
                let source = self.buffer(op.operand(0));
                if self.class_of(op.result().ty()) != Ok(source.storage.class) {
                    return Err(LegalizationError::new(op, TARGET, "a buffer stays in its storage class")
                        .with_help("use memref.copy"));
                }
                self.bind_buffer(op.result(), source);
                Ok(())
            }
            AtomicRmw | GenericAtomicRmw => self.atomic(op),
            Realloc => Err(LegalizationError::new(op, TARGET, "a kernel has no heap")
                .with_help("reserve the largest size from the start")),
            View => Err(LegalizationError::new(op, TARGET, "a buffer has one element type")
                .with_help("use a buffer for each type")),
            _ => Err(LegalizationError::unsupported_op(op, TARGET)),
        }
    }

    /// The buffer that is operand `at` of `op`, which writes to it.
    pub(super) fn writable(&mut self, op: Op<'_>, at: usize) -> LegalizationResult<Buffer> {
        let buffer = self.buffer(op.operand(at));
        match buffer.storage.class {
            class @ (StorageClass::Uniform | StorageClass::UniformConstant) => {
                Err(LegalizationError::new(op, TARGET, format_args!("{class:?} storage is only read")))
            }
            _ => {
                let address =
                    self.state.builder.body.value(buffer.root).defining_op().filter(|it| it.is(Spirv::AddressOf));
                self.lowered.written_buffers.extend(address.map(|it| it.text("variable").into()));
                Ok(buffer)
            }
        }
    }

    /// The element of the source type `ty` in `cell`, where it is `shift` bits up if it is packed.
    pub(super) fn unpack(&mut self, cell: ValueId, shift: Option<ValueId>, ty: &Type) -> ValueId {
        let bits = shift.map_or(cell, |shift| self.apply(Spirv::ShiftRightLogical, &[cell, shift]));
        if *self.state.builder.ty(bits) == self.convert(ty) { bits } else { self.contain(bits, ty, Sign::Unsigned) }
    }

    /// The bits that `value` of the source type `ty` has in its cell.
    pub(super) fn pack(&mut self, buffer: &Buffer, value: ValueId, shift: Option<ValueId>, ty: &Type) -> ValueId {
        if shift.is_none() && (bits_of(ty) > 1 || *buffer.storage.cell.element() == Type::I1) {
            return value;
        }
        let bits = self.extend(value, ty, Sign::Unsigned);
        let bits = self.cast(Spirv::UConvert, bits, &buffer.storage.cell);
        shift.map_or(bits, |shift| self.apply(Spirv::ShiftLeftLogical, &[bits, shift]))
    }

    /// The bits of a cell that do not belong to the element `shift` bits up.
    pub(super) fn neighbours(&mut self, buffer: &Buffer, shift: ValueId) -> ValueId {
        let own = self.word((1 << buffer.storage.packed_bits.unwrap_or(0)) - 1);
        let own = self.apply(Spirv::ShiftLeftLogical, &[own, shift]);
        self.with_int(Spirv::BitwiseXor, own, -1)
    }

    pub(super) fn read(&mut self, buffer: &Buffer, position: Extent, ty: &Type) -> ValueId {
        let (pointer, shift) = self.locate(buffer, position);
        let cell = self.load(pointer);
        self.unpack(cell, shift, ty)
    }

    pub(super) fn write(&mut self, buffer: &Buffer, position: Extent, value: ValueId, ty: &Type) {
        let (pointer, shift) = self.locate(buffer, position);
        let bits = self.pack(buffer, value, shift, ty);
        let Some(shift) = shift else { return self.store(pointer, bits) };
        // Other invocations may be writing the rest of the cell.
        let neighbours = self.neighbours(buffer, shift);
        for (kind, operand) in [(Spirv::AtomicAnd, neighbours), (Spirv::AtomicOr, bits)] {
            self.atomically(kind, buffer, &[pointer, operand], false);
        }
    }

    fn copy_contiguous(&mut self, op: Op<'_>) -> LegalizationResult {
        let (source, target, element) =
            (self.buffer(op.operand(0)), self.writable(op, 1)?, op.operand(0).ty().element());
        let counts = [&source, &target].map(|buffer| self.product(&buffer.layout.sizes));
        let count = self.materialize_extent(op, counts[0]).or_else(|_| self.materialize_extent(op, counts[1]))?;
        let bounds = [self.word(0), count, self.word(1)];
        self.counted_loop("slt", &Type::Index, bounds, false, &[], &mut |converter, counter, _| {
            let [from, to] =
                [&source, &target].map(|buffer| converter.add(buffer.layout.offset, Extent::Value(counter)));
            let value = converter.read(&source, from, element);
            converter.write(&target, to, value, element);
            vec![]
        });
        Ok(())
    }

    fn view(&mut self, op: Op<'_>) -> LegalizationResult {
        let source = self.buffer(op.operand(0));
        let layout = source.layout.viewed_by(op, TARGET, self)?;
        for &extent in layout.strides.iter().chain([&layout.offset]) {
            self.materialize_extent(op, extent)?;
        }
        self.bind_buffer(op.result(), Buffer { layout, ..source });
        Ok(())
    }

    fn metadata(&mut self, op: Op<'_>) -> LegalizationResult {
        let buffer = self.buffer(op.operand(0));
        let layout = buffer.layout.clone();
        self.bind_buffer(op.result(), Buffer { layout: Layout::scalar(), ..buffer });
        self.map_layout_results(op, &layout)
    }
}
