//! The rules of the ops of `bufferization`.

use mlir_lens_ir::types::may_be_equal;
use mlir_lens_ir::{Code, Op, Type, VerifyResult, ensure};

use crate::tensor::verify_dynamic_size_count;
use crate::vector::shape_of;

pub fn verify_alloc_tensor(op: Op<'_>) -> VerifyResult {
    let Some(copy) = op.group("copy").next() else { return verify_dynamic_size_count(op, "dynamic_sizes") };
    if op.group("dynamic_sizes").len() > 0 {
        return Err(op.error("dynamic sizes not needed when copying a tensor"));
    }
    if copy.ty().differs(op.result().ty()) {
        return Err(op.error("expected that `copy` and return type match"));
    }
    Ok(())
}

/// The rule of `to_tensor` and `to_buffer`.
pub fn verify_conversion(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    if source.dims != result.dims {
        return Err(op.error("shapes do not match").with_code(Code::TypeMismatch));
    }
    if source.element.differs(&result.element) {
        return Err(op.error("element types do not match").with_code(Code::TypeMismatch));
    }
    Ok(())
}

pub fn verify_materialize(op: Op<'_>) -> VerifyResult {
    let (source, dest, dest_type) = (shape_of(op.operand(0)), shape_of(op.operand(1)), op.operand(1).ty());
    let has_equal_elements = !source.element.differs(&dest.element);
    ensure!(op, has_equal_elements, "failed to verify that all of {{source, dest}} have same element type");
    let is_memref = dest_type.as_memref().is_some();
    if is_memref {
        ensure!(op, op.results().len() == 0, "memref 'dest' implies zero results");
    } else {
        ensure!(op, matches!(dest_type, Type::Tensor(_)), "'dest' must be a tensor or a memref");
        ensure!(op, op.results().len() == 1, "tensor 'dest' implies exactly one tensor result");
        ensure!(op, !dest_type.differs(op.result().ty()), "result and 'dest' types must match");
        ensure!(op, !op.has("restrict"), "'restrict' is valid only for memref destinations");
    }
    ensure!(
        op,
        op.has("writable") == is_memref,
        "'writable' must be specified if and only if the destination is of memref type"
    );
    ensure!(op, source.ranked == dest.ranked, "source/destination shapes are incompatible");
    ensure!(op, source.rank() == dest.rank(), "rank mismatch between source and destination shape");
    let has_compatible_sizes = source.dims.iter().zip(&dest.dims).all(|(&left, &right)| may_be_equal(left, right));
    ensure!(op, has_compatible_sizes, "source/destination shapes are incompatible");
    Ok(())
}

pub fn verify_dealloc(op: Op<'_>) -> VerifyResult {
    ensure!(
        op,
        op.group("memrefs").len() == op.group("conditions").len(),
        "must have the same number of conditions as memrefs to deallocate"
    );
    ensure!(
        op,
        op.group("retained").len() == op.results().len(),
        "must have the same number of updated conditions (results) as retained operands"
    );
    Ok(())
}
