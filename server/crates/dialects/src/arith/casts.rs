//! Conversions between number types.

use mlir_lens_ir::definition::TypePredicate::{AllOf, AnyOf, Like, MemRef, ShapedOf};
use mlir_lens_ir::definition::{TypeConstraint, TypePredicate};
use mlir_lens_ir::{Op, OpDefinition, Type, VerifyResult, ensure, shared};

use crate::casts::{incompatible, shapes_agree};
use crate::elementwise::{FASTMATH, FLOAT_LIKE, elementwise};

pub(super) const INDEX_OR_INTEGER: &TypeConstraint = &TypeConstraint::new(
    "signless-integer-like or memref of signless-integer",
    AnyOf(shared!([
        Like(shared!(TypePredicate::SIGNLESS_OR_INDEX)),
        AllOf(shared!([MemRef, TypePredicate::RANKED, ShapedOf(shared!(TypePredicate::SIGNLESS_OR_INDEX))]))
    ])),
);
pub(super) const BITS: &TypeConstraint = &TypeConstraint::new(
    "signless-integer-or-float-like or memref of signless-integer or float",
    AnyOf(shared!([
        Like(shared!(TypePredicate::SIGNLESS_OR_FLOAT)),
        AllOf(shared!([MemRef, TypePredicate::RANKED, ShapedOf(shared!(TypePredicate::SIGNLESS_OR_FLOAT))]))
    ])),
);

/// A cast from `in` to `out`, with no syntax yet.
pub(super) fn cast(
    name: &str,
    doc: &'static str,
    from: &'static TypeConstraint,
    to: &'static TypeConstraint,
) -> OpDefinition {
    elementwise(name, doc).operand("in", from).result("out", to).verify(keeps_shape)
}

pub(super) fn plain_cast(
    name: &str,
    doc: &'static str,
    from: &'static TypeConstraint,
    to: &'static TypeConstraint,
) -> OpDefinition {
    cast(name, doc, from, to).format("$in attr-dict `:` type($in) `to` type($out)")
}

pub(super) fn scaling_cast(name: &str, doc: &'static str) -> OpDefinition {
    elementwise(name, doc)
        .operand("in", FLOAT_LIKE)
        .operand("scale", FLOAT_LIKE)
        .result("out", FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .verify(keeps_shape)
}

fn tensor_dims(ty: &Type) -> &[i64] {
    if let Type::Tensor(tensor) = ty { &tensor.dims } else { &[] }
}

fn keeps_shape(op: Op<'_>) -> VerifyResult {
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    ensure!(
        op,
        tensor_dims(from) == tensor_dims(to),
        "failed to verify that input and output have the same tensor dimensions"
    );
    if let (Type::Tensor(from), Type::Tensor(to)) = (from, to)
        && from.ranked
        && to.ranked
        && from.layout_differs(to)
    {
        return Err(incompatible(op, "the encodings differ"));
    }
    if shapes_agree(from, to) {
        return Ok(());
    }
    let has_scale = op.operands().len() > 1;
    Err(if has_scale {
        incompatible(op, "the shapes differ")
    } else {
        op.op_error("requires the same shape for all operands and results")
    })
}

fn elements(op: Op<'_>) -> (&Type, &Type) {
    (op.operand(0).ty().element(), op.result().ty().element())
}

pub(super) fn widens(op: Op<'_>) -> VerifyResult {
    let (from, to) = elements(op);
    if to.width() > from.width() { Ok(()) } else { Err(incompatible(op, format!("{to} is not wider than {from}"))) }
}

pub(super) fn narrows(op: Op<'_>) -> VerifyResult {
    let (from, to) = elements(op);
    if to.width() < from.width() { Ok(()) } else { Err(incompatible(op, format!("{to} is not narrower than {from}"))) }
}

pub(super) fn keeps_width(op: Op<'_>) -> VerifyResult {
    let (from, to) = elements(op);
    if to.width() == from.width() { Ok(()) } else { Err(incompatible(op, format!("{from} and {to} differ in width"))) }
}

pub(super) fn changes_format(op: Op<'_>) -> VerifyResult {
    let (from, to) = elements(op);
    if from == to { Err(incompatible(op, format!("both sides are {from}"))) } else { keeps_width(op) }
}

pub(super) fn has_one_index(op: Op<'_>) -> VerifyResult {
    match elements(op) {
        (Type::Index, Type::Index) => Err(incompatible(op, "both sides are index").with_help("use the operand itself")),
        (Type::Index, _) | (_, Type::Index) => Ok(()),
        (from, to) => {
            let help =
                if from == to { "use the operand itself" } else { "use arith.extsi, arith.extui or arith.trunci" };
            Err(incompatible(op, "neither side is index").with_help(help))
        }
    }
}
