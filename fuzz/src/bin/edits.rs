//! While pieces of a document are cut and put back, its diagnostics are those of a fresh one.

#![no_main]

use mlir_lens_fuzz::{diagnostics, with_text};
use mlir_lens_ide_db::Snapshot;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_text(bytes, |whole| {
    let size = whole.len();
    let pieces = [size / 3..size / 3 + 1, size / 2..size / 2 + size / 16, 0..size / 8, size - size / 4..size];
    let mut text = whole.to_owned();
    let mut snapshot = Snapshot::new(whole);
    diagnostics(&snapshot, whole);
    for piece in pieces {
        let range = whole.floor_char_boundary(piece.start)..whole.floor_char_boundary(piece.end);
        for (old, new) in [(range.clone(), ""), (range.start..range.start, &whole[range])] {
            text.replace_range(old.clone(), new);
            snapshot = snapshot.edit(old, new);
            assert_eq!(diagnostics(&snapshot, &text), diagnostics(&Snapshot::new(&text), &text), "{text}");
        }
    }
}));
