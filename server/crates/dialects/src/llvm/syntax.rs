//! The custom forms that need custom directives.

use std::sync::Arc;

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::signature;
use mlir_lens_ir::{Attr, Op, Shaped, Type, VerifyResult};

use super::{LINKAGE, types};
use crate::{cf, function_like};

const LINKAGES: [&str; 11] = [
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "weak",
    "common",
    "appending",
    "extern_weak",
    "linkonce_odr",
    "weak_odr",
    "external",
];

pub fn read_linkage<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let written = LINKAGES.into_iter().find(|word| parser.eat_keyword(word));
    written.and_then(|word| LINKAGE.for_keyword(word)).into_iter().for_each(|it| state.attrs.set("linkage", it));
    Ok(())
}

pub fn print_linkage<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(op.keyword("linkage"));
}

pub fn read_function<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    read_linkage(parser, state)?;
    function_like::read_from_name(parser, state, &[], function_like::Clauses::NONE)
}

pub fn print_function<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_linkage(printer, op);
    function_like::print_from_name(printer, op, function_like::Clauses::NONE);
}

pub fn read_initial_value<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.at(")") { Ok(()) } else { parser.declared_attr(state, "value") }
}

pub fn print_constant<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    match op.int("value").filter(|_| op.find_rejected_form(printer.get_release()).is_some()) {
        Some(value) => printer.text(Attr::int(value, op.result().ty().clone())),
        None => printer.declared_attr(op, "value"),
    }
}

pub fn print_predicate<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(format_args!("\"{}\"", op.keyword("predicate")));
}

/// `inbounds|nuw`, or nothing.
pub fn read_promises<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let mut promises = vec![];
    while let Some(word) = ["inbounds", "nusw", "nuw"].into_iter().find(|word| parser.eat_keyword(word)) {
        promises.push(word);
        parser.eat("|");
    }
    if !promises.is_empty() {
        state.attrs.set("promises", Attr::string(&promises.join("|")));
    }
    Ok(())
}

pub fn infer_member(state: &mut OperationState<'_>, group: &str) -> VerifyResult {
    let member = types::member(&state.type_of("container"), state.attrs.ints("position"));
    state.add_types(group, [member.unwrap_or(Type::Unknown)]);
    Ok(())
}

pub fn infer_shuffled(state: &mut OperationState<'_>) -> VerifyResult {
    let dims = [state.attrs.ints("mask").len() as i64].into_iter().collect();
    let shuffled = state.type_of("v1").as_shaped().map(|source| Shaped { dims, ..source.clone() });
    state.add_types("res", [shuffled.map_or(Type::Unknown, |shaped| Type::Vector(Arc::new(shaped)))]);
    Ok(())
}

/// `@f(%a) : (t) -> t` or `%f(%a) : !llvm.ptr, (t) -> t`.
pub fn read_call<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let is_indirect = parser.at("%");
    match is_indirect {
        true => state.add_operands("operands", [parser.value_use()?]),
        false => parser.declared_attr(state, "callee")?,
    }
    state.add_operands("operands", parser.list("(", ")", Parser::value_use)?);
    parser.optional_dictionary(&mut state.attrs)?;
    parser.expect(":")?;
    if is_indirect {
        state.add_types("operands", [parser.ty()?]);
        parser.expect(",")?;
    }
    let ty = parser.function_type()?;
    state.add_types("operands", ty.inputs);
    state.add_types("results", ty.results);
    Ok(())
}

pub fn print_call<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let mut arguments = op.operands();
    let pointer = if op.has("callee") { None } else { arguments.next() };
    match pointer {
        Some(pointer) => printer.value(pointer),
        None => printer.declared_attr(op, "callee"),
    }
    printer.text("(");
    printer.values(arguments.clone());
    printer.text(")");
    if let Some((count, result)) = op.int(super::FIXED_ARGUMENTS).zip(op.result_types().next()) {
        let fixed: String = arguments.clone().take(count as usize).map(|it| format!("{}, ", it.ty())).collect();
        printer.text(format_args!(" vararg(!llvm.func<{result} ({fixed}...)>)"));
    }
    printer.dictionary(op);
    printer.text(" : ");
    pointer.into_iter().for_each(|pointer| printer.text(format_args!("{}, ", pointer.ty())));
    printer.text(signature(arguments.map(|argument| argument.ty()), op.result_types()));
}

/// `^default [1: ^a, 2: ^b]`.
pub fn read_cases<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    cf::read_edge(parser, state, "defaultOperands")?;
    let cases = parser.list("[", "]", |parser| cf::read_case(parser, state))?;
    cf::set_cases(&state.type_of("flag"), &cases, &mut state.attrs);
    Ok(())
}

pub fn print_cases<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let mut edges = cf::edges(op);
    edges.next().into_iter().for_each(|edge| cf::print_edge(printer, edge));
    printer.text(" [");
    for (position, (number, edge)) in cf::case_values(op).into_iter().flatten().zip(edges).enumerate() {
        printer.text(if position == 0 { "" } else { "," });
        printer.new_line(1);
        printer.text(format_args!("{number}: "));
        cf::print_edge(printer, edge);
    }
    printer.new_line(0);
    printer.text("]");
}
