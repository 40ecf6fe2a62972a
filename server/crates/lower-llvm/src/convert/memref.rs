//! `memref`: reading, writing and viewing.

use mlir_lens_dialects::{Llvm, MemRef};
use mlir_lens_ir::{Attr, Op, OpBuilder, Type, Value};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, MemRefQueries};
use mlir_lens_transforms::IndexMath;

use super::descriptor::Buffer;
use super::unranked::{ALIGNED, ALLOCATED};
use super::{Converter, MappedValue};
use crate::TARGET;
use crate::target_info::pointer_into;

fn is_ranked(memref: Value<'_>) -> bool {
    memref.ty().as_memref().is_some_and(|memref| memref.ranked)
}

/// Gives a load or a store the hints of `source`. Without one of its own, it gets `alignment`.
pub(super) fn with_hints<'b>(access: OpBuilder<'b>, source: Op<'_>, alignment: Option<i64>) -> OpBuilder<'b> {
    let alignment = source.int("alignment").or(alignment).map(|bytes| Attr::Int(bytes, Type::I64));
    access
        .optional_attr("alignment", alignment)
        .optional_attr("nontemporal", (source.int("nontemporal") == Some(1)).then_some(Attr::Unit))
}

impl<'e> MemRefQueries<'e> for Converter<'e> {
    fn get_layout(&mut self, memref: Value<'_>) -> Layout {
        self.buffer(memref).layout
    }
}

impl Converter<'_> {
    pub(super) fn memref(&mut self, op: Op<'_>, kind: MemRef) -> LegalizationResult {
        use MemRef::*;
        match kind {
            Alloc | Alloca => {
                let buffer = self.allocate(op, "dynamicSizes")?;
                self.bind_buffer(op.result(), buffer);
            }
            AllocaScope => self.with_own_stack(op, Self::inline_block),
            Realloc => self.realloc(op)?,
            Dealloc => self.free(op)?,
            Global => self.global(op)?,
            GetGlobal => self.get_global(op)?,
            Load => {
                let (address, ty) =
                    (self.element_address(op.operand(0), op.group("indices"), true), self.converted(op.result()));
                let value = with_hints(self.state.builder.op(Llvm::Load), op, None).operand(address).value(ty);
                self.replace_op(op, value)?;
            }
            Store => {
                let (value, address) =
                    (self.lookup_value(op.operand(0)), self.element_address(op.operand(1), op.group("indices"), true));
                with_hints(self.state.builder.op(Llvm::Store), op, None).operand(value).operand(address).build();
            }
            Copy if op.operands().all(is_ranked) => self.copy_contiguous(op),
            // The ranked side's descriptor goes on the stack, which a loop would otherwise fill.
            Copy if op.operands().any(is_ranked) => self.with_own_stack(op, Self::copy_unranked),
            Copy => self.copy_unranked(op),
            Dim if is_ranked(op.operand(0)) => self.convert_dim(op)?,
            Dim => {
                let dim = self.extent_of(op.operand(1));
                let size = self.unranked_size(op.operand(0), dim);
                self.replace_op(op, size)?;
            }
            Rank => {
                let rank = match self.lookup_mapped(op.operand(0)) {
                    MappedValue::Buffer(buffer) => self.index_constant(buffer.layout.sizes.len() as i64),
                    _ => self.unranked(op.operand(0)).rank,
                };
                self.replace_op(op, rank)?;
            }
            ExtractAlignedPointerAsIndex => {
                let pointer = self.pointer_of(op.operand(0), ALIGNED);
                let address = self.cast(Llvm::Ptrtoint, pointer, self.target_info.index.clone());
                self.replace_op(op, address)?;
            }
            ExtractStridedMetadata => self.metadata(op)?,
            Cast if is_ranked(op.operand(0)) && !is_ranked(op.result()) => self.cast_to_unranked(op),
            Cast if !is_ranked(op.result()) => {
                let unranked = self.unranked(op.operand(0));
                self.bind(op.result(), MappedValue::Unranked(unranked));
            }
            Cast if !is_ranked(op.operand(0)) => {
                let address = self.unranked(op.operand(0)).descriptor;
                let descriptor = self.load(address, self.converted(op.result()));
                self.replace_op(op, descriptor)?;
            }
            MemorySpaceCast if !is_ranked(op.result()) => self.unranked_space_cast(op),
            Reshape if !is_ranked(op.result()) => self.reshape_to_unranked(op),
            View => self.byte_view(op)?,
            AssumeAlignment | Cast | CollapseShape | ExpandShape | MemorySpaceCast | ReinterpretCast | Subview
            | Transpose => self.view(op)?,
            AtomicRmw | GenericAtomicRmw => self.atomic(op)?,
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        }
        Ok(())
    }

    fn copy_contiguous(&mut self, op: Op<'_>) {
        let sizes = self.buffer(op.operand(0)).layout.sizes;
        let count = self.product(&sizes);
        let bytes = self.bytes_of(op.operand(0).ty().element(), count);
        let [from, to] = [0, 1].map(|at| self.element_address(op.operand(at), std::iter::empty(), false));
        self.copy_bytes(to, from, bytes);
    }

    fn view(&mut self, op: Op<'_>) -> LegalizationResult {
        // Only a `reinterpret_cast` may have an unranked source, whose layout it ignores.
        let source = if is_ranked(op.operand(0)) { self.buffer(op.operand(0)).layout } else { Layout::scalar() };
        let layout = source.viewed_by(op, TARGET, self)?;
        let memref = op.result().ty().as_memref().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let [allocated, aligned] = [ALLOCATED, ALIGNED].map(|which| {
            let pointer = self.pointer_of(op.operand(0), which);
            self.cast(Llvm::Addrspacecast, pointer, pointer_into(memref))
        });
        self.bind_buffer(op.result(), Buffer { allocated, aligned, layout });
        Ok(())
    }

    fn byte_view(&mut self, op: Op<'_>) -> LegalizationResult {
        let layout =
            Layout::of_allocation(op, "sizes", self).ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let allocated = self.pointer_of(op.operand(0), ALLOCATED);
        let aligned = self.element_address(op.operand(0), [op.operand(1)].into_iter(), false);
        self.bind_buffer(op.result(), Buffer { allocated, aligned, layout });
        Ok(())
    }

    fn metadata(&mut self, op: Op<'_>) -> LegalizationResult {
        let Buffer { allocated, aligned, layout } = self.buffer(op.operand(0));
        self.bind_buffer(op.result(), Buffer { allocated, aligned, layout: Layout::scalar() });
        self.map_layout_results(op, &layout)
    }
}
