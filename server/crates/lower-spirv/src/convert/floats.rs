//! `arith` on floats.

use mlir_lens_dialects::Arith;
use mlir_lens_ir::{FloatKind, Op, Type, ValueId};
use mlir_lens_lower::{LegalizationError, LegalizationResult};

use super::Converter;
use super::integers::Sign;
use super::types::{bits_of, vector_of};
use crate::TARGET;
use crate::ops::Spirv::{self, *};

/// Whether `op` has all of the fast-math flags in `required`.
pub(super) fn has_fastmath_flags(op: Op<'_>, required: &[&str]) -> bool {
    required.iter().all(|name| op.flags("fastmath").any(|flag| flag == *name || flag == "fast"))
}

fn comparison(predicate: &str) -> Option<Spirv> {
    Some(match predicate {
        "oeq" => FOrdEqual,
        "one" => FOrdNotEqual,
        "olt" => FOrdLessThan,
        "ole" => FOrdLessThanEqual,
        "ogt" => FOrdGreaterThan,
        "oge" => FOrdGreaterThanEqual,
        "ueq" => FUnordEqual,
        "une" => FUnordNotEqual,
        "ult" => FUnordLessThan,
        "ule" => FUnordLessThanEqual,
        "ugt" => FUnordGreaterThan,
        "uge" => FUnordGreaterThanEqual,
        _ => return None,
    })
}

impl Converter<'_> {
    pub(super) fn float_binary(&mut self, kind: Arith, operands: &[ValueId]) -> Option<ValueId> {
        let mut extreme = match kind {
            _ if let Some(result) = self.emit_with_constant_zero(kind, operands) => return Some(result),
            Arith::Addf => return Some(self.apply(FAdd, operands)),
            Arith::Subf => return Some(self.apply(FSub, operands)),
            Arith::Mulf => return Some(self.apply(FMul, operands)),
            Arith::Divf => return Some(self.apply(FDiv, operands)),
            Arith::Remf if self.target.is_kernel() || self.allows_reassociation => {
                return Some(self.apply(FRem, operands));
            }
            Arith::Remf => {
                let pairs = self.elements(operands[0]).into_iter().zip(self.elements(operands[1]));
                let remainders: Vec<_> =
                    pairs.map(|(dividend, divisor)| self.emit_remainder(dividend, divisor)).collect();
                return Some(self.construct(&remainders));
            }
            Arith::Maximumf | Arith::Maxnumf => self.extended([GlFMax, ClFmax], operands),
            Arith::Minimumf | Arith::Minnumf => self.extended([GlFMin, ClFmin], operands),
            _ => return None,
        };
        // With a NaN, OpenCL gives the other operand, and GLSL gives either.
        let keeps_nan = matches!(kind, Arith::Maximumf | Arith::Minimumf);
        if keeps_nan {
            // Either set may give either zero, and these ops order -0 before +0.
            let (is_equal, is_negative) = (self.test(FOrdEqual, operands), self.has_sign(operands[0]));
            let if_negative = usize::from(kind == Arith::Maximumf);
            let by_sign = self.select(is_negative, operands[if_negative], operands[1 - if_negative]);
            extreme = self.select(is_equal, by_sign, extreme);
        }
        let checked = if keeps_nan || !self.target.is_kernel() { 0..2 } else { 0..0 };
        Some(checked.fold(extreme, |result, at| {
            let is_nan = self.test(IsNan, &[operands[at]]);
            self.select(is_nan, operands[if keeps_nan { at } else { 1 - at }], result)
        }))
    }

    pub(super) fn float_arith(&mut self, op: Op<'_>, kind: Arith, operands: &[ValueId]) -> LegalizationResult<ValueId> {
        let (source, result) = (op.operand(0).ty(), op.result().ty());
        let sign = if matches!(kind, Arith::Sitofp | Arith::Fptosi) { Sign::Signed } else { Sign::Unsigned };
        Ok(match kind {
            Arith::Negf => self.apply(FNegate, operands),
            Arith::Cmpf => self.compare_floats(op.keyword("predicate"), operands),
            Arith::Truncf if op.has("roundingmode") => {
                return Err(LegalizationError::new(op, TARGET, "the device chooses how a conversion rounds"));
            }
            Arith::Extf | Arith::Truncf => self.cast(FConvert, operands[0], result.element()),
            Arith::Sitofp | Arith::Uitofp => {
                let whole = self.extend(operands[0], source, sign);
                self.cast(if sign == Sign::Signed { ConvertSToF } else { ConvertUToF }, whole, result.element())
            }
            Arith::Fptosi | Arith::Fptoui => {
                let container = if bits_of(result) == 1 { Type::I32 } else { self.convert(result.element()) };
                let whole =
                    self.cast(if sign == Sign::Signed { ConvertFToS } else { ConvertFToU }, operands[0], &container);
                self.contain(whole, result, sign)
            }
            Arith::Bitcast => self.reinterpret(operands[0], &self.convert(result.element())),
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        })
    }

    /// The bits of each element of `value` as an `element`. An f16 may be the low half of a word.
    fn reinterpret(&mut self, value: ValueId, element: &Type) -> ValueId {
        if bits_of(self.state.builder.ty(value)) == bits_of(element) {
            return self.cast(Bitcast, value, element);
        }
        let scalars = self.elements(value);
        let convert = |scalar| match element {
            Type::Float(FloatKind::F16) => {
                let pair = self.emit(Bitcast, &[scalar], vector_of(2, element.clone()));
                self.member(pair, 0, element.clone())
            }
            _ => {
                let pair = self.construct(&[scalar, scalar]);
                self.emit(Bitcast, &[pair], element.clone())
            }
        };
        let converted: Vec<_> = scalars.into_iter().map(convert).collect();
        self.construct(&converted)
    }

    pub(super) fn compare_floats(&mut self, predicate: &str, operands: &[ValueId]) -> ValueId {
        if let Some(comparison) = comparison(predicate) {
            return self.test(comparison, operands);
        }
        if let "true" | "false" = predicate {
            return self.int((predicate == "true").into(), &self.ty(operands[0]).with_element(Type::I1));
        }
        let are_nan = [0, 1].map(|at| self.test(IsNan, &[operands[at]]));
        let is_unordered = self.apply(LogicalOr, &are_nan);
        if predicate == "uno" { is_unordered } else { self.apply(LogicalNot, &[is_unordered]) }
    }
}
