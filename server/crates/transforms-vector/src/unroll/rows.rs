//! A vector as the list of its rows.

use mlir_lens_ir::{Shaped, Type, ValueId};
use smallvec::SmallVec;

/// The coordinates of an element or a row.
pub type Index = SmallVec<i64, 4>;

pub fn is_unrolled(ty: &Type) -> bool {
    matches!(ty, Type::Vector(vector) if vector.rank() > 1 && vector.scalable == 0)
}

/// The dimensions of a vector; any other type has none.
pub fn get_dims(ty: &Type) -> &[i64] {
    if let Type::Vector(vector) = ty { &vector.dims } else { &[] }
}

/// `dims` without the last dimension.
pub fn get_outer_dims(dims: &[i64]) -> &[i64] {
    &dims[..dims.len().saturating_sub(1)]
}

pub fn count_elements(dims: &[i64]) -> usize {
    dims.iter().fold(1, |count, &size| count.saturating_mul(size as usize))
}

pub fn count_rows(ty: &Type) -> usize {
    if is_unrolled(ty) { count_elements(get_outer_dims(get_dims(ty))) } else { 1 }
}

pub fn create_vector_type(lane_count: usize, element: &Type) -> Type {
    Type::Vector(Shaped::new(&[lane_count as i64], element.clone()).into())
}

/// A type that is not unrolled is its own only row.
pub fn get_row_type(ty: &Type) -> Type {
    match get_dims(ty) {
        [.., lane_count] if is_unrolled(ty) => create_vector_type(*lane_count as usize, ty.element()),
        _ => ty.clone(),
    }
}

pub fn linearize_index(index: &[i64], dims: &[i64]) -> usize {
    index.iter().zip(dims).fold(0, |offset, (coordinate, size)| offset * size + coordinate) as usize
}

/// All indices within `dims`, in row-major order.
pub fn list_indices(dims: &[i64]) -> impl Iterator<Item = Index> {
    (0..count_elements(dims) as i64).map(move |mut offset| {
        let mut index: Index = dims.iter().copied().collect();
        for size in index.iter_mut().rev() {
            (*size, offset) = (offset % *size, offset / *size);
        }
        index
    })
}

/// One element: a lane of a vector of rank 0 or 1, or a scalar itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane {
    pub row: ValueId,
    pub index: i64,
}

impl Lane {
    pub fn from_scalar(scalar: ValueId) -> Self {
        Self { row: scalar, index: 0 }
    }
}

/// The values that replace one source value.
pub struct Rows {
    pub values: Vec<ValueId>,
    pub dims: Vec<i64>,
}

impl Rows {
    pub fn new(ty: &Type, values: Vec<ValueId>) -> Self {
        Self { values, dims: get_dims(ty).to_vec() }
    }

    pub fn get_lane(&self, index: &[i64]) -> Lane {
        self.get_linear_lane(linearize_index(index, &self.dims))
    }

    /// The element at `offset` in row-major order.
    pub fn get_linear_lane(&self, offset: usize) -> Lane {
        let lane_count = self.dims.last().map_or(1, |&size| size as usize);
        Lane { row: self.values[offset / lane_count], index: (offset % lane_count) as i64 }
    }

    pub fn list_lanes(&self) -> impl Iterator<Item = Lane> {
        (0..count_elements(&self.dims)).map(|offset| self.get_linear_lane(offset))
    }
}
