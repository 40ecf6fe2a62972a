//! The syntax and the rules of `vector.mask`.

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, Shaped, Type, VerifyResult, ensure};

use super::{IterationSpace, Vector, transfers};

pub fn read_tail<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let has_passthru = parser.eat(",");
    if has_passthru {
        state.add_operands("passthru", [parser.value_use()?]);
    }
    parser.parse_wrapping_region(state)?;
    parser.optional_dictionary(&mut state.attrs)?;
    parser.expect(":")?;
    state.add_types("mask", [parser.ty()?]);
    let results = match parser.eat("->") {
        true if parser.at("(") => parser.list("(", ")", |parser| parser.ty())?,
        true => vec![parser.ty()?],
        false => vec![],
    };
    if has_passthru {
        let missing = || state.op_error("expects a result if passthru operand is provided");
        let ty = results.first().ok_or_else(missing)?.clone();
        state.add_types("passthru", [ty]);
    }
    state.add_types("results", results);
    Ok(())
}

pub fn print_tail<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    for passthru in op.group("passthru") {
        printer.text(", ");
        printer.value(passthru);
    }
    printer.text(" ");
    printer.region(op.region(0), false);
    printer.dictionary(op);
    printer.text(" : ");
    printer.types([op.operand(0).ty()]);
    if op.results().len() > 0 {
        let (open, close) = if op.results().len() == 1 { (" -> ", "") } else { (" -> (", ")") };
        printer.text(open);
        printer.types(op.result_types());
        printer.text(close);
    }
}

/// The type of the mask that `op` takes, unless it is malformed or not a maskable `vector` op.
fn infer_mask_type(op: Op<'_>) -> Option<Type> {
    let get_vector = |index| op.operands().nth(index).map(|it| it.ty()).filter(|ty| matches!(ty, Type::Vector(_)));
    let result = op.result_types().next().filter(|ty| matches!(ty, Type::Vector(_)));
    let vector = match op.kind()? {
        Vector::TransferRead => return Some(transfers::mask_type(result?.as_shaped()?, op.map("permutation_map")?)),
        Vector::TransferWrite => {
            return Some(transfers::mask_type(get_vector(0)?.as_shaped()?, op.map("permutation_map")?));
        }
        Vector::Contract => {
            let space = IterationSpace::from_contraction(op)?;
            return Some(Type::Vector(
                Shaped { scalable: space.scalable, ..Shaped::new(&space.sizes, Type::I1) }.into(),
            ));
        }
        Vector::Reduction | Vector::MultiReduction => get_vector(0)?,
        Vector::Gather | Vector::Outerproduct => result?,
        _ => return None,
    };
    Some(vector.with_element(Type::I1))
}

pub fn verify_mask(op: Op<'_>) -> VerifyResult {
    use Vector::*;
    let ops: Vec<_> = op.region(0).entry().into_iter().flat_map(|block| block.ops()).collect();
    ensure!(op, ops.len() <= 2, "expects only one operation to mask");
    // An unknown op gets no implicit terminator.
    let Some((terminator, masked)) = ops.split_last().filter(|(last, _)| last.is(Yield)) else { return Ok(()) };
    let result_count = op.results().len();
    ensure!(
        op,
        terminator.operands().len() == result_count,
        "expects number of results to match mask region yielded values"
    );
    let Some(&masked) = masked.first().filter(|masked| masked.is_verified() && masked.is_fully_known()) else {
        return Ok(());
    };
    let is_maskable = masked.name().starts_with("linalg.")
        || matches!(
            masked.kind(),
            Some(TransferRead | TransferWrite | Contract | Reduction | MultiReduction | Gather | Outerproduct)
        );
    ensure!(op, is_maskable, "expects a MaskableOpInterface within the mask region");
    ensure!(
        op,
        masked.results().len() == result_count,
        "expects number of results to match maskable operation number of results"
    );
    ensure!(
        op,
        masked.results().eq(terminator.operands()),
        "expects all the results from the MaskableOpInterface to match all the values returned by the terminator"
    );
    ensure!(
        op,
        masked.result_types().eq(op.result_types()),
        "expects result type to match maskable operation result type"
    );
    if let Some(expected) = infer_mask_type(masked) {
        ensure!(op, expected == *op.operand(0).ty(), "expects a '{expected}' mask for the maskable operation");
    }
    for passthru in op.group("passthru") {
        let takes_passthru = matches!(masked.kind(), Some(TransferRead | Gather));
        ensure!(op, takes_passthru, "doesn't expect a passthru argument for this maskable operation");
        ensure!(op, op.result_types().eq([passthru.ty()]), "expects passthru type to match result type");
    }
    Ok(())
}
