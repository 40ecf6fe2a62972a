//! `arith` on integers. Each op that looks at the bits above a narrow integer first makes them what its sign asks for.

use mlir_lens_analysis::is_non_negative;
use mlir_lens_dialects::Arith;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::types::{bits_of, lanes};
use crate::ops::Spirv::{self, *};
use crate::shapes::Shape;
use crate::{PROFILE, TARGET};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
    /// The op does not look at the bits above.
    Either,
}

use Sign::{Either, Signed, Unsigned};

pub(super) fn create_index_overflow_error(op: Op<'_>, number: i64) -> LegalizationError {
    LegalizationError::new(
        op,
        TARGET,
        format_args!("an index has {} bits here, which {number} does not fit", PROFILE.index_bits),
    )
}

fn comparison(predicate: &str) -> (Spirv, Sign) {
    match predicate {
        "eq" => (IEqual, Unsigned),
        "ne" => (INotEqual, Unsigned),
        "slt" => (SLessThan, Signed),
        "sle" => (SLessThanEqual, Signed),
        "sgt" => (SGreaterThan, Signed),
        "sge" => (SGreaterThanEqual, Signed),
        "ult" => (ULessThan, Unsigned),
        "ule" => (ULessThanEqual, Unsigned),
        "ugt" => (UGreaterThan, Unsigned),
        _ => (UGreaterThanEqual, Unsigned),
    }
}

impl Converter<'_> {
    pub(super) fn arith(&mut self, op: Op<'_>, kind: Arith) -> LegalizationResult {
        if op.result().ty().as_memref().is_some() {
            return Err(LegalizationError::new(op, TARGET, "SPIR-V cannot compute with buffers")
                .with_help("put each access in its own branch"));
        }
        let (operands, result) = (self.lookup_values(op.operands()), op.result().ty());
        let source = op.operand_types().next().unwrap_or(result);
        let value = match kind {
            Arith::Constant => self.source_constant(op)?,
            Arith::Select => self.select(operands[0], operands[1], operands[2]),
            Arith::Cmpi => self.compare(op.keyword("predicate"), source, [operands[0], operands[1]]),
            Arith::Extsi | Arith::IndexCast | Arith::Trunci => self.resize(operands[0], source, result, Signed),
            Arith::Extui | Arith::IndexCastui => self.resize(operands[0], source, result, Unsigned),
            Arith::MulsiExtended | Arith::MuluiExtended => {
                self.wide_product(op, &operands);
                return Ok(());
            }
            Arith::Remsi if op.operands().all(is_non_negative) => self
                .integer_binary(Arith::Remui, result, &operands)
                .ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?,
            _ if let Some(value) = self.combine(kind, result, &operands) => value,
            _ => self.float_arith(op, kind, &operands)?,
        };
        self.replace_op(op, value)
    }

    /// The result of `kind`, if that takes two operands of the source type `ty` and gives another.
    pub(super) fn combine(&mut self, kind: Arith, ty: &Type, operands: &[ValueId]) -> Option<ValueId> {
        self.integer_binary(kind, ty, operands).or_else(|| self.float_binary(kind, operands))
    }

    fn source_constant(&mut self, op: Op<'_>) -> LegalizationResult<ValueId> {
        let (source, ty) = (op.result().ty(), self.convert(op.result().ty()));
        let elements: Vec<_> = match op.get("value") {
            Some(Attr::Dense(dense)) => dense.stored().collect(),
            Some(number @ (Attr::Int(..) | Attr::Bool(_) | Attr::Float(_))) => vec![number.clone()],
            _ => {
                return Err(LegalizationError::new(
                    op,
                    TARGET,
                    "the built-in engine cannot read this kind of constant",
                ));
            }
        };
        let bits = self.held_bits(op, source, &elements)?;
        let value = match &elements[0] {
            _ if lanes(&ty) > 1 => Attr::Dense(Dense::from_bits(ty.clone(), bits).into()),
            float @ Attr::Float(_) => float.clone(),
            _ => Attr::int(bits[0] as i64, ty.clone()),
        };
        Ok(self.state.builder.op(Constant).attr("value", value).value(ty))
    }

    /// The bits of each of `elements`, which have the element type of `ty`.
    pub(super) fn held_bits(&self, op: Op<'_>, ty: &Type, elements: &[Attr]) -> LegalizationResult<Vec<u64>> {
        let bits = |element: &Attr| match (element, element.as_int().unwrap_or_default()) {
            (Attr::Float(float), _) => Ok(float.bits),
            (_, number) if *ty.element() == Type::Index && i32::try_from(number).is_err() => {
                Err(create_index_overflow_error(op, number).with_help("compute in i64"))
            }
            (_, number) => Ok(number as u64),
        };
        elements.iter().map(bits).collect()
    }

    /// A value of the source type `ty` as an integer, all of whose bits are as `sign` has them.
    pub(super) fn extend(&mut self, value: ValueId, ty: &Type, sign: Sign) -> ValueId {
        let held = self.ty(value);
        if *held.element() == Type::I1 {
            let ty = held.with_element(Type::I32);
            let (set, clear) = (self.int(if sign == Signed { -1 } else { 1 }, &ty), self.int(0, &ty));
            return self.select(value, set, clear);
        }
        let spare = i64::from(bits_of(&held) - bits_of(ty));
        match sign {
            Signed if spare > 0 => {
                let raised = self.with_int(ShiftLeftLogical, value, spare);
                self.with_int(ShiftRightArithmetic, raised, spare)
            }
            Unsigned if spare > 0 => self.with_int(BitwiseAnd, value, (u64::MAX >> (64 - bits_of(ty))) as i64),
            _ => value,
        }
    }

    /// An integer as a value of the source type `ty`. `sign` says how to fill a wider container.
    pub(super) fn contain(&mut self, value: ValueId, ty: &Type, sign: Sign) -> ValueId {
        if bits_of(ty) > 1 {
            return self.cast(if sign == Signed { SConvert } else { UConvert }, value, &self.convert(ty.element()));
        }
        let (bit, zero) = (self.with_int(BitwiseAnd, value, 1), self.int(0, &self.ty(value)));
        self.test(INotEqual, &[bit, zero])
    }

    pub(super) fn resize(&mut self, value: ValueId, from: &Type, to: &Type, sign: Sign) -> ValueId {
        let value = self.extend(value, from, if bits_of(to) > bits_of(from) { sign } else { Either });
        self.contain(value, to, sign)
    }

    pub(super) fn compare(&mut self, predicate: &str, ty: &Type, operands: [ValueId; 2]) -> ValueId {
        let (kind, sign) = comparison(predicate);
        let operands = operands.map(|operand| self.extend(operand, ty, sign));
        self.test(kind, &operands)
    }

    fn integer_binary(&mut self, kind: Arith, ty: &Type, operands: &[ValueId]) -> Option<ValueId> {
        let by_target = |glsl, opencl| if self.target.is_kernel() { opencl } else { glsl };
        let (instruction, signs) = match kind {
            Arith::Andi | Arith::Muli if bits_of(ty) == 1 => return Some(self.apply(LogicalAnd, operands)),
            Arith::Ori if bits_of(ty) == 1 => return Some(self.apply(LogicalOr, operands)),
            Arith::Xori | Arith::Addi | Arith::Subi if bits_of(ty) == 1 => {
                return Some(self.apply(LogicalNotEqual, operands));
            }
            Arith::Addi => (IAdd, [Either; 2]),
            Arith::Subi => (ISub, [Either; 2]),
            Arith::Muli => (IMul, [Either; 2]),
            Arith::Andi => (BitwiseAnd, [Either; 2]),
            Arith::Ori => (BitwiseOr, [Either; 2]),
            Arith::Xori => (BitwiseXor, [Either; 2]),
            Arith::Divsi => (SDiv, [Signed; 2]),
            Arith::Remsi => (SRem, [Signed; 2]),
            Arith::Divui => (UDiv, [Unsigned; 2]),
            Arith::Remui => (UMod, [Unsigned; 2]),
            Arith::Shli => (ShiftLeftLogical, [Either, Unsigned]),
            Arith::Shrui => (ShiftRightLogical, [Unsigned; 2]),
            Arith::Shrsi => (ShiftRightArithmetic, [Signed, Unsigned]),
            Arith::Minsi => (by_target(GlSMin, ClSMin), [Signed; 2]),
            Arith::Maxsi => (by_target(GlSMax, ClSMax), [Signed; 2]),
            Arith::Minui => (by_target(GlUMin, ClUMin), [Unsigned; 2]),
            Arith::Maxui => (by_target(GlUMax, ClUMax), [Unsigned; 2]),
            _ => return None,
        };
        let [left, right] = [0, 1].map(|at| self.extend(operands[at], ty, signs[at]));
        let result = if instruction == SRem && !self.target.is_kernel() {
            // Vulkan leaves the remainder of negative numbers undefined.
            let quotient = self.apply(SDiv, &[left, right]);
            let multiple = self.apply(IMul, &[quotient, right]);
            self.apply(ISub, &[left, multiple])
        } else {
            self.apply(instruction, &[left, right])
        };
        Some(self.contain(result, ty, Either))
    }

    fn wide_product(&mut self, op: Op<'_>, factors: &[ValueId]) {
        let half = self.ty(factors[0]);
        let both = Shape::Struct(vec![half.clone(); 2]).into_type();
        let product = self.emit(if op.is(Arith::MulsiExtended) { SMulExtended } else { UMulExtended }, factors, both);
        let halves = [0, 1].map(|at| self.member(product, at, half.clone()));
        self.map_values(op.results(), &halves);
    }
}
