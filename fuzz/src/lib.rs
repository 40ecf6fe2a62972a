//! What the fuzz targets share.

use mlir_lens_ide::unsilenced_diagnostics;
use mlir_lens_ide_db::{Cancel, Diagnostic, Snapshot, in_pool};
use mlir_lens_ide_diagnostics::Settings;

/// Gives `check` the input as text, on a stack as large as the product's.
pub fn with_text(bytes: &[u8], check: impl FnOnce(&str) + Send) {
    in_pool(|| check(&String::from_utf8_lossy(bytes)));
}

/// Each must be short, and point at whole characters of `text`.
pub fn diagnostics(snapshot: &Snapshot, text: &str) -> Vec<Diagnostic> {
    let all = unsilenced_diagnostics(snapshot, &Settings::default(), &Cancel::default()).expect("nothing cancels");
    for found in &all {
        let mut ranges = found.notes.iter().map(|note| &note.range).chain([&found.range]);
        assert!(ranges.all(|range| text.get(range.clone()).is_some()) && found.message.len() < 1000, "{found:?}");
    }
    all
}
