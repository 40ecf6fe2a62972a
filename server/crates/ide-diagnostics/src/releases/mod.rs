//! Which MLIR release a document is for, and the syntax in it that this release rejects.

mod conflicts;
mod spellings;

use std::sync::Arc;

pub use conflicts::{ConflictKind, GPU_DIMENSION_PREFIXES, ReleaseConflict};
use mlir_lens_ide_db::{Derived, Diagnostic, Item, Slot, Snapshot, map_items};
use mlir_lens_ir::{Code, Diagnostic as ItemDiagnostic, Op, Release, Severity};
use mlir_lens_toolchain::Toolchain;
pub use spellings::{AttrSpelling, list_attr_spellings};

use crate::{RunLines, Settings};

type Conflicts = Derived<(), Vec<ReleaseConflict>>;

/// The syntax in `item` that not every release accepts, in the order of its ops.
pub fn get_conflicts(item: Item<'_>) -> Arc<Conflicts> {
    item.cache().extensions.get::<Slot<Conflicts>>().derive(item, (), |_| {
        let mut conflicts = vec![];
        item.body().ops().for_each(|root| root.walk(&mut |op| conflicts::collect_conflicts(op, &mut conflicts)));
        conflicts
    })
}

/// Those of `items` that have conflicts, by id.
pub(crate) fn list_conflicting_items(items: &[Item<'_>]) -> Vec<usize> {
    map_items(items, |item| (!get_conflicts(item).value.is_empty()).then_some(item.id)).into_iter().flatten().collect()
}

pub fn has_conflicts(snapshot: &Snapshot) -> bool {
    !list_conflicting_items(&Vec::from_iter(snapshot.items())).is_empty()
}

/// Whether `item` has syntax that `release` rejects.
pub fn is_rejected_by(item: Item<'_>, release: Release) -> bool {
    get_conflicts(item).value.iter().any(|conflict| is_conflict_with(conflict, release))
}

/// The first dialect with an op in `item` that `toolchain` lacks, among those in `is_included` ops.
pub fn find_missing_dialect<'a>(
    item: Item<'a>,
    toolchain: &Toolchain,
    is_included: impl Fn(Op<'a>) -> bool,
) -> Option<(Op<'a>, &'a str)> {
    let (mut missing, mut available) = (None, Vec::new());
    let mut visit = |op: Op<'a>| {
        let Some((dialect, _)) = op.name().split_once('.').filter(|_| missing.is_none()) else { return };
        // A stock tool has every dialect that is built in.
        if available.contains(&dialect) || (toolchain.is_stock() && op.definition().is_some_and(|it| it.is_builtin())) {
            return;
        }
        match toolchain.lacks_dialect(dialect) {
            true => missing = is_included(op).then_some((op, dialect)),
            false => available.push(dialect),
        }
    };
    item.body().ops().for_each(|root| root.walk(&mut visit));
    missing
}

/// The release that `snapshot` is for, and the severity of syntax that it rejects. An installed `mlir-opt` need not be
/// the user's compiler, so it gives only hints, and none in a file of another project.
pub fn find_document_release(snapshot: &Snapshot, settings: &Settings) -> Option<(Release, Severity)> {
    if let Some(release) = settings.release {
        return Some((release, Severity::Error));
    }
    let toolchain = settings.tools.toolchain.as_ref().filter(|it| !RunLines::of(snapshot).names_other_tool(it))?;
    let is_foreign = toolchain.is_stock()
        && snapshot.items().any(|item| find_missing_dialect(item, toolchain, |op| !op.is_generic()).is_some());
    let release = toolchain.get_release().filter(|_| !is_foreign).map(Release)?;
    Some((release, if toolchain.is_stock() { Severity::Hint } else { Severity::Warning }))
}

/// The release whose syntax an edit of `snapshot` has: the document's release, or else the oldest that accepts it.
pub fn get_edit_release(snapshot: &Snapshot, settings: &Settings) -> Release {
    let infer_release = || {
        let get_oldest = |item| get_conflicts(item).value.iter().map(|conflict| *conflict.releases.start()).max();
        map_items(&Vec::from_iter(snapshot.items()), get_oldest).into_iter().flatten().max().unwrap_or_default()
    };
    find_document_release(snapshot, settings).map_or_else(infer_release, |(release, _)| release).clamp_to_printable()
}

/// Whether `release` rejects the syntax of `conflict`. No release before the baseline is described in full.
pub fn is_conflict_with(conflict: &ReleaseConflict, release: Release) -> bool {
    *conflict.releases.end() < release.min(Release::LATEST)
        || *conflict.releases.start() > release.max(Release::BASELINE)
}

pub fn create_diagnostic(
    item: Item<'_>,
    conflict: &ReleaseConflict,
    release: Release,
    severity: Severity,
) -> Diagnostic {
    let message = conflict.format_message(item.body().op(conflict.op), release);
    let (first, last) = (*conflict.releases.start(), *conflict.releases.end());
    let label = if first > release {
        format!("this is the syntax since {first}")
    } else {
        format!("this is the syntax until {last}")
    };
    let error = ItemDiagnostic::error(Code::Release, conflict.span, message).with_severity(severity).with_label(label);
    Diagnostic::placed(item, &error)
}

/// The diagnostics for the conflicts in the items with these `ids`.
pub(crate) fn check_release(snapshot: &Snapshot, settings: &Settings, ids: &[usize]) -> Vec<Diagnostic> {
    let mut diagnostics = vec![];
    let Some((release, severity)) = (!ids.is_empty()).then(|| find_document_release(snapshot, settings)).flatten()
    else {
        return diagnostics;
    };
    for item in ids.iter().map(|&id| snapshot.item(id)) {
        let conflicts = get_conflicts(item);
        let rejected = conflicts.value.iter().filter(|conflict| is_conflict_with(conflict, release));
        diagnostics.extend(rejected.map(|conflict| create_diagnostic(item, conflict, release, severity)));
    }
    diagnostics
}
