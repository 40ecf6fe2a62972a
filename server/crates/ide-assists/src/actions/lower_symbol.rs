//! Lowers a function with the globals that it uses, or a global, and every op that refers to them.
//! A symbol is renamed if C cannot have its name, and declared first if it is used early.
//!
//! ```text
//! func.func @f(%m: memref<4xi32>) { … }    ->    emitc.func @f(%m: !emitc.array<4xi32>) { … }
//! ```

use std::collections::BTreeMap;

use mlir_lens_analysis::referenced_symbols;
use mlir_lens_dialects::{EmitC, Func, MemRef};
use mlir_lens_ide_db::{Item, Member, TextEdit, is_mentioned_indirectly};
use mlir_lens_ide_diagnostics::{Settings, Target};
use mlir_lens_ir::Op;
use mlir_lens_ir::attr::symbol;
use mlir_lens_lower_c::{can_lower_alone, looks_generated, name_in_place};
use rustc_hash::FxHashSet;

use super::in_place::{Rewrite, collect_punned_types};
use super::lower_many::Route;
use super::selection::{
    can_lower_in_place, is_boundary_cast, symbol_around, symbol_users, users_can_follow, with_dependent_uses,
};
use super::{ActionKind, Cursor, Offer};

pub(super) static ROUTE: Route = Route {
    name: "EmitC",
    prefix: "emitc.",
    can_lower: is_lowerable,
    can_follow,
    lower: |roots, settings| edits(&roots, settings),
};

fn is_lowerable((item, op): Member<'_>, settings: &Settings) -> bool {
    // In place, ops that stay would still have the types that `[c.types]` replaces, and only plain references follow
    // a new name.
    !settings.c.types.applies_to(op)
        && can_lower_in_place(item, op, Target::C, settings)
        && lowered_with(&[(item, op)])
            .iter()
            .all(|(name, it)| *name == it.new_name || !is_mentioned_indirectly(item, name))
}

pub(super) fn offer(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (owner, name) = symbol_around(op)?;
    let mut would_change = owner.is(Func::Func) || owner.is(MemRef::Global);
    if owner.is(EmitC::Func) {
        owner.walk(&mut |inner| would_change |= can_lower_alone(inner));
    }
    if !would_change || !is_lowerable((item, owner), settings) {
        return None;
    }
    let names: Vec<_> = lowered_with(&[(item, owner)]).into_keys().collect();
    if !users_can_follow(item, &names, "emitc.", can_follow) {
        return None;
    }
    let title = format!("Lower {} to EmitC", symbol(name));
    Some(Offer::new(title, ActionKind::QuickFix, move || edits(&[(item, owner)], settings)))
}

/// A symbol that becomes EmitC.
struct Lowered<'a> {
    home: Item<'a>,
    op: Op<'a>,
    new_name: String,
}

/// `roots`, the globals that they use, and the callees that their variables would hide unless they are renamed.
fn lowered_with<'a>(roots: &[Member<'a>]) -> BTreeMap<&'a str, Lowered<'a>> {
    let mut lowered = BTreeMap::<_, Lowered<'_>>::new();
    let mut pending: Vec<_> = roots.iter().filter_map(|&(home, op)| Some((op.symbol_name()?, home, op))).collect();
    let mut new_names = FxHashSet::default();
    while let Some((name, home, op)) = pending.pop() {
        if lowered.contains_key(name) {
            continue;
        }
        let is_taken = |name: &str| home.symbols().find(name).is_some() || new_names.contains(name);
        let renamed = op.kind::<EmitC>().is_none().then(|| name_in_place(op, is_taken)).flatten();
        new_names.extend(renamed.clone());
        lowered.insert(name, Lowered { home, op, new_name: renamed.unwrap_or_else(|| name.into()) });
        pending.extend(referenced_symbols(op).into_iter().filter_map(|name| {
            let (home, op) = home.symbols().find(name)?;
            let is_hidden = op.is(Func::Func) && has_body(op) && looks_generated(name);
            (op.is(MemRef::Global) || is_hidden).then_some((name, home, op))
        }));
    }
    lowered
}

fn can_follow(user: Op<'_>) -> bool {
    user.is(Func::Call) || user.is(MemRef::GetGlobal)
}

fn has_body(op: Op<'_>) -> bool {
    op.regions().any(|body| !body.is_empty())
}

fn edits(roots: &[Member<'_>], settings: &Settings) -> Option<Vec<TextEdit>> {
    let (home, lowered) = (roots.first()?.0, lowered_with(roots));
    let (mut rewrite, mut declared) = (Rewrite::default(), FxHashSet::default());
    let punned_types = collect_punned_types(home);
    for item in home.siblings() {
        let mut selected = symbol_users(item, &|name| lowered.contains_key(name), "emitc.", can_follow)?;
        let sources = selected.iter().flat_map(|op| op.operands()).filter_map(|operand| operand.defining_op());
        selected.extend(sources.filter(|it| is_boundary_cast(*it)).collect::<Vec<_>>());
        for (user, name) in selected.iter().flat_map(|&op| referenced_symbols(op).into_iter().map(move |it| (op, it))) {
            let is_later = |it: &&Lowered<'_>| (it.home.id, it.op.span().start) > (item.id, user.span().start);
            match lowered.get(name).filter(is_later).filter(|it| it.op.kind::<EmitC>().is_none()) {
                Some(later) if !has_body(later.op) => drop(rewrite.hoisted.insert(name.into())),
                Some(later) if declared.insert(name) => {
                    rewrite.declarations.push(format!("emitc.declare_func {}", symbol(&later.new_name)));
                }
                _ => {}
            }
        }
        if !selected.is_empty() {
            let get_new_name = |name: &str| Some(lowered.get(name)?.new_name.clone());
            rewrite.lower(item, &with_dependent_uses(selected), (settings, &punned_types), &get_new_name)?;
        }
    }
    Some(rewrite.finish(home))
}
