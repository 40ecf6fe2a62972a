//! The rules of single ops, which run before those that all structured ops share.

use mlir_lens_ir::affine::AffineExpr;
use mlir_lens_ir::types::{differ, display_extent, may_be_equal};
use mlir_lens_ir::{Op, Type, Value, VerifyResult, comma_separated, ensure};

use super::rules::{verify_named, verify_structured};
use super::structured::{StructuredOp, get_operand_dims, get_scalar_type, split_operands};

pub(super) fn get_dims(value: Value<'_>) -> &[i64] {
    get_operand_dims(value.ty())
}

fn may_be_same_shape(left: &[i64], right: &[i64]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| may_be_equal(left, right))
}

fn format_dims(dims: &[i64]) -> String {
    comma_separated(dims.iter().map(|&size| display_extent(size))).to_string()
}

/// Whether `indices` are distinct and less than `rank`.
pub(super) fn is_dimension_set(indices: &[i64], rank: usize) -> bool {
    let mut is_unused = vec![true; rank];
    indices.iter().all(|&index| is_unused.get_mut(index as usize).is_some_and(std::mem::take))
}

/// The sizes of `value` without those that the attribute `dimensions` lists, each with its index.
fn list_kept_dims(op: Op<'_>, value: Value<'_>) -> Vec<(usize, i64)> {
    let is_kept = |&(dim, _): &(usize, i64)| !op.ints("dimensions").contains(&(dim as i64));
    get_dims(value).iter().copied().enumerate().filter(is_kept).collect()
}

fn verify_same_element(op: Op<'_>) -> VerifyResult {
    let [source, dest] = [0, 1].map(|index| op.operand(index).ty().element());
    ensure!(op, !source.differs(dest), "expected operands of one element type, but got '{source}' and '{dest}'");
    Ok(())
}

/// Whether the results have the types of the tensor outputs.
fn has_tied_results(op: Op<'_>) -> bool {
    let (_, outputs) = split_operands(op);
    !differ(outputs.iter().map(|output| output.ty()).filter(|ty| matches!(ty, Type::Tensor(_))), op.result_types())
}

/// Whether a valid `linalg.fill` casts its scalar. The verifier skips such legacy forms, so this runs the rules.
pub fn is_legacy_fill(op: Op<'_>) -> bool {
    let mut types = op.operand_types();
    let pair = types.next().zip(types.next());
    pair.is_some_and(|(value, output)| value.as_shaped().is_none() && value.differs(output.element()))
        && has_tied_results(op)
        && verify_fill(op).is_ok()
}

pub fn verify_fill(op: Op<'_>) -> VerifyResult {
    let is_scalar = |value: Value<'_>| get_scalar_type(value.ty()) == value.ty();
    ensure!(op, op.group("inputs").all(is_scalar), "expected op with scalar input");
    verify_named(op)
}

pub fn verify_contraction(op: Op<'_>) -> VerifyResult {
    let maps = StructuredOp::of(op).map(|structured| structured.indexing_maps).unwrap_or_default();
    let is_projection = maps.iter().flat_map(|map| &map.results).all(|expr| matches!(expr, AffineExpr::Dim(_)));
    ensure!(op, is_projection, "provided affine_map is not a projected permutation");
    verify_named(op)
}

/// Whether the region of a `linalg.map` has no argument for the init, as before MLIR 22.
fn lacks_init_argument(op: Op<'_>) -> bool {
    op.region(0).arguments().len() + 1 == op.operands().len()
}

pub fn is_legacy_map(op: Op<'_>) -> bool {
    lacks_init_argument(op) && has_tied_results(op) && verify_map(op).is_ok()
}

pub fn verify_map(op: Op<'_>) -> VerifyResult {
    let (operand_count, argument_count) = (op.operands().len(), op.region(0).arguments().len());
    ensure!(
        op,
        operand_count == argument_count || lacks_init_argument(op),
        "expects number of operands to match the arity of mapper, but got: {operand_count} and {argument_count}"
    );
    let output_dims = get_dims(op.operand(operand_count - 1));
    for (input, argument) in op.group("inputs").zip(op.region(0).arguments()) {
        let (element, actual) = (input.ty().element(), argument.ty());
        ensure!(
            op,
            !element.differs(actual),
            "expected element type of input '{element}' to match bbArg type '{actual}'"
        );
        ensure!(
            op,
            may_be_same_shape(get_dims(input), output_dims),
            "expected shape of input ({}) to match shape of output ({})",
            format_dims(get_dims(input)),
            format_dims(output_dims)
        );
    }
    verify_structured(op)
}

pub fn verify_reduce(op: Op<'_>) -> VerifyResult {
    let (inputs, inits) = split_operands(op);
    ensure!(
        op,
        !inits.is_empty() && inputs.len() == inits.len(),
        "expected equal, nonzero numbers of inputs and inits"
    );
    ensure!(op, has_tied_results(op), "expected the result types to match the types of the tensor inits");
    let dimensions = op.ints("dimensions");
    ensure!(
        op,
        dimensions.is_sorted_by(|left, right| left < right),
        "attribute 'dimensions' failed to satisfy constraint: i64 dense array attribute should be in increasing order"
    );
    for (role, values) in [("input", &inputs), ("output", &inits)] {
        for (index, &value) in values.iter().enumerate() {
            ensure!(
                op,
                may_be_same_shape(get_dims(value), get_dims(values[0])),
                "expects all {role}s to have the same shapes. Shape at {role}-index {index} is not equal to the shape at {role}-index 0."
            );
        }
    }
    let rank = get_dims(inputs[0]).len();
    ensure!(
        op,
        is_dimension_set(dimensions, rank),
        "dimensions for reduction should be in the range [0, {}].",
        rank as i64 - 1
    );
    let kept: Vec<_> = list_kept_dims(op, inputs[0]).into_iter().map(|(_, size)| size).collect();
    let init_dims = get_dims(inits[0]);
    let (kept_count, init_rank) = (kept.len(), init_dims.len());
    ensure!(
        op,
        kept_count == init_rank,
        "number of dimensions after reduction {kept_count} doesn't match the init rank {init_rank}"
    );
    ensure!(
        op,
        may_be_same_shape(&kept, init_dims),
        "init dimensions [{}] doesn't match input dimensions after reduction [{}]",
        format_dims(init_dims),
        format_dims(&kept)
    );
    let arguments = op.region(0).arguments();
    ensure!(op, arguments.len() == op.operands().len(), "mismatching number of operands and block arguments");
    for (index, (ty, argument)) in op.operand_types().zip(arguments).enumerate() {
        let (role, element, actual) =
            (if index < inputs.len() { "input" } else { "output" }, ty.element(), argument.ty());
        ensure!(
            op,
            !element.differs(actual),
            "{role} element type '{element}' does not match corresponding block argument type '{actual}'"
        );
    }
    verify_structured(op)
}

pub fn verify_transpose(op: Op<'_>) -> VerifyResult {
    let (permutation, input, init) = (op.ints("permutation"), get_dims(op.operand(0)), get_dims(op.operand(1)));
    let (size, rank) = (permutation.len(), input.len());
    ensure!(op, is_dimension_set(permutation, size), "permutation is not valid");
    ensure!(op, rank == init.len(), "input rank {rank} does not match init rank {}", init.len());
    ensure!(op, rank == size, "size of permutation {size} does not match the argument rank {rank}");
    for (dim, (&source, &actual)) in permutation.iter().zip(init).enumerate() {
        let expected = input[source as usize];
        ensure!(
            op,
            may_be_equal(actual, expected),
            "dim(result, {dim}) = {actual} doesn't match dim(input, permutation[{dim}]) = {expected}"
        );
    }
    verify_same_element(op)?;
    verify_named(op)
}

pub fn verify_broadcast(op: Op<'_>) -> VerifyResult {
    let (dimensions, input) = (op.ints("dimensions"), get_dims(op.operand(0)));
    let (rank, added_count, init_rank) = (input.len(), dimensions.len(), get_dims(op.operand(1)).len());
    ensure!(
        op,
        rank + added_count == init_rank,
        "input rank plus added dimensions does not match init rank. input rank: {rank}, dimensions size: {added_count}, init rank: {init_rank}"
    );
    for (index, dim) in dimensions.iter().enumerate() {
        let last = init_rank as i64 - 1;
        ensure!(
            op,
            (0..=last).contains(dim),
            "dimension {index} is out of range. expected range: [0, {last}], got: {dim}"
        );
    }
    for (dim, (&size, (init_dim, init_size))) in input.iter().zip(list_kept_dims(op, op.operand(1))).enumerate() {
        ensure!(
            op,
            may_be_equal(size, init_size),
            "input dim {dim} should match init dim {init_dim}. input: {size}, init: {init_size}"
        );
    }
    verify_same_element(op)?;
    verify_named(op)
}

pub fn verify_softmax(op: Op<'_>) -> VerifyResult {
    let input = get_dims(op.operand(0));
    ensure!(op, may_be_same_shape(input, get_dims(op.operand(1))), "incompatible output shape");
    let is_valid = op.int("dimension").is_some_and(|dim| (0..input.len() as i64).contains(&dim));
    ensure!(op, is_valid, "incorrect dimension specified");
    Ok(())
}
