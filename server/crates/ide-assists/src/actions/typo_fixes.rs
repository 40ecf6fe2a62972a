//! The fixes of one word, verified together: one by one, each would cost a reading of its whole function.

use mlir_lens_ide_db::{Diagnostic, Snapshot, TextEdit, edited};
use mlir_lens_ir::{Code, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ambiguity::ValueIndex;
use super::placement::preserve_comments;
use super::trial::ErrorCounts;
use super::{annotation, did_you_mean};

/// Sorted and disjoint: the first attempt at each of `found`, or if none of those holds, the next.
pub(super) fn typo_fixes(snapshot: &Snapshot, found: &[Diagnostic]) -> Vec<TextEdit> {
    let mut indexes = FxHashMap::default();
    let attempts = |found: &Diagnostic| {
        let item = snapshot.item_at(found.range.start)?;
        if found.code == Code::TypeMismatch.name() {
            annotation::safe_attempts(indexes.entry(item.id).or_insert_with(|| ValueIndex::new(item)), found)
        } else {
            Some(vec![did_you_mean::dialect_edit(item, found)?])
        }
    };
    let attempts: Vec<_> = found.iter().filter_map(attempts).collect();
    let nth = |n: usize| {
        attempts.iter().filter_map(move |it| it.get(n).cloned()).map(|edit| preserve_comments(snapshot, edit))
    };
    let mut batches = (0..).map(|n| Vec::from_iter(nth(n))).take_while(|edits| !edits.is_empty());
    batches.find_map(|edits| useful(snapshot, edits)).unwrap_or_default()
}

/// An edit that is no use is left out, or it would hold back the others of its function.
fn useful(snapshot: &Snapshot, mut edits: Vec<TextEdit>) -> Option<Vec<TextEdit>> {
    edits.sort_by_key(|edit| edit.range.start);
    edits.dedup_by(|next, kept| next.range.start < kept.range.end);
    let after = edited(snapshot, &edits);
    let holding = |kept: Vec<TextEdit>| match kept.len() {
        0 => None,
        all if all == edits.len() => filter_verified_edits(snapshot, &kept, &after),
        _ => filter_verified_edits(snapshot, &kept, &edited(snapshot, &kept)),
    };
    let fixes = filter_error_free_edits(&edits, &after, ErrorOrigin::Op);
    let in_parts = || {
        // An edit whose result no longer fits its users goes first: the later errors may only follow from those.
        let harmless = filter_error_free_edits(&edits, &after, ErrorOrigin::OpAndInputs);
        let is_harmless =
            |edit: &&TextEdit| harmless.binary_search_by_key(&edit.range.start, |it| it.range.start).is_ok();
        holding(fixes.iter().filter(|edit| !is_harmless(edit)).cloned().collect()).or_else(|| holding(harmless))
    };
    holding(fixes.clone()).or_else(in_parts)
}

/// An item keeps its `edits`, which made `after`, only if it loses an error for each. Nothing if none does.
fn filter_verified_edits(snapshot: &Snapshot, edits: &[TextEdit], after: &Snapshot) -> Option<Vec<TextEdit>> {
    if after.items().len() != snapshot.items().len() {
        return None;
    }
    let item = |edit: &TextEdit| snapshot.item_at(edit.range.start).map(|item| item.id);
    let hold = |own: &&[TextEdit]| {
        item(&own[0])
            .is_some_and(|id| ErrorCounts::of(after.item(id)).all + own.len() <= ErrorCounts::of(snapshot.item(id)).all)
    };
    let kept: Vec<_> = edits.chunk_by(|a, b| item(a) == item(b)).filter(hold).flatten().cloned().collect();
    (!kept.is_empty()).then_some(kept)
}

/// Whose edit an error that is left speaks against.
#[derive(Clone, Copy, PartialEq)]
enum ErrorOrigin {
    Op,
    OpAndInputs,
}

/// Those of `edits`, which made `after`, that no error there is blamed on.
fn filter_error_free_edits(edits: &[TextEdit], after: &Snapshot, origin: ErrorOrigin) -> Vec<TextEdit> {
    let (mut growth, mut seen, mut blamed) = (0, FxHashSet::default(), FxHashSet::default());
    let is_unblamed = |edit: &&TextEdit| {
        let start = edit.range.start.saturating_add_signed(growth);
        growth += edit.text.len() as isize - edit.range.len() as isize;
        let Some((item, op)) = after.op_at(start) else { return true };
        if seen.insert(item.id) {
            let (verified, use_errors) = (item.verified(), Vec::from_iter(item.use_errors()));
            let errors = || verified.value.errors().chain(&use_errors);
            let mut places: Vec<_> = errors().map(|error| error.span).collect();
            if origin == ErrorOrigin::OpAndInputs {
                let faulty = errors().filter_map(|error| item.body().op_at(error.span.start));
                places.extend(faulty.flat_map(Op::operands).map(Value::span));
                places.extend(errors().flat_map(|error| &error.notes).map(|(span, _)| *span));
                places.extend(item.find_mismatched_results(item.body()));
            }
            blamed.extend(places.iter().filter_map(|span| item.body().op_at(span.start)).map(|op| (item.id, op.id)));
        }
        !blamed.contains(&(item.id, op.id))
    };
    edits.iter().filter(is_unblamed).cloned().collect()
}
