//! The rules of the ops that take offsets, sizes and strides.

use mlir_lens_dialects::Scf;
use mlir_lens_dialects::memref::{unit_dims_dropped, verify_slice_bounds, verify_slice_lists};
use mlir_lens_ir::{Code, Op, Shaped, Type, VerifyResult, ensure};

use super::Tensor;
use crate::vector::shape_of;

/// The shapes of the whole tensor and of the slice.
fn get_shapes(op: Op<'_>) -> (&Shaped, &Shaped) {
    if op.is(Tensor::ExtractSlice) {
        (shape_of(op.operand(0)), shape_of(op.result()))
    } else {
        (shape_of(op.operand(1)), shape_of(op.operand(0)))
    }
}

/// For each dimension of the tensor that a slice op extracts from or inserts into, whether the slice lacks it. `None`
/// if the op is invalid.
pub fn find_dropped_dims(op: Op<'_>) -> Option<Vec<bool>> {
    unit_dims_dropped(op.attrs().ints("static_sizes"), &get_shapes(op).1.dims)
}

pub fn verify_slice(op: Op<'_>) -> VerifyResult {
    let (whole, slice) = get_shapes(op);
    verify_slice_lists(op, [whole.rank(); 3])?;
    let message = if slice.rank() > whole.rank() {
        "expected rank to be smaller or equal to the other rank.".to_owned()
    } else if find_dropped_dims(op).is_none() {
        let expected = Type::Tensor(Shaped { dims: op.ints("static_sizes").into(), ..whole.clone() }.into());
        format!("expected type to be '{expected}' or a rank-reduced version. (size mismatch)")
    } else if slice.element.differs(&whole.element) {
        format!("expected element type to be '{}'", whole.element)
    } else {
        return verify_slice_bounds(op, whole);
    };
    Err(op.error(message).with_code(Code::TypeMismatch))
}

pub fn verify_parallel_parent(op: Op<'_>) -> VerifyResult {
    // An op without a built-in definition may implement the interface.
    let Some(parent) = op.parent().filter(|parent| parent.is_verified()) else { return Ok(()) };
    if !parent.is(Scf::ForallInParallel) {
        return Err(op.error(format_args!("expected InParallelOpInterface parent, got: '{}'", parent.name())));
    }
    let Some(forall) = parent.parent().filter(|forall| forall.is(Scf::Forall)) else { return Ok(()) };
    let mut shared_outputs = forall.region(0).arguments().skip(forall.ints("staticLowerBound").len());
    let is_shared_output = shared_outputs.any(|output| output.id == op.operand(1).id);
    ensure!(op, is_shared_output, "may only insert into an output block argument");
    Ok(())
}
