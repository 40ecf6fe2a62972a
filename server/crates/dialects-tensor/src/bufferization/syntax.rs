//! The custom directives of `bufferization`.

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, Shaped, Span, Type, VerifyResult};

/// The type of the result is also that of `copy`, if the op has that operand.
pub fn read_allocated_type<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let ty = parser.ty()?;
    state.add_types("copy", vec![ty.clone(); state.count_operands("copy")]);
    state.add_types("result", [ty]);
    Ok(())
}

/// `buffer to tensor`. MLIR 19 has only the buffer type.
pub fn read_to_tensor_types<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let buffer = parser.ty()?;
    let make_tensor = |memref: &Shaped| Type::Tensor(Shaped { layout: None, space: None, ..memref.clone() }.into());
    let tensor =
        if parser.eat_keyword("to") { parser.ty()? } else { buffer.as_memref().map_or(Type::Unknown, make_tensor) };
    state.add_types("buffer", [buffer]);
    state.add_types("result", [tensor]);
    Ok(())
}

pub fn print_to_tensor_types<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.types(op.operand_types());
    printer.text(format_args!(" to {}", op.result().ty()));
}

/// Whether the source text of a `to_tensor` has the syntax of MLIR 19.
pub fn omits_result_type(op: Op<'_>) -> bool {
    let get_text = |span: Span| op.body.text().get(span.start as usize..span.end as usize).unwrap_or_default();
    let mut words = get_text(op.span()).split(|character: char| !character.is_alphanumeric() && character != '_');
    // An op that a stage built has the span of another op.
    get_text(op.name_span()).ends_with("to_tensor") && !words.any(|word| word == "to")
}

/// `retain (%buffer, … : type, …)`, if that is next. The op has one result per retained buffer.
pub fn read_retained<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if !parser.eat_keyword("retain") {
        return Ok(());
    }
    let buffers = parser.list("(", ":", |parser| parser.value_use())?;
    state.add_types("retained", [parser.ty()?]);
    while parser.eat(",") {
        state.add_types("retained", [parser.ty()?]);
    }
    parser.expect(")")?;
    state.add_types("updatedConditions", vec![Type::I1; buffers.len()]);
    state.add_operands("retained", buffers);
    Ok(())
}

pub fn print_retained<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let buffers = op.group("retained");
    if buffers.len() > 0 {
        printer.text(" retain (");
        printer.values(buffers.clone());
        printer.text(" : ");
        printer.types(buffers.map(|buffer| buffer.ty()));
        printer.text(")");
    }
}
