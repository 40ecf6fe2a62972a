//! The rules of the ops that create a tensor.

use mlir_lens_ir::types::may_be_equal;
use mlir_lens_ir::{Attr, Code, DYNAMIC, Op, Type, VerifyResult, ensure};

use super::{Tensor, make_tensor_type};
use crate::vector::shape_of;

/// The operand `group` has one value per dynamic dimension of the result.
pub fn verify_dynamic_size_count(op: Op<'_>, group: &str) -> VerifyResult {
    let (found, expected) = (op.group(group).len(), shape_of(op.result()).dynamic_dims());
    ensure!(op, found == expected, "incorrect number of dynamic sizes, has {found}, expected {expected}");
    Ok(())
}

fn has_matching_yield(op: Op<'_>) -> bool {
    let terminator = op.region(0).terminator().filter(|terminator| terminator.is(Tensor::Yield));
    terminator.is_none_or(|terminator| !terminator.operand(0).ty().differs(op.result().ty().element()))
}

fn find_non_index_argument(op: Op<'_>) -> Option<usize> {
    op.region(0).arguments().position(|argument| argument.ty().differs(&Type::Index))
}

pub fn verify_generate(op: Op<'_>) -> VerifyResult {
    verify_dynamic_size_count(op, "dynamicExtents")?;
    if find_non_index_argument(op).is_some() {
        return Err(op.error("all body arguments must be index"));
    }
    if op.region(0).arguments().len() != shape_of(op.result()).rank() {
        return Err(op.error("must have one body argument per input dimension"));
    }
    ensure!(op, has_matching_yield(op), "body must be terminated with a `yield` operation of the tensor element type");
    Ok(())
}

fn add_sizes(left: i64, right: i64) -> i64 {
    if left == DYNAMIC || right == DYNAMIC { DYNAMIC } else { left.wrapping_add(right) }
}

pub fn verify_pad(op: Op<'_>) -> VerifyResult {
    let (source, result, found) = (shape_of(op.operand(0)), shape_of(op.result()), op.result().ty());
    let (low, high, rank) = (op.ints("static_low"), op.ints("static_high"), source.rank());
    if low.len() != rank || high.len() != rank {
        let source_type = op.operand(0).ty();
        let error = op.error(format_args!(
            "failed to infer expectedType from sourceType '{source_type}', specified resultType is '{found}'"
        ));
        return Err(error.with_help(format!("give `low` and `high` {rank} entries each")));
    }
    let sizes: Vec<_> = (0..rank).map(|dim| add_sizes(source.dims[dim], add_sizes(low[dim], high[dim]))).collect();
    let is_compatible = |(&inferred, &stated): (&i64, &i64)| inferred == DYNAMIC || inferred == stated;
    if result.rank() != rank || !sizes.iter().zip(&result.dims).all(is_compatible) {
        let inferred = make_tensor_type(&sizes, &source.element);
        let message = format!("specified type '{found}' does not match the inferred type '{inferred}'");
        return Err(op.error(message).with_code(Code::TypeMismatch));
    }
    if op.region(0).arguments().len() != rank {
        return Err(op.error(format_args!("expected the block to have {rank} arguments")));
    }
    if let Some(index) = find_non_index_argument(op) {
        return Err(op.op_error(format_args!("expected block argument {} to be an index", index + 1)));
    }
    ensure!(op, has_matching_yield(op), "expected yield type to match shape element type");
    Ok(())
}

pub fn verify_concat(op: Op<'_>) -> VerifyResult {
    let (inputs, result) = (op.operands().map(shape_of), shape_of(op.result()));
    ensure!(op, inputs.len() > 0, "requires at least one input");
    let has_equal_ranks = inputs.clone().all(|input| input.rank() == result.rank());
    ensure!(op, has_equal_ranks, "rank of concatenated inputs must match result rank");
    let has_equal_elements = inputs.clone().all(|input| !input.element.differs(&result.element));
    ensure!(op, has_equal_elements, "inputs and result element type must match");
    let concat_dim = op.get("dim").and_then(Attr::as_int).unwrap_or_default() as usize;
    ensure!(op, concat_dim < result.rank(), "concatenation dim must be less than the tensor rank");
    let mut inferred = vec![];
    for dim in 0..result.rank() {
        let mut sizes = inputs.clone().map(|input| input.dims[dim]);
        if dim == concat_dim {
            inferred.push(sizes.fold(0, add_sizes));
            continue;
        }
        let size = sizes.find(|&size| size != DYNAMIC).unwrap_or(DYNAMIC);
        let are_compatible = sizes.all(|other| may_be_equal(size, other));
        ensure!(op, are_compatible, "static concatenation size mismatch along non-concatenated dimension {dim}");
        inferred.push(size);
    }
    ensure!(
        op,
        inferred.iter().zip(&result.dims).all(|(&inferred, &stated)| may_be_equal(inferred, stated)),
        "result type '{}'does not match inferred shape '{}' static sizes",
        op.result().ty(),
        make_tensor_type(&inferred, &result.element)
    );
    Ok(())
}
