//! Which ops MLIR 22's patterns for each dialect convert. That is fewer than our own lowering does.

use mlir_lens_dialects::MemRef;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::{Op, Type};

/// The dialects whose patterns we can apply.
pub(super) const DIALECTS: [&str; 8] = ["arith", "cf", "func", "index", "math", "memref", "ub", "vector"];

/// Ops that another pass must expand first.
const WITHOUT_PATTERN: [&str; 23] = [
    "arith.scaling_extf",
    "arith.scaling_truncf",
    "math.acosh",
    "math.asinh",
    "math.atanh",
    "math.cbrt",
    "math.clampf",
    "math.erf",
    "math.erfc",
    "math.ipowi",
    "math.isinf",
    "math.isnormal",
    "memref.collapse_shape",
    "memref.dma_start",
    "memref.dma_wait",
    "memref.expand_shape",
    "memref.realloc",
    "memref.subview",
    "vector.constant_mask",
    "vector.create_mask",
    "vector.shape_cast",
    "vector.transfer_read",
    "vector.transfer_write",
];

pub(super) fn dialect_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(dialect, _)| dialect)
}

/// Whether `op` is a terminator that the pattern of the op around it removes.
pub(super) fn goes_with_parent(op: Op<'_>) -> bool {
    matches!(op.name(), "memref.alloca_scope.return" | "memref.atomic_yield")
}

/// Whether the patterns of its dialect convert `op`.
pub(super) fn has_pattern(op: Op<'_>) -> bool {
    let signature = op.attrs().ty("function_type").parts();
    let has_tensor =
        op.operand_types().chain(op.result_types()).chain(signature).any(|ty| matches!(ty, Type::Tensor(_)));
    let is_matched = match op.kind() {
        Some(MemRef::Alloc | MemRef::Alloca) => op.result().ty().as_memref().is_some_and(|it| it.layout.is_none()),
        Some(MemRef::AtomicRmw) => !matches!(op.keyword("kind"), "mulf" | "muli"),
        _ if op.is(Vector::Broadcast) => !matches!(op.operand(0).ty(), Type::Vector(_)),
        _ if op.is(Vector::Step) => op.result().ty().as_shaped().is_some_and(|it| it.scalable != 0),
        _ => !WITHOUT_PATTERN.contains(&op.name()),
    };
    is_matched && !has_tensor
}

/// Whether the pattern for `op` only passes its operand on, and so applies even where `llvm` ops are not legal.
pub(super) fn makes_no_op(op: Op<'_>) -> bool {
    let is_ranked = |ty: &Type| ty.as_memref().is_some_and(|it| it.ranked);
    op.is(MemRef::Cast) && op.operand_types().chain(op.result_types()).all(is_ranked)
}
