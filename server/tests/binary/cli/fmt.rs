use std::fs;

use super::{run, run_on};
use crate::test_directory::TestDirectory;

#[test]
fn fmt_lists_and_then_rewrites_keeping_other_bytes() {
    let folder = TestDirectory::with(&[("tidy.mlir", "module {\n}\n")]);
    folder.write("a.mlir", b"\xef\xbb\xbfmodule {\r\n// \xff\r\n}");
    let checked = run(&folder, "fmt --check .");
    assert_eq!((checked.code, checked.stdout.as_str()), (1, "a.mlir\n"));
    assert_eq!(run(&folder, "fmt .").code, 0);
    assert_eq!(fs::read(folder.file("a.mlir")).unwrap(), b"\xef\xbb\xbfmodule {\r\n  // \xff\r\n}\r\n");
    assert_eq!(run(&folder, "fmt --check .").code, 0);
    run(&folder, "fmt missing.mlir").assert_fails(2, "missing.mlir");
}

#[test]
fn an_expected_error_shows_only_on_request() {
    let text = "// expected-error @+1 {{undeclared}}\ncf.assert %no, \"\"\n";
    assert_eq!(run_on(text, "check a.mlir").code, 0);
    assert_eq!(run_on(text, "check --show-expected a.mlir").code, 1);
}

#[test]
fn the_last_line_ends_as_the_first_does() {
    for line_break in ["\n", "\r\n", "\r"] {
        let text = ["module {", "  a.b", "}", ""].join(line_break);
        assert_eq!(super::run_on(&text, "fmt --check a.mlir").code, 0, "{text:?}");
    }
}
