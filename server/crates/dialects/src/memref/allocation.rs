//! Allocating and resizing buffers.

use mlir_lens_ir::definition::VerificationLevel;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Trait, VerifyResult, ensure};

use super::layout::is_identity;
use super::{MemRef, shape_of};
use crate::scf::rules::verify_gives_results;

/// The operands of `group` give the result's dynamic sizes.
pub fn verify_dynamic_sizes(op: Op<'_>, group: &str) -> VerifyResult {
    let (given, expected) = (op.group(group).len(), shape_of(op.result()).dynamic_dims());
    if given == expected {
        return Ok(());
    }
    let error = op.op_error(format_args!("incorrect number of dynamic sizes, has {given}, expected {expected}"));
    Err(error.with_help("give one index for each `?` in the shape"))
}

pub fn verify_operands(op: Op<'_>) -> VerifyResult {
    verify_dynamic_sizes(op, "dynamicSizes")?;
    let memref = shape_of(op.result());
    let expected = match &memref.layout {
        _ if is_identity(memref) => 0,
        Some(Attr::Map(map)) => map.symbols as usize,
        Some(Attr::Strided(layout)) => layout.strides.iter().chain([&layout.offset]).filter(|&&n| n == DYNAMIC).count(),
        _ => return Ok(()),
    };
    let given = op.group("symbolOperands").len();
    ensure!(
        op,
        given == expected,
        "symbol operand count does not equal memref symbol count: expected {expected}, got {given}"
    );
    Ok(())
}

pub fn verify_scope(op: Op<'_>) -> VerifyResult {
    let may_be_scope = |around: Op<'_>| {
        around.definition().is_none_or(|definition| {
            definition.has(Trait::AllocationScope) || definition.level < VerificationLevel::Full
        })
    };
    if op.ancestors().any(may_be_scope) {
        return Ok(());
    }
    Err(op.op_error("requires an ancestor op with AutomaticAllocationScope trait").with_help("move it into a function"))
}

pub fn verify_realloc(op: Op<'_>) -> VerifyResult {
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let both = format_args!("source memref type '{from}' and result memref type '{to}'");
    let message = match (result.is_static(), op.operands().len()) {
        _ if !is_identity(source) => format!("unsupported layout for source memref type '{from}'"),
        _ if !is_identity(result) => format!("unsupported layout for result memref type '{to}'"),
        _ if source.space_differs(result) => format!("different memory spaces specified for {both}"),
        _ if source.element.differs(&result.element) => format!("different element types specified for {both}"),
        (false, 1) => format!("missing dimension operand for result type '{to}'"),
        (true, 2) => format!("unnecessary dimension operand for result type '{to}'"),
        _ => return Ok(()),
    };
    Err(op.error(message))
}

pub fn verify_scope_results(op: Op<'_>) -> VerifyResult {
    let end = op.region(0).terminator().filter(|end| end.is(MemRef::AllocaScopeReturn));
    end.map_or(Ok(()), |end| verify_gives_results(op, end))
}
