use expect_test::expect;

use crate::fixture::fixture;

const DIVISION: &str = "
func.func @half(%a: index) -> index {
  %two = arith.constant 2 : index
  %q = arith.divsi %a, %two : index
  return %q : index
}
func.func @pass(%a: index) -> index {
  %q = func.call @half(%a) : (index) -> index
  return %q : index
}
func.func @run() -> index {
  %a = arith.constant -7 : index
  %q = func.call @pass(%a) : (index) -> index
  return %q : index
}
";

#[test]
fn a_fault_that_takes_a_caller_names_the_call() {
    expect![[r#"
        3 `arith.divsi` Warning: stock MLIR 22 would divide a negative index as an unsigned size_t: -7 and 2 give 9223372036854775804, not -3
          7 `func.call` with the arguments of this call
    "#]]
    .assert_eq(&fixture(DIVISION).for_c().diagnostics());
}

#[test]
fn only_a_file_that_is_meant_for_c_is_warned() {
    assert_eq!(fixture(DIVISION).diagnostics(), "");
    assert!(fixture(&format!("// RUN: mlir-opt --convert-to-emitc{DIVISION}")).diagnostics().contains("stock MLIR"));
}

#[test]
fn warnings_follow_edits_to_callers_and_callees() {
    let mut file = fixture(DIVISION).for_c();
    file.diagnostics();
    let edits = [
        ("-7", "7", false),
        ("constant 7", "constant -9", true),
        ("  %q = func.call @half", "\n\n  %q = func.call @half", true),
        ("@half(%a) :", "@half(%b) :", false),
        ("@half(%b) :", "@half(%a) :", true),
        ("divsi", "divui", false),
        ("divui", "remsi", true),
        ("func.func @pass", "func.func private @new()\nfunc.func @pass", true),
    ];
    for (old, new, is_warned) in edits {
        file.replace(old, new);
        let found = file.diagnostics();
        assert_eq!(found, fixture(&file.text).for_c().diagnostics(), "after {new}");
        assert_eq!(found.contains("stock MLIR"), is_warned, "after {new}");
    }
}

#[test]
fn the_action_renames_a_symbol_and_declares_it_first() {
    let file = fixture(
        "
func.func private @layer_0()
func.func @run() {
  call @layer.0() : () -> ()
  return
}
func.func @$0layer.0() {
  return
}
",
    )
    .for_c();
    expect![[r#"
        6 `@layer.0` Warning: stock MLIR 22 would print @layer.0 unchanged, but that is not a C identifier
        6 `@layer.0` Warning: stock MLIR 22 would use @layer.0 before declaring it, so its C does not compile
          3 `call` first used here
    "#]]
    .assert_eq(&file.diagnostics());
    let lowered = file.after("Lower @layer.0 to EmitC");
    expect![[r#"
        emitc.include <"stdbool.h">
        emitc.include <"stddef.h">
        emitc.include <"stdint.h">
        emitc.declare_func @layer_0_1
        func.func private @layer_0()
        func.func @run() {
          emitc.call @layer_0_1() : () -> ()
          return
        }
        emitc.func @layer_0_1() {
          emitc.return
        }
    "#]]
    .assert_eq(&lowered);
    assert_eq!(fixture(&lowered).for_c().diagnostics(), "");
}

#[test]
fn the_action_moves_a_declaration_above_its_use() {
    let text = "func.func @run() {\n  call @tick() : () -> ()\n  return\n}\nfunc.func private @$0tick()\n";
    let file = fixture(text).for_c();
    expect![[r#"
        5 `@tick` Warning: stock MLIR 22 would use @tick before declaring it, so its C does not compile
          2 `call` first used here
    "#]]
    .assert_eq(&file.diagnostics());
    let lowered = file.after("Lower @tick to EmitC");
    expect![[r#"
        emitc.include <"stdbool.h">
        emitc.include <"stddef.h">
        emitc.include <"stdint.h">
        emitc.func private @tick() attributes {specifiers = ["extern"]}
        func.func @run() {
          emitc.call @tick() : () -> ()
          return
        }

    "#]]
    .assert_eq(&lowered);
    assert_eq!(fixture(&lowered).for_c().diagnostics(), "");
}
