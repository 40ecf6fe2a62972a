//! Casts, and the other ops that give the same buffer under another type.

use std::iter::{once, repeat_n};
use std::sync::Arc;

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::{Dims, Strided, differ, may_be_equal};
use mlir_lens_ir::{Attr, Code, Op, Shaped, Type, VerifyResult, comma_separated, ensure};

use super::allocation::verify_dynamic_sizes;
use super::layout::{is_identity, may_be_strided, strides_of, view_of};
use super::shape_of;
use crate::casts::{incompatible, shapes_agree};

fn layouts_may_agree(source: &Shaped, result: &Shaped) -> bool {
    let Some((a, b)) = strides_of(source).zip(strides_of(result)) else {
        return may_be_strided(source) && may_be_strided(result);
    };
    may_be_equal(a.offset, b.offset) && a.strides.iter().zip(&b.strides).all(|(&a, &b)| may_be_equal(a, b))
}

pub fn verify_cast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let both_ranked = source.ranked && result.ranked;
    let (why, help) = if source.element.differs(&result.element) {
        ("the element types differ", "a cast keeps the element type; memref.view reads bytes as another")
    } else if source.space_differs(result) {
        ("the memory spaces differ", "use memref.memory_space_cast")
    } else if !source.ranked && !result.ranked {
        ("both are unranked", "use the operand itself")
    } else if !shapes_agree(op.operand(0).ty(), op.result().ty()) {
        ("the shapes differ", "use memref.subview, memref.expand_shape or memref.collapse_shape")
    } else if both_ranked && source.layout_differs(result) && !layouts_may_agree(source, result) {
        ("the layouts differ", "write `?` for each stride or offset that differs")
    } else {
        return Ok(());
    };
    Err(incompatible(op, why).with_help(help))
}

pub fn verify_space_cast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let same_shape = (source.ranked, &source.dims) == (result.ranked, &result.dims);
    if same_shape && !source.element.differs(&result.element) && !source.layout_differs(result) {
        return Ok(());
    }
    Err(incompatible(op, "only the memory space may differ"))
}

pub fn verify_view(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    let message = if !is_identity(source) {
        format!("unsupported map for base memref type '{from}'")
    } else if !is_identity(result) {
        format!("unsupported map for result memref type '{to}'")
    } else if source.space_differs(result) {
        format!("different memory spaces specified for base memref type '{from}' and view memref type '{to}'")
    } else {
        return verify_dynamic_sizes(op, "sizes");
    };
    Err(op.error(message))
}

pub fn read_permutation<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    state.attrs.set("permutation", Attr::Map(Arc::new(parser.affine_map()?)));
    Ok(())
}

pub fn print_permutation<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    op.map("permutation").into_iter().for_each(|map| printer.text(map));
}

pub fn verify_transpose(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let Some(map) = op.map("permutation") else { return Ok(()) };
    let Some(order) = map.permutation() else { return Err(op.op_error("expected a permutation map")) };
    ensure!(op, order.len() == source.rank(), "expected a permutation map of same rank as the input");
    let Some((before, after)) = strides_of(source).zip(strides_of(result)) else { return Ok(()) };
    let reordered = |list: &[i64]| order.iter().map(|&dim| list[dim]).collect::<Dims>();
    let (dims, layout) =
        (reordered(&source.dims), Strided { offset: before.offset, strides: reordered(&before.strides) });
    if dims == result.dims
        && layout == after
        && !source.element.differs(&result.element)
        && !source.space_differs(result)
    {
        return Ok(());
    }
    let (found, expected) = (op.result().ty(), view_of(source, &dims, Some(layout)));
    let message =
        format!("result type '{found}' is not equivalent to the canonical transposed input type '{expected}'");
    Err(op.op_error(message).with_code(Code::TypeMismatch))
}

pub fn verify_metadata(op: Op<'_>) -> VerifyResult {
    let source = shape_of(op.operand(0));
    let base = view_of(source, &[], None);
    let expected = once(&base).chain(repeat_n(&Type::Index, 1 + 2 * source.rank()));
    let quote = |ty: &Type| format!("'{ty}'");
    ensure!(
        op,
        !differ(expected.clone(), op.result_types()),
        "inferred type(s) {} are incompatible with return type(s) of operation {}",
        comma_separated(expected.map(quote)),
        comma_separated(op.result_types().map(quote))
    );
    Ok(())
}

pub fn verify_assumed_alignment(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.int("alignment").is_none_or(|bytes| bytes.count_ones() == 1), "alignment must be power of 2");
    Ok(())
}

pub fn read_distinct_types<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let types = parser.types()?;
    state.add_types("operands", types.clone());
    state.add_types("results", types);
    Ok(())
}

pub fn verify_distinct(op: Op<'_>) -> VerifyResult {
    ensure!(op, !differ(op.operand_types(), op.result_types()), "operand types and result types must match");
    ensure!(op, op.operands().len() > 0, "expected at least one operand");
    Ok(())
}
