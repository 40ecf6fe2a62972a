//! The `math` ops that a math library lacks.

use mlir_lens_analysis::signed_constant;
use mlir_lens_dialects::{Arith, Math, Scf};
use mlir_lens_ir::{FloatKind, Op, Type, ValueId};

use super::{Expander, Rewrite};

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    let kind = op.kind()?;
    let ty = op.operand(0).ty();
    Some(match kind {
        _ if matches!(ty, Type::Tensor(_)) => return None,
        Math::Absi => |expander, op| {
            let value = expander.lookup_value(op.operand(0));
            vec![expander.magnitude(value)]
        },
        Math::Clampf => |expander, op| {
            let operands = expander.lookup_values(op.operands());
            let capped = expander.binary(Arith::Minimumf, operands[0], operands[2]);
            vec![expander.binary(Arith::Maximumf, capped, operands[1])]
        },
        Math::Rsqrt => |expander, op| {
            let (one, root) = (expander.float(1.0, op.result().ty()), expander.math(Math::Sqrt, op));
            vec![expander.binary(Arith::Divf, one, root)]
        },
        Math::Sincos => |expander, op| vec![expander.math(Math::Sin, op), expander.math(Math::Cos, op)],
        Math::Isnan => |expander, op| {
            let value = expander.lookup_value(op.operand(0));
            vec![expander.compare("une", value, value)]
        },
        Math::Isinf | Math::Isfinite => classify,
        Math::Isnormal if least_normal(ty).is_some() => classify,
        Math::Ipowi if ty.as_shaped().is_none() => integer_power,
        Math::Fpowi if ty.as_shaped().is_none() => float_power,
        _ => return None,
    })
}

fn least_normal(ty: &Type) -> Option<f64> {
    match ty.element() {
        Type::Float(FloatKind::F16) => Some(1.0 / 16384.0),
        Type::Float(FloatKind::BF16 | FloatKind::F32) => Some(f32::MIN_POSITIVE.into()),
        Type::Float(FloatKind::F64) => Some(f64::MIN_POSITIVE),
        _ => None,
    }
}

fn classify(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let ty = op.operand(0).ty();
    let (magnitude, infinity) = (expander.math(Math::Absf, op), expander.float(f64::INFINITY, ty));
    let answer = expander.compare(if op.is(Math::Isinf) { "oeq" } else { "olt" }, magnitude, infinity);
    let Some(least) = least_normal(ty).filter(|_| op.is(Math::Isnormal)) else { return vec![answer] };
    let least = expander.float(least, ty);
    let is_large_enough = expander.compare("oge", magnitude, least);
    vec![expander.binary(Arith::Andi, answer, is_large_enough)]
}

fn integer_power(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (base, ty) = (expander.lookup_value(op.operand(0)), op.result().ty());
    let one = expander.int(1, ty);
    let (power, is_reciprocal) = expander.power_of_magnitude(op, one, Arith::Muli);
    let Some(is_reciprocal) = is_reciprocal else { return vec![power] };
    // Only 1 and -1 have a whole reciprocal, and each is its own.
    let magnitude = expander.magnitude(base);
    let is_no_unit = expander.compare("ne", magnitude, one);
    let is_known = signed_constant(op.operand(1)).is_some();
    let vanishes = if is_known { is_no_unit } else { expander.binary(Arith::Andi, is_reciprocal, is_no_unit) };
    let zero = expander.int(0, ty);
    vec![expander.select(vanishes, zero, power)]
}

fn float_power(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let one = expander.float(1.0, op.result().ty());
    let (power, is_reciprocal) = expander.power_of_magnitude(op, one, Arith::Mulf);
    let Some(is_reciprocal) = is_reciprocal else { return vec![power] };
    let reciprocal = expander.binary(Arith::Divf, one, power);
    vec![expander.select(is_reciprocal, reciprocal, power)]
}

impl Expander<'_> {
    /// The function `kind` of the operand of `op`.
    fn math(&mut self, kind: Math, op: Op<'_>) -> ValueId {
        let operand = self.lookup_value(op.operand(0));
        self.builder.op(kind).operand(operand).value(op.operand(0).ty().clone())
    }

    /// The products that the loop of [`Self::power_of_magnitude`] would compute, so that floats round alike.
    fn unrolled_power(&mut self, base: ValueId, exponent: u64, multiply: Arith) -> Option<ValueId> {
        let (mut power, mut square) = (None, base);
        for bit in 0..u64::BITS - exponent.leading_zeros() {
            if bit > 0 {
                square = self.binary(multiply, square, square);
            }
            if exponent >> bit & 1 == 1 {
                power = Some(power.map_or(square, |power| self.binary(multiply, power, square)));
            }
        }
        power
    }

    fn magnitude(&mut self, value: ValueId) -> ValueId {
        let zero = self.int(0, &self.ty(value));
        let (is_negative, negated) = (self.compare("slt", value, zero), self.binary(Arith::Subi, zero, value));
        self.select(is_negative, negated, value)
    }

    /// The first operand to the magnitude of the second, by squaring, and whether the second is negative, if it can be.
    fn power_of_magnitude(&mut self, op: Op<'_>, one: ValueId, multiply: Arith) -> (ValueId, Option<ValueId>) {
        let (base, mut exponent) = (self.lookup_value(op.operand(0)), self.lookup_value(op.operand(1)));
        if let Some(known) = signed_constant(op.operand(1)) {
            let power = self.unrolled_power(base, known.unsigned_abs(), multiply).unwrap_or(one);
            return (power, (known < 0).then(|| self.int(1, &Type::I1)));
        }
        if self.ty(exponent) == Type::I1 {
            exponent = self.cast(Arith::Extsi, exponent, Type::I8);
        }
        let initial = [one, base, self.magnitude(exponent)];
        let types = self.types(&initial);
        let test = self.new_region(types.clone(), |expander, carried| {
            for (&value, name) in carried.iter().zip(["power", "square", "exponent"]) {
                expander.builder.suggest_name(value, name);
            }
            let goes_on = expander.compare_with_int("ne", carried[2], 0);
            expander.builder.op(Scf::Condition).operand(goes_on).operands(carried.iter().copied()).build();
        });
        let round = self.new_region(types.clone(), |expander, carried| {
            let low_bit = expander.with_int(Arith::Andi, carried[2], 1);
            let is_odd = expander.compare_with_int("ne", low_bit, 0);
            let product = expander.binary(multiply, carried[0], carried[1]);
            let next = [
                expander.select(is_odd, product, carried[0]),
                expander.binary(multiply, carried[1], carried[1]),
                expander.with_int(Arith::Shrui, carried[2], 1),
            ];
            expander.builder.op(Scf::Yield).operands(next).build();
        });
        let squaring = self.builder.op(Scf::While).operands(initial).regions([test, round]).results(types).build();
        (self.get_results(squaring)[0], Some(self.compare_with_int("slt", exponent, 0)))
    }
}
