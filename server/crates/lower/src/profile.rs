//! The properties of the target machine that a conversion depends on.

use mlir_lens_ir::Type;

use crate::ModuleContext;
use crate::dlti::get_index_bits;

/// The width of `index` and of a pointer where nothing states one, as in MLIR.
const DEFAULT_BITS: u32 = 64;

/// The functions that manage heap buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapAllocator {
    pub alloc: &'static str,
    pub aligned_alloc: &'static str,
    /// Without one, a buffer is resized by allocating, copying and freeing.
    pub realloc: Option<&'static str>,
    pub free: &'static str,
}

impl HeapAllocator {
    pub const LIBC: Self =
        Self { alloc: "malloc", aligned_alloc: "aligned_alloc", realloc: Some("realloc"), free: "free" };
    /// The hooks of MLIR's `use-generic-functions`, which the user's runtime defines.
    pub const GENERIC: Self = Self {
        alloc: "_mlir_memref_to_llvm_alloc",
        aligned_alloc: "_mlir_memref_to_llvm_aligned_alloc",
        realloc: None,
        free: "_mlir_memref_to_llvm_free",
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetProfile {
    pub index_bits: u32,
    /// Whether the settings, the module or the target state `index_bits`. C is otherwise written for any `size_t`.
    pub is_index_width_stated: bool,
    pub pointer_bits: u32,
    /// A target without a heap never calls it.
    pub allocator: HeapAllocator,
}

impl TargetProfile {
    pub const DEFAULT: Self = Self {
        index_bits: DEFAULT_BITS,
        is_index_width_stated: false,
        pointer_bits: DEFAULT_BITS,
        allocator: HeapAllocator::LIBC,
    };

    /// The default profile with the `index` width of the setting `index_bitwidth`, or else of the enclosing modules.
    pub fn resolve(index_bitwidth: Option<u32>, module_context: &dyn ModuleContext) -> Self {
        match index_bitwidth.or_else(|| get_index_bits(module_context)) {
            Some(index_bits) => Self { index_bits, is_index_width_stated: true, ..Self::DEFAULT },
            None => Self::DEFAULT,
        }
    }

    pub fn get_stated_index_bits(&self) -> Option<u32> {
        self.is_index_width_stated.then_some(self.index_bits)
    }

    /// The width of the integer, float or index type `ty`.
    pub fn get_width(&self, ty: &Type) -> u32 {
        ty.width().unwrap_or(self.index_bits)
    }
}
