//! Each target gives code or a refusal, and never panics.

#![no_main]

use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::{Format, Settings};
use mlir_lens_ide_toolchain::lower_to_bytes;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mlir_lens_fuzz::with_text(bytes, |text| {
    let snapshot = Snapshot::new(text);
    for format in [Format::C, Format::EmitC, Format::Llvm, Format::LlvmDialect, Format::Spirv, Format::SpirvDialect] {
        drop(lower_to_bytes(&snapshot, &Settings::default(), format, None));
    }
}));
