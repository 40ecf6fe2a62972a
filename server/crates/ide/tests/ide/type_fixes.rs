//! The quick-fixes that change types, and `[c.types]`.

use expect_test::expect;
use mlir_lens_ide_diagnostics::TypeTable;

use crate::fixture::{Fixture, at, fixture};

const ILLEGAL: &str = include_str!("../../../../../tests/fixtures/retype/illegal_types.mlir");
const VALID: &str = include_str!("../../../../../tests/fixtures/retype/valid.mlir");

fn chunk(with: &str) -> &'static str {
    ILLEGAL.split("// -----\n").find(|chunk| chunk.contains(with)).unwrap()
}

/// The lines that the action whose title begins with `title` writes. It must leave no error.
fn written(before: &Fixture, title: &str) -> String {
    let titles = before.action_titles();
    let after = before.after(titles.iter().find(|it| it.starts_with(title)).unwrap_or_else(|| panic!("{titles:?}")));
    let found = fixture(&after).diagnostics();
    assert!(!found.contains("Error"), "{found}{after}");
    let is_new = |line: &&str| !before.text.lines().any(|old| old == *line);
    after.lines().filter(is_new).map(|line| format!("{line}\n")).collect()
}

fn with_vendor_types(mut fixture: Fixture) -> Fixture {
    fixture.settings.c.types = TypeTable::new([("vector<32 x bf16>", "v32bfloat16")]).unwrap();
    fixture
}

#[test]
fn widening_follows_calls_and_mends_casts() {
    let text = format!("{}func.func private @unrelated(i11)\n", chunk("@square"));
    expect![[r#"
        func.func @square(%a: i16) -> i16 {
          %r = emitc.mul %a, %a : (i16, i16) -> i16
          return %r : i16
          %u = arith.extsi %b : i12 to i16
          %c = arith.constant -3 : i16
          %s = arith.addi %a, %c : i16
          %v = arith.addi %s, %u : i16
          cf.br ^next(%v : i16)
        ^next(%x: i16):
          %r = call @square(%x) : (i16) -> i16
          %w = arith.extsi %r : i16 to i32
    "#]]
    .assert_eq(&written(&at(&text, "emitc.mul"), "Widen i11 to i16 (changes meaning)"));
}

#[test]
fn widening_follows_what_a_symbol_names_and_not_its_spelling() {
    let text = r#"module @a {
  func.func @"é"(%a: i11) {
    %r = emitc.mul %a, %a : (i11, i11) -> i11
    return
  }
  func.func @caller(%b: i11) {
    call @"\C3\A9"(%b) : (i11) -> ()
    return
  }
}
module @b {
  func.func private @"é"(i11)
  func.func private @caller(i11)
}
func.func private @caller(i11)
"#;
    let (in_a, rest) = text.split_once("module @b").unwrap();
    let widened = at(text, "emitc.mul").after("Widen i11 to i16 (changes meaning)");
    assert_eq!(widened, format!("{}module @b{rest}", in_a.replace("i11", "i16")));

    // An op that we cannot check has the type too, and names the function through its module.
    let user = |path: &str| format!("{text}func.func @user(%c: i11) {{\n  a.launch {path}(%c) : i11\n  return\n}}");
    let is_offered = |path| at(&user(path), "emitc.mul").action_titles().iter().any(|it| it.starts_with("Widen"));
    assert!(!is_offered("@a::@caller") && is_offered("@b::@caller") && is_offered("@caller"));
}

#[test]
fn widening_leaves_no_user_behind() {
    let function = "func.func @f(%a: i11) {\n  %r = emitc.mul %a, %a : (i11, i11) -> i11\n  return\n}\n";
    let user = |ops: &str| format!("func.func @g(%b: i11) {{\n  {ops}\n  return\n}}\n");
    let widened = |text: &str| {
        let (file, title) = (at(text, "emitc.mul"), "Widen i11 to i16 (changes meaning)");
        file.action_titles().iter().any(|it| it == title).then(|| file.after(title))
    };
    let after_colons = user("\"a.b\"() {x = @m: :@k, y = #a.b<std::vec>} : () -> ()\n  call @f(%b) : (i11) -> ()");
    for text in [
        format!("module @m {{ func.func private @k() }}\n{function}{after_colons}"),
        format!("#d = {{callee = @f}}\n{function}{}", user("\"func.call\"(%b) <#d> : (i11) -> ()")),
        format!("#callee = @f\n{function}{}", user("\"func.call\"(%b) <{callee = #callee}> : (i11) -> ()")),
    ] {
        assert_eq!(widened(&text), Some(text.replace("i11", "i16")));
    }
    for aliases in ["#c = @f", "#c = [@f]", "#b = @f\n#c = #a.b<#b>", "#b = @f\n!t = !a.t<#b>\n#c = !t"] {
        for call in ["\"a.call\"(%b) {to = [#c]} : (i11) -> ()", "a.call(%b) {to = #c} : i11", "a.call #c(%b) : i11"] {
            assert_eq!(widened(&format!("{aliases}\n{function}{}", user(call))), None, "{aliases} {call}");
        }
    }
    let launch = user("\"a.launch\"(%b) {k = @m::@f} : (i11) -> ()");
    for text in [
        format!("\"builtin.module\"() ({{\n{function}}}) {{sym_name = \"m\"}} : () -> ()\n{launch}"),
        format!("module @m {{\n{function}}}\nmodule @n {{\n{launch}}}"),
        format!("{function}module {{\n{}}}", launch.replace("@m::", "")),
        "%a = arith.constant 1 : i11\nfunc.func private @z()\n%r = emitc.mul %a, %a : (i11, i11) -> i11".into(),
    ] {
        assert_eq!(widened(&text), None, "{text}");
    }
}

#[test]
fn widening_follows_a_value_of_a_module_past_a_function() {
    let text = "%z = arith.constant 1 : i11
%c = func.call @id(%z) : (i11) -> i11
func.func private @id(%a: i11) -> i11 {
  %x = emitc.add %a, %a : (i11, i11) -> i11
  return %x : i11
}
%d = func.call @id(%c) : (i11) -> i11";
    assert_eq!(at(text, "emitc.add").after("Widen i11 to i16 (changes meaning)"), text.replace("i11", "i16"));
}

#[test]
fn a_type_is_found_inside_others_and_behind_aliases() {
    assert!(written(&at(chunk("@rows"), "!row ="), "Widen i11").contains("@rows(!row, !emitc.ptr<i16>)"));
    assert!(written(&at(chunk("@variable"), "%v ="), "Widen i17").contains("emitc.load %v : <i32>"));
    expect![[r#"
        !small = i16
          call @take(%p) : (!emitc.ptr<i16>) -> ()
    "#]]
    .assert_eq(&written(&at(chunk("@aliased"), "%p ="), "Widen i11"));
    expect![[r#"
        emitc.global @table : !emitc.array<2xi16> = dense<[1, -2]>
          %t = emitc.get_global @table : !emitc.array<2xi16>
    "#]]
    .assert_eq(&written(&at(chunk("@table"), "%t ="), "Widen i11"));
    expect![[r#"
        func.func @tuple(%t: tuple<i32, f64>) {
          %infinity = arith.constant 0x7FF0000000000000 : f64
          emitc.call_opaque "emit"(%t) : (tuple<i32, f64>) -> ()
    "#]]
    .assert_eq(&written(&at(chunk("@tuple"), "emitc.call_opaque"), "Narrow f80"));
}

#[test]
fn long_double_takes_constants_and_arithmetic_along() {
    expect![[r#"
        emitc.global @scale : !emitc.opaque<"long double"> = #emitc.opaque<"-1.5L">
          %x = emitc.cast %a : f64 to !emitc.opaque<"long double"> loc("a.c":1:2)
          %half = "emitc.constant"() {value = #emitc.opaque<"0.5L">} : () -> !emitc.opaque<"long double">
          %y = emitc.mul %x, %half : (!emitc.opaque<"long double">, !emitc.opaque<"long double">) -> !emitc.opaque<"long double">
          %g = emitc.get_global @scale : !emitc.lvalue<!emitc.opaque<"long double">>
          %s = emitc.load %g : <!emitc.opaque<"long double">>
          %k = "emitc.constant"() {value = #emitc.opaque<"2.0e+00L">} : () -> !emitc.opaque<"long double">
          %less = emitc.cmp lt, %y, %k : (!emitc.opaque<"long double">, !emitc.opaque<"long double">) -> i1
          %z = arith.select %less, %y, %s : !emitc.opaque<"long double">
          %r = emitc.cast %z : !emitc.opaque<"long double"> to f64
    "#]].assert_eq(&written(&at(chunk("@extended"), "%k ="), "Replace f80"));
}

#[test]
fn a_vendor_type_gets_its_spelling_or_a_placeholder() {
    let unlisted = at(chunk("@vendor"), "%r =");
    assert!(written(&unlisted, "Replace").contains("vector_32xbf16_t"));
    expect![[r#"
        func.func @vendor(%v: !emitc.opaque<"v32bfloat16">) -> !emitc.opaque<"v32bfloat16"> {
          %r = emitc.call_opaque "neg"(%v) : (!emitc.opaque<"v32bfloat16">) -> !emitc.opaque<"v32bfloat16">
          return %r : !emitc.opaque<"v32bfloat16">
    "#]]
    .assert_eq(&written(&with_vendor_types(unlisted), "Replace"));
}

#[test]
fn no_type_changes_under_an_op_that_cannot_follow() {
    assert!(!at(chunk("@table"), "%t =").action_titles().iter().any(|it| it.starts_with("Replace")));
    for op in [
        r#""my.op"(%a) : (i11) -> ()"#,
        "%v = vector.broadcast %a : i11 to vector<2xi11>\n%w = vector.bitcast %v : vector<2xi11> to vector<1xi22>",
    ] {
        let text = format!("func.func @f(%a: i11) {{\n%r = emitc.mul %a, %a : (i11, i11) -> i11\n{op}\nreturn\n}}");
        assert!(!at(&text, "%r").action_titles().iter().any(|it| it.starts_with("Widen")), "{op}");
    }
}

#[test]
fn an_lvalue_argument_becomes_a_pointer() {
    expect![[r#"
        emitc.func @bump(%x_ptr: !emitc.ptr<i32>, %by: i32) {
          %x = emitc.dereference %x_ptr : !emitc.ptr<i32>
          %v0_ptr = emitc.address_of %0 : !emitc.lvalue<i32>
          call @bump(%v0_ptr, %by) : (!emitc.ptr<i32>, i32) -> ()
    "#]]
    .assert_eq(&written(&at(chunk("@bump"), "emitc.func"), "Pass the lvalue"));
    let crlf =
        at(&chunk("@bump").replace('\n', "\r\n"), "call @bump").after("Pass the lvalue arguments of @bump by pointer");
    assert_eq!(crlf.matches('\n').count(), crlf.matches("\r\n").count());
}

#[test]
fn casts_that_undo_each_other_go_together() {
    for cast in ["%b =", "%c ="] {
        let after = at(VALID, cast).after("Remove the leftover cast");
        assert!(after.contains("return %a, %s") && !after.contains("i64"), "{after}");
    }
    assert_eq!(
        written(&at(VALID, "%s ="), "Replace the leftover").trim(),
        "%s = emitc.cast %i : index to !emitc.size_t"
    );
}

#[test]
fn a_memref_result_becomes_an_out_parameter() {
    expect![[r#"
        func.func @make(%x: f32, %out: memref<4xf32>) -> f32 {
          affine.store %x, %out[0] : memref<4xf32>
          return %x : f32
          %v0 = memref.alloc() : memref<4xf32>
          %v0_1 = func.call @make(%x, %v0) : (f32, memref<4xf32>) -> f32
          %1 = call @either(%c, %v0, %v0_1) : (i1, memref<4xf32>, f32) -> memref<4xf32>
    "#]]
    .assert_eq(&written(&at(VALID, "func.func @make"), "Return the memrefs"));
    expect![[r#"
        func.func @either(%c: i1, %a: memref<4xf32>, %x: f32, %out: memref<4xf32>) attributes {note} {
          memref.copy %a, %out : memref<4xf32> to memref<4xf32>
          return
          %1 = memref.alloc() : memref<4xf32>
          func.call @either(%c, %0#0, %0#1, %1) : (i1, memref<4xf32>, f32, memref<4xf32>) -> ()
          memref.copy %1, %out : memref<4xf32> to memref<4xf32>
          return
    "#]]
    .assert_eq(&written(&at(VALID, "func.func @either"), "Return the memrefs"));
}

#[test]
fn listed_types_pass_through_signatures_calls_and_memory() {
    let text = "!v = vector<32xbf16>
func.func private @mac(!v) -> !v
func.func @f(%m: memref<4x!v>, %i: index) -> !v {
  %copy = memref.alloc() : memref<4x!v>
  memref.copy %m, %copy : memref<4x!v> to memref<4x!v>
  %x = memref.load %copy[%i] : memref<4x!v>
  %y = call @mac(%x) : (!v) -> !v
  memref.store %y, %m[%i] : memref<4x!v>
  return %y : !v
}";
    expect![[r#"
        #include <stdbool.h>
        #include <stddef.h>
        #include <stdint.h>
        #include <stdlib.h>
        #include <string.h>

        extern v32bfloat16 mac(v32bfloat16);

        v32bfloat16 f(v32bfloat16 m[4], size_t i) {
          v32bfloat16* copy = (v32bfloat16*)aligned_alloc(64, (sizeof(v32bfloat16) * 4 + 63) / 64 * 64);
          memmove(copy, m, sizeof(v32bfloat16) * 4);
          v32bfloat16 x = copy[i];
          v32bfloat16 y = mac(x);
          m[i] = y;
          return y;
        }
    "#]]
    .assert_eq(&with_vendor_types(fixture(text)).lower(None));
    let computing = text.replace("call @mac(%x) : (!v) -> !v", "arith.addf %x, %x : !v");
    expect![[r#"
        7 `arith.addf` Error: 'arith.addf' cannot be lowered to C: [c.types] names vector<32xbf16>, but not how to compute with it
    "#]].assert_eq(&with_vendor_types(fixture(&computing)).lower(None));
}

#[test]
fn a_table_holds_only_types_and_names() {
    for entry in
        [("vector<", "v"), ("i32", "int"), ("i11 i12", "v"), ("i11", ""), ("i11", "int; f()"), ("memref<f80>", "m")]
    {
        assert!(TypeTable::new([entry]).is_err(), "{entry:?}");
    }
}

#[test]
fn a_global_of_a_listed_type_follows_its_header() {
    let text = "emitc.include \"vendor.h\"\nmemref.global @g : memref<2xvector<32xbf16>> = uninitialized";
    let code = with_vendor_types(fixture(text)).lower(None);
    assert!(code.find("vendor.h").unwrap() < code.find("v32bfloat16 g[2]").unwrap(), "{code}");
}

#[test]
fn a_type_stays_on_an_op_whose_rules_are_not_all_known() {
    let is_replaced = |op: &str| {
        let text =
            format!("func.func @f(%m: memref<64xbf16>, %i: index, %v: vector<32xbf16>) {{\n  {op}\n  return\n}}");
        let titles = with_vendor_types(at(&text, "vector<32xbf16>").for_c()).action_titles();
        titles.iter().any(|title| title.starts_with("Replace"))
    };
    let ops = [
        "vector.transfer_write %v, %m[%i] : vector<32xbf16>, memref<64xbf16>",
        "%r = llvm.fadd %v, %v : vector<32xbf16>",
        "",
    ];
    assert_eq!(ops.map(is_replaced), [false, false, true]);
}

#[test]
fn a_wide_constant_keeps_the_value_that_mlir_reads() {
    let constant = |value: &str| {
        at(&format!("func.func @f(%a: f80) {{\n  %c = arith.constant {value} : f80\n  return\n}}"), "f80").for_c()
    };
    for (value, spelled) in [
        ("0.1", "((long double)0.1)"),
        ("-1.0e30", "((long double)-1.0e30)"),
        ("12.5e-1", "12.5e-1L"),
        ("- 0.5", "-0.5L"),
    ] {
        assert!(written(&constant(value), "Replace").contains(&format!("#emitc.opaque<\"{spelled}\">")), "{value}");
    }
    let integer = at(&constant("- 010").text.replace("f80", "i128"), "i128").for_c();
    assert!(written(&integer, "Replace").contains("#emitc.opaque<\"-10\">"));
    assert!(!constant("{id = 7} 2.5").action_titles().iter().any(|title| title.starts_with("Replace")));
}

#[test]
fn an_attribute_named_like_the_type_keeps_its_name() {
    let text = "emitc.func @f(%a: i11) attributes {i11 = 1 : i8} {\n  return\n}";
    assert_eq!(written(&at(text, "i11").for_c(), "Widen"), "emitc.func @f(%a: i16) attributes {i11 = 1 : i8} {\n");
}
