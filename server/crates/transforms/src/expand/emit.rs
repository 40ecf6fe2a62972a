//! The ops that rewrites are made of.

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::{Arith, Scf};
use mlir_lens_ir::attr::{Dense, Float};
use mlir_lens_ir::{Attr, FloatKind, Op, RegionId, Type, Value, ValueId};

use super::Expander;
use crate::IndexMath;

/// The bounds and step of a loop.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub from: ValueId,
    pub to: ValueId,
    pub step: ValueId,
}

impl Range {
    pub fn all([from, to, step]: [Vec<ValueId>; 3]) -> Vec<Range> {
        from.into_iter().zip(to).zip(step).map(|((from, to), step)| Range { from, to, step }).collect()
    }
}

impl IndexMath for Expander<'_> {
    fn index_constant(&mut self, number: i64) -> ValueId {
        self.int(number, &Type::Index)
    }

    fn index_value(&mut self, source: Value<'_>) -> ValueId {
        self.lookup_value(source)
    }

    fn emit_add(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(Arith::Addi, left, right)
    }

    fn emit_mul(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(Arith::Muli, left, right)
    }

    fn emit_if_equal(&mut self, compared: [ValueId; 2], choices: [ValueId; 2]) -> ValueId {
        let is_equal = self.compare("eq", compared[0], compared[1]);
        self.select(is_equal, choices[0], choices[1])
    }
}

/// Emits branch 0 or 1 of an `scf.if` and returns what it yields, or nothing if there is no such branch.
pub(super) type Branches<'f> = &'f mut dyn FnMut(&mut Expander<'_>, usize) -> Option<Vec<ValueId>>;

/// Emits a loop's body, given the induction variables and the carried values, and returns the next carried values.
pub(super) type LoopBody<'f> = &'f mut dyn FnMut(&mut Expander<'_>, &[ValueId], &[ValueId]) -> Vec<ValueId>;

impl Expander<'_> {
    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.builder.ty(value).clone()
    }

    /// A constant of type `ty`, in every element if that is a vector.
    pub(super) fn constant(&mut self, scalar: Attr, ty: &Type) -> ValueId {
        let bits =
            if let Attr::Float(float) = scalar { float.bits } else { scalar.as_int().unwrap_or_default() as u64 };
        let value = match ty.as_shaped() {
            Some(_) => Attr::Dense(Dense::from_bits(ty.clone(), [bits]).into()),
            None => scalar,
        };
        self.builder.op(Arith::Constant).attr("value", value).value(ty.clone())
    }

    pub(super) fn int(&mut self, value: i64, ty: &Type) -> ValueId {
        self.constant(Attr::int(value, ty.element().clone()), ty)
    }

    /// `value` must be exact in the float type `ty`.
    pub(super) fn float(&mut self, value: f64, ty: &Type) -> ValueId {
        let element = ty.element();
        if let Type::Float(kind) = *element
            && kind.is_common()
        {
            return self.constant(Attr::Float(Float::new(kind, value)), ty);
        }
        let single = self.constant(Attr::Float(Float::new(FloatKind::F32, value)), &ty.with_element(Type::F32));
        self.cast(if element.width() > Some(32) { Arith::Extf } else { Arith::Truncf }, single, element.clone())
    }

    pub(super) fn zero(&mut self, ty: &Type) -> ValueId {
        if ty.element().is_float() { self.float(0.0, ty) } else { self.int(0, ty) }
    }

    /// The entries of a list of numbers and values: see [`Op::mixed`].
    pub(super) fn mixed(&mut self, op: Op<'_>, group: &str, numbers: &str) -> Vec<ValueId> {
        let entry = |entry| match entry {
            Ok(number) => self.index_constant(number),
            Err(value) => self.lookup_value(value),
        };
        op.mixed(group, numbers).into_iter().map(entry).collect()
    }

    pub(super) fn binary(&mut self, kind: Arith, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left);
        self.builder.op(kind).operand(left).operand(right).value(ty)
    }

    pub(super) fn with_int(&mut self, kind: Arith, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right, &self.ty(left));
        self.binary(kind, left, right)
    }

    pub(super) fn cast(&mut self, kind: Arith, value: ValueId, element: Type) -> ValueId {
        let ty = self.ty(value).with_element(element);
        self.builder.op(kind).operand(value).value(ty)
    }

    pub(super) fn compare(&mut self, predicate: &str, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left);
        let kind = if ty.element().is_float() { Arith::Cmpf } else { Arith::Cmpi };
        self.builder
            .op(kind)
            .keyword("predicate", predicate)
            .operand(left)
            .operand(right)
            .value(ty.with_element(Type::I1))
    }

    pub(super) fn compare_with_int(&mut self, predicate: &str, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right, &self.ty(left));
        self.compare(predicate, left, right)
    }

    pub(super) fn select(&mut self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> ValueId {
        if let Some(known) = constant_int(self.builder.body.value(condition)) {
            return if known == 0 { if_false } else { if_true };
        }
        let ty = self.ty(if_true);
        self.builder.op(Arith::Select).operands([condition, if_true, if_false]).value(ty)
    }

    /// A region of one block with arguments of `types`, which `fill` fills, terminator included.
    pub(super) fn new_region(&mut self, types: Vec<Type>, fill: impl FnOnce(&mut Self, &[ValueId])) -> RegionId {
        let (region, block) = self.builder.single_block_region();
        let arguments: Vec<_> = types.into_iter().map(|ty| self.builder.add_argument(block, ty)).collect();
        let outer = std::mem::replace(&mut self.builder.block, block);
        fill(self, &arguments);
        self.builder.block = outer;
        region
    }

    pub(super) fn types(&self, values: &[ValueId]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// An `scf.if` that stands for `source`.
    pub(super) fn if_else(
        &mut self,
        source: Op<'_>,
        condition: ValueId,
        types: Vec<Type>,
        branches: Branches<'_>,
    ) -> Vec<ValueId> {
        let regions = [0, 1].map(|branch| {
            let mut exists = false;
            let region = self.new_region(vec![], |expander, _| {
                let Some(yielded) = branches(expander, branch) else { return };
                expander.builder.op(Scf::Yield).operands(yielded).build();
                exists = true;
            });
            if exists { region } else { self.builder.new_region() }
        });
        self.builder.set_location(source);
        let op = self.builder.op(Scf::If).operand(condition).regions(regions).results(types).build();
        self.get_results(op)
    }

    /// One `scf.for` inside another for each range, all standing for `source`, carrying `initial` through `body`.
    pub(super) fn loop_nest(
        &mut self,
        source: Op<'_>,
        ranges: &[Range],
        initial: &[ValueId],
        body: LoopBody<'_>,
    ) -> Vec<ValueId> {
        self.loops_within(source, ranges, &mut vec![], initial, body)
    }

    fn loops_within(
        &mut self,
        source: Op<'_>,
        ranges: &[Range],
        counters: &mut Vec<ValueId>,
        initial: &[ValueId],
        body: LoopBody<'_>,
    ) -> Vec<ValueId> {
        let Some((range, inner)) = ranges.split_first() else { return body(self, counters, initial) };
        let types = self.types(initial);
        let region =
            self.new_region([self.ty(range.from)].into_iter().chain(types.clone()).collect(), |expander, arguments| {
                counters.push(arguments[0]);
                let next = expander.loops_within(source, inner, counters, &arguments[1..], body);
                expander.builder.op(Scf::Yield).operands(next).build();
            });
        self.builder.set_location(source);
        let op =
            self.builder.op(Scf::For).operands([range.from, range.to, range.step]).operands(initial.iter().copied());
        let op = op.optional_attr("unsignedCmp", source.get("unsignedCmp").cloned());
        let op = op.region(region).results(types).build();
        self.get_results(op)
    }
}
