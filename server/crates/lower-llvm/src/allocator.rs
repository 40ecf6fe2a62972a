//! The three ways to allocate, and which of them an op gets.

use mlir_lens_dialects::{MemRef, function_like};
use mlir_lens_ir::{Attrs, DYNAMIC, Op, Trait};

use crate::{Options, TargetInfo};

/// What `aligned_alloc` is asked for at least, when the op does not say.
const LEAST_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocator {
    /// It asks for more, and rounds the pointer up.
    Malloc,
    /// It rounds the size up.
    AlignedAlloc,
    Alloca,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub allocator: Allocator,
    /// The function or instruction that gives the memory.
    pub function: &'static str,
    /// Nothing if the allocator's own alignment will do.
    pub alignment: Option<i64>,
    /// Whether the elements are known to take a multiple of the alignment.
    pub fills_alignment: bool,
}

pub(crate) fn passes_bare_pointers(function: &Attrs, options: &Options) -> bool {
    options.bare_ptr || function.has("llvm.bareptr")
}

impl Allocation {
    /// How `op` allocates, if it is a `memref.alloc`, `alloca` or `realloc`.
    pub fn of(op: Op<'_>, target_info: &TargetInfo, options: &Options) -> Option<Allocation> {
        let kind = op.kind().filter(|kind| matches!(kind, MemRef::Alloc | MemRef::Alloca | MemRef::Realloc))?;
        let (memref, asked) = (op.result().ty().as_memref()?, op.int("alignment").filter(|&bytes| bytes > 0));
        let element = &memref.element;
        let natural = (target_info.nominal_bytes(element) as u64).next_power_of_two();
        let is_scalar = element.is_signless_or_index() || element.is_float();
        // `malloc` aligns a descriptor to its own size, as MLIR does, though that is no power of two.
        let whole = if element.as_memref().is_some() { target_info.nominal_bytes(element) } else { natural as i64 };
        let needed = asked.or((!is_scalar).then_some(whole));
        // A bare pointer is both read through and freed, so it cannot be one that was rounded up.
        let may_be_returned_bare =
            op.ancestors().find(|outer| outer.has_trait(Trait::Function)).is_some_and(|function| {
                let results = function_like::function_type(function.attrs()).into_iter().flat_map(|ty| &ty.results);
                passes_bare_pointers(&function, options) && results.into_iter().any(|ty| ty.as_memref().is_some())
            });
        let (allocator, alignment) = match kind {
            MemRef::Alloca => (Allocator::Alloca, asked),
            _ if options.aligned_alloc || (may_be_returned_bare && needed.is_some()) => {
                (Allocator::AlignedAlloc, asked.or(Some(natural.max(LEAST_ALIGNMENT) as i64)))
            }
            _ => (Allocator::Malloc, needed),
        };
        let sizes = memref.dims.iter().filter(|&&size| size != DYNAMIC && memref.layout.is_none());
        let factor =
            target_info.certain_bytes(element).map(|bytes| sizes.fold(bytes, |all, &size| all.wrapping_mul(size)));
        let fills_alignment = factor.zip(alignment).is_some_and(|(factor, alignment)| factor % alignment == 0);
        let function = match allocator {
            Allocator::Malloc => target_info.profile.allocator.alloc,
            Allocator::AlignedAlloc => target_info.profile.allocator.aligned_alloc,
            Allocator::Alloca => "alloca",
        };
        Some(Allocation { allocator, function, alignment, fills_alignment })
    }

    /// How many bytes are asked for, to hold `bytes` of elements.
    pub fn requested(self, bytes: i64) -> Option<i64> {
        match (self.allocator, self.alignment) {
            (Allocator::Malloc, Some(alignment)) => bytes.checked_add(alignment),
            (Allocator::AlignedAlloc, Some(alignment)) => {
                Some(bytes.checked_add(alignment - 1)? / alignment * alignment)
            }
            _ => Some(bytes),
        }
    }
}
