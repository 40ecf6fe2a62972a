//! Writes a named `linalg` op as the `linalg.generic` that it stands for.
//!
//! ```text
//! linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)    ->    linalg.generic {…} ins(%x : f32) outs(%m : memref<4xf32>) { … }
//! ```

use mlir_lens_dialects_tensor::Linalg;
use mlir_lens_dialects_tensor::linalg::{StructuredOp, build_generic, get_scalar_type};
use mlir_lens_ide_db::outermost;
use mlir_lens_ir::{Builder, Op};
use mlir_lens_lower::discardable;
use mlir_lens_lower::in_place::Replacement;
use mlir_lens_lower_llvm::RuntimeFunction;

use super::in_place::Rewrite;
use super::{ActionKind, Cursor, Offer};

pub(super) fn offer(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let is_named = op.kind::<Linalg>().is_some() && op.regions().all(|region| region.is_empty());
    let structured = (is_named && item.errors_in(outermost(op)).is_empty()).then(|| StructuredOp::of(op))??;
    let edits = move || {
        let mut rewrite = Rewrite::<RuntimeFunction>::default();
        rewrite.replace(item, &[op], |_| Some(generalize(op, &structured)))?;
        Some(rewrite.finish(item))
    };
    Some(Offer::new(format!("Write {} as linalg.generic", op.name()), ActionKind::Rewrite, edits))
}

fn generalize<Need>(op: Op<'_>, structured: &StructuredOp<'_>) -> Replacement<Need> {
    let mut builder = Builder::derived_from(op.body);
    builder.set_location(op);
    let [inputs, outputs] = [&structured.inputs, &structured.outputs]
        .map(|values| values.iter().map(|&value| builder.outside(value)).collect::<Vec<_>>());
    let (region, block) = builder.single_block_region();
    let outer_block = std::mem::replace(&mut builder.block, block);
    let mut scalars = vec![];
    for (index, operand) in structured.inputs.iter().chain(&structured.outputs).enumerate() {
        scalars.push(builder.add_argument(block, get_scalar_type(operand.ty()).clone()));
        builder.suggest_name(scalars[index], if index < inputs.len() { "in" } else { "out" });
    }
    let yielded = structured.build_named_body(&mut builder, &scalars);
    builder.op(Linalg::Yield).operands(yielded).build();
    builder.block = outer_block;
    let generic =
        build_generic(&mut builder, &inputs, &outputs, &structured.indexing_maps, &structured.iterators, region);
    discardable(op).for_each(|(name, value)| builder.body.set_attr(generic, name, value.clone()));
    let results: Vec<_> = builder.body.op(generic).results().map(|result| result.id).collect();
    op.results().zip(&results).for_each(|(source, &result)| builder.name_after(result, source));
    let exported = op.results().map(|result| result.id).zip(results).collect();
    Replacement { body: builder.body, pieces: vec![vec![generic]], exported, prelude: vec![] }
}
