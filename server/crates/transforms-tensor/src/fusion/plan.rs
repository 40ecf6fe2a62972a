//! Decides which producers to fuse.

use mlir_lens_analysis::UseMap;
use mlir_lens_dialects_tensor::{Linalg, StructuredOp, Tensor};
use mlir_lens_ir::affine::AffineMap;
use mlir_lens_ir::{Op, OpId, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::structured_body::{
    find_used_operands, get_loop_index, list_body_reads, list_operands, list_projected_loops,
};

/// Bounds the size of a loop body, and how many inputs fusion keeps alive at once.
const MAX_FUSED_OPS: usize = 32;

#[derive(Default)]
pub struct FusionPlan {
    /// The ops that are computed in the body of their consumer.
    pub producers: FxHashSet<OpId>,
    /// The ops that compute at least one producer.
    pub consumers: FxHashSet<OpId>,
    /// The fills to repeat before an op that updates their result, which bufferization would otherwise have to copy.
    pub repeated_fills: FxHashMap<OpId, Vec<OpId>>,
}

/// An elementwise op, together with the producers that are fused into it.
struct Candidate {
    op_count: usize,
    /// For each dimension of the result, whether an input of the fused op gives its size.
    has_input_size: Vec<bool>,
}

impl FusionPlan {
    pub fn new(root: Op<'_>) -> Self {
        let mut ops = vec![];
        root.walk(&mut |op| ops.extend(StructuredOp::of(op).filter(has_dense_tensor_operands)));
        let mut plan = Self::default();
        if ops.len() < 2 {
            return plan;
        }
        let (uses, mut candidates) = (UseMap::new([root]), FxHashMap::default());
        for structured in &ops {
            plan.visit_op(structured, &uses, &mut candidates);
            let fills = list_shared_fills(structured, &uses);
            if !fills.is_empty() {
                plan.repeated_fills.insert(structured.op.id, fills);
            }
        }
        plan
    }

    fn visit_op<'a>(
        &mut self,
        consumer: &StructuredOp<'a>,
        uses: &UseMap<'a>,
        candidates: &mut FxHashMap<OpId, Candidate>,
    ) {
        let (input_maps, output_maps) = consumer.indexing_maps.split_at(consumer.inputs.len());
        let output_loops: Vec<_> = output_maps.iter().flat_map(|map| &map.results).filter_map(get_loop_index).collect();
        let (mut op_count, mut input_loops) = (1, vec![]);
        for (&input, map) in consumer.inputs.iter().zip(input_maps) {
            let loops = map.results.iter().map(get_loop_index);
            let producer = input.defining_op().filter(|producer| producer.block() == consumer.op.block());
            if producer.is_some_and(|producer| self.producers.contains(&producer.id)) {
                continue;
            }
            // Only the first consumer can be the only one, so each candidate is examined once.
            if let Some(producer) = producer
                && let Some(candidate) = candidates.remove(&producer.id)
                && op_count + candidate.op_count <= MAX_FUSED_OPS
                && let sized_loops = loops.clone().zip(candidate.has_input_size)
                && sized_loops
                    .clone()
                    .all(|(index, has_size)| has_size || index.is_none_or(|it| output_loops.contains(&it)))
                && reads_elements_once(consumer, map)
                && is_only_reader(consumer, input, map, uses)
            {
                op_count += candidate.op_count;
                input_loops.extend(sized_loops.filter_map(|(index, has_size)| index.filter(|_| has_size)));
                self.producers.insert(producer.id);
                self.consumers.insert(consumer.op.id);
            } else {
                input_loops.extend(loops.flatten());
            }
        }
        if let [output_map] = output_maps
            && let Some(loops) = output_map.permutation()
            && list_body_reads(consumer).is_some_and(|reads| reads.is_empty())
        {
            let has_input_size = loops.iter().map(|index| input_loops.contains(index)).collect();
            candidates.insert(consumer.op.id, Candidate { op_count, has_input_size });
        }
    }
}

/// The fills of a `tensor.empty` that `consumer` updates, and that have another use or are in another block.
fn list_shared_fills<'a>(consumer: &StructuredOp<'a>, uses: &UseMap<'a>) -> Vec<OpId> {
    let find_fill = |(index, output): (usize, &Value<'a>)| {
        let fill = output.defining_op().filter(|op| op.is(Linalg::Fill))?;
        let is_shared = uses.get_users(*output).len() > 1 || fill.block() != consumer.op.block();
        let has_empty_destination = fill.operand(1).defining_op()?.is(Tensor::Empty);
        (is_shared && has_empty_destination && consumer.reads_output(index)).then_some(fill.id)
    };
    consumer.outputs.iter().enumerate().filter_map(find_fill).collect()
}

fn has_dense_tensor_operands(structured: &StructuredOp<'_>) -> bool {
    structured.op.results().len() == structured.outputs.len()
        && list_operands(structured).all(|operand| match operand.ty() {
            Type::Tensor(tensor) => tensor.layout.is_none(),
            other => other.as_memref().is_none(),
        })
}

/// Whether `consumer` reads no element twice through `map`, so that fusion recomputes nothing.
fn reads_elements_once(consumer: &StructuredOp<'_>, map: &AffineMap) -> bool {
    list_projected_loops(map).is_some_and(|loops| {
        consumer.get_static_loop_sizes().iter().enumerate().all(|(index, &size)| size == 1 || loops.contains(&index))
    })
}

/// Whether the elements of `tensor` are read by `consumer` alone, and only through `map`. Other uses need its shape.
fn is_only_reader<'a>(consumer: &StructuredOp<'a>, tensor: Value<'a>, map: &AffineMap, uses: &UseMap<'a>) -> bool {
    uses.get_users(tensor).iter().all(|&user| {
        let Some(structured) = StructuredOp::of(user) else { return user.is(Tensor::Dim) };
        let is_used = find_used_operands(&structured);
        let operands = list_operands(&structured).zip(&structured.indexing_maps).enumerate();
        operands.filter(|(_, (operand, _))| *operand == tensor).all(|(index, (_, operand_map))| {
            if index < structured.inputs.len() {
                user == consumer.op && operand_map == map
            } else {
                !is_used[index] && operand_map.permutation().is_some()
            }
        })
    })
}
