//! Edits keep what they do not mean to change, wherever comments, strings and names stand.

use mlir_lens_ide_assists::fix_all;

use crate::fixture::{Fixture, at, fixture};

fn fixed(fixture: &Fixture) -> String {
    fixture.with(fix_all(&fixture.snapshot, &fixture.settings).edits)
}

#[test]
fn a_comment_from_inside_an_op_swallows_no_other() {
    for next in ["emitc.verbatim \"next\" return }", "return }"] {
        let text = format!("func.func @f(%a: i32) {{\n  %v = arith.addi %a, // left\n    %a : i32 {next}");
        for title in ["Write arith.addi in generic form", "Lower arith.addi to EmitC"] {
            let after = at(&text, "arith.addi").after(title);
            assert!(after.ends_with(&format!("// left\n   {next}")), "{after}");
        }
    }
}

#[test]
fn a_string_is_not_taken_for_names() {
    let string = r#""%r_0 %r#0 %r#1 %0 %1 {}""#;
    for name in ["%r", "%0"] {
        let text = format!(
            "func.func @f(%a: i32) {{\n  {name}:2 = arith.mulsi_extended %a, %a : i32\n  \
             emitc.verbatim {string} args {name}#0 : i32 // {name}#0 \n  return\n}}"
        );
        let generic = at(&text, "emitc.verbatim").after("Write emitc.verbatim in generic form");
        assert!(generic.contains(&format!("\"emitc.verbatim\"({name}#0) <{{value = {string}}}>")), "{generic}");
        assert!(at(&text, "emitc.verbatim").hover().contains(&format!("\"emitc.verbatim\"({name}#0)")));
        let lowered = at(&text, "arith.mulsi").after("Lower arith.mulsi_extended to EmitC");
        assert!(lowered.contains(string) && lowered.contains(&format!("// {name}#0 ")), "{lowered}");
        assert_eq!(fixture(&lowered).diagnostics(), "");
    }
}

#[test]
fn outside_a_function_a_new_name_keeps_clear_of_the_module() {
    let start = "%0 = arith.constant 1 : i32\n%1 = arith.constant 1 : i32\nfunc.func private @f()\n";
    let generic = at(&format!("{start}arith.constant 2 : i8"), "arith.constant 2");
    let expected = format!("{start}\"arith.constant\"() <{{value = 2 : i8}}> : () -> i8");
    assert_eq!(generic.after("Write arith.constant in generic form"), expected);
    let region = "scf.execute_region {\n  %a = arith.constant 2 : i32\n  %b = arith.addi %a, %a : i32\n  scf.yield\n}";
    let lowered = at(&format!("{start}{region}"), "arith.addi").after("Lower arith.addi to EmitC");
    assert_eq!([0, 1, 2].map(|number| lowered.matches(&format!("%{number} =")).count()), [1; 3], "{lowered}");
}

#[test]
fn a_function_does_not_hide_the_values_of_its_modules() {
    let function = "func.func @f(%a: i32) -> i32 {\n  %s = arith.addi %a, %a : i32\n  return %s : i32\n}\n";
    for inner in [function.to_owned(), format!("module {{\n{function}}}\n")] {
        let text = format!("%0 = arith.constant 1 : i32\n{inner}");
        for title in ["Lower arith.addi to EmitC", "Lower @f to EmitC"] {
            let lowered = at(&text, "arith.addi").after(title);
            assert!(lowered.matches("%0 =").count() == 1 && lowered.contains("%1 ="), "{lowered}");
        }
    }
}

#[test]
fn an_expression_in_generic_form_hides_no_name() {
    let text = "
func.func @f(%a: i32, %s: i32) -> i32 {
  %e = emitc.expression %a : (i32) -> i32 {
    %s = emitc.add %a, %a : (i32, i32) -> i32
    emitc.yield %s : i32
  }
  return %e : i32
}";
    let generic = at(text, "emitc.expression").after("Write emitc.expression in generic form");
    assert!(generic.contains("^bb0(%a_1: i32)") && generic.contains("%s_1 = \"emitc.add\"(%a_1, %a_1)"), "{generic}");
    assert_eq!(fixture(&generic).diagnostics(), "");
    assert!(fixture(&generic.replace("%s_1", "%s")).diagnostics().contains("redefinition of SSA value '%s'"));
}

#[test]
fn a_use_is_not_moved_to_a_name_that_means_another_value_there() {
    let text = "func.func @f(%c: i1) -> i64 {
  cf.br ^late
^early:
  %r = scf.execute_region -> i64 {
    %inner = arith.constant 7 : i64
    %s = arith.addi %inner, %y : i64
    scf.yield %s : i64
  }
  return %r : i64
^late:
  %v = arith.constant 100 : i64
  %x = builtin.unrealized_conversion_cast %v : i64 to f64
  %y = builtin.unrealized_conversion_cast %x : f64 to i64
  cf.br ^early
}";
    assert!(fixed(&fixture(text).for_c()).contains("arith.addi %inner, %v :"));
    assert!(fixed(&fixture(&text.replace("%inner", "%v")).for_c()).contains("arith.addi %v, %y :"));
}

#[test]
fn a_symbol_is_not_renamed_away_from_a_path_or_a_list() {
    let is_offered = |user: &str| {
        let text = format!("module @m {{\nfunc.func @int() {{\nreturn\n}}\n}}\n\"a.b\"() {{to = {user}}} : () -> ()");
        at(&text, "@int").action_titles().contains(&"Lower @int to EmitC".into())
    };
    assert_eq!(["@m::@int", "[@int]", "{x = @int}", "[@other]"].map(is_offered), [false, false, false, true]);
}

#[test]
fn a_comment_inside_what_a_fix_replaces_stays() {
    let load = |ty: &str| {
        format!(
            "func.func @f(%m: memref<4xf32>, %i: index) {{\n  memref.load %m[%i] : {ty}\n  memref.dealloc %m : memref<4xf32>\n  return\n}}"
        )
    };
    let mended = load("// kept\n  memref<4xf32>");
    assert_eq!(fixed(&fixture(&load("memref<8xf32 // kept\n>"))), mended);
    let title = "Change the annotation memref<8xf32> to memref<4xf32>";
    assert_eq!(at(&load("memref<8xf32 // kept\n>"), "memref.load").after(title), mended);

    let heap = "func.func @f() {\n  %m = memref.alloc() : memref<i8>\n  memref.dealloc %m // kept\n  : memref<i8>\n  return\n}";
    let stack = "func.func @f() {\n  %m = memref.alloca() : memref<i8>\n  // kept\n  return\n}";
    for end in ["\n", "\r\n"] {
        assert_eq!(at(&heap.replace('\n', end), "memref.alloc").after("Use memref.alloca"), stack.replace('\n', end));
    }
}

#[test]
fn lowering_keeps_the_locations_of_arguments() {
    let text = r#"func.func @f(%a: i32 {a.b = affine_set<(d) : (d >= 0)>} loc("a(":1:2), %b: i32) -> i32 {
  cf.br ^next(%a : i32)
^next(%c: i32 loc(unknown)):
  return %c : i32
}"#;
    let lowered = at(text, "@f").after("Lower @f to the LLVM dialect");
    assert!(lowered.contains(r#"loc("a(":1:2), %b: i32)"#) && lowered.contains("(%c: i32 loc(unknown)):"), "{lowered}");
}

#[test]
fn new_lines_end_as_the_others_do() {
    let text = "func.func @f(%a: i32) -> i32 {\n  %s = arith.addi %a, %a : i32\n  return %s : i32\n}\n";
    let lowered = |end| at(&text.replace('\n', end), "arith.addi").after("Lower arith.addi to EmitC");
    for end in ["\r", "\r\n"] {
        assert_eq!(lowered(end), lowered("\n").replace('\n', end));
    }
}

#[test]
fn a_comment_may_stand_before_the_name_of_a_generic_symbol() {
    for key in ["sym_name = // name\n", "sym_name // name\n ="] {
        let text = format!(
            "\"func.func\"() <{{function_type = () -> (), sym_visibility = \"private\", {key} \"g\"}}> ({{}}) : () -> ()\n\
             func.func @f() {{\n  call @g() : () -> ()\n  return\n}}"
        );
        assert_eq!(fixture(&text).diagnostics(), "");
    }
}

#[test]
fn a_slip_that_is_made_twice_has_its_fix() {
    let calls = "func.func @f() {\n  scf.execute_region {\n    call @f() : () -> ()\n    call @f() : () -> ()\n    scf.yield\n  }\n  return\n}";
    assert_eq!(fixed(&fixture(calls)), calls.replace("call", "func.call"));
    assert_eq!(at(calls, "call").after("Change call to func.call"), calls.replacen("call", "func.call", 1));
    let branches = "func.func @f(%c: i1) {\n  cf.cond_br %c, ^nxt, ^b\n^b:\n  cf.br ^nxt\n^next:\n  return\n}";
    assert_eq!(at(branches, "^nxt").after("Change ^nxt to ^next (changes meaning)"), branches.replace("^nxt", "^next"));
}

#[test]
fn the_text_of_an_unknown_attribute_stays_whole() {
    let attr = "#a.b<source = http://a/b,\n  n = 1>";
    let text = format!("func.func @f() attributes {{a.c = {attr}}} {{\n  return\n}}");
    assert!(at(&text, "@f").after("Lower @f to the LLVM dialect").contains(attr));
    let lowered = at(&text.replace('\n', "\r\n"), "@f").after("Lower @f to the LLVM dialect");
    assert!(lowered.contains(&attr.replace('\n', "\r\n")), "{lowered:?}");
}

/// Cuts the ops around it into different items.
const BETWEEN: &str = "func.func @between() {\n  return\n}\n";

#[test]
fn a_value_of_a_module_is_found_after_an_unclosed_bracket() {
    let text = format!("#m = #a.b<(http://x)>\n%a = arith.constant true\n{BETWEEN}\"a.use\"(%a) : (i1) -> ()");
    assert_eq!(fixture(&text).diagnostics(), "");
    let hidden = text.replace("@between()", "@between(%a: i1)");
    for text in [hidden.replace("http:", " "), hidden] {
        assert!(fixture(&text).diagnostics().contains("redefinition of SSA value '%a'"), "{text}");
    }
}

#[test]
fn an_action_keeps_what_other_items_mean_by_a_value() {
    let constant = "%c = arith.constant 1 : i32\n";
    let text = format!("{constant}%p:2 = arith.mului_extended %c, %c : i32\n{BETWEEN}%q = arith.subi %p#1, %p#0 : i32");
    assert!(at(&text, "arith.subi").after("Write arith.subi in generic form").contains("(%p#1, %p)"));

    let text = format!("{constant}%b = arith.addi %c, %c : i64\n{BETWEEN}%d = arith.addi %b, %b : i64");
    let file = at(&text, "arith.addi");
    assert!(!file.action_titles().iter().any(|title| title.contains("annotation")));
    assert_eq!(mlir_lens_ide_assists::fix_all(&file.snapshot, &file.settings).edits, []);
}
