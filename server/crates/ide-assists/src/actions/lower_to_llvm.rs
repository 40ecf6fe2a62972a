//! Lowers functions and globals to the `llvm` dialect.
//! A call to a function that stays a `func.func` stays a `func.call`.
//!
//! ```text
//! func.func @f(%n: index) { … }    ->    llvm.func @f(%n: i64) { … }
//! ```

use mlir_lens_analysis::referenced_symbols;
use mlir_lens_dialects::{Builtin, Func, MemRef};
use mlir_lens_ide_db::{Member, ScopeSymbols, TextEdit};
use mlir_lens_ide_diagnostics::{Settings, Target};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Op, Trait};
use mlir_lens_lower_llvm::{RuntimeFunction, TargetInfo, lower_in_place, runtime_calls};
use rustc_hash::FxHashSet;

use super::in_place::Rewrite;
use super::lower_many::{Route, is_source};
use super::selection::{can_lower_in_place, in_text_order, symbol_around, symbol_users, users_can_follow};
use super::{ActionKind, Cursor, Offer};

pub(super) static ROUTE: Route = Route {
    name: "the LLVM dialect",
    prefix: "llvm.",
    can_lower: |(item, op), settings| can_lower_in_place(item, op, Target::Llvm, settings),
    can_follow,
    lower: lower_scope,
};

pub(super) fn offer_for_symbol(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (owner, name) = symbol_around(op).filter(|&(owner, _)| is_source(owner))?;
    let edits = move || lower_scope(vec![(item, owner)], settings);
    let title = format!("Lower {} to the LLVM dialect", symbol(name));
    let applies =
        can_lower_in_place(item, owner, Target::Llvm, settings) && users_can_follow(item, &[name], "llvm.", can_follow);
    applies.then_some(Offer::new(title, ActionKind::QuickFix, edits))
}

fn can_follow(user: Op<'_>) -> bool {
    user.is(MemRef::GetGlobal) || matches!(user.kind(), Some(Func::Call | Func::Constant))
}

/// The names of `pending`, of the globals that they use, and of the module's own `malloc` and the like, which only an
/// `llvm.func` can be to an `llvm.call`.
fn lowered_with<'a>(
    symbols: ScopeSymbols<'a>,
    mut pending: Vec<Member<'a>>,
    settings: &Settings,
) -> FxHashSet<&'a str> {
    let mut lowered = FxHashSet::default();
    while let Some((_, op)) = pending.pop() {
        if op.symbol_name().is_some_and(|name| lowered.insert(name)) {
            let used = referenced_symbols(op).into_iter().filter_map(|name| symbols.find(name));
            pending.extend(used.filter(|(_, op)| op.is(MemRef::Global)));
            let called = runtime_calls(op, &symbols, &settings.llvm).into_iter();
            pending.extend(called.filter_map(|it| symbols.find(&it.name)).filter(|(_, op)| op.is(Func::Func)));
        }
    }
    lowered
}

fn lower_scope(roots: Vec<Member<'_>>, settings: &Settings) -> Option<Vec<TextEdit>> {
    let home = roots.first()?.0;
    let symbols = home.symbols();
    let (lowered, target_info) = (lowered_with(symbols, roots, settings), TargetInfo::new(&settings.llvm, &symbols));
    let selects = |op: Op<'_>| match op.kind() {
        Some(Func::Call) => lowered.contains(op.text("callee")),
        Some(Func::Constant) => lowered.contains(op.text("value")),
        _ => true,
    };
    let mut rewrite = Rewrite::<RuntimeFunction>::default();
    for item in home.siblings() {
        let selected = symbol_users(item, &|name| lowered.contains(name), "llvm.", can_follow)?;
        let selected = with_boundary_casts(selected, &target_info);
        if !selected.is_empty() {
            rewrite.replace(item, &selected, |is_used| {
                lower_in_place(&selected, &symbols, &settings.llvm, &selects, is_used).ok()
            })?;
        }
    }
    Some(rewrite.finish(home))
}

/// `ops`, and the casts that an earlier action left around them, which vanish now that both sides are lowered.
fn with_boundary_casts<'a>(mut ops: Vec<Op<'a>>, target_info: &TargetInfo) -> Vec<Op<'a>> {
    let is_boundary = |op: &Op<'_>| {
        op.is(Builtin::UnrealizedConversionCast)
            && (op.operands().len(), op.results().len()) == (1, 1)
            && target_info.convert(op.operand(0).ty()) == target_info.convert(op.result().ty())
    };
    let Some(inner) = ops.iter().copied().find(|op| !op.has_trait(Trait::Symbol)) else { return ops };
    let results: FxHashSet<_> = ops.iter().flat_map(|op| op.results()).map(|result| result.id).collect();
    let operands = ops.iter().flat_map(|op| op.operands());
    let mut casts: Vec<_> = operands.filter_map(|operand| operand.defining_op()).filter(is_boundary).collect();
    for outermost in inner.body.ops() {
        outermost.walk(&mut |op| casts.extend((is_boundary(&op) && results.contains(&op.operand(0).id)).then_some(op)));
    }
    ops.append(&mut casts);
    in_text_order(ops)
}
