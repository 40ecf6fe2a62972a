//! The scalar computation of a structured op, whether it has a region or is named.

use mlir_lens_dialects::Arith;
use mlir_lens_dialects_tensor::linalg::get_scalar_type;
use mlir_lens_dialects_tensor::{Linalg, StructuredOp};
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Builder, Op, Trait, Type, Value, ValueId};
use mlir_lens_transforms::{Rewriter, Stage};
use rustc_hash::FxHashSet;

/// The inputs, then the outputs.
pub fn list_operands<'a>(structured: &StructuredOp<'a>) -> impl Iterator<Item = Value<'a>> {
    structured.inputs.iter().chain(&structured.outputs).copied()
}

/// A value of the scalar type of `operand` that nothing defines, for an argument that the body does not use.
pub fn create_placeholder(builder: &mut Builder, operand: Value<'_>) -> ValueId {
    let detached_block = builder.new_block("");
    builder.add_argument(detached_block, get_scalar_type(operand.ty()).clone())
}

/// For each operand, whether the body uses its scalar.
pub fn find_used_operands(structured: &StructuredOp<'_>) -> Vec<bool> {
    let mut used_values = FxHashSet::default();
    let mut add_uses = |op: Op<'_>| used_values.extend(op.operands().map(|operand| operand.id));
    let scalars: Vec<_> = if let Some(body) = structured.get_body() {
        body.ops().for_each(|op| op.walk(&mut add_uses));
        body.arguments().map(|argument| argument.id).collect()
    } else {
        let mut builder = Builder::default();
        let scalars: Vec<_> = list_operands(structured).map(|it| create_placeholder(&mut builder, it)).collect();
        let yielded = structured.build_named_body(&mut builder, &scalars);
        builder.body.ops().for_each(add_uses);
        used_values.extend(yielded);
        scalars
    };
    let is_used = |index| scalars.get(index).is_some_and(|scalar| used_values.contains(scalar));
    (0..structured.indexing_maps.len()).map(is_used).collect()
}

/// The operands that ops in the body load from. `None` if the body may have another effect.
pub fn list_body_reads<'a>(structured: &StructuredOp<'a>) -> Option<Vec<Value<'a>>> {
    let (mut reads, mut has_other_effect) = (vec![], false);
    let mut visit_op = |op: Op<'a>| {
        if op.is_load() {
            reads.extend(op.operands().filter(|operand| !operand.ty().is_signless_or_index()));
        } else {
            let is_control_flow = op.is_region_branch() || op.has_trait(Trait::Terminator);
            has_other_effect |= !(op.has_trait(Trait::Pure) || is_control_flow || op.is(Linalg::Index));
        }
    };
    structured.get_body().into_iter().flat_map(|body| body.ops()).for_each(|op| op.walk(&mut visit_op));
    (!has_other_effect).then_some(reads)
}

/// The loop that `expr` is the induction variable of.
pub fn get_loop_index(expr: &AffineExpr) -> Option<usize> {
    if let AffineExpr::Dim(dim) = expr { Some(*dim as usize) } else { None }
}

/// The loops that index `map`, in the order of its results, if each result is a constant or a loop of its own.
pub fn list_projected_loops(map: &AffineMap) -> Option<Vec<usize>> {
    let variable_results = map.results.iter().filter(|result| !matches!(result, AffineExpr::Const(_)));
    let loops: Vec<_> = variable_results.map(get_loop_index).collect::<Option<_>>()?;
    loops.iter().enumerate().all(|(position, index)| !loops[..position].contains(index)).then_some(loops)
}

pub fn emit_index_constant(builder: &mut Builder, number: i64) -> ValueId {
    builder.op(Arith::Constant).attr("value", Attr::index(number)).value(Type::Index)
}

/// Whether the name of `value` is more than a number.
pub fn has_descriptive_name(value: Value<'_>) -> bool {
    value.name().starts_with(|first: char| !first.is_ascii_digit())
}

/// Names `scalar` after the body's argument for the operand at `operand_index`, or else `fallback`.
pub fn name_scalar(
    builder: &mut Builder,
    scalar: ValueId,
    structured: &StructuredOp<'_>,
    operand_index: usize,
    fallback: &str,
) {
    match structured.get_body().and_then(|body| body.arguments().nth(operand_index)) {
        Some(argument) if has_descriptive_name(argument) => builder.name_after(scalar, argument),
        _ => builder.suggest_name(scalar, fallback),
    }
}

/// Emits the body for `scalars`, one for each operand, and returns what it yields. `get_index` gives the value of
/// `linalg.index` for a loop.
pub fn inline_body<S: Stage>(
    rewriter: &mut Rewriter<S>,
    structured: &StructuredOp<'_>,
    scalars: &[ValueId],
    mut get_index: impl FnMut(&mut Builder, usize) -> ValueId,
) -> Vec<ValueId> {
    rewriter.builder.set_location(structured.op);
    let Some(body) = structured.get_body() else { return structured.build_named_body(&mut rewriter.builder, scalars) };
    body.arguments().zip(scalars).for_each(|(argument, &scalar)| rewriter.substitute_value(argument, scalar));
    let mut yielded = vec![];
    for op in body.ops() {
        match op.kind() {
            Some(Linalg::Yield) => yielded = rewriter.lookup_values(op.operands()),
            Some(Linalg::Index) => {
                let index = get_index(&mut rewriter.builder, op.int("dim").unwrap_or_default() as usize);
                if has_descriptive_name(op.result()) {
                    rewriter.builder.name_after(index, op.result());
                }
                rewriter.substitute_value(op.result(), index);
            }
            _ => rewriter.rewrite(op),
        }
    }
    rewriter.builder.set_location(structured.op);
    yielded
}

/// `expr` with what `replace` gives for each loop in place of its induction variable.
pub fn replace_dims(expr: &AffineExpr, replace: &mut impl FnMut(usize) -> AffineExpr) -> AffineExpr {
    match expr {
        AffineExpr::Dim(dim) => replace(*dim as usize),
        AffineExpr::Binary(op, sides) => {
            AffineExpr::binary(*op, replace_dims(&sides.0, replace), replace_dims(&sides.1, replace))
        }
        leaf => leaf.clone(),
    }
}
