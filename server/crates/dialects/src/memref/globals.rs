//! Global buffers and their initial values.

use std::sync::Arc;

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Code, Lookup, Op, Shaped, Symbols, Type, VerifyResult, comma_separated, ensure};

use super::MemRef;
use crate::literals::{ConstantKind, constant_kind};

const INITIALIZER_KINDS: &str = "initial value should be a unit or elements attribute";

fn may_be_initializer(value: &Attr) -> bool {
    *value == Attr::Unit || value.is_dialect_attr() || constant_kind(value) == ConstantKind::Elements
}

fn not_static(ty: &Type) -> String {
    format!("type should be static shaped memref, but got '{ty}'")
}

pub fn read_type_and_value<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let ty = parser.ty()?;
    let value_type = match ty.as_memref().filter(|memref| memref.is_static()) {
        Some(memref) => Type::Tensor(Arc::new(Shaped::new(&memref.dims, memref.element.clone()))),
        None if ty.is_opaque() => Type::Unknown,
        None => return Err(state.op_error(not_static(&ty))),
    };
    state.attrs.set("type", Attr::Type(ty));
    if !parser.eat("=") {
        return Ok(());
    }
    if parser.eat_keyword("uninitialized") {
        state.attrs.set("initial_value", Attr::Unit);
        return Ok(());
    }
    let value = parser.attr_typed(Some(&value_type))?;
    if !may_be_initializer(&value) {
        return Err(state.op_error(INITIALIZER_KINDS));
    }
    state.attrs.set("initial_value", value);
    Ok(())
}

pub fn print_type_and_value<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(op.ty("type"));
    match op.get("initial_value") {
        Some(Attr::Unit) => printer.text(" = uninitialized"),
        Some(value) => printer.text(format_args!(" = {}", value.untyped())),
        None => {}
    }
}

pub fn verify_global(op: Op<'_>) -> VerifyResult {
    let ty = op.ty("type");
    let Some(memref) = ty.as_memref().filter(|memref| memref.is_static()) else {
        return Err(op.op_error(not_static(ty)));
    };
    let Some(value) = op.get("initial_value") else { return Ok(()) };
    ensure!(op, may_be_initializer(value), "{INITIALIZER_KINDS}, but got {value}");
    let own = value.ty();
    let Some(own) = own.as_ref().and_then(Type::as_shaped) else { return Ok(()) };
    ensure!(
        op,
        !own.element.differs(&memref.element),
        "initial value element expected to be of type '{}', but was of type '{}'",
        memref.element,
        own.element
    );
    let (expected, given) = (comma_separated(&memref.dims), comma_separated(&own.dims));
    ensure!(op, own.dims == memref.dims, "initial value shape expected to be {expected} but was {given}");
    Ok(())
}

pub fn verify_get_global(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    let Some(Attr::Symbol(name)) = op.get("name") else { return Ok(()) };
    let (code, message) = match op.resolve(name, symbols) {
        Lookup::Opaque => return Ok(()),
        Lookup::Found(global) if global.is(MemRef::Global) => {
            let (declared, result) = (global.attrs.ty("type"), op.result().ty());
            if !result.differs(declared) {
                return Ok(());
            }
            let mismatch =
                format!("result type '{result}' does not match type '{declared}' of the global memref @{name}");
            (Code::TypeMismatch, mismatch)
        }
        _ => (Code::Undefined, format!("'{name}' does not reference a valid global memref")),
    };
    Err(op.op_error(message).with_code(code))
}
