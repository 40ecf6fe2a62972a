//! The rules of C's operators.

use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::types::emitc::{is_float, is_integer_index_or_opaque};
use mlir_lens_ir::{Code, Definition, Op, Type, VerifyResult, ensure};

use super::held_by;
use crate::casts::incompatible;

fn is_pointer(ty: &Type) -> bool {
    matches!(ty, Type::Ptr(_))
}

/// `index` and the size types do not count.
fn is_offset(ty: &Type) -> bool {
    matches!(ty, Type::Int(..) | Type::COpaque(_))
}

pub fn verify_add(op: Op<'_>) -> VerifyResult {
    let (lhs, rhs) = (op.operand(0).ty(), op.operand(1).ty());
    ensure!(op, !is_pointer(lhs) || !is_pointer(rhs), "requires that at most one operand is a pointer");
    ensure!(
        op,
        (!is_pointer(lhs) || is_offset(rhs)) && (!is_pointer(rhs) || is_offset(lhs)),
        "requires that one operand is an integer or of opaque type if the other is a pointer"
    );
    Ok(())
}

pub fn verify_sub(op: Op<'_>) -> VerifyResult {
    let (lhs, rhs, result) = (op.operand(0).ty(), op.operand(1).ty(), op.result().ty());
    ensure!(op, is_pointer(lhs) || !is_pointer(rhs), "rhs can only be a pointer if lhs is a pointer");
    ensure!(
        op,
        !is_pointer(lhs) || is_pointer(rhs) || is_offset(rhs),
        "requires that rhs is an integer, pointer or of opaque type if lhs is a pointer"
    );
    ensure!(
        op,
        !is_pointer(rhs) || is_offset(result) || *result == Type::Size(SizeKind::PtrDiff),
        "requires that the result is an integer, ptrdiff_t or of opaque type if lhs and rhs are pointers"
    );
    Ok(())
}

pub fn verify_cast(op: Op<'_>) -> VerifyResult {
    let is_scalar = |ty: &Type| is_integer_index_or_opaque(ty) || is_float(ty) || is_pointer(ty);
    match (op.operand(0).ty(), op.result().ty()) {
        (from, to) if is_scalar(from) && is_scalar(to) => Ok(()),
        (Type::Array(array), Type::Ptr(pointee))
            if array.element == **pointee && array.rank() == 1 && array.dims[0] > 0 =>
        {
            Ok(())
        }
        (Type::Array(_), _) => {
            Err(incompatible(op, "only an array of one dimension can be cast, and only to a pointer to its element"))
        }
        _ => Err(incompatible(op, "a cast is between numbers, pointers and opaque types")),
    }
}

pub fn verify_apply(op: Op<'_>) -> VerifyResult {
    let (operand, result) = (op.operand(0).ty(), op.result().ty());
    match op.text("applicableOperator") {
        "" => return Err(op.op_error("applicable operator must not be empty")),
        "&" => {
            ensure!(op, matches!(operand, Type::LValue(_)), "operand type must be an lvalue when applying `&`");
            ensure!(op, is_pointer(result), "result type must be a pointer when applying `&`");
        }
        "*" => {
            ensure!(op, is_pointer(operand), "operand type must be a pointer when applying `*`");
        }
        _ => return Err(op.op_error("applicable operator is illegal").with_help(r#"use "&" or "*""#)),
    }
    Ok(())
}

pub fn verify_assign(op: Op<'_>) -> VerifyResult {
    let (variable, value) = (op.operand(0), op.operand(1).ty());
    ensure!(op, !matches!(variable.definition(), Definition::Argument(_)), "cannot assign to block argument");
    let Some(held) = held_by(variable.ty()).filter(|held| held.differs(value)) else { return Ok(()) };
    let error = op.op_error(format_args!("requires value's type ('{value}') to match variable's type ('{held}')"));
    Err(error.with_code(Code::TypeMismatch).with_help("convert the value with emitc.cast"))
}

pub fn verify_member(op: Op<'_>) -> VerifyResult {
    let is_object = matches!(op.result().ty(), Type::LValue(_) | Type::Array(_));
    if matches!(op.operand(0).ty(), Type::LValue(_)) {
        ensure!(op, is_object, "lvalues must return lvalues or arrays");
    } else {
        ensure!(op, !is_object, "non-lvalues cannot return lvalues or arrays");
    }
    Ok(())
}

pub fn verify_subscript(op: Op<'_>) -> VerifyResult {
    let count = op.group("indices").len();
    let unfit = op.group("indices").enumerate().find(|(_, index)| !is_integer_index_or_opaque(index.ty()));
    let (which, element) = match op.operand(0).ty() {
        Type::Array(array) => {
            let rank = array.rank();
            ensure!(
                op,
                count == rank,
                "on array operand requires number of indices ({count}) to match the rank of the array type ({rank})"
            );
            if let Some((position, index)) = unfit {
                let ty = index.ty();
                return Err(op.op_error(format_args!(
                    "on array operand requires index operand {position} to be integer-like, but got '{ty}'"
                )));
            }
            ("on array operand requires element type", &array.element)
        }
        Type::Ptr(pointee) => {
            ensure!(op, count == 1, "on pointer operand requires one index operand, but got {count}");
            let ty = op.operand(1).ty();
            ensure!(
                op,
                unfit.is_none(),
                "on pointer operand requires index operand to be integer-like, but got '{ty}'"
            );
            ("on pointer operand requires pointee type", &**pointee)
        }
        _ => return Ok(()),
    };
    let Some(held) = held_by(op.result().ty()).filter(|held| held.differs(element)) else { return Ok(()) };
    Err(op
        .op_error(format_args!("{which} ('{element}') and result type ('{held}') to match"))
        .with_code(Code::TypeMismatch))
}
