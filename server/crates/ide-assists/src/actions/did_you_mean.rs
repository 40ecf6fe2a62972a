//! Replaces a misspelled value, block, symbol or op with one that exists and fits.
//!
//! ```text
//! return %vaule : i32    ->    return %value : i32
//! ```

use mlir_lens_ide_db::{Diagnostic, Item, TextEdit};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Code, closest};
use mlir_lens_syntax::index::{MentionKind, NameOccurrence, Role};

use super::{Cursor, Offer};

/// How many of the nearest names are tried.
const MAX_GUESSES: usize = 3;

/// Bare op names that two dialects accept with the same syntax, such as `scf.for` and `emitc.for`.
const AMBIGUOUS_NAMES: [&str; 3] = ["for", "if", "load"];

pub(super) fn offers(cursor: Cursor<'_>) -> Vec<Offer<'_>> {
    let Cursor { item, op, .. } = cursor;
    let mut diagnostics = cursor.findings();
    let errors = item.use_errors().filter(|found| cursor.is_on(found.span));
    diagnostics.extend(errors.map(|found| Diagnostic::placed(item, &found)));
    let mut offers: Vec<Offer<'_>> = vec![];
    for found in diagnostics {
        if found.range == item.range(op.name_span()) {
            offers.extend(other_op(item, &found));
        }
        if found.code == Code::Undefined.name() {
            let fresh = other_names(cursor, &found);
            let fresh: Vec<_> = fresh.into_iter().filter(|new| offers.iter().all(|it| it.title != new.title)).collect();
            offers.extend(fresh);
        }
    }
    offers
}

/// The parser has found the op that is meant. Adding the dialect to a bare name is no guess if only one fits.
fn other_op<'a>(item: Item<'a>, found: &Diagnostic) -> Option<Offer<'a>> {
    let guess = found.help.as_deref()?.strip_circumfix("did you mean ", '?');
    let written = item.snapshot.segments().slice(found.range.clone());
    let name = guess.or_else(|| full_name(found, &written))?;
    let text = if written.starts_with('"') { format!("\"{name}\"") } else { name.into() };
    let edits = vec![TextEdit { range: found.range.clone(), text }];
    let offer =
        Offer::checked_to_remove_error(item, format!("Change {written} to {name}"), edits)?.fixing([found.clone()]);
    Some(if guess.is_some() || AMBIGUOUS_NAMES.contains(&&*written) { offer.changing_meaning() } else { offer })
}

pub(super) fn dialect_offer<'a>(item: Item<'a>, found: &Diagnostic) -> Option<Offer<'a>> {
    dialect_edit(item, found).and_then(|_| other_op(item, found))
}

/// The safe edit that adds the dialect to a bare name, not yet verified.
pub(super) fn dialect_edit(item: Item<'_>, found: &Diagnostic) -> Option<TextEdit> {
    let written = item.snapshot.segments().slice(found.range.clone());
    let name = full_name(found, &written).filter(|_| !AMBIGUOUS_NAMES.contains(&&*written))?;
    Some(TextEdit { range: found.range.clone(), text: name.into() })
}

fn full_name<'a>(found: &'a Diagnostic, written: &str) -> Option<&'a str> {
    found.help.as_deref()?.strip_prefix("write ").filter(|name| name.ends_with(&format!(".{written}")))
}

fn other_names<'a>(Cursor { item, op, .. }: Cursor<'a>, found: &Diagnostic) -> Vec<Offer<'a>> {
    let (text, index) = (item.segment().text(), item.segment().index());
    let mention_at = |offset: usize| Some(&index.mentions[index.mention_at(offset)?]);
    // Some ops report a missing symbol on their own name.
    let missing_symbol = op.iter().find_map(|(_, value)| match value {
        Attr::Symbol(name) if item.symbols().find(name).is_none() => mention_at(op.symbol_span(name).start as usize),
        _ => None,
    });
    let is_on_name = found.range.start <= item.range(op.name_span()).start;
    let Some(used) = (if is_on_name { missing_symbol } else { mention_at(found.range.start - item.start()) }) else {
        return vec![];
    };
    let (name, written) = (index.name(text, used), &text[used.range.start as usize..used.range.end as usize]);
    let mut known: Vec<&str> = match used.kind {
        MentionKind::Symbol => item.symbols().index().keys().map(|name| name.as_str()).collect(),
        _ => visible(item, used).map(|definition| index.name(text, definition)).collect(),
    };
    let guesses = std::iter::repeat_with(|| {
        let nearest = closest(name, known.iter().copied().filter(|&other| other != name))?;
        known.retain(|&other| other != nearest);
        Some(nearest)
    });
    // A missing block is reported once, however many ops of its region branch to it.
    let is_near =
        |it: &NameOccurrence| if used.kind == MentionKind::Block { it.within == used.within } else { it.op == used.op };
    let is_same = |it: &&NameOccurrence| is_near(it) && it.kind == used.kind && index.name(text, it) == name;
    let offer = |guess: &str| {
        let new = match used.kind {
            MentionKind::Symbol => symbol(guess).to_string(),
            _ => format!("{}{guess}", &written[..1]),
        };
        let edit = |it: &NameOccurrence| TextEdit {
            range: item.start() + it.range.start as usize..item.start() + it.range.end as usize,
            text: new.clone(),
        };
        let edits = index.mentions.iter().filter(is_same).map(edit).collect();
        Some(Offer::checked_to_remove_error(item, format!("Change {written} to {new}"), edits)?.fixing([found.clone()]))
    };
    guesses.take(MAX_GUESSES).flatten().filter_map(offer).map(Offer::changing_meaning).collect()
}

/// The definitions of values or blocks that can be named in place of `used`.
fn visible<'a>(item: Item<'a>, used: &'a NameOccurrence) -> impl Iterator<Item = &'a NameOccurrence> {
    let index = item.segment().index();
    index.mentions.iter().filter(move |it| {
        let is_complete =
            it.role != Role::Result || it.op.is_some_and(|op| index.ops[op as usize].range.end <= used.range.start);
        it.kind == used.kind && it.role != Role::Use && is_complete && index.scope(it).contains(&used.range.start)
    })
}
