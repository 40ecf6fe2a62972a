//! The custom forms that give arguments to regions.

use mlir_lens_ir::parse::{Argument, OperationState, Parse, Parser, Use};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::types::signature;
use mlir_lens_ir::{Attr, Op, Type, Value, VerifyResult, comma_separated};

use super::FORALL_BOUNDS;

/// The operand groups of a loop's bounds, each with what stands before it.
const BOUNDS: [(&str, &str); 3] = [("=", "lowerBound"), ("to", "upperBound"), ("step", "step")];

pub fn read_results<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    state.add_types("results", parser.optional_arrow_types()?);
    Ok(())
}

pub fn print_results<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if op.results().len() > 0 {
        printer.text(format_args!(" -> ({})", comma_separated(op.result_types())));
    }
}

/// `(%argument = %initial, …)`.
fn read_assignments<'a>(parser: &mut Parser<'a>) -> Parse<Vec<(Use<'a>, Use<'a>)>> {
    parser.list("(", ")", |parser| {
        let name = parser.value_name()?;
        parser.optional_location()?;
        parser.expect("=")?;
        Ok((name, parser.value_use()?))
    })
}

pub fn print_assignments<'a>(printer: &mut Printer<'a>, before: &str, op: Op<'a>, group: &str) {
    let (initial, arguments) = (op.group(group), op.region(0).arguments());
    if initial.len() == 0 {
        return;
    }
    printer.text(format_args!("{before}("));
    let counters = arguments.len().saturating_sub(initial.len());
    printer.separated(arguments.skip(counters).zip(initial), |printer, (argument, initial)| {
        printer.value(argument);
        printer.text(" = ");
        printer.value(initial);
    });
    printer.text(")");
}

/// Makes the initial values the operands of `group`, and returns the arguments that they start.
fn carry<'a>(
    state: &mut OperationState<'a>,
    group: &str,
    assignments: &[(Use<'a>, Use<'a>)],
    types: &[Type],
) -> Vec<Argument<'a>> {
    state.add_operands(group, assignments.iter().map(|(_, initial)| *initial));
    state.add_types(group, types.iter().cloned());
    assignments.iter().zip(types).map(|((name, _), ty)| Argument { name: *name, ty: ty.clone() }).collect()
}

/// `iter_args(…) -> types`, if that is next. The initial values go to `group`.
pub fn read_carried<'a>(
    parser: &mut Parser<'a>,
    state: &mut OperationState<'a>,
    group: &str,
) -> Parse<Vec<Argument<'a>>> {
    if !parser.eat_keyword("iter_args") {
        return Ok(vec![]);
    }
    let assignments = read_assignments(parser)?;
    parser.expect("->")?;
    let types = parser.result_types()?;
    if types.len() != assignments.len() {
        return Err(state.op_error("mismatch in number of loop-carried values and defined values"));
    }
    state.add_types("results", types.iter().cloned());
    Ok(carry(state, group, &assignments, &types))
}

pub fn read_body<'a>(
    parser: &mut Parser<'a>,
    state: &mut OperationState<'a>,
    arguments: &[Argument<'a>],
) -> VerifyResult {
    parser.region(state, arguments)?;
    parser.optional_dictionary(&mut state.attrs)
}

pub fn print_body<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(" ");
    printer.region(op.region(0), false);
    printer.dictionary(op);
}

fn expect_separator(parser: &mut Parser<'_>, separator: &str) -> VerifyResult {
    if separator == "=" { parser.expect(separator) } else { parser.expect_keyword(separator) }
}

pub fn read_for<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.eat_keyword("unsigned") {
        state.attrs.set("unsignedCmp", Attr::Unit);
    }
    let name = parser.value_name()?;
    for (separator, group) in BOUNDS {
        expect_separator(parser, separator)?;
        state.add_operands(group, [parser.value_use()?]);
    }
    let mut arguments = read_carried(parser, state, "initArgs")?;
    let ty = if parser.eat(":") { parser.ty()? } else { Type::Index };
    state.add_types("lowerBound", [ty.clone()]);
    arguments.insert(0, Argument { name, ty });
    read_body(parser, state, &arguments)
}

pub fn print_for<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(if op.has("unsignedCmp") { "unsigned " } else { "" });
    printer.values(op.region(0).arguments().take(1));
    for ((separator, _), bound) in BOUNDS.into_iter().zip(op.operands()) {
        printer.text(format_args!(" {separator} "));
        printer.value(bound);
    }
    print_assignments(printer, " iter_args", op, "initArgs");
    print_results(printer, op);
    if *op.operand(0).ty() != Type::Index {
        printer.text(format_args!(" : {}", op.operand(0).ty()));
    }
    print_body(printer, op);
}

pub fn read_while<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let assignments = if parser.at("(") { read_assignments(parser)? } else { vec![] };
    parser.expect(":")?;
    let start = parser.position();
    let ty = parser.ty()?;
    let Some(ty) = ty.as_function() else { return Err(parser.error_from(start, "invalid kind of type specified")) };
    if ty.inputs.len() != assignments.len() {
        let (expected, found) = (assignments.len(), ty.inputs.len());
        let message = format!("expected as many input types as operands (expected {expected} got {found})");
        return Err(state.op_error(message).at(parser.span_from(start)));
    }
    let arguments = carry(state, "inits", &assignments, &ty.inputs);
    state.add_types("results", ty.results.iter().cloned());
    parser.region(state, &arguments)?;
    parser.expect_keyword("do")?;
    parser.region(state, &[])?;
    parser.optional_attributes(&mut state.attrs)
}

pub fn print_while<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_assignments(printer, "", op, "inits");
    printer.text(format_args!(" : {} ", signature(op.operand_types(), op.result_types())));
    printer.region(op.region(0), false);
    printer.text(" do ");
    printer.region(op.region(1), true);
    printer.attributes(op);
}

pub fn read_counters<'a>(parser: &mut Parser<'a>) -> Parse<Vec<Argument<'a>>> {
    parser.list("(", ")", |parser| {
        let name = parser.value_name()?;
        parser.optional_location().map(|_| Argument { name, ty: Type::Index })
    })
}

pub fn print_list<'a>(printer: &mut Printer<'a>, values: impl Iterator<Item = Value<'a>>) {
    printer.text(" (");
    printer.values(values);
    printer.text(")");
}

pub fn read_parallel<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.eat_keyword("unsigned") {
        state.attrs.set("unsignedCmp", Attr::Unit);
    }
    let counters = read_counters(parser)?;
    for (separator, group) in BOUNDS {
        expect_separator(parser, separator)?;
        let start = parser.position();
        let bounds = parser.list("(", ")", Parser::value_use)?;
        if bounds.len() != counters.len() {
            return Err(state
                .op_error(format_args!("expected {} operands", counters.len()))
                .at(parser.span_from(start)));
        }
        state.add_operands(group, bounds);
    }
    if parser.eat_keyword("init") {
        state.add_operands("initVals", parser.list("(", ")", Parser::value_use)?);
    }
    let types = parser.optional_arrow_types()?;
    state.add_types("initVals", types.iter().cloned());
    state.add_types("results", types);
    read_body(parser, state, &counters)
}

pub fn print_parallel<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(if op.has("unsignedCmp") { "unsigned " } else { "" });
    print_list(printer, op.region(0).arguments());
    for (separator, group) in BOUNDS {
        printer.text(format_args!(" {separator}"));
        print_list(printer, op.group(group));
    }
    if op.group("initVals").len() > 0 {
        printer.text(" init");
        print_list(printer, op.group("initVals"));
    }
    print_results(printer, op);
    print_body(printer, op);
}

pub fn read_reductions<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    if parser.eat("(") {
        state.add_operands("operands", parser.value_uses()?);
        parser.expect(":")?;
        state.add_types("operands", parser.types()?);
        parser.expect(")")?;
    }
    if parser.at("{") { parser.separated(|parser| parser.region(state, &[])) } else { Ok(()) }
}

pub fn print_reductions<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.space(false);
    if op.operands().len() > 0 {
        printer.text("(");
        printer.values(op.operands());
        printer.text(format_args!(" : {}) ", comma_separated(op.operand_types())));
    }
    printer.separated(op.regions(), |printer, region| printer.region(region, true));
}

fn read_forall_bounds<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, which: usize) -> VerifyResult {
    let (group, attr) = FORALL_BOUNDS[which];
    parser.expect("(")?;
    let (uses, numbers) = parser.mixed()?;
    state.add_operands(group, uses);
    state.attrs.set(attr, Attr::Ints(64, numbers.into()));
    parser.expect(")")
}

pub fn read_forall<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let mut arguments = read_counters(parser)?;
    if parser.eat_keyword("in") {
        read_forall_bounds(parser, state, 1)?;
        let rank = arguments.len();
        state.attrs.set("staticLowerBound", Attr::Ints(64, vec![0; rank].into()));
        state.attrs.set("staticStep", Attr::Ints(64, vec![1; rank].into()));
    } else {
        for (which, (separator, _)) in BOUNDS.into_iter().enumerate() {
            expect_separator(parser, separator)?;
            read_forall_bounds(parser, state, which)?;
        }
    }
    if parser.eat_keyword("shared_outs") {
        let (assignments, types) = (read_assignments(parser)?, parser.optional_arrow_types()?);
        if types.len() != assignments.len() {
            let (operands, types) = (assignments.len(), types.len());
            let message =
                format!("number of operands and types do not match: got {operands} operands and {types} types");
            return Err(state.op_error(message));
        }
        arguments.extend(carry(state, "outputs", &assignments, &types));
        state.add_types("results", types);
    }
    read_body(parser, state, &arguments)
}

pub fn print_forall<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_list(printer, op.region(0).arguments().take(op.ints("staticUpperBound").len()));
    let all_are = |attr: &str, number: i64| op.ints(attr).iter().all(|&found| found == number);
    let is_normal = all_are("staticLowerBound", 0) && all_are("staticStep", 1);
    let shown: &[_] = if is_normal { &[("in", 1)] } else { &[("=", 0), ("to", 1), ("step", 2)] };
    for &(separator, which) in shown {
        printer.text(format_args!(" {separator} ("));
        printer.mixed(op, FORALL_BOUNDS[which].0, FORALL_BOUNDS[which].1);
        printer.text(")");
    }
    print_assignments(printer, " shared_outs", op, "outputs");
    print_results(printer, op);
    print_body(printer, op);
}
