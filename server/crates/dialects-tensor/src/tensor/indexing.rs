//! The rules of the ops that read or replace elements by index.

use mlir_lens_ir::{Code, Op, Shaped, Type, Value, VerifyResult, ensure};

use crate::vector::shape_of;

pub fn verify_extract(op: Op<'_>) -> VerifyResult {
    let rank = shape_of(op.operand(0)).rank();
    ensure!(op, op.group("indices").len() == rank, "incorrect number of indices for extract_element");
    Ok(())
}

pub fn verify_insert(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.group("indices").len() == shape_of(op.operand(1)).rank(), "incorrect number of indices");
    Ok(())
}

/// The attribute `name` lists dimensions of `indexed`, the operand called `role`: one per coordinate in `indices`.
fn verify_indexed_dims(op: Op<'_>, name: &str, role: &str, indexed: &Shaped, indices: &Shaped) -> VerifyResult {
    let dims = op.ints(name);
    ensure!(op, !dims.is_empty(), "{name} must be non-empty");
    ensure!(op, dims.len() <= indexed.rank(), "{name} overflow {role} rank");
    let has_one_per_coordinate = indices.dims.last() == Some(&(dims.len() as i64));
    ensure!(op, has_one_per_coordinate, "{name} length must match the size of last dimension of indices");
    for &dim in dims {
        ensure!(op, dim >= 0, "{name} value must be non-negative");
        ensure!(op, dim < indexed.rank() as i64, "{name} value must be smaller than {role} rank");
    }
    ensure!(op, dims.is_sorted_by(|left, right| left < right), "{name} values must be strictly increasing");
    Ok(())
}

/// `slices`, the value called `role`, has one slice of `indexed` per coordinate tuple in `indices`.
fn verify_slices_type(
    op: Op<'_>,
    role: &str,
    slices: Value<'_>,
    [indexed, indices]: [&Shaped; 2],
    indexed_dims: &[i64],
) -> VerifyResult {
    let [full, reduced] = [Some(1), None].map(|indexed_size| {
        let slice_dims = (0..)
            .zip(&indexed.dims)
            .filter_map(|(dim, &size)| if indexed_dims.contains(&dim) { indexed_size } else { Some(size) });
        let dims = indices.dims[..indices.rank() - 1].iter().copied().chain(slice_dims).collect();
        Type::Tensor(Shaped { dims, ..indexed.clone() }.into())
    });
    let found = slices.ty();
    if found.differs(&full) && found.differs(&reduced) {
        let message =
            format!("{role} type mismatch: expected '{full}' or its rank-reduced variant '{reduced}' (got: '{found}')");
        return Err(op.op_error(message).with_code(Code::TypeMismatch));
    }
    Ok(())
}

pub fn verify_gather(op: Op<'_>) -> VerifyResult {
    let (source, indices) = (shape_of(op.operand(0)), shape_of(op.operand(1)));
    verify_indexed_dims(op, "gather_dims", "source", source, indices)?;
    verify_slices_type(op, "result", op.result(), [source, indices], op.ints("gather_dims"))
}

pub fn verify_scatter(op: Op<'_>) -> VerifyResult {
    let (dest, indices) = (shape_of(op.operand(1)), shape_of(op.operand(2)));
    verify_indexed_dims(op, "scatter_dims", "dest", dest, indices)?;
    ensure!(op, op.has("unique"), "requires 'unique' attribute to be set");
    verify_slices_type(op, "source", op.operand(0), [dest, indices], op.ints("scatter_dims"))
}
