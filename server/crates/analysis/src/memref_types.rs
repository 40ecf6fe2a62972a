//! What the type of a memref says about its memory.

use mlir_lens_dialects::enums::SPIRV_STORAGE_CLASS;
use mlir_lens_ir::types::Strided;
use mlir_lens_ir::{Attr, DYNAMIC, Shaped};

/// The most elements of 64 bits that one object can have.
pub const MAX_ELEMENTS: i64 = i64::MAX / 8;

/// How many elements lie from the base to the last one, unless the layout is dynamic or goes backwards.
pub fn reach(memref: &Shaped) -> Option<i64> {
    let layout =
        memref.strided().filter(|it| it.offset >= 0 && it.strides.iter().chain(&memref.dims).all(|&it| it >= 0))?;
    let mut steps =
        memref.dims.iter().zip(&layout.strides).map(|(&size, &stride)| (size - 1).max(0).checked_mul(stride));
    let count = steps.try_fold(layout.offset.checked_add(1)?, |count, step| count.checked_add(step?))?;
    (count <= MAX_ELEMENTS).then_some(count)
}

/// Whether the elements of a memref of this type surely lie side by side in row order.
pub fn is_contiguous(memref: &Shaped) -> bool {
    let agrees = |((size, stride), dense): ((&i64, &i64), i64)| *size == 1 || (*stride == dense && dense != DYNAMIC);
    let in_row_order =
        |layout: Strided| memref.dims.iter().zip(&layout.strides).zip(memref.dense_strides()).all(agrees);
    memref.ranked && (memref.layout.is_none() || memref.strided().is_some_and(in_row_order))
}

/// Whether a buffer in this memory space is ordinary memory to a program with one thread.
pub fn is_plain_memory(space: &Attr) -> bool {
    !space.is_dialect_attr() || space.get_keyword(&SPIRV_STORAGE_CLASS).is_some_and(|class| class != "Image")
}
