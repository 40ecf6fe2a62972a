//! Who calls whom. Any use of a function's name counts, so that launches and instances in any dialect do.

use std::ops::Range;

use mlir_lens_ide_db::{Site, Snapshot, defines_symbol, is_qualifier, symbol_owner};
use mlir_lens_syntax::index::MentionKind;
use rustc_hash::FxHashMap;

use super::outline::{Symbol, SymbolKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calls {
    /// The function at the other end.
    pub function: Symbol,
    /// Where the caller names the callee.
    pub ranges: Vec<Range<usize>>,
}

/// The function that is named at `offset`.
pub fn callable(snapshot: &Snapshot, offset: usize) -> Option<Symbol> {
    as_callable(symbol_at(snapshot, offset)?)
}

pub fn incoming_calls(snapshot: &Snapshot, offset: usize) -> Vec<Calls> {
    let Some(callee) = symbol_at(snapshot, offset) else { return vec![] };
    let uses = callee.mentions().into_iter().filter(|&site| site != callee && !is_qualifier(site));
    grouped(uses.filter_map(|site| Some((caller(site)?, site))), Symbol::of_op)
}

pub fn outgoing_calls(snapshot: &Snapshot, offset: usize) -> Vec<Calls> {
    let Some(function) = symbol_at(snapshot, offset) else { return vec![] };
    let Some(op) = symbol_owner(function).map(|op| &function.index.ops[op as usize]) else { return vec![] };
    let first = function.index.mentions.partition_point(|mention| mention.range.start < op.range.start);
    let inside = function.list_all().skip(first).take_while(|site| site.mention().range.start < op.range.end);
    let uses = inside.filter(|&site| site.mention().kind == MentionKind::Symbol && !is_qualifier(site));
    let calls = uses.filter_map(|site| Some((site.definition().filter(|&callee| callee != site)?, site)));
    grouped(calls.filter(|&(_, site)| caller(site) == Some(function)), as_callable)
}

fn symbol_at(snapshot: &Snapshot, offset: usize) -> Option<Site<'_>> {
    Site::find_symbol(snapshot, offset)?.definition()
}

/// In hardware dialects, modules instantiate each other.
fn as_callable(definition: Site<'_>) -> Option<Symbol> {
    let is_container = definition.item()?.inner_scope().is_some();
    Symbol::of_op(definition).filter(|symbol| symbol.kind != SymbolKind::Variable && !is_container)
}

/// The innermost function around `site`, or failing that the symbol whose own text has it.
fn caller(site: Site<'_>) -> Option<Site<'_>> {
    let index = site.index;
    let ops = index.ancestry(index.op_at(site.mention().range.start as usize)).map(|op| &index.ops[op as usize]);
    let named = ops.filter(|op| op.has_region || op.within == 0).filter_map(|op| op.symbol);
    named.map(|mention| Site { mention: mention as usize, ..site }).find(|&it| it != site && defines_symbol(it))
}

/// Pairs of a function and a call, by function, in the order of the first calls.
fn grouped<'a>(
    pairs: impl Iterator<Item = (Site<'a>, Site<'a>)>,
    describe: impl Fn(Site<'a>) -> Option<Symbol>,
) -> Vec<Calls> {
    let mut groups: FxHashMap<_, (Site<'a>, Vec<_>)> = FxHashMap::default();
    for (function, call) in pairs {
        groups.entry((function.segment, function.mention)).or_insert((function, vec![])).1.push(call.range());
    }
    let described = groups.into_values().filter_map(|(site, ranges)| Some(Calls { function: describe(site)?, ranges }));
    let mut calls: Vec<_> = described.collect();
    calls.sort_by_key(|calls| calls.ranges[0].start);
    calls
}
