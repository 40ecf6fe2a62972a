//! Reading, writing and transferring elements at affine indices.

use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, Value, VerifyResult, ensure};

use super::inputs::{verify_dims, verify_inputs};
use super::maps::{input_count, print_subscripts, read_subscripts};
use crate::memref::{add_transfer_operands, read_strides};

pub const START_MAPS: &[&str] = &["src_map", "dst_map", "tag_map"];

pub fn read_indices<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let indices = read_subscripts(parser, state, "map")?;
    state.add_operands("indices", indices);
    Ok(())
}

pub fn print_indices<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    print_subscripts(printer, op, "map", op.group("indices"));
}

/// The map has a result for each dimension of the memref, or else `message`.
fn verify_rank(op: Op<'_>, memref_at: usize, message: &str) -> VerifyResult {
    let Some((map, memref)) = op.map("map").zip(op.operand(memref_at).ty().as_memref()) else { return Ok(()) };
    let (rank, given) = (memref.rank(), map.results.len());
    if rank == given {
        return Ok(());
    }
    Err(op.op_error(message).with_label(format!("dimensions: {rank}, indices: {given}")))
}

pub fn verify_indices(op: Op<'_>, memref_at: usize) -> VerifyResult {
    verify_rank(op, memref_at, "affine map num results must equal memref rank")?;
    let (Some(map), indices) = (op.map("map"), op.operands().skip(memref_at + 1)) else { return Ok(()) };
    ensure!(op, map.inputs() == indices.len(), "expects as many subscripts as affine map inputs");
    verify_inputs(op, map, indices)
}

pub fn verify_vector(op: Op<'_>, memref_at: usize, vector: Value<'_>) -> VerifyResult {
    verify_indices(op, memref_at)?;
    let differs = op.operand(memref_at).ty().element().differs(vector.ty().element());
    ensure!(op, !differs, "requires memref and vector types of the same elemental type");
    Ok(())
}

pub fn verify_prefetch(op: Op<'_>) -> VerifyResult {
    verify_rank(op, 0, "affine.prefetch affine map num results must equal memref rank")?;
    ensure!(op, input_count(op, "map") == op.group("indices").len(), "too few operands");
    verify_dims(op, op.group("indices"), "index must be a valid dimension or symbol identifier")
}

/// `%memref[…], …, %count, … : type, …`, with a memref for each declared map.
pub fn read_transfer<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let (maps, mut operands, mut memrefs_at) = (&state.definition.attrs, vec![], vec![]);
    for map in maps {
        memrefs_at.push(operands.len());
        operands.push(parser.value_use()?);
        operands.extend(read_subscripts(parser, state, &map.name)?);
        parser.expect(",")?;
    }
    operands.push(parser.value_use()?);
    if maps.len() > 1 {
        operands.extend(read_strides(parser, state)?);
    }
    parser.expect(":")?;
    let memrefs = if maps.len() > 1 { parser.types()? } else { vec![parser.ty()?] };
    if memrefs.len() != maps.len() {
        return Err(state.op_error("expected three types").with_help("list the source's, target's and tag's types"));
    }
    add_transfer_operands(state, operands, memrefs_at.into_iter().zip(memrefs));
    Ok(())
}

/// The maps of a transfer, each with the role of its memref and the word for that memref's indices.
fn transfer_parts(op: Op<'_>) -> &'static [(&'static str, &'static str, &'static str)] {
    match op.is(super::Affine::DmaStart) {
        true => &[("src_map", "source", "src "), ("dst_map", "destination", "dst "), ("tag_map", "tag", "tag ")],
        false => &[("tag_map", "tag", "")],
    }
}

pub fn print_transfer<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let (mut rest, mut types) = (op.operands(), vec![]);
    for (map, ..) in transfer_parts(op) {
        let Some(memref) = rest.next() else { break };
        types.push(memref.ty());
        printer.value(memref);
        print_subscripts(printer, op, map, rest.by_ref().take(input_count(op, map)));
        printer.text(", ");
    }
    printer.values(rest);
    printer.text(" : ");
    printer.types(types);
}

pub fn verify_transfer(op: Op<'_>) -> VerifyResult {
    let mut rest = op.operands();
    for (map, role, which) in transfer_parts(op) {
        let is_ranked = rest.next().and_then(|memref| memref.ty().as_memref()).is_some_and(|memref| memref.ranked);
        ensure!(op, is_ranked, "expected DMA {role} to be of memref type");
        let message = format!("{which}index must be a valid dimension or symbol identifier");
        verify_dims(op, rest.by_ref().take(input_count(op, map)), &message)?;
    }
    ensure!(op, matches!(rest.len(), 1 | 3), "incorrect number of operands");
    Ok(())
}
