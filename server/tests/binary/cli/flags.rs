//! A flag of `lower` either applies or is refused.

use super::{run, run_on};
use crate::HEAP;
use crate::test_directory::TestDirectory;

const LANGUAGES: [&str; 6] = ["c", "emitc", "llvm", "llvm-dialect", "spirv", "spirv-dialect"];
const LLVM: &[&str] = &["llvm", "llvm-dialect"];

/// Each flag, and the languages whose output it changes.
const FLAGS: [(&str, &[&str]); 8] = [
    ("--index-bitwidth 32", &["c", "emitc", "llvm", "llvm-dialect"]),
    ("--style upstream", &["c"]),
    ("--fold-expressions", &["c"]),
    ("--cpp", &["c"]),
    ("--aligned-alloc", LLVM),
    ("--generic-functions", LLVM),
    ("--bare-ptr", LLVM),
    ("--data-layout e-p:32:32", LLVM),
];

const FUNCTION: &str = "func.func @f(%m: memref<4xi32>, %i: index, %x: i32, %class: i32) -> (index, i32) {
  %cast = arith.index_castui %x : i32 to index
  %leading = index.sizeof
  %sum = arith.addi %cast, %leading : index
  %scratch = memref.alloc() : memref<4xi32>
  %loaded = memref.load %m[%i] : memref<4xi32>
  %mixed = arith.xori %loaded, %class : i32
  %masked = arith.andi %mixed, %x : i32
  return %sum, %masked : index, i32
}
func.func private @no_parameters()
";

#[test]
fn a_flag_changes_the_output_or_is_refused() {
    for language in LANGUAGES {
        let lower = |flag: &str| run_on(FUNCTION, format!("lower a.mlir --to {language} {flag}").trim_end());
        let plain = lower("");
        for (flag, languages) in FLAGS {
            let outcome = lower(flag);
            if languages.contains(&language) {
                assert!(outcome.code == 0 && outcome.stdout != plain.stdout, "{language} {flag}: {outcome:#?}");
            } else {
                outcome.assert_fails(2, &format!("{} applies only with --to", flag.split(' ').next().unwrap()));
            }
        }
    }
}

#[test]
fn a_flag_that_the_engine_or_the_style_cannot_apply_is_refused() {
    let directory = TestDirectory::with(&[
        ("a.mlir", HEAP),
        ("own/a.mlir", HEAP),
        ("own/mlir-lens.toml", "toolchain.engine = 'toolchain'"),
    ]);
    // `mlir-translate` writes C++ in the upstream style.
    let unsupported = FLAGS.into_iter().filter(|(flag, _)| !["--style upstream", "--cpp"].contains(flag));
    for (flag, languages) in unsupported.chain([("--style readable", &["c"][..])]) {
        for input in ["a.mlir --engine toolchain", "own/a.mlir"] {
            let message = format!("the toolchain engine cannot apply {}", flag.split(' ').next().unwrap());
            run(&directory, &format!("lower {input} --to {} {flag}", languages[0])).assert_fails(2, &message);
        }
    }
    run(&directory, "lower a.mlir --to c --engine builtin --pipeline p").assert_fails(2, "cannot apply --pipeline");
    run(&directory, "lower a.mlir --to c --style upstream --fold-expressions").assert_fails(2, "--style readable");
}
