//! The `index` dialect: arithmetic on integers as wide as the target's pointers.

use mlir_lens_ir::definition::constraints::{I1, INDEX, INDEX_ATTR};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, TypeConstraint, TypePredicate, op};
use mlir_lens_ir::{Op, OpDefinition, Trait, Type, VerifyResult, dialect, shared};

use crate::arith::INTEGER_PREDICATES;
use crate::casts::incompatible;
use crate::enums::INDEX_PREDICATE;

const INTEGER_OR_INDEX: &TypeConstraint = &TypeConstraint::new(
    "integer or index",
    TypePredicate::AnyOf(shared!([TypePredicate::Integer, TypePredicate::Is(Type::Index)])),
);
const BIT: &AttrConstraint =
    &AttrConstraint::with_form("bool attribute", AttrPredicate::Bool, AttrForm::Number(Type::I1));
const PREDICATE: &AttrConstraint = &AttrConstraint::keywords(
    "index comparison predicate kind",
    AttrForm::dialect_enum(&INDEX_PREDICATE, INTEGER_PREDICATES),
);

dialect! { Index, "index", Complete;
    Constant = op("constant", "An index, fixed in the text.")
        .attr("value", INDEX_ATTR)
        .result("result", INDEX)
        .traits(&[Trait::Constant, Trait::Pure])
        .format("attr-dict $value");
    BoolConstant = op("bool.constant", "`true` or `false`, fixed in the text.")
        .attr("value", BIT)
        .result("result", I1)
        .traits(&[Trait::Constant, Trait::Pure])
        .format("attr-dict $value");
    Sizeof = op("sizeof", "How many bits an index has on the target.")
        .result("result", INDEX)
        .traits(&[Trait::Pure])
        .format("attr-dict");

    Add = binary("add", "Adds two indices, wrapping around on overflow.");
    Sub = binary("sub", "Subtracts the second index from the first, wrapping around on overflow.");
    Mul = binary("mul", "Multiplies two indices, keeping the low bits.");
    Divs = binary("divs", "Divides signed indices, rounding toward zero.");
    Divu = binary("divu", "Divides unsigned indices, rounding down.");
    Ceildivs = binary("ceildivs", "Divides signed indices, rounding up.");
    Ceildivu = binary("ceildivu", "Divides unsigned indices, rounding up.");
    Floordivs = binary("floordivs", "Divides signed indices, rounding down.");
    Rems = binary("rems", "The remainder of a signed division, with the sign of the dividend.");
    Remu = binary("remu", "The remainder of an unsigned division.");
    Maxs = binary("maxs", "The greater of two signed indices.");
    Maxu = binary("maxu", "The greater of two unsigned indices.");
    Mins = binary("mins", "The lesser of two signed indices.");
    Minu = binary("minu", "The lesser of two unsigned indices.");
    Shl = binary("shl", "Shifts an index left, filling with zeros.");
    Shrs = binary("shrs", "Shifts an index right, repeating its sign bit.");
    Shru = binary("shru", "Shifts an index right, filling with zeros.");
    And = binary("and", "The bits that are set in both indices.");
    Or = binary("or", "The bits that are set in either index.");
    Xor = binary("xor", "The bits that are set in exactly one of two indices.");

    Cmp = pair("cmp", "Compares two indices, as signed or unsigned.")
        .attr("pred", PREDICATE)
        .result("result", I1)
        .format("$pred `(` $lhs `,` $rhs `)` attr-dict");
    Casts = cast("casts", "Converts between an index and an integer, repeating the sign bit where it widens.");
    Castu = cast("castu", "Converts between an index and an integer, filling with zeros where it widens.");
}

fn pair(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc).operand("lhs", INDEX).operand("rhs", INDEX).traits(&[Trait::Pure])
}

fn binary(name: &str, doc: &'static str) -> OpDefinition {
    pair(name, doc).result("result", INDEX).format("$lhs `,` $rhs attr-dict")
}

fn cast(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc)
        .operand("input", INTEGER_OR_INDEX)
        .result("output", INTEGER_OR_INDEX)
        .traits(&[Trait::Pure])
        .format("$input attr-dict `:` type($input) `to` type($output)")
        .verify(verify_cast)
}

fn verify_cast(op: Op<'_>) -> VerifyResult {
    if (*op.operand(0).ty() == Type::Index) != (*op.result().ty() == Type::Index) {
        return Ok(());
    }
    Err(incompatible(op, "exactly one of the types must be index"))
}
