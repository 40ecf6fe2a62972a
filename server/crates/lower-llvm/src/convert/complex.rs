//! The `complex` ops that the shared stages leave: a complex value is a struct of its two parts.

use mlir_lens_dialects_tensor::Complex;
use mlir_lens_ir::Op;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use crate::TARGET;

impl Converter<'_> {
    pub(super) fn convert_complex(&mut self, op: Op<'_>, kind: Complex) -> LegalizationResult {
        let ty = self.converted(op.result());
        let value = match kind {
            Complex::Create => {
                let [real, imaginary] = [0, 1].map(|index| self.lookup_value(op.operand(index)));
                let empty = self.poison(ty);
                let with_real = self.insert(empty, &[0], real);
                self.insert(with_real, &[1], imaginary)
            }
            Complex::Re | Complex::Im => {
                let number = self.lookup_value(op.operand(0));
                self.extract(number, &[i64::from(kind == Complex::Im)], ty)
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        self.replace_op(op, value)
    }
}
