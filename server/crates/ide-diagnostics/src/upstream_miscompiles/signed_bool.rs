//! A signed `i1` that is set is -1, and a C `bool` is 1.

use mlir_lens_dialects::Arith;
use mlir_lens_ir::{Error, Op, Type};

use super::inspection::warning;
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let kind = op.kind::<Arith>()?;
    if *op.operands().next()?.ty() != Type::I1 || facts.is_folded(op.result()) {
        return None;
    }
    let differ = || op.operand(0) != op.operand(1);
    let outcome = match kind {
        Arith::Cmpi if op.keyword("predicate").starts_with('s') && differ() => "the order is reversed",
        // A constant is the least or the greatest `i1`, so the op folds away.
        Arith::Minsi | Arith::Maxsi if differ() && !op.operands().any(|it| facts.is_folded(it)) => {
            "the other one is picked"
        }
        Arith::Sitofp => "true gives 1.0, not -1.0",
        _ => return None,
    };
    Some(warning(op, format!("would take a signed i1 as a C bool, where true is 1 and not -1: {outcome}")))
}
