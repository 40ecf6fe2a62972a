//! The custom forms of loops and branches.

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::parse::{AffineInputs, Argument, OperationState, Parse, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Op, Shaped, Type, VerifyResult, comma_separated};

use super::group_sizes;
use super::maps::{expressions, input_count, print_with_inputs, read_inputs_of};
use crate::memref::ATOMIC_KIND;
use crate::scf::syntax::{
    print_assignments, print_body, print_list, print_results, read_body, read_carried, read_counters, read_results,
};

/// The names that go with the lower or with the upper bounds.
pub struct Side {
    pub word: &'static str,
    /// What picks one of several results.
    picker: &'static str,
    pub for_map: &'static str,
    pub for_operands: &'static str,
    pub parallel_map: &'static str,
    pub parallel_groups: &'static str,
}

pub const LOWER: Side = Side {
    word: "lower",
    picker: "max",
    for_map: "lowerBoundMap",
    for_operands: "lowerBoundOperands",
    parallel_map: "lowerBoundsMap",
    parallel_groups: "lowerBoundsGroups",
};
pub const UPPER: Side = Side {
    word: "upper",
    picker: "min",
    for_map: "upperBoundMap",
    for_operands: "upperBoundOperands",
    parallel_map: "upperBoundsMap",
    parallel_groups: "upperBoundsGroups",
};

fn single(symbols: u32, result: AffineExpr) -> Attr {
    Attr::Map(AffineMap { dims: 0, symbols, results: vec![result] }.into())
}

fn read_bound<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, side: &Side) -> VerifyResult {
    let has_picker = parser.eat_keyword(side.picker);
    let start = parser.position();
    let (map, inputs) = match parser.at("%") {
        true => (single(1, AffineExpr::Symbol(0)), vec![parser.value_use()?]),
        false => match parser.attr_typed(Some(&Type::Index))? {
            number if let Some(number) = number.as_int() => (single(0, AffineExpr::Const(number)), vec![]),
            unknown @ (Attr::Dialect(_) | Attr::Opaque(_)) if !parser.at("(") => (unknown, vec![]),
            map @ (Attr::Map(_) | Attr::Dialect(_) | Attr::Opaque(_)) => {
                let inputs = read_inputs_of(parser, state, &map)?;
                (map, inputs)
            }
            _ => {
                let error = state.op_error("expected valid affine map representation for loop bounds");
                return Err(error.at(parser.span_from(start)));
            }
        },
    };
    if !has_picker && matches!(&map, Attr::Map(map) if map.results.len() > 1) {
        let Side { word, picker, .. } = side;
        let message = format!("{word} loop bound affine map with multiple results requires '{picker}' prefix");
        return Err(state.op_error(message).at(parser.span_from(start)));
    }
    state.attrs.set(side.for_map, map);
    state.add_operands(side.for_operands, inputs);
    Ok(())
}

fn print_bound<'a>(printer: &mut Printer<'a>, op: Op<'a>, side: &Side) {
    let (map, inputs) = (op.map(side.for_map), op.group(side.for_operands));
    match (map.map(|map| &map.results[..]), inputs.len()) {
        (Some([AffineExpr::Const(number)]), 0) => return printer.text(number),
        (Some([AffineExpr::Symbol(_)]), 1) => return printer.values(inputs),
        (Some([_]), _) => {}
        _ => printer.text(format_args!("{} ", side.picker)),
    }
    print_with_inputs(printer, op, side.for_map, inputs);
}

pub fn read_for<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let name = parser.value_name()?;
    parser.optional_location()?;
    parser.expect("=")?;
    read_bound(parser, state, &LOWER)?;
    parser.expect_keyword("to")?;
    read_bound(parser, state, &UPPER)?;
    state.attrs.set("step", Attr::index(1));
    if parser.eat_keyword("step") {
        let start = parser.position();
        parser.declared_attr(state, "step")?;
        if state.attrs.int("step").is_some_and(|step| step < 0) {
            let error = state.op_error("expected step to be representable as a positive signed integer");
            return Err(error.at(parser.span_from(start)));
        }
    }
    let mut arguments = read_carried(parser, state, "inits")?;
    arguments.insert(0, Argument { name, ty: Type::Index });
    read_body(parser, state, &arguments)
}

pub fn print_for<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.values(op.region(0).arguments().take(1));
    for (before, side) in [(" = ", LOWER), (" to ", UPPER)] {
        printer.text(before);
        print_bound(printer, op, &side);
    }
    if op.int("step") != Some(1) {
        printer.text(" step ");
        printer.declared_attr(op, "step");
    }
    print_assignments(printer, " iter_args", op, "inits");
    print_results(printer, op);
    print_body(printer, op);
}

pub fn read_condition<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let condition = parser.attr()?;
    let inputs = read_inputs_of(parser, state, &condition)?;
    state.attrs.set("condition", condition);
    state.add_types("operands", vec![Type::Index; inputs.len()]);
    state.add_operands("operands", inputs);
    Ok(())
}

pub fn print_condition<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_with_inputs(printer, op, "condition", op.operands());
}

/// `(expression, max(expression, …), …)`.
fn read_bounds<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, side: &Side) -> VerifyResult {
    let mut inputs = AffineInputs::default();
    let groups = parser.list("(", ")", |parser| match parser.eat_keyword(side.picker) {
        true => parser.list("(", ")", |parser| parser.affine_expr(&mut inputs)),
        false => Ok(vec![parser.affine_expr(&mut inputs)?]),
    })?;
    let ty = Type::Tensor(Shaped::new(&[groups.len() as i64], Type::I32).into());
    let sizes = Dense::from_bits(ty, groups.iter().map(|group| group.len() as u64));
    let (map, operands) = inputs.into_map(groups.concat());
    state.attrs.set(side.parallel_map, Attr::Map(map.into()));
    state.attrs.set(side.parallel_groups, Attr::Dense(sizes.into()));
    state.add_operands("mapOperands", operands);
    Ok(())
}

fn read_step<'a>(parser: &mut Parser<'a>, state: &OperationState<'a>) -> Parse<Attr> {
    let start = parser.position();
    match parser.affine_expr(&mut AffineInputs::default())? {
        AffineExpr::Const(step) => Ok(Attr::Int(step, Type::I64)),
        _ => Err(state.op_error("steps must be constant integers").at(parser.span_from(start))),
    }
}

fn read_reduction<'a>(parser: &mut Parser<'a>, state: &OperationState<'a>) -> Parse<Attr> {
    let start = parser.position();
    let kind = parser.string()?;
    let unknown = || state.op_error(format_args!("invalid reduction value: \"{kind}\"")).at(parser.span_from(start));
    ATOMIC_KIND.for_keyword(&kind).ok_or_else(unknown)
}

pub fn read_parallel<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let counters = read_counters(parser)?;
    parser.expect("=")?;
    read_bounds(parser, state, &LOWER)?;
    parser.expect_keyword("to")?;
    read_bounds(parser, state, &UPPER)?;
    let steps = match parser.eat_keyword("step") {
        true => parser.list("(", ")", |parser| read_step(parser, state))?,
        false => vec![Attr::Int(1, Type::I64); counters.len()],
    };
    let reductions = match parser.eat_keyword("reduce") {
        true => parser.list("(", ")", |parser| read_reduction(parser, state))?,
        false => vec![],
    };
    state.attrs.set("steps", Attr::Array(steps.into()));
    state.attrs.set("reductions", Attr::Array(reductions.into()));
    read_results(parser, state)?;
    read_body(parser, state, &counters)
}

pub fn print_parallel<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_list(printer, op.region(0).arguments());
    let mut operands = op.operands();
    for (before, side) in [("=", LOWER), ("to", UPPER)] {
        let inputs = operands.by_ref().take(input_count(op, side.parallel_map));
        let mut bounds = expressions(printer, op.map(side.parallel_map), inputs).into_iter();
        let group = |size: usize| {
            let members = bounds.by_ref().take(size).collect::<Vec<_>>().join(", ");
            if size == 1 { members } else { format!("{}({members})", side.picker) }
        };
        let groups: Vec<_> = group_sizes(op, side.parallel_groups).into_iter().map(group).collect();
        printer.text(format_args!(" {before} ({})", comma_separated(&groups)));
    }
    let steps = op.array("steps").iter().filter_map(Attr::as_int);
    if steps.clone().any(|step| step != 1) {
        printer.text(format_args!(" step ({})", comma_separated(steps)));
    }
    if op.results().len() > 0 {
        let kinds = op.array("reductions").iter().filter_map(|kind| ATOMIC_KIND.keyword(kind));
        printer.text(format_args!(" reduce ({})", comma_separated(kinds.map(|kind| format!("\"{kind}\"")))));
    }
    print_results(printer, op);
    print_body(printer, op);
}
