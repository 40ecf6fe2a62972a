use super::{run, run_on};
use crate::test_directory::TestDirectory;
use crate::{HEAP, NOT_FOR_C};

#[test]
fn the_target_decides_what_is_an_error() {
    assert_eq!(run_on(NOT_FOR_C, "check --target llvm a.mlir").code, 0);
    let tuple = "func.func private @f(tuple<f32>)";
    assert_eq!(run_on(tuple, "check a.mlir").code, 0);
    let found = run_on(tuple, "check --target llvm --format json a.mlir").json_lines();
    assert!(found[0]["severity"] == "error" && found[0]["message"].as_str().unwrap().contains("LLVM IR"));
    let directory = TestDirectory::with(&[("a.mlir", tuple), ("mlir-lens.toml", "target = \"llvm\"")]);
    assert_eq!(run(&directory, "check a.mlir").code, 1);
}

#[test]
fn each_option_is_a_flag_and_a_setting() {
    let text = format!("{HEAP}func.func private @takes(memref<2xi8>)");
    for (setting, flag, sign) in [
        ("aligned-alloc = true", "--aligned-alloc", "@aligned_alloc("),
        ("index-bitwidth = 32", "--index-bitwidth 32", "@malloc(i32"),
        ("generic-functions = true", "--generic-functions", "@_mlir_memref_to_llvm_alloc("),
        ("bare-ptr = true", "--bare-ptr", "@takes(ptr)"),
        ("data-layout = \"p:16:16\"", "--data-layout p:16:16", "datalayout = \"p:16:16\""),
    ] {
        let directory = TestDirectory::with(&[("a.mlir", &text), ("mlir-lens.toml", &format!("[llvm]\n{setting}"))]);
        let set = run(&directory, "lower --to llvm a.mlir");
        assert!(set.stdout.contains(sign), "{set:#?}");
        assert_eq!(run_on(&text, &format!("lower --to llvm {flag} a.mlir")), set);
        assert!(!run_on(&text, "lower --to llvm a.mlir").stdout.contains(sign));
    }
}

#[test]
fn a_bad_setting_is_named_with_its_line() {
    for (setting, cause) in [("index-bitwidth = 3", "8 to 128 bits"), ("data-layout = \"e-x\"", "'x' is not part")] {
        let directory = TestDirectory::with(&[("a.mlir", HEAP), ("mlir-lens.toml", &format!("[llvm]\n{setting}"))]);
        let outcome = run(&directory, "lower --to llvm a.mlir");
        outcome.assert_fails(2, "mlir-lens.toml:2");
        outcome.assert_fails(2, cause);
    }
}

#[test]
fn a_branch_before_a_misspelt_op_is_refused() {
    for branch in ["cf.br ^next", "cf.cond_br %c, ^next, ^next", "llvm.br ^next"] {
        let text = format!("func.func @f(%c: i1) {{\n  {branch}\n  retrn\n^next:\n  return\n}}\n");
        for target in ["c", "llvm", "spirv"] {
            super::run_on(&text, &format!("lower --to {target} a.mlir")).assert_fails(1, "error[");
        }
    }
}
