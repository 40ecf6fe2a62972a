//! Loads and stores of lanes, and the ops on memrefs of vectors.

use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_ir::affine::AffineExpr;
use mlir_lens_ir::{Attr, Builder, Op, Shaped, Type, Value, ValueId};
use mlir_lens_transforms::StageError;

use super::emit::{build_binary, build_comparison, build_guarded, build_index, build_with_amount, get_lanes};
use super::types::count_lanes;
use super::{Scalarizer, create_unsupported_error};

/// The lanes that a load or a store moves.
struct Access {
    base: ValueId,
    /// The indices of the first lane.
    indices: Vec<ValueId>,
    /// The dimension of `base` that the lanes run along. Without one, there is a single lane.
    lane_dim: Option<usize>,
    lane_count: usize,
    mask: Option<Vec<ValueId>>,
    /// The size of `lane_dim`, if lanes may be out of bounds.
    bound: Option<ValueId>,
}

impl Access {
    /// An access to one whole element of `base`, which is a memref of vectors.
    fn for_element(scalarizer: &mut Scalarizer, op: Op<'_>, base: Value<'_>) -> Self {
        let mut indices = scalarizer.lookup_values(op.group("indices"));
        let lane_dim = Some(indices.len());
        indices.push(build_index(&mut scalarizer.builder, 0));
        let lane_count = count_lanes(base.ty().element()).unwrap_or(1);
        Self { base: scalarizer.lookup_value(base), indices, lane_dim, lane_count, mask: None, bound: None }
    }

    /// The indices of `lane`, and the condition under which it is accessed.
    fn locate_lane(&self, builder: &mut Builder, lane: usize) -> (Vec<ValueId>, Option<ValueId>) {
        let (mut indices, mut condition) =
            (self.indices.clone(), self.mask.as_ref().map(|mask| mask[lane % mask.len()]));
        if let Some(dim) = self.lane_dim {
            indices[dim] = match builder.body.value(indices[dim]).constant().and_then(Attr::as_int) {
                Some(first @ 0..) => build_index(builder, first as usize + lane),
                _ => build_with_amount(builder, Arith::Addi, indices[dim], lane),
            };
            if let Some(bound) = self.bound {
                let is_in_bounds = build_comparison(builder, "slt", indices[dim], bound);
                condition =
                    Some(condition.map_or(is_in_bounds, |it| build_binary(builder, Arith::Andi, it, is_in_bounds)));
            }
        }
        (indices, condition)
    }

    /// `fallback` has the values of the lanes that are skipped: one for each, or one for all.
    fn load_lanes(&self, builder: &mut Builder, fallback: &[ValueId]) -> Vec<ValueId> {
        let element = builder.ty(self.base).element().clone();
        let load_lane = |lane: usize| {
            let (indices, condition) = self.locate_lane(builder, lane);
            build_guarded(builder, condition, fallback.get(lane).or(fallback.first()).copied(), |builder| {
                Some(builder.op(MemRef::Load).operand(self.base).operands(indices).value(element.clone()))
            })
        };
        (0..self.lane_count).filter_map(load_lane).collect()
    }

    fn store_lanes(&self, builder: &mut Builder, values: &[ValueId]) {
        for (lane, &value) in values.iter().enumerate() {
            let (indices, condition) = self.locate_lane(builder, lane);
            build_guarded(builder, condition, None, |builder| {
                builder.op(MemRef::Store).operand(value).operand(self.base).operands(indices).build();
                None
            });
        }
    }
}

/// The operand `group` of `op`, if ops of its kind have one and it is given.
fn find_operand<'a>(op: Op<'a>, group: &str) -> Option<Value<'a>> {
    op.definition()?.operands.iter().position(|it| it.name == group).and_then(|index| op.group_at(index).next())
}

fn plan_access(scalarizer: &mut Scalarizer, op: Op<'_>, vector: &Type) -> Result<Access, StageError> {
    let base = find_operand(op, "base").ok_or_else(|| create_unsupported_error(op))?;
    let (stored, mask) = (base.ty().element(), find_operand(op, "mask"));
    if stored == vector && mask.is_none() {
        return Ok(Access::for_element(scalarizer, op, base));
    }
    if stored != vector.element() {
        let error = StageError::new(op, format!("it takes elements of type {stored} for a {vector}"));
        return Err(error.with_help("transfer the memref's own element type, and convert with vector.bitcast"));
    }
    let (base, indices) = (scalarizer.lookup_value(base), scalarizer.lookup_values(op.group("indices")));
    let lane_dim = match op.map("permutation_map").map(|map| map.results.first()) {
        None => indices.len().checked_sub(1),
        Some(Some(AffineExpr::Dim(dim))) => Some(*dim as usize),
        Some(_) => None,
    };
    let may_exceed = op.has("permutation_map") && op.array("in_bounds").first() != Some(&Attr::Bool(true));
    let bound = lane_dim.filter(|_| may_exceed).map(|dim| {
        let dim = build_index(&mut scalarizer.builder, dim);
        scalarizer.builder.op(MemRef::Dim).operands([base, dim]).value(Type::Index)
    });
    let (lane_count, mask) = (lane_dim.and(count_lanes(vector)).unwrap_or(1), mask.map(|it| get_lanes(scalarizer, it)));
    Ok(Access { base, indices, lane_dim, lane_count, mask, bound })
}

/// A load, a store or a transfer of the `vector` dialect.
pub(super) fn rewrite_access(scalarizer: &mut Scalarizer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    if let Some(source) = find_operand(op, "valueToStore") {
        let (access, values) = (plan_access(scalarizer, op, source.ty())?, get_lanes(scalarizer, source));
        access.store_lanes(&mut scalarizer.builder, &values);
        return Ok(vec![]);
    }
    let access = plan_access(scalarizer, op, op.result().ty())?;
    let fallback = find_operand(op, "pass_thru").or_else(|| find_operand(op, "padding"));
    let fallback = fallback.map(|source| get_lanes(scalarizer, source)).unwrap_or_default();
    let lanes = access.load_lanes(&mut scalarizer.builder, &fallback);
    Ok(lanes.into_iter().cycle().take(count_lanes(op.result().ty()).unwrap_or(1)).collect())
}

pub(super) fn rewrite_memref_op(
    scalarizer: &mut Scalarizer,
    op: Op<'_>,
    kind: MemRef,
) -> Result<Vec<ValueId>, StageError> {
    use MemRef::*;
    match kind {
        Load => Ok(Access::for_element(scalarizer, op, op.operand(0)).load_lanes(&mut scalarizer.builder, &[])),
        Store => {
            let values = get_lanes(scalarizer, op.operand(0));
            Access::for_element(scalarizer, op, op.operand(1)).store_lanes(&mut scalarizer.builder, &values);
            Ok(vec![])
        }
        Rank => Ok(vec![build_index(&mut scalarizer.builder, op.operand(0).ty().as_memref().map_or(0, Shaped::rank))]),
        Global if !matches!(op.attrs().get("initial_value"), None | Some(Attr::Unit)) => {
            Err(StageError::new(op, "its initial value has vectors as elements"))
        }
        Subview => {
            let lane_count = count_lanes(op.result().ty().element()).unwrap_or(1) as i64;
            let copy = scalarizer.copy_op(op);
            for (name, last) in [("static_offsets", 0), ("static_sizes", lane_count), ("static_strides", 1)] {
                let numbers = op.attrs().ints(name).iter().copied().chain([last]).collect();
                scalarizer.builder.body.set_attr(copy, name, Attr::Ints(64, numbers));
            }
            Ok(scalarizer.get_results(copy))
        }
        Alloc
        | Alloca
        | AllocaScope
        | AllocaScopeReturn
        | AssumeAlignment
        | Cast
        | Copy
        | Dealloc
        | Dim
        | DistinctObjects
        | ExtractAlignedPointerAsIndex
        | GetGlobal
        | Global
        | MemorySpaceCast
        | Prefetch
        | View => {
            let copy = scalarizer.copy_op(op);
            Ok(scalarizer.get_results(copy))
        }
        _ => Err(StageError::new(op, "C has it only for memrefs of scalars")
            .with_help("use a memref of scalars, with vector.load and vector.store")),
    }
}
