use expect_test::expect;
use mlir_lens_ide_db::{Cancel, Cancelled};
use mlir_lens_ide_diagnostics::Settings;

use crate::fixture::fixture;

#[test]
fn valid_text_has_none() {
    for text in [
        "",
        "\u{feff}// é\r\n!t = i32\r\nmodule {\r\n\tfunc.func private @f(!t)\r\n}\r\n",
        "!t = i32 module { func.func private @g(!t) func.func @f(%a: i32) { call @g(%a) : (!t) -> () return } }",
        "\"builtin.module\"() ({\n  \"a.b\"() : () -> ()\n}) {a.b} : () -> ()",
        "\"builtin.module\"() ({\n^bb0:\n}) : () -> ()",
        "a.use %0\n\"a.use\"(%0) : (i1) -> ()\n\"a.b\"() : () -> ()\n%0 = arith.constant true",
        "func.func private @\"a\\62\"()\nfunc.func @f() {\n  call @ab() : () -> ()\n  return\n}",
        "module @a {\n  func.func private @f()\n}\nmodule @b {\n  func.func private @f()\n}\n// -----\nmodule @a {}",
        "func.func private @f() loc(#loc1)\n#loc1 = loc(unknown)\n{-# dialect_resources: {} #-}",
    ] {
        assert_eq!(fixture(text).diagnostics(), "", "in {text}");
    }
}

#[test]
fn names_are_defined_once() {
    let file = fixture(
        r#"
#a = 1
#a = 2
%0 = arith.constant true
func.func private @f()
memref.global @f : memref<i8>
%0 = arith.constant false
"a.use"(%1) : (i1) -> ()
"#,
    );
    expect![[r#"
        2 `#a` Error: redefinition of attribute alias id 'a'
          1 `#a` previously defined here
        5 `memref.global` Error: redefinition of symbol named 'f'
          4 `func.func` see existing symbol definition here
        6 `%0` Error: redefinition of SSA value '%0'
          3 `%0` previously defined here
        7 `%1` Error: use of undeclared SSA value name
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn aliases_are_visible_after_their_definition_in_their_chunk() {
    let file = fixture(
        "
func.func private @early(!t)
!t = i32
func.func private @late(!t)
// -----
func.func private @elsewhere(!t)
module {
  !u = i32
}",
    );
    expect![[r#"
        1 `!t` Error: undefined symbol alias id 't'
        5 `!t` Error: undefined symbol alias id 't'
        7 `!u` Error: expected operation name in quotes
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn symbols_are_visible_in_their_module() {
    let file = fixture(
        "
func.func private @outer()
module {
  func.func @f() {
    call @outer() : () -> ()
    return
  }
}",
    );
    expect![[r#"
        4 `@outer` Error: 'func.call' op 'outer' does not reference a valid function
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn a_container_is_read_with_its_closing_text() {
    let file = fixture("\"builtin.module\"() ({\n  func.func private @f()\n}) {a.b = #missing} : () -> ()");
    expect![[r#"
        3 `#missing` Error: undefined symbol alias id 'missing'
    "#]]
    .assert_eq(&file.diagnostics());
}

const CALLER: &str = "
module {
  func.func @first() {
    return
  }
  func.func private @callee(i32)
  func.func @caller(%a: i32) {
    call @callee(%a) : (i32) -> ()
    call @first() : () -> ()
    return
  }
}";

#[test]
fn a_missing_or_stray_brace_is_one_error() {
    let damaged = |old, new| {
        let mut file = fixture(CALLER);
        file.replace(old, new);
        file.diagnostics()
    };
    expect![[r#"
        2 `{` Error: expected '}' to close this region
    "#]]
    .assert_eq(&damaged("  }\n", ""));
    expect![[r#"
        11 `}` Error: this '}' closes nothing
    "#]]
    .assert_eq(&damaged("  }\n", "  }}\n"));
    expect![[r#"
        1 `{` Error: expected '}' to close this region
    "#]]
    .assert_eq(&damaged("\n}", ""));
}

#[test]
fn callers_follow_a_signature_through_an_alias() {
    let mut file = fixture(&format!("!t = i32{}", CALLER.replace("@callee(i32)", "@callee(!t)")));
    assert_eq!(file.diagnostics(), "");
    file.replace("i32", "i64");
    expect![[r#"
        8 `%a` Error: 'func.call' op operand type mismatch: expected operand type 'i64', but provided 'i32' for operand number 0
    "#]].assert_eq(&file.diagnostics());
    file.replace("i64", "i32");
    assert_eq!(file.diagnostics(), "");
}

const NO_C: &str = "
func.func @f(%a: i32) {
  a.unknown %a
  return
}";

#[test]
fn the_severity_of_a_refusal_depends_on_who_asked() {
    assert_eq!(fixture(NO_C).diagnostics(), "");
    expect![[r#"
        2 `a.unknown` Error: 'a.unknown' cannot be lowered to C: the built-in engine does not know this op
    "#]]
    .assert_eq(&fixture(NO_C).for_c().diagnostics());
    expect![[r#"
        3 `a.unknown` Warning: 'a.unknown' cannot be lowered to C: the built-in engine does not know this op
    "#]]
    .assert_eq(&fixture(&format!("// RUN: mlir-opt --convert-to-emitc %s{NO_C}")).diagnostics());
    expect![[r#"
        2 `a.unknown` Warning: 'a.unknown' cannot be lowered to C: the built-in engine does not know this op
    "#]]
    .assert_eq(&fixture(&NO_C.replace("return", "emitc.verbatim \";\"\n  return")).diagnostics());
}

#[test]
fn an_error_hides_refusals() {
    expect![[r#"
        3 `return` Error: 'func.return' op has 1 operands, but enclosing function (@f) returns 0
        3 `%b` Error: use of undeclared SSA value name
    "#]]
    .assert_eq(&fixture(&NO_C.replace("return", "return %b : i32")).for_c().diagnostics());
}

#[test]
fn new_settings_are_not_answered_from_the_cache() {
    let file = fixture(&format!("// RUN: mlir-opt --convert-to-emitc %s{NO_C}"));
    assert!(file.diagnostics().contains("Warning"));
    assert!(file.for_c().diagnostics().contains("Error"));
}

#[test]
fn cancelled_work_stops() {
    let cancel = Cancel::default();
    cancel.cancel();
    assert_eq!(mlir_lens_ide::diagnostics(&fixture(NO_C).snapshot, &Settings::default(), &cancel), Err(Cancelled));
}

#[test]
fn a_large_file_is_checked_in_full() {
    let function = |n| format!("func.func @f{n}() {{\n  call @f{}() : () -> ()\n  return\n}}\n", n + 1);
    let file = fixture(&(0..2000).map(function).collect::<String>());
    expect![[r#"
        7998 `@f2000` Error: 'func.call' op 'f2000' does not reference a valid function
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn a_missing_last_operand_is_one_error() {
    let text = "func.func @f(%a: i32) {\n  %0 = arith.addi %a,\n  %1 = arith.muli %a, %0 : i32\n  return\n}";
    expect![[r#"
        2 `,` Error: expected SSA operand
    "#]]
    .assert_eq(&fixture(text).diagnostics());
}

#[test]
fn a_broken_alias_is_reported_only_where_it_is_defined() {
    expect![[r#"
        1 `i7` Error: invalid array element type 'i7'
    "#]]
    .assert_eq(&fixture("!t = !emitc.array<2xi7>\nemitc.func @f(%a: !t) {\n  return\n}").diagnostics());
}

#[test]
fn an_array_result_is_blamed_and_not_the_argument_like_it() {
    let text = "func.func @f(%a: !emitc.array<2xi32>)\n -> !emitc.array<2xi32> {\n  return %a : !emitc.array<2xi32>\n}";
    expect![[r#"
        2 `!emitc.array<2xi32>` Error: cannot emit type '!emitc.array<2xi32>'
    "#]]
    .assert_eq(&fixture(text).for_c().diagnostics());
}

#[test]
fn an_external_must_have_the_type_that_the_c_library_gives_it() {
    let text = "func.func private @abs(f32) -> f32\nfunc.func private @powf(f32, f32) -> f32\nfunc.func private @erf(f64) -> f64";
    expect![[r#"
        1 `func.func` Error: 'func.func' cannot be lowered to C: <stdlib.h> declares abs with another type
    "#]]
    .assert_eq(&fixture(text).for_c().diagnostics());
}

#[test]
fn a_clause_of_a_broken_op_is_no_second_error() {
    let text = "func.func @f(%c: i1) {\n  scf.while ( : () -> () {\n    scf.condition(%c)\n  }\n  do {\n    scf.yield\n  }\n  return\n}";
    for text in [text, "memref.global 7\n  constant @g : memref<i8> = dense<1>\n"] {
        let found = fixture(text).diagnostics();
        assert_eq!(found.matches("Error").count(), 1, "{found}");
    }
}

#[test]
fn nothing_after_a_value_of_a_module_takes_its_name() {
    let mut file = fixture(
        r#"
func.func @before(%c: i1) { return }
%c = arith.constant true
func.func private @declared(%c: i1)
a.isolated { %c = a.b }
func.func @after(%a: i1) {
  %e = emitc.expression %a : (i1) -> i1 {
    %c = emitc.logical_not %a : i1
    emitc.yield %c : i1
  }
  return
}
module {
  %inner = arith.constant true
  func.func @nested(%b: i1) { return }
}
module {
  func.func @sibling(%inner: i1) { return }
}
"#,
    );
    assert_eq!(file.diagnostics(), "");
    file.replace("%b", "%c");
    file.replace("%e", "%c");
    expect![[r#"
        6 `%c` Error: redefinition of SSA value '%c'
          2 `%c` previously defined here
        14 `%c` Error: redefinition of SSA value '%c'
          2 `%c` previously defined here
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn a_value_of_a_module_has_one_type_in_all_its_items() {
    let file = fixture(
        r#"
%a:2 = "a.b"() : () -> (i1, i8)
func.func private @between()
"a.use"(%a#0, %a#1) : (i1, i8) -> ()
"a.use"(%a#1) : (i1) -> ()
"a.use"(%a#2) : (i1) -> ()
"#,
    );
    expect![[r#"
        4 `%a#1` Error: use of value '%a' expects different type than prior uses: 'i1' vs 'i8'
        5 `%a#2` Error: reference to invalid result number
    "#]]
    .assert_eq(&file.diagnostics());
}

#[test]
fn a_name_is_its_bytes_even_if_they_are_no_text() {
    let declared = |names: [&str; 2]| names.map(|name| format!("func.func private @\"{name}\"()\n")).concat();
    assert_eq!(fixture(&declared([r"\FF", r"\\FF"])).diagnostics(), "");
    assert!(fixture(&declared([r"\FF", r"\ff"])).diagnostics().contains("redefinition of symbol"));
    let generic = r#""func.func"() <{sym_name = "\FF", function_type = () -> ()}> ({
  func.call @"\ff"() : () -> ()
  func.return
}) : () -> ()"#;
    assert_eq!(fixture(generic).diagnostics(), "");

    let file = fixture(r#"func.func @"é\FF"() { return }"#);
    let name = Some(r#"@"\C3\A9\ff""#);
    let code =
        mlir_lens_ide_toolchain::lower(&file.snapshot, &file.settings, mlir_lens_ide_diagnostics::Format::Llvm, name)
            .unwrap();
    assert!(code.contains(r#"define void @"\C3\A9\FF"()"#), "{code}");
}
