//! The second region of `scf.while` is dropped, `scf.yield` included, if that is all it holds.

use mlir_lens_dialects::Scf;
use mlir_lens_ir::{Error, Op, Trait};

use super::inspection::warning;
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    op.is(Scf::While).then_some(())?;
    let (condition, body) = (op.region(0).terminator()?, op.region(1).entry()?);
    let goes_away = |op: Op<'_>| op.has_trait(Trait::Constant) || !facts.liveness.is_live(op);
    if !body.ops().rev().skip(1).all(goes_away) {
        return None;
    }
    let forwarded: rustc_hash::FxHashMap<_, _> =
        body.arguments().map(|it| it.id).zip(condition.operands().skip(1)).collect();
    let next = body.last_op()?.operands().map(|value| forwarded.get(&value.id).copied().unwrap_or(value));
    let mut carried = op.region(0).arguments().zip(op.operands()).zip(next);
    let ((stuck, _), _) = carried
        .find(|&((argument, first), next)| next != argument && next != first && facts.liveness.is_used(argument))?;
    Some(warning(
        op,
        format!("would drop a 'do' region that only yields: {stuck} never changes, and the loop may not end"),
    ))
}
