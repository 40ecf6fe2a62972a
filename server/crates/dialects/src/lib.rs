//! The declarations of the core dialects' ops.

pub mod affine;
pub mod arith;
pub mod builtin;
pub mod casts;
pub mod cf;
pub mod dlti;
pub mod elementwise;
pub mod emitc;
pub mod enums;
pub mod func;
pub mod function_like;
pub mod gpu;
pub mod index;
pub mod literals;
pub mod llvm;
pub mod math;
pub mod memref;
mod removed_ops;
pub mod scf;
pub mod spirv;
mod switch_cases;
pub mod transform;
pub mod ub;

pub use affine::Affine;
pub use arith::Arith;
pub use builtin::Builtin;
pub use cf::Cf;
pub use emitc::EmitC;
pub use func::Func;
pub use gpu::Gpu;
pub use index::Index;
pub use llvm::Llvm;
pub use math::Math;
pub use memref::MemRef;
use mlir_lens_ir::definition::op;
use mlir_lens_ir::parametric::StaticDefinition;
use mlir_lens_ir::{Dialect, OpDefinition, Trait};
pub use removed_ops::REMOVED_OPS;
pub use scf::Scf;
pub use transform::Transform;
pub use ub::Ub;

/// The most common first.
pub static DIALECTS: &[&Dialect] = &[
    &arith::DIALECT,
    &memref::DIALECT,
    &scf::DIALECT,
    &func::DIALECT,
    &emitc::DIALECT,
    &affine::DIALECT,
    &cf::DIALECT,
    &math::DIALECT,
    &index::DIALECT,
    &ub::DIALECT,
    &builtin::DIALECT,
    &gpu::DIALECT,
    &llvm::DIALECT,
    &transform::DIALECT,
];

/// The types and attributes that are parsed into parameters, the most common first.
pub static PARAMETRICS: &[&StaticDefinition] = &[
    &llvm::types::POINTER,
    &llvm::types::STRUCT,
    &llvm::types::ARRAY,
    &llvm::types::VOID,
    &enums::ARITH_OVERFLOW,
    &enums::ARITH_FASTMATH,
    &enums::GPU_ADDRESS_SPACE,
    &enums::GPU_DIMENSION,
    &enums::INDEX_PREDICATE,
    &enums::LLVM_OVERFLOW,
    &enums::LLVM_FASTMATH,
    &enums::LLVM_LINKAGE,
    &enums::SPIRV_STORAGE_CLASS,
    &enums::VECTOR_KIND,
    &llvm::attributes::ZERO,
    &llvm::attributes::UNDEF,
    &llvm::attributes::POISON,
    &llvm::attributes::MEMORY_EFFECTS,
    &spirv::TARGET_ENV,
    &spirv::VCE,
    &spirv::RESOURCE_LIMITS,
    &spirv::ENTRY_POINT_ABI,
    &spirv::INTERFACE_VAR_ABI,
    &dlti::SPEC,
    &dlti::ENTRY,
    &dlti::FUNCTION_POINTER_ALIGNMENT,
];

/// The start of the definition of an op that has no side effects.
pub fn pure(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc).traits(&[Trait::Pure])
}
