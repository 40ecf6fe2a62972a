//! `arith` on floats, with IEEE's answers for NaN and for the two zeros.

use mlir_lens_dialects::{Arith, EmitC};
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, FloatKind, Op, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::arith::{Sign, with_sign};
use super::types::spelled;
use crate::{Prelude, TARGET};

/// The type that C computes `ty` in. Rounding twice is harmless, as `float` has more than twice the digits.
fn working_type(ty: &Type) -> Type {
    if ty.width() == Some(16) { Type::F32 } else { ty.clone() }
}

impl Converter<'_> {
    /// The result of `op`, or nothing if C has no rule for it.
    pub(super) fn float_arith(&mut self, op: Op<'_>, kind: Arith) -> LegalizationResult<Option<ValueId>> {
        use Arith::*;
        let ty = op.result().ty();
        let value = match kind {
            Addf => self.float_binary(op, EmitC::Add),
            Subf => self.float_binary(op, EmitC::Sub),
            Mulf => self.float_binary(op, EmitC::Mul),
            Divf => self.float_binary(op, EmitC::Div),
            Remf => self.libm(op, "fmod"),
            Maxnumf => self.libm(op, "fmax"),
            Minnumf => self.libm(op, "fmin"),
            Maximumf => self.propagating_extreme(op, "maximum", '>'),
            Minimumf => self.propagating_extreme(op, "minimum", '<'),
            Negf => {
                let value = self.working(op.operand(0));
                self.unary(EmitC::UnaryMinus, value)
            }
            Cmpf => self.compare_floats(op),
            Truncf if !matches!(op.keyword("roundingmode"), "" | "to_nearest_even") => {
                return Err(LegalizationError::new(op, TARGET, "a C cast always rounds to nearest")
                    .with_help("remove the rounding mode, or lower to LLVM IR"));
            }
            Extf | Truncf => self.lookup_value(op.operand(0)),
            Fptosi | Fptoui => {
                let value = self.working(op.operand(0));
                let whole = self.cast(value, with_sign(ty, if kind == Fptosi { Sign::Signed } else { Sign::Unsigned }));
                self.narrow(whole, ty)
            }
            Bitcast => {
                let value = self.lookup_value(op.operand(0));
                self.reinterpret(value, ty)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.cast(value, ty.clone())))
    }

    pub(super) fn float_constant(&mut self, float: Float) -> ValueId {
        let (ty, value) = (Type::Float(float.kind), float.value());
        if value.is_nan() && float != Float::new(float.kind, f64::NAN) {
            let bits = self.int(float.bits as i64, Type::int(float.kind.width()));
            return self.reinterpret(bits, &ty);
        }
        if !value.is_finite() {
            self.include("math.h");
        }
        // Few compilers have literals for 16-bit floats.
        let literal = if float.kind.width() == 16 { Float::new(FloatKind::F32, value) } else { float };
        let constant = self.new_constant(Attr::Float(literal));
        self.cast(constant, ty)
    }

    fn reinterpret(&mut self, value: ValueId, ty: &Type) -> ValueId {
        if self.state.builder.ty(value) == ty {
            return value;
        }
        let (source, target) = (self.variable_of(value), self.variable(ty.clone(), ""));
        self.copy_place(target, source, ty);
        self.load(target)
    }

    pub(super) fn working(&mut self, source: Value<'_>) -> ValueId {
        let value = self.lookup_value(source);
        self.cast(value, working_type(source.ty()))
    }

    fn float_binary(&mut self, op: Op<'_>, kind: EmitC) -> ValueId {
        let (left, right) = (self.working(op.operand(0)), self.working(op.operand(1)));
        self.binary(kind, left, right)
    }

    /// Calls a function of the operands that returns their working type.
    fn float_call(&mut self, op: Op<'_>, function: &str) -> ValueId {
        self.include("math.h");
        let arguments: Vec<_> = op.operands().map(|operand| self.working(operand)).collect();
        self.call_for(function, &arguments, working_type(op.operand(0).ty()))
    }

    /// Calls the `<math.h>` function whose `double` form is `name`.
    pub(super) fn libm(&mut self, op: Op<'_>, name: &str) -> ValueId {
        self.float_call(op, &format!("{name}{}", if *op.operand(0).ty() == Type::F64 { "" } else { "f" }))
    }

    /// Unlike `fmax` and `fmin`, these give NaN if either side is, and order the zeros.
    fn propagating_extreme(&mut self, op: Op<'_>, which: &str, relation: char) -> ValueId {
        let ty = working_type(op.result().ty());
        let (name, float) = (format!("{which}_{ty}"), spelled(&ty));
        let if_negative = if relation == '>' { "b : a" } else { "a : b" };
        let text = format!(
            "static inline {float} {name}({float} a, {float} b) {{\n  if (isnan(a) || isnan(b)) return a + b;\n  \
             if (a == b) return signbit(a) ? {if_negative};\n  return a {relation} b ? a : b;\n}}"
        );
        self.need(Prelude::Definition { name: name.clone(), text });
        self.float_call(op, &name)
    }

    /// C's comparisons are ordered, except `!=`. An unordered one is the negation of its ordered opposite.
    fn compare_floats(&mut self, op: Op<'_>) -> ValueId {
        let (left, right) = (self.lookup_value(op.operand(0)), self.lookup_value(op.operand(1)));
        let (ordered, negated) = match op.keyword("predicate") {
            constant @ ("true" | "false") => return self.constant(Attr::Bool(constant == "true")),
            "une" => return self.compare("ne", left, right),
            "uno" => ("rd", true),
            "ueq" => ("ne", true),
            "ugt" => ("le", true),
            "uge" => ("lt", true),
            "ult" => ("ge", true),
            "ule" => ("gt", true),
            ordered => (&ordered[1..], false),
        };
        let result = match ordered {
            "ne" => {
                let (less, greater) = (self.compare("lt", left, right), self.compare("gt", left, right));
                self.binary(EmitC::LogicalOr, less, greater)
            }
            "rd" => {
                let (at_most, greater) = (self.compare("le", left, right), self.compare("gt", left, right));
                self.binary(EmitC::LogicalOr, at_most, greater)
            }
            _ => self.compare(ordered, left, right),
        };
        if negated { self.unary(EmitC::LogicalNot, result) } else { result }
    }
}
