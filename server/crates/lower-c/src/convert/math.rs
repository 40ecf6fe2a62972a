//! `math`: `<math.h>` for floats, and small functions of our own for counting bits.

use mlir_lens_dialects::Math;
use mlir_lens_export_c::Requirement;
use mlir_lens_ir::{FloatKind, Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::arith::{Sign, with_sign};
use crate::{Prelude, TARGET};

/// The product of two `bf16`s is exact in a `double`, but the sum may not be. Rounded to odd, it rounds correctly again.
const FMA_ROUNDED_TO_ODD: &str = "static inline double fma_rounded_to_odd(double a, double b, double c) {
  double product = a * b, sum = product + c, part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  uint64_t bits;
  memcpy(&bits, &sum, sizeof bits);
  return isfinite(sum) && error != 0 && bits % 2 == 0 ? nextafter(sum, error > 0 ? HUGE_VAL : -HUGE_VAL) : sum;
}";

impl Converter<'_> {
    pub(super) fn math(&mut self, op: Op<'_>, kind: Math) -> LegalizationResult {
        if op.operand(0).ty().as_shaped().is_some() {
            return Err(LegalizationError::new(op, TARGET, "C has it only for scalars"));
        }
        let value = match kind {
            Math::Ctpop => {
                self.count_bits(op, "count_ones", "for (int at = 0; at < width; at++) count += bits >> at & 1;")
            }
            Math::Ctlz => self.count_bits(op, "leading_zeros", "for (count = width; bits != 0; bits >>= 1) count--;"),
            Math::Cttz => {
                self.count_bits(op, "trailing_zeros", "while (count < width && !(bits >> count & 1)) count++;")
            }
            Math::Fma if op.result().ty().width() == Some(16) => self.half_precision_fma(op),
            Math::Absf => self.libm(op, "fabs"),
            Math::Powf => self.libm(op, "pow"),
            // It rounds as the environment does, which MLIR takes to be to nearest.
            Math::Roundeven => self.libm(op, "nearbyint"),
            _ => self.libm(op, op.name().trim_start_matches("math.")),
        };
        let value = self.cast(value, op.result().ty().clone());
        self.replace_op(op, value)
    }

    /// In `float`, the result would be rounded twice. A `double` has enough digits to prevent that for `f16`.
    fn half_precision_fma(&mut self, op: Op<'_>) -> ValueId {
        self.include("math.h");
        self.require(Requirement::Double64);
        let mut name = "fma";
        if *op.result().ty() == Type::Float(FloatKind::BF16) {
            name = "fma_rounded_to_odd";
            self.include("string.h");
            self.need(Prelude::Definition { name: name.into(), text: FMA_ROUNDED_TO_ODD.into() });
        }
        let arguments = [0, 1, 2].map(|index| {
            let value = self.working(op.operand(index));
            self.cast(value, Type::F64)
        });
        self.call_for(name, &arguments, Type::F64)
    }

    fn count_bits(&mut self, op: Op<'_>, name: &str, statement: &str) -> ValueId {
        let text = format!(
            "static inline int32_t {name}(uint64_t bits, int32_t width) {{\n  int32_t count = 0;\n  {statement}\n  \
             return count;\n}}"
        );
        self.need(Prelude::Definition { name: name.into(), text });
        let mut bits = self.read_as(op.operand(0), Sign::Unsigned);
        // The exporter takes a `size_t` argument to have a `size_t` parameter.
        if *op.operand(0).ty() == Type::Index {
            bits = self.cast(bits, with_sign(&Type::I64, Sign::Unsigned));
        }
        let width = self.int(self.profile.get_width(op.operand(0).ty()).into(), Type::I32);
        self.call_for(name, &[bits, width], Type::I32)
    }
}
