use expect_test::expect;

use crate::fixture::{at, fixture};

const PLAIN: &str = "func.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n";
const TUPLE: &str = "func.func private @f(tuple<f32>)\n";

#[test]
fn hover_follows_the_settings_and_then_the_nearest_hint() {
    let shows_llvm = |text: &str| at(text, "@f").hover().contains("```llvm\ndefine i32 @f(i32 %x)");
    let run = format!("// RUN: mlir-opt %s --convert-linalg-to-loops --convert-func-to-llvm\n{PLAIN}");
    assert!(!shows_llvm(PLAIN));
    assert!(shows_llvm(&run));
    assert!(shows_llvm(&format!("llvm.func @g()\n{PLAIN}")));
    assert!(shows_llvm(&PLAIN.replace("func.func", "llvm.func").replace("return", "llvm.return")));
    assert!(shows_llvm(&format!("module attributes {{llvm.target_triple = \"x86_64\"}} {{\n{PLAIN}}}")));
    assert!(at(PLAIN, "@f").for_llvm().hover().contains("```llvm"));
    assert!(at(&run, "@f").for_c().hover().contains("```c"));
    assert!(at(&run, "@f").for_c().for_llvm().hover().contains("```llvm"));
}

#[test]
fn a_configured_target_makes_errors_whatever_the_run_line() {
    let text = format!("// RUN: mlir-opt --one-shot-bufferize --convert-to-llvm\n{TUPLE}");
    expect![[r#"
        2 `tuple<f32>` Error: 'tuple<f32>' has no LLVM IR type: a tuple has no layout
    "#]]
    .assert_eq(&fixture(&text).for_llvm().diagnostics());
}

#[test]
fn a_run_line_warns_only_if_no_pass_may_lower_the_rest() {
    for (run, warns) in [
        ("mlir-opt %s --convert-to-llvm | FileCheck %s --check-prefix=A", true),
        ("mlir-opt %s -convert-scf-to-cf \\\n// RUN: -convert-func-to-llvm='index-bitwidth=32'", true),
        ("mlir-opt %s -pass-pipeline=\"builtin.module(func.func(cse),convert-func-to-llvm{a=1})\"", true),
        ("mlir-opt %s --convert-to-llvm | mlir-runner -e main -entry-point-result=void", true),
        ("mlir-opt %s --one-shot-bufferize \\\r\n// RUN: --convert-to-llvm", false),
        ("mlir-opt %s --convert-linalg-to-loops | mlir-opt --convert-to-llvm", false),
        ("mlir-opt %s -pass-pipeline='builtin.module(one-shot-bufferize,convert-to-llvm)'", false),
        ("%tools/my-opt %s --convert-to-llvm", false),
        ("mlir-opt %s --test-lower-to-llvm", false),
        ("mlir-opt %s --one-shot-bufferize --convert-to-emitc", false),
    ] {
        assert_eq!(fixture(&format!("// RUN: {run}\n{TUPLE}")).diagnostics().contains("Warning"), warns, "{run}");
    }
}

#[test]
fn what_stock_mlir_converts_draws_no_warning() {
    let text = "
// RUN: mlir-opt --convert-to-llvm %s
func.func @f(%x: f32, %v: vector<2x2xf32>) {
  %c = complex.create %x, %x : complex<f32>
  %w = arith.addf %v, %v : vector<2x2xf32>
  llvm.intr.trap
  return
}";
    assert_eq!(fixture(text).diagnostics(), "");
}

#[test]
fn a_pipeline_in_a_file_may_lower_what_we_cannot() {
    let function = "func.func @f() {\n  %0 = tensor.empty() : tensor<4xf32, 1>\n  return\n}";
    let warnings = |command: &str| fixture(&format!("// RUN: {command}\n{function}")).diagnostics();
    for command in [
        "%runner -i %s --pass-pipeline-file=%p/linalg-to-llvm.pp",
        "%runner %s %p/linalg-to-llvm.pp",
        "%runner %s --pass-pipeline=%p/linalg-to-llvm.pp",
        "%runner %s --pipeline=linalg-to-llvm | mlir-translate --mlir-to-llvmir",
        "mlir-opt %s @%S/linalg-to-llvm.rsp",
    ] {
        assert_eq!(warnings(command), "", "{command}");
    }
    for checker in ["", "| FileCheck %s --check-prefix=arith-to-llvm", "| diff - %S/arith-to-llvm.out"] {
        let command = format!("mlir-opt %s --convert-to-llvm {checker}");
        assert!(warnings(&command).contains("cannot be lowered to LLVM IR"), "{command}");
    }
}
