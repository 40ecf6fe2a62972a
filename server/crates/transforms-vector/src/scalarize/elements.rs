//! The ops that compute, select and rearrange lanes. Each rule returns the lanes of all results.

use mlir_lens_dialects::{Arith, Math, Ub};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::combiner;
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, Builder, Op, Type, ValueId};
use mlir_lens_transforms::StageError;

use super::emit::{
    build_binary, build_cast, build_comparison, build_constant, build_index, build_with_amount, get_lanes,
};
use super::types::count_lanes;
use super::{Scalarizer, create_unsupported_error, memory};

fn count_result_lanes(op: Op<'_>) -> usize {
    op.result_types().next().and_then(count_lanes).unwrap_or(1)
}

pub(super) fn rewrite_constant(scalarizer: &mut Scalarizer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let (Some(Attr::Dense(dense)), Some(lane_count)) = (op.attrs().get("value"), count_lanes(op.result().ty())) else {
        return Err(StageError::new(op, "its value is not a dense vector of integers or floats that C has"));
    };
    let stored: Vec<_> = dense.stored().map(|element| build_constant(&mut scalarizer.builder, element)).collect();
    Ok(stored.into_iter().cycle().take(lane_count).collect())
}

pub(super) fn rewrite_elementwise(scalarizer: &mut Scalarizer, op: Op<'_>) -> Vec<ValueId> {
    let operands: Vec<_> = op.operands().map(|operand| get_lanes(scalarizer, operand)).collect();
    let types: Vec<_> = op.result_types().map(|ty| ty.element().clone()).collect();
    let mut results = vec![vec![]; types.len()];
    for lane in 0..count_result_lanes(op) {
        let inputs = operands.iter().map(|lanes| lanes[lane % lanes.len()]);
        let copy = if op.is(Vector::Fma) { scalarizer.builder.op(Math::Fma) } else { scalarizer.builder.like(op) };
        let copy = copy.operands(inputs).results(types.iter().cloned()).build();
        results.iter_mut().zip(scalarizer.get_results(copy)).for_each(|(lanes, value)| lanes.push(value));
    }
    results.concat()
}

pub(super) fn rewrite_vector_op(
    scalarizer: &mut Scalarizer,
    op: Op<'_>,
    kind: Vector,
) -> Result<Vec<ValueId>, StageError> {
    use Vector::*;
    if op.list_types().any(|ty| matches!(ty, Type::Vector(vector) if vector.rank() > 1)) {
        return Err(create_unsupported_error(op));
    }
    if let Load | Store | Maskedload | Maskedstore | TransferRead | TransferWrite = kind {
        return memory::rewrite_access(scalarizer, op);
    }
    let operands: Vec<_> = op.operands().map(|operand| get_lanes(scalarizer, operand)).collect();
    let (builder, lanes) = (&mut scalarizer.builder, 0..count_result_lanes(op));
    let position = op.attrs().ints("static_position").first();
    Ok(match kind {
        Fma => rewrite_elementwise(scalarizer, op),
        FromElements | ToElements | ShapeCast => operands.concat(),
        Broadcast => operands[0].iter().copied().cycle().take(lanes.len()).collect(),
        Extract | Insert if position.is_none() => operands[0].clone(),
        Extract if let [source, position] = &operands[..] => {
            let candidates = source.iter().enumerate().skip(1);
            vec![
                candidates.fold(source[0], |other, (lane, &value)| select_at(builder, position[0], lane, value, other)),
            ]
        }
        Insert if let [value, target, position] = &operands[..] => {
            lanes.map(|lane| select_at(builder, position[0], lane, value[0], target[lane])).collect()
        }
        Extract => pick_lanes(builder, op, &operands[0], op.attrs().ints("static_position")),
        Insert => lanes
            .map(|lane| if position == Some(&(lane as i64)) { operands[0][0] } else { operands[1][lane] })
            .collect(),
        Shuffle => pick_lanes(builder, op, &operands.concat(), op.attrs().ints("mask")),
        Reduction => vec![reduce_lanes(builder, op, &operands)?],
        Bitcast => regroup_bits(builder, op, &operands[0])?,
        Step => {
            let element = op.result().ty().element();
            lanes.map(|lane| build_constant(builder, Attr::int(lane as i64, element.clone()))).collect()
        }
        CreateMask => lanes
            .map(|lane| {
                let index = build_index(builder, lane);
                build_comparison(builder, "slt", index, operands[0][0])
            })
            .collect(),
        ConstantMask => {
            let bound = op.attrs().ints("mask_dim_sizes").first().copied().unwrap_or(0);
            lanes.map(|lane| build_constant(builder, Attr::Bool((lane as i64) < bound))).collect()
        }
        _ => return Err(create_unsupported_error(op)),
    })
}

/// `value` if the run-time `position` is `lane`, else `other`.
fn select_at(builder: &mut Builder, position: ValueId, lane: usize, value: ValueId, other: ValueId) -> ValueId {
    let index = build_index(builder, lane);
    let (is_selected, ty) = (build_comparison(builder, "eq", position, index), builder.ty(value).clone());
    builder.op(Arith::Select).operands([is_selected, value, other]).value(ty)
}

/// The `lanes` at `positions`, with poison for a position that is out of range.
fn pick_lanes(builder: &mut Builder, op: Op<'_>, lanes: &[ValueId], positions: &[i64]) -> Vec<ValueId> {
    let pick_lane = |&position: &i64| match usize::try_from(position).ok().and_then(|index| lanes.get(index)) {
        Some(&lane) => lane,
        None => builder.op(Ub::Poison).value(op.result().ty().element().clone()),
    };
    positions.iter().map(pick_lane).collect()
}

/// Combines the accumulator and then the lanes in order, as LLVM's ordered reductions do.
fn reduce_lanes(builder: &mut Builder, op: Op<'_>, operands: &[Vec<ValueId>]) -> Result<ValueId, StageError> {
    let ty = op.result().ty();
    let kind = combiner(op.keyword("kind"), ty.is_float()).ok_or_else(|| create_unsupported_error(op))?;
    let initial = match (operands.get(1), ty) {
        (Some(accumulator), _) => Some(accumulator[0]),
        // A sum starts at +0.0, so that of negative zeros is positive.
        (None, &Type::Float(float)) if kind == Arith::Addf => {
            Some(build_constant(builder, Attr::Float(Float { kind: float, bits: 0 })))
        }
        (None, _) => None,
    };
    let values = initial.into_iter().chain(operands[0].iter().copied());
    values.reduce(|left, right| build_binary(builder, kind, left, right)).ok_or_else(|| create_unsupported_error(op))
}

/// A `vector.bitcast`. Lane 0 holds the least significant bits, as on a little-endian target.
fn regroup_bits(builder: &mut Builder, op: Op<'_>, lanes: &[ValueId]) -> Result<Vec<ValueId>, StageError> {
    let (source, target) = (op.operand(0).ty().element(), op.result().ty().element());
    if source == target {
        return Ok(lanes.into());
    }
    let (Some(source_width), Some(target_width)) = (source.width(), target.width()) else {
        return Err(StageError::new(op, "the width of its elements depends on the target"));
    };
    let (source_integer, target_integer) = (Type::int(source_width), Type::int(target_width));
    let resize = if target_width < source_width { Arith::Trunci } else { Arith::Extui };
    let (source_width, target_width) = (source_width as usize, target_width as usize);
    let integers: Vec<_> =
        lanes.iter().map(|&lane| build_cast(builder, Arith::Bitcast, lane, &source_integer)).collect();
    let build_lane = |lane: usize| {
        let (start, mut bits) = (lane * target_width, None);
        let overlapping = integers.iter().enumerate().take((start + target_width).div_ceil(source_width));
        for (index, &integer) in overlapping.skip(start / source_width) {
            let part = build_with_amount(builder, Arith::Shrui, integer, start.saturating_sub(index * source_width));
            let part = build_cast(builder, resize, part, &target_integer);
            let part = build_with_amount(builder, Arith::Shli, part, (index * source_width).saturating_sub(start));
            bits = Some(bits.map_or(part, |low_bits| build_binary(builder, Arith::Ori, low_bits, part)));
        }
        Some(build_cast(builder, Arith::Bitcast, bits?, target))
    };
    (0..count_result_lanes(op)).map(build_lane).collect::<Option<_>>().ok_or_else(|| create_unsupported_error(op))
}
