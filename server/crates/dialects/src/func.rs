//! Functions and calls.

use mlir_lens_ir::definition::constraints::{ANY, SYMBOL_REF, UNIT};
use mlir_lens_ir::definition::{TypeConstraint, TypePredicate, op};
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::differ;
use mlir_lens_ir::{Op, Symbols, Trait, Type, VerifyResult, dialect, ensure};

use crate::function_like::{
    VALUE_ATTR_CLAUSES, call, function, referenced, verify_call, verify_return, with_value_attrs,
};

const FUNCTION: &TypeConstraint = &TypeConstraint::new("function type", TypePredicate::Function);

dialect! { Func, "func", Complete;
    Func = function(op("func", "Defines a function, or declares one that is defined elsewhere."))
        .optional_attr("no_inline", UNIT)
        .traits(&[Trait::AffineScope])
        .default_dialect("func")
        .verify_uses(|op, _| verify_declaration(op));
    Return = op("return", "Leaves the function with these results.")
        .operands("operands", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["func.func"])
        .format("attr-dict ($operands^ `:` type($operands))?")
        .verify_uses(|op, _| verify_return(op));
    Call = call(op("call", "Calls a function by name."), ANY)
        .optional_attr("no_inline", UNIT)
        .prop_dict_since(24)
        .format("$callee `(` $operands `)` prop-dict attr-dict `:` functional-type(operands, results)")
        .verify_uses(|op, symbols| verify_call(op, symbols, Func::Func));
    CallIndirect = with_value_attrs(op("call_indirect", "Calls a function value."))
        .operand("callee", FUNCTION)
        .operands("callee_operands", ANY)
        .results("results", ANY)
        .directive("CalleeType", read_callee_type, print_callee_type)
        .format(format!(
            "$callee `(` $callee_operands `)` {VALUE_ATTR_CLAUSES} attr-dict `:` \
             custom<CalleeType>(type(operands), type(results))"
        ))
        .verify_uses(|op, _| verify_indirect(op));
    Constant = op("constant", "A function as a value.")
        .result("result", ANY)
        .attr("value", SYMBOL_REF)
        .traits(&[Trait::Constant, Trait::Pure])
        .format("attr-dict $value `:` type($result)")
        .verify_uses(verify_constant);
}

fn verify_declaration(op: Op<'_>) -> VerifyResult {
    let is_public = !op.has("sym_visibility") || op.text("sym_visibility") == "public";
    if is_public && op.region(0).is_empty() {
        let error = op.op_error("symbol declaration cannot have public visibility");
        return Err(error.with_help("write `private` before the name, or give the function a body"));
    }
    Ok(())
}

fn read_callee_type<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let start = parser.position();
    let ty = parser.ty()?;
    match ty.as_function() {
        Some(function) => {
            state.add_types("callee_operands", function.inputs.iter().cloned());
            state.add_types("results", function.results.iter().cloned());
        }
        None if ty.is_opaque() => state.add_types("results", vec![Type::Unknown; state.named_results]),
        None => return Err(parser.error_from(start, format!("'callee' must be function type, but got '{ty}'"))),
    }
    state.add_types("callee", [ty]);
    Ok(())
}

fn print_callee_type<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(op.operand(0).ty());
}

fn verify_indirect(op: Op<'_>) -> VerifyResult {
    let Some(ty) = op.operand(0).ty().as_function() else { return Ok(()) };
    let inputs_fit = !differ(&ty.inputs, op.operand_types().skip(1));
    ensure!(op, inputs_fit, "failed to verify that callee input types match argument types");
    let results_fit = !differ(&ty.results, op.result_types());
    ensure!(op, results_fit, "failed to verify that callee result types match result types");
    Ok(())
}

fn verify_constant(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    let missing = |name: &str| format!("reference to undefined function '{name}'");
    let Some(function) = referenced(op, "value", symbols, Func::Func, missing)? else { return Ok(()) };
    let ty = function.attrs.ty("function_type");
    if ty.differs(op.result().ty()) {
        return Err(op.op_error("reference to function with mismatched type").with_label(format!("it has type {ty}")));
    }
    Ok(())
}
