use std::fs;

use super::{command, finish, run, run_on};
use crate::test_directory::TestDirectory;
use crate::{HEAP, ILLEGAL_TYPE, NOT_FOR_C};

#[track_caller]
fn lowered(directory: &TestDirectory, flags: &str) -> String {
    let outcome = run(directory, &format!("lower a.mlir {flags}"));
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

#[test]
fn c_goes_to_standard_output_or_to_a_file() {
    let directory = TestDirectory::with(&[("a.mlir", HEAP)]);
    let c = lowered(&directory, "--to c");
    assert!(c.contains("#include <stdlib.h>") && c.contains("malloc(") && c.contains("free("), "{c}");
    assert_eq!(lowered(&directory, "--to c --engine builtin -o -"), c);
    assert_eq!(finish(command(&directory, "lower --to c -"), HEAP).stdout, c);
    assert_eq!(lowered(&directory, "--to c -o a.c"), "");
    assert_eq!(fs::read_to_string(directory.file("a.c")).unwrap(), c);
}

#[test]
fn emitc_passes_our_own_check() {
    let emitc = lowered(&TestDirectory::with(&[("a.mlir", HEAP)]), "--to emitc");
    assert!(emitc.contains("\"malloc\"") && !emitc.contains("memref."), "{emitc}");
    assert_eq!(run_on(&emitc, "check --deny-warnings a.mlir").code, 0);
}

#[test]
fn a_failure_prints_its_cause_and_no_code() {
    run_on(ILLEGAL_TYPE, "lower --to c a.mlir").assert_fails(1, "a.mlir:2:41");
    let directory = TestDirectory::with(&[("a.mlir", &format!("{HEAP}{NOT_FOR_C}")), ("a.c", "kept")]);
    run(&directory, "lower --to c a.mlir -o a.c").assert_fails(1, "i128");
    assert_eq!(fs::read_to_string(directory.file("a.c")).unwrap(), "kept");
}

#[test]
fn one_function_lowers_beside_one_that_does_not() {
    let directory = TestDirectory::with(&[("a.mlir", &format!("{HEAP}{NOT_FOR_C}"))]);
    let c = lowered(&directory, "--to c --function first");
    assert!(c.contains("first(") && !c.contains("odd"), "{c}");
    assert_eq!(lowered(&directory, "--to c --function @first"), c);
    let unknown = run(&directory, "lower --to c --function last a.mlir");
    unknown.assert_fails(2, "no function is named 'last'");
    unknown.assert_fails(2, "first");
}

#[test]
fn each_flag_is_a_setting_and_wins_over_it() {
    let text = "func.func @f() -> f32 {
      %one = arith.constant 1.0 : f32
      %sum = arith.addf %one, %one : f32
      return %sum : f32
    }";
    let directory = TestDirectory::with(&[("a.mlir", text)]);
    let plain = lowered(&directory, "--to c");
    for (flag, setting) in [
        ("--cpp", "cpp = true"),
        ("--fold-expressions", "fold-expressions = true"),
        ("--style upstream", "style = \"upstream\""),
    ] {
        directory.write("mlir-lens.toml", "");
        let flagged = lowered(&directory, &format!("--to c {flag}"));
        assert_ne!(flagged, plain, "{flag}");
        directory.write("mlir-lens.toml", format!("[c]\n{setting}\n"));
        assert_eq!(lowered(&directory, "--to c"), flagged);
    }
    assert_eq!(lowered(&directory, "--to c --style readable"), plain);
}
