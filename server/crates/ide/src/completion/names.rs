//! Blocks, symbols and aliases.

use mlir_lens_ide_db::{Scope, Site, defines_symbol, symbol_owner};
use mlir_lens_ir::attr::symbol;
use mlir_lens_syntax::index::{MentionKind, Role, widened};

use super::spot::has_in_order;
use super::{Completion, CompletionKind, Completions, MAX_NAMES, Spot, excerpt};

fn written(site: Site<'_>) -> &str {
    &site.text()[widened(&site.mention().range)]
}

/// The name, with the text that follows it as the detail.
fn described(site: Site<'_>, kind: CompletionKind) -> Completion {
    let detail = excerpt(site.text()[site.mention().range.end as usize..].trim_start_matches([' ', '=', ':']));
    let detail = Some(detail.trim_end_matches(':').to_owned()).filter(|it| !it.is_empty());
    Completion { detail, ..Completion::new(written(site), kind) }
}

pub(super) fn add_blocks(spot: &Spot<'_>, list: &mut Completions) {
    let opening = spot.index.braces[spot.within as usize].range.start as usize + 1;
    let targets = spot.site(0).list_all().filter(|&site| {
        let it = site.mention();
        // Nothing may branch to the entry block.
        let is_entry = || spot.text.get(opening..it.range.start as usize).is_some_and(|it| it.trim_start().is_empty());
        (it.kind, it.role, it.within) == (MentionKind::Block, Role::Definition, spot.within)
            && it.range.start as usize != spot.start
            && spot.admits(written(site))
            && !is_entry()
    });
    let targets = list.first(MAX_NAMES, targets);
    list.items.extend(targets.into_iter().map(|site| described(site, CompletionKind::Block)));
}

pub(super) fn add_aliases(spot: &Spot<'_>, sigil: char, list: &mut Completions) {
    let Some(item) = spot.item() else { return };
    let segments = item.chunk().alias_items.iter().map(|&id| spot.snapshot.layout().entries[id].segment);
    let earlier = segments.filter(|&segment| segment <= spot.segment || sigil == '#');
    let definitions = earlier.flat_map(|segment| Site::all_in(spot.snapshot, segment)).filter(|&site| {
        site.mention().role == Role::Definition
            && written(site).starts_with(sigil)
            && spot.admits(written(site))
            // Only a location may be used before it is defined.
            && (site.range().start < spot.base + spot.start || spot.text[..spot.start].ends_with("loc("))
    });
    let definitions = list.first(MAX_NAMES, definitions);
    list.items.extend(definitions.into_iter().map(|site| described(site, CompletionKind::Alias)));
}

pub(super) fn add_symbols(spot: &Spot<'_>, list: &mut Completions) {
    let Some(item) = spot.item() else { return };
    let typed = spot.typed()[1..].trim_start_matches('"');
    let (scope, mut found): (_, Vec<_>) = if spot.previous() == "::" {
        let qualifier = spot.text[..spot.start].trim_end().trim_end_matches(':').trim_end().len();
        let Some(table) = Site::find_symbol(spot.snapshot, spot.base + qualifier).and_then(Site::definition) else {
            return;
        };
        (table.item().and_then(|item| item.inner_scope()), members(table, symbol_owner(table)).collect())
    } else {
        (Some(item.scope()), spot.parents().flat_map(|op| members(spot.site(0), Some(op))).collect())
    };
    let is_wanted = |site: &Site<'_>| {
        has_in_order(site.name(), typed) && site.range().start != spot.base + spot.start && defines_symbol(*site)
    };
    found.retain(is_wanted);
    found.extend(list.first(MAX_NAMES, scope.into_iter().flat_map(|it| in_scope(spot, it, typed)).filter(is_wanted)));

    let user = spot.op.map_or("", |op| spot.name_of(op));
    let suits =
        [("call", "func"), ("launch", "module"), ("global", "global")].into_iter().find(|it| user.contains(it.0));
    let definer = |site: &Site<'_>| symbol_owner(*site).map(|op| site.index.ops[op as usize].clone());
    found
        .sort_by_key(|site| suits.zip(definer(site)).is_none_or(|(suits, op)| !op.name(site.text()).contains(suits.1)));
    list.items.extend(found.into_iter().map(|site| {
        let detail = definer(&site).map(|op| excerpt(&site.text()[widened(&op.range)]));
        Completion { detail, ..Completion::new(symbol(site.name()).to_string(), CompletionKind::Symbol) }
    }));
}

/// The symbols of the ops directly in `parent`, which is in the segment of `beside`.
fn members(beside: Site<'_>, parent: Option<u32>) -> impl Iterator<Item = Site<'_>> {
    let index = beside.index;
    let ops = index.symbol_ops.iter().filter(move |&&op| index.parent(op) == parent);
    ops.filter_map(move |&op| Some(Site { mention: index.ops[op as usize].symbol? as usize, ..beside }))
}

fn in_scope<'a>(spot: &Spot<'a>, scope: &'a Scope, typed: &'a str) -> impl Iterator<Item = Site<'a>> + use<'a> {
    let snapshot = spot.snapshot;
    let segments = scope.items.iter().map(move |&id| snapshot.layout().entries[id].segment);
    let likely =
        segments.filter(move |&it| snapshot.segment(it).symbol_candidates().any(|name| has_in_order(&name, typed)));
    likely.flat_map(move |segment| members(Site::in_symbol_index(snapshot, segment), None))
}
