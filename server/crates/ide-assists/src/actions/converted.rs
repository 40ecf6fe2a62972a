//! The document after some of its ops have become `llvm` ops, for a transform script to go on with.

use std::collections::BTreeMap;

use mlir_lens_dialects::{Cf, Func};
use mlir_lens_ide_db::{Diagnostic, Item, Member, Severity, Snapshot, edited, outermost, sorted};
use mlir_lens_ir::{Code, Op, Trait};
use mlir_lens_lower_llvm::{Options, RuntimeFunction, lower_in_place};
use rustc_hash::FxHashSet;

use super::in_place::Rewrite;
use super::placement::margin;

/// The text of `op`, as if it began in the first column.
pub(crate) fn unindented(op: Op<'_>) -> String {
    let text = op.body.text();
    text[op.span().range()].replace(&format!("\n{}", margin(text, op.span().start as usize)), "\n")
}

/// The document with `selected` converted. They are in the order of the text, and there is at least one.
pub(crate) fn converted(selected: &[Member<'_>], options: &Options) -> Result<Snapshot, Vec<Diagnostic>> {
    let (mut modules, mut refusals) = (BTreeMap::new(), vec![]);
    for group in selected.chunk_by(|a, b| a.0.id == b.0.id && outermost(a.1) == outermost(b.1)) {
        let (item, ops) = (group[0].0, group.iter().map(|&(_, op)| op).collect::<Vec<_>>());
        let (_, rewrite) = modules.entry(item.scope_id()).or_insert_with(|| (item, Rewrite::default()));
        refusals.extend(convert(rewrite, item, &ops, options));
    }
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let edits = sorted(modules.into_values().flat_map(|(home, rewrite)| rewrite.finish(home)).collect());
    Ok(edited(selected[0].0.snapshot, &edits))
}

/// Converts `ops`, which are all in one outermost op, or says why not.
fn convert<'a>(
    rewrite: &mut Rewrite<RuntimeFunction>,
    item: Item<'a>,
    ops: &[Op<'a>],
    options: &Options,
) -> Vec<Diagnostic> {
    let (selected, owner) = (ops.iter().map(|op| op.id).collect::<FxHashSet<_>>(), [outermost(ops[0])]);
    // The custom form of an unknown op cannot be printed again, so it stays, and the ops around it are replaced singly.
    let mut unknown = None;
    owner[0].walk(&mut |op| unknown = unknown.or(Some(op).filter(|&op| !op.is_lowerable() && !op.is_generic())));
    let returns_bare = options.bare_ptr || owner[0].has("llvm.bareptr");
    let stands_alone = |op: &&Op<'_>| match op.has_trait(Trait::Terminator) {
        true => op.is(Func::Return) && !(returns_bare && op.operand_types().any(|ty| ty.as_memref().is_some())),
        false => op.regions().len() == 0 && !op.is(Cf::Assert),
    };
    if let Some((unknown, blocked)) = unknown.zip(ops.iter().find(|op| !stands_alone(op))) {
        let message = format!(
            "the built-in engine cannot convert '{}' in a function with the unknown op '{}'",
            blocked.name(),
            unknown.name()
        );
        let refusal =
            unknown.error(message).with_code(Code::NoLowering).with_help("write the unknown op in generic form");
        return vec![Diagnostic::placed(item, &refusal)];
    }
    let replaced = if unknown.is_some() { ops } else { &owner };
    let mut refusals = vec![];
    rewrite.replace(item, replaced, |is_used| {
        let lowered = lower_in_place(replaced, &item.symbols(), options, &|op| selected.contains(&op.id), is_used);
        lowered.map_err(|found| refusals = found).ok()
    });
    refusals.iter().map(|found| Diagnostic { severity: Severity::Error, ..Diagnostic::placed(item, found) }).collect()
}
