//! Rewrites syntax that the MLIR release in use rejects.

mod attributes;
mod removed_ops;

use mlir_lens_dialects::arith::find_invalid_minus_sign;
use mlir_lens_dialects::{Arith, Llvm};
use mlir_lens_dialects_tensor::linalg::format_kind_clause;
use mlir_lens_ide_db::{Diagnostic, Item, Snapshot, TextEdit, composed, edited, sorted, spliced};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ide_diagnostics::releases::{
    ConflictKind, GPU_DIMENSION_PREFIXES, ReleaseConflict, create_diagnostic, find_document_release, get_conflicts,
    get_edit_release, is_conflict_with,
};
use mlir_lens_ir::{Code, Op, Release, Span};
use mlir_lens_syntax::TokenKind;

use super::fix_all::{Fix, has_code};
use super::placement::{preserve_comments, with_line_ends_of};
use super::{Cursor, Offer, adds_no_error};

pub(super) fn offer(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let conflicts = get_conflicts(item);
    let own: Vec<_> = conflicts.value.iter().filter(|conflict| conflict.op == op.id).collect();
    let (release, severity) = (!own.is_empty()).then(|| find_document_release(item.snapshot, settings))??;
    let edits = migrate_ops(item, release, |candidate| candidate == op);
    let rejected = own.into_iter().filter(|conflict| is_conflict_with(conflict, release));
    let offer = (!edits.is_empty()).then(|| Offer::checked(item, format!("Use the syntax of {release}"), edits))??;
    Some(offer.fixing(rejected.map(|conflict| create_diagnostic(item, conflict, release, severity))))
}

/// One fix for each item that has a diagnostic for its release among `diagnostics`, which are in order.
pub(super) fn fix_all_items(snapshot: &Snapshot, settings: &Settings, diagnostics: &[Diagnostic]) -> Vec<Fix> {
    let reported = diagnostics.iter().filter(|diagnostic| has_code(diagnostic, &[Code::Release]));
    let mut items: Vec<_> = reported.filter_map(|diagnostic| snapshot.item_at(diagnostic.range.start)).collect();
    items.dedup_by_key(|item| item.id);
    let Some((release, _)) = (!items.is_empty()).then(|| find_document_release(snapshot, settings)).flatten() else {
        return vec![];
    };
    let fixes = items.into_iter().map(|item| migrate_ops(item, release, |_| true)).filter(|edits| !edits.is_empty());
    let mut fixes: Vec<_> = fixes.map(|edits| Fix { count: edits.len(), edits }).collect();
    if !adds_no_error(snapshot, &Vec::from_iter(fixes.iter().flat_map(|fix| fix.edits.clone()))) {
        fixes.retain(|fix| adds_no_error(snapshot, &fix.edits));
    }
    fixes
}

/// Adapts the text that the sorted `edits` insert, which is in the baseline's syntax, to the document's release.
pub(super) fn migrate_inserted_text(snapshot: &Snapshot, settings: &Settings, edits: Vec<TextEdit>) -> Vec<TextEdit> {
    let release = get_edit_release(snapshot, settings);
    if release == Release::BASELINE {
        return edits;
    }
    let (result, mut shift) = (edited(snapshot, &edits), 0_isize);
    let locate_inserted = |edit: &TextEdit| {
        let start = edit.range.start.wrapping_add_signed(shift);
        shift += edit.text.len().cast_signed() - edit.range.len().cast_signed();
        start..start + edit.text.len()
    };
    let inserted: Vec<_> = edits.iter().map(locate_inserted).collect();
    let overlaps = |range: std::ops::Range<usize>| {
        inserted.get(inserted.partition_point(|it| it.end <= range.start)).is_some_and(|it| it.start < range.end)
    };
    let items = result.items().filter(|item| overlaps(item.range(Span::new(0, item.segment().text().len()))));
    let migrations = items.flat_map(|item| migrate_ops(item, release, |op| overlaps(item.range(op.name_span()))));
    composed(&edits, &result, &Vec::from_iter(migrations))
}

/// Adapts `output`, which was printed in place of `source`, to the release of `source`.
pub fn migrate_output(source: &Snapshot, settings: &Settings, output: String) -> String {
    let whole = TextEdit { range: 0..source.segments().text_len(), text: output };
    spliced(source, whole.range.clone(), &migrate_inserted_text(source, settings, vec![whole]))
}

/// The sorted edits that make `release` accept the ops of `item` that are `is_selected`.
fn migrate_ops(item: Item<'_>, release: Release, is_selected: impl Fn(Op<'_>) -> bool) -> Vec<TextEdit> {
    let conflicts = get_conflicts(item);
    let mut edits = vec![];
    for conflict in conflicts.value.iter().filter(|conflict| is_conflict_with(conflict, release)) {
        let op = item.body().op(conflict.op);
        let replacements = is_selected(op).then(|| resolve_conflict(item, op, conflict, release.clamp_to_printable()));
        edits.extend(replacements.into_iter().flatten().flatten().map(|(span, text)| {
            preserve_comments(item.snapshot, TextEdit { range: item.range(span), text: with_line_ends_of(item, text) })
        }));
    }
    // One edit moves all attributes of an op.
    edits.dedup();
    sorted(edits)
}

fn resolve_conflict(
    item: Item<'_>,
    op: Op<'_>,
    conflict: &ReleaseConflict,
    release: Release,
) -> Option<Vec<(Span, String)>> {
    match conflict.kind {
        ConflictKind::AttrPosition(_) => attributes::move_attributes(op, release).map(|edit| vec![edit]),
        ConflictKind::GpuDimension => Some(vec![(
            conflict.span,
            GPU_DIMENSION_PREFIXES[usize::from(release >= Release::STRICT_PROPERTIES)].into(),
        )]),
        ConflictKind::ElementwiseKind => {
            let separator = if conflict.span.start == op.name_span().end { " " } else { "" };
            Some(vec![(conflict.span, format!("{separator}{}", format_kind_clause(op.keyword("kind"), release)))])
        }
        ConflictKind::RemovedOp(removed) => removed_ops::replace_removed_op(item, op, removed),
        ConflictKind::Missing(_) if op.is(Llvm::Constant) => retype_constant(op).map(|edit| vec![edit]),
        ConflictKind::Missing(_) if op.is(Arith::Constant) => Some(vec![(find_invalid_minus_sign(op)?, String::new())]),
        ConflictKind::Missing(_) => None,
    }
}

/// `1 : index` in `llvm.mlir.constant(1 : index) : i64` becomes `1 : i64`.
fn retype_constant(op: Op<'_>) -> Option<(Span, String)> {
    let (number, _) = op.find_tokens(TokenKind::Number).next()?;
    let is_next =
        |span: &Span| op.body.text().get(number.end as usize..span.start as usize).is_some_and(|it| it.trim() == ":");
    let end = op.written_types().into_iter().map(|(span, _)| span).find(is_next).map_or(number.end, |span| span.end);
    Some((Span { start: number.end, end }, format!(" : {}", op.result().ty())))
}
