//! The two ways to write a map with its operands: `#map(%i)[%n]`, and `%i + symbol(%n)`.

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::parse::{AffineInputs, OperationState, Parse, Parser, Use};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, List, Op, Value, VerifyResult, comma_separated};

/// The map of a map or of a set.
pub fn map_of(attr: &Attr) -> Option<&AffineMap> {
    match attr {
        Attr::Map(map) => Some(map),
        Attr::Set(set) => Some(&set.map),
        _ => None,
    }
}

/// `(%dimension, …)[%symbol, …]`: all the values, and how many are dimensions.
fn read_inputs<'a>(parser: &mut Parser<'a>) -> Parse<(Vec<Use<'a>>, usize)> {
    let mut inputs = parser.list("(", ")", Parser::value_use)?;
    let dims = inputs.len();
    if parser.at("[") {
        inputs.extend(parser.list("[", "]", Parser::value_use)?);
    }
    Ok((inputs, dims))
}

/// The inputs of the map or set `attr`, which must be as many as it takes.
pub fn read_inputs_of<'a>(parser: &mut Parser<'a>, state: &OperationState<'a>, attr: &Attr) -> Parse<Vec<Use<'a>>> {
    let start = parser.position();
    let (inputs, dims) = read_inputs(parser)?;
    let Some(map) = map_of(attr) else { return Ok(inputs) };
    let what = if matches!(attr, Attr::Set(_)) { "integer set" } else { "affine map" };
    for (kind, expected, found) in [("dim", map.dims, dims), ("symbol", map.symbols, inputs.len() - dims)] {
        if expected as usize != found {
            let error = state.op_error(format_args!("{kind} operand count and {what} {kind} count must match"));
            return Err(error.at(parser.span_from(start)).with_label(format!("the {what} takes {expected}")));
        }
    }
    Ok(inputs)
}

pub fn print_with_inputs<'a>(printer: &mut Printer<'a>, op: Op<'a>, name: &str, inputs: impl List<Value<'a>>) {
    let dims = op.attrs().get(name).and_then(map_of).map_or(inputs.len(), |map| map.dims as usize);
    printer.declared_attr(op, name);
    printer.text("(");
    printer.values(inputs.clone().take(dims));
    printer.text(")");
    if inputs.len() > dims {
        printer.text("[");
        printer.values(inputs.skip(dims));
        printer.text("]");
    }
}

pub fn read_applied<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parser.declared_attr(state, "map")?;
    let (inputs, dims) = read_inputs(parser)?;
    // `min` and `max` only count their operands in all.
    if let Some(map) = state.attrs.map("map").filter(|_| state.definition.name == "affine.apply")
        && (map.dims as usize, map.inputs()) != (dims, inputs.len())
    {
        let takes = format!("dimensions: {}, symbols: {}", map.dims, map.symbols);
        return Err(state.op_error("dimension or symbol index mismatch").with_label(format!("the map has {takes}")));
    }
    state.add_operands(&state.definition.operands[0].name, inputs);
    Ok(())
}

pub fn print_applied<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_with_inputs(printer, op, "map", op.operands());
}

/// `[expression, …]`, as the map attribute `name`. Returns the map's operands.
pub fn read_subscripts<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, name: &str) -> Parse<Vec<Use<'a>>> {
    let mut inputs = AffineInputs::default();
    let results = parser.list("[", "]", |parser| parser.affine_expr(&mut inputs))?;
    let (map, operands) = inputs.into_map(results);
    state.attrs.set(name, Attr::Map(map.into()));
    Ok(operands)
}

/// Each result of `map`, written over the values `inputs`.
pub fn expressions<'a>(
    printer: &mut Printer<'a>,
    map: Option<&AffineMap>,
    inputs: impl Iterator<Item = Value<'a>>,
) -> Vec<String> {
    let Some(map) = map else { return vec![] };
    let names: Vec<_> = inputs.map(|input| printer.name(input)).collect();
    let name_at = |position: u32| names.get(position as usize).cloned().unwrap_or_default();
    let name = |leaf: &AffineExpr| match *leaf {
        AffineExpr::Symbol(symbol) => format!("symbol({})", name_at(map.dims + symbol)),
        AffineExpr::Dim(dim) => name_at(dim),
        _ => leaf.to_string(),
    };
    map.results.iter().map(|result| result.display_with(&name).to_string()).collect()
}

pub fn print_subscripts<'a>(
    printer: &mut Printer<'a>,
    op: Op<'a>,
    name: &str,
    inputs: impl Iterator<Item = Value<'a>>,
) {
    let subscripts = expressions(printer, op.map(name), inputs);
    printer.space(false);
    printer.text(format_args!("[{}]", comma_separated(&subscripts)));
}

/// How many operands the map attribute `name` takes.
pub fn input_count(op: Op<'_>, name: &str) -> usize {
    op.map(name).map_or(0, AffineMap::inputs)
}
