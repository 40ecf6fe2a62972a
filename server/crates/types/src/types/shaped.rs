use smallvec::SmallVec;

use crate::affine::AffineMap;
use crate::{Attr, Type};

/// A size, stride or offset that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

pub type Dims = SmallVec<i64, 4>;

/// What vectors, tensors, memrefs and EmitC arrays have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shaped {
    pub ranked: bool,
    pub dims: Dims,
    /// Bit `n` is set when dimension `n` of a vector is scalable.
    pub scalable: u64,
    pub element: Type,
    /// A memref's layout unless it is the identity, or a tensor's encoding.
    pub layout: Option<Attr>,
    /// A memref's memory space unless it is the default.
    pub space: Option<Attr>,
}

/// Element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub offset: i64,
    pub strides: Dims,
}

/// Displays a number, or `?` for [`DYNAMIC`].
pub fn display_extent(extent: i64) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| if extent == DYNAMIC { f.write_str("?") } else { write!(f, "{extent}") })
}

/// Whether two sizes, strides or offsets may be equal at run time.
pub fn may_be_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

fn attrs_differ(a: &Option<Attr>, b: &Option<Attr>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.differs(b),
        (a, b) => a.is_some() != b.is_some(),
    }
}

impl Shaped {
    pub fn new(dims: &[i64], element: Type) -> Shaped {
        Shaped { ranked: true, dims: dims.into(), scalable: 0, element, layout: None, space: None }
    }

    pub fn rank(&self) -> usize {
        self.dims.len()
    }

    pub fn is_static(&self) -> bool {
        self.ranked && !self.dims.contains(&DYNAMIC)
    }

    pub fn dynamic_dims(&self) -> usize {
        self.dims.iter().filter(|&&size| size == DYNAMIC).count()
    }

    /// The number of elements, if it is static and does not overflow.
    pub fn count(&self) -> Option<i64> {
        self.is_static().then(|| self.dims.iter().try_fold(1i64, |count, &size| count.checked_mul(size)))?
    }

    /// The strides of this shape when it is stored row by row without gaps.
    pub fn dense_strides(&self) -> Dims {
        let mut strides = Dims::from_iter(std::iter::repeat_n(1, self.rank()));
        for dim in (1..self.rank()).rev() {
            let both_static = strides[dim] != DYNAMIC && self.dims[dim] != DYNAMIC;
            strides[dim - 1] = strides[dim].checked_mul(self.dims[dim]).filter(|_| both_static).unwrap_or(DYNAMIC);
        }
        strides
    }

    /// A ranked memref's layout as strides, unless it is a map that has none or an attribute that we do not know.
    pub fn strided(&self) -> Option<Strided> {
        match &self.layout {
            _ if !self.ranked => None,
            None => Some(Strided { offset: 0, strides: self.dense_strides() }),
            Some(Attr::Strided(strided)) => Some((**strided).clone()),
            Some(Attr::Map(map)) if map.is_identity() => Some(Strided { offset: 0, strides: self.dense_strides() }),
            Some(Attr::Map(map)) => AffineMap::strided(map),
            Some(_) => None,
        }
    }

    /// Whether the two shapes may be equal at run time.
    pub fn may_have_shape_of(&self, other: &Shaped) -> bool {
        let sizes_agree = self.dims.iter().zip(&other.dims).all(|(&a, &b)| may_be_equal(a, b));
        let agree = self.rank() == other.rank() && sizes_agree && (self.scalable == 0) == (other.scalable == 0);
        agree || !self.ranked || !other.ranked
    }

    /// Whether the layouts, or the encodings, are certainly different.
    pub fn layout_differs(&self, other: &Shaped) -> bool {
        attrs_differ(&self.layout, &other.layout)
    }

    pub fn space_differs(&self, other: &Shaped) -> bool {
        attrs_differ(&self.space, &other.space)
    }

    pub(super) fn differs(&self, other: &Shaped) -> bool {
        (self.ranked, &self.dims, self.scalable) != (other.ranked, &other.dims, other.scalable)
            || self.element.differs(&other.element)
            || self.layout_differs(other)
            || self.space_differs(other)
    }
}
