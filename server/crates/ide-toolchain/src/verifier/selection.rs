//! Which items of a document a tool can parse, and in which it may find more than the built-in engine.

use mlir_lens_ide_db::{Diagnostic, Item, Snapshot};
use mlir_lens_ide_diagnostics::RunLines;
use mlir_lens_ide_diagnostics::releases::{find_missing_dialect, get_conflicts, is_rejected_by};
use mlir_lens_ir::Release;
use mlir_lens_toolchain::Toolchain;

use super::classify::{create_missing_dialect_hint, is_fully_verified};

/// The lists are indexed by item.
pub(super) struct Selection {
    pub is_readable: Vec<bool>,
    pub is_selected: Vec<bool>,
    /// For the first op of a dialect that the tool lacks.
    pub hint: Option<Diagnostic>,
}

impl Selection {
    pub fn new(snapshot: &Snapshot, toolchain: &Toolchain, skips_verified: bool) -> Selection {
        let is_other_project = RunLines::of(snapshot).names_other_tool(toolchain);
        let mut selection = Selection { is_readable: vec![], is_selected: vec![], hint: None };
        for item in snapshot.items() {
            let missing = find_missing_dialect(item, toolchain, |op| !op.is_generic());
            if let (None, Some((op, dialect))) = (&selection.hint, missing) {
                let range = item.range(op.name_span());
                selection.hint =
                    Some(create_missing_dialect_hint(&toolchain.name(), dialect, range.clone(), range.start));
            }
            let is_readable = missing.is_none()
                && !is_other_project
                && item.scope().container.is_none_or(|container| selection.is_readable[container])
                && !has_rejected_syntax(item, toolchain);
            selection.is_readable.push(is_readable);
            let is_skipped = skips_verified && (is_fully_verified(item) || has_only_unregistered_ops(item, toolchain));
            // A tool that is not built on MLIR reports errors in another format.
            selection
                .is_selected
                .push(is_readable && !is_skipped && !toolchain.lacks_option("mlir-print-op-on-diagnostic"));
        }
        selection
    }
}

fn has_rejected_syntax(item: Item<'_>, toolchain: &Toolchain) -> bool {
    !get_conflicts(item).value.is_empty() && toolchain.get_release().is_some_and(|it| is_rejected_by(item, Release(it)))
}

/// Whether the built-in engine accepts `item`, and has verified each op in it of a dialect that the tool has.
fn has_only_unregistered_ops(item: Item<'_>, toolchain: &Toolchain) -> bool {
    let (mut has_unregistered, mut has_other) = (false, false);
    item.body().ops().for_each(|root| {
        root.walk(&mut |op| {
            if !op.is_verified() && !has_other {
                has_unregistered = true;
                has_other = !op.name().split_once('.').is_some_and(|(dialect, _)| toolchain.lacks_dialect(dialect));
            }
        });
    });
    has_unregistered && !has_other && item.verified().value.diagnostics.is_empty()
}
