//! The errors that no item shows by itself.

use mlir_lens_ir::{Code, Diagnostic as ItemDiagnostic, Span};

use crate::aliases::{AliasSite, AliasTable};
use crate::item::Item;
use crate::layout::{Chunk, Scope};
use crate::symbols::ScopeSymbols;
use crate::{Diagnostic, Note, Snapshot};

pub fn link(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for chunk in &snapshot.layout().chunks {
        check_alias_redefinitions(snapshot, chunk, &mut errors);
        errors.extend(too_deep(snapshot, chunk));
    }
    for scope in &snapshot.layout().scopes {
        check_container_closed(snapshot, scope, &mut errors);
        // Anything else that is found in scopes that are only a guess would follow from the brace.
        if !snapshot.layout().chunks[scope.chunk].is_unbalanced {
            check_nested_aliases(snapshot, scope, &mut errors);
            check_symbol_redefinitions(ScopeSymbols { snapshot, scope }, &mut errors);
            for item in scope.items.iter().map(|&id| snapshot.item(id)) {
                errors.extend(item.redefined_values(item.body()));
                errors.extend(item.use_errors().map(|found| Diagnostic::placed(item, &found)));
            }
        }
    }
    errors
}

fn make_error(item: Item<'_>, code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::placed(item, &ItemDiagnostic::error(code, span, message))
}

pub fn redefinition(message: String, again: (Item<'_>, Span), first: (Item<'_>, Span), note: &str) -> Diagnostic {
    let notes = vec![Note { range: first.0.range(first.1), message: note.into() }];
    Diagnostic { notes, ..make_error(again.0, Code::Redefined, again.1, message) }
}

fn check_alias_redefinitions(snapshot: &Snapshot, chunk: &Chunk, errors: &mut Vec<Diagnostic>) {
    let locate = |site: AliasSite| (snapshot.item(chunk.alias_items[site.position]), site.span);
    for again in &AliasTable::of(snapshot, chunk).redefinitions {
        let kind = if again.name.starts_with('!') { "type" } else { "attribute" };
        let message = format!("redefinition of {kind} alias id '{}'", &again.name[1..]);
        errors.push(redefinition(message, locate(again.site), locate(again.first), "previously defined here"));
    }
}

fn too_deep(snapshot: &Snapshot, chunk: &Chunk) -> Option<Diagnostic> {
    let container = snapshot.item(chunk.too_deep?);
    Some(Diagnostic::placed(container, &ItemDiagnostic::too_deep(opening_brace(container))))
}

fn opening_brace(container: Item<'_>) -> Span {
    let end = container.segment().text().len();
    Span::new(end - 1, end)
}

fn check_container_closed(snapshot: &Snapshot, scope: &Scope, errors: &mut Vec<Diagnostic>) {
    let Some(container) = scope.container.filter(|_| scope.close.is_none()).map(|id| snapshot.item(id)) else { return };
    // An item that lacks braces has taken the container's, and reports that itself.
    if scope.items.last().is_some_and(|&id| snapshot.item(id).segment().lacks_brace()) {
        return;
    }
    errors.push(make_error(container, Code::Syntax, opening_brace(container), "expected '}' to close this region"));
}

fn check_nested_aliases(snapshot: &Snapshot, scope: &Scope, errors: &mut Vec<Diagnostic>) {
    if scope.container.is_none() {
        return;
    }
    for item in scope.items.iter().map(|&id| snapshot.item(id)).filter(|item| item.segment().may_define_aliases()) {
        errors.extend(item.parsed().unit.aliases.iter().map(|&(_, span, _)| Diagnostic {
            help: Some("define aliases outside any op".into()),
            ..make_error(item, Code::Syntax, span, "expected operation name in quotes")
        }));
    }
}

fn check_symbol_redefinitions(symbols: ScopeSymbols<'_>, errors: &mut Vec<Diagnostic>) {
    for (name, _) in symbols.index().iter().filter(|(_, candidates)| candidates.len() > 1) {
        let known = symbols.definitions(name).filter(|(_, op)| op.definition().is_some());
        let mut sites = known.map(|(item, op)| (item, op.name_span()));
        let Some(first) = sites.next() else { continue };
        errors.extend(sites.map(|again| {
            let message = format!("redefinition of symbol named '{name}'");
            redefinition(message, again, first, "see existing symbol definition here")
        }));
    }
}
