//! Functions and calls.

use mlir_lens_ir::{Attr, Code, Op, Symbols, Type, TypeError, VerifyResult, ensure};

use super::EmitC;
use crate::function_like::{function_type, referenced};
use crate::literals::{ConstantKind, constant_kind};

fn verify_no_array<'t>(op: Op<'_>, mut results: impl Iterator<Item = &'t Type>) -> VerifyResult {
    let Some(array) = results.find(|ty| matches!(ty, Type::Array(_))) else { return Ok(()) };
    let type_error = TypeError::new(array, "a C function cannot return an array")
        .with_help("pass the array as an argument, or return a pointer");
    Err(op.blame(op.op_error("cannot return array type").with_code(Code::EmitcType), array, LAST, type_error))
}

/// As an occurrence of a type in an op's text: results are written after everything else.
const LAST: usize = 1 << 16;

pub fn verify_func(op: Op<'_>, _: &dyn Symbols) -> VerifyResult {
    let Some(ty) = function_type(op.attrs()) else { return Ok(()) };
    if let Some(lvalue) = ty.inputs.iter().find(|ty| matches!(ty, Type::LValue(_))) {
        let type_error =
            TypeError::new(lvalue, "C passes values, not places").with_help("pass the value, or a pointer");
        return Err(op.blame(
            op.op_error("cannot have lvalue type as argument").with_code(Code::EmitcType),
            lvalue,
            0,
            type_error,
        ));
    }
    ensure!(op, ty.results.len() <= 1, "requires zero or exactly one result, but has {}", ty.results.len());
    verify_no_array(op, ty.results.iter())
}

pub fn verify_declared(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    let missing = |name: &str| format!("'{name}' does not reference a valid function");
    referenced(op, "sym_name", symbols, EmitC::Func, missing).map(drop)
}

pub fn verify_call_opaque(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.get("callee") != Some(&Attr::string("")), "callee must not be empty");
    let count = op.group("operands").len();
    for argument in op.array("args") {
        ensure!(op, argument.as_array().is_none(), "array argument has no type");
        if let Attr::Int(position, Type::Index) = argument
            && !(0..count as i64).contains(position)
        {
            let error =
                op.op_error("index argument is out of range").with_label(format!("there is no operand {position}"));
            return Err(error.with_help("an index in `args` stands for an operand; give a number an integer type"));
        }
    }
    let is_template_argument = |argument: &Attr| {
        matches!(argument, Attr::Type(_))
            || matches!(constant_kind(argument), ConstantKind::Number | ConstantKind::Opaque)
    };
    ensure!(op, op.array("template_args").iter().all(is_template_argument), "template argument has invalid type");
    verify_no_array(op, op.result_types())
}

pub fn verify_return(op: Op<'_>, _: &dyn Symbols) -> VerifyResult {
    crate::function_like::verify_return(op).map_err(|mut error| {
        // There is at most one operand here, so MLIR does not number it.
        error.message = error.message.replacen("type of return operand 0", "type of the return operand", 1);
        error
    })
}
