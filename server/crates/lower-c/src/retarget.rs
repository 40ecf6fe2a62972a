//! Replaces the EmitC ops that the requested release lacks.

use std::borrow::Cow;

use mlir_lens_dialects::EmitC;
use mlir_lens_dialects::emitc::get_update_operator;
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, Body, Diagnostic, Op, Release, Type, ValueId};
use mlir_lens_lower::{LegalizationError, list_release_requirements};
use mlir_lens_transforms::{Rewriter, Stage, apply_stage};

/// Returns the ops of `body` as `release` has them, each outermost one in a body of its own if any changes.
pub(crate) fn retarget_body(body: &Body, release: Release) -> Result<Vec<Cow<'_, Body>>, Vec<Diagnostic>> {
    let mut is_needed = false;
    body.ops()
        .for_each(|root| root.walk(&mut |op| is_needed |= is_replaced(op, release) || find_gap(op, release).is_some()));
    if !is_needed {
        return Ok(vec![Cow::Borrowed(body)]);
    }
    let outputs = body.ops().map(|root| apply_stage(Retarget(release), root));
    outputs.map(|it| if it.errors.is_empty() { Ok(Cow::Owned(it.body)) } else { Err(it.errors.concat()) }).collect()
}

fn is_replaced(op: Op<'_>, release: Release) -> bool {
    let is_removed = op.is(EmitC::Apply) && op.find_removal().is_some_and(|it| it.removed_in <= release);
    is_removed || (op.is(EmitC::Dereference) && needs_subscript(op, release))
}

/// After MLIR 22, `mlir-translate` prints invalid C for a dereference outside an expression. `pointer[0]` is correct.
fn needs_subscript(op: Op<'_>, release: Release) -> bool {
    release > Release::BASELINE && !op.parent().is_some_and(|parent| parent.is(EmitC::Expression))
}

/// The error for a part of `op` that only a later release has.
fn find_gap(op: Op<'_>, release: Release) -> Option<LegalizationError> {
    let missing = list_release_requirements(op).into_iter().find(|it| *it.releases.start() > release)?;
    let error = LegalizationError::with_message(op, format_args!("{release} does not accept {}", missing.summary));
    Some(error.with_help(format!("pass --mlir-version {}", missing.releases.start().0)))
}

struct Retarget(Release);

impl Stage for Retarget {
    type Error = Vec<Diagnostic>;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Self::Error> {
        let release = rewriter.stage.0;
        let results = match find_gap(op, release) {
            Some(error) => expand_update(rewriter, op).ok_or(error)?,
            None if is_replaced(op, release) => vec![expand_pointer_op(rewriter, op)],
            None => {
                rewriter.copy_op(op);
                return Ok(());
            }
        };
        rewriter.map_values(op.results(), &results);
        Ok(())
    }
}

/// Replaces `emitc.apply` or `emitc.dereference`.
fn expand_pointer_op(rewriter: &mut Rewriter<Retarget>, op: Op<'_>) -> ValueId {
    let (operand, result_type) = (rewriter.lookup_value(op.operand(0)), op.result().ty());
    let (release, builder) = (rewriter.stage.0, &mut rewriter.builder);
    let value = match op.operand(0).ty() {
        Type::Ptr(pointee) => {
            let lvalue = Type::lvalue((**pointee).clone());
            let object = if needs_subscript(op, release) {
                let zero = builder.op(EmitC::Constant).attr("value", Attr::int(0, Type::I32)).value(Type::I32);
                builder.op(EmitC::Subscript).operands([operand, zero]).value(lvalue)
            } else {
                builder.op(EmitC::Dereference).operand(operand).value(lvalue)
            };
            if op.is(EmitC::Dereference) {
                return object;
            }
            builder.op(EmitC::Load).operand(object).value((**pointee).clone())
        }
        Type::LValue(held) => builder.op(EmitC::AddressOf).operand(operand).value(Type::ptr((**held).clone())),
        _ => operand,
    };
    // `emitc.apply` may convert its result implicitly.
    if builder.ty(value) == result_type {
        value
    } else {
        builder.op(EmitC::Cast).operand(value).value(result_type.clone())
    }
}

/// A compound assignment or an increment as a load, an operator and an assignment. A class may overload it.
fn expand_update(rewriter: &mut Rewriter<Retarget>, op: Op<'_>) -> Option<Vec<ValueId>> {
    let (operator, _) = get_update_operator(op.kind()?)?;
    let Type::LValue(ty) = op.operand(0).ty() else { return None };
    let (one, one_type) = match &**ty {
        _ if op.parent().is_some_and(|parent| parent.is(EmitC::Expression)) => return None,
        Type::Int(..) | Type::Index => (Attr::int(1, (**ty).clone()), (**ty).clone()),
        Type::Float(kind) if operator != EmitC::Rem => (Attr::Float(Float::new(*kind, 1.0)), (**ty).clone()),
        Type::Size(_) => (Attr::index(1), (**ty).clone()),
        Type::Ptr(_) if op.operands().len() == 1 => (Attr::int(1, Type::I32), Type::I32),
        _ => return None,
    };
    let operands = rewriter.lookup_values(op.operands());
    let builder = &mut rewriter.builder;
    let amount =
        operands.get(1).copied().unwrap_or_else(|| builder.op(EmitC::Constant).attr("value", one).value(one_type));
    let old = builder.op(EmitC::Load).operand(operands[0]).value((**ty).clone());
    let new = builder.op(operator).operands([old, amount]).value((**ty).clone());
    builder.op(EmitC::Assign).operands([operands[0], new]).build();
    let is_postfix = matches!(op.kind(), Some(EmitC::PostIncrement | EmitC::PostDecrement));
    Some(vec![if is_postfix { old } else { new }])
}
