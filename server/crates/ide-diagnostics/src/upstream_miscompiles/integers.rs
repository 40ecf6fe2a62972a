//! Arithmetic on known integers, with MLIR's meaning.

use mlir_lens_dialects::Arith;
use mlir_lens_ir::Type;
use mlir_lens_ir::affine::AffineOp;

use super::known_values::Arguments;

pub(super) fn binary(kind: Arith, left: i64, right: i64) -> Option<i64> {
    match kind {
        Arith::Addi => Some(left.wrapping_add(right)),
        Arith::Subi => Some(left.wrapping_sub(right)),
        Arith::Muli => Some(left.wrapping_mul(right)),
        Arith::Divsi => left.checked_div(right),
        Arith::Remsi => left.checked_rem(right),
        Arith::Floordivsi => AffineOp::FloorDiv.apply(left.checked_mul(right.signum())?, right.checked_abs()?),
        Arith::Ceildivsi => AffineOp::CeilDiv.apply(left.checked_mul(right.signum())?, right.checked_abs()?),
        Arith::Minsi => Some(left.min(right)),
        Arith::Maxsi => Some(left.max(right)),
        Arith::Andi => Some(left & right),
        Arith::Ori => Some(left | right),
        Arith::Xori => Some(left ^ right),
        _ => None,
    }
}

pub(super) fn compare(predicate: &str, left: i64, right: i64) -> Option<bool> {
    let order = if predicate.starts_with('u') { (left as u64).cmp(&(right as u64)) } else { left.cmp(&right) };
    Some(match predicate.trim_start_matches(['s', 'u']) {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => return None,
    })
}

pub(super) fn wrapped(value: i64, ty: &Type) -> i64 {
    let spare = 64 - ty.width().unwrap_or(64).clamp(1, 64);
    (value << spare) >> spare
}

pub(super) fn extreme(values: Arguments, pick: fn(i64, i64) -> i64) -> Option<i64> {
    values.into_iter().reduce(|left, right| Some(pick(left?, right?)))?
}
