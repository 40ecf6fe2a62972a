//! The diagnostics that a user sees: those of `ide-diagnostics`, and the lints of the crates above it.

use mlir_lens_ide_assists::check_scripts;
use mlir_lens_ide_db::{Cancel, Cancelled, Diagnostic, Snapshot};
use mlir_lens_ide_diagnostics::{Lint, Settings, collect_diagnostics, collect_unsilenced_diagnostics};

const LINTS: &[Lint] = &[check_scripts];

/// The diagnostics that the document's `expected-error` lines do not silence, in the order of the text.
pub fn diagnostics(snapshot: &Snapshot, settings: &Settings, cancel: &Cancel) -> Result<Vec<Diagnostic>, Cancelled> {
    collect_diagnostics(snapshot, settings, LINTS, cancel)
}

/// The same, including those that the document expects.
pub fn unsilenced_diagnostics(
    snapshot: &Snapshot,
    settings: &Settings,
    cancel: &Cancel,
) -> Result<Vec<Diagnostic>, Cancelled> {
    collect_unsilenced_diagnostics(snapshot, settings, LINTS, cancel)
}
