//! The enum and flag attributes of the built-in dialects.

use std::sync::LazyLock;

use mlir_lens_ir::parametric::{StaticDefinition, define_bare_keyword, define_flags, define_keyword};

pub static ARITH_OVERFLOW: StaticDefinition =
    LazyLock::new(|| define_flags("#arith.overflow", "The kinds of overflow that make the result poison."));
pub static ARITH_FASTMATH: StaticDefinition =
    LazyLock::new(|| define_flags("#arith.fastmath", "The floating-point assumptions that optimizations may make."));
pub static GPU_ADDRESS_SPACE: StaticDefinition =
    LazyLock::new(|| define_keyword("#gpu.address_space", "A memory space: `global`, `workgroup` or `private`."));
pub static GPU_DIMENSION: StaticDefinition =
    LazyLock::new(|| define_bare_keyword("#gpu.dim", "A dimension of the launch grid."));
pub static INDEX_PREDICATE: StaticDefinition =
    LazyLock::new(|| define_bare_keyword("#index.cmp_predicate", "The predicate of `index.cmp`."));
pub static LLVM_OVERFLOW: StaticDefinition =
    LazyLock::new(|| define_flags("#llvm.overflow", "The kinds of overflow that make the result poison."));
pub static LLVM_FASTMATH: StaticDefinition =
    LazyLock::new(|| define_flags("#llvm.fastmath", "The floating-point assumptions that optimizations may make."));
pub static LLVM_LINKAGE: StaticDefinition =
    LazyLock::new(|| define_keyword("#llvm.linkage", "The linkage of a function or global variable."));
pub static SPIRV_STORAGE_CLASS: StaticDefinition =
    LazyLock::new(|| define_keyword("#spirv.storage_class", "The storage class of a memref."));
pub static VECTOR_KIND: StaticDefinition =
    LazyLock::new(|| define_keyword("#vector.kind", "The operation that a reduction combines elements with."));
