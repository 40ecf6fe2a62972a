//! The custom forms of the structured ops.

use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::parse::{OperationState, Parse, Parser, Payload};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::result_list;
use mlir_lens_ir::{Attr, Attrs, Op, Release, Type, VerifyResult};

use super::structured::{get_scalar_type, split_operands};
use super::{ELEMENTWISE_KIND, ITERATOR_TYPE};

/// The attributes in the leading dictionary of `linalg.generic`.
pub const TRAIT_ATTRS: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];

/// Parses `keyword(%a, %b : A, B)` into `group` if it is next, and returns the types.
fn parse_clause<'a>(
    parser: &mut Parser<'a>,
    state: &mut OperationState<'a>,
    keyword: &str,
    group: &str,
) -> Parse<Vec<Type>> {
    if !parser.eat_keyword(keyword) {
        return Ok(vec![]);
    }
    parser.expect("(")?;
    state.add_operands(group, parser.value_uses()?);
    parser.expect(":")?;
    let types = parser.types()?;
    state.add_types(group, types.iter().cloned());
    parser.expect(")")?;
    Ok(types)
}

/// Parses `attr-dict ins(…) outs(…)` into the first and the last operand group, and returns the types of both.
fn parse_operands<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> Parse<[Vec<Type>; 2]> {
    let definition = state.definition;
    let groups = &definition.operands;
    if parser.eat("<") {
        parser.dictionary(&mut state.attrs)?;
        parser.expect(">")?;
    }
    parser.optional_dictionary(&mut state.attrs)?;
    let input_types = parse_clause(parser, state, "ins", &groups[0].name)?;
    Ok([input_types, parse_clause(parser, state, "outs", &groups[groups.len() - 1].name)?])
}

fn print_operands<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let (inputs, outputs) = split_operands(op);
    for (keyword, values) in [("ins", inputs), ("outs", outputs)] {
        if !values.is_empty() {
            printer.text(format_args!(" {keyword}("));
            printer.values(values.iter().copied());
            printer.text(" : ");
            printer.types(values.iter().map(|value| value.ty()));
            printer.text(")");
        }
    }
}

fn parse_results<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    state.add_types("result_tensors", parser.optional_arrow_types()?);
    Ok(())
}

fn print_results<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if op.results().len() > 0 {
        printer.text(format_args!(" -> {}", result_list(op.result_types())));
    }
}

pub fn parse_named<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parse_operands(parser, state)?;
    parser.optional_dictionary(&mut state.attrs)?;
    parse_results(parser, state)
}

pub fn print_named<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.dictionary(op);
    print_operands(printer, op);
    print_results(printer, op);
}

pub fn parse_with_maps<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.eat_keyword("indexing_maps") {
        parser.expect("=")?;
        parser.declared_attr(state, "indexing_maps")?;
    }
    parse_named(parser, state)
}

pub fn print_with_maps<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if let Some(maps) = op.get("indexing_maps") {
        printer.text(format_args!(" indexing_maps = {maps}"));
    }
    print_named(printer, op);
}

pub fn parse_elementwise<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.eat_keyword("kind") {
        parser.expect("=")?;
    }
    parser.declared_attr(state, "kind")?;
    parse_with_maps(parser, state)
}

/// The first release that has `linalg.elementwise <add>` instead of `kind=#linalg.elementwise_kind<add>`.
pub const SHORT_KIND_RELEASE: Release = Release(24);

/// The clause of a `linalg.elementwise` that holds `kind`, in the syntax of `release`.
pub fn format_kind_clause(kind: &str, release: Release) -> String {
    if release < SHORT_KIND_RELEASE { format!("kind={}<{kind}>", ELEMENTWISE_KIND.name) } else { format!("<{kind}>") }
}

pub fn print_elementwise<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(format_kind_clause(op.keyword("kind"), printer.get_release()));
    print_with_maps(printer, op);
}

/// The leading dictionary has the iterator types as strings, and the op has them as enum attributes.
fn convert_iterators(attrs: &mut Attrs, convert: impl Fn(&Attr) -> Option<Attr>) {
    if let Some(Attr::Array(items)) = attrs.get("iterator_types") {
        let converted = items.iter().map(|item| convert(item).unwrap_or_else(|| item.clone())).collect();
        attrs.set("iterator_types", Attr::Array(converted));
    }
}

pub fn parse_generic<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let Attr::Dict(attrs) = parser.attr()? else { return Err(state.op_error("expected a dictionary attribute")) };
    state.attrs.merge(&attrs);
    convert_iterators(&mut state.attrs, |item| Some(Attr::from_keyword(&ITERATOR_TYPE, item.as_text()?)));
    parse_operands(parser, state)?;
    if parser.eat_keyword("attrs") {
        parser.expect("=")?;
        parser.dictionary(&mut state.attrs)?;
    }
    parser.region(state, &[])?;
    parse_results(parser, state)
}

pub fn print_generic<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let mut attrs = op.attrs().clone();
    convert_iterators(&mut attrs, |item| item.get_keyword(&ITERATOR_TYPE).map(Attr::string));
    printer.text(attrs.display_filtered(|name| TRAIT_ATTRS.contains(&name)));
    print_operands(printer, op);
    if op.iter().any(|(name, _)| name != SEGMENT_SIZES && !TRAIT_ATTRS.contains(&name)) {
        printer.text(" attrs =");
        printer.dictionary(op);
    }
    printer.text(" ");
    printer.region(op.region(0), true);
    print_results(printer, op);
}

/// Parses the operands of an op whose results have the types of its tensor outputs, then the list attribute that it
/// declares, if any. Returns the scalar types of all operands.
fn parse_destination_style<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> Parse<Vec<Type>> {
    let [input_types, output_types] = parse_operands(parser, state)?;
    state.add_types("result", output_types.iter().filter(|ty| matches!(ty, Type::Tensor(_))).cloned());
    let definition = state.definition;
    if let Some(list) = definition.attrs.first() {
        parser.expect_keyword(&list.name)?;
        parser.expect("=")?;
        parser.declared_attr(state, &list.name)?;
    }
    parser.optional_dictionary(&mut state.attrs)?;
    Ok(input_types.iter().chain(&output_types).map(|ty| get_scalar_type(ty).clone()).collect())
}

pub fn parse_rearrangement<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parse_destination_style(parser, state).map(drop)
}

pub fn print_rearrangement<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_operands(printer, op);
    if let Some(list) = op.definition().and_then(|definition| definition.attrs.first()) {
        printer.text(format_args!(" {} = ", list.name));
        printer.declared_attr(op, &list.name);
    }
    printer.dictionary(op);
}

/// With `reads_init`, an abbreviated region's op has the last argument as its first operand.
fn parse_with_region<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, reads_init: bool) -> VerifyResult {
    let payload: Option<Payload<'a>> = parser.at("{").then(|| parser.parse_payload()).transpose()?;
    let types = parse_destination_style(parser, state)?;
    let Some(payload) = payload else {
        let arguments = parser.list("(", ")", |parser| {
            let argument = parser.argument()?;
            parser.optional_location().map(|_| argument)
        })?;
        return parser.region(state, &arguments);
    };
    let init_index = types.len().checked_sub(1).ok_or_else(|| state.op_error("expected an init operand"))?;
    let operand_indices = reads_init.then_some(init_index).into_iter().chain(0..init_index);
    parser.add_payload_region(state, payload, &types, operand_indices, "linalg.yield");
    Ok(())
}

pub fn parse_map<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parse_with_region(parser, state, false)
}

pub fn parse_reduce<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parse_with_region(parser, state, true)
}

pub fn print_with_region<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_rearrangement(printer, op);
    printer.text(" (");
    printer.separated(op.region(0).arguments(), Printer::argument);
    printer.text(") ");
    printer.region(op.region(0), false);
}

/// On memrefs, `linalg.pack` and `linalg.unpack` have no result. This error makes such an op opaque.
pub fn parse_dest_type<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let ty = parser.ty()?;
    if ty.as_memref().is_some() {
        return Err(state.op_error("expected a tensor type for 'dest'"));
    }
    state.add_types("dest", [ty]);
    Ok(())
}
