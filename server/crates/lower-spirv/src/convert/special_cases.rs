//! The arguments for which GLSL.std.450 leaves a result undefined or imprecise, and IEEE 754 does not.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

use mlir_lens_dialects::{Arith, Math};
use mlir_lens_ir::{Attr, Type, ValueId};

use super::Converter;
use super::types::{bits_of, vector_of};
use crate::ops::Spirv::{self, *};

/// Below this magnitude, an odd function whose slope at 0 is 1 equals its argument to the precision of `f32`.
const NEAR_ZERO: f64 = 1.0 / 4096.0;
/// Above this magnitude, `x * x + 1` and `x * x - 1` equal `x * x` to the precision of `f32`.
const LARGE: f64 = 8192.0;
/// Above this magnitude, `tanh` is 1 or -1 to the precision of `f32`.
const TANH_SATURATION: f64 = 10.0;
const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

impl Converter<'_> {
    pub(super) fn compare_with(&mut self, kind: Spirv, value: ValueId, bound: f64) -> ValueId {
        let bound = self.float(bound, value);
        self.test(kind, &[value, bound])
    }

    /// `replacement` where `subject` compares with `bound` as `kind` says, and else `result`.
    fn replace_if(
        &mut self,
        (subject, kind, bound): (ValueId, Spirv, f64),
        replacement: f64,
        result: ValueId,
    ) -> ValueId {
        let (is_special, replacement) = (self.compare_with(kind, subject, bound), self.float(replacement, result));
        self.select(is_special, replacement, result)
    }

    /// Whether the sign bit of `value` is set.
    pub(super) fn has_sign(&mut self, value: ValueId) -> ValueId {
        let words = match bits_of(self.state.builder.ty(value)) {
            // The target may lack 64-bit integers.
            64 => {
                let scalars = self.elements(value);
                let get_high_word = |scalar| {
                    let pair = self.emit(Bitcast, &[scalar], vector_of(2, Type::I32));
                    self.member(pair, 1, Type::I32)
                };
                let high_words: Vec<_> = scalars.into_iter().map(get_high_word).collect();
                self.construct(&high_words)
            }
            _ => {
                let single = self.cast(FConvert, value, &Type::F32);
                self.cast(Bitcast, single, &Type::I32)
            }
        };
        let zero = self.int(0, &self.ty(words));
        self.test(SLessThan, &[words, zero])
    }

    /// `magnitude`, whose sign bit is clear, with the sign of `sign`.
    pub(super) fn apply_sign(&mut self, magnitude: ValueId, sign: ValueId) -> ValueId {
        let (is_negative, negated) = (self.has_sign(sign), self.apply(FNegate, &[magnitude]));
        self.select(is_negative, negated, magnitude)
    }

    /// Corrects `result`, which is what GLSL.std.450 makes of the function `kind` at `x`.
    pub(super) fn correct_special_cases(&mut self, kind: Math, x: ValueId, mut result: ValueId) -> ValueId {
        use Math::*;
        // Where nothing needs it, it is removed as dead code.
        let magnitude = self.apply(GlFAbs, &[x]);
        if matches!(kind, Asinh | Acosh) {
            let logarithm = self.apply(GlLog, &[magnitude]);
            let logarithm = self.with_float(FAdd, logarithm, LN_2);
            let logarithm = self.replace_if((magnitude, FOrdEqual, INFINITY), INFINITY, logarithm);
            let (signed, is_large) =
                (self.apply_sign(logarithm, x), self.compare_with(FOrdGreaterThan, magnitude, LARGE));
            result = self.select(is_large, signed, result);
        }
        // An unordered comparison holds for a NaN too.
        let cases: &[_] = match kind {
            Sqrt => &[((x, FOrdLessThan, 0.0), NAN)],
            Rsqrt => &[((x, FOrdEqual, INFINITY), 0.0), ((x, FOrdLessThan, 0.0), NAN)],
            Log | Log2 | Log10 => &[
                ((x, FOrdEqual, 0.0), -INFINITY),
                ((x, FOrdEqual, INFINITY), INFINITY),
                ((x, FUnordLessThan, 0.0), NAN),
            ],
            Log1p => &[
                ((x, FOrdEqual, -1.0), -INFINITY),
                ((x, FOrdEqual, INFINITY), INFINITY),
                ((x, FUnordLessThan, -1.0), NAN),
            ],
            Sin | Cos | Tan => &[((magnitude, FUnordEqual, INFINITY), NAN)],
            Asin | Acos => &[((magnitude, FUnordGreaterThan, 1.0), NAN)],
            Acosh => &[((x, FUnordLessThan, 1.0), NAN)],
            Atanh => &[
                ((x, FOrdEqual, 1.0), INFINITY),
                ((x, FOrdEqual, -1.0), -INFINITY),
                ((magnitude, FUnordGreaterThan, 1.0), NAN),
            ],
            Tanh => &[((x, FOrdGreaterThan, TANH_SATURATION), 1.0), ((x, FOrdLessThan, -TANH_SATURATION), -1.0)],
            _ => &[],
        };
        result = cases.iter().fold(result, |result, &(case, replacement)| self.replace_if(case, replacement, result));
        let (is_special, replacement) = match kind {
            Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh => {
                (self.compare_with(FUnordLessThan, magnitude, NEAR_ZERO), x)
            }
            Rsqrt => {
                let infinity = self.float(INFINITY, x);
                (self.compare_with(FOrdEqual, x, 0.0), self.apply_sign(infinity, x))
            }
            _ => return result,
        };
        self.select(is_special, replacement, result)
    }

    /// The arithmetic op `kind`, if one of its operands is the constant +0. A Vulkan driver may simplify that op as if
    /// there were no -0, infinity or NaN, even with `NoContraction`.
    pub(super) fn emit_with_constant_zero(&mut self, kind: Arith, operands: &[ValueId]) -> Option<ValueId> {
        if operands.len() != 2 || self.target.is_kernel() || self.allows_reassociation {
            return None;
        }
        let is_zero = |&operand: &ValueId| match self
            .state
            .builder
            .body
            .value(operand)
            .defining_op()
            .and_then(|op| op.attrs().get("value"))
        {
            Some(Attr::Float(float)) => float.bits == 0,
            Some(Attr::Dense(dense)) => dense.is_zero(),
            _ => false,
        };
        let zero_index = operands.iter().position(is_zero)?;
        let (zero, x) = (operands[zero_index], operands[1 - zero_index]);
        let is_nan = match (kind, zero_index) {
            (Arith::Addf, _) | (Arith::Subf, 0) => {
                let sum = if kind == Arith::Subf { self.apply(FNegate, &[x]) } else { x };
                return Some(self.replace_if((x, FOrdEqual, 0.0), 0.0, sum));
            }
            (Arith::Divf, 1) => return Some(self.with_float(FMul, x, INFINITY)),
            (Arith::Divf, _) => self.compare_with(FUnordEqual, x, 0.0),
            (Arith::Mulf, _) => {
                let magnitude = self.apply(GlFAbs, &[x]);
                self.compare_with(FUnordEqual, magnitude, INFINITY)
            }
            _ => return None,
        };
        let (signed_zero, nan) = (self.apply_sign(zero, x), self.float(NAN, x));
        Some(self.select(is_nan, nan, signed_zero))
    }

    /// GLSL's own power is defined only for a positive base.
    pub(super) fn emit_power(&mut self, base: ValueId, exponent: ValueId) -> ValueId {
        let [magnitude, exponent_magnitude] = [base, exponent].map(|number| self.apply(GlFAbs, &[number]));
        let power = self.apply(GlPow, &[magnitude, exponent]);
        let [is_zero, is_infinite, is_exponent_infinite] =
            [(base, 0.0), (magnitude, INFINITY), (exponent_magnitude, INFINITY)]
                .map(|(number, bound)| self.compare_with(FOrdEqual, number, bound));
        let is_base_extreme = self.apply(LogicalOr, &[is_zero, is_infinite]);
        let is_extreme = self.apply(LogicalOr, &[is_base_extreme, is_exponent_infinite]);
        let directions =
            [(magnitude, 1.0), (exponent, 0.0)].map(|(it, bound)| self.compare_with(FOrdLessThan, it, bound));
        let [zero, infinity, nan] = [0.0, INFINITY, NAN].map(|number| self.float(number, base));
        let tends_to_zero = self.apply(LogicalNotEqual, &directions);
        let limit = self.select(tends_to_zero, zero, infinity);
        let power = self.select(is_extreme, limit, power);
        let power = self.replace_if((magnitude, FOrdEqual, 1.0), 1.0, power);

        let half = self.with_float(FMul, exponent, 0.5);
        let [is_integer, is_even] = [exponent, half].map(|number| {
            let floor = self.apply(GlFloor, &[number]);
            self.test(FOrdEqual, &[number, floor])
        });
        let signed = self.apply_sign(power, base);
        let of_integer = self.select(is_even, power, signed);
        let is_negative = self.compare_with(FOrdLessThan, base, 0.0);
        let of_negative = self.select(is_infinite, power, nan);
        let of_fraction = self.select(is_negative, of_negative, power);
        let result = self.select(is_integer, of_integer, of_fraction);

        let is_unordered = self.compare_floats("uno", &[base, exponent]);
        let result = self.select(is_unordered, nan, result);
        let result = self.replace_if((base, FOrdEqual, 1.0), 1.0, result);
        self.replace_if((exponent, FOrdEqual, 0.0), 1.0, result)
    }

    /// The angle within an octant, mirrored into the right one.
    pub(super) fn emit_atan2(&mut self, y: ValueId, x: ValueId) -> ValueId {
        let [height, width] = [y, x].map(|side| self.apply(GlFAbs, &[side]));
        let is_steep = self.test(FOrdGreaterThan, &[height, width]);
        let (short, long) = (self.select(is_steep, width, height), self.select(is_steep, height, width));
        let ratio = self.apply(FDiv, &[short, long]);
        let ratio = self.replace_if((short, FOrdEqual, INFINITY), 1.0, ratio);
        let ratio = self.replace_if((long, FOrdEqual, 0.0), 0.0, ratio);
        let mirrors = [(is_steep, FRAC_PI_2), (self.has_sign(x), PI)];
        let within_octant = self.apply(GlAtan, &[ratio]);
        let within_octant = self.correct_special_cases(Math::Atan, ratio, within_octant);
        let angle = mirrors.into_iter().fold(within_octant, |angle, (is_mirrored, sum)| {
            let sum = self.float(sum, angle);
            let mirrored = self.apply(FSub, &[sum, angle]);
            self.select(is_mirrored, mirrored, angle)
        });
        let (signed, nan) = (self.apply_sign(angle, y), self.float(NAN, angle));
        let is_unordered = self.compare_floats("uno", &[y, x]);
        self.select(is_unordered, nan, signed)
    }

    /// The exact remainder of two scalars, by long division. Vulkan derives `OpFRem` from the rounded quotient.
    pub(super) fn emit_remainder(&mut self, dividend: ValueId, divisor: ValueId) -> ValueId {
        let [magnitude, unit] = [dividend, divisor].map(|number| self.apply(GlFAbs, &[number]));
        let conditions =
            [self.compare_with(FOrdLessThan, magnitude, INFINITY), self.compare_with(FOrdGreaterThan, unit, 0.0)];
        let (is_defined, no_steps) = (self.apply(LogicalAnd, &conditions), self.word(0));
        let can_double = &mut |converter: &mut Self, carried: &[ValueId]| {
            // A device that flushes a subnormal divisor to zero must not loop forever.
            let fits = converter.test(FOrdLessThanEqual, &[carried[0], magnitude]);
            let doubled = converter.apply(FAdd, &[carried[0], carried[0]]);
            let grows = converter.test(FOrdGreaterThan, &[doubled, carried[0]]);
            (converter.apply(LogicalAnd, &[fits, grows]), vec![doubled, carried[0], carried[1], carried[2]])
        };
        // It ends with the greatest multiple that fits, and with how many multiples do.
        let scaled = self.loop_while(&[unit, unit, no_steps], can_double, &mut |converter, passed| {
            vec![passed[0], passed[1], converter.with_int(IAdd, passed[3], 1)]
        });
        let bounds = [no_steps, scaled[3], self.word(1)];
        let initial = [magnitude, scaled[2]];
        let reduced = self.counted_loop("slt", &Type::I32, bounds, false, &initial, &mut |converter, _, carried| {
            let (fits, difference) = (converter.test(FOrdGreaterThanEqual, carried), converter.apply(FSub, carried));
            vec![converter.select(fits, difference, carried[0]), converter.with_float(FMul, carried[1], 0.5)]
        });
        let (signed, nan) = (self.apply_sign(reduced[0], dividend), self.float(NAN, dividend));
        let (remainder, is_reduced) =
            (self.select(is_defined, signed, nan), self.test(FOrdLessThan, &[magnitude, unit]));
        self.select(is_reduced, dividend, remainder)
    }
}
