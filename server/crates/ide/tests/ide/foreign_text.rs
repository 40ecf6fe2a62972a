//! `split-file` tests and pass logs, which mix IR with other text.

use mlir_lens_ide as ide;

use crate::fixture::{at, fixture};

const BANNER: &str = "// -----// IR Dump After CSE (cse) //----- //\n";
const FUNCTION: &str = "func.func @f(%a: i32) -> i32 {\n  return %a : i32\n}\n";

#[test]
fn parts_are_independent_and_only_mlir_is_checked() {
    let text = format!(
        "// RUN: split-file %s %t\n//--- ./a.mlir\n{FUNCTION}//--- b.c\nint   f(void) {{ \"\n//--- _second\n{FUNCTION}//--- Makefile\nall: a\n"
    );
    let file = fixture(&text);
    assert_eq!((file.diagnostics(), ide::format(&file.snapshot, 0..text.len())), (String::new(), vec![]));
    assert!(fixture(&text.replace("return %a", "return %b")).diagnostics().contains("undeclared"));
}

#[test]
fn a_heading_is_not_a_part() {
    let text = "#one = 1\n//--- helper functions\nfunc.func private @g() attributes {a.b = #one}\n";
    assert_eq!(fixture(text).diagnostics(), "");
    assert_eq!(fixture(&text.replace("helper functions", "helpers")).diagnostics(), "");
    assert!(
        fixture(&text.replace("helper functions", "e.g.").replace("= #one", "= #two")).diagnostics().contains("two")
    );
}

#[test]
fn tool_output_between_dumps_is_not_ir() {
    for output in [
        "/src/k.mlir:2:8: warning: not unrolled\n  %0 = arith.addi %a, %a : i32\n       ^\n",
        "k.mlir:1:1: error: failed\nfunc.func @f(%a: i32) -> i32 {\n^\nk.mlir:1:1: note: see current operation:\n\"func.func\"() ({\n",
        "\u{1b}[1mk.mlir:2:8: \u{1b}[0m\u{1b}[0;1;35mwarning: \u{1b}[0mslow\n  %0 = a.b\n\u{1b}[0;1;32m  ^\n\u{1b}[0m",
        "my-opt: /src/Pass.cpp:12: void run(): Assertion `done' failed.\nStack dump:\n #0 0x00007f12 llvm::f(int\n",
        "converted 3 loops\n",
    ] {
        let mut file = fixture(&format!("{BANNER}{FUNCTION}{output}{BANNER}{FUNCTION}"));
        assert_eq!(file.diagnostics(), "", "{output}");
        assert_eq!(ide::document_symbols(&file.snapshot).len(), 4, "{output}");
        file.replace("return %a", "return %b");
        assert_eq!(file.diagnostics().lines().count(), 1, "{output}");
    }
}

#[test]
fn a_location_in_a_log_is_a_link() {
    let file = fixture(&format!("{BANNER}{FUNCTION}\u{1b}[1msrc/k.mlir:2:8: \u{1b}[0merror: failed\n"));
    let links = ide::source_links(&file.snapshot);
    let actual = Vec::from_iter(links.iter().map(|it| (&file.text[it.range.clone()], &*it.path, it.line, it.column)));
    assert_eq!(actual, [("src/k.mlir:2:8", "src/k.mlir", 2, 8)]);
}

#[test]
fn an_inner_symbol_has_a_definition() {
    let text = "my.module @Top() {\n  my.instance \"u\" sym @inst @Leaf() -> ()\n}\nmy.path @p [@Top::@inst]\n";
    let file = at(text, "@inst]");
    let start = text.find("@inst").unwrap();
    assert_eq!(ide::definition(&file.snapshot, file.cursor.unwrap()), Some(start..start + "@inst".len()));
}
