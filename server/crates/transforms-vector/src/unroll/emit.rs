//! The ops that the rewrites are made of.

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::{Arith, Scf};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, Builder, DYNAMIC, FloatKind, Op, OpId, Type, ValueId};
use rustc_hash::FxHashMap;

use super::rows::{Index, Lane, Rows, get_dims, get_row_type, list_indices};

/// Emits what replaces one op.
pub struct Emitter<'a> {
    pub builder: &'a mut Builder,
    pub op: Op<'a>,
    pub operands: &'a [Rows],
    /// The mask of the enclosing `vector.mask`.
    pub mask: Option<&'a Rows>,
    constants: FxHashMap<Attr, ValueId>,
    assembled_rows: FxHashMap<(Vec<Lane>, Type), ValueId>,
}

impl<'a> Emitter<'a> {
    pub fn new(builder: &'a mut Builder, op: Op<'a>, operands: &'a [Rows], mask: Option<&'a Rows>) -> Self {
        Self { builder, op, operands, mask, constants: FxHashMap::default(), assembled_rows: FxHashMap::default() }
    }

    /// The operands of the group `name`; none if the op has no such group.
    pub fn get_group(&self, name: &str) -> &'a [Rows] {
        let index = self.op.definition().and_then(|it| it.operands.iter().position(|group| group.name == name));
        let Some(index) = index else { return &[] };
        let start = (0..index).map(|earlier| self.op.group_at(earlier).len()).sum();
        &self.operands[start..][..self.op.group_at(index).len()]
    }

    /// The same for a group of scalars or memrefs.
    pub fn get_values(&self, name: &str) -> Vec<ValueId> {
        self.get_group(name).iter().map(|operand| operand.values[0]).collect()
    }

    pub fn get_type(&self, value: ValueId) -> Type {
        self.builder.ty(value).clone()
    }

    pub fn get_constant(&self, value: ValueId) -> Option<i64> {
        constant_int(self.builder.body.value(value))
    }

    pub fn find_result(&self, op: OpId) -> Option<ValueId> {
        self.builder.body.op(op).results().next().map(|result| result.id)
    }

    pub fn create_constant(&mut self, value: Attr, ty: &Type) -> ValueId {
        let create = |value: &Attr| self.builder.op(Arith::Constant).attr("value", value.clone()).value(ty.clone());
        *self.constants.entry(value).or_insert_with_key(create)
    }

    pub fn create_int(&mut self, value: i64, ty: &Type) -> ValueId {
        self.create_constant(Attr::int(value, ty.clone()), ty)
    }

    pub fn create_float(&mut self, value: f64, ty: &Type) -> ValueId {
        if let Type::Float(kind) = *ty
            && kind.is_common()
        {
            return self.create_constant(Attr::Float(Float::new(kind, value)), ty);
        }
        let single = self.create_constant(Attr::Float(Float::new(FloatKind::F32, value)), &Type::F32);
        self.cast(if ty.width() > Some(32) { Arith::Extf } else { Arith::Truncf }, single, ty)
    }

    /// A scalar zero, or a row of zeros.
    pub fn create_zero(&mut self, ty: &Type) -> ValueId {
        let element = ty.element();
        let zero = if element.is_float() { self.create_float(0.0, element) } else { self.create_int(0, element) };
        self.broadcast(zero, ty.clone())
    }

    pub fn cast(&mut self, kind: Arith, value: ValueId, element: &Type) -> ValueId {
        let ty = self.get_type(value).with_element(element.clone());
        if ty == self.get_type(value) { value } else { self.builder.op(kind).operand(value).value(ty) }
    }

    pub fn get_fastmath(&self, ty: &Type) -> Option<Attr> {
        self.op.get("fastmath").filter(|_| ty.element().is_float()).cloned()
    }

    pub fn apply_binary(&mut self, kind: Arith, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.get_type(left);
        let fastmath = self.get_fastmath(&ty);
        self.builder.op(kind).operand(left).operand(right).optional_attr("fastmath", fastmath).value(ty)
    }

    pub fn add_offset(&mut self, index: ValueId, offset: i64) -> ValueId {
        if offset == 0 {
            return index;
        }
        if let Some(known) = self.get_constant(index) {
            return self.create_int(known.wrapping_add(offset), &Type::Index);
        }
        let offset = self.create_int(offset, &Type::Index);
        self.apply_binary(Arith::Addi, index, offset)
    }

    /// The conjunction of `condition`, if there is one, and a comparison.
    pub fn add_condition(
        &mut self,
        condition: Option<ValueId>,
        predicate: &str,
        compared: [ValueId; 2],
    ) -> Option<ValueId> {
        let holds = self.builder.op(Arith::Cmpi).keyword("predicate", predicate).operands(compared).value(Type::I1);
        Some(condition.map_or(holds, |condition| self.apply_binary(Arith::Andi, condition, holds)))
    }

    /// An absent `condition` is true.
    pub fn select(&mut self, condition: Option<ValueId>, if_true: ValueId, if_false: ValueId) -> ValueId {
        let Some(condition) = condition else { return if_true };
        let ty = self.get_type(if_true);
        self.builder.op(Arith::Select).operands([condition, if_true, if_false]).value(ty)
    }

    /// Runs the op that `build` emits only if `condition` holds. If it has a result, `fallback` is the alternative.
    pub fn guard_op(
        &mut self,
        condition: Option<ValueId>,
        fallback: Option<ValueId>,
        build: impl FnOnce(&mut Builder) -> OpId,
    ) -> Option<ValueId> {
        let Some(condition) = condition else {
            let op = build(self.builder);
            return self.find_result(op);
        };
        let outer_block = self.builder.block;
        let (then_region, then_block) = self.builder.single_block_region();
        self.builder.block = then_block;
        let op = build(self.builder);
        let result = self.find_result(op);
        self.builder.op(Scf::Yield).operands(result).build();
        let else_region = self.builder.new_region();
        if let Some(fallback) = fallback {
            let else_block = self.builder.new_block("");
            self.builder.attach(else_region, else_block);
            self.builder.block = else_block;
            self.builder.op(Scf::Yield).operand(fallback).build();
        }
        self.builder.block = outer_block;
        let ty = fallback.map(|fallback| self.get_type(fallback));
        let op = self.builder.op(Scf::If).operand(condition).regions([then_region, else_region]).results(ty).build();
        self.find_result(op)
    }

    pub fn broadcast(&mut self, scalar: ValueId, ty: Type) -> ValueId {
        if self.get_type(scalar) == ty { scalar } else { self.builder.op(Vector::Broadcast).operand(scalar).value(ty) }
    }

    /// Reads the lane at `position` of `row`, or replaces it by `scalar`. A 0-D row takes no position.
    pub fn access_lane(
        &mut self,
        row: ValueId,
        position: Option<Result<i64, ValueId>>,
        scalar: Option<ValueId>,
    ) -> ValueId {
        let ty = self.get_type(row);
        let (kind, ty) = if scalar.is_some() { (Vector::Insert, ty) } else { (Vector::Extract, ty.element().clone()) };
        let operands = scalar.into_iter().chain([row]).chain(position.and_then(Result::err));
        let position = position.map(|it| it.unwrap_or(DYNAMIC)).into_iter().collect();
        self.builder.op(kind).operands(operands).attr("static_position", Attr::Ints(64, position)).value(ty)
    }

    pub fn extract(&mut self, lane: Lane) -> ValueId {
        let Type::Vector(vector) = self.get_type(lane.row) else { return lane.row };
        self.access_lane(lane.row, (vector.rank() > 0).then_some(Ok(lane.index)), None)
    }

    /// The row of type `ty` that consists of `lanes`.
    pub fn assemble_row(&mut self, lanes: Vec<Lane>, ty: Type) -> ValueId {
        let key = (lanes, ty);
        if let Some(&row) = self.assembled_rows.get(&key) {
            return row;
        }
        let row = self.create_row(&key.0, key.1.clone());
        self.assembled_rows.insert(key, row);
        row
    }

    fn create_row(&mut self, lanes: &[Lane], ty: Type) -> ValueId {
        let first = lanes[0].row;
        if self.get_type(first) == ty && (0..).zip(lanes).all(|(index, &lane)| lane == Lane { row: first, index }) {
            return first;
        }
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            let scalar = self.extract(lanes[0]);
            return self.broadcast(scalar, ty);
        }
        let second = lanes.iter().map(|lane| lane.row).find(|&row| row != first).unwrap_or(first);
        if lanes.iter().all(|lane| lane.row == first || lane.row == second)
            && let (&[first_length], [_]) = (get_dims(&self.get_type(first)), get_dims(&self.get_type(second)))
        {
            let mask = lanes.iter().map(|lane| lane.index + if lane.row == first { 0 } else { first_length });
            let shuffle = self.builder.op(Vector::Shuffle).operands([first, second]);
            return shuffle.attr("mask", Attr::Ints(64, mask.collect())).value(ty);
        }
        let scalars: Vec<_> = lanes.iter().map(|&lane| self.extract(lane)).collect();
        self.builder.op(Vector::FromElements).operands(scalars).value(ty)
    }

    /// The rows of a vector of type `ty`, whose element at each index is the one that `find_lane` returns.
    pub fn assemble_vector(&mut self, ty: &Type, find_lane: impl FnMut(Index) -> Lane) -> Vec<ValueId> {
        let (dims, row_type) = (get_dims(ty), get_row_type(ty));
        let lanes: Vec<_> = list_indices(dims).map(find_lane).collect();
        let rows = lanes.chunks(dims.last().map_or(1, |&size| size as usize));
        rows.map(|lanes| self.assemble_row(lanes.to_vec(), row_type.clone())).collect()
    }
}
