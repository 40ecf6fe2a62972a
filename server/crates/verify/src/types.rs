//! What an op's declaration says about the types of its operands and results.

use std::mem::discriminant;

use mlir_lens_ir::definition::{Answer, Arity, TypeRule, ValueDef};
use mlir_lens_ir::{Code, Error, Op, OpDefinition, Type, Value, VerifyResult, ensure};
use smallvec::SmallVec;

/// The types of an op's operands and then its results, and where each declared group starts among them.
struct Groups<'a> {
    types: SmallVec<&'a Type, 8>,
    starts: SmallVec<usize, 8>,
}

impl<'a> Groups<'a> {
    fn get(&self, group: usize) -> &[&'a Type] {
        &self.types[self.starts[group]..self.starts[group + 1]]
    }
}

pub(crate) fn verify(op: Op<'_>, definition: &OpDefinition) -> VerifyResult {
    let mut groups = Groups { types: SmallVec::new(), starts: SmallVec::new() };
    all_types(op).for_each(|ty| groups.types.push(ty));
    let mut start = 0;
    for (index, group) in definition.groups().enumerate() {
        let end = start + if group.arity == Arity::One { 1 } else { op.group_at(index).len() };
        let is_rejected = |ty: &&Type| group.constraint.check(ty) == Answer::No;
        if let Some(offset) = groups.types[start..end].iter().position(is_rejected) {
            return Err(rejected(op, group, start + offset, groups.types[start + offset]));
        }
        groups.starts.push(std::mem::replace(&mut start, end));
    }
    groups.starts.push(start);
    definition.type_rules.iter().try_for_each(|rule| verify_rule(op, rule, &groups))
}

fn all_types(op: Op<'_>) -> impl Iterator<Item = &Type> + Clone {
    op.operand_types().chain(op.result_types())
}

/// `position` counts operands, then results.
#[cold]
fn rejected(op: Op<'_>, group: &ValueDef, position: usize, ty: &Type) -> Error {
    let (part, number) = position.checked_sub(op.operands().len()).map_or(("operand", position), |at| ("result", at));
    let variadic = if group.arity == Arity::Variadic { "variadic of " } else { "" };
    let summary = &group.constraint.summary;
    let error = op.op_error(format_args!("{part} #{number} must be {variadic}{summary}, but got '{ty}'"));
    let nth = all_types(op).take(position).filter(|earlier| *earlier == ty).count();
    match group.constraint.explain.and_then(|explain| explain(ty)) {
        Some(type_error) => op.blame(error.with_code(Code::EmitcType), ty, nth, type_error),
        None => error.at(op.type_span(ty, nth, ty)),
    }
}

fn verify_rule(op: Op<'_>, rule: &TypeRule, groups: &Groups<'_>) -> VerifyResult {
    let derived;
    let (mut expected, targets) = match (&rule.derive, &rule.groups[..]) {
        (Some(derive), [source, targets @ ..]) => {
            derived = groups.get(*source).first().and_then(|source| derive.apply(source));
            let Some(derived) = &derived else { return Ok(()) };
            (derived, targets)
        }
        (_, targets) => (&Type::Unknown, targets),
    };
    for &group in targets {
        for &ty in groups.get(group) {
            if expected.is_opaque() {
                expected = ty;
            } else if ty.differs(expected) && !(rule.allows_dynamic && may_be_one_tensor(ty, expected)) {
                let error = op.op_error(&rule.message).with_code(Code::TypeMismatch);
                return Err(error.with_label(format!("expected {expected}, found {ty}")));
            }
        }
    }
    Ok(())
}

fn may_be_one_tensor(left: &Type, right: &Type) -> bool {
    matches!(left, Type::Tensor(_)) && may_have_one_shape(left, right) && !left.element().differs(right.element())
}

fn is_container(ty: &&Type) -> bool {
    matches!(ty, Type::Vector(_) | Type::Tensor(_))
}

pub(crate) fn verify_elementwise(op: Op<'_>) -> VerifyResult {
    let Some(first) = all_types(op).find(is_container) else { return Ok(()) };
    if all_types(op).any(Type::is_opaque) {
        return Ok(());
    }
    let (operands, results) = (op.operand_types().filter(is_container), op.result_types().filter(is_container));
    let (operands, results) = (operands.count(), results.count());
    ensure!(op, operands > 0, "if a result is non-scalar, then at least one operand must be non-scalar");
    ensure!(op, results > 0, "if an operand is non-scalar, then there must be at least one non-scalar result");
    ensure!(op, results == op.results().len(), "if an operand is non-scalar, then all results must be non-scalar");
    let alike = all_types(op).filter(is_container).all(|ty| may_have_one_shape(first, ty));
    ensure!(op, alike, "all non-scalar operands/results must have the same shape and base type");
    Ok(())
}

pub(crate) fn verify_destinations(op: Op<'_>) -> VerifyResult {
    let Some(destinations) = op.get_destinations().filter(|_| !all_types(op).any(Type::is_opaque)) else {
        return Ok(());
    };
    let is_tensor = |value: &Value<'_>| matches!(value.ty(), Type::Tensor(_));
    let (outputs, results) = (destinations.filter(is_tensor), op.results().filter(is_tensor));
    let (output_count, result_count) = (outputs.clone().count(), results.clone().count());
    ensure!(
        op,
        output_count == result_count,
        "expected the number of tensor results ({result_count}) to be equal to the number of output tensors ({output_count})"
    );
    let Some((output, result)) = outputs.zip(results).find(|(output, result)| output.ty().differs(result.ty())) else {
        return Ok(());
    };
    let index = op.operands().rposition(|operand| operand == output).unwrap_or_default();
    let (output, result) = (output.ty(), result.ty());
    let message =
        format!("expected type of operand #{index} ('{output}') to match type of corresponding result ('{result}')");
    Err(op.op_error(message).with_code(Code::TypeMismatch))
}

fn may_have_one_shape(left: &Type, right: &Type) -> bool {
    let shapes = left.as_shaped().zip(right.as_shaped());
    discriminant(left) == discriminant(right) && shapes.is_none_or(|(left, right)| left.may_have_shape_of(right))
}
