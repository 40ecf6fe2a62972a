//! Segments make up the text, and every question about its syntax has an answer.

#![no_main]

use mlir_lens_ide::{document_symbols, folds, format};
use mlir_lens_ide_db::Snapshot;
use mlir_lens_syntax::{Segments, name_at};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mlir_lens_fuzz::with_text(bytes, |text| {
    let segments = Segments::new(text);
    assert_eq!(segments.slice(0..text.len()), text);
    name_at(&segments, text.len() / 2);
    let snapshot = Snapshot::new(text);
    document_symbols(&snapshot);
    folds(&snapshot);
    for edit in format(&snapshot, 0..text.len()) {
        assert!(
            text[edit.range].trim().is_empty() && edit.text.trim().is_empty(),
            "formatting changes only white space"
        );
    }
}));
