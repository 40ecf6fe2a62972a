//! Lowers the functions and globals of a selection, a module or the whole file, to EmitC or to the `llvm` dialect.

use mlir_lens_dialects::{Builtin, Func, MemRef};
use mlir_lens_ide_db::{Item, Member, TextEdit, map_items};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::Op;
use mlir_lens_ir::attr::symbol;

use super::selection::symbol_users;
use super::{ActionKind, Cursor, Offer, lower_symbol, lower_to_llvm};

/// Listing looks at this much of a module or a file. Past it, the action leaves alone what cannot be lowered.
const CHECKED_BYTES: usize = 64 << 10;

/// How symbols reach one dialect.
pub(super) struct Route {
    /// As a title has it.
    pub name: &'static str,
    pub prefix: &'static str,
    pub can_lower: fn(Member<'_>, &Settings) -> bool,
    /// Whether an op that refers to a lowered symbol can be changed to suit.
    pub can_follow: fn(Op<'_>) -> bool,
    /// Lowers symbols of one scope.
    pub lower: for<'a> fn(Vec<Member<'a>>, &Settings) -> Option<Vec<TextEdit>>,
}

pub(super) fn offers(cursor: Cursor<'_>) -> Vec<Offer<'_>> {
    let offers = |route| [for_selection(cursor, route), for_module(cursor, route), for_file(cursor, route)];
    [&lower_symbol::ROUTE, &lower_to_llvm::ROUTE].into_iter().flat_map(offers).flatten().collect()
}

/// Offered if the selection reaches past the function in which it starts.
fn for_selection<'a>(cursor: Cursor<'a>, route: &'static Route) -> Option<Offer<'a>> {
    let Cursor { item, settings, selected: (_, end), .. } = cursor;
    let rest = (item.id..item.snapshot.items().len()).map(move |id| item.snapshot.item(id));
    let begins_inside = move |it: &Item<'_>| {
        it.start() < end && it.body().ops().next().is_none_or(|op| it.range(op.span()).start < end)
    };
    let items = rest.take_while(begins_inside);
    sources(items.clone()).nth(1)?;
    // Users outside the selection may be unable to follow.
    let offer = for_all("the selection", items, settings, route)?;
    if is_small(item) { offer.tried(item) } else { Some(offer) }
}

fn for_module<'a>(Cursor { item, op, settings, .. }: Cursor<'a>, route: &'static Route) -> Option<Offer<'a>> {
    let close = item.inner_scope().filter(|_| op.is(Builtin::Module))?.close?;
    let end = item.snapshot.segments().range(close).start;
    let inside = (item.id + 1..item.chunk().items.end).map(move |id| item.snapshot.item(id));
    let name = op.symbol_name().map_or("the module".into(), |name| format!("module {}", symbol(name)));
    for_all(&name, inside.take_while(move |inner| inner.start() < end), settings, route)
}

/// Offered on the header of a function that no module is around; in a large file, only on the first.
fn for_file<'a>(Cursor { item, op, settings, .. }: Cursor<'a>, route: &'static Route) -> Option<Offer<'a>> {
    let items = item.snapshot.items();
    let is_first = || items.clone().take(item.id).all(|earlier| earlier.segment().may_define_aliases());
    let is_small = is_small(item);
    let is_header = is_source(op) && op.parent().is_none() && item.scope().container.is_none();
    if !is_header || !(is_small || is_first()) || (is_small && sources(items.clone()).nth(1).is_none()) {
        return None;
    }
    for_all("the file", items, settings, route)
}

/// Whether listing can look at the whole file that `item` is in.
fn is_small(item: Item<'_>) -> bool {
    item.snapshot.item(item.snapshot.items().len() - 1).start() <= CHECKED_BYTES
}

fn for_all<'a>(
    what: &str,
    items: impl Iterator<Item = Item<'a>> + Clone + 'a,
    settings: &'a Settings,
    route: &'static Route,
) -> Option<Offer<'a>> {
    let (first, _) = sources(items.clone()).next()?;
    let is_checked = |item: &Item<'_>| item.start() <= first.start() + CHECKED_BYTES;
    let is_ready = |item: Item<'_>| {
        let is_lowered = |name: &str| item.symbols().find(name).is_some_and(|(_, op)| is_source(op));
        sources([item].into_iter()).all(|member| (route.can_lower)(member, settings))
            && symbol_users(item, &is_lowered, route.prefix, route.can_follow).is_some()
    };
    if !items.clone().take_while(is_checked).all(is_ready) {
        return None;
    }
    let is_costly = !items.clone().all(|item| is_checked(&item));
    let edits = move || lower_all(items.collect(), settings, route);
    Some(Offer { is_costly, ..Offer::new(format!("Lower {what} to {}", route.name), ActionKind::Rewrite, edits) })
}

pub(super) fn is_source(op: Op<'_>) -> bool {
    op.is(Func::Func) || op.is(MemRef::Global)
}

fn sources<'a>(items: impl Iterator<Item = Item<'a>>) -> impl Iterator<Item = Member<'a>> {
    items.flat_map(|item| item.lowerable_ops().filter(|&op| is_source(op)).map(move |op| (item, op)))
}

fn lower_all(items: Vec<Item<'_>>, settings: &Settings, route: &Route) -> Option<Vec<TextEdit>> {
    let can_lower = |&member: &Member<'_>| (route.can_lower)(member, settings);
    map_items(&items, |item| sources([item].into_iter()).all(|member| can_lower(&member)));
    let mut members: Vec<_> = sources(items.into_iter()).filter(can_lower).collect();
    members.sort_by_key(|(item, _)| item.scope_id());
    let scopes = members.chunk_by(|a, b| a.0.scope_id() == b.0.scope_id());
    Some(scopes.map(|roots| (route.lower)(roots.to_vec(), settings)).collect::<Option<Vec<_>>>()?.concat())
}
