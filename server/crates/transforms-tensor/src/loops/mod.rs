//! Rewrites structured ops on memrefs as loops.
//!
//! An op whose outputs may overlap what it reads keeps its loop order, and loads and stores in each iteration. Any
//! other is reordered for contiguous access, which keeps the order of the operations on each output element.

mod aliasing;
mod fills;
mod nest;
mod schedule;

use mlir_lens_dialects_tensor::StructuredOp;
use mlir_lens_ir::{Op, Type};
use mlir_lens_transforms::{Rewriter, Stage, StageContext, StageError, StageOutput, apply_stage};

use self::aliasing::AliasAnalysis;
use self::fills::MergedFills;
use self::schedule::Schedule;
use crate::structured_body::list_operands;

pub fn lower_to_loops(root: Op<'_>, _context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let mut is_needed = false;
    root.walk(&mut |op| is_needed = is_needed || match_buffer_op(op).is_some());
    is_needed.then(|| {
        let aliases = AliasAnalysis::new(root);
        let fills = MergedFills::new(root, &aliases);
        apply_stage(LoopStage { aliases, fills }, root)
    })
}

/// `op` as a structured op, if it is one and has no tensor operand.
fn match_buffer_op(op: Op<'_>) -> Option<StructuredOp<'_>> {
    StructuredOp::of(op).filter(|structured| !list_operands(structured).any(|it| matches!(it.ty(), Type::Tensor(_))))
}

struct LoopStage {
    aliases: AliasAnalysis,
    fills: MergedFills,
}

impl Stage for LoopStage {
    type Error = StageError;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), StageError> {
        let Some(structured) = match_buffer_op(op) else {
            rewriter.copy_op(op);
            return Ok(());
        };
        let Self { aliases, fills } = &rewriter.stage;
        if fills.is_merged(op) {
            return Ok(());
        }
        let schedule = Schedule::new(&structured, aliases);
        let fills: Vec<_> = (0..structured.outputs.len()).map(|index| fills.get_fill(op, index)).collect();
        nest::emit_nest(rewriter, &structured, &schedule, &fills)
    }
}
