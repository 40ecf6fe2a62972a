//! The rules of the ops that compute indices, and of loops and branches.

use mlir_lens_ir::{Code, DYNAMIC, Op, Signedness, Type, VerifyResult, ensure};

use super::control::{LOWER, UPPER};
use super::inputs::{verify_applied_symbols, verify_inputs};
use super::maps::map_of;
use super::{Affine, group_sizes};
use crate::memref::ATOMIC_KIND;
use crate::scf::rules::{first_difference, verify_carried_types};

const OPERAND_COUNT: &str = "operand count and affine map dimension and symbol count must match";

pub fn verify_apply(op: Op<'_>) -> VerifyResult {
    let Some(map) = op.map("map") else { return Ok(()) };
    ensure!(op, map.inputs() == op.operands().len(), "{OPERAND_COUNT}");
    ensure!(op, map.results.len() == 1, "mapping must produce one value");
    verify_applied_symbols(op, map)
}

pub fn verify_extreme(op: Op<'_>) -> VerifyResult {
    let Some(map) = op.map("map") else { return Ok(()) };
    ensure!(op, map.inputs() == op.operands().len(), "{OPERAND_COUNT}");
    ensure!(op, !map.results.is_empty(), "affine map expect at least one result");
    Ok(())
}

/// The basis has an element for each digit, but may leave out that of the first; or else `message`.
fn verify_basis(op: Op<'_>, message: &str) -> VerifyResult {
    let (basis, digits) = (op.ints("static_basis"), op.group("multi_index").len());
    ensure!(op, digits == basis.len() || digits == basis.len() + 1, "{message}");
    let dynamic = basis.iter().filter(|&&element| element == DYNAMIC).count();
    ensure!(op, dynamic == op.group("dynamic_basis").len(), "mismatch between dynamic and static basis");
    Ok(())
}

pub fn verify_delinearize(op: Op<'_>) -> VerifyResult {
    verify_basis(op, "should return an index for each basis element and up to one extra index")?;
    let is_positive = op.ints("static_basis").iter().all(|&element| element > 0 || element == DYNAMIC);
    ensure!(op, is_positive, "no basis element may be statically non-positive");
    Ok(())
}

pub fn verify_linearize(op: Op<'_>) -> VerifyResult {
    verify_basis(op, "should be passed a basis element for each index except possibly the first")
}

pub fn verify_for(op: Op<'_>) -> VerifyResult {
    let mut carried = op.region(0).arguments();
    let has_counter = carried.next().is_some_and(|counter| !counter.ty().differs(&Type::Index));
    ensure!(op, has_counter, "expected body to have a single index argument for the induction variable");
    for side in [LOWER, UPPER] {
        let (Some(map), inputs) = (op.map(side.for_map), op.group(side.for_operands)) else { continue };
        ensure!(op, map.inputs() <= inputs.len(), "{OPERAND_COUNT}");
        verify_inputs(op, map, inputs.take(map.inputs()))?;
        ensure!(op, !map.results.is_empty(), "expected {} bound map to have at least one result", side.word);
    }
    let (initial, count) = (op.group("inits"), op.results().len());
    ensure!(op, initial.len() == count, "mismatch between the number of loop-carried values and results");
    ensure!(op, carried.len() == count, "mismatch between the number of basic block args and results");
    verify_carried_types(op, initial, carried)
}

pub fn verify_if(op: Op<'_>) -> VerifyResult {
    let expected = op.results().len();
    if expected > 0 && op.region(1).is_empty() {
        let error = op.op_error(format_args!(
            "along control flow edge from parent to parent: region branch point has 0 operands, \
             but region successor needs {expected} inputs"
        ));
        return Err(error.with_help("add an else region that yields the results"));
    }
    let Some(map) = op.attrs().get("condition").and_then(map_of) else { return Ok(()) };
    ensure!(
        op,
        map.inputs() == op.operands().len(),
        "operand count and condition integer set dimension and symbol count must match"
    );
    verify_inputs(op, map, op.operands())
}

/// MLIR 22 has no type for `maxnumf`, `minnumf` and `xori`, which later releases take.
fn can_reduce(kind: &str, ty: &Type) -> bool {
    match kind {
        "assign" => true,
        "maxs" | "mins" => matches!(ty, Type::Int(_, Signedness::Signed)),
        "maxu" | "minu" => matches!(ty, Type::Int(_, Signedness::Unsigned)),
        _ if kind.ends_with('f') => ty.is_float(),
        _ => ty.is_int(),
    }
}

pub fn verify_parallel(op: Op<'_>) -> VerifyResult {
    let [lower, upper] = [LOWER, UPPER].map(|side| group_sizes(op, side.parallel_groups));
    let (loops, steps) = (op.region(0).arguments().len(), op.array("steps").len());
    ensure!(
        op,
        [lower.len(), upper.len(), steps] == [loops; 3],
        "the number of region arguments ({loops}) and the number of map groups for lower ({}) and upper bound ({}), \
         and the number of steps ({steps}) must all match",
        lower.len(),
        upper.len()
    );
    let mut start = 0;
    for (side, sizes) in [(LOWER, lower), (UPPER, upper)] {
        let (Some(map), word) = (op.map(side.parallel_map), side.word) else { return Ok(()) };
        ensure!(op, !sizes.contains(&0), "expected {word} bound map to have at least one result");
        let expected: usize = sizes.iter().sum();
        ensure!(op, map.results.len() == expected, "expected {word} bounds map to have {expected} results");
        verify_inputs(op, map, op.operands().skip(start).take(map.inputs()))?;
        start += map.inputs();
    }
    let reductions = op.array("reductions");
    ensure!(op, reductions.len() == op.results().len(), "a reduction must be specified for each output");
    for (kind, ty) in reductions.iter().zip(op.result_types()) {
        if let Some(kind) = ATOMIC_KIND.keyword(kind).filter(|kind| !can_reduce(kind, ty)) {
            let error = op.op_error("result type cannot match reduction attribute");
            return Err(error.with_code(Code::TypeMismatch).with_label(format!("\"{kind}\" does not take {ty}")));
        }
    }
    Ok(())
}

pub fn verify_yield(op: Op<'_>) -> VerifyResult {
    let Some(parent) = op.parent().filter(|parent| parent.definition().is_some()) else { return Ok(()) };
    let is_affine = matches!(parent.kind(), Some(Affine::For | Affine::If | Affine::Parallel));
    ensure!(op, is_affine, "only terminates affine.if/for/parallel regions");
    let (given, expected) = (op.operands().len(), parent.results().len());
    let (message, label) = match first_difference(op.operands(), parent.results()) {
        _ if given != expected => (
            "parent of yield must have same number of results as the yield operands",
            format!("yielded values: {given}, results: {expected}"),
        ),
        Some((_, (found, result))) => {
            ("types mismatch between yield op and its parent", format!("{found} is yielded for a result of {result}"))
        }
        None => return Ok(()),
    };
    Err(op.op_error(message).with_code(Code::TypeMismatch).with_label(label))
}
