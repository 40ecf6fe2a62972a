//! `arith` on integers. MLIR's wrap around and have no sign; C's signed ones may not overflow, so the sign that an op
//! needs comes from casts.

use mlir_lens_analysis::{constant_int, infer_signed_range, is_non_negative};
use mlir_lens_dialects::{Arith, EmitC};
use mlir_lens_export_c::SizeWidth;
use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::{Attr, Op, Signedness, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::{Converter, MappedValue};
use crate::TARGET;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

use Sign::{Signed, Unsigned};

/// The C type that holds the integer type `ty` read with `sign`.
pub(super) fn with_sign(ty: &Type, sign: Sign) -> Type {
    match (ty, sign) {
        (Type::Int(width, _), Signed) => Type::int((*width).max(8)),
        (Type::Int(width, _), Unsigned) => Type::Int((*width).max(8), Signedness::Unsigned),
        (_, Signed) => Type::Size(SizeKind::PtrDiff),
        (_, Unsigned) => Type::Index,
    }
}

/// `sign`, unless it makes no difference to these indices, which then need no cast.
pub(super) fn needed_sign<'a>(mut values: impl Iterator<Item = Value<'a>>, sign: Sign) -> Sign {
    if values.all(|value| *value.ty() == Type::Index && is_non_negative(value)) { Unsigned } else { sign }
}

impl Converter<'_> {
    pub(super) fn arith(&mut self, op: Op<'_>, kind: Arith) -> LegalizationResult {
        use Arith::*;
        if kind == Select {
            return self.select(op);
        }
        if kind == Constant && op.result().ty().as_memref().is_some() {
            return Err(LegalizationError::new(op, TARGET, "a constant memref needs storage of its own")
                .with_help("declare a constant memref.global with these elements, and use memref.get_global"));
        }
        if op.result_types().any(|ty| ty.as_shaped().is_some()) {
            return Err(LegalizationError::new(op, TARGET, "C has it only for scalars"));
        }
        let value = match kind {
            Constant => self.source_constant(op)?,
            Addi => self.wrapping(op, EmitC::Add),
            Subi => self.wrapping(op, EmitC::Sub),
            Muli => self.wrapping(op, EmitC::Mul),
            Andi => self.bitwise(op, EmitC::BitwiseAnd),
            Ori => self.bitwise(op, EmitC::BitwiseOr),
            Xori => self.bitwise(op, EmitC::BitwiseXor),
            Divsi => self.signed_binary(op, EmitC::Div, Signed),
            Divui => self.signed_binary(op, EmitC::Div, Unsigned),
            Remsi => self.signed_binary(op, EmitC::Rem, Signed),
            Remui => self.signed_binary(op, EmitC::Rem, Unsigned),
            Shli => self.shift(op, EmitC::BitwiseLeftShift, Unsigned),
            Shrsi => self.shift(op, EmitC::BitwiseRightShift, Signed),
            Shrui => self.shift(op, EmitC::BitwiseRightShift, Unsigned),
            Minsi => self.extreme(op, "slt"),
            Minui => self.extreme(op, "ult"),
            Maxsi => self.extreme(op, "sgt"),
            Maxui => self.extreme(op, "ugt"),
            Cmpi => self.compare_integers(op, op.keyword("predicate")),
            Extsi | IndexCast | Sitofp => self.convert_integer(op, Signed),
            Extui | IndexCastui | Uitofp => self.convert_integer(op, Unsigned),
            Trunci => {
                let value = self.raw(op.operand(0));
                self.narrow(value, op.result().ty())
            }
            _ => self.float_arith(op, kind)?.ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?,
        };
        self.replace_op(op, value)
    }

    fn source_constant(&mut self, op: Op<'_>) -> LegalizationResult<ValueId> {
        match op.attrs().get("value") {
            Some(Attr::Float(float)) => Ok(self.float_constant(*float)),
            Some(integer @ (Attr::Int(..) | Attr::Bool(_))) => Ok(self.new_constant(integer.clone())),
            _ => Err(LegalizationError::new(op, TARGET, "its value is not a number")),
        }
    }

    /// `source` as a C integer with `sign`. As a signed `i1`, true is -1.
    pub(super) fn read_as(&mut self, source: Value<'_>, sign: Sign) -> ValueId {
        let value = self.raw(source);
        let value = self.cast(value, with_sign(source.ty(), sign));
        if *source.ty() == Type::I1 && sign == Signed { self.unary(EmitC::UnaryMinus, value) } else { value }
    }

    /// `value` converted to `ty`, keeping its low bits. C's conversion to `bool` would keep them all.
    pub(super) fn narrow(&mut self, value: ValueId, ty: &Type) -> ValueId {
        let value = if *ty == Type::I1 && *self.state.builder.ty(value) != Type::I1 {
            self.with_int(EmitC::BitwiseAnd, value, 1)
        } else {
            value
        };
        self.cast(value, ty.clone())
    }

    fn convert_integer(&mut self, op: Op<'_>, sign: Sign) -> ValueId {
        let (source, ty) = (op.operand(0), op.result().ty());
        let (min_bits, max_bits) =
            (self.profile.get_stated_index_bits().unwrap_or(SizeWidth::MIN_BITS), self.profile.index_bits);
        let only_loses_bits =
            !ty.is_float() && ty.width().unwrap_or(max_bits) <= source.ty().width().unwrap_or(min_bits);
        let has_no_sign = match source.ty() {
            Type::Index => is_non_negative(source) || infer_signed_range(source, min_bits).min >= 0,
            source_type => *source_type == Type::I1 && sign == Unsigned,
        };
        let value = if only_loses_bits || has_no_sign { self.raw(source) } else { self.read_as(source, sign) };
        self.narrow(value, ty)
    }

    fn signed_binary(&mut self, op: Op<'_>, kind: EmitC, sign: Sign) -> ValueId {
        let sign = needed_sign(op.operands(), sign);
        let (left, right) = (self.read_as(op.operand(0), sign), self.read_as(op.operand(1), sign));
        let result = self.binary(kind, left, right);
        self.narrow(result, op.result().ty())
    }

    fn wrapping(&mut self, op: Op<'_>, kind: EmitC) -> ValueId {
        match op.result().ty().width() {
            Some(1) => self.bitwise(op, if kind == EmitC::Mul { EmitC::BitwiseAnd } else { EmitC::BitwiseXor }),
            // C computes these in `int`, where signed operands cannot overflow and unsigned ones could.
            Some(8) => self.signed_binary(op, kind, Signed),
            // An `int` may have only 16 bits.
            Some(16) => {
                let [left, right] = [0, 1].map(|index| {
                    let value = self.read_as(op.operand(index), Signed);
                    self.cast(value, Type::I32)
                });
                let result = self.binary(kind, left, right);
                self.narrow(result, op.result().ty())
            }
            _ => self.signed_binary(op, kind, Unsigned),
        }
    }

    fn bitwise(&mut self, op: Op<'_>, kind: EmitC) -> ValueId {
        let (left, right) = (self.lookup_value(op.operand(0)), self.lookup_value(op.operand(1)));
        match kind {
            _ if *op.result().ty() != Type::I1 => self.binary(kind, left, right),
            EmitC::BitwiseAnd => self.binary(EmitC::LogicalAnd, left, right),
            EmitC::BitwiseOr => self.binary(EmitC::LogicalOr, left, right),
            _ if constant_int(op.operand(1)) == Some(1) => self.unary(EmitC::LogicalNot, left),
            _ => self.compare("ne", left, right),
        }
    }

    fn shift(&mut self, op: Op<'_>, kind: EmitC, sign: Sign) -> ValueId {
        let width = i64::from(self.profile.get_width(op.result().ty()));
        let mut value = self.read_as(op.operand(0), sign);
        if width < 32 && *op.result().ty() != Type::Index && kind == EmitC::BitwiseLeftShift {
            value = self.cast(value, with_sign(&Type::I32, Unsigned));
        }
        // Too long a shift gives poison, which a program may discard. In C it is undefined at once.
        let amount = match constant_int(op.operand(1)) {
            Some(amount) => self.int(amount & (width - 1), Type::I32),
            None => {
                let amount = self.raw(op.operand(1));
                self.with_int(EmitC::BitwiseAnd, amount, width - 1)
            }
        };
        let shifted = self.binary(kind, value, amount);
        self.narrow(shifted, op.result().ty())
    }

    fn compare_integers(&mut self, op: Op<'_>, predicate: &str) -> ValueId {
        let (left, right) = (op.operand(0), op.operand(1));
        if let "eq" | "ne" = predicate {
            let (left, right) = (self.lookup_value(left), self.lookup_value(right));
            return self.compare(predicate, left, right);
        }
        let sign = needed_sign(op.operands(), if predicate.starts_with('s') { Signed } else { Unsigned });
        let (left, right) = (self.read_as(left, sign), self.read_as(right, sign));
        self.compare(&predicate[1..], left, right)
    }

    fn extreme(&mut self, op: Op<'_>, predicate: &str) -> ValueId {
        let left_wins = self.compare_integers(op, predicate);
        let (left, right) = (self.lookup_value(op.operand(0)), self.lookup_value(op.operand(1)));
        self.conditional(left_wins, left, right)
    }

    fn select(&mut self, op: Op<'_>) -> LegalizationResult {
        if *op.operand(0).ty() != Type::I1 {
            return Err(LegalizationError::new(op, TARGET, "C has it only for scalars"));
        }
        let condition = self.lookup_value(op.operand(0));
        let (if_true, if_false) = (self.components(op.operand(1)), self.components(op.operand(2)));
        let chosen: Vec<_> =
            if_true.into_iter().zip(if_false).map(|(a, b)| self.conditional(condition, a, b)).collect();
        let mapped: MappedValue = self.assemble(op.result().ty(), &chosen);
        self.bind(op.result(), mapped);
        Ok(())
    }
}
