//! `emitc.expression`, whose region knows the operands by their own names.

use std::collections::{HashMap, HashSet};

use mlir_lens_ir::parse::{Argument, OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::emitc::{is_float, is_integer};
use mlir_lens_ir::types::signature;
use mlir_lens_ir::{Attr, Block, Op, Trait, Type, VerifyResult, ensure};

use super::EmitC;

pub fn read<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let operands = parser.value_uses()?;
    if parser.eat_keyword("noinline") {
        state.attrs.set("do_not_inline", Attr::Unit);
    }
    parser.expect(":")?;
    let start = parser.position();
    let ty = parser.ty()?;
    let refusal = |what| parser.error_from(start, format!("custom op 'emitc.expression' expected {what}"));
    let Some(function) = ty.as_function() else {
        // Before MLIR 22, an expression has only its result type.
        if !operands.is_empty() {
            return Err(refusal("function type"));
        }
        state.add_types("result", [ty]);
        return parser.region(state, &[]);
    };
    if function.results.len() != 1 {
        return Err(refusal("single return type"));
    }
    if function.inputs.len() != operands.len() {
        let (operands, types) = (operands.len(), function.inputs.len());
        return Err(state.op_error(format_args!(
            "number of operands and types do not match: got {operands} operands and {types} types"
        )));
    }
    let mut arguments: Vec<_> =
        operands.iter().zip(&function.inputs).map(|(&name, ty)| Argument { name, ty: ty.clone() }).collect();
    // Since MLIR 23, the region names its own arguments if an operand is repeated.
    if parser.at_labeled_region() {
        arguments.clear();
    }
    state.add_operands("defs", operands);
    state.add_types("defs", function.inputs.iter().cloned());
    state.add_types("result", function.results.iter().cloned());
    parser.region(state, &arguments)
}

pub fn print<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    // The region's arguments take the operands' names, so a repeated operand can be listed only once.
    let mut seen = HashSet::new();
    let distinct: Vec<_> = op.operands().filter(|operand| seen.insert(operand.id)).collect();
    printer.values(distinct.iter().copied());
    printer.text(if op.has("do_not_inline") { " noinline" } else { "" });
    printer.text(format_args!(" : {} ", signature(distinct.iter().map(|operand| operand.ty()), op.result_types())));
    for (argument, operand) in op.region(0).arguments().zip(op.operands()) {
        printer.name_after(argument, operand);
    }
    printer.region(op.region(0), false);
}

/// Whether evaluating `op`, a C expression, twice may differ from evaluating it once. MLIR counts `emitc.call` as free of
/// effects.
pub fn has_side_effects(op: Op<'_>) -> bool {
    let may_overload = |ty: &Type| {
        !(is_integer(ty) || is_float(ty) || ty.is_opaque() || matches!(ty, Type::Index | Type::Size(_) | Type::Ptr(_)))
    };
    match op.kind() {
        Some(EmitC::AddressOf | EmitC::Cast | EmitC::Conditional | EmitC::Call) => false,
        Some(EmitC::Apply) => op.text("applicableOperator") == "*",
        Some(EmitC::Constant) => may_overload(op.result().ty()),
        Some(EmitC::Load | EmitC::CallOpaque | EmitC::MemberCallOpaque) | None => true,
        Some(kind) if is_designator_kind(kind) => false,
        Some(_) => op.operand_types().any(may_overload),
    }
}

fn is_designator_kind(kind: EmitC) -> bool {
    use EmitC::*;
    matches!(kind, Subscript | Member | MemberOfPtr | Dereference | GetGlobal | Literal)
}

pub fn has_designators(expression: Op<'_>) -> bool {
    expression.region(0).blocks().flat_map(Block::ops).any(|inner| inner.kind().is_some_and(is_designator_kind))
}

pub fn verify(op: Op<'_>) -> VerifyResult {
    let Some(block) = op.region(0).entry() else { return Ok(()) };
    let Some(terminator) = block.last_op().filter(|last| last.definition().is_some()) else {
        ensure!(op, block.ops().len() > 0, "expects a non-empty block");
        return Ok(());
    };
    let yielded = terminator.operands().next().filter(|_| terminator.is(EmitC::Yield));
    let Some(yielded) = yielded else { return Err(op.op_error("must yield a value at termination")) };
    ensure!(op, !block.arguments().any(|argument| argument == yielded), "yielded value has no defining op");
    let Some(root) = yielded.defining_op() else { return Ok(()) };
    ensure!(op, root.block() == block, "yielded value not defined within expression");
    ensure!(op, !yielded.ty().differs(op.result().ty()), "requires yielded type to match return type");
    verify_operators(op, block)
}

fn verify_operators(expression: Op<'_>, block: Block<'_>) -> VerifyResult {
    let error = |inner: Op<'_>, message: &str| Err(expression.op_error(message).at(inner.name_span()));
    let all_known = block.ops().all(Op::is_verified);
    let used: HashSet<_> = block.ops().flat_map(Op::operands).map(|operand| operand.id).collect();
    for inner in block.ops().take(block.ops().len() - 1).filter(|inner| inner.is_verified()) {
        if !inner.has_trait(Trait::CExpression) {
            return error(inner, "contains an unsupported operation");
        }
        if inner.results().len() != 1 {
            return error(inner, "requires exactly one result for each operation");
        }
        if all_known && !used.contains(&inner.result().id) {
            return error(inner, "contains an unused operation");
        }
    }
    // Each op is written out once for every path that leads to it from the yield.
    let mut paths: HashMap<_, u8> = HashMap::new();
    for inner in block.ops().rev().filter(|_| all_known) {
        let own = inner.results().next().map_or(1, |result| paths.get(&result.id).copied().unwrap_or(0));
        if own > 1 && has_side_effects(inner) {
            return error(inner, "requires exactly one use for operations with side effects");
        }
        for operand in inner.operands() {
            let count = paths.entry(operand.id).or_default();
            *count = count.saturating_add(own);
        }
    }
    Ok(())
}
