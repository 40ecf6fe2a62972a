//! Rewrites the ops of `linalg` that are not one loop nest.

mod relayout;
mod softmax;

use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_dialects_tensor::linalg::get_operand_dims;
use mlir_lens_dialects_tensor::{Linalg, Tensor};
use mlir_lens_ir::{Builder, DYNAMIC, Op, Type, ValueId};
use mlir_lens_transforms::{Rewriter, Stage, StageContext, StageError, StageOutput, apply_stage};

use crate::structured_body::emit_index_constant;

struct Decomposition;

impl Stage for Decomposition {
    type Error = StageError;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), StageError> {
        let results = match op.kind() {
            Some(Linalg::Softmax) => softmax::decompose_softmax(rewriter, op)?,
            // MLIR's verifier accepts this.
            Some(Linalg::Pack | Linalg::Unpack) if op.operand(0).ty().element() != op.operand(1).ty().element() => {
                return Err(StageError::new(op, "its source and its destination have different element types"));
            }
            Some(Linalg::Pack) => relayout::decompose_pack(rewriter, op),
            Some(Linalg::Unpack) => relayout::decompose_unpack(rewriter, op),
            _ => {
                rewriter.copy_op(op);
                return Ok(());
            }
        };
        rewriter.map_values(op.results(), &results);
        Ok(())
    }
}

pub fn decompose_linalg_ops(op: Op<'_>, _context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let mut has_composite = false;
    op.walk(&mut |nested| {
        has_composite |= matches!(nested.kind(), Some(Linalg::Softmax | Linalg::Pack | Linalg::Unpack));
    });
    has_composite.then(|| apply_stage(Decomposition, op))
}

fn build_binary(builder: &mut Builder, kind: Arith, lhs: ValueId, rhs: ValueId) -> ValueId {
    let ty = builder.ty(lhs).clone();
    builder.op(kind).operand(lhs).operand(rhs).value(ty)
}

/// The size of the dimension `dim` of the tensor or memref `source`.
fn build_dim(builder: &mut Builder, source: ValueId, dim: usize) -> ValueId {
    let ty = builder.ty(source).clone();
    let size = get_operand_dims(&ty)[dim];
    if size != DYNAMIC {
        return emit_index_constant(builder, size);
    }
    let index = emit_index_constant(builder, dim as i64);
    let op = if ty.as_memref().is_some() { builder.op(MemRef::Dim) } else { builder.op(Tensor::Dim) };
    op.operand(source).operand(index).value(Type::Index)
}
