//! Loops and branches.

use mlir_lens_ir::parse::{Argument, OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, Trait, Type, VerifyResult, ensure};

use super::EmitC;

pub fn read_for<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let name = parser.value_name()?;
    parser.expect("=")?;
    state.add_operands("lowerBound", [parser.value_use()?]);
    parser.expect_keyword("to")?;
    state.add_operands("upperBound", [parser.value_use()?]);
    parser.expect_keyword("step")?;
    state.add_operands("step", [parser.value_use()?]);
    let ty = if parser.eat(":") { parser.ty()? } else { Type::Index };
    state.add_types("lowerBound", [ty.clone()]);
    parser.region(state, &[Argument { name, ty }])
}

pub fn print_for<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.values(op.region(0).arguments());
    for (word, bound) in [" = ", " to ", " step "].into_iter().zip(op.operands()) {
        printer.text(word);
        printer.value(bound);
    }
    if *op.operand(0).ty() != Type::Index {
        printer.text(format_args!(" : {}", op.operand(0).ty()));
    }
    printer.space(true);
    printer.region(op.region(0), false);
}

pub fn verify_for(op: Op<'_>) -> VerifyResult {
    let mut arguments = op.region(0).arguments();
    ensure!(op, arguments.len() == 1, "expected body to have a single block argument for the induction variable");
    ensure!(
        op,
        arguments.all(|counter| !counter.ty().differs(op.operand(0).ty())),
        "expected induction variable to be same type as bounds and step"
    );
    Ok(())
}

pub fn verify_do(op: Op<'_>) -> VerifyResult {
    let Some(condition) = op.region(1).entry() else { return Ok(()) };
    match condition.ops().collect::<Vec<_>>()[..] {
        ref ops if ops.iter().any(|inner| inner.definition().is_none()) => {}
        [first, last] => verify_condition(op, first, last)?,
        ref ops => {
            return Err(op.op_error(format_args!(
                "condition region must contain exactly two operations: 'emitc.expression' followed by 'emitc.yield', \
                 but found {} operations",
                ops.len()
            )));
        }
    }
    ensure!(
        op,
        !op.region(0).terminator().is_some_and(|last| last.has_trait(Trait::Terminator)),
        "body region must not contain terminator"
    );
    Ok(())
}

fn verify_condition(op: Op<'_>, first: Op<'_>, last: Op<'_>) -> VerifyResult {
    ensure!(
        op,
        first.is(EmitC::Expression),
        "expected first op in condition region to be 'emitc.expression', but got {}",
        first.name()
    );
    let ty = first.result().ty();
    ensure!(op, !ty.differs(&Type::I1), "emitc.expression in condition region must return 'i1', but returns '{ty}'");
    ensure!(
        op,
        last.is(EmitC::Yield),
        "expected last op in condition region to be 'emitc.yield', but got {}",
        last.name()
    );
    ensure!(op, last.operands().len() == 1, "expected condition region to return 1 value, but it returns 0 values");
    if last.operand(0) != first.result() {
        return Err(op.error("'emitc.yield' must return result of 'emitc.expression' from this condition region"));
    }
    Ok(())
}

pub fn verify_switch(op: Op<'_>) -> VerifyResult {
    crate::switch_cases::verify(op)?;
    for (position, region) in op.regions().enumerate() {
        if let Some(end) = region.terminator().filter(|end| end.is(EmitC::Yield) && end.operands().len() > 0) {
            let name = crate::switch_cases::region_name(position);
            let error = op.op_error(format_args!("expected each region to return 0 values, but {name} returns 1"));
            return Err(error.with_note(end.name_span(), "see yield operation here"));
        }
    }
    Ok(())
}

/// An expression, a `do` loop and a switch judge their own yields.
pub fn verify_yield(op: Op<'_>) -> VerifyResult {
    let in_statement = op.parent().is_some_and(|parent| parent.is(EmitC::For) || parent.is(EmitC::If));
    if in_statement && op.operands().len() > 0 {
        let error = op.op_error("yields a value not returned by parent");
        return Err(error.with_help("assign the value to an emitc.variable that is declared outside"));
    }
    Ok(())
}
