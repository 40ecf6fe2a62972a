//! Finds each `linalg.fill` that the nest of a later op can perform.

use mlir_lens_dialects::MemRef;
use mlir_lens_dialects_tensor::{Linalg, StructuredOp};
use mlir_lens_ir::affine::AffineExpr;
use mlir_lens_ir::{Block, Op, OpId, Trait, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::aliasing::AliasAnalysis;
use super::match_buffer_op;
use super::schedule::find_independent_loops;
use crate::structured_body::list_body_reads;

/// Bounds the alias queries for each op, which keeps the time linear.
const MAX_PENDING_FILLS: usize = 16;

#[derive(Default)]
pub struct MergedFills {
    /// By the consumer and the index of its output.
    by_output: FxHashMap<(OpId, usize), OpId>,
    merged: FxHashSet<OpId>,
}

impl MergedFills {
    pub fn new(root: Op<'_>, aliases: &AliasAnalysis) -> Self {
        let mut fills = Self::default();
        root.walk(&mut |op| op.regions().flat_map(|it| it.blocks()).for_each(|it| fills.visit_block(it, aliases)));
        fills
    }

    pub fn is_merged(&self, fill: Op<'_>) -> bool {
        self.merged.contains(&fill.id)
    }

    /// The fill that gives the initial value of the output of `consumer` at `output_index`.
    pub fn get_fill<'a>(&self, consumer: Op<'a>, output_index: usize) -> Option<Op<'a>> {
        self.by_output.get(&(consumer.id, output_index)).map(|&fill| consumer.body.op(fill))
    }

    fn visit_block(&mut self, block: Block<'_>, aliases: &AliasAnalysis) {
        // The fills whose buffers nothing has accessed since.
        let mut pending_fills: Vec<Op<'_>> = vec![];
        for op in block.ops() {
            if !pending_fills.is_empty() {
                let structured = match_buffer_op(op);
                if let Some(consumer) = structured.as_ref().filter(|_| !op.is(Linalg::Fill)) {
                    self.merge_fills(consumer, &pending_fills, aliases);
                }
                let accessed = list_accessed_buffers(op, structured.as_ref());
                pending_fills.retain(|fill| {
                    accessed.as_ref().is_some_and(|all| all.iter().all(|&it| aliases.are_distinct(fill.operand(1), it)))
                });
            }
            if is_mergeable_fill(op) {
                if pending_fills.len() == MAX_PENDING_FILLS {
                    pending_fills.remove(0);
                }
                pending_fills.push(op);
            }
        }
    }

    fn merge_fills(&mut self, consumer: &StructuredOp<'_>, pending_fills: &[Op<'_>], aliases: &AliasAnalysis) {
        for (index, output) in consumer.outputs.iter().enumerate() {
            if let Some(fill) = pending_fills.iter().find(|fill| fill.operand(1).id == output.id)
                && writes_every_element(consumer, index)
                && find_independent_loops(consumer, aliases).is_some()
            {
                self.by_output.insert((consumer.op.id, index), fill.id);
                self.merged.insert(fill.id);
            }
        }
    }
}

/// Whether `op` fills a memref with a value that needs no conversion.
fn is_mergeable_fill(op: Op<'_>) -> bool {
    op.is(Linalg::Fill)
        && op.operands().len() == 2
        && op.operand(1).ty().as_memref().is_some()
        && op.operand(0).ty() == op.operand(1).ty().element()
}

fn writes_every_element(consumer: &StructuredOp<'_>, output_index: usize) -> bool {
    let map = &consumer.indexing_maps[consumer.inputs.len() + output_index];
    consumer.outputs[output_index].ty().as_memref().is_some_and(|memref| {
        map.results.iter().zip(&memref.dims).all(|(result, &size)| size == 1 || matches!(result, AffineExpr::Dim(_)))
    })
}

/// The memrefs that `op` may read, write or free. `None` if it may access any memory.
fn list_accessed_buffers<'a>(op: Op<'a>, structured: Option<&StructuredOp<'a>>) -> Option<Vec<Value<'a>>> {
    let mut accessed = match structured {
        Some(structured) => list_body_reads(structured)?,
        None if op.regions().len() > 0 => return None,
        // `memref.reshape` reads its shape operand.
        None if op.has_trait(Trait::Pure) && !op.is(MemRef::Reshape) => return Some(vec![]),
        None if op.kind::<MemRef>().is_some() => vec![],
        None => return None,
    };
    accessed.extend(op.operands().filter(|operand| operand.ty().as_memref().is_some()));
    Some(accessed)
}
