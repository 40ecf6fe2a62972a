//! `case N { … } default { … }`, for ops whose region 0 is the default and whose attribute `cases` numbers the rest.

use std::collections::HashSet;

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Op, VerifyResult, ensure};

/// Reads the cases and the default.
pub fn read<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let mut numbers = vec![];
    while parser.eat_keyword("case") {
        numbers.push(parser.integer()?);
        parser.region_as_written(state, &[])?;
    }
    state.attrs.set("cases", Attr::Ints(64, numbers.into()));
    parser.expect_keyword("default")?;
    parser.region(state, &[])?;
    state.regions.rotate_right(1);
    Ok(())
}

/// Prints the cases and the default, each on a new line.
pub fn print<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    for (number, region) in op.ints("cases").iter().zip(op.regions().skip(1)) {
        printer.new_line(0);
        printer.text(format_args!("case {number} "));
        printer.region(region, true);
    }
    printer.new_line(0);
    printer.text("default ");
    printer.region(op.region(0), true);
}

/// What messages call the region at `position`.
pub fn region_name(position: usize) -> String {
    position.checked_sub(1).map_or("default region".into(), |case| format!("case region #{case}"))
}

/// Each case region has a number, no number comes twice, and each region ends in a yield.
pub fn verify(op: Op<'_>) -> VerifyResult {
    let (numbers, regions) = (op.ints("cases"), op.regions().len() - 1);
    ensure!(op, numbers.len() == regions, "has {regions} case regions but {} case values", numbers.len());
    let mut seen = HashSet::new();
    for number in numbers {
        ensure!(op, seen.insert(number), "has duplicate case value: {number}");
    }
    let expected = op.definition().and_then(|definition| definition.implicit_terminator.as_deref()).unwrap_or_default();
    for last in op.regions().filter_map(|region| region.terminator()?.definition()) {
        ensure!(op, last.name == expected, "expected region to end with {expected}, but got {}", last.name);
    }
    Ok(())
}
