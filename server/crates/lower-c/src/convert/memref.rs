//! `memref`: reading, writing and viewing.

use mlir_lens_dialects::MemRef;
use mlir_lens_ir::{Op, Type, Value, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, MemRefQueries};
use mlir_lens_transforms::IndexMath;

use super::buffer::{Access, Buffer};
use super::emit::void_pointer;
use super::types::component_types;
use super::unranked::is_unranked;
use super::{Converter, MappedValue};
use crate::TARGET;

impl<'e> MemRefQueries<'e> for Converter<'e> {
    fn get_layout(&mut self, memref: Value<'_>) -> Layout {
        self.buffer(memref).layout
    }
}

impl Converter<'_> {
    pub(super) fn memref(&mut self, op: Op<'_>, kind: MemRef) -> LegalizationResult {
        use MemRef::*;
        match kind {
            _ if kind != AllocaScope && op.operand_types().chain(op.result_types()).any(is_unranked) => {
                self.convert_unranked(op, kind)
            }
            Alloc => self.alloc(op),
            Alloca => self.alloca(op),
            AllocaScope => self.alloca_scope(op),
            Realloc => self.realloc(op),
            Dealloc => self.dealloc(op),
            Global => self.global(op),
            GetGlobal => self.get_global(op),
            Load => self.load_element(op),
            Store => self.store_element(op),
            Copy => self.copy_contiguous(op),
            Dim => self.convert_dim(op),
            View => self.byte_view(op),
            ExtractStridedMetadata => self.metadata(op),
            ExtractAlignedPointerAsIndex => {
                let buffer = self.buffer(op.operand(0));
                let pointer = self.pointer(&buffer);
                let address = self.cast(pointer, Type::Index);
                self.replace_op(op, address)
            }
            AssumeAlignment | Cast | CollapseShape | ExpandShape | MemorySpaceCast | ReinterpretCast | Subview
            | Transpose => self.view(op),
            AtomicRmw | GenericAtomicRmw => {
                Err(LegalizationError::new(op, TARGET, "C's atomics need memory that was declared atomic")
                    .with_help("lower to LLVM IR instead"))
            }
            _ => Err(LegalizationError::unsupported_op(op, TARGET)),
        }
    }

    /// Stands for a poison memref.
    pub(super) fn null_memref(&mut self, op: Op<'_>) -> LegalizationResult {
        if is_unranked(op.result().ty()) {
            let (rank, null) = (self.int(0, Type::Index), self.c_constant("NULL", void_pointer()));
            let value = self.load_unranked(rank, null);
            return self.replace_op(op, value);
        }
        let types = component_types(op.result().ty());
        let mut components = vec![self.int(0, Type::Index); types.len()];
        // A bare `NULL` has no element type to subscript.
        let (pointer, null) =
            (self.variable(types[0].clone(), op.result().name()), self.c_constant("NULL", types[0].clone()));
        self.assign(pointer, null);
        components[0] = self.load(pointer);
        let mapped = self.assemble(op.result().ty(), &components);
        self.bind(op.result(), mapped);
        Ok(())
    }

    fn load_element(&mut self, op: Op<'_>) -> LegalizationResult {
        let buffer = self.buffer(op.operand(0));
        let mut place = self.element(&buffer, &op.group("indices").collect::<Vec<_>>(), false);
        if buffer.access == Access::Bytewise {
            let copy = self.variable(op.result().ty().clone(), "");
            self.copy_place(copy, place, op.result().ty());
            place = copy;
        }
        let value = self.load(place);
        self.replace_op(op, value)
    }

    fn store_element(&mut self, op: Op<'_>) -> LegalizationResult {
        let (value, buffer) = (self.lookup_value(op.operand(0)), self.buffer(op.operand(1)));
        let place = self.element(&buffer, &op.group("indices").collect::<Vec<_>>(), true);
        if buffer.access == Access::Bytewise {
            let copy = self.variable_of(value);
            self.copy_place(place, copy, op.operand(0).ty());
        } else {
            self.assign(place, value);
        }
        Ok(())
    }

    /// Copies the bytes of one `ty` between lvalues.
    pub(super) fn copy_place(&mut self, target: ValueId, source: ValueId, ty: &Type) {
        let (target, source, bytes) = (self.address_of(target), self.address_of(source), self.size_of(ty));
        self.copy_bytes(target, source, bytes);
    }

    fn copy_contiguous(&mut self, op: Op<'_>) -> LegalizationResult {
        let (source, target) = (self.buffer(op.operand(0)), self.buffer(op.operand(1)));
        let count = self.product(&source.layout.sizes);
        let bytes = self.bytes_of(op.operand(0).ty().element(), count);
        let (to, from) = (self.first_element(&target), self.first_element(&source));
        // Two views of one buffer may be the same memory, which memcpy does not allow.
        let is_own_buffer = |at| {
            op.operand(at).defining_op().is_some_and(|it| matches!(it.kind(), Some(MemRef::Alloc | MemRef::Alloca)))
        };
        let are_distinct = is_own_buffer(0) && is_own_buffer(1) && op.operand(0) != op.operand(1);
        self.include("string.h");
        self.call_opaque(if are_distinct { "memcpy" } else { "memmove" }, &[to, from, bytes], None);
        Ok(())
    }

    fn view(&mut self, op: Op<'_>) -> LegalizationResult {
        let source = self.buffer(op.operand(0));
        let layout = source.layout.viewed_by(op, TARGET, self)?;
        let mut view = Buffer { layout, ..source };
        if !self.is_whole(&view) && matches!(self.state.builder.ty(view.base), Type::Array(array) if array.rank() > 1) {
            let access = if view.is_constant() { Access::Direct } else { view.access.clone() };
            view = Buffer { base: self.pointer(&view), access, ..view };
        }
        self.bind(op.result(), MappedValue::Buffer(Box::new(view)));
        Ok(())
    }

    fn byte_view(&mut self, op: Op<'_>) -> LegalizationResult {
        let layout =
            Layout::of_allocation(op, "sizes", self).ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let bytes = self.buffer(op.operand(0));
        let (start, shift) = (self.first_element(&bytes), self.extent_of(op.operand(1)));
        let start = self.advance(start, shift);
        let element = op.result().ty().element();
        if *element == Type::I8 {
            self.bind_buffer(op.result(), start, layout, Access::Direct);
            return Ok(());
        }
        let untyped = self.cast(start, void_pointer());
        let base = self.cast(untyped, Type::ptr(element.clone()));
        self.bind_buffer(op.result(), base, layout, Access::Bytewise);
        Ok(())
    }

    fn metadata(&mut self, op: Op<'_>) -> LegalizationResult {
        let buffer = self.buffer(op.operand(0));
        let base = self.pointer(&buffer);
        let access = if buffer.access == Access::Bytewise { Access::Bytewise } else { Access::Direct };
        self.bind_buffer(op.result(), base, Layout::scalar(), access);
        self.map_layout_results(op, &buffer.layout)
    }
}
