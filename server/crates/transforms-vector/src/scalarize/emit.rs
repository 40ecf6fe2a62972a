//! The scalar ops that the rules are made of.

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::{Arith, Scf};
use mlir_lens_ir::{Attr, Builder, Type, Value, ValueId};

use super::Scalarizer;
use super::types::count_lanes;

/// The lanes of a vector, or a scalar as one lane.
pub(super) fn get_lanes(scalarizer: &mut Scalarizer, source: Value<'_>) -> Vec<ValueId> {
    let mut lanes = scalarizer.lookup_values([source]);
    // The result of a rejected op has a single placeholder.
    lanes.resize(count_lanes(source.ty()).unwrap_or(1), lanes[0]);
    lanes
}

pub(super) fn build_constant(builder: &mut Builder, value: Attr) -> ValueId {
    let ty = value.ty().unwrap_or(Type::Unknown);
    builder.op(Arith::Constant).attr("value", value).value(ty)
}

pub(super) fn build_index(builder: &mut Builder, index: usize) -> ValueId {
    build_constant(builder, Attr::index(index as i64))
}

pub(super) fn build_binary(builder: &mut Builder, kind: Arith, left: ValueId, right: ValueId) -> ValueId {
    let ty = builder.ty(left).clone();
    builder.op(kind).operands([left, right]).value(ty)
}

/// Adds `amount` to `value`, or shifts it by `amount`.
pub(super) fn build_with_amount(builder: &mut Builder, kind: Arith, value: ValueId, amount: usize) -> ValueId {
    if amount == 0 {
        return value;
    }
    let amount = Attr::int(amount as i64, builder.ty(value).clone());
    let amount = build_constant(builder, amount);
    build_binary(builder, kind, value, amount)
}

pub(super) fn build_comparison(builder: &mut Builder, predicate: &str, left: ValueId, right: ValueId) -> ValueId {
    builder.op(Arith::Cmpi).keyword("predicate", predicate).operands([left, right]).value(Type::I1)
}

pub(super) fn build_cast(builder: &mut Builder, kind: Arith, value: ValueId, ty: &Type) -> ValueId {
    if builder.ty(value) == ty { value } else { builder.op(kind).operand(value).value(ty.clone()) }
}

/// Runs what `build` emits only if `condition` holds or is absent. The result is its value, or else `fallback`.
pub(super) fn build_guarded(
    builder: &mut Builder,
    condition: Option<ValueId>,
    fallback: Option<ValueId>,
    build: impl FnOnce(&mut Builder) -> Option<ValueId>,
) -> Option<ValueId> {
    let Some(condition) = condition else { return build(builder) };
    if let Some(known) = constant_int(builder.body.value(condition)) {
        return if known == 0 { fallback } else { build(builder) };
    }
    let outer_block = builder.block;
    let [(then_region, then_block), (else_region, else_block)] = [(); 2].map(|()| builder.single_block_region());
    builder.block = then_block;
    let value = build(builder);
    builder.op(Scf::Yield).operands(value).build();
    builder.block = else_block;
    builder.op(Scf::Yield).operands(fallback).build();
    builder.block = outer_block;
    let ty = fallback.map(|fallback| builder.ty(fallback).clone());
    let branch = builder.op(Scf::If).operand(condition).regions([then_region, else_region]).results(ty).build();
    builder.body.op(branch).results().next().map(|result| result.id)
}
