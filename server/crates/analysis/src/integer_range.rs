//! Bounds of an integer, from the ops that define it.

use mlir_lens_dialects::{Arith, MemRef, Scf};
use mlir_lens_ir::{DYNAMIC, Definition, Op, Value};

use crate::{constant_int, signed_constant};

/// How many definitions back the range analysis looks.
const MAX_DEPTH: u32 = 6;
/// With an `index` of 32 bits or more, a memref's size is at least this far below the greatest signed `index`.
const SIZE_MARGIN: i128 = 1 << 16;
/// The analysis computes in `i128`, so a wider integer is analysed as if it had this width, which is conservative.
const MAX_BITS: u32 = 120;

/// The inclusive bounds of an integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    pub(crate) fn signed(bits: u32) -> Interval {
        Interval { min: -1 << (bits - 1), max: (1 << (bits - 1)) - 1 }
    }

    pub(crate) fn unsigned(bits: u32) -> Interval {
        Interval { min: 0, max: (1 << bits) - 1 }
    }

    pub(crate) fn get_constant(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }
}

pub(crate) fn get_bits(value: Value<'_>, index_bits: u32) -> u32 {
    value.ty().width().unwrap_or(index_bits).clamp(1, MAX_BITS)
}

/// Bounds of the integer or index `value`, read as signed.
pub fn infer_signed_range(value: Value<'_>, index_bits: u32) -> Interval {
    infer_signed_within(value, index_bits, MAX_DEPTH)
}

/// The same, read as unsigned.
pub fn infer_unsigned_range(value: Value<'_>, index_bits: u32) -> Interval {
    infer_unsigned_within(value, index_bits, MAX_DEPTH)
}

fn infer_unsigned_within(value: Value<'_>, index_bits: u32, depth: u32) -> Interval {
    let (signed, bits) = (infer_signed_within(value, index_bits, depth), get_bits(value, index_bits));
    match signed {
        Interval { min: 0.., .. } => signed,
        Interval { min, max: max @ ..0 } => Interval { min: min + (1 << bits), max: max + (1 << bits) },
        _ => Interval::unsigned(bits),
    }
}

fn infer_signed_within(value: Value<'_>, index_bits: u32, depth: u32) -> Interval {
    let bits = get_bits(value, index_bits);
    if let Some(constant) = signed_constant(value) {
        // An `index` constant is truncated to `index_bits`.
        let truncated = i128::from(constant) << (128 - bits) >> (128 - bits);
        return Interval { min: truncated, max: truncated };
    }
    let full = Interval::signed(bits);
    let inferred = depth.checked_sub(1).filter(|_| bits < MAX_BITS);
    let inferred = inferred.and_then(|depth| infer_from_definition(value, index_bits, depth));
    inferred.filter(|range| full.min <= range.min && range.min <= range.max && range.max <= full.max).unwrap_or(full)
}

/// The range of `value` if its definition does not wrap, which the caller checks.
fn infer_from_definition(value: Value<'_>, index_bits: u32, depth: u32) -> Option<Interval> {
    if let Definition::Argument(block) = value.definition() {
        let block = value.body.block(block);
        let is_counter = |op: &Op<'_>| op.is(Scf::For) && block.arguments().next() == Some(value);
        let for_op = block.parent().filter(is_counter).filter(|op| !op.has("unsignedCmp"))?;
        let [lower, upper] = [0, 1].map(|index| infer_signed_within(for_op.operand(index), index_bits, depth));
        return Some(Interval { min: lower.min, max: upper.max - 1 });
    }
    let op = value.defining_op()?;
    if op.is(MemRef::Dim) {
        return infer_size_range(op, index_bits);
    }
    let infer_signed = |index| infer_signed_within(op.operand(index), index_bits, depth);
    let infer_unsigned = |index| infer_unsigned_within(op.operand(index), index_bits, depth);
    let kind = op.kind()?;
    let [left, right] = match kind {
        Arith::Extsi | Arith::IndexCast | Arith::Trunci => return Some(infer_signed(0)),
        Arith::Extui | Arith::IndexCastui => return Some(infer_unsigned(0)),
        Arith::Addi | Arith::Subi | Arith::Muli | Arith::Minsi | Arith::Maxsi | Arith::Divsi | Arith::Remsi => {
            [0, 1].map(infer_signed)
        }
        Arith::Andi | Arith::Minui | Arith::Divui | Arith::Remui => [0, 1].map(infer_unsigned),
        Arith::Select => [1, 2].map(infer_signed),
        _ => return None,
    };
    let (min, max) = match kind {
        Arith::Addi => (left.min + right.min, left.max + right.max),
        Arith::Subi => (left.min - right.max, left.max - right.min),
        Arith::Muli if left.min >= 0 && right.min >= 0 => {
            (left.min.checked_mul(right.min)?, left.max.checked_mul(right.max)?)
        }
        Arith::Minsi => (left.min.min(right.min), left.max.min(right.max)),
        Arith::Maxsi => (left.min.max(right.min), left.max.max(right.max)),
        Arith::Select => (left.min.min(right.min), left.max.max(right.max)),
        Arith::Andi | Arith::Minui => (0, left.max.min(right.max)),
        Arith::Divsi | Arith::Divui if right.min > 0 => ((left.min / right.min).min(0), (left.max / right.min).max(0)),
        Arith::Remsi | Arith::Remui if right.min > 0 => (left.min.max(1 - right.max).min(0), right.max - 1),
        _ => return None,
    };
    Some(Interval { min, max })
}

fn infer_size_range(dim_op: Op<'_>, index_bits: u32) -> Option<Interval> {
    let dims = &dim_op.operand(0).ty().as_memref()?.dims;
    let size = constant_int(dim_op.operand(1)).and_then(|dim| dims.get(usize::try_from(dim).ok()?));
    Some(match size {
        Some(&size) if size != DYNAMIC => Interval { min: size.into(), max: size.into() },
        _ => {
            let margin = if index_bits >= 32 { SIZE_MARGIN } else { 0 };
            Interval { min: 0, max: Interval::signed(get_bits(dim_op.result(), index_bits)).max - margin }
        }
    })
}
