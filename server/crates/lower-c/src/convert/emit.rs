//! The EmitC ops that rules are made of.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Attr, OpId, RegionId, Type, ValueId};

use super::{Converter, Reference};
use crate::Prelude;

/// How many of the latest constants are searched for one to use again.
const CONSTANTS_REUSED: usize = 24;

pub(super) fn void_pointer() -> Type {
    Type::ptr(Type::c_opaque("void"))
}

impl Converter<'_> {
    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.state.builder.ty(value).clone()
    }

    pub(super) fn results_of(&self, op: OpId) -> Vec<ValueId> {
        self.state.builder.body.op(op).results().map(|result| result.id).collect()
    }

    /// A constant op of its own, for a typed attribute.
    pub(super) fn new_constant(&mut self, value: Attr) -> ValueId {
        let ty = value.ty().unwrap_or(Type::Unknown);
        let constant = self.state.builder.op(EmitC::Constant).attr("value", value.clone()).value(ty);
        self.constants.push((value, constant));
        constant
    }

    pub(super) fn constant(&mut self, value: Attr) -> ValueId {
        let earlier = self.constants.iter().rev().take(CONSTANTS_REUSED).find(|(known, _)| *known == value);
        earlier.map(|(_, constant)| *constant).unwrap_or_else(|| self.new_constant(value))
    }

    pub(super) fn int(&mut self, value: i64, ty: Type) -> ValueId {
        match ty {
            Type::Size(_) => self.state.builder.op(EmitC::Constant).attr("value", Attr::index(value)).value(ty),
            _ => self.constant(Attr::int(value, ty)),
        }
    }

    /// A constant that is the C expression `text`.
    pub(super) fn c_constant(&mut self, text: &str, ty: Type) -> ValueId {
        let constant =
            self.state.builder.op(EmitC::Constant).attr("value", Attr::COpaque(text.into())).results([ty]).build();
        self.generated_ops.insert(constant);
        self.state.builder.body.op(constant).result().id
    }

    pub(super) fn cast(&mut self, value: ValueId, ty: Type) -> ValueId {
        if *self.state.builder.ty(value) == ty {
            return value;
        }
        match self.state.builder.body.value(value).constant() {
            Some(&Attr::Int(number @ 0..128, _))
                if ty.is_int() && ty != Type::I1 || matches!(ty, Type::Index | Type::Size(_)) =>
            {
                self.int(number, ty)
            }
            _ => self.state.builder.op(EmitC::Cast).operand(value).value(ty),
        }
    }

    pub(super) fn unary(&mut self, kind: EmitC, operand: ValueId) -> ValueId {
        let ty = self.ty(operand);
        self.state.builder.op(kind).operand(operand).value(ty)
    }

    /// An op whose result has the type of `left`.
    pub(super) fn binary(&mut self, kind: EmitC, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left);
        self.state.builder.op(kind).operand(left).operand(right).value(ty)
    }

    pub(super) fn with_int(&mut self, kind: EmitC, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right, self.ty(left));
        self.binary(kind, left, right)
    }

    /// `predicate` is one of `eq`, `ne`, `lt`, `le`, `gt` and `ge`.
    pub(super) fn compare(&mut self, predicate: &str, left: ValueId, right: ValueId) -> ValueId {
        self.state.builder.op(EmitC::Cmp).keyword("predicate", predicate).operand(left).operand(right).value(Type::I1)
    }

    pub(super) fn conditional(&mut self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> ValueId {
        let ty = self.ty(if_true);
        self.state.builder.op(EmitC::Conditional).operands([condition, if_true, if_false]).value(ty)
    }

    pub(super) fn call_opaque(&mut self, name: &str, arguments: &[ValueId], result: Option<Type>) -> OpId {
        let call = self.state.builder.op(EmitC::CallOpaque).attr("callee", Attr::string(name));
        let call = call.operands(arguments.iter().copied()).results(result).build();
        self.generated_ops.insert(call);
        call
    }

    pub(super) fn call_for(&mut self, name: &str, arguments: &[ValueId], result: Type) -> ValueId {
        let call = self.call_opaque(name, arguments, Some(result));
        self.state.builder.body.op(call).result().id
    }

    pub(super) fn include(&mut self, header: &'static str) {
        self.need(Prelude::Include(header));
    }

    pub(super) fn size_of(&mut self, ty: &Type) -> ValueId {
        let call = self.state.builder.op(EmitC::CallOpaque).attr("callee", Attr::string("sizeof"));
        call.attr("args", Attr::Array([Attr::Type(ty.clone())].into())).value(Type::Index)
    }

    pub(super) fn copy_bytes(&mut self, target: ValueId, source: ValueId, bytes: ValueId) {
        self.include("string.h");
        self.call_opaque("memcpy", &[target, source, bytes], None);
    }

    /// A variable without a value: an array, or else an lvalue of `ty`.
    pub(super) fn variable(&mut self, ty: Type, name: &str) -> ValueId {
        let ty = if matches!(ty, Type::Array(_)) { ty } else { Type::lvalue(ty) };
        let variable = self.state.builder.op(EmitC::Variable).attr("value", Attr::COpaque("".into())).value(ty);
        self.state.builder.suggest_name(variable, name);
        variable
    }

    /// A new variable that holds `value`.
    pub(super) fn variable_of(&mut self, value: ValueId) -> ValueId {
        let variable = self.variable(self.ty(value), "");
        self.assign(variable, value);
        variable
    }

    fn type_inside(&self, value: ValueId) -> Type {
        self.state.builder.ty(value).parts().next().cloned().unwrap_or(Type::Unknown)
    }

    pub(super) fn load(&mut self, place: ValueId) -> ValueId {
        let ty = self.type_inside(place);
        self.state.builder.op(EmitC::Load).operand(place).value(ty)
    }

    pub(super) fn assign(&mut self, place: ValueId, value: ValueId) {
        self.state.builder.op(EmitC::Assign).operand(place).operand(value).build();
    }

    pub(super) fn address_of(&mut self, place: ValueId) -> ValueId {
        let ty = Type::ptr(self.type_inside(place));
        self.state.builder.op(EmitC::AddressOf).operand(place).value(ty)
    }

    pub(super) fn subscript(&mut self, array_or_pointer: ValueId, indices: &[ValueId]) -> ValueId {
        let ty = Type::lvalue(self.type_inside(array_or_pointer));
        self.state.builder.op(EmitC::Subscript).operand(array_or_pointer).operands(indices.iter().copied()).value(ty)
    }

    pub(super) fn member(&mut self, place: ValueId, name: &str, ty: Type) -> ValueId {
        self.state.builder.op(EmitC::Member).attr("member", Attr::string(name)).operand(place).value(Type::lvalue(ty))
    }

    pub(super) fn verbatim(&mut self, text: &str, arguments: &[ValueId]) {
        let verbatim = self.state.builder.op(EmitC::Verbatim).attr("value", Attr::string(text));
        self.generated_ops.insert(verbatim.operands(arguments.iter().copied()).build());
    }

    /// Runs `fill` in a scope whose constants are forgotten afterwards.
    pub(super) fn scoped<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> T {
        let (block, constants) = (self.state.builder.block, self.constants.len());
        let result = fill(self);
        self.state.builder.block = block;
        self.constants.truncate(constants);
        result
    }

    /// A region of one block, which `fill` fills, terminator included.
    pub(super) fn bare_region(&mut self, fill: impl FnOnce(&mut Self)) -> RegionId {
        let (region, block) = self.state.builder.single_block_region();
        self.scoped(|converter| {
            converter.state.builder.block = block;
            fill(converter);
        });
        region
    }

    /// A region of one block, which `fill` fills and `emitc.yield` ends.
    pub(super) fn region(&mut self, fill: impl FnOnce(&mut Self)) -> RegionId {
        self.bare_region(|converter| {
            fill(converter);
            converter.state.builder.op(EmitC::Yield).build();
        })
    }

    pub(super) fn if_then(&mut self, condition: ValueId, fill: impl FnOnce(&mut Self)) {
        let regions = [self.region(fill), self.state.builder.new_region()];
        self.state.builder.op(EmitC::If).operand(condition).regions(regions).build();
    }

    /// Notes that the attribute `attr` of `op` ends in the name of `symbol`.
    pub(super) fn refer(&mut self, op: OpId, attr: &'static str, symbol: &str) {
        self.references.push(Reference { op, attr, symbol: symbol.into() });
    }
}
