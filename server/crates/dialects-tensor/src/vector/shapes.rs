//! The rules of broadcasts, casts and masks.

use mlir_lens_ir::{Op, Shaped, Type, VerifyResult, ensure};

use super::{is_scalable, shape_of, verify_result_element, verify_same_element};

fn spell_dim(vector: &Shaped, dim: usize) -> String {
    if is_scalable(vector, dim) { format!("[{}]", vector.dims[dim]) } else { vector.dims[dim].to_string() }
}

pub fn verify_broadcast(op: Op<'_>) -> VerifyResult {
    verify_same_element(op)?;
    let result = shape_of(op.result());
    let Type::Vector(source) = op.operand(0).ty() else {
        ensure!(op, *op.operand(0).ty() == result.element, "source type is not a vector");
        return Ok(());
    };
    ensure!(op, source.rank() <= result.rank(), "source rank higher than destination rank");
    for dim in 0..source.rank() {
        let (from, to) = (spell_dim(source, dim), spell_dim(result, dim + result.rank() - source.rank()));
        let stretches = from == "1" || (from == "[1]" && to.starts_with('['));
        ensure!(op, from == to || stretches, "dimension mismatch ({from} vs. {to})");
    }
    Ok(())
}

pub fn verify_shape_cast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    ensure!(op, source.element == result.element, "has different source and result element types");
    if let Some((from, to)) = source.count().zip(result.count()) {
        ensure!(op, from == to, "has different number of elements at source ({from}) and result ({to})");
    }
    let (from, to) = (source.scalable.count_ones(), result.scalable.count_ones());
    ensure!(op, from == to, "has different number of scalable dims at source ({from}) and result ({to})");
    Ok(())
}

pub fn verify_bitcast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    ensure!(op, source.rank() == result.rank(), "failed to verify that all of {{source, result}} have same rank");
    for dim in 0..source.rank().saturating_sub(1) {
        ensure!(op, source.dims[dim] == result.dims[dim], "dimension size mismatch at: {dim}");
    }
    // The width of `index` is the data layout's to say.
    let Some((from, to)) = minor_bits(source).zip(minor_bits(result)) else { return Ok(()) };
    let what = if source.rank() == 0 { "the 0-D vector element types" } else { "the minor 1-D vectors" };
    ensure!(op, from == to, "source/result bitwidth of {what} must be equal");
    Ok(())
}

/// The bits in the last dimension of a vector of integers or floats.
pub fn minor_bits(vector: &Shaped) -> Option<i64> {
    let width = vector.element.width().filter(|_| vector.element != Type::Index)?;
    vector.dims.last().unwrap_or(&1).checked_mul(width.into())
}

pub fn verify_create_mask(op: Op<'_>) -> VerifyResult {
    let (rank, given) = (shape_of(op.result()).rank(), op.operands().len());
    ensure!(op, rank > 0 || given == 1, "must specify exactly one operand for 0-D create_mask");
    ensure!(op, rank == 0 || given == rank, "must specify an operand for each result vector dimension");
    Ok(())
}

pub fn verify_constant_mask(op: Op<'_>) -> VerifyResult {
    let (mask, bounds) = (shape_of(op.result()), op.ints("mask_dim_sizes"));
    if mask.rank() == 0 {
        ensure!(op, bounds.len() == 1, "array attr must have length 1 for 0-D vectors");
        ensure!(op, matches!(bounds[0], 0 | 1), "mask dim size must be either 0 or 1 for 0-D vectors");
        return Ok(());
    }
    ensure!(op, bounds.len() == mask.rank(), "must specify array attr of size equal vector result rank");
    for (dim, (&bound, &size)) in bounds.iter().zip(&mask.dims).enumerate() {
        ensure!(op, (0..=size).contains(&bound), "array attr of size out of bounds of vector result dimension size");
        let is_uniform = bound == 0 || bound == size;
        ensure!(op, is_uniform || !is_scalable(mask, dim), "only supports 'none set' or 'all set' scalable dimensions");
    }
    let is_consistent = !bounds.contains(&0) || bounds.iter().all(|&bound| bound == 0);
    ensure!(
        op,
        is_consistent,
        "expected all mask dim sizes to be zeros, as a result of conjunction with zero mask dim"
    );
    Ok(())
}

pub fn verify_transpose(op: Op<'_>) -> VerifyResult {
    verify_result_element(op, 0, "operand")?;
    let (source, result, permutation) = (shape_of(op.operand(0)), shape_of(op.result()), op.ints("permutation"));
    ensure!(op, source.rank() == result.rank(), "vector result rank mismatch: {}", result.rank());
    ensure!(op, permutation.len() == result.rank(), "transposition length mismatch: {}", permutation.len());
    for (dim, &index) in permutation.iter().enumerate() {
        ensure!(op, (0..result.rank() as i64).contains(&index), "transposition index out of range: {index}");
        ensure!(op, !permutation[..dim].contains(&index), "duplicate position index: {index}");
        ensure!(op, result.dims[dim] == source.dims[index as usize], "dimension size mismatch at: {index}");
    }
    Ok(())
}

/// Whether `whole` is `half` with the last dimension doubled.
fn is_doubled(half: &Shaped, whole: &Shaped) -> bool {
    let (last, leading) = half.dims.split_last().unwrap_or((&1, &[]));
    let dims = leading.iter().copied().chain([last.saturating_mul(2)]);
    dims.eq(whole.dims.iter().copied()) && half.scalable == whole.scalable && half.element == whole.element
}

pub fn verify_interleave(op: Op<'_>) -> VerifyResult {
    let is_valid = is_doubled(shape_of(op.operand(0)), shape_of(op.result()));
    ensure!(op, is_valid, "failed to verify that type of 'result' is double the width of the inputs");
    Ok(())
}

pub fn verify_deinterleave(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    ensure!(
        op,
        source.dims.last().is_some_and(|size| size % 2 == 0),
        "failed to verify that the trailing dimension of the source vector has an even number of elements"
    );
    ensure!(
        op,
        is_doubled(result, source),
        "failed to verify that the trailing dimension of the results is half the width of source trailing dimension"
    );
    Ok(())
}
