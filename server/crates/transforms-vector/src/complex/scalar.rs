//! Operators on SSA values, so that a formula emits its `arith` and `math` ops.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use mlir_lens_dialects::{Arith, Math};
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, Builder, FloatKind, OpKind, Type, ValueId};

/// A float or an `i1`.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'b> {
    pub id: ValueId,
    pub builder: &'b RefCell<Builder>,
}

impl Scalar<'_> {
    fn get_type(self) -> Type {
        self.builder.borrow().ty(self.id).clone()
    }

    /// Emits `kind` on `self` and `others`. The result has the type of the last operand.
    pub fn apply<const N: usize>(self, kind: impl OpKind, others: [Self; N]) -> Self {
        let ty = others.last().unwrap_or(&self).get_type();
        let operands = [self.id].into_iter().chain(others.map(|other| other.id));
        Self { id: self.builder.borrow_mut().op(kind).operands(operands).value(ty), ..self }
    }

    pub fn call(self, function: Math) -> Self {
        self.apply(function, [])
    }

    /// Emits the cast `kind` of `self` to the type of `target`.
    pub fn cast_like(self, kind: Arith, target: Self) -> Self {
        let ty = target.get_type();
        Self { id: self.builder.borrow_mut().op(kind).operand(self.id).value(ty), ..self }
    }

    /// Emits `value` in the float type of `self`.
    pub fn emit_constant(self, value: f64) -> Self {
        let ty = self.get_type();
        let kind = if let Type::Float(kind) = ty
            && kind.is_common()
        {
            kind
        } else {
            FloatKind::F64
        };
        let constant = self.emit_attr(Attr::Float(Float::new(kind, value)), Type::Float(kind));
        match ty.width() {
            _ if ty == Type::Float(kind) => constant,
            Some(65..) => constant.cast_like(Arith::Extf, self),
            _ => constant.cast_like(Arith::Truncf, self),
        }
    }

    fn emit_attr(self, value: Attr, ty: Type) -> Self {
        Self { id: self.builder.borrow_mut().op(Arith::Constant).attr("value", value).value(ty), ..self }
    }

    pub fn compare(self, predicate: &str, other: Self) -> Self {
        let mut builder = self.builder.borrow_mut();
        let comparison = builder.op(Arith::Cmpf).keyword("predicate", predicate).operands([self.id, other.id]);
        Self { id: comparison.value(Type::I1), ..self }
    }

    pub fn equals(self, value: f64) -> Self {
        self.compare("oeq", self.emit_constant(value))
    }

    pub fn is_nan(self) -> Self {
        self.compare("uno", self)
    }

    pub fn is_infinite(self) -> Self {
        self.call(Math::Absf).equals(f64::INFINITY)
    }

    pub fn is_finite(self) -> Self {
        self.call(Math::Absf).compare("one", self.emit_constant(f64::INFINITY))
    }

    pub fn with_sign_of(self, sign: Self) -> Self {
        self.apply(Math::Copysign, [sign])
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        self.apply(Arith::Select, [if_true, if_false])
    }

    pub fn select_pair(self, if_true: [Self; 2], if_false: [Self; 2]) -> [Self; 2] {
        [0, 1].map(|index| self.select(if_true[index], if_false[index]))
    }
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $kind:ident),*) => {$(
        impl $operator for Scalar<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Arith::$kind, [other])
            }
        }
    )*};
}

binary_operators!(Add add Addf, Sub sub Subf, Mul mul Mulf, Div div Divf, BitAnd bitand Andi, BitOr bitor Ori);

impl Neg for Scalar<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Arith::Negf, [])
    }
}

impl Not for Scalar<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(Arith::Xori, [self.emit_attr(Attr::Bool(true), Type::I1)])
    }
}
