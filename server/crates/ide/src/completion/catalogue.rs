//! The ops that can be offered.

use std::collections::BTreeSet;
use std::time::Duration;

use mlir_lens_ide_diagnostics::Tools;
use mlir_lens_ide_toolchain::Library;
use mlir_lens_ir::DialectRegistry;
use mlir_lens_ir::definition::Coverage;
use mlir_lens_syntax::{TokenKind, tokens};
use rustc_hash::FxHashSet;

use super::{Completion, CompletionKind, Completions, Spot, snippets};

/// How far around the cursor, in bytes, a document is searched for the ops that it uses.
const REACH: usize = 256 << 10;
/// From this many letters of its name, a dialect is loaded.
const LEAST_TELLING_PREFIX: usize = 2;

/// The known ops that `filter` accepts. Sources are chained, the most exact first: the first entry for a name wins.
fn catalogue(registry: &DialectRegistry, filter: impl Fn(&str) -> bool) -> impl Iterator<Item = Completion> {
    let declared =
        registry.dialects().flat_map(|dialect| dialect.ops()).filter(move |definition| filter(&definition.name));
    declared.map(|definition| Completion {
        doc: Some(definition.doc.to_string()),
        snippet: snippets::after_name(definition).map(|rest| format!("{}{rest}", definition.name)),
        ..Completion::new(&definition.name, CompletionKind::Op)
    })
}

/// The ops in `.td` files, of the dialects that are being typed or that `used` has. It waits for none of them.
fn from_tablegen(spot: &Spot<'_>, tools: &Tools, used: &[&str], list: &mut Completions) -> Vec<Completion> {
    let Some(library) = Library::of(tools) else { return vec![] };
    let named = used.iter().copied().chain([spot.typed()]).filter_map(|name| Some(name.split_once('.')?.0));
    let (mut dialect_names, mut found) = (BTreeSet::from_iter(named), vec![]);
    let dialects = library.dialects();
    // Typing on may name another dialect.
    list.is_incomplete |= !spot.typed().contains('.');
    for dialect in dialects
        .iter()
        .flatten()
        .filter(|it| it.starts_with(spot.typed()) && spot.snapshot.registry().dialect(it).is_none())
    {
        found.push(Completion { detail: Some("dialect".into()), ..Completion::new(dialect, CompletionKind::Keyword) });
        dialect_names.extend((spot.typed().len() >= LEAST_TELLING_PREFIX).then_some(dialect.as_str()));
    }
    let is_complete =
        |dialect: &str| spot.snapshot.registry().dialect(dialect).is_some_and(|it| it.coverage == Coverage::Complete);
    for dialect in dialect_names.into_iter().filter(|dialect| !is_complete(dialect)) {
        let ops = library.ops(dialect, Duration::ZERO);
        list.is_incomplete |= ops.is_none();
        found.extend(ops.iter().flat_map(|ops| ops.values()).filter(|op| spot.admits(&op.name)).map(|op| Completion {
            doc: Some(op.summary.clone()).filter(|summary| !summary.is_empty()),
            snippet: op.template.as_ref().map(|rest| format!("{}{}", op.name, snippets::numbered(rest))),
            ..Completion::new(&op.name, CompletionKind::Op)
        }));
    }
    found
}

pub(super) fn add_ops(spot: &Spot<'_>, tools: &Tools, list: &mut Completions) {
    let used = used_names(spot, list);
    let known: Vec<_> = catalogue(spot.snapshot.registry(), |name| spot.admits(name))
        .chain(from_tablegen(spot, tools, &used, list))
        .collect();
    let unprefixed =
        spot.default_dialects().flat_map(|dialect| known.iter().filter_map(move |op| without(dialect, op)));
    let unprefixed: Vec<_> = unprefixed.filter(|op| spot.admits(&op.label)).collect();
    let used = used.into_iter().map(|name| Completion {
        detail: Some("used in this file".into()),
        ..Completion::new(name, CompletionKind::Op)
    });
    let mut seen = FxHashSet::default();
    list.items.extend(unprefixed.into_iter().chain(known).chain(used).filter(|op| seen.insert(op.label.clone())));
    // Only the name of an op that is already written is being changed.
    let rest = spot.rest_of_line().trim_start();
    if !(rest.is_empty() || rest.starts_with('}') || rest.starts_with("//")) {
        list.items.iter_mut().for_each(|op| op.snippet = None);
    }
}

fn without(dialect: &str, op: &Completion) -> Option<Completion> {
    let label = op.label.strip_prefix(dialect)?.strip_prefix('.').filter(|&name| name != "func")?;
    let snippet = op.snippet.as_ref().map(|snippet| snippet[dialect.len() + 1..].into());
    Some(Completion { label: label.into(), snippet, ..op.clone() })
}

/// The names of the ops around the cursor, other than the one that is being typed.
fn used_names<'a>(spot: &Spot<'a>, list: &mut Completions) -> Vec<&'a str> {
    let (segments, here) = (spot.snapshot.segments(), spot.base + spot.start);
    let near = here.saturating_sub(REACH)..here + REACH;
    list.is_incomplete |= near.start > 0 || near.end < segments.text_len();
    let is_misspelt = |name: &str| {
        let dialect = name.split_once('.').map(|(dialect, _)| spot.snapshot.registry().dialect(dialect));
        dialect.is_none_or(|known| known.is_some_and(|it| it.coverage == Coverage::Complete))
    };
    let mut names = FxHashSet::default();
    for at in segments.index_at(near.start).unwrap_or(0)..=segments.index_at(near.end).unwrap_or(0) {
        let (segment, base) = (spot.snapshot.segment(at), segments.range(at).start);
        let text: &str = segment.text();
        let from = text[..text.floor_char_boundary(near.start.saturating_sub(base))].rfind('\n').unwrap_or(0);
        // Only the text around a name that would be new is parsed.
        for token in tokens(text, from).take_while(|token| base + (token.start as usize) < near.end) {
            let (start, name) = (token.start as usize, text[token.range()].trim_matches('"'));
            let is_candidate = matches!(token.kind, TokenKind::Word | TokenKind::String)
                && near.contains(&(base + start))
                && base + start != here
                && spot.admits(name)
                && !is_misspelt(name)
                && !names.contains(name);
            if is_candidate {
                let index = segment.index_op_at(start);
                let is_op_name = index.op_at(start).is_some_and(|op| index.ops[op as usize].name.start == token.start);
                names.extend(is_op_name.then_some(name));
            }
        }
    }
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names
}
