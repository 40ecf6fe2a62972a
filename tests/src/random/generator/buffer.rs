//! A memref type, together with the numbers that it leaves open.

use std::fmt;
use std::ops::{Add, Mul};

use super::list;
use super::scalars::Scalar;

/// A size, a stride or an offset.
#[derive(Clone, Copy)]
pub struct Extent {
    pub value: i64,
    pub is_static: bool,
}

#[derive(Clone)]
pub struct Buffer {
    pub element: Scalar,
    pub sizes: Vec<Extent>,
    pub strides: Vec<Extent>,
    pub offset: Extent,
    pub has_layout: bool,
    /// Whether the dynamic extents have their `value` for sure. No size is ever 0.
    pub is_exact: bool,
}

impl Extent {
    pub fn fixed(value: i64) -> Self {
        Self { value, is_static: true }
    }
}

impl Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, is_static: self.is_static && other.is_static }
    }
}

impl Mul for Extent {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let is_zero = [self, other].iter().any(|factor| factor.is_static && factor.value == 0);
        Self { value: self.value * other.value, is_static: is_zero || self.is_static && other.is_static }
    }
}

impl Buffer {
    pub fn contiguous(element: Scalar, sizes: Vec<Extent>) -> Self {
        let stride = |axis: usize| sizes[axis + 1..].iter().fold(Extent::fixed(1), |product, &size| product * size);
        let strides = (0..sizes.len()).map(stride).collect();
        Self { element, sizes, strides, offset: Extent::fixed(0), has_layout: false, is_exact: true }
    }

    pub fn length(&self) -> i64 {
        self.sizes.iter().map(|size| size.value).product()
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_static { self.value.fmt(formatter) } else { "?".fmt(formatter) }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "memref<")?;
        self.sizes.iter().try_for_each(|size| write!(formatter, "{size}x"))?;
        write!(formatter, "{}", self.element)?;
        if self.has_layout {
            write!(formatter, ", strided<[{}], offset: {}>", list(&self.strides), self.offset)?;
        }
        write!(formatter, ">")
    }
}
