//! Constraints and families of ops that apply to scalars and, element by element, to vectors and tensors.

use mlir_lens_ir::definition::{AttrConstraint, AttrForm, TypeConstraint, TypeDerivation, TypePredicate, op};
use mlir_lens_ir::{OpDefinition, Trait, Type, shared};

use crate::enums::ARITH_FASTMATH;

pub const INTEGER_LIKE: &TypeConstraint =
    &TypeConstraint::new("signless-integer-like", TypePredicate::Like(shared!(TypePredicate::SIGNLESS_OR_INDEX)));
pub const FIXED_WIDTH_INTEGER_LIKE: &TypeConstraint = &TypeConstraint::new(
    "signless-fixed-width-integer-like",
    TypePredicate::Like(shared!(TypePredicate::SignlessInteger)),
);
pub const FLOAT_LIKE: &TypeConstraint =
    &TypeConstraint::new("floating-point-like", TypePredicate::Like(shared!(TypePredicate::Float)));
pub const BOOL_LIKE: &TypeConstraint =
    &TypeConstraint::new("bool-like", TypePredicate::Like(shared!(TypePredicate::Is(Type::I1))));

pub const FASTMATH_FLAGS: &[&str] = &["none", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"];
pub const FASTMATH: &AttrConstraint =
    &AttrConstraint::keywords("Floating point fast math flags", AttrForm::flags(&ARITH_FASTMATH, FASTMATH_FLAGS));

/// `i1` in the shape of the source type.
pub const BOOLS_LIKE: TypeDerivation = TypeDerivation::WithElementType(Type::I1);

/// A pure, elementwise op with no operands or results yet.
pub fn elementwise(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc).traits(&[Trait::Pure, Trait::Elementwise])
}

/// An op whose `operands` and `result` have one type. It has no syntax yet.
pub fn uniform(name: &str, doc: &'static str, operands: &[&'static str], ty: &'static TypeConstraint) -> OpDefinition {
    let definition =
        operands.iter().fold(elementwise(name, doc), |definition, operand| definition.operand(operand, ty));
    definition.result("result", ty).all_same_type()
}

pub fn integer_binary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["lhs", "rhs"], INTEGER_LIKE).format("$lhs `,` $rhs attr-dict `:` type($result)")
}

pub fn float_unary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["operand"], FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

pub fn float_binary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["lhs", "rhs"], FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

/// A vector with at least one dimension.
pub const RANKED_VECTOR: &mlir_lens_ir::definition::TypeConstraint = {
    use mlir_lens_ir::definition::TypePredicate::{AllOf, Rank, Vector};
    &mlir_lens_ir::definition::TypeConstraint::new(
        "vector of any type values",
        AllOf(mlir_lens_ir::shared!([Vector, Rank(1..=usize::MAX)])),
    )
};
