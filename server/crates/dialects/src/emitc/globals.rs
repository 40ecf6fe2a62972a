//! Variables, globals and fields, and the values that they start with.

use std::sync::Arc;

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::emitc::unsupported_part;
use mlir_lens_ir::{Attr, Code, Lookup, Op, Shaped, Symbols, Type, VerifyResult, ensure};

use super::{EmitC, held_by};
use crate::literals::{ConstantKind, constant_kind};

const INITIALIZER_KINDS: &str = "initial value should be a integer, float, elements or opaque attribute";

/// The type of the attribute that initializes a global of type `ty`.
fn initializer_type(ty: &Type) -> Type {
    match ty {
        Type::Array(array) => Type::Tensor(Arc::new(Shaped::new(&array.dims, array.element.clone()))),
        _ => ty.clone(),
    }
}

pub fn read_type_and_value<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let ty = parser.ty()?;
    let value_type = initializer_type(&ty);
    state.attrs.set("type", Attr::Type(ty));
    if parser.eat("=") {
        let value = parser.attr_typed(Some(&value_type))?;
        if matches!(constant_kind(&value), ConstantKind::String | ConstantKind::Other) {
            return Err(state.op_error(INITIALIZER_KINDS));
        }
        state.attrs.set("initial_value", value);
    }
    Ok(())
}

pub fn print_type_and_value<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(op.ty("type"));
    if let Some(value) = op.get("initial_value") {
        printer.text(format_args!(" = {}", value.untyped()));
    }
}

/// The `value` of a constant or a variable.
pub fn verify_initializer(op: Op<'_>) -> VerifyResult {
    let Some((value, own)) = op.get("value").and_then(|value| Some((value, value.ty()?))) else { return Ok(()) };
    ensure!(
        op,
        constant_kind(value) != ConstantKind::String,
        "string attributes are not supported, use #emitc.opaque instead"
    );
    let expected = held_by(op.result().ty()).unwrap_or_else(|| op.result().ty().clone());
    if !own.differs(&expected) || matches!((&own, &expected), (Type::Index, Type::Size(_))) {
        return Ok(());
    }
    let message = format!(
        "requires attribute to either be an #emitc.opaque attribute or it's type ('{own}') to match the op's result \
         type ('{expected}')"
    );
    Err(op.op_error(message).with_code(Code::TypeMismatch))
}

fn verify_supported(op: Op<'_>, ty: &Type) -> VerifyResult {
    let Some(type_error) = unsupported_part(ty) else { return Ok(()) };
    Err(op.blame(op.op_error("expected valid emitc type").with_code(Code::EmitcType), ty, 0, type_error))
}

pub fn verify_global(op: Op<'_>) -> VerifyResult {
    let ty = op.attrs().ty("type");
    verify_supported(op, ty)?;
    if let Some((value, own)) = op.get("initial_value").and_then(|value| Some((value, value.ty()?))) {
        let kind = constant_kind(value);
        ensure!(op, kind != ConstantKind::String, "{INITIALIZER_KINDS}, but got {value}");
        ensure!(
            op,
            kind != ConstantKind::Elements || matches!(ty, Type::Array(_)),
            "expected array type, but got '{ty}'"
        );
        ensure!(
            op,
            !own.differs(&initializer_type(ty)),
            "initial value expected to be of type '{ty}', but was of type '{own}'"
        );
    }
    ensure!(
        op,
        !op.has("static_specifier") || !op.has("extern_specifier"),
        "cannot have both static and extern specifiers"
    );
    Ok(())
}

pub fn verify_get_global(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    let Some(Attr::Symbol(name)) = op.get("name") else { return Ok(()) };
    let global = match op.resolve(name, symbols) {
        Lookup::Opaque => return Ok(()),
        Lookup::Found(symbol) if symbol.is(EmitC::Global) => symbol,
        _ => {
            let error = op.op_error(format_args!("'{name}' does not reference a valid emitc.global"));
            return Err(error.with_code(Code::Undefined));
        }
    };
    let (declared, result) = (global.attrs.ty("type"), op.result().ty());
    let message = match (declared, result) {
        _ if declared.is_opaque() || result.is_opaque() => return Ok(()),
        (Type::Array(_), _) if !result.differs(declared) => return Ok(()),
        (Type::Array(_), _) => format!("on array type expects result type '{result}' to match type '{declared}' of"),
        (_, Type::LValue(held)) if !held.differs(declared) => return Ok(()),
        (_, Type::LValue(held)) => {
            format!("on non-array type expects result inner type '{held}' to match type '{declared}' of")
        }
        _ => "on non-array type expects result type to be an lvalue type for".into(),
    };
    Err(op.op_error(format_args!("{message} the global @{name}")).with_code(Code::TypeMismatch))
}

fn may_be_class(op: Op<'_>) -> bool {
    op.definition().is_none() || op.is(EmitC::Class)
}

pub fn verify_field(op: Op<'_>) -> VerifyResult {
    verify_supported(op, op.attrs().ty("type"))?;
    ensure!(op, op.parent().is_some_and(may_be_class), "field must be nested within an emitc.class operation");
    ensure!(op, op.symbol_name() != Some(""), "field must have a non-empty symbol name");
    Ok(())
}

pub fn verify_get_field(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    ensure!(op, op.ancestors().any(may_be_class), " must be nested within an emitc.class operation");
    let Some(Attr::Symbol(name)) = op.get("field_name") else { return Ok(()) };
    let field = match op.resolve(name, symbols) {
        Lookup::Opaque => return Ok(()),
        Lookup::Found(symbol) if symbol.is(EmitC::Field) => symbol,
        _ => {
            return Err(op.op_error(format_args!("field '@{name}' not found in the class")).with_code(Code::Undefined));
        }
    };
    let (declared, result) = (field.attrs.ty("type"), op.result().ty());
    ensure!(op, !result.differs(declared), "result type '{result}' does not match field '@{name}' type '{declared}'");
    Ok(())
}
