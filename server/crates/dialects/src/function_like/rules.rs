//! That a function's body, its returns and its calls agree with its type.

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Code, Error, Lookup, Op, OpKind, Symbol, Symbols, Trait, VerifyResult, ensure};

use super::function_type;

fn verify_dictionaries(op: Op<'_>, name: &str, part: &str, count: usize) -> VerifyResult {
    let Some(dictionaries) = op.get(name).and_then(Attr::as_array) else { return Ok(()) };
    ensure!(
        op,
        dictionaries.len() == count,
        "expects {part} attribute array to have the same number of elements as the number of function {part}s, \
         got {}, but expected {count}",
        dictionaries.len()
    );
    for dictionary in dictionaries {
        if let Attr::Dict(entries) = dictionary
            && let Some((key, _)) = entries.iter().find(|(key, _)| !key.contains('.'))
        {
            let error = op.op_error(format_args!("{part}s may only have dialect attributes"));
            return Err(error.with_label(format!("'{key}' has no dialect prefix")));
        }
    }
    Ok(())
}

pub(super) fn verify_function(op: Op<'_>) -> VerifyResult {
    let Some(ty) = function_type(op.attrs()) else { return Ok(()) };
    verify_dictionaries(op, "arg_attrs", "argument", ty.inputs.len())?;
    verify_dictionaries(op, "res_attrs", "result", ty.results.len())?;
    let Some(entry) = op.region(0).entry() else { return Ok(()) };
    let count = ty.inputs.len();
    ensure!(
        op,
        entry.arguments().len() == count || (op.is(crate::Gpu::Func) && entry.arguments().len() > count),
        "entry block must have {count} arguments to match function signature"
    );
    for (position, (found, declared)) in entry.argument_types().zip(&ty.inputs).enumerate() {
        ensure!(
            op,
            !found.differs(declared),
            "type of entry block argument #{position}('{found}') must match the type of the corresponding argument in \
             function signature('{declared}')"
        );
    }
    Ok(())
}

/// The function of kind `kind` that the attribute `name` of `op` refers to; `None` if we cannot tell.
/// `missing` words the error from the symbol's name.
pub fn referenced<K: OpKind>(
    op: Op<'_>,
    name: &str,
    symbols: &dyn Symbols,
    kind: K,
    missing: fn(&str) -> String,
) -> Result<Option<Symbol>, Error> {
    let Some(Attr::Symbol(name)) = op.get(name) else { return Ok(None) };
    let cause = match op.resolve(name, symbols) {
        Lookup::Opaque => return Ok(None),
        Lookup::Found(found) if found.is(kind) => return Ok(Some(found)),
        Lookup::Found(found) => format!("this is a {}, not a {}", found.op_name, kind.definition().name),
        Lookup::Missing => "the module defines no such symbol".into(),
    };
    Err(op.op_error(missing(name)).with_code(Code::Undefined).at(op.symbol_span(name)).with_label(cause))
}

/// Checks a [`call`](super::call) against its callee, which must be an op of kind `callee`.
pub fn verify_call(op: Op<'_>, symbols: &dyn Symbols, callee: impl OpKind) -> VerifyResult {
    let missing = |name: &str| format!("'{name}' does not reference a valid function");
    let callee = referenced(op, "callee", symbols, callee, missing)?;
    let Some(callee) = callee.as_ref().map(|callee| &callee.attrs) else { return Ok(()) };
    let Some(ty) = function_type(callee) else { return Ok(()) };
    let mismatch = |message: String| {
        let label = format!("{} has type {}", symbol(op.text("callee")), callee.ty("function_type"));
        op.op_error(message).with_code(Code::TypeMismatch).with_label(label)
    };
    if op.operands().len() != ty.inputs.len() {
        return Err(mismatch("incorrect number of operands for callee".into()));
    }
    for (position, (operand, expected)) in op.operands().zip(&ty.inputs).enumerate() {
        if operand.ty().differs(expected) {
            let message = format!(
                "operand type mismatch: expected operand type '{expected}', but provided '{}' for operand number {position}",
                operand.ty()
            );
            return Err(mismatch(message).at(op.operand_span(operand)));
        }
    }
    if op.results().len() != ty.results.len() {
        return Err(mismatch("incorrect number of results for callee".into()));
    }
    match op.result_types().zip(&ty.results).position(|(found, expected)| found.differs(expected)) {
        Some(position) => Err(mismatch(format!("result type mismatch at index {position}"))),
        None => Ok(()),
    }
}

/// Checks the operands of a return against the results of the function around it.
pub fn verify_return(op: Op<'_>) -> VerifyResult {
    let Some(function) = op.parent().filter(|parent| parent.has_trait(Trait::Function)) else { return Ok(()) };
    let Some(ty) = function_type(function.attrs()) else { return Ok(()) };
    let (name, count) = (function.text("sym_name"), op.operands().len());
    let expected = ty.results.len();
    ensure!(op, count == expected, "has {count} operands, but enclosing function (@{name}) returns {expected}");
    for (position, (operand, expected)) in op.operands().zip(&ty.results).enumerate() {
        if operand.ty().differs(expected) {
            let error = op.error(format_args!(
                "type of return operand {position} ('{}') doesn't match function result type ('{expected}') in function \
                 @{name}",
                operand.ty()
            ));
            return Err(error.with_code(Code::TypeMismatch).at(op.operand_span(operand)));
        }
    }
    Ok(())
}
