//! All diagnostics of a document.

use mlir_lens_ide_db::{Cancel, Cancelled, Diagnostic, Snapshot, in_text_order};

use crate::legality::LegalityChecker;
use crate::releases::check_release;
use crate::report::Report;
use crate::{Expectations, Settings};

/// A check of the whole document that a crate above this one defines.
pub type Lint = fn(&Snapshot) -> Vec<Diagnostic>;

/// The diagnostics that the document's `expected-error` lines do not silence, in the order of the text.
pub fn collect_diagnostics(
    snapshot: &Snapshot,
    settings: &Settings,
    lints: &[Lint],
    cancel: &Cancel,
) -> Result<Vec<Diagnostic>, Cancelled> {
    let mut all = collect_unsilenced_diagnostics(snapshot, settings, lints, cancel)?;
    if !all.is_empty() {
        Expectations::new(snapshot).silence(&mut all);
    }
    Ok(all)
}

/// The same, including those that the document expects.
pub fn collect_unsilenced_diagnostics(
    snapshot: &Snapshot,
    settings: &Settings,
    lints: &[Lint],
    cancel: &Cancel,
) -> Result<Vec<Diagnostic>, Cancelled> {
    let report = Report::new(snapshot, LegalityChecker::new(snapshot, settings), cancel)?;
    let mut all = report.link_errors.clone();
    for (id, diagnostics) in &report.item_diagnostics {
        all.extend(diagnostics.iter().map(|found| Diagnostic::placed(snapshot.item(*id), found)));
    }
    all.extend(check_release(snapshot, settings, &report.conflicting_items));
    all.extend(report.upstream_miscompiles.warnings(snapshot, settings));
    all.extend(lints.iter().flat_map(|lint| lint(snapshot)));
    snapshot.set_checkpoint(report);
    Ok(in_text_order(all))
}
