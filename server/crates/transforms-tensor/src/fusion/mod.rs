//! Fuses elementwise ops on tensors into the one op that reads their result.
//!
//! A tree of producers becomes one `linalg.generic` in a single step, so no body is copied twice.

mod plan;

use mlir_lens_analysis::Liveness;
use mlir_lens_dialects_tensor::linalg::{build_generic, get_scalar_type};
use mlir_lens_dialects_tensor::{Linalg, StructuredOp, Tensor};
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Builder, Op, Type, ValueId};
use mlir_lens_transforms::{Rewriter, Stage, StageContext, StageError, StageOutput, apply_stage};
use rustc_hash::FxHashSet;

use self::plan::FusionPlan;
use crate::structured_body::{
    create_placeholder, emit_index_constant, find_used_operands, has_descriptive_name, inline_body, name_scalar,
    replace_dims,
};

pub fn fuse_elementwise_ops(root: Op<'_>, _context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let plan = FusionPlan::new(root);
    if plan.producers.is_empty() && plan.repeated_fills.is_empty() {
        return None;
    }
    let mut output = apply_stage(plan, root);
    let mut builder = Builder::default();
    builder.body = output.body;
    remove_unused_destinations(&mut builder);
    output.body = builder.body;
    Some(output)
}

/// Removes the destinations of fused producers and the originals of repeated fills, unless they have other uses.
fn remove_unused_destinations(builder: &mut Builder) {
    let roots: Vec<_> = builder.body.ops().collect();
    let liveness = Liveness::new(&roots, |op| {
        let is_tensor_fill = op.is(Linalg::Fill) && op.results().len() == 1;
        !is_tensor_fill && !matches!(op.kind(), Some(Tensor::Empty | Tensor::Dim))
    });
    let (mut blocks, mut unused_ops) = (FxHashSet::default(), FxHashSet::default());
    for root in roots {
        root.walk(&mut |op| {
            if !liveness.is_live(op) {
                blocks.insert(op.block().id);
                unused_ops.insert(op.id);
            }
        });
    }
    blocks.into_iter().for_each(|block| builder.retain(block, |op| !unused_ops.contains(&op)));
}

impl Stage for FusionPlan {
    type Error = StageError;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), StageError> {
        if rewriter.stage.producers.contains(&op.id) {
            // The uses that remain need only the shape, which the destination has.
            let destinations = rewriter.lookup_values(op.operands().next_back());
            rewriter.substitute_value(op.result(), destinations[0]);
            return Ok(());
        }
        let mut shadowed = vec![];
        for fill in rewriter.stage.repeated_fills.remove(&op.id).unwrap_or_default() {
            let fill = op.body.op(fill);
            for original in [fill.operand(1).defining_op(), Some(fill)].into_iter().flatten() {
                shadowed.push((original.result(), rewriter.lookup_value(original.result())));
                rewriter.copy_op(original);
            }
        }
        match rewriter.stage.consumers.contains(&op.id).then(|| StructuredOp::of(op)).flatten() {
            Some(consumer) => emit_fused_op(rewriter, &consumer),
            None => _ = rewriter.copy_op(op),
        }
        // The copies may not dominate the later uses.
        shadowed.into_iter().rev().for_each(|(source, value)| rewriter.substitute_value(source, value));
        Ok(())
    }
}

fn emit_fused_op(rewriter: &mut Rewriter<FusionPlan>, consumer: &StructuredOp<'_>) {
    let (region, block) = rewriter.builder.single_block_region();
    let outer_block = std::mem::replace(&mut rewriter.builder.block, block);
    let loop_count = consumer.iterators.len() as u32;
    let indices: Vec<_> = (0..loop_count).map(AffineExpr::Dim).collect();
    let mut body = FusedBody { rewriter, loop_count, inputs: vec![], maps: vec![], arguments: vec![] };
    let mut scalars = body.emit_inputs(consumer, &indices);
    let FusedBody { inputs, mut maps, .. } = body;
    for &output in &consumer.outputs {
        let argument = rewriter.builder.add_argument(block, get_scalar_type(output.ty()).clone());
        name_scalar(&mut rewriter.builder, argument, consumer, scalars.len(), "");
        scalars.push(argument);
    }
    let yielded = inline_body(rewriter, consumer, &scalars, |builder, index| emit_index(builder, &indices[index]));
    rewriter.builder.op(Linalg::Yield).operands(yielded).build();
    rewriter.builder.block = outer_block;
    maps.extend_from_slice(&consumer.indexing_maps[consumer.inputs.len()..]);
    let outputs = rewriter.lookup_values(consumer.outputs.iter().copied());
    let fused = build_generic(&mut rewriter.builder, &inputs, &outputs, &maps, &consumer.iterators, region);
    rewriter.map_values(consumer.op.results(), &rewriter.get_results(fused));
}

/// The value of `index`, which is a loop of the fused op or a constant.
fn emit_index(builder: &mut Builder, index: &AffineExpr) -> ValueId {
    match *index {
        AffineExpr::Dim(dim) => {
            builder.op(Linalg::Index).attr("dim", Attr::int(dim.into(), Type::I64)).value(Type::Index)
        }
        _ => emit_index_constant(builder, index.evaluate(&|_| None).unwrap_or_default()),
    }
}

/// The body of a fused op while it is built. `inputs`, `maps` and `arguments` have one entry for each input.
struct FusedBody<'r> {
    rewriter: &'r mut Rewriter<FusionPlan>,
    loop_count: u32,
    inputs: Vec<ValueId>,
    maps: Vec<AffineMap>,
    arguments: Vec<ValueId>,
}

impl FusedBody<'_> {
    /// The scalar of each input of `structured`, whose loops have the values `indices`.
    fn emit_inputs(&mut self, structured: &StructuredOp<'_>, indices: &[AffineExpr]) -> Vec<ValueId> {
        let mut scalars = vec![];
        for (index, input) in structured.inputs.iter().enumerate() {
            let producer = input.defining_op().filter(|op| self.rewriter.stage.producers.contains(&op.id));
            let first_index = structured.inputs.iter().position(|other| other == input).unwrap_or(index);
            let map = self.compose_map(&structured.indexing_maps[index], indices);
            scalars.push(match producer.and_then(StructuredOp::of) {
                Some(_) if first_index < index => scalars[first_index],
                Some(producer) => self.emit_producer(&producer, &map.results),
                None => self.add_input(structured, index, map),
            });
        }
        scalars
    }

    /// Computes the element of the result of `producer` at `element_indices`.
    fn emit_producer(&mut self, producer: &StructuredOp<'_>, element_indices: &[AffineExpr]) -> ValueId {
        let output_index = producer.inputs.len();
        let output_map = &producer.indexing_maps[output_index];
        let mut indices = element_indices.to_vec();
        for (loop_index, index) in output_map.permutation().into_iter().flatten().zip(element_indices) {
            indices[loop_index] = index.clone();
        }
        let mut scalars = self.emit_inputs(producer, &indices);
        scalars.push(if find_used_operands(producer)[output_index] {
            self.add_input(producer, output_index, self.compose_map(output_map, &indices))
        } else {
            create_placeholder(&mut self.rewriter.builder, producer.outputs[0])
        });
        let get_index = |builder: &mut Builder, index: usize| emit_index(builder, &indices[index]);
        let element = inline_body(self.rewriter, producer, &scalars, get_index)[0];
        if has_descriptive_name(producer.op.result()) {
            self.rewriter.builder.suggest_name(element, producer.op.result().name());
        }
        element
    }

    fn compose_map(&self, map: &AffineMap, indices: &[AffineExpr]) -> AffineMap {
        let results = map.results.iter().map(|it| replace_dims(it, &mut |index| indices[index].clone())).collect();
        AffineMap { dims: self.loop_count, symbols: 0, results }
    }

    /// The block argument for the operand of `structured` at `operand_index`, accessed through `map`.
    fn add_input(&mut self, structured: &StructuredOp<'_>, operand_index: usize, map: AffineMap) -> ValueId {
        let operand = *structured.inputs.get(operand_index).unwrap_or(&structured.outputs[0]);
        let input = self.rewriter.lookup_value(operand);
        if let Some(index) = self.inputs.iter().zip(&self.maps).position(|existing| existing == (&input, &map)) {
            return self.arguments[index];
        }
        let builder = &mut self.rewriter.builder;
        let argument = builder.add_argument(builder.block, get_scalar_type(operand.ty()).clone());
        name_scalar(builder, argument, structured, operand_index, "");
        self.inputs.push(input);
        self.maps.push(map);
        self.arguments.push(argument);
        argument
    }
}
