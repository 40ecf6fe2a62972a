//! The parser takes any text, points into it, and gives the same with the help of an earlier version.

#![no_main]

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::{ParseResult, reparse};

fn reading(earlier: Option<&ParseResult>, text: &str) -> ParseResult {
    reparse(earlier, text.into(), &BUILTIN_REGISTRY, &(), BUILTIN_REGISTRY.op("builtin.module"))
}

fn contents(unit: &ParseResult) -> String {
    format!("{:?}", (&unit.body, &unit.diagnostics, &unit.free_uses))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mlir_lens_fuzz::with_text(bytes, |text| {
    let whole = reading(None, text);
    for found in &whole.diagnostics {
        assert!(text.get(found.span.range()).is_some(), "{found:?}");
    }
    let choice = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>();
    let [start, end] = [0, 1 << (choice % 7)].map(|more| text.floor_char_boundary(choice % (text.len() + 1) + more));
    let shorter = [&text[..start], &text[end..]].concat();
    let cut = reading(Some(&whole), &shorter);
    assert_eq!(contents(&cut), contents(&reading(None, &shorter)));
    assert_eq!(contents(&reading(Some(&cut), text)), contents(&whole));
}));
