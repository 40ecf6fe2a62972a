//! Signed division and remainder of `index` values become those of `size_t`.

use mlir_lens_dialects::Arith;
use mlir_lens_ir::affine::{AffineExpr, AffineMap, AffineOp};
use mlir_lens_ir::{Error, Op, Type, Value};

use super::affine_maps::{affine_maps, input};
use super::inspection::warning;
use super::integers::binary;
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let wrong = match op.kind() {
        Some(kind @ (Arith::Divsi | Arith::Remsi | Arith::Floordivsi | Arith::Ceildivsi)) => division(op, kind, facts),
        _ => affine_maps(op)
            .iter()
            .find_map(|(map, inputs)| map.results.iter().find_map(|it| modulo(it, map, inputs, facts))),
    }?;
    Some(warning(op, format!("would divide a negative index as an unsigned size_t: {wrong}")))
}

fn division(op: Op<'_>, kind: Arith, facts: &KnownValues) -> Option<String> {
    if *op.result().ty() != Type::Index || facts.is_folded(op.result()) {
        return None;
    }
    match (facts.known(op.operand(0)), facts.known(op.operand(1))) {
        (Some(left), Some(right)) => {
            let (expected, found) = (binary(kind, left, right)?, as_stock_divides(kind, left, right));
            (expected != found).then(|| format!("{left} and {right} give {found}, not {expected}"))
        }
        (Some(left), None) if left < 0 => Some(format!("the dividend {left} becomes {}", left as u64)),
        (None, Some(right)) if right < 0 => Some(format!("the divisor {right} becomes {}", right as u64)),
        _ => None,
    }
}

/// `right` is not zero.
fn as_stock_divides(kind: Arith, left: i64, right: i64) -> i64 {
    let (quotient, remainder) = ((left as u64 / right as u64) as i64, (left as u64 % right as u64) as i64);
    match kind {
        Arith::Remsi => remainder,
        Arith::Floordivsi => quotient.wrapping_sub(i64::from(remainder != 0 && (left < 0) != (right < 0))),
        Arith::Ceildivsi => quotient.wrapping_add(i64::from(remainder != 0 && (left < 0) == (right < 0))),
        _ => quotient,
    }
}

/// Affine `floordiv` and `ceildiv` are safe: they are expanded to divisions of magnitudes.
fn modulo(expr: &AffineExpr, map: &AffineMap, inputs: &[Value<'_>], facts: &KnownValues) -> Option<String> {
    let AffineExpr::Binary(kind, sides) = expr else { return None };
    let own = || {
        let (left, right) = (facts.evaluate(&sides.0, map, inputs)?, facts.evaluate(&sides.1, map, inputs)?);
        let (expected, found) = (kind.apply(left, right)?, as_stock_divides(Arith::Remsi, left, right));
        let folded = expr.evaluate(&|leaf| facts.known(input(leaf, map, inputs).filter(|&it| facts.is_folded(it))?));
        (expected != found && folded.is_none()).then(|| format!("{left} mod {right} gives {found}, not {expected}"))
    };
    let inner = [&sides.0, &sides.1].into_iter().find_map(|side| modulo(side, map, inputs, facts));
    inner.or_else(|| (*kind == AffineOp::Mod).then(own)?)
}
