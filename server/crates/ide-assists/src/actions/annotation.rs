//! Corrects a type that an op spells for a value, a callee or a global that has another.
//!
//! ```text
//! memref.load %m[%i] : memref<8xf32>    ->    memref.load %m[%i] : memref<4xf32>
//! ```
//!
//! The fix is safe only if the mismatch has no other explanation.

use mlir_lens_ide_db::{Diagnostic, Item, TextEdit, declaration, spliced};
use mlir_lens_ir::{Attr, Code, Op, Span, Type};
use mlir_lens_syntax::{TokenKind, tokens};

use super::ambiguity::{ValueIndex, is_annotated_type};
use super::{Cursor, Offer};

/// Each attempt verifies the function again.
const MAX_ATTEMPTS: usize = 12;

/// A type as an op spells it.
type Mention = (Span, Type);

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let Cursor { item, op, .. } = cursor;
    let found = cursor.findings().into_iter().find(|found| found.code == Code::TypeMismatch.name())?;
    let written = op.annotations();
    let index = ValueIndex::new(item);
    let Some(value) = index.find_mismatched_value(&found) else {
        let guess = |expected: &Type| respelled(item, attempts(written.iter(), &|old| old != expected), expected);
        return Some(declared_types(item, op).iter().find_map(guess)?.fixing([found]).changing_meaning());
    };
    let attempts = attempts_for_use(item, op, &written, &found);
    let annotated = &attempts.first()?[0].1;
    let offer = respelled(item, attempts, value.ty())?.fixing([found]);
    let is_ambiguous = index.has_alternative(op, value, annotated)
        || (!index.is_confirmed(value) && index.may_have_wrong_definition(value, annotated));
    Some(if is_ambiguous { offer.changing_meaning() } else { offer })
}

/// What the safe fix for `found` tries in turn, each as one edit, not yet verified. Nothing if it takes a trial of the
/// value's definition to tell whether the fix is safe.
pub(super) fn safe_attempts(index: &ValueIndex<'_>, found: &Diagnostic) -> Option<Vec<TextEdit>> {
    let item = index.item;
    let value = index.find_mismatched_value(found).filter(|&value| index.is_confirmed(value))?;
    let op = item.body().op_at((found.range.start - item.start()) as u32)?;
    let written = op.annotations();
    let attempts = attempts_for_use(item, op, &written, found);
    if index.has_alternative(op, value, &attempts.first()?[0].1) {
        return None;
    }
    let as_one = |mentions: Vec<&Mention>| {
        let edits = edits(item, &mentions, value.ty());
        let range = edits[0].range.start..edits[edits.len() - 1].range.end;
        TextEdit { text: spliced(item.snapshot, range.clone(), &edits), range }
    };
    Some(attempts.into_iter().map(as_one).collect())
}

/// Many ops list a type for each operand in turn, so the one in the place of the use is tried first.
fn attempts_for_use<'w>(
    item: Item<'_>,
    op: Op<'_>,
    written: &'w [Mention],
    found: &Diagnostic,
) -> Vec<Vec<&'w Mention>> {
    let operands_before = |end: usize| {
        let text = item.body().text().get(op.name_span().end as usize..end).unwrap_or_default();
        tokens(text, 0).filter(|token| token.kind == TokenKind::Value).count()
    };
    let listed = listed_types(written);
    let own = listed.get(operands_before(found.range.start - item.start())).copied();
    let is_blamed = |old: &Type| is_annotated_type(&found.message, old);
    let count = listed.first().map_or(0, |(span, _)| operands_before(span.start as usize));
    let (of_operands, of_all) =
        (attempts(listed.into_iter().take(count), &is_blamed), attempts(written.iter(), &is_blamed));
    let mut all = match declaration(op).map(|definition| definition.name.as_str()) {
        // Nothing says that a result is wrong too.
        None | Some("emitc.call_opaque") => of_operands,
        // A result changes with the operands only if the op, its callee or its users require that.
        Some(_) => {
            let rest: Vec<_> = of_all.into_iter().filter(|mentions| !of_operands.contains(mentions)).collect();
            [of_operands, rest].concat()
        }
    };
    all.sort_by_key(|mentions| *mentions != own.as_slice());
    all
}

/// Each suspect alone, and then all mentions of one type.
fn attempts<'w>(
    written: impl DoubleEndedIterator<Item = &'w Mention>,
    is_suspect: &dyn Fn(&Type) -> bool,
) -> Vec<Vec<&'w Mention>> {
    // The outermost come last.
    let suspects: Vec<_> = written.rev().filter(|(_, old)| is_suspect(old)).take(MAX_ATTEMPTS).collect();
    let together =
        suspects.first().map(|(_, old)| suspects.iter().rev().copied().filter(|(_, ty)| ty == old).collect());
    suspects.iter().map(|&suspect| vec![suspect]).chain(together.filter(|all: &Vec<_>| all.len() > 1)).collect()
}

/// The `written` types that are part of no other, in the order of the text.
fn listed_types(written: &[Mention]) -> Vec<&Mention> {
    let mut listed: Vec<_> = written.iter().rev().collect();
    listed.dedup_by(|(inner, _), (outer, _)| outer.contains(*inner));
    listed.reverse();
    listed
}

/// The types of the globals that `op` refers to, and of its callee's results.
fn declared_types(item: Item<'_>, op: Op<'_>) -> Vec<Type> {
    let symbols = op.iter().filter_map(|(_, value)| match value {
        Attr::Symbol(name) => item.symbols().find(name),
        _ => None,
    });
    let types = symbols.flat_map(|(_, it)| ["function_type", "type"].map(|name| it.attrs().ty(name).clone()));
    let spelled = |ty: Type| ty.as_function().map(|function| function.results.clone()).unwrap_or_else(|| vec![ty]);
    types.filter(|ty| *ty != Type::Unknown).flat_map(spelled).collect()
}

/// Writes `expected` for the first of `attempts` that fixes an error.
fn respelled<'a>(item: Item<'a>, attempts: Vec<Vec<&Mention>>, expected: &Type) -> Option<Offer<'a>> {
    attempts.into_iter().find_map(|mentions| {
        let title = format!("Change the annotation {} to {expected}", mentions[0].1);
        Offer::checked_to_remove_error(item, title, edits(item, &mentions, expected))
    })
}

fn edits(item: Item<'_>, mentions: &[&Mention], expected: &Type) -> Vec<TextEdit> {
    mentions.iter().map(|(span, _)| TextEdit { range: item.range(*span), text: expected.to_string() }).collect()
}
