//! The SPIR-V ops that rules are made of.

use mlir_lens_ir::attr::{Dense, Float};
use mlir_lens_ir::{Attr, Type, ValueId};

use super::Converter;
use super::types::{lanes, vector_of};
use crate::decorations::NO_CONTRACTION;
use crate::ops::Spirv;
use crate::shapes::get_pointee;

impl Converter<'_> {
    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.state.builder.ty(value).clone()
    }

    pub(super) fn emit(&mut self, kind: Spirv, operands: &[ValueId], ty: Type) -> ValueId {
        use Spirv::*;
        let is_exact = !self.allows_reassociation && matches!(kind, FAdd | FSub | FMul | FDiv | FRem | FNegate | GlFma);
        self.lowered.has_exact_arithmetic |= is_exact;
        // OpenCL has an execution mode instead of the decoration.
        let decoration = (is_exact && !self.target.is_kernel()).then_some(Attr::Unit);
        self.state
            .builder
            .op(kind)
            .operands(operands.iter().copied())
            .optional_attr(NO_CONTRACTION, decoration)
            .value(ty)
    }

    /// An op whose result has the type of its first operand.
    pub(super) fn apply(&mut self, kind: Spirv, operands: &[ValueId]) -> ValueId {
        self.emit(kind, operands, self.ty(operands[0]))
    }

    /// The same, by the instruction set of the target: GLSL's or OpenCL's.
    pub(super) fn extended(&mut self, [glsl, opencl]: [Spirv; 2], operands: &[ValueId]) -> ValueId {
        self.apply(if self.target.is_kernel() { opencl } else { glsl }, operands)
    }

    /// An op that gives a truth value for each element.
    pub(super) fn test(&mut self, kind: Spirv, operands: &[ValueId]) -> ValueId {
        self.emit(kind, operands, self.ty(operands[0]).with_element(Type::I1))
    }

    pub(super) fn undefined(&mut self, ty: Type) -> ValueId {
        self.emit(Spirv::Undef, &[], ty)
    }

    /// The number `scalar`, in each element if `ty` is a vector.
    fn constant(&mut self, scalar: Attr, bits: u64, ty: &Type) -> ValueId {
        let value = if lanes(ty) > 1 { Attr::Dense(Dense::from_bits(ty.clone(), [bits]).into()) } else { scalar };
        let new = || self.state.builder.op(Spirv::Constant).attr("value", value.clone()).value(ty.clone());
        *self.constants.entry(value.clone()).or_insert_with(new)
    }

    pub(super) fn int(&mut self, value: i64, ty: &Type) -> ValueId {
        self.constant(Attr::int(value, ty.element().clone()), value as u64, ty)
    }

    pub(super) fn word(&mut self, value: i64) -> ValueId {
        self.int(value, &Type::I32)
    }

    /// `value` in the type of `like`.
    pub(super) fn float(&mut self, value: f64, like: ValueId) -> ValueId {
        let ty = self.ty(like);
        let Type::Float(kind) = *ty.element() else { return self.undefined(ty) };
        let float = Float::new(kind, value);
        self.constant(Attr::Float(float), float.bits, &ty)
    }

    pub(super) fn with_int(&mut self, kind: Spirv, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right, &self.ty(left));
        self.apply(kind, &[left, right])
    }

    pub(super) fn with_float(&mut self, kind: Spirv, left: ValueId, right: f64) -> ValueId {
        let right = self.float(right, left);
        self.apply(kind, &[left, right])
    }

    pub(super) fn cast(&mut self, kind: Spirv, value: ValueId, element: &Type) -> ValueId {
        let ty = self.ty(value).with_element(element.clone());
        if *self.state.builder.ty(value) == ty { value } else { self.emit(kind, &[value], ty) }
    }

    pub(super) fn select(&mut self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> ValueId {
        // Before version 1.4, a vector needs a condition for each element.
        let ty = self.ty(if_true);
        let condition = if lanes(self.state.builder.ty(condition)) == 1 {
            self.construct(&vec![condition; lanes(&ty)])
        } else {
            condition
        };
        self.emit(Spirv::Select, &[condition, if_true, if_false], ty)
    }

    pub(super) fn member(&mut self, composite: ValueId, position: usize, ty: Type) -> ValueId {
        self.state
            .builder
            .op(Spirv::CompositeExtract)
            .operand(composite)
            .attr("index", Attr::Int(position as i64, Type::I32))
            .value(ty)
    }

    /// The elements of a vector; a scalar is its own.
    pub(super) fn elements(&mut self, value: ValueId) -> Vec<ValueId> {
        let ty = self.ty(value);
        if lanes(&ty) == 1 {
            vec![value]
        } else {
            (0..lanes(&ty)).map(|at| self.member(value, at, ty.element().clone())).collect()
        }
    }

    /// A vector of `elements`, or the only one.
    pub(super) fn construct(&mut self, elements: &[ValueId]) -> ValueId {
        match elements {
            [only] => *only,
            _ => self.emit(Spirv::CompositeConstruct, elements, vector_of(elements.len(), self.ty(elements[0]))),
        }
    }

    fn target_of(&self, pointer: ValueId) -> (Type, Attr) {
        let target = get_pointee(self.state.builder.ty(pointer));
        target.map_or((Type::Unknown, Attr::Unit), |(ty, class)| (ty.clone(), Attr::string(&format!("{class:?}"))))
    }

    pub(super) fn load(&mut self, pointer: ValueId) -> ValueId {
        let (ty, class) = self.target_of(pointer);
        self.state.builder.op(Spirv::Load).operand(pointer).attr("class", class).value(ty)
    }

    pub(super) fn store(&mut self, pointer: ValueId, value: ValueId) {
        let (_, class) = self.target_of(pointer);
        self.state.builder.op(Spirv::Store).operand(pointer).operand(value).attr("class", class).build();
    }
}
