//! The types and attributes that the ops of `memref` take.

use mlir_lens_ir::definition::TypePredicate::{AllOf, Is, MemRef, Native, Not, Rank, ShapedOf, StaticShape};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, TypeConstraint, TypePredicate};
use mlir_lens_ir::{Type, shared};

use super::layout::may_be_strided;

type Constraint = &'static TypeConstraint;

pub const ANY_MEMREF: Constraint = &TypeConstraint::new("ranked or unranked memref of any type values", MemRef);
pub const RANKED: Constraint =
    &TypeConstraint::new("memref of any type values", AllOf(shared!([MemRef, TypePredicate::RANKED])));
pub const STATIC: Constraint =
    &TypeConstraint::new("statically shaped memref of any type values", AllOf(shared!([MemRef, StaticShape])));
pub const STRIDED: Constraint = &TypeConstraint::new(
    "strided memref of any type values",
    AllOf(shared!([MemRef, TypePredicate::RANKED, Native(|ty| ty.as_memref().is_some_and(may_be_strided))])),
);
pub const BASE_BUFFER: Constraint =
    &TypeConstraint::new("strided memref of any type values of rank 0", AllOf(shared!([MemRef, Rank(0..=0)])));
pub const ONE_DIMENSIONAL: Constraint =
    &TypeConstraint::new("1D memref of any type values", AllOf(shared!([MemRef, Rank(1..=1)])));
pub const WITH_DIMENSIONS: Constraint = &TypeConstraint::new(
    "unranked.memref of any type values or non-0-ranked.memref of any type values",
    AllOf(shared!([MemRef, Not(shared!(Rank(0..=0)))])),
);
pub const BYTES: Constraint = &TypeConstraint::new(
    "1D memref of 8-bit signless integer values",
    AllOf(shared!([MemRef, Rank(1..=1), ShapedOf(shared!(Is(Type::I8)))])),
);
pub const SHAPE: Constraint = &TypeConstraint::new(
    "1D memref of signless integer or index values",
    AllOf(shared!([MemRef, Rank(1..=1), ShapedOf(shared!(TypePredicate::SIGNLESS_OR_INDEX))])),
);
pub const ATOMIC_SCALAR: Constraint =
    &TypeConstraint::new("signless integer or floating-point", TypePredicate::SIGNLESS_OR_FLOAT);
pub const ATOMIC_MEMREF: Constraint = &TypeConstraint::new(
    "memref of signless integer or floating-point values",
    AllOf(shared!([MemRef, TypePredicate::RANKED, ShapedOf(shared!(TypePredicate::SIGNLESS_OR_FLOAT))])),
);

pub const ALIGNMENT: &AttrConstraint = &AttrConstraint::with_form(
    "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0",
    AttrPredicate::AllOf(shared!([AttrPredicate::integer(Type::I64), AttrPredicate::PowerOfTwo])),
    AttrForm::Number(Type::I64),
);
pub const ASSUMED_ALIGNMENT: &AttrConstraint = &AttrConstraint::with_form(
    "32-bit signless integer attribute whose value is positive",
    AttrPredicate::Integer(Type::I32, 1..=i64::MAX),
    AttrForm::Number(Type::I32),
);
pub const LOCALITY: &AttrConstraint = &AttrConstraint::with_form(
    "32-bit signless integer attribute whose minimum value is 0 whose maximum value is 3",
    AttrPredicate::Integer(Type::I32, 0..=3),
    AttrForm::Number(Type::I32),
);
pub const MEMREF_TYPE: &AttrConstraint =
    &AttrConstraint::new("memref type attribute", AttrPredicate::Type(AllOf(shared!([MemRef, TypePredicate::RANKED]))));
pub const INDEX_LISTS: &AttrConstraint = &AttrConstraint::new(
    "Array of 64-bit integer array attributes",
    AttrPredicate::ArrayOf(shared!(AttrPredicate::IntegerArray(Type::I64))),
);
