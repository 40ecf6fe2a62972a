//! Rewrites the composite ops of `tensor`, and elementwise ops on tensors, as structured ops and slices.

mod construction;
mod elementwise;
pub(crate) mod emit;
mod indexing;

use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_ir::{Op, ValueId};
use mlir_lens_transforms::{Rewriter, Stage, StageContext, StageError, StageOutput, apply_stage};

struct DecomposeTensor;

type Decomposer = Rewriter<DecomposeTensor>;

/// Emits the ops that replace one op, and returns the values that replace its results.
type Decomposition = fn(&mut Decomposer, Op<'_>) -> Result<Vec<ValueId>, StageError>;

pub fn decompose_tensor_ops(root: Op<'_>, _context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let mut has_composite_op = false;
    root.walk(&mut |op| has_composite_op |= find_decomposition(op).is_some());
    // An op outside any function stays: its replacement would be several outermost ops.
    (has_composite_op && find_decomposition(root).is_none()).then(|| apply_stage(DecomposeTensor, root))
}

fn find_decomposition(op: Op<'_>) -> Option<Decomposition> {
    Some(match op.kind() {
        Some(Tensor::Splat) => construction::decompose_splat,
        Some(Tensor::Generate) => construction::decompose_generate,
        Some(Tensor::Pad) => construction::decompose_pad,
        Some(Tensor::Concat) => construction::decompose_concat,
        Some(Tensor::Gather) => indexing::decompose_gather,
        Some(Tensor::Scatter) => indexing::decompose_scatter,
        Some(Tensor::Bitcast) => elementwise::decompose_bitcast,
        _ if elementwise::is_elementwise_on_tensors(op) => elementwise::decompose_elementwise,
        _ => return None,
    })
}

impl Stage for DecomposeTensor {
    type Error = StageError;

    fn rewrite_op(rewriter: &mut Decomposer, op: Op<'_>) -> Result<(), StageError> {
        let Some(decompose) = find_decomposition(op) else {
            rewriter.copy_op(op);
            return Ok(());
        };
        if !op.operand_types().chain(op.result_types()).all(|ty| ty.as_shaped().is_none_or(|shape| shape.ranked)) {
            let error = StageError::new(op, "it has an unranked tensor");
            return Err(error.with_help("cast the tensor to a ranked type first, with `tensor.cast`"));
        }
        if op.operand_types().chain(op.result_types()).any(|ty| ty.is_opaque()) {
            return Err(StageError::new(op, "it has a type that is not a built-in tensor"));
        }
        let results = decompose(rewriter, op)?;
        rewriter.map_values(op.results(), &results);
        Ok(())
    }
}
