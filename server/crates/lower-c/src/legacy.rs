//! Upgrades the EmitC of MLIR 19 to 21: objects become lvalues, and expressions list their operands.

use std::convert::Infallible;

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Attr, Block, Body, Op, Type, Value, ValueId};
use mlir_lens_transforms::{Rewriter, Stage, apply_stage};
use rustc_hash::{FxHashMap, FxHashSet};

fn has_legacy_ops(root: Op<'_>) -> bool {
    let mut has_any = false;
    root.walk(&mut |op| has_any |= op.is_legacy_form());
    has_any
}

/// Returns `None` if `root` needs no upgrade.
pub(crate) fn upgrade_legacy_ops(root: Op<'_>) -> Option<Body> {
    has_legacy_ops(root).then(|| {
        let mut addressed = FxHashSet::default();
        root.walk(&mut |op| addressed.extend(takes_lvalue(op).then(|| op.operand(0).id)));
        apply_stage(Upgrade { addressed, lvalues: FxHashMap::default() }, root).body
    })
}

fn takes_lvalue(op: Op<'_>) -> bool {
    matches!(op.kind(), Some(EmitC::Assign | EmitC::Apply | EmitC::MemberOfPtr)) && op.is_legacy_form()
}

struct Upgrade {
    /// The source values that are the first operand of an op that [`takes_lvalue`].
    addressed: FxHashSet<ValueId>,
    /// The lvalue for each source value that names an object. Each other use of such a value reads the object.
    lvalues: FxHashMap<ValueId, ValueId>,
}

impl Stage for Upgrade {
    type Error = Infallible;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Infallible> {
        if op.block().ops().next() == Some(op) {
            op.block().arguments().for_each(|argument| declare_if_addressed(rewriter, argument));
        }
        match op.kind().filter(|_| op.is_legacy_form()) {
            Some(EmitC::Expression) => isolate_expression(rewriter, op),
            kind => copy_with_lvalues(rewriter, op, kind),
        }
        op.results().for_each(|result| declare_if_addressed(rewriter, result));
        Ok(())
    }
}

/// `legacy_kind` is the kind of `op` if it is in a legacy form.
fn copy_with_lvalues(rewriter: &mut Rewriter<Upgrade>, op: Op<'_>, legacy_kind: Option<EmitC>) {
    let object = takes_lvalue(op).then(|| rewriter.stage.lvalues.get(&op.operand(0).id).copied()).flatten();
    let read_operands = op.operands().skip(usize::from(object.is_some()));
    for operand in read_operands.clone() {
        if let Some(&lvalue) = rewriter.stage.lvalues.get(&operand.id) {
            let loaded = rewriter.builder.op(EmitC::Load).operand(lvalue).value(operand.ty().clone());
            rewriter.map_values([operand], &[loaded]);
        }
    }
    let Some(kind) = legacy_kind else {
        rewriter.copy_op(op);
        return;
    };
    let convert_type = |ty: &Type| if kind == EmitC::Apply { ty.clone() } else { Type::lvalue(ty.clone()) };
    let others = rewriter.lookup_values(read_operands);
    let copy = rewriter.builder.like(op).operands(object).operands(others);
    let copy = copy.results(op.result_types().map(convert_type)).build();
    let results = rewriter.get_results(copy);
    rewriter.map_values(op.results(), &results);
    if kind != EmitC::Apply {
        rewriter.stage.lvalues.extend(op.results().map(|result| result.id).zip(results));
    }
}

/// In MLIR 19 every value is a C variable. One whose address is taken gets a variable where it is defined.
fn declare_if_addressed(rewriter: &mut Rewriter<Upgrade>, source: Value<'_>) {
    if !rewriter.stage.addressed.contains(&source.id) || rewriter.stage.lvalues.contains_key(&source.id) {
        return;
    }
    let (value, ty) = (rewriter.lookup_value(source), Type::lvalue(source.ty().clone()));
    let variable = rewriter.builder.op(EmitC::Variable).attr("value", Attr::COpaque("".into())).value(ty);
    rewriter.builder.op(EmitC::Assign).operands([variable, value]).build();
    rewriter.stage.lvalues.insert(source.id, variable);
}

fn isolate_expression(rewriter: &mut Rewriter<Upgrade>, op: Op<'_>) {
    let inner_ops = || op.region(0).blocks().flat_map(Block::ops);
    let mut seen = FxHashSet::default();
    let is_captured = |operand: &Value<'_>| operand.block() != op.region(0).entry() && seen.insert(operand.id);
    let captured: Vec<_> = inner_ops().flat_map(Op::operands).filter(is_captured).collect();
    let (region, block) = rewriter.builder.single_block_region();
    let mut operands = vec![];
    for &source in &captured {
        let outer = rewriter.stage.lvalues.get(&source.id).copied().unwrap_or_else(|| rewriter.lookup_value(source));
        let argument = rewriter.builder.add_argument(block, rewriter.builder.ty(outer).clone());
        operands.push(outer);
        rebind_value(rewriter, source, argument);
    }
    let outer_block = std::mem::replace(&mut rewriter.builder.block, block);
    inner_ops().for_each(|inner| rewriter.rewrite(inner));
    rewriter.builder.block = outer_block;
    captured.iter().zip(&operands).for_each(|(&source, &outer)| rebind_value(rewriter, source, outer));
    rewriter.builder.set_location(op);
    let copy = rewriter.builder.like(op).operands(operands).region(region).value(op.result().ty().clone());
    rewriter.map_values(op.results(), &[copy]);
}

fn rebind_value(rewriter: &mut Rewriter<Upgrade>, source: Value<'_>, value: ValueId) {
    match rewriter.stage.lvalues.get_mut(&source.id) {
        Some(lvalue) => *lvalue = value,
        None => rewriter.map_values([source], &[value]),
    }
}
