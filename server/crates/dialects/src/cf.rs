//! Branches between blocks.

use std::sync::Arc;

use mlir_lens_ir::attr::{Dense, TypedText};
use mlir_lens_ir::definition::constraints::{ANY, I1, I32_ARRAY, STRING};
use mlir_lens_ir::definition::{AttrConstraint, AttrPredicate, TypeConstraint, TypePredicate, op};
use mlir_lens_ir::parse::{OperationState, Parse, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{
    Attr, Attrs, Block, Code, Op, OpDefinition, Shaped, Trait, Type, Value, VerifyResult, comma_separated, dialect,
    ensure, shared,
};
use smallvec::SmallVec;

const INTEGER: &TypeConstraint = &TypeConstraint::new("integer", TypePredicate::Integer);
const INTEGERS: &AttrConstraint = &AttrConstraint::new(
    "integer elements attribute",
    AttrPredicate::Typed(TypePredicate::ShapedOf(shared!(TypePredicate::Not(shared!(TypePredicate::Float))))),
);

/// How many operands each case of a switch passes.
pub const CASE_SEGMENTS: &str = "case_operand_segments";

dialect! { Cf, "cf", Complete;
    Assert = op("assert", "Ends the program with a message unless the condition holds.")
        .operand("arg", I1)
        .attr("msg", STRING)
        .format("$arg `,` $msg attr-dict");
    Br = branch(op("br", "Jumps to a block."));
    CondBr = conditional_branch(op("cond_br", "Jumps to the first block if the condition holds, else to the second."));
    Switch = switch(op("switch", "Jumps to the block of the case that equals the flag, else to the default."));
}

pub fn switch(definition: OpDefinition) -> OpDefinition {
    definition
        .operand("flag", INTEGER)
        .operands("defaultOperands", ANY)
        .operands("caseOperands", ANY)
        .optional_attr("case_values", INTEGERS)
        .attr(CASE_SEGMENTS, I32_ARRAY)
        .successor("defaultDest")
        .successors("caseDests")
        .traits(&[Trait::Terminator, Trait::Pure])
        .directive("Cases", read_cases, print_cases)
        .format(
            "$flag `:` type($flag) `,` `[` \
             custom<Cases>(successors, $defaultOperands, $caseOperands, $case_values, $case_operand_segments) `]` \
             attr-dict",
        )
        .verify_uses(|op, _| verify_switch(op))
}

pub fn branch(definition: OpDefinition) -> OpDefinition {
    definition
        .operands("destOperands", ANY)
        .successor("dest")
        .traits(&[Trait::Terminator, Trait::Pure])
        .format("$dest (`(` $destOperands^ `:` type($destOperands) `)`)? attr-dict")
        .verify_uses(|op, _| verify_edges(op))
}

pub fn conditional_branch(definition: OpDefinition) -> OpDefinition {
    definition
        .operand("condition", I1)
        .operands("trueDestOperands", ANY)
        .operands("falseDestOperands", ANY)
        .optional_attr("branch_weights", I32_ARRAY)
        .successor("trueDest")
        .successor("falseDest")
        .traits(&[Trait::Terminator, Trait::Pure])
        .format(
            "$condition (`weights` `(` $branch_weights^ `)`)? `,` $trueDest \
             (`(` $trueDestOperands^ `:` type($trueDestOperands) `)`)? `,` $falseDest \
             (`(` $falseDestOperands^ `:` type($falseDestOperands) `)`)? attr-dict",
        )
        .verify(verify_weights)
        .verify_uses(|op, _| verify_edges(op))
}

/// The values that a branch passes to one block.
pub type Passed<'a> = SmallVec<Value<'a>, 4>;

/// Each successor of a branch, in order, with the operands passed to it. A switch's default comes first.
pub fn edges(op: Op<'_>) -> impl Iterator<Item = (Block<'_>, Passed<'_>)> {
    let is_switch = op.has(CASE_SEGMENTS);
    let is_plain = !is_switch && op.successors().len() == 1;
    let mut operands = op.operands().skip(usize::from(!is_plain));
    op.successors().enumerate().map(move |(position, block)| {
        let count = match position {
            _ if is_plain => op.operands().len(),
            1.. if is_switch => op.ints(CASE_SEGMENTS).get(position - 1).map_or(0, |&count| count as usize),
            _ => op.group_at(position + 1).len(),
        };
        (block, operands.by_ref().take(count).collect())
    })
}

/// The number of each case of a switch, for successors 1 and up. `None` if they are not known or pass 64 bits.
pub fn case_values(op: Op<'_>) -> Option<Vec<i64>> {
    let cases = op.successors().len().saturating_sub(1);
    match op.get("case_values") {
        None => Some(vec![]),
        Some(Attr::Dense(dense)) => dense.elements().take(cases).map(|element| element.as_int()).collect(),
        Some(Attr::Literal(literal)) => {
            let numbers = literal.text.strip_prefix("dense<")?.trim_matches(['[', ']', '>']).split(',');
            numbers.cycle().take(cases).map(|number| number.trim().parse().ok()).collect()
        }
        Some(_) => None,
    }
}

/// `^block(%a : t)`. Returns how many operands it passes.
pub(crate) fn read_edge<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>, group: &str) -> Parse<i64> {
    state.successors.push(parser.successor()?);
    if !parser.eat("(") {
        return Ok(0);
    }
    let uses = parser.value_uses()?;
    parser.expect(":")?;
    let count = uses.len() as i64;
    state.add_operands(group, uses);
    state.add_types(group, parser.types()?);
    parser.expect(")").map(|()| count)
}

/// `1: ^block(…)`. Returns the number, and how many operands it passes.
pub(crate) fn read_case<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> Parse<(i64, i64)> {
    let number = parser.integer()?;
    parser.expect(":")?;
    Ok((number, read_edge(parser, state, "caseOperands")?))
}

fn read_cases<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    parser.expect_keyword("default")?;
    parser.expect(":")?;
    read_edge(parser, state, "defaultOperands")?;
    let mut cases = vec![];
    while parser.eat(",") {
        cases.push(read_case(parser, state)?);
    }
    set_cases(&state.type_of("flag"), &cases, &mut state.attrs);
    Ok(())
}

/// Sets the attributes of a switch on a `flag`, from each case's number and how many operands it passes.
pub fn set_cases(flag: &Type, cases: &[(i64, i64)], attrs: &mut Attrs) {
    let (numbers, segments): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    attrs.set(CASE_SEGMENTS, Attr::Ints(32, segments.into()));
    if numbers.is_empty() {
        return;
    }
    let ty = Type::Vector(Arc::new(Shaped::new(&[numbers.len() as i64], flag.clone())));
    let values = match ty.element() {
        Type::Int(1..=64, _) => Attr::Dense(Arc::new(Dense::from_bits(ty, numbers.iter().map(|&bits| bits as u64)))),
        Type::Int(..) => {
            let text = format!("dense<[{}]>", comma_separated(&numbers)).into();
            Attr::Literal(Arc::new(TypedText { text, ty }))
        }
        _ => Attr::Opaque(comma_separated(&numbers).to_string().into()),
    };
    attrs.set("case_values", values);
}

pub(crate) fn print_edge<'a>(printer: &mut Printer<'a>, (block, passed): (Block<'a>, Passed<'a>)) {
    printer.successor(block);
    if !passed.is_empty() {
        printer.text("(");
        printer.values(passed.iter().copied());
        printer.text(format_args!(" : {})", comma_separated(passed.iter().map(|value| value.ty()))));
    }
}

fn print_cases<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let numbers = case_values(op).unwrap_or_default();
    let labels = std::iter::once("default".into()).chain(numbers.iter().map(i64::to_string));
    for (position, (label, edge)) in labels.zip(edges(op)).enumerate() {
        printer.text(if position == 0 { "" } else { "," });
        printer.new_line(1);
        printer.text(format_args!("{label}: "));
        print_edge(printer, edge);
    }
    printer.new_line(0);
}

pub(crate) fn verify_edges(op: Op<'_>) -> VerifyResult {
    for (successor, (block, passed)) in edges(op).enumerate() {
        let mismatch = |message: String| {
            let label = format!("^{} takes ({})", block.name(), comma_separated(block.argument_types()));
            op.error(message).with_code(Code::TypeMismatch).with_label(label)
        };
        let (count, expected) = (passed.len(), block.arguments().len());
        if count != expected {
            let message =
                format!("branch has {count} operands for successor #{successor}, but target block has {expected}");
            return Err(mismatch(message));
        }
        if let Some(at) = passed.iter().zip(block.argument_types()).position(|(value, ty)| value.ty().differs(ty)) {
            let message = format!("type mismatch for bb argument #{at} of successor #{successor}");
            return Err(mismatch(message).at(op.operand_span(passed[at])));
        }
    }
    Ok(())
}

fn verify_weights(op: Op<'_>) -> VerifyResult {
    match op.ints("branch_weights") {
        [0, 0] => Err(op.error("branch weights cannot all be zero")),
        [] | [_, _] => Ok(()),
        weights => Err(op.error(format_args!(
            "expects number of branch weights to match number of successors: {} vs 2",
            weights.len()
        ))),
    }
}

fn verify_switch(op: Op<'_>) -> VerifyResult {
    let (cases, segments, passed) = (op.successors().len() - 1, op.ints(CASE_SEGMENTS), op.group("caseOperands").len());
    ensure!(op, segments.iter().all(|&count| count >= 0), "'{CASE_SEGMENTS}' attribute cannot have negative elements");
    let total: i64 = segments.iter().sum();
    ensure!(
        op,
        total == passed as i64,
        "operand count ({passed}) does not match with the total size ({total}) specified in attribute '{CASE_SEGMENTS}'"
    );
    verify_edges(op)?;
    let values = op.get("case_values").and_then(Attr::ty);
    let (flag, element) = (op.operand(0).ty(), values.as_ref().map_or(&Type::Unknown, Type::element));
    ensure!(op, !flag.differs(element), "'flag' type ('{flag}') should match case value type ('{element}')");
    let count = values.as_ref().map_or(Some(0), |ty| ty.as_shaped()?.count()).unwrap_or(cases as i64);
    ensure!(
        op,
        count == cases as i64,
        "number of case values ({count}) should match number of case destinations ({cases})"
    );
    Ok(())
}
