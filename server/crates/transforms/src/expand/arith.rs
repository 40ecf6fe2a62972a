//! The `arith` ops that no target has as one instruction.

use mlir_lens_analysis::is_non_negative;
use mlir_lens_dialects::{Arith, Math};
use mlir_lens_ir::{FloatKind, Op, Type, ValueId};

use super::{Expander, Rewrite};

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    Some(match op.kind()? {
        Arith::Floordivsi | Arith::Ceildivsi | Arith::Ceildivui => rounded_division,
        Arith::AdduiExtended => add_with_carry,
        Arith::SubuiExtended => subtract_with_borrow,
        Arith::Convertf => convert_float,
        Arith::Maximumnumf | Arith::Minimumnumf => select_number,
        Arith::FlushDenormals if get_min_normal(op.result().ty()).is_some() => flush_denormals,
        Arith::MulsiExtended | Arith::MuluiExtended => wide_product,
        _ => return None,
    })
}

fn rounded_division(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (dividend, divisor) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let is_unsigned = op.is(Arith::Ceildivui) || op.operands().all(|it| expander.is_non_negative(it));
    vec![expander.divide(dividend, divisor, !op.is(Arith::Floordivsi), is_unsigned)]
}

impl Expander<'_> {
    /// Divides, rounding up or else down. Nothing on the way can overflow.
    pub(super) fn divide(
        &mut self,
        dividend: ValueId,
        divisor: ValueId,
        rounds_up: bool,
        is_unsigned: bool,
    ) -> ValueId {
        if is_unsigned || is_non_negative(self.builder.body.value(divisor)) {
            return self.divide_by_positive(dividend, divisor, rounds_up, is_unsigned);
        }
        let (quotient, remainder) =
            (self.binary(Arith::Divsi, dividend, divisor), self.binary(Arith::Remsi, dividend, divisor));
        let is_inexact = self.compare_with_int("ne", remainder, 0);
        let signs = self.binary(Arith::Xori, remainder, divisor);
        let went_the_other_way = self.compare_with_int(if rounds_up { "sge" } else { "slt" }, signs, 0);
        let is_off = self.binary(Arith::Andi, is_inexact, went_the_other_way);
        self.corrected(quotient, is_off, rounds_up)
    }

    /// Every divisor in `affine` is positive.
    pub(super) fn divide_by_positive(
        &mut self,
        dividend: ValueId,
        divisor: ValueId,
        rounds_up: bool,
        is_unsigned: bool,
    ) -> ValueId {
        let (divide, remainder) = if is_unsigned { (Arith::Divui, Arith::Remui) } else { (Arith::Divsi, Arith::Remsi) };
        let quotient = self.binary(divide, dividend, divisor);
        let predicate = match (is_unsigned, rounds_up) {
            (true, false) => return quotient,
            (true, true) => "ne",
            (false, true) => "sgt",
            (false, false) => "slt",
        };
        let remainder = self.binary(remainder, dividend, divisor);
        let is_off = self.compare_with_int(predicate, remainder, 0);
        self.corrected(quotient, is_off, rounds_up)
    }

    fn corrected(&mut self, quotient: ValueId, is_off: ValueId, rounds_up: bool) -> ValueId {
        let correction = self.widen_bit(is_off, self.ty(quotient).element());
        self.binary(if rounds_up { Arith::Addi } else { Arith::Subi }, quotient, correction)
    }

    /// An `i1` as 0 or 1 of the integer or index type `element`.
    pub(super) fn widen_bit(&mut self, bit: ValueId, element: &Type) -> ValueId {
        match element {
            Type::Index => self.cast(Arith::IndexCastui, bit, Type::Index),
            _ if *element == Type::I1 => bit,
            _ => self.cast(Arith::Extui, bit, element.clone()),
        }
    }
}

fn add_with_carry(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (left, right) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let sum = expander.binary(Arith::Addi, left, right);
    vec![sum, expander.compare("ult", sum, left)]
}

fn subtract_with_borrow(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (left, right) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    vec![expander.binary(Arith::Subi, left, right), expander.compare("ult", left, right)]
}

/// Only floats of up to 16 bits share a width. They are exact in `f32`, so this rounds once.
fn convert_float(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let source = expander.lookup_value(op.operand(0));
    let wide = expander.cast(Arith::Extf, source, Type::F32);
    let rounded = expander.builder.op(Arith::Truncf).operand(wide);
    vec![rounded.optional_attr("roundingmode", op.get("roundingmode").cloned()).value(op.result().ty().clone())]
}

fn select_number(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (left, right) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let [left_or_right, right_or_left] = [(left, right), (right, left)].map(|(value, other)| {
        let is_nan = expander.compare("uno", value, value);
        expander.select(is_nan, other, value)
    });
    let kind = if op.is(Arith::Maximumnumf) { Arith::Maximumf } else { Arith::Minimumf };
    vec![expander.binary(kind, left_or_right, right_or_left)]
}

fn get_min_normal(ty: &Type) -> Option<f64> {
    match ty.element() {
        Type::Float(FloatKind::F16) => Some(2_f64.powi(-14)),
        Type::Float(FloatKind::BF16 | FloatKind::F32) => Some(f32::MIN_POSITIVE.into()),
        Type::Float(FloatKind::F64) => Some(f64::MIN_POSITIVE),
        _ => None,
    }
}

fn flush_denormals(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (value, ty) = (expander.lookup_value(op.operand(0)), op.result().ty());
    let (zero, min_normal) = (expander.zero(ty), expander.float(get_min_normal(ty).unwrap_or_default(), ty));
    let magnitude = expander.builder.op(Math::Absf).operand(value).value(ty.clone());
    let is_subnormal = expander.compare("olt", magnitude, min_normal);
    let signed_zero = expander.builder.op(Math::Copysign).operands([zero, value]).value(ty.clone());
    vec![expander.select(is_subnormal, signed_zero, value)]
}

fn wide_product(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (left, right) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let (element, is_signed) = (op.operand(0).ty().element(), op.is(Arith::MulsiExtended));
    let low = expander.binary(Arith::Muli, left, right);
    let width = expander.get_width(element);
    if width <= 32 || width % 2 == 1 {
        let wide = Type::int((width * 2).max(8));
        let (extend, truncate) = match (*element == Type::Index, is_signed) {
            (true, true) => (Arith::IndexCast, Arith::IndexCast),
            (true, false) => (Arith::IndexCastui, Arith::IndexCast),
            (false, true) => (Arith::Extsi, Arith::Trunci),
            (false, false) => (Arith::Extui, Arith::Trunci),
        };
        let [left, right] = [left, right].map(|value| expander.cast(extend, value, wide.clone()));
        let product = expander.binary(Arith::Muli, left, right);
        let high = expander.with_int(Arith::Shrui, product, width.into());
        return vec![low, expander.cast(truncate, high, element.clone())];
    }
    let mut high = expander.high_product_by_halves(left, right, i64::from(width / 2));
    if is_signed {
        // Read as unsigned, a negative factor is too large by 2^width.
        for (factor, other) in [(left, right), (right, left)] {
            let sign = expander.with_int(Arith::Shrsi, factor, i64::from(width) - 1);
            let excess = expander.binary(Arith::Andi, sign, other);
            high = expander.binary(Arith::Subi, high, excess);
        }
    }
    vec![low, high]
}

impl Expander<'_> {
    /// The upper half of an unsigned product, by long multiplication with digits of `half` bits.
    fn high_product_by_halves(&mut self, left: ValueId, right: ValueId, half: i64) -> ValueId {
        let split = |expander: &mut Self, value: ValueId| {
            let raised = expander.with_int(Arith::Shli, value, half);
            (expander.with_int(Arith::Shrui, value, half), expander.with_int(Arith::Shrui, raised, half))
        };
        let multiply_add = |expander: &mut Self, a: ValueId, b: ValueId, carry: ValueId| {
            let product = expander.binary(Arith::Muli, a, b);
            expander.binary(Arith::Addi, product, carry)
        };
        let ((left_high, left_low), (right_high, right_low)) = (split(self, left), split(self, right));
        let lowest = self.binary(Arith::Muli, left_low, right_low);
        let carry = self.with_int(Arith::Shrui, lowest, half);
        let first = multiply_add(self, left_high, right_low, carry);
        let (first_carry, first_digit) = split(self, first);
        let second = multiply_add(self, left_low, right_high, first_digit);
        let second_carry = self.with_int(Arith::Shrui, second, half);
        let top = multiply_add(self, left_high, right_high, first_carry);
        self.binary(Arith::Addi, top, second_carry)
    }
}
