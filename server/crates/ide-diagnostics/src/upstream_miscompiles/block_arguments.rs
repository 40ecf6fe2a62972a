//! A branch assigns its block's arguments one after another.

use mlir_lens_dialects::{Cf, cf};
use mlir_lens_ir::{Error, Op};
use rustc_hash::FxHashSet;

use super::inspection::warning;
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let (Cf::Br | Cf::CondBr) = op.kind()? else { return None };
    let (lost, receiver) = cf::edges(op).find_map(|(target, passed)| {
        let mut overwritten = FxHashSet::default();
        let mut changes = passed.into_iter().zip(target.arguments()).filter(|(value, argument)| value != argument);
        changes.find(|&(value, argument)| {
            overwritten.insert(argument.id);
            overwritten.contains(&value.id) && facts.liveness.is_used(argument)
        })
    })?;
    let outcome = format!("{lost} is overwritten before {receiver} receives it");
    Some(warning(op, format!("would assign the block arguments one after another: {outcome}")))
}
