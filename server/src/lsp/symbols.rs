//! The outline of a document, and the call hierarchy.
#![expect(deprecated, reason = "the protocol's symbols have a field that must still be filled in")]

use mlir_lens_ide as ide;
use tower_lsp_server::ls_types::*;

use super::convert::Lines;
use super::workspace::View;

/// Symbols that nest deeper are left out, since clients read the tree by recursion.
const MAX_DEPTH: usize = 32;

fn kind(symbol: &ide::Symbol) -> SymbolKind {
    match symbol.kind {
        ide::SymbolKind::Pass => SymbolKind::NAMESPACE,
        ide::SymbolKind::Module => SymbolKind::MODULE,
        ide::SymbolKind::Function => SymbolKind::FUNCTION,
        ide::SymbolKind::Variable => SymbolKind::VARIABLE,
        ide::SymbolKind::Type => SymbolKind::CLASS,
        ide::SymbolKind::Attribute => SymbolKind::CONSTANT,
    }
}

pub fn outline(view: &View) -> DocumentSymbolResponse {
    if !view.abilities.nests_symbols {
        return DocumentSymbolResponse::Flat(flat(&view.uri, &view.lines, &view.snapshot));
    }
    let (mut roots, mut depths) = (Vec::<DocumentSymbol>::new(), Vec::new());
    for (symbol, parent) in ide::document_symbols(&view.snapshot) {
        let depth = parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        let siblings =
            (0..depth).try_fold(&mut roots, |level, _| Some(level.last_mut()?.children.get_or_insert_default()));
        let Some(siblings) = siblings.filter(|_| depth < MAX_DEPTH) else { continue };
        siblings.push(DocumentSymbol {
            kind: kind(&symbol),
            range: view.lines.range(&symbol.range),
            selection_range: view.lines.range(&symbol.name_range),
            name: symbol.name,
            detail: symbol.op,
            tags: None,
            deprecated: None,
            children: None,
        });
    }
    DocumentSymbolResponse::Nested(roots)
}

pub fn flat(uri: &Uri, lines: &Lines, snapshot: &mlir_lens_ide_db::Snapshot) -> Vec<SymbolInformation> {
    let symbols = ide::document_symbols(snapshot);
    let information = |(symbol, parent): &(ide::Symbol, Option<usize>)| SymbolInformation {
        name: symbol.name.clone(),
        kind: kind(symbol),
        location: Location::new(uri.clone(), lines.range(&symbol.range)),
        container_name: parent.map(|parent| symbols[parent].0.name.clone()),
        tags: None,
        deprecated: None,
    };
    symbols.iter().map(information).collect()
}

fn item(view: &View, symbol: ide::Symbol) -> CallHierarchyItem {
    CallHierarchyItem {
        kind: kind(&symbol),
        uri: view.uri.clone(),
        range: view.lines.range(&symbol.range),
        selection_range: view.lines.range(&symbol.name_range),
        name: symbol.name,
        detail: symbol.op,
        tags: None,
        data: None,
    }
}

pub fn callable(view: &View, position: Position) -> Option<Vec<CallHierarchyItem>> {
    Some(vec![item(view, ide::callable(&view.snapshot, view.lines.offset(position))?)])
}

fn converted(view: &View, calls: Vec<ide::Calls>) -> impl Iterator<Item = (CallHierarchyItem, Vec<Range>)> {
    calls
        .into_iter()
        .map(|it| (item(view, it.function), it.ranges.iter().map(|range| view.lines.range(range)).collect()))
}

pub fn incoming_calls(view: &View, callee: &CallHierarchyItem) -> Vec<CallHierarchyIncomingCall> {
    let calls = ide::incoming_calls(&view.snapshot, view.lines.offset(callee.selection_range.start));
    converted(view, calls).map(|(from, from_ranges)| CallHierarchyIncomingCall { from, from_ranges }).collect()
}

pub fn outgoing_calls(view: &View, caller: &CallHierarchyItem) -> Vec<CallHierarchyOutgoingCall> {
    let calls = ide::outgoing_calls(&view.snapshot, view.lines.offset(caller.selection_range.start));
    converted(view, calls).map(|(to, from_ranges)| CallHierarchyOutgoingCall { to, from_ranges }).collect()
}
