//! `math`: GLSL.std.450 or OpenCL.std, and what can be put together from them.

use std::f64::consts::{LOG2_E, LOG10_E};

use mlir_lens_dialects::Math;
use mlir_lens_ir::{Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::floats::has_fastmath_flags;
use super::integers::Sign;
use super::types::bits_of;
use crate::TARGET;
use crate::ops::Spirv::{self, *};

const ABS: [Spirv; 2] = [GlFAbs, ClFabs];
const EXP: [Spirv; 2] = [GlExp, ClExp];
const LOG: [Spirv; 2] = [GlLog, ClLog];
const POW: [Spirv; 2] = [GlPow, ClPow];
const FLOOR: [Spirv; 2] = [GlFloor, ClFloor];
const CEIL: [Spirv; 2] = [GlCeil, ClCeil];

/// The instructions that both sets have.
fn in_both_sets(kind: Math) -> Option<[Spirv; 2]> {
    Some(match kind {
        Math::Absf => ABS,
        Math::Ceil => CEIL,
        Math::Floor => FLOOR,
        Math::Roundeven => [GlRoundEven, ClRint],
        Math::Sqrt => [GlSqrt, ClSqrt],
        Math::Rsqrt => [GlInverseSqrt, ClRsqrt],
        Math::Fma => [GlFma, ClFma],
        Math::Exp => EXP,
        Math::Log => LOG,
        Math::Sin => [GlSin, ClSin],
        Math::Cos => [GlCos, ClCos],
        Math::Tan => [GlTan, ClTan],
        Math::Asin => [GlAsin, ClAsin],
        Math::Acos => [GlAcos, ClAcos],
        Math::Atan => [GlAtan, ClAtan],
        Math::Sinh => [GlSinh, ClSinh],
        Math::Cosh => [GlCosh, ClCosh],
        Math::Tanh => [GlTanh, ClTanh],
        Math::Asinh => [GlAsinh, ClAsinh],
        Math::Acosh => [GlAcosh, ClAcosh],
        Math::Atanh => [GlAtanh, ClAtanh],
        _ => return None,
    })
}

impl Converter<'_> {
    pub(super) fn math(&mut self, op: Op<'_>, kind: Math) -> LegalizationResult {
        use Math::*;
        let (mut operands, ty, is_kernel) =
            (self.lookup_values(op.operands()), op.operand(0).ty(), self.target.is_kernel());
        let is_algebraic =
            matches!(kind, Absf | Ceil | Floor | Round | Roundeven | Trunc | Sqrt | Rsqrt | Fma | Copysign | Isnan);
        if *ty.element() == Type::F64 && !is_kernel && !is_algebraic {
            return Err(LegalizationError::new(op, TARGET, "GLSL.std.450 has it only for f16 and f32")
                .with_help("convert with arith.truncf first"));
        }
        // The intermediate values of a transcendental function overflow `f16`.
        let is_widened = ty.element().is_float() && bits_of(ty) == 16 && !is_algebraic;
        if is_widened {
            operands = operands.into_iter().map(|operand| self.cast(FConvert, operand, &Type::F32)).collect();
        }
        let x = operands[0];
        let mut value = match kind {
            Roundeven if bits_of(ty) == 64 && !is_kernel => self.round_to_even(x),
            _ if let Some(instructions) = in_both_sets(kind) => self.extended(instructions, &operands),
            Absi => {
                let signed = self.extend(x, ty, Sign::Signed);
                let magnitude = self.extended([GlSAbs, ClSAbs], &[signed]);
                self.contain(magnitude, ty, Sign::Either)
            }
            Ctpop | Ctlz | Cttz => self.count_bits(kind, x, ty),
            Isnan => self.test(IsNan, &operands),
            Copysign => {
                let magnitude = self.extended(ABS, &[x]);
                self.apply_sign(magnitude, operands[1])
            }
            Trunc => self.toward_zero(x),
            Round if is_kernel => self.apply(ClRound, &operands),
            Round => self.round(x),
            Powf if is_kernel => self.apply(ClPow, &operands),
            Powf => self.emit_power(x, operands[1]),
            Atan2 if is_kernel => self.apply(ClAtan2, &operands),
            Atan2 => self.emit_atan2(x, operands[1]),
            Erf if is_kernel => self.apply(ClErf, &operands),
            Erf | Erfc => {
                let error =
                    LegalizationError::new(op, TARGET, "the instruction set that MLIR has for this target lacks it");
                return Err(error.with_help("approximate it with mlir-opt --test-math-polynomial-approximation first"));
            }
            Exp2 if is_kernel => {
                let two = self.float(2.0, x);
                self.apply(ClPow, &[two, x])
            }
            Exp2 => self.apply(GlExp2, &operands),
            Log2 if !is_kernel => self.apply(GlLog2, &operands),
            Log2 | Log10 => {
                let natural = self.extended(LOG, &operands);
                self.with_float(FMul, natural, if kind == Log2 { LOG2_E } else { LOG10_E })
            }
            Expm1 | Log1p => self.near_zero(kind, x),
            Cbrt => {
                let (magnitude, third) = (self.extended(ABS, &operands), self.float(1.0 / 3.0, x));
                let root = self.extended(POW, &[magnitude, third]);
                let [is_zero, is_not_finite] = [(FOrdEqual, 0.0), (FUnordEqual, f64::INFINITY)]
                    .map(|(comparison, bound)| self.compare_with(comparison, magnitude, bound));
                let (is_own_root, signed) =
                    (self.apply(LogicalOr, &[is_zero, is_not_finite]), self.apply_sign(root, x));
                self.select(is_own_root, x, signed)
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        if !is_kernel && ty.element().is_float() && !has_fastmath_flags(op, &["nnan", "ninf", "nsz", "afn"]) {
            value = self.correct_special_cases(kind, x, value);
        }
        if is_widened {
            value = self.cast(FConvert, value, ty.element());
        }
        self.replace_op(op, value)
    }

    fn negated_if_below_zero(&mut self, subject: ValueId, value: ValueId) -> ValueId {
        let (is_negative, negated) = (self.compare_with(FOrdLessThan, subject, 0.0), self.apply(FNegate, &[value]));
        self.select(is_negative, negated, value)
    }

    fn toward_zero(&mut self, x: ValueId) -> ValueId {
        let (is_negative, up, down) =
            (self.compare_with(FOrdLessThan, x, 0.0), self.extended(CEIL, &[x]), self.extended(FLOOR, &[x]));
        self.select(is_negative, up, down)
    }

    /// GLSL's own rounding may break a tie either way.
    fn round(&mut self, x: ValueId) -> ValueId {
        let (whole, one) = (self.toward_zero(x), self.float(1.0, x));
        let (fraction, step) = (self.apply(FSub, &[x, whole]), self.negated_if_below_zero(x, one));
        let (fraction, away) = (self.apply(GlFAbs, &[fraction]), self.apply(FAdd, &[whole, step]));
        let is_nearer = self.compare_with(FOrdGreaterThanEqual, fraction, 0.5);
        self.select(is_nearer, away, whole)
    }

    /// Mesa's `RoundEven` of `f64` rounds 1.5 to 1, and loses the sign of zero.
    fn round_to_even(&mut self, x: ValueId) -> ValueId {
        let (nearest, half) = (self.round(x), self.with_float(FMul, x, 0.5));
        let (error, rounded_half) = (self.apply(FSub, &[nearest, x]), self.round(half));
        let (error, even) = (self.apply(GlFAbs, &[error]), self.apply(FAdd, &[rounded_half, rounded_half]));
        let is_tie = self.compare_with(FOrdEqual, error, 0.5);
        self.select(is_tie, even, nearest)
    }

    /// `expm1` or `log1p`. Near zero, where the plain formula loses every digit, it is the start of the series.
    fn near_zero(&mut self, kind: Math, x: ValueId) -> ValueId {
        let (plain, coefficients) = if kind == Math::Expm1 {
            let power = self.extended(EXP, &[x]);
            (self.with_float(FSub, power, 1.0), [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0])
        } else {
            let sum = self.with_float(FAdd, x, 1.0);
            (self.extended(LOG, &[sum]), [-0.25, 1.0 / 3.0, -0.5, 1.0])
        };
        let highest = self.with_float(FMul, x, coefficients[0]);
        let series = coefficients[1..].iter().fold(highest, |sum, &coefficient| {
            let sum = self.with_float(FAdd, sum, coefficient);
            self.apply(FMul, &[sum, x])
        });
        let (magnitude, bound) =
            (self.extended(ABS, &[x]), if bits_of(self.state.builder.ty(x)) == 64 { 1.0 / 1024.0 } else { 1.0 / 16.0 });
        let is_near = self.compare_with(FOrdLessThan, magnitude, bound);
        self.select(is_near, series, plain)
    }

    fn count_bits(&mut self, kind: Math, value: ValueId, ty: &Type) -> ValueId {
        let (mut bits, width) = (self.extend(value, ty, Sign::Unsigned), i64::from(bits_of(ty)));
        if width <= 32 {
            bits = self.cast(UConvert, bits, &Type::I32);
        }
        let count = match kind {
            Math::Ctpop => self.count_ones(bits),
            Math::Cttz => {
                // The bits below the lowest one, of which zero has all.
                let negated = self.apply(SNegate, &[bits]);
                let lowest = self.apply(BitwiseAnd, &[bits, negated]);
                let below = self.with_int(ISub, lowest, 1);
                let below = self.extend(below, ty, Sign::Unsigned);
                self.count_ones(below)
            }
            _ => {
                let significant = self.significant_bits(bits, width);
                let width = self.int(width, &self.ty(significant));
                self.apply(ISub, &[width, significant])
            }
        };
        self.contain(count, ty, Sign::Unsigned)
    }

    fn significant_bits(&mut self, bits: ValueId, width: i64) -> ValueId {
        if width <= 32 && !self.target.is_kernel() {
            let highest = self.apply(GlFindUMsb, &[bits]);
            return self.with_int(IAdd, highest, 1);
        }
        let smeared = (0..6).map(|step| 1 << step).filter(|&shift| shift < width).fold(bits, |bits, shift| {
            let shifted = self.with_int(ShiftRightLogical, bits, shift);
            self.apply(BitwiseOr, &[bits, shifted])
        });
        self.count_ones(smeared)
    }

    /// Vulkan counts only in words.
    fn count_ones(&mut self, bits: ValueId) -> ValueId {
        if bits_of(self.state.builder.ty(bits)) == 32 {
            return self.apply(BitCount, &[bits]);
        }
        let counts = [bits, self.with_int(ShiftRightLogical, bits, 32)].map(|half| {
            let word = self.cast(UConvert, half, &Type::I32);
            self.apply(BitCount, &[word])
        });
        self.apply(IAdd, &counts)
    }
}
