//! The rules of the ops that give the same elements another type.

use mlir_lens_dialects::casts::{incompatible, shapes_agree};
use mlir_lens_dialects::memref::{reassociation, verify_output_shape_values, verify_shape_operand};
use mlir_lens_ir::{DYNAMIC, Op, Value, VerifyResult, ensure};

use super::make_tensor_type;
use crate::vector::shape_of;

fn verify_cast_shapes(op: Op<'_>) -> VerifyResult {
    if shapes_agree(op.operand(0).ty(), op.result().ty()) { Ok(()) } else { Err(incompatible(op, "the shapes differ")) }
}

pub fn verify_cast(op: Op<'_>) -> VerifyResult {
    if op.operand(0).ty().element().differs(op.result().ty().element()) {
        return Err(incompatible(op, "the element types differ"));
    }
    verify_cast_shapes(op)
}

pub fn verify_bitcast(op: Op<'_>) -> VerifyResult {
    if op.operand(0).ty().element().width() != op.result().ty().element().width() {
        return Err(incompatible(op, "the element widths differ"));
    }
    verify_cast_shapes(op)
}

/// The `groups` list each dimension below `expanded_rank` once, in order.
fn verify_group_indices(op: Op<'_>, groups: &[Vec<usize>], expanded_rank: usize) -> VerifyResult {
    let Some(highest) = groups.iter().flatten().max() else { return Ok(()) };
    let dim_count = highest.saturating_add(1);
    ensure!(
        op,
        dim_count == expanded_rank,
        "expected reassociation map #0 to have size equal to the expanded rank ({expanded_rank}), but it is  {dim_count}."
    );
    let mut expected_dims = 0..;
    for (index, group) in groups.iter().enumerate() {
        let is_contiguous = group.iter().all(|&dim| Some(dim) == expected_dims.next());
        ensure!(op, is_contiguous, "expected reassociation map #{index} to be valid and contiguous.");
    }
    Ok(())
}

fn verify_reassociation(op: Op<'_>, expanded: Value<'_>, collapsed: Value<'_>) -> VerifyResult {
    let (expanded_type, collapsed_type) = (expanded.ty(), collapsed.ty());
    let (expanded, collapsed, groups) = (shape_of(expanded), shape_of(collapsed), reassociation(op));
    if !expanded.ranked || !collapsed.ranked {
        return Ok(());
    }
    let (rank, group_count) = (collapsed.rank(), groups.len());
    ensure!(
        op,
        expanded.rank() >= rank,
        "expected the expanded type, '{expanded_type}' to have a higher (or same) rank than the collapsed type, \
         '{collapsed_type}'."
    );
    ensure!(
        op,
        rank == group_count,
        "expected collapsed rank ({rank}) to equal the number of reassociation maps ({group_count})."
    );
    verify_group_indices(op, &groups, expanded.rank())?;
    for (dim, (group, &size)) in groups.iter().zip(&collapsed.dims).enumerate() {
        let sizes = group.iter().map(|&dim| expanded.dims[dim]);
        if sizes.clone().any(|size| size == DYNAMIC) {
            ensure!(
                op,
                size == DYNAMIC,
                "expected dimension {dim} of collapsed type to be dynamic since one or more of the corresponding \
                 dimensions in the expanded type is dynamic"
            );
        } else {
            let product = sizes.fold(1, i64::wrapping_mul);
            ensure!(op, size == product, "expected dimension {dim} of collapsed type to be static value of {product}");
        }
    }
    ensure!(
        op,
        !expanded.element.differs(&collapsed.element),
        "expected collapsed type to be '{}', but got '{collapsed_type}'",
        make_tensor_type(&collapsed.dims, &expanded.element)
    );
    Ok(())
}

pub fn verify_expand(op: Op<'_>) -> VerifyResult {
    let (result, found) = (shape_of(op.result()), op.ints("static_output_shape").len());
    ensure!(
        op,
        !result.ranked || found == result.rank(),
        "expected number of static shape dims to be equal to the output rank ({}) but found {found} inputs instead",
        result.rank()
    );
    verify_output_shape_values(op)?;
    verify_reassociation(op, op.result(), op.operand(0))
}

pub fn verify_collapse(op: Op<'_>) -> VerifyResult {
    ensure!(op, !reassociation(op).iter().any(Vec::is_empty), "reassociation indices must not be empty");
    verify_reassociation(op, op.operand(0), op.result())
}

pub fn verify_reshape(op: Op<'_>) -> VerifyResult {
    let (source, shape, result) = (shape_of(op.operand(0)), shape_of(op.operand(1)), shape_of(op.result()));
    let has_equal_elements = !source.element.differs(&result.element);
    ensure!(op, has_equal_elements, "element types of source and destination tensor types should be the same");
    if let (Some(source_count), Some(result_count)) = (source.count(), result.count()) {
        let has_equal_counts = source_count == result_count;
        ensure!(op, has_equal_counts, "source and destination tensor should have the same number of elements");
    }
    if result.ranked { verify_shape_operand(op, shape, result.rank(), "tensor") } else { Ok(()) }
}
