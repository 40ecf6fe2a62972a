//! Ops that carry C text.

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Error, Op, VerifyResult, ensure};

/// A part of what an `emitc.verbatim` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// The next operand.
    Placeholder,
}

/// The parts of an `emitc.verbatim`. Braces are special only if it has operands.
pub fn verbatim_pieces(op: Op<'_>) -> Result<Vec<Piece<'_>>, Error> {
    let mut rest = op.attrs().text("value");
    let mut pieces = vec![];
    while let Some(brace) = rest.find('{').filter(|_| op.operands().len() > 0) {
        let unescaped = |place| {
            op.op_error(format_args!("expected '}}' after unescaped '{{'{place}")).with_help("write {{ for a brace")
        };
        match rest.as_bytes().get(brace + 1) {
            Some(b'{') => pieces.push(Piece::Text(&rest[..=brace])),
            Some(b'}') => pieces.extend([Piece::Text(&rest[..brace]), Piece::Placeholder]),
            Some(_) => return Err(unescaped("")),
            None => return Err(unescaped(" at end of string")),
        }
        rest = &rest[brace + 2..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

pub fn verify_verbatim(op: Op<'_>) -> VerifyResult {
    let placeholders = verbatim_pieces(op)?.iter().filter(|piece| **piece == Piece::Placeholder).count();
    let operands = op.operands().len();
    if placeholders == operands {
        return Ok(());
    }
    let error = op.op_error("requires operands for each placeholder in the format string");
    Err(error.with_label(format!("placeholders: {placeholders}, operands: {operands}")))
}

pub fn verify_not_empty(op: Op<'_>) -> VerifyResult {
    let is_empty = matches!(op.get("value"), Some(Attr::COpaque(text) | Attr::String(text)) if text.is_empty());
    ensure!(op, !is_empty, "value must not be empty");
    Ok(())
}

pub fn read_include<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let is_standard = parser.eat("<");
    if !parser.at("\"") && !parser.at("#") {
        return Err(state.op_error("expected string attribute").with_help("put the header's name in quotes"));
    }
    parser.declared_attr(state, "include")?;
    if is_standard {
        if !parser.eat(">") {
            return Err(state.op_error("expected trailing '>' for standard include"));
        }
        state.attrs.set("is_standard_include", Attr::Unit);
    }
    Ok(())
}

pub fn print_include<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let (open, close) = if op.has("is_standard_include") { ("<", ">") } else { ("", "") };
    printer.text(open);
    printer.declared_attr(op, "include");
    printer.text(close);
}
