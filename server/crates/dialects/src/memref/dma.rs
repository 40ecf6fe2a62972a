//! Transfers that run beside the program. The operands of `dma_start` are one list, which the memrefs' ranks divide.

use mlir_lens_ir::parse::{OperationState, Parse, Parser, Use};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, Type, VerifyResult, ensure};

use super::shape_of;

pub fn read_start<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let (mut operands, mut memrefs_at) = (vec![], vec![]);
    for (position, is_memref) in [true, true, false, true].into_iter().enumerate() {
        if position > 0 {
            parser.expect(",")?;
        }
        memrefs_at.extend(is_memref.then_some(operands.len()));
        operands.push(parser.value_use()?);
        if is_memref {
            operands.extend(parser.list("[", "]", Parser::value_use)?);
        }
    }
    operands.extend(read_strides(parser, state)?);
    parser.optional_dictionary(&mut state.attrs)?;
    parser.expect(":")?;
    let memrefs = parser.types()?;
    if memrefs.len() != memrefs_at.len() {
        return Err(state
            .op_error("fewer/more types expected")
            .with_help("list the source's, target's and tag's types"));
    }
    add_transfer_operands(state, operands, memrefs_at.into_iter().zip(memrefs));
    Ok(())
}

/// `, %stride, %count_per_stride`, if that is next.
pub fn read_strides<'a>(parser: &mut Parser<'a>, state: &OperationState<'a>) -> Parse<Vec<Use<'a>>> {
    let strides = if parser.eat(",") { parser.value_uses()?.into_iter().collect() } else { vec![] };
    if !matches!(strides.len(), 0 | 2) {
        return Err(state.op_error("expected two stride related operands"));
    }
    Ok(strides)
}

/// `memrefs` has the position and the type of each operand that is not an index.
pub fn add_transfer_operands<'a>(
    state: &mut OperationState<'a>,
    operands: Vec<Use<'a>>,
    memrefs: impl Iterator<Item = (usize, Type)>,
) {
    let mut types = vec![Type::Index; operands.len()];
    memrefs.for_each(|(at, ty)| types[at] = ty);
    state.add_operands("operands", operands);
    state.add_types("operands", types);
}

pub fn print_start<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let mut rest = op.operands();
    while let Some(operand) = rest.next() {
        printer.value(operand);
        if let Some(memref) = operand.ty().as_memref() {
            printer.text("[");
            printer.values(rest.by_ref().take(memref.rank()));
            printer.text("]");
        }
        printer.text(if rest.len() > 0 { ", " } else { "" });
    }
    printer.dictionary(op);
    printer.text(" : ");
    printer.types(op.operand_types().filter(|ty| **ty != Type::Index));
}

pub fn verify_start(op: Op<'_>) -> VerifyResult {
    let count = op.operands().len();
    let is_index = |at: usize| *op.operand(at).ty() == Type::Index;
    let (mut least, mut next) = (4, 0);
    ensure!(op, count >= least, "expected at least 4 operands");
    for role in ["source", "destination", "tag"] {
        if role == "tag" {
            ensure!(op, is_index(next), "expected num elements to be of index type");
            next += 1;
        }
        let Some(memref) = op.operand(next).ty().as_memref().filter(|memref| memref.ranked) else {
            return Err(op.op_error(format_args!("expected {role} to be of memref type")));
        };
        least += memref.rank();
        ensure!(op, count >= least, "expected at least {least} operands");
        ensure!(op, (next + 1..=next + memref.rank()).all(is_index), "expected {role} indices to be of index type");
        next += 1 + memref.rank();
    }
    ensure!(op, count == next || count == next + 2, "incorrect number of operands");
    ensure!(op, (next..count).all(is_index), "expected stride and num elements per stride to be of type index");
    Ok(())
}

pub fn verify_wait(op: Op<'_>) -> VerifyResult {
    let (rank, given) = (shape_of(op.operand(0)).rank(), op.group("tagIndices").len());
    ensure!(
        op,
        rank == given,
        "expected tagIndices to have the same number of elements as the tagMemRef rank, expected {rank}, but got {given}"
    );
    Ok(())
}
