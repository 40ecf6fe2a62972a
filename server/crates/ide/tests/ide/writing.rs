//! Completion, signature help, formatting and `expected-error` lines.

use mlir_lens_ide::{Completion, completions, format, signature_help};
use mlir_lens_ide_db::Snapshot;

use crate::fixture::fixture;

fn offered(marked: &str) -> Vec<Completion> {
    let fixture = fixture(marked);
    completions(&fixture.snapshot, &Default::default(), fixture.cursor.unwrap()).items
}

fn labels(marked: &str) -> String {
    offered(marked).into_iter().map(|item| item.label).collect::<Vec<_>>().join(" ")
}

fn in_function(body: &str) -> String {
    let callee = "func.func private @g(%x: f32, %y: memref<4xf32, 1>) -> i32\nmemref.global @data : memref<4xf32>";
    format!("!t = i8\n#m = 1\n{callee}\nfunc.func @f(%i: i32, %f: f32, %l: i64, %n: index) -> i64 {{\n  {body}\n}}\n")
}

fn formatted(text: &str) -> String {
    let mut result = text.to_owned();
    for edit in format(&Snapshot::new(text), 0..usize::MAX).into_iter().rev() {
        result.replace_range(edit.range, &edit.text);
    }
    result
}

#[test]
fn the_best_completion_is_first() {
    for (body, first) in [
        ("%0 = arith.addi %i, %$0", "%i"),
        ("%0 = arith.addf %$0", "%f"),
        ("%0 = x.y %$0 : i32", "%i"),
        ("return %$0", "%l"),
        ("x.y\n^a(%p: i64):\n  x.y\n^b(%q: i64, %r: f32):\n  return %$0\n^c(%s: i64):", "%q"),
        ("%0 = call @g(%$0", "%f"),
        ("%0 = call @$0", "@g"),
        ("%0 = memref.get_global @$0", "@data"),
        ("%r:2 = x.y\n  x.z %r#$0", "%r#0"),
        ("%0 = arith.cmpi sl$0", "slt"),
        ("%0 = arith.addf %f, %f fastmath<nn$0", "nnan"),
        ("%0 = x.y : memref<4xbf$0", "bf16"),
        ("%0 = x.y : tensor<?xind$0>", "index"),
        ("%0 = x.y : !$0", "!t"),
        ("x.y {a = #$0}", "#m"),
        ("cf.br ^$0\n^next:\n  return", "^next"),
        ("ret$0", "return"),
        ("%0 = stablehlo.add %i, %i : i32\n  %1 = stab$0", "stablehlo.add"),
    ] {
        assert_eq!(labels(&in_function(body)).split(' ').next(), Some(first), "{body}");
    }
}

#[test]
fn only_values_in_scope_are_offered() {
    let body =
        "scf.if %i {\n %gone = x.y\n }\n %r = scf.for %k = %n to %n step %n {\n %own = x.y %$0\n }\n %later = x.y";
    assert_eq!(labels(&in_function(body)), "%k %n %l %f %i");
    assert_eq!(offered(&in_function("x.y %f$0"))[0].detail.as_deref(), Some("f32"));
    assert_eq!(labels(&in_function("// %$0")), "");
    assert_eq!(labels("module @m {\n  func.func private @inner()\n}\nx.y @m::@$0"), "@inner");
}

#[test]
fn snippets_follow_the_syntax() {
    let snippet = |body| offered(&in_function(body))[0].snippet.clone();
    assert_eq!(snippet("%0 = arith.addi$0").unwrap(), "arith.addi %${1:lhs}, %${2:rhs} : ${3:type}");
    assert_eq!(snippet("scf.if$0").unwrap(), "scf.if %${1:condition} {\n\t${2}\n}");
    assert_eq!(snippet("%0 = arith.addi$0 %i, %i : i32"), None);
}

#[test]
fn a_long_list_is_cut() {
    let values: String = (0..3000).map(|number| format!("%v{number} = x.y\n")).collect();
    let fixture = fixture(&in_function(&format!("{values}x.z %$0")));
    let list = completions(&fixture.snapshot, &Default::default(), fixture.cursor.unwrap());
    assert!(list.is_incomplete && list.items.len() == 200);
}

#[test]
fn a_call_shows_its_signature() {
    let fixture = fixture(&in_function("%0 = call @g(%f, $0"));
    let help = signature_help(&fixture.snapshot, fixture.cursor.unwrap()).unwrap();
    assert_eq!(help.label, "@g(%x: f32, %y: memref<4xf32, 1>) -> i32");
    assert_eq!(&help.label[help.parameters[help.active].clone()], "%y: memref<4xf32, 1>");
}

#[test]
fn nothing_panics_while_a_file_is_typed() {
    let body = "%r:2 = \"é.y\"(%i) ({\n^b(%a: i1): // expected-error @-9 {{é}}\n}) {k = @g::@\"é\"} : (i32) -> (i1, !t)\ncall @g(%r#1)";
    let text = format!("\u{feff}module {{\r\n{}}}\n// -----\n{{-# #-}}", in_function(body));
    let whole = Snapshot::new(&text);
    for end in 0..text.len() + 2 {
        let typed = &text[..text.floor_char_boundary(end)];
        for snapshot in [&whole, &Snapshot::new(typed)] {
            assert!(completions(snapshot, &Default::default(), end).range.end <= end);
            signature_help(snapshot, end);
        }
        let once = formatted(typed);
        assert_eq!(formatted(&once), once);
    }
}

#[test]
fn formatting_changes_only_white_space() {
    let untidy = "\u{feff}func.func @f( %a: i1 ,%b: i1 )->i1{ \r\n%0=x.y \"a ,b\" : !x.t<a ,b>\r\n   ^b:\r\n\treturn // c \r\n }";
    let tidy = "\u{feff}func.func @f(%a: i1, %b: i1) -> i1 {\r\n  %0 = x.y \"a ,b\" : !x.t<a ,b>\r\n^b:\r\n  return // c\r\n}\r\n";
    assert_eq!(formatted(untidy), tidy);
    let habit = "a.if {\n} \"else \"{\n}\n";
    assert_eq!(formatted(habit), habit);
    let two = "func.func @f() {\nreturn\n}\nfunc.func @g() {\nreturn\n}\n";
    let start = two.rfind("return").unwrap();
    assert_eq!(format(&Snapshot::new(two), start..start + 6).len(), 1);
}

#[test]
fn formatting_keeps_continuation_lines_indented() {
    let text = "func.func @f(%a: i32) {\n  %0 = a.copy %a\n      bounds 1\n      : i32\n  return\n}\n";
    assert_eq!(formatted(text), text);
    assert_eq!(formatted(&text.replace("  return", "      return")), text);
}

#[test]
fn a_type_is_set_off_from_its_colon() {
    let untidy = "func.func @f(%x:i32) {\n  %r:2 = call @g(%x):(i32) -> (i32, i32) loc(\"a\":1:2)\n  \
        %s = arith.addi %x, %r#0:i32\n  %t = arith.constant 1 :i32\n  a.b %x:i32\n^b:return\n}\n";
    let changes = [("(%x:", "(%x: "), ("):(", ") : ("), ("#0:", "#0 : "), ("1 :", "1 : ")];
    assert_eq!(formatted(untidy), changes.iter().fold(untidy.to_owned(), |text, (old, new)| text.replace(old, new)));
}

#[test]
fn expectations_silence_their_own_op() {
    let (bad, other) = ("%0 = arith.addi %f, %f : f32", "// expected-remark {{unmet}}");
    for (body, is_silent) in [
        (format!("{bad} // expected-error {{{{op operand}}}}"), true),
        (format!("// expected-error@+1 {{{{other words}}}}\r\n{bad}"), true),
        (format!("// expected-error @below {{{{a}}}}\n{other}\n{bad}"), true),
        (format!("{bad}\n{other}\n// expected-error @above {{{{a}}}}"), true),
        (format!("{bad}\n// expected-error @-1 {{{{a}}}}"), true),
        (format!("// expected-error-re @unknown {{{{operand #{{{{[0-9]+}}}} must}}}}\n{bad}"), true),
        ("// expected-error @+2 {{a}}\n%0 = arith.addi %f,\n %f : f32".into(), true),
        (format!("// expected-error @unknown {{{{other words}}}}\n{bad}"), false),
        (format!("// expected-error @+2 {{{{op operand}}}}\n{bad}"), false),
        (format!("// expected-warning @+1 {{{{op operand}}}}\n{bad}"), false),
    ] {
        let found = fixture(&in_function(&format!("{body}\nreturn %l : i64"))).diagnostics();
        assert_eq!(found.contains("arith.addi"), !is_silent, "{body}\n{found}");
    }
}

#[test]
fn only_the_return_after_an_expected_error_is_excused() {
    let expected = "x.y // expected-error {{a}}";
    assert_eq!(fixture(&in_function(&format!("{expected}\nreturn"))).diagnostics(), "");
    let found = fixture(&in_function(&format!("{expected}\n%0 = arith.addi %f, %f : f32\nreturn"))).diagnostics();
    assert!(found.contains("arith.addi"), "{found}");
}

#[test]
fn an_action_adds_an_expectation_and_keeps_the_others_aimed() {
    let text = "func.func @f() {\n  // expected-remark @+2 {{a}}\n  $0cf.assert %no, \"\"\n  return\n}\n";
    let after = fixture(text).after("Add an expected-error line");
    assert!(after.contains("@+3 {{a}}\n  // expected-error @+1 {{use of undeclared SSA value name"), "{after}");
    assert_eq!(fixture(&after).diagnostics(), "");
}

#[test]
fn the_action_expects_the_notes_that_mlir_adds() {
    let after =
        fixture("func.func @f(%a: f32) {\n  $0cf.assert %a, \"\"\n  return\n}\n").after("Add an expected-error line");
    assert!(after.contains("{\n  // expected-note @-1 {{prior use here}}\n  // expected-error @+1 {{"), "{after}");
}
