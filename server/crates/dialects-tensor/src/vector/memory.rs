//! The rules of loads, stores, gathers, scatters and views.

use mlir_lens_ir::{Op, Shaped, Type, Value, VerifyResult, ensure};

use super::shape_of;

pub fn verify_index_count(op: Op<'_>, base: &Shaped) -> VerifyResult {
    ensure!(op, op.group("indices").len() == base.rank(), "requires {} indices", base.rank());
    Ok(())
}

/// `role` is what the messages call the vector.
fn verify_access(op: Op<'_>, base: &Shaped, value: Value<'_>, role: &str) -> VerifyResult {
    let vector = shape_of(value);
    let is_one_element = vector.scalable == 0 && vector.count() == Some(1);
    let has_gaps = base.strided().is_some_and(|layout| layout.strides.last().is_some_and(|&stride| stride != 1));
    if has_gaps && !is_one_element {
        let error = op.op_error("most minor memref dim must have unit stride");
        return Err(error.with_help("vector.transfer_read and vector.transfer_write take any stride"));
    }
    if let Type::Vector(_) = base.element {
        ensure!(op, base.element == *value.ty(), "base memref and {role} vector types should match");
    } else {
        let noun = if role == "result" { "types" } else { "type" };
        ensure!(op, base.element == vector.element, "base and {role} element {noun} should match");
    }
    verify_index_count(op, base)
}

pub fn verify_load(op: Op<'_>) -> VerifyResult {
    verify_access(op, shape_of(op.operand(0)), op.result(), "result")
}

pub fn verify_store(op: Op<'_>) -> VerifyResult {
    verify_access(op, shape_of(op.operand(1)), op.operand(0), "valueToStore")
}

fn verify_masked(op: Op<'_>, vector: &Shaped, role: &str) -> VerifyResult {
    let (base, mask) = (shape_of(op.operand(0)), shape_of(op.operand(op.operands().len() - 2)));
    ensure!(op, base.element == vector.element, "base and {role} element type should match");
    verify_index_count(op, base)?;
    ensure!(op, vector.dims == mask.dims, "expected {role} shape to match mask shape");
    Ok(())
}

pub fn verify_masked_load(op: Op<'_>) -> VerifyResult {
    verify_masked(op, shape_of(op.result()), "result")?;
    verify_pass_through(op)
}

fn verify_pass_through(op: Op<'_>) -> VerifyResult {
    let same = op.group("pass_thru").all(|fallback| fallback.ty() == op.result().ty());
    ensure!(op, same, "expected pass_thru of same type as result type");
    Ok(())
}

pub fn verify_masked_store(op: Op<'_>) -> VerifyResult {
    verify_masked(op, shape_of(op.operand(op.operands().len() - 1)), "valueToStore")
}

fn verify_lane_access(op: Op<'_>, vector: &Shaped, role: &str) -> VerifyResult {
    let (base, offsets) = (shape_of(op.operand(0)), op.operands().len() - 3);
    let is_buffer = base.ranked && !matches!(op.operand(0).ty(), Type::Vector(_));
    ensure!(op, is_buffer, "requires base to be a memref or ranked tensor type");
    ensure!(op, base.element == vector.element, "base and {role} element type should match");
    ensure!(op, op.group("offsets").len() == base.rank(), "requires {} indices", base.rank());
    ensure!(op, vector.dims == shape_of(op.operand(offsets)).dims, "expected {role} dim to match indices dim");
    ensure!(op, vector.dims == shape_of(op.operand(offsets + 1)).dims, "expected {role} dim to match mask dim");
    Ok(())
}

pub fn verify_gather(op: Op<'_>) -> VerifyResult {
    verify_lane_access(op, shape_of(op.result()), "result")?;
    verify_pass_through(op)
}

pub fn verify_scatter(op: Op<'_>) -> VerifyResult {
    verify_lane_access(op, shape_of(op.operand(op.operands().len() - 1)), "valueToStore")
}

fn verify_compressed(op: Op<'_>, vector: &Shaped, role: &str) -> VerifyResult {
    let (base, mask) = (shape_of(op.operand(0)), shape_of(op.operand(op.operands().len() - 2)));
    ensure!(op, base.element == vector.element, "base and {role} element type should match");
    verify_index_count(op, base)?;
    ensure!(op, vector.dims[0] == mask.dims[0], "expected {role} dim to match mask dim");
    Ok(())
}

pub fn verify_expand_load(op: Op<'_>) -> VerifyResult {
    verify_compressed(op, shape_of(op.result()), "result")?;
    verify_pass_through(op)
}

pub fn verify_compress_store(op: Op<'_>) -> VerifyResult {
    verify_compressed(op, shape_of(op.operand(op.operands().len() - 1)), "valueToStore")
}

pub fn verify_type_cast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let is_dense = |memref: &Shaped| {
        memref.strided().is_none_or(|layout| layout.offset == 0 && layout.strides[..] == memref.dense_strides()[..])
    };
    ensure!(op, is_dense(source), "expects operand to be a memref with identity layout");
    ensure!(op, is_dense(result), "expects result to be a memref with identity layout");
    ensure!(op, !source.space_differs(result), "expects result in same memory space");
    let ty = op.result().ty();
    let is_same_scalar = source.element.element() == result.element.element();
    ensure!(op, is_same_scalar, "expects result and operand with same underlying scalar type: '{ty}'");
    let list_dims = |memref: &Shaped| -> Vec<i64> {
        memref
            .dims
            .iter()
            .chain(memref.element.as_shaped().into_iter().flat_map(|it| it.dims.iter()))
            .copied()
            .collect()
    };
    let is_same_shape = list_dims(source) == list_dims(result);
    ensure!(op, is_same_shape, "expects concatenated result and operand shapes to be equal: '{ty}'");
    Ok(())
}
