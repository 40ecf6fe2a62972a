//! Which op defines an `@name`. For an op that we do not know, its name and its place have to tell.

use mlir_lens_ir::Trait;
use mlir_lens_syntax::index::{MentionKind, OpOutline, Role, follows_sym_keyword};

use super::Site;
use crate::symbols::ScopeSymbols;

/// Parts of the names of ops that refer to the symbol after their name, and of those that define it.
const REFERRING: [&str; 11] =
    ["call", "launch", "get_", "address", "load", "store", "instance", "include", "invoke", "dispatch", "declare_func"];
const DEFINING: [&str; 6] = ["func", "module", "global", "Global", "selector", "executable.export"];

/// How surely an op defines its symbol, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Sure,
    Likely,
    /// Only if no other op does.
    Possible,
}

fn claim(site: Site<'_>, op: &OpOutline) -> Option<Claim> {
    let name = op.name(site.text());
    let has_part =
        |parts: &[&str]| parts.iter().any(|part| name.split_once('.').map_or(name, |(_, rest)| rest).contains(part));
    match site.snapshot.registry().op(name) {
        _ if site.mention().role == Role::SymbolName => Some(Claim::Sure),
        Some(definition) => definition.has(Trait::Symbol).then_some(Claim::Sure),
        None if follows_sym_keyword(site.text(), site.mention().range.start as usize) => Some(Claim::Sure),
        None if has_part(&REFERRING) && (op.has_results || !op.has_region) => None,
        None if op.has_region || has_part(&DEFINING) => Some(Claim::Likely),
        None => Some(Claim::Possible),
    }
}

/// The symbol of `op`, which is in the same segment as `site`, if the op may define it.
fn claimed<'a>(site: Site<'a>, op: &OpOutline) -> Option<(Claim, Site<'a>)> {
    let symbol = Site { mention: op.symbol? as usize, ..site };
    Some((claim(symbol, op)?, symbol))
}

/// Whether the symbol at `site` is being defined there.
pub fn defines_symbol(site: Site<'_>) -> bool {
    symbol_owner(site).is_some() && resolve_symbol(site) == Some(site)
}

/// The op that has `site` as its symbol.
pub fn symbol_owner(site: Site<'_>) -> Option<u32> {
    let index = site.index;
    let op = site.mention().op.or(index.braces[site.mention().within as usize].op)?;
    (index.ops[op as usize].symbol == Some(site.mention as u32)).then_some(op)
}

fn is_known_table(site: Site<'_>, op: u32) -> bool {
    let name = site.index.ops[op as usize].name(site.text());
    name == "module" || site.snapshot.registry().op(name).is_some_and(|definition| definition.has(Trait::SymbolTable))
}

/// The best claim to `name` among the ops directly in `table`, or in the segment of `site` if that is nothing.
fn among<'a>(site: Site<'a>, table: Option<u32>, name: &str) -> Option<(Claim, Site<'a>)> {
    let index = site.index;
    let named = index.ops_with_symbol(site.text(), table, name);
    named.filter_map(|op| claimed(site, op)).min_by_key(|(claim, _)| *claim)
}

fn in_module<'a>(symbols: ScopeSymbols<'a>, name: &str) -> Option<(Claim, Site<'a>)> {
    let (snapshot, items) = (symbols.snapshot, symbols.index().get(name)?);
    let claims = items
        .iter()
        .filter_map(|&id| among(Site::in_symbol_index(snapshot, snapshot.layout().entries[id].segment), None, name));
    claims.min_by_key(|(claim, _)| *claim)
}

/// What `name` means where `site` is.
pub fn find_visible_symbol<'a>(site: Site<'a>, name: &str) -> Option<Site<'a>> {
    let site = Site::find_symbol(site.snapshot, site.range().start)?;
    let index = site.index;
    let user = site.mention().op.or(index.braces[site.mention().within as usize].op);
    let mut best: Option<(Claim, Site<'a>)> = None;
    let mut weigh = |found: Option<(Claim, Site<'a>)>| {
        best = best.into_iter().chain(found).min_by_key(|(claim, _)| (*claim).max(Claim::Likely))
    };
    for table in index.ancestry(user).skip(1) {
        if site
            .snapshot
            .registry()
            .op(index.ops[table as usize].name(site.text()))
            .is_none_or(|definition| definition.has(Trait::SymbolTable))
        {
            weigh(among(site, Some(table), name));
        }
        if is_known_table(site, table) {
            return best.map(|(_, site)| site);
        }
    }
    weigh(in_module(site.item()?.symbols(), name));
    best.map(|(_, site)| site)
}

/// The symbol `name` inside the op that `table` is the symbol of.
fn inside<'a>(table: Site<'a>, name: &str) -> Option<Site<'a>> {
    let found = match table.item()?.inner_scope() {
        Some(scope) => in_module(ScopeSymbols { snapshot: table.snapshot, scope }, name),
        None => among(table, Some(symbol_owner(table)?), name),
    };
    found.map(|(_, site)| site)
}

/// The `@outer` of `@outer::@site`.
fn qualifier(site: Site<'_>) -> Option<Site<'_>> {
    let previous = Site { mention: site.mention.checked_sub(1)?, ..site };
    let between = &site.text()[previous.mention().range.end as usize..site.mention().range.start as usize];
    (previous.mention().kind == MentionKind::Symbol && between.trim() == "::").then_some(previous)
}

/// Whether `site` is the `@outer` of `@outer::@inner`.
pub fn is_qualifier(site: Site<'_>) -> bool {
    site.text()[site.mention().range.end as usize..].trim_start().starts_with("::")
}

pub fn resolve_symbol(site: Site<'_>) -> Option<Site<'_>> {
    // The index of `site` may lack other symbols.
    let site = Site::find_symbol(site.snapshot, site.range().start)?;
    let own_claim = symbol_owner(site).and_then(|op| claim(site, &site.index.ops[op as usize]));
    if own_claim == Some(Claim::Sure) {
        return Some(site);
    }
    let mut path: Vec<_> = std::iter::successors(Some(site), |&part| qualifier(part)).collect();
    let root = path.pop()?;
    path.into_iter().rev().try_fold(find_visible_symbol(root, root.name())?, |table, part| inside(table, part.name()))
}
