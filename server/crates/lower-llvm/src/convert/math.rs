//! `math`: LLVM's intrinsics, and the C library where it has none.

use mlir_lens_dialects::{Llvm, Math};
use mlir_lens_ir::{Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use mlir_lens_transforms::IndexMath;

use super::Converter;
use super::arith::check_floats;
use super::emit::with_fastmath;
use crate::TARGET;

/// The bits of `llvm.is.fpclass` for normal numbers of either sign.
const NORMAL_CLASSES: i64 = 0x108;

impl Converter<'_> {
    pub(super) fn math(&mut self, op: Op<'_>, kind: Math) -> LegalizationResult {
        use Math::*;
        check_floats(op)?;
        let (mut arguments, ty) = (self.lookup_values(op.operands()), self.converted(op.operand(0)));
        let own_name = op.name().trim_start_matches("math.");
        let name = match kind {
            Cbrt | Erf | Erfc | Expm1 | Log1p | Asinh | Acosh | Atanh => {
                let value = self.library_call(op, own_name, arguments[0])?;
                return self.replace_op(op, value);
            }
            Ipowi | Fpowi => {
                return Err(LegalizationError::new(op, TARGET, "LLVM has it only for scalars")
                    .with_help("apply it to each element"));
            }
            Absf => "fabs",
            Absi => "abs",
            Powf => "pow",
            Isnormal => "is.fpclass",
            _ => own_name,
        };
        match kind {
            // No argument gives poison.
            Absi | Ctlz | Cttz => arguments.push(self.int(0, &Type::I1)),
            Isnormal => arguments.push(self.int(NORMAL_CLASSES, &Type::I32)),
            _ => {}
        }
        let result = self.converted(op.result());
        let call = self.intrinsic(name, &[&ty], &arguments);
        let value = if kind == Isnormal { call } else { with_fastmath(call, op) }.value(result);
        self.replace_op(op, value)
    }

    /// Applies the function whose `double` form is `name` to `argument`, or to each of its elements.
    fn library_call(&mut self, op: Op<'_>, name: &str, argument: ValueId) -> LegalizationResult<ValueId> {
        let ty = self.ty(argument);
        match (&ty, ty.width()) {
            (Type::Vector(vector), _) if vector.scalable == 0 => {
                let length = self.index_constant(vector.dims[0]);
                let mut outcome = Ok(());
                let results = self.count_to("element", length, &[argument], &mut |converter, position, vector| {
                    let element = converter.extract_element(vector[0], position);
                    let result = converter.library_call(op, name, element).map_err(|error| outcome = Err(error));
                    vec![converter.insert_element(vector[0], position, result.unwrap_or(element))]
                });
                outcome.map(|()| results[0])
            }
            (_, Some(64)) => self.runtime_value(op, name, &[argument], ty),
            (_, Some(16 | 32)) => {
                let single = self.cast(Llvm::Fpext, argument, Type::F32);
                let result = self.runtime_value(op, &format!("{name}f"), &[single], Type::F32)?;
                Ok(self.cast(Llvm::Fptrunc, result, ty))
            }
            _ => Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("neither LLVM nor every C library has it for {ty}"),
            )),
        }
    }
}
