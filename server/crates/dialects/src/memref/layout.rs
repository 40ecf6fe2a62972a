//! Layouts, as MLIR's verifiers see them.

use std::sync::Arc;

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::types::Strided;
use mlir_lens_ir::{Attr, DYNAMIC, Shaped, Type};

/// A product that is dynamic if a factor is, unless the other is zero.
pub fn times(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.wrapping_mul(b),
    }
}

pub fn plus(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.wrapping_add(b) }
}

/// The layout as strides. In the default layout, MLIR takes the strides outside an empty dimension as dynamic.
pub fn strides_of(memref: &Shaped) -> Option<Strided> {
    let mut layout = memref.strided()?;
    if let (None, Some(empty)) = (&memref.layout, memref.dims.iter().rposition(|&size| size == 0)) {
        layout.strides[..empty].fill(DYNAMIC);
    }
    (layout.strides.len() == memref.rank()).then_some(layout)
}

/// False only for a layout that certainly has no strides. MLIR simplifies a map first, so it may find some that we do not.
pub fn may_be_strided(memref: &Shaped) -> bool {
    match &memref.layout {
        Some(Attr::Map(map)) => memref.strided().is_some() || may_be_linear(map),
        _ => true,
    }
}

fn may_be_linear(map: &AffineMap) -> bool {
    let [address] = map.results.as_slice() else { return false };
    let at = |index: i64| address.evaluate(&|leaf| Some(if matches!(leaf, AffineExpr::Dim(_)) { index } else { 3 }));
    let step = |index: i64| at(index + 1)?.checked_sub(at(index)?);
    // A `mod` or a `floordiv` jumps where its operand passes zero, and again at its divisor.
    (-2..64).all(|index| step(index) == step(0))
}

/// Whether the layout sends each index to itself, as a single stride of 1 also does.
pub fn is_identity(memref: &Shaped) -> bool {
    let is_unit = |layout: &Strided| layout.offset == 0 && layout.strides[..] == [1];
    match &memref.layout {
        Some(Attr::Strided(layout)) => is_unit(layout),
        Some(Attr::Map(map)) => map.is_identity() || memref.strided().is_some_and(|layout| is_unit(&layout)),
        _ => true,
    }
}

/// A memref with the element and memory space of `source`.
pub fn view_of(source: &Shaped, dims: &[i64], layout: Option<Strided>) -> Type {
    let layout = layout.map(|layout| Attr::Strided(Arc::new(layout)));
    Type::MemRef(Arc::new(Shaped { layout, space: source.space.clone(), ..Shaped::new(dims, source.element.clone()) }))
}
