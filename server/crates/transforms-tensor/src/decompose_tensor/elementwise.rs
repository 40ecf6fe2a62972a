//! Decomposes the ops that apply a scalar op to each element.

use mlir_lens_dialects::{Arith, Builtin};
use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_ir::{Builder, Op, Trait, Type, ValueId};
use mlir_lens_transforms::StageError;

use super::Decomposer;
use super::emit::{emit_empty, emit_parallel_generic, emit_sizes};

/// An `arith.select` with a scalar condition is not one: it selects a whole tensor.
pub fn is_elementwise_on_tensors(op: Op<'_>) -> bool {
    op.has_trait(Trait::Elementwise)
        && op.operand_types().chain(op.result_types()).all(|ty| matches!(ty, Type::Tensor(_)))
        && op.is_lowerable()
}

/// Replaces `op` by a `linalg.generic` whose body `emit_scalar_op` emits, given one element of each operand.
fn map_elements(
    rewriter: &mut Decomposer,
    op: Op<'_>,
    emit_scalar_op: impl FnOnce(&mut Decomposer, &[ValueId]) -> Vec<ValueId>,
) -> Vec<ValueId> {
    let inputs = rewriter.lookup_values(op.operands());
    let sizes = emit_sizes(&mut rewriter.builder, inputs[0]);
    let outputs: Vec<_> = op.result_types().map(|ty| emit_empty(&mut rewriter.builder, ty, &sizes)).collect();
    emit_parallel_generic(rewriter, op, &inputs, &outputs, emit_scalar_op)
}

pub fn decompose_elementwise(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    Ok(map_elements(rewriter, op, |rewriter, elements| {
        let types = op.result_types().map(|ty| ty.element().clone());
        let scalar_op = rewriter.builder.like(op).operands(elements.iter().copied()).results(types).build();
        rewriter.get_results(scalar_op)
    }))
}

/// `arith.bitcast` takes only signless integers, so a signed or unsigned one converts through the signless type.
fn emit_scalar_bitcast(builder: &mut Builder, mut value: ValueId, target: &Type) -> ValueId {
    let remove_signedness = |ty: &Type| ty.width().filter(|_| ty.is_int()).map_or_else(|| ty.clone(), Type::int);
    for step in [remove_signedness(builder.ty(value)), remove_signedness(target), target.clone()] {
        let current = builder.ty(value);
        if *current != step {
            let changes_signedness = current.is_int() && step.is_int();
            let cast = if changes_signedness {
                builder.op(Builtin::UnrealizedConversionCast)
            } else {
                builder.op(Arith::Bitcast)
            };
            value = cast.operand(value).value(step);
        }
    }
    value
}

pub fn decompose_bitcast(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let ty = op.result().ty();
    if op.operand(0).ty().element() == ty.element() {
        let source = rewriter.lookup_value(op.operand(0));
        return Ok(vec![rewriter.builder.op(Tensor::Cast).operand(source).value(ty.clone())]);
    }
    Ok(map_elements(rewriter, op, |rewriter, elements| {
        vec![emit_scalar_bitcast(&mut rewriter.builder, elements[0], ty.element())]
    }))
}
