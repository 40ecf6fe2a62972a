//! `memref`: the stack and the heap.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::types::pointer;
use mlir_lens_ir::{Op, Type, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{LegalizationError, LegalizationResult};
use mlir_lens_transforms::{Extent, IndexMath};

use Extent::Known;

use super::Converter;
use super::descriptor::Buffer;
use super::stack::StackRequest;
use super::unranked::ALLOCATED;
use crate::target_info::pointer_into;
use crate::{Allocation, Allocator, TARGET};

impl Converter<'_> {
    /// The buffer that `op` makes, whose dynamic sizes are in the group `sizes`.
    pub(super) fn allocate(&mut self, op: Op<'_>, sizes: &str) -> LegalizationResult<Buffer> {
        let plan = Allocation::of(op, &self.target_info, self.options).zip(op.result().ty().as_memref());
        let (plan, memref) = plan.ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let layout = Layout::to_allocate(op, sizes, TARGET, self)?;
        let count = layout.capacity(memref, self);
        if plan.allocator == Allocator::Alloca {
            let element = self.target_info.convert(&memref.element);
            let request = StackRequest { element, count, pointer: pointer_into(memref), alignment: plan.alignment };
            let memory = self.allocate_stack(op.result(), request);
            return Ok(Buffer { allocated: memory, aligned: memory, layout });
        }
        let (bytes, alignment) = (self.bytes_of(&memref.element, count), plan.alignment.unwrap_or(1));
        // As in MLIR, `malloc` aligns an element that is no scalar to its size, which only the layout may know.
        let rounding = plan.alignment.filter(|_| plan.allocator == Allocator::Malloc).map(|alignment| {
            if op.int("alignment") > Some(0) { Known(alignment) } else { self.bytes_of(&memref.element, Known(1)) }
        });
        let size = match bytes {
            Known(bytes) => {
                let limit = u64::MAX >> 64u32.saturating_sub(self.target_info.profile.index_bits);
                let size = plan.requested(bytes).filter(|&size| size >= 0 && size as u64 <= limit);
                let cause = || format!("its size in bytes does not fit an index, which is {}", self.target_info.index);
                self.index_constant(size.ok_or_else(|| LegalizationError::new(op, TARGET, cause()))?)
            }
            Extent::Value(bytes) if plan.alignment.is_none() => bytes,
            Extent::Value(bytes) if let Some(slack) = rounding => {
                let slack = self.index(slack);
                self.emit_add(bytes, slack)
            }
            Extent::Value(bytes) if plan.fills_alignment => bytes,
            Extent::Value(bytes) => self.round_up(bytes, Known(alignment)),
        };
        let boundary = (plan.allocator == Allocator::AlignedAlloc).then(|| self.index_constant(alignment));
        let arguments: Vec<_> = boundary.into_iter().chain([size]).collect();
        let memory = self.runtime_value(op, plan.function, &arguments, pointer(0))?;
        let allocated = self.cast(Llvm::Addrspacecast, memory, pointer_into(memref));
        let mut aligned = allocated;
        if let Some(alignment) = rounding {
            // An index may be too narrow for an address.
            let address = self.cast(Llvm::Ptrtoint, allocated, Type::int(self.target_info.profile.pointer_bits));
            let address = self.round_up(address, alignment);
            aligned = self.cast(Llvm::Inttoptr, address, pointer_into(memref));
        }
        Ok(Buffer { allocated, aligned, layout })
    }

    fn round_up(&mut self, value: ValueId, alignment: Extent) -> ValueId {
        let [alignment, slack] = [alignment, self.add(alignment, Known(-1))].map(|extent| match extent {
            Known(number) => self.int(number, &self.ty(value)),
            Extent::Value(number) => self.resize(Llvm::Zext, number, self.ty(value)),
        });
        let bumped = self.binary(Llvm::Add, value, slack);
        self.state.builder.suggest_name(bumped, "bumped");
        let excess = self.binary(Llvm::Urem, bumped, alignment);
        self.binary(Llvm::Sub, bumped, excess)
    }

    /// Frees the first operand of `op`.
    pub(super) fn free(&mut self, op: Op<'_>) -> LegalizationResult {
        let allocated = self.pointer_of(op.operand(0), ALLOCATED);
        let allocated = self.cast(Llvm::Addrspacecast, allocated, pointer(0));
        self.call_runtime(op, self.target_info.profile.allocator.free, &[allocated], None).map(drop)
    }

    pub(super) fn realloc(&mut self, op: Op<'_>) -> LegalizationResult {
        let (old, new) = (self.buffer(op.operand(0)), self.allocate(op, "dynamicResultSize")?);
        let kept = match (old.layout.sizes[0], new.layout.sizes[0]) {
            (Extent::Known(old), Extent::Known(new)) => Extent::Known(old.min(new)),
            (old, new) => {
                let (sizes, index) = ([self.index(old), self.index(new)], self.target_info.index.clone());
                Extent::Value(self.intrinsic("umin", &[&index], &sizes).value(index.clone()))
            }
        };
        let bytes = self.bytes_of(op.result().ty().element(), kept);
        self.copy_bytes(new.aligned, old.aligned, bytes);
        self.bind_buffer(op.result(), new);
        self.free(op)
    }
}
