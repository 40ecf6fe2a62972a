//! The rules that all structured ops share, and those of the ops in their regions.

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Block, DYNAMIC, Op, Type, VerifyResult, ensure};

use super::body::{Computation, ScalarBody};
use super::structured::{StructuredOp, get_operand_dims, get_scalar_type, split_operands};
use super::{Linalg, relayout, shapes};

/// The rules hold for any element type and encoding, but an opaque operand type may stand for any shape.
pub fn verify_op(op: Op<'_>) -> VerifyResult {
    let is_opaque = |ty: &Type| ty.is_opaque() || *ty.element() == Type::Unknown;
    match op.kind() {
        Some(Linalg::Yield) => verify_yield(op),
        Some(Linalg::Index) => verify_index(op),
        _ if op.operand_types().any(is_opaque) => Ok(()),
        Some(Linalg::Generic) => verify_structured(op),
        Some(Linalg::Map) => shapes::verify_map(op),
        Some(Linalg::Reduce) => shapes::verify_reduce(op),
        Some(Linalg::Transpose) => shapes::verify_transpose(op),
        Some(Linalg::Broadcast) => shapes::verify_broadcast(op),
        Some(Linalg::Fill) => shapes::verify_fill(op),
        Some(Linalg::Softmax) => shapes::verify_softmax(op),
        Some(Linalg::Pack) => relayout::verify_pack(op),
        Some(Linalg::Unpack) => relayout::verify_unpack(op),
        Some(Linalg::Contract | Linalg::Matmul | Linalg::BatchMatmul | Linalg::BatchReduceMatmul) => {
            shapes::verify_contraction(op)
        }
        _ => verify_named(op),
    }
}

pub fn verify_named(op: Op<'_>) -> VerifyResult {
    let (inputs, outputs) = split_operands(op);
    if let Some(expected) = Computation::of(op).map(Computation::count_inputs) {
        let (input_count, output_count) = (inputs.len(), outputs.len());
        ensure!(
            op,
            (input_count, output_count) == (expected, 1),
            "expected {expected} inputs and 1 output, but got {input_count} and {output_count}"
        );
    }
    ensure!(op, op.regions().len() <= 1, "requires one region");
    if let Some(form) = op.kind::<Linalg>().and_then(Linalg::get_named_form) {
        for name in ["strides", "dilations"] {
            let is_valid = form.get_window_factors(op, name).is_some() || op.get(name).is_some_and(Attr::is_opaque);
            ensure!(op, is_valid, "incorrect shape for index attribute '{name}'");
        }
    }
    verify_structured(op)?;
    if op.regions().len() == 0 {
        ScalarBody::of(op).map_err(|message| op.op_error(message))?;
    }
    Ok(())
}

pub fn verify_structured(op: Op<'_>) -> VerifyResult {
    let Some(structured) = StructuredOp::of(op) else { return Ok(()) };
    let has_tensor = op.operand_types().any(|ty| matches!(ty, Type::Tensor(_)));
    let has_memref = op.operand_types().any(|ty| matches!(ty, Type::MemRef(_)));
    ensure!(op, !(has_tensor && has_memref), "expected to have pure tensor or buffer semantics");
    for (index, ty) in op.operand_types().enumerate() {
        ensure!(op, ty.as_shaped().is_none_or(|shape| shape.ranked), "operand #{index} must be ranked, but got '{ty}'");
    }
    verify_maps(&structured)?;
    verify_bounds(&structured)?;
    structured.get_body().map_or(Ok(()), |body| verify_arguments(op, body))
}

fn verify_maps(structured: &StructuredOp<'_>) -> VerifyResult {
    let StructuredOp { op, ref indexing_maps, ref iterators, .. } = *structured;
    let (map_count, operand_count, loop_count) = (indexing_maps.len(), op.operands().len(), iterators.len());
    ensure!(
        op,
        map_count == operand_count,
        "expected the number of indexing_map ({map_count}) to be equal to the number of input/output operands ({operand_count})"
    );
    for (index, (map, ty)) in indexing_maps.iter().zip(op.operand_types()).enumerate() {
        ensure!(op, map.symbols == 0, "unexpected symbols in indexing_map #{index}");
        let (rank, result_count) = (get_operand_dims(ty).len(), map.results.len());
        ensure!(
            op,
            rank == result_count,
            "expected operand #{index} rank ({rank}) to match the result rank of indexing_map ({result_count})"
        );
        ensure!(
            op,
            map.dims as usize == loop_count,
            "expected indexing_map #{index} to have {loop_count} dim(s) to match the number of loops"
        );
    }
    // MLIR simplifies a map before it inverts it, so a compound expression of one loop may stand for that loop.
    let results = || indexing_maps.iter().flat_map(|map| &map.results);
    let is_bounded = |index| structured.find_loop_source(index).is_some() || results().any(|it| may_be_loop(it, index));
    if !(0..loop_count).all(is_bounded) {
        let map = AffineMap { dims: loop_count as u32, symbols: 0, results: results().cloned().collect() };
        return Err(op.op_error(format_args!("invalid indexing maps are non-invertible: ({map})")));
    }
    Ok(())
}

/// Whether `expr` equals the loop `loop_index` at a sample point.
fn may_be_loop(expr: &AffineExpr, loop_index: usize) -> bool {
    let get_sample = |index: usize| 1009 + 2 * index as i64;
    evaluate_at(expr, get_sample) == Some(get_sample(loop_index))
}

fn evaluate_at(expr: &AffineExpr, get_position: impl Fn(usize) -> i64) -> Option<i64> {
    expr.evaluate(&|input| if let AffineExpr::Dim(index) = *input { Some(get_position(index as usize)) } else { None })
}

/// Checks the first and the last iteration against the static sizes, if the first source of each loop is static.
fn verify_bounds(structured: &StructuredOp<'_>) -> VerifyResult {
    let op = structured.op;
    let get_last = |index| structured.list_loop_sources(index).next().filter(|it| it.2 != DYNAMIC).map(|it| it.2 - 1);
    let Some(last_iteration) = (0..structured.iterators.len()).map(get_last).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    for (index, (map, ty)) in structured.indexing_maps.iter().zip(op.operand_types()).enumerate() {
        for (dim, (expr, &size)) in map.results.iter().zip(get_operand_dims(ty)).enumerate() {
            let ends = evaluate_at(expr, |_| 0).zip(evaluate_at(expr, |loop_index| last_iteration[loop_index]));
            let Some((first, last)) = ends.filter(|_| size > 0) else { continue };
            ensure!(op, first.min(last) >= 0, "unexpected result less than 0 at expression #{dim} in {map}");
            let inferred = first.max(last).saturating_add(1);
            let (fits, relation) = match expr {
                AffineExpr::Dim(_) => (inferred == size, ""),
                _ => (inferred <= size, "greater than or equal to "),
            };
            ensure!(
                op,
                fits,
                "inferred input/output operand #{index} has shape's dimension #{dim} to be {relation}{inferred}, but found {size}"
            );
        }
    }
    Ok(())
}

fn verify_arguments(op: Op<'_>, body: Block<'_>) -> VerifyResult {
    ensure!(
        op,
        body.arguments().len() == op.operands().len() || op.is(Linalg::Map),
        "expected as many non-induction variable region arguments as the number of input/output operands"
    );
    for (index, (actual, expected)) in body.argument_types().zip(op.operand_types().map(get_scalar_type)).enumerate() {
        ensure!(
            op,
            !actual.differs(expected),
            "expected type of bb argument #{index} ('{actual}') to match element or self type of the corresponding operand ('{expected}')"
        );
    }
    Ok(())
}

/// Whether `op` is a `linalg` op, or has no definition and so may implement the interface.
fn may_be_structured(op: Op<'_>) -> bool {
    op.kind::<Linalg>().is_some() || !op.definition().is_some_and(|definition| definition.is_builtin())
}

fn verify_yield(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.parent().is_none_or(may_be_structured), "expected parent op with LinalgOp interface");
    let Some(parent) = op.parent().filter(|parent| parent.kind::<Linalg>().is_some()) else { return Ok(()) };
    let (_, outputs) = split_operands(parent);
    let (value_count, output_count) = (op.operands().len(), outputs.len());
    ensure!(
        op,
        value_count == output_count,
        "expected number of yield values ({value_count}) to match the number of inits / outs operands of the enclosing LinalgOp ({output_count})"
    );
    for (number, (actual, output)) in (1..).zip(op.operand_types().zip(outputs)) {
        let expected = get_scalar_type(output.ty());
        ensure!(
            op,
            !actual.differs(expected) || output.ty().is_opaque(),
            "type of yield operand {number} ('{actual}') doesn't match the element type of the enclosing linalg.generic op ('{expected}')"
        );
    }
    Ok(())
}

fn verify_index(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.parent().is_none_or(may_be_structured), "expected parent op with LinalgOp interface");
    let Some(parent) = op.parent().and_then(StructuredOp::of) else { return Ok(()) };
    let (dim, loop_count) = (op.int("dim").unwrap_or_default(), parent.iterators.len());
    ensure!(
        op,
        (0..loop_count as i64).contains(&dim),
        "expected dim ({dim}) to be lower than the number of loops ({loop_count}) of the enclosing LinalgOp"
    );
    Ok(())
}
