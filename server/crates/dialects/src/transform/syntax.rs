//! The parts of the transform ops' custom forms that need custom directives.

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, VerifyResult};

pub(super) fn read_body<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parser.region(state, &[])
}

pub(super) fn print_body<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.region(op.region(0), true);
}

/// `ops{["a.b"]}`, if it is there.
pub(super) fn read_names<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if !parser.eat_keyword("ops") {
        return Ok(());
    }
    parser.expect("{")?;
    parser.declared_attr(state, "ops")?;
    parser.expect("}")
}

pub(super) fn print_names<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if let Some(names) = op.get("ops") {
        printer.text(format_args!("ops{{{names}}}"));
    }
}

/// `with type_converter { … }`, if it is there.
pub(super) fn read_converter<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if !parser.eat_keyword("with") {
        return Ok(());
    }
    parser.expect_keyword("type_converter")?;
    parser.separated(|parser| parser.region(state, &[]))
}

pub(super) fn print_converter<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if op.regions().len() > 1 {
        printer.text("with type_converter ");
        printer.separated(op.regions().skip(1), |printer, region| printer.region(region, false));
    }
}
