//! Lowers a kernel, a `gpu.module` or a plain function to a `spirv.module`. What something still refers to stays,
//! and the new module goes beside it.
//!
//! ```text
//! gpu.module @kernels { … }    ->    spirv.module @__spv__kernels Logical GLSL450 requires … { … }
//! ```

use mlir_lens_analysis::referenced_symbols;
use mlir_lens_dialects::Gpu;
use mlir_lens_ide_db::{Member, TextEdit, items_that_mention};
use mlir_lens_ide_diagnostics::{is_in_gpu_module, is_meant_for_spirv};
use mlir_lens_ir::attr::symbol;
use mlir_lens_lower_spirv::{Output, preview, program};
use rustc_hash::FxHashSet;

use super::placement::{line_above, margin, preserve_comments, with_line_ends_of};
use super::selection::symbol_around;
use super::{ActionKind, Cursor, Offer};

pub(super) fn offer_for_function(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (owner, name) = symbol_around(op).filter(|&(owner, _)| is_meant_for_spirv(item, owner, settings))?;
    let new_name = module_name(name);
    let (mut source, mut is_whole) = ((item, owner), true);
    if is_in_gpu_module(owner) {
        let module = item.containers().next()?;
        source = (module, module.body().ops().next()?);
        is_whole = item.scope().items.len() == 1 && item.body().ops().len() == 1;
    }
    if !has_room(source, &new_name) || !item.errors_in(owner).is_empty() || preview(owner, &item.symbols()).is_err() {
        return None;
    }
    let edits = move || placed(&dialect_text(&[(item, owner)], Some(0))?, &new_name, source, is_whole);
    Some(Offer::new(format!("Lower {} to the SPIR-V dialect", symbol(name)), ActionKind::QuickFix, edits))
}

pub(super) fn offer_for_module(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (scope, name) = item.inner_scope().filter(|_| op.is(Gpu::Module)).zip(op.symbol_name())?;
    let inside = scope.items.iter().map(|&id| item.snapshot.item(id));
    let members: Vec<_> = inside.clone().flat_map(|inner| inner.lowerable_ops().map(move |op| (inner, op))).collect();
    let is_fit = |&(item, op): &Member<'_>| is_meant_for_spirv(item, op, settings) && item.errors_in(op).is_empty();
    if !has_room((item, op), &module_name(name)) || !members.iter().all(is_fit) {
        return None;
    }
    let text = dialect_text(&members, None)?;
    // What no function uses, and what is no function, is left out of the new module.
    let used: FxHashSet<_> = members.iter().flat_map(|&(_, op)| referenced_symbols(op)).collect();
    let made: FxHashSet<_> =
        text.split("spirv.func ").skip(1).filter_map(|rest| Some(rest.split_once('(')?.0)).collect();
    let is_carried = |name: &str| used.contains(name) || made.contains(&*symbol(name).to_string());
    let is_whole = inside.flat_map(|inner| inner.body().ops()).all(|op| op.symbol_name().is_some_and(is_carried));
    let edits = placed(&text, &module_name(name), (item, op), is_whole)?;
    let offer = Offer::checked(item, format!("Lower module {} to the SPIR-V dialect", symbol(name)), edits)?;
    Some(Offer { kind: ActionKind::Rewrite, ..offer })
}

/// As MLIR's own conversion names it.
fn module_name(source: &str) -> String {
    format!("__spv__{source}")
}

fn has_room((item, op): Member<'_>, new_name: &str) -> bool {
    let is_closed = item.inner_scope().is_none_or(|inner| inner.close.is_some());
    is_closed && item.errors_in(op).is_empty() && item.symbols().find(new_name).is_none()
}

/// `members` are in one scope.
fn dialect_text(members: &[Member<'_>], only: Option<usize>) -> Option<String> {
    let module_context = &members.first()?.0.symbols();
    let items = members.iter().map(|&(_, op)| mlir_lens_lower::Item { op, scope: 0, modules_ended: 0, module_context });
    String::from_utf8(program(&items.collect::<Vec<_>>(), only, Output::Dialect).ok()?).ok()
}

/// Puts the module in `text` above the source, or in its place if it stands for the whole and nothing refers to that.
fn placed(text: &str, name: &str, (item, op): Member<'_>, is_whole: bool) -> Option<Vec<TextEdit>> {
    let module = format!("spirv.module {} {}", symbol(name), text.split_once("spirv.module ")?.1);
    let (old_name, own_text) = (op.symbol_name()?, item.body().text());
    let is_used = items_that_mention(item, old_name).any(|other| other.id != item.id) || item.body().ops().len() > 1;
    if is_used || !is_whole {
        return Some(vec![line_above(item, op, module.lines().map(String::from))]);
    }
    let text = Vec::from_iter(module.lines()).join(&format!("\n{}", margin(own_text, op.span().start as usize)));
    let edit = TextEdit { range: item.range(op.span()), text: with_line_ends_of(item, text) };
    Some(vec![preserve_comments(item.snapshot, edit)])
}
