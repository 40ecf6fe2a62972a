//! The types that the ops of `tensor` take.

use mlir_lens_ir::definition::TypePredicate::{AllOf, AnyOf, Float, Integer, Not, Rank, ShapedOf, StaticShape, Tensor};
use mlir_lens_ir::definition::{TypeConstraint, TypePredicate};
use mlir_lens_ir::shared;

type Constraint = &'static TypeConstraint;

pub const ANY_TENSOR: Constraint = &TypeConstraint::new("tensor of any type values", Tensor);
pub const RANKED_TENSOR: Constraint =
    &TypeConstraint::new("ranked tensor of any type values", AllOf(shared!([Tensor, TypePredicate::RANKED])));
pub const STATIC_TENSOR: Constraint =
    &TypeConstraint::new("statically shaped tensor of any type values", AllOf(shared!([Tensor, StaticShape])));
pub const TENSOR_WITH_DIMENSIONS: Constraint =
    &TypeConstraint::new("non-0-ranked or unranked tensor", AllOf(shared!([Tensor, Not(shared!(Rank(0..=0)))])));
pub const NUMERIC_TENSOR: Constraint = &TypeConstraint::new(
    "tensor of signless integer or unsigned integer or signed integer or floating-point values",
    AllOf(shared!([Tensor, ShapedOf(shared!(AnyOf(shared!([Integer, Float]))))])),
);
pub const INDEX_TENSOR: Constraint = &TypeConstraint::new(
    "ranked tensor of signless integer or index values",
    AllOf(shared!([Tensor, TypePredicate::RANKED, ShapedOf(shared!(TypePredicate::SIGNLESS_OR_INDEX))])),
);
pub const SHAPE_TENSOR: Constraint = &TypeConstraint::new(
    "1D tensor of signless integer or index values",
    AllOf(shared!([Tensor, Rank(1..=1), ShapedOf(shared!(TypePredicate::SIGNLESS_OR_INDEX))])),
);
