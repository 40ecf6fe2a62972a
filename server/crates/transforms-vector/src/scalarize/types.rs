//! Which vector types are scalarized, and the memrefs that hold their lanes.

use std::sync::Arc;

use mlir_lens_ir::types::Strided;
use mlir_lens_ir::{Attr, DYNAMIC, Shaped, Type};

/// Each op is repeated for each lane, so this bounds the growth of the code.
pub const MAX_LANES: usize = 1024;

/// The vector that `ty` is, or that the memref `ty` holds.
pub(super) fn get_vector(ty: &Type) -> Option<&Shaped> {
    match ty {
        Type::Vector(vector) => Some(vector),
        Type::MemRef(memref) => get_vector(&memref.element),
        _ => None,
    }
}

/// The number of scalars that replace `ty`, if it is a vector that is scalarized.
pub(super) fn count_lanes(ty: &Type) -> Option<usize> {
    let Type::Vector(vector) = ty else { return None };
    let lane_count = usize::try_from(vector.count()?).ok()?;
    (vector.scalable == 0 && (1..=MAX_LANES).contains(&lane_count)).then_some(lane_count)
}

/// The memref of scalars that replaces the memref of vectors `ty`. Its last dimension is the lane.
pub fn convert_memref(ty: &Type) -> Option<Type> {
    let memref = ty.as_memref().filter(|memref| memref.ranked)?;
    let lane_count = count_lanes(&memref.element)? as i64;
    let scale = |extent: i64| if extent == DYNAMIC { Some(DYNAMIC) } else { extent.checked_mul(lane_count) };
    let mut converted = Shaped { element: memref.element.element().clone(), ..memref.clone() };
    converted.dims.push(lane_count);
    if memref.layout.is_some() {
        let Strided { offset, strides } = memref.strided()?;
        let strides = strides.iter().map(|&stride| scale(stride)).chain([Some(1)]).collect::<Option<_>>()?;
        converted.layout = Some(Attr::Strided(Strided { offset: scale(offset)?, strides }.into()));
    }
    Some(Type::MemRef(Arc::new(converted)))
}
