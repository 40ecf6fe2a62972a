//! Decomposes `splat`, `generate`, `pad` and `concat`.

use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Trait, ValueId};
use mlir_lens_transforms::StageError;

use super::Decomposer;
use super::emit::{MixedIndex, emit_empty, emit_fill, emit_generator, emit_insert_slice, emit_sizes, emit_sum};

/// A `tensor.empty` of the result type of `op`, whose operand `group` has the dynamic sizes.
fn emit_dest(rewriter: &mut Decomposer, op: Op<'_>, group: &str) -> ValueId {
    let sizes = rewriter.lookup_values(op.group(group));
    rewriter.builder.op(Tensor::Empty).operands(sizes).value(op.result().ty().clone())
}

/// Sets each element of `dest` to what the region of `op` yields for its indices.
fn fill_from_region(rewriter: &mut Decomposer, op: Op<'_>, dest: ValueId) -> Result<ValueId, StageError> {
    let Some(terminator) = op.region(0).terminator().filter(|terminator| terminator.is(Tensor::Yield)) else {
        return Err(StageError::new(op, "its region does not end with 'tensor.yield'"));
    };
    let (block, yielded) = (terminator.block(), terminator.operand(0));
    let mut body_ops = block.ops().take(block.ops().len() - 1);
    let inline_body = {
        let body_ops = body_ops.clone();
        move |rewriter: &mut Decomposer| {
            body_ops.for_each(|inner| rewriter.rewrite(inner));
            rewriter.builder.set_location(op);
            rewriter.lookup_value(yielded)
        }
    };
    let yields_index = block.arguments().any(|argument| argument.id == yielded.id);
    if !yields_index && body_ops.all(|inner| inner.has_trait(Trait::Constant)) {
        let scalar = inline_body(rewriter);
        return Ok(emit_fill(&mut rewriter.builder, scalar, dest));
    }
    Ok(emit_generator(rewriter, op, dest, |rewriter, indices| {
        rewriter.map_values(block.arguments(), indices);
        inline_body(rewriter)
    }))
}

pub fn decompose_splat(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let (scalar, dest) = (rewriter.lookup_value(op.operand(0)), emit_dest(rewriter, op, "dynamicSizes"));
    Ok(vec![emit_fill(&mut rewriter.builder, scalar, dest)])
}

pub fn decompose_generate(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let dest = emit_dest(rewriter, op, "dynamicExtents");
    Ok(vec![fill_from_region(rewriter, op, dest)?])
}

pub fn decompose_pad(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let (source, ty) = (rewriter.lookup_value(op.operand(0)), op.result().ty());
    if op.operand(0).ty().element() != ty.element() {
        return Err(StageError::new(op, "its source and its result have different element types"));
    }
    let [low, high] = [("low", "static_low"), ("high", "static_high")].map(|(group, numbers)| {
        let entries = op.mixed(group, numbers).into_iter();
        entries.map(|entry| entry.map_err(|value| rewriter.lookup_value(value))).collect::<Vec<MixedIndex>>()
    });
    if low.iter().chain(&high).any(|amount| amount.is_ok_and(|amount| amount < 0)) {
        let error = StageError::new(op, "it has a negative padding amount");
        return Err(error.with_help("remove elements with `tensor.extract_slice`"));
    }
    let builder = &mut rewriter.builder;
    let source_sizes = emit_sizes(builder, source);
    let stated_sizes = ty.as_shaped().into_iter().flat_map(|shape| &shape.dims);
    let emit_padded_size = |(&stated, ((&size, &low), &high)): (&i64, ((&MixedIndex, &MixedIndex), &MixedIndex))| {
        if stated != DYNAMIC {
            return Ok(stated);
        }
        let padding = emit_sum(builder, low, high);
        emit_sum(builder, size, padding)
    };
    let sizes: Vec<_> = stated_sizes.zip(source_sizes.iter().zip(&low).zip(&high)).map(emit_padded_size).collect();
    let dest = emit_empty(builder, ty, &sizes);
    let filled = fill_from_region(rewriter, op, dest)?;
    Ok(vec![emit_insert_slice(&mut rewriter.builder, [source, filled], &low, &source_sizes)])
}

pub fn decompose_concat(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let inputs = rewriter.lookup_values(op.operands());
    let (builder, dim) = (&mut rewriter.builder, op.get("dim").and_then(Attr::as_int).unwrap_or_default() as usize);
    let input_sizes: Vec<_> = inputs.iter().map(|&input| emit_sizes(builder, input)).collect();
    let mut result_sizes = input_sizes[0].clone();
    let mut starts = vec![Ok(0)];
    for sizes in &input_sizes[1..] {
        starts.push(result_sizes[dim]);
        result_sizes[dim] = emit_sum(builder, result_sizes[dim], sizes[dim]);
    }
    let mut result = emit_empty(builder, op.result().ty(), &result_sizes);
    let mut offsets = vec![Ok(0); result_sizes.len()];
    for ((&input, sizes), start) in inputs.iter().zip(&input_sizes).zip(starts) {
        offsets[dim] = start;
        if !sizes.contains(&Ok(0)) {
            result = emit_insert_slice(builder, [input, result], &offsets, sizes);
        }
    }
    Ok(vec![result])
}
