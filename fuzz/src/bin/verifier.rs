//! Any text has well-formed diagnostics.

#![no_main]

use mlir_lens_fuzz::{diagnostics, with_text};
use mlir_lens_ide_db::Snapshot;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_text(bytes, |text| drop(diagnostics(&Snapshot::new(text), text))));
