//! The rules of strided slices and of slices of scalable vectors.

use mlir_lens_ir::{Attr, Op, Shaped, Type, VerifyResult, ensure};

use super::{Vector, is_scalable, shape_of, verify_result_element};

/// The integers of the array attribute `name`.
pub fn read_int_array(op: Op<'_>, name: &str) -> Vec<i64> {
    op.array(name).iter().filter_map(Attr::as_int).collect()
}

fn verify_int_arrays(op: Op<'_>, names: &[&str]) -> VerifyResult {
    for name in names {
        ensure!(op, op.has(name), "requires attribute '{name}'");
        let is_valid = op.array(name).iter().all(|entry| matches!(entry, Attr::Int(_, ty) if *ty == Type::I64));
        ensure!(op, is_valid, "attribute '{name}' failed to satisfy constraint: 64-bit integer array attribute");
    }
    Ok(())
}

/// Each of `values` is in `minimum..minimum + size`, for the size of its dimension.
fn verify_bounds(op: Op<'_>, name: &str, values: &[i64], dims: &[i64], minimum: i64) -> VerifyResult {
    for (dim, (value, size)) in values.iter().zip(dims).enumerate() {
        let end = size.saturating_add(minimum);
        ensure!(
            op,
            (minimum..end).contains(value),
            "expected {name} dimension {dim} to be confined to [{minimum}, {end})"
        );
    }
    Ok(())
}

fn verify_slice_end(op: Op<'_>, name: &str, offsets: &[i64], sizes: &[i64], dims: &[i64]) -> VerifyResult {
    let ends: Vec<_> = offsets.iter().zip(sizes).map(|(offset, &size)| offset.saturating_add(size)).collect();
    verify_bounds(op, &format!("sum(offsets, {name})"), &ends, dims, 1)
}

fn verify_unit_strides(op: Op<'_>, strides: &[i64]) -> VerifyResult {
    ensure!(op, strides.iter().all(|&stride| stride == 1), "expected strides to be confined to [1, 2)");
    Ok(())
}

pub fn verify_extract_slice(op: Op<'_>) -> VerifyResult {
    const NAMES: [&str; 3] = ["offsets", "sizes", "strides"];
    verify_int_arrays(op, &NAMES)?;
    verify_result_element(op, 0, "operand")?;
    let (source, [offsets, sizes, strides]) = (shape_of(op.operand(0)), NAMES.map(|name| read_int_array(op, name)));
    let is_same_size = offsets.len() == sizes.len() && offsets.len() == strides.len();
    ensure!(op, is_same_size, "expected offsets, sizes and strides attributes of same size");
    ensure!(op, offsets.len() <= source.rank(), "expected offsets attribute of rank no greater than vector rank");
    verify_bounds(op, "offsets", &offsets, &source.dims, 0)?;
    verify_bounds(op, "sizes", &sizes, &source.dims, 1)?;
    verify_unit_strides(op, &strides)?;
    verify_slice_end(op, "sizes", &offsets, &sizes, &source.dims)?;
    let dims = sizes.iter().chain(&source.dims[sizes.len()..]).copied().collect();
    let expected = Type::Vector(Shaped { dims, ..source.clone() }.into());
    ensure!(op, *op.result().ty() == expected, "expected result type to be '{expected}'");
    (0..sizes.len()).try_for_each(|dim| verify_scalable_size(op, source, dim, dim, sizes[dim]))
}

/// A slice covers a scalable dimension in full. `index` is the slice's own number for the dimension `dim`.
fn verify_scalable_size(op: Op<'_>, vector: &Shaped, dim: usize, index: usize, size: i64) -> VerifyResult {
    let base_size = vector.dims[dim];
    ensure!(
        op,
        !is_scalable(vector, dim) || size == base_size,
        "expected size at idx={index} to match the corresponding base size from the input vector ({size} vs {base_size})"
    );
    Ok(())
}

pub fn verify_insert_slice(op: Op<'_>) -> VerifyResult {
    const NAMES: [&str; 2] = ["offsets", "strides"];
    verify_int_arrays(op, &NAMES)?;
    verify_result_element(op, 0, "operand #0")?;
    let (source, dest) = (shape_of(op.operand(0)), shape_of(op.operand(1)));
    let [offsets, strides] = NAMES.map(|name| read_int_array(op, name));
    ensure!(op, offsets.len() == dest.rank(), "expected offsets of same size as destination vector rank");
    ensure!(op, strides.len() == source.rank(), "expected strides of same size as source vector rank");
    ensure!(op, source.rank() <= dest.rank(), "expected source rank to be no greater than destination rank");
    let first_dim = dest.rank() - source.rank();
    let sizes: Vec<_> = std::iter::repeat_n(1, first_dim).chain(source.dims.iter().copied()).collect();
    verify_bounds(op, "offsets", &offsets, &dest.dims, 0)?;
    verify_unit_strides(op, &strides)?;
    verify_slice_end(op, "source vector shape", &offsets, &sizes, &dest.dims)?;
    for (index, dim) in (first_dim..dest.rank()).enumerate() {
        let is_same_kind = is_scalable(source, index) == is_scalable(dest, dim);
        ensure!(op, is_same_kind, "mismatching scalable flags (at source vector idx={index})");
        verify_scalable_size(op, dest, dim, index, sizes[dim])?;
    }
    Ok(())
}

pub fn verify_scalable_slice(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let (names, role, slice) = match op.is(Vector::ScalableInsert) {
        true => ("valueToStore, dest", "source", source),
        false => ("source, result", "result", result),
    };
    ensure!(op, source.element == result.element, "failed to verify that all of {{{names}}} have same element type");
    let is_aligned = op.int("pos").unwrap_or(0).checked_rem(slice.dims[0]).is_none_or(|remainder| remainder == 0);
    ensure!(op, is_aligned, "failed to verify that position is a multiple of the {role} length.");
    Ok(())
}
