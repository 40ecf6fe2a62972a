//! `memref`: the sizes of buffers, and the heap.

use mlir_lens_dialects::EmitC;
use mlir_lens_export_c::SizeWidth;
use mlir_lens_ir::{Op, Shaped, Type, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{LegalizationError, LegalizationResult};
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;
use super::buffer::Access;
use super::emit::void_pointer;
use crate::TARGET;

/// The alignment that `op` asks for, unless its elements have that anyway.
pub(super) fn extra_alignment(op: Op<'_>, element: &Type) -> Option<i64> {
    op.int("alignment").filter(|&alignment| alignment > i64::from(element.width().unwrap_or(SizeWidth::MIN_BITS) / 8))
}

impl Converter<'_> {
    pub(super) fn bytes_of(&mut self, element: &Type, count: Extent) -> ValueId {
        let size = Extent::Value(self.size_of(element));
        let bytes = self.mul(size, count);
        self.index(bytes)
    }

    /// The result's type and layout.
    pub(super) fn plan_allocation<'a>(&mut self, op: Op<'a>, sizes: &str) -> LegalizationResult<(&'a Shaped, Layout)> {
        let memref = op.result().ty().as_memref().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        Ok((memref, Layout::to_allocate(op, sizes, TARGET, self)?))
    }

    pub(super) fn buffer_bytes(&mut self, memref: &Shaped, layout: &Layout) -> ValueId {
        let count = layout.capacity(memref, self);
        self.bytes_of(&memref.element, count)
    }

    /// `value` rounded up to a multiple of `alignment`.
    pub(super) fn round_up(&mut self, value: ValueId, alignment: i64) -> ValueId {
        let bumped = self.with_int(EmitC::Add, value, alignment - 1);
        let multiples = self.with_int(EmitC::Div, bumped, alignment);
        self.with_int(EmitC::Mul, multiples, alignment)
    }

    fn heap_memory(&mut self, op: Op<'_>, element: &Type, bytes: ValueId) -> ValueId {
        self.include("stdlib.h");
        let memory = match op.int("alignment").filter(|&alignment| alignment > 0) {
            None => self.call_for(self.profile.allocator.alloc, &[bytes], void_pointer()),
            Some(alignment) => {
                // Some C libraries take nothing below the size of a pointer.
                let alignment = alignment.max(8);
                let arguments = [self.int(alignment, Type::Index), self.round_up(bytes, alignment)];
                self.call_for(self.profile.allocator.aligned_alloc, &arguments, void_pointer())
            }
        };
        self.cast(memory, Type::ptr(element.clone()))
    }

    pub(super) fn free(&mut self, pointer: ValueId) {
        self.include("stdlib.h");
        self.call_opaque(self.profile.allocator.free, &[pointer], None);
    }

    pub(super) fn alloc(&mut self, op: Op<'_>) -> LegalizationResult {
        let (memref, layout) = self.plan_allocation(op, "dynamicSizes")?;
        let bytes = self.buffer_bytes(memref, &layout);
        let base = self.heap_memory(op, &memref.element, bytes);
        self.bind_buffer(op.result(), base, layout, Access::Direct);
        Ok(())
    }

    pub(super) fn dealloc(&mut self, op: Op<'_>) -> LegalizationResult {
        let buffer = self.buffer(op.operand(0));
        let pointer = self.pointer(&buffer);
        self.free(pointer);
        Ok(())
    }

    pub(super) fn realloc(&mut self, op: Op<'_>) -> LegalizationResult {
        let (memref, layout) = self.plan_allocation(op, "dynamicResultSize")?;
        let old = self.buffer(op.operand(0));
        let (old_pointer, bytes) = (self.pointer(&old), self.buffer_bytes(memref, &layout));
        let base = if let Some(realloc) = self.profile.allocator.realloc.filter(|_| !op.has("alignment")) {
            self.include("stdlib.h");
            let memory = self.call_for(realloc, &[old_pointer, bytes], void_pointer());
            self.cast(memory, Type::ptr(memref.element.clone()))
        } else {
            let new_pointer = self.heap_memory(op, &memref.element, bytes);
            let (old_size, new_size) = (self.index(old.layout.sizes[0]), self.index(layout.sizes[0]));
            let grows = self.compare("lt", old_size, new_size);
            let kept = Extent::Value(self.conditional(grows, old_size, new_size));
            let kept_bytes = self.bytes_of(&memref.element, kept);
            self.copy_bytes(new_pointer, old_pointer, kept_bytes);
            self.free(old_pointer);
            new_pointer
        };
        self.bind_buffer(op.result(), base, layout, Access::Direct);
        Ok(())
    }

    pub(super) fn align_next_declaration(&mut self, alignment: Option<i64>) {
        if let Some(alignment) = alignment {
            self.include("stdalign.h");
            self.verbatim(&format!("alignas({alignment})"), &[]);
        }
    }
}
