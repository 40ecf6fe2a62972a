//! The stages that simplify vectors and complex numbers.

pub mod complex;
pub mod scalarize;
pub mod unroll;
