use expect_test::expect;

use crate::fixture::fixture;

const FILE: &str = "
func.func private @helper() {
  return
}
func.func @entry() {
  call @helper() : () -> ()
  return
}
func.func @broken() {
  return %missing : i32
}
func.func @calls_broken() {
  call @broken() : () -> ()
  return
}";

#[test]
fn any_error_blocks_the_file() {
    expect![[r#"
        9 `return` Error: 'func.return' op has 1 operands, but enclosing function (@broken) returns 0
        9 `%missing` Error: use of undeclared SSA value name
    "#]]
    .assert_eq(&fixture(FILE).lower(None));
}

#[test]
fn a_function_needs_only_what_it_uses() {
    let file = fixture(FILE);
    expect![[r#"
        #include <stdbool.h>
        #include <stddef.h>
        #include <stdint.h>

        static void helper(void) {
        }

        void entry(void) {
          helper();
        }
    "#]]
    .assert_eq(&file.lower(Some("@entry")));
    assert_eq!(file.lower(Some("calls_broken")), file.lower(None));
    expect![[r#"
        only ["helper", "entry", "broken", "calls_broken"]
    "#]]
    .assert_eq(&file.lower(Some("absent")));
}

#[test]
fn a_callee_that_is_defined_twice_blocks_its_caller() {
    expect![[r#"
        15 `func.func` Error: redefinition of symbol named 'helper'
          1 `func.func` see existing symbol definition here
    "#]]
    .assert_eq(&fixture(&format!("{FILE}\nfunc.func private @helper()")).lower(Some("entry")));
}

#[test]
fn chunks_are_programs_of_their_own() {
    let chunk = "func.func @f() {\n  return\n}\n";
    expect![[r#"
        #include <stdbool.h>
        #include <stddef.h>
        #include <stdint.h>

        void f(void) {
        }
        // -----
        #include <stdbool.h>
        #include <stddef.h>
        #include <stdint.h>

        void f(void) {
        }
    "#]]
    .assert_eq(&fixture(&format!("{chunk}// -----\n{chunk}")).lower(None));
}

#[test]
fn all_refusals_show_at_once() {
    let chunk = "func.func @f() {\n  a.unknown\n  return\n}\n";
    expect![[r#"
        2 `a.unknown` Error: 'a.unknown' cannot be lowered to C: the built-in engine does not know this op
        7 `a.unknown` Error: 'a.unknown' cannot be lowered to C: the built-in engine does not know this op
    "#]]
    .assert_eq(&fixture(&format!("{chunk}// -----\n{chunk}")).lower(None));
}
