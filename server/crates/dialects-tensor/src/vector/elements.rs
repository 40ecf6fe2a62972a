//! Picking, replacing and combining the elements of a vector.

use mlir_lens_ir::definition::TypeDerivation;
use mlir_lens_ir::definition::constraints::ANY;
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::{DYNAMIC, Op, OpDefinition, Shaped, Type, VerifyResult, ensure};

use super::constraints::VECTOR;
use super::{POISON_POSITION, pure, shape_of, verify_same_element};

pub const OPERANDS_MATCH: &str = "operand types match result element type";

fn rank_of(ty: &Type) -> Option<usize> {
    if let Type::Vector(vector) = ty { Some(vector.rank()) } else { None }
}

/// What is left of `vector` once its first `dims` dimensions are indexed.
fn part_of(vector: &Shaped, dims: usize) -> Type {
    if dims == vector.rank() {
        return vector.element.clone();
    }
    let scalable = vector.scalable.checked_shr(dims as u32).unwrap_or(0);
    Type::Vector(Shaped { scalable, ..Shaped::new(&vector.dims[dims..], vector.element.clone()) }.into())
}

/// `whose` is what the messages call the vector.
fn verify_position(op: Op<'_>, vector: &Shaped, whose: &str) -> VerifyResult {
    let position = op.ints("static_position");
    let dynamic = position.iter().filter(|&&at| at == DYNAMIC).count();
    ensure!(
        op,
        dynamic == op.group("dynamic_position").len(),
        "mismatch between dynamic and static positions (kDynamic marker but no corresponding dynamic position)"
    );
    ensure!(
        op,
        position.len() <= vector.rank(),
        "expected position attribute of rank no greater than {whose}vector rank"
    );
    for (number, (&at, &size)) in (1..).zip(position.iter().zip(&vector.dims)) {
        ensure!(
            op,
            at == DYNAMIC || (POISON_POSITION..size).contains(&at),
            "expected position attribute #{number} to be a non-negative integer smaller than the corresponding \
             {whose}vector dimension{}",
            if whose.is_empty() { " or poison (-1)" } else { "" }
        );
    }
    Ok(())
}

pub fn verify_extract(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), op.result().ty());
    verify_same_element(op)?;
    ensure!(op, rank_of(result) != Some(0), "expected a scalar instead of a 0-d vector as the result type");
    verify_position(op, source, "")?;
    let inferred = part_of(source, op.ints("static_position").len());
    let is_boxed = |vector: &Type, scalar: &Type| matches!(vector, Type::Vector(vector) if vector.dims[..] == [1] && vector.element == *scalar);
    let fits = inferred == *result || is_boxed(&inferred, result) || is_boxed(result, &inferred);
    ensure!(op, fits, "inferred type(s) '{inferred}' are incompatible with return type(s) of operation '{result}'");
    Ok(())
}

pub fn verify_insert(op: Op<'_>) -> VerifyResult {
    let (source_rank, dest) = (rank_of(op.operand(0).ty()), shape_of(op.operand(1)));
    verify_same_element(op)?;
    ensure!(op, source_rank != Some(0), "expected a scalar instead of a 0-d vector as the source operand");
    verify_position(op, dest, "dest ")?;
    let fits = op.ints("static_position").len() + source_rank.unwrap_or(0) == dest.rank();
    let expected = if source_rank.is_some() { "+ source rank to match" } else { "to match the" };
    ensure!(op, fits, "expected position attribute rank {expected} dest vector rank");
    Ok(())
}

pub fn verify_from_elements(op: Op<'_>) -> VerifyResult {
    let (expected, given) = (shape_of(op.result()).count().unwrap_or(i64::MAX), op.operands().len());
    ensure!(
        op,
        expected == given as i64,
        "number of operands and types do not match: got {given} operands and {expected} types"
    );
    Ok(())
}

pub fn read_source_type<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let source = parser.ty()?;
    // The type alone may claim billions of results; the verifier finds fault with unnamed ones past this many.
    const MOST_UNNAMED: i64 = 1 << 16;
    let stated = source.as_shaped().and_then(Shaped::count).filter(|&count| count <= MOST_UNNAMED);
    let element = if source.as_shaped().is_some() { source.element().clone() } else { Type::Unknown };
    state.add_types("elements", vec![element; stated.map_or(state.named_results, |count| count as usize)]);
    state.add_types("source", [source]);
    Ok(())
}

pub fn verify_to_elements(op: Op<'_>) -> VerifyResult {
    let source = shape_of(op.operand(0));
    let fits = source.count() == Some(op.results().len() as i64) && op.result_types().all(|ty| *ty == source.element);
    ensure!(op, fits, "failed to verify that the results are the elements of the source");
    Ok(())
}

pub fn read_shuffled_types<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let first = parser.ty()?;
    parser.expect(",")?;
    state.add_types("v2", [parser.ty()?]);
    let picked = state.attrs.ints("mask").len() as i64;
    let result = first.as_shaped().map_or(Type::Unknown, |first| {
        let dims: Vec<_> = [picked].into_iter().chain(first.dims.iter().skip(1).copied()).collect();
        Type::Vector(Shaped::new(&dims, first.element.clone()).into())
    });
    state.add_types("vector", [result]);
    state.add_types("v1", [first]);
    Ok(())
}

pub fn verify_shuffle(op: Op<'_>) -> VerifyResult {
    let [first, second, result] = [op.operand(0), op.operand(1), op.result()].map(shape_of);
    for (which, operand) in [("first operand v1", first), ("second operand v2", second)] {
        ensure!(
            op,
            operand.element == result.element,
            "failed to verify that {which} and result have same element type"
        );
    }
    ensure!(op, first.rank() == second.rank() && first.rank().max(1) == result.rank(), "rank mismatch");
    let rows_agree = [first, second].iter().all(|operand| operand.dims.iter().skip(1).eq(&result.dims[1..]));
    ensure!(op, rows_agree, "dimension mismatch");
    let mask = op.ints("mask");
    ensure!(op, !mask.is_empty(), "invalid mask length");
    ensure!(op, mask.len() as i64 == result.dims[0], "mask length mismatch");
    let length = |operand: &Shaped| operand.dims.first().copied().unwrap_or(1);
    let range = POISON_POSITION..length(first).saturating_add(length(second));
    for (number, at) in (1..).zip(mask) {
        ensure!(op, range.contains(at), "mask index #{number} out of range");
    }
    Ok(())
}

pub fn verify_reduction(op: Op<'_>) -> VerifyResult {
    verify_same_element(op)?;
    let (rank, kind, ty) = (shape_of(op.operand(0)).rank(), op.keyword("kind").trim(), op.result().ty());
    ensure!(op, rank <= 1, "unsupported reduction rank: {rank}");
    ensure!(op, can_combine(kind, ty), "unsupported reduction type ''{ty}'' for kind '{kind}'");
    Ok(())
}

pub fn can_combine(kind: &str, ty: &Type) -> bool {
    let is_integer = ty.is_int() || *ty == Type::Index;
    match kind {
        "add" | "mul" => is_integer || ty.is_float(),
        _ if kind.ends_with('f') => ty.is_float(),
        _ => is_integer,
    }
}

/// The text that the `vector.print` `op` writes after its value.
pub fn get_punctuation(op: Op<'_>) -> &'static str {
    match op.keyword("punctuation").trim() {
        _ if op.has("stringLiteral") => "",
        "no_punctuation" => "",
        "comma" => ", ",
        "open" => "( ",
        "close" => " )",
        _ => "\n",
    }
}

pub fn verify_print(op: Op<'_>) -> VerifyResult {
    for ty in op.operand_types() {
        let is_printable = matches!(ty, Type::Vector(_) | Type::Int(..) | Type::Index | Type::Float(_));
        ensure!(op, is_printable, "operand #0 must be a vector, an integer, an index or a float, but got '{ty}'");
    }
    let is_plain =
        op.operands().len() == 0 && (!op.has("punctuation") || op.keyword("punctuation").trim() == "newline");
    ensure!(
        op,
        is_plain || !op.has("stringLiteral"),
        "failed to verify that `source` or `punctuation` are not set when printing strings"
    );
    Ok(())
}

pub fn define_splat() -> OpDefinition {
    pure("splat", "A scalar in every lane; the older form of `broadcast`.")
        .operand("input", ANY)
        .result("aggregate", VECTOR)
        .derived("input", "aggregate", TypeDerivation::ElementType, "operand type matches element type of result")
        .format("$input attr-dict `:` type($aggregate)")
}

pub fn define_extract_element() -> OpDefinition {
    pure("extractelement", "The element at a position; the older form of `extract`.")
        .operand("vector", VECTOR)
        .optional_operand("position", ANY)
        .result("result", ANY)
        .derived("result", "vector", TypeDerivation::ElementType, "result type matches element type of vector operand")
        .format("$vector `[` ($position^ `:` type($position))? `]` attr-dict `:` type($vector)")
        .verify(|op| verify_element_position(op, shape_of(op.operand(0))))
}

pub fn define_insert_element() -> OpDefinition {
    pure("insertelement", "A vector with the element at a position replaced; the older form of `insert`.")
        .operand("source", ANY)
        .operand("dest", VECTOR)
        .optional_operand("position", ANY)
        .result("result", VECTOR)
        .same_type(&["dest", "result"])
        .derived("source", "result", TypeDerivation::ElementType, "source operand type matches element type of result")
        .format("$source `,` $dest `[` ($position^ `:` type($position))? `]` attr-dict `:` type($result)")
        .verify(|op| verify_element_position(op, shape_of(op.result())))
}

fn verify_element_position(op: Op<'_>, vector: &Shaped) -> VerifyResult {
    let position = op.group("position").next().map(|position| position.ty());
    if let Some(ty) = position {
        ensure!(op, ty.is_int() || *ty == Type::Index, "position must be signless integer or index, but got '{ty}'");
    }
    ensure!(op, vector.rank() > 0 || position.is_none(), "expected position to be empty with 0-D vector");
    ensure!(op, vector.rank() <= 1, "unexpected >1 vector rank");
    ensure!(op, vector.rank() == 0 || position.is_some(), "expected position for 1-D vector");
    Ok(())
}
