use mlir_lens_ide_assists::{action_edits, code_actions, fix_all};
use mlir_lens_ide_diagnostics::Target;

use crate::fixture::{at, fixture};

const PROGRAM: &str = "
func.func private @pair(i32) -> (i32, i32)
func.func @f(%value: i32, %i: index) -> i32 {
  %m = memref.alloc() : memref<4xi32>
  %r:2 = call @pair(%value) : (i32) -> (i32, i32)
  %s = arith.divsi %r#0, %r#1 : i32
  memref.store %s, %m[%i] : memref<4xi32>
  %t = memref.load %m[%i] : memref<4xi32>
  memref.dealloc %m : memref<4xi32>
  cf.br ^exit
^exit:
  return %t : i32
}
";

#[test]
fn a_slip_is_undone() {
    for (right, wrong, title) in [
        ("(%value) :", "(%vaule) :", "Change %vaule to %value (changes meaning)"),
        ("call @pair", "call @piar", "Change @piar to @pair (changes meaning)"),
        ("arith.divsi", "arith.dvisi", "Change arith.dvisi to arith.divsi (changes meaning)"),
        ("br ^exit", "br ^exti", "Change ^exti to ^exit (changes meaning)"),
        ("%r#1 : i32", "%r#1 : i64", "Change the annotation i64 to i32"),
    ] {
        assert_eq!(at(&PROGRAM.replace(right, wrong), wrong).after(title), PROGRAM[1..]);
    }
}

#[test]
fn a_name_of_another_type_or_out_of_reach_is_not_suggested() {
    for text in [
        "func.func @f(%value: f32) -> i32 {\n  $0return %vaule : i32\n}\n",
        "func.func @f() {\n  %value = $0arith.addi %vaule, %vaule : i32\n  return\n}\n",
    ] {
        assert!(!fixture(text).action_titles().iter().any(|title| title.starts_with("Change")), "{text}");
    }
}

#[test]
fn fixing_all_applies_only_safe_fixes() {
    let guess = PROGRAM.replace("call @pair", "call @piar");
    let file = fixture(&guess.replace("%r#1 : i32", "%r#1 : i64").replace("[%i] : memref<4x", "[%i] : memref<8x"));
    let fixed = fix_all(&file.snapshot, &file.settings);
    let text = file.with(fixed.edits);
    assert_eq!((text.as_str(), fixed.count, fixed.left.len()), (&guess[1..], 3, 1));
}

fn fixed_for(targets: &[Target], text: &str) -> String {
    let mut file = fixture(text);
    file.settings.targets = targets.to_vec();
    file.with(fix_all(&file.snapshot, &file.settings).edits)
}

#[test]
fn fixing_all_never_guesses_the_c_name_of_a_type() {
    for ty in ["f80", "f128", "i128", "complex<f32>", "vector<[4]xf32>"] {
        let text = format!("func.func private @f({ty})\n");
        assert_eq!(fixed_for(&[Target::C], &text), text);
    }
}

#[test]
fn fixing_all_includes_headers_when_c_is_the_target() {
    let text = "func.func @f() {\n  emitc.call_opaque \"abort\"() : () -> ()\n  return\n}\n";
    let fixed = fixed_for(&[Target::C], text);
    assert_eq!(fixed.strip_suffix(text).map(str::trim), Some("emitc.include <\"stdlib.h\">"));
    assert_eq!(fixed_for(&[], text), text);
    let with_own_header = format!("emitc.include \"board.h\"\n{text}");
    assert_eq!(fixed_for(&[Target::C], &with_own_header), with_own_header);
}

#[test]
fn many_slips_are_fixed_at_once_but_none_that_only_moves_the_error() {
    let ops: String = (0..2000).map(|n| format!("  %r{n} = arith.extsi %a : i16 to i64\n")).collect();
    let moved = "func.func @g(%a: i64) -> i32 {\n  %r = arith.negf %a : f32\n  return %r : f32\n}\n";
    let text = format!("func.func @f(%a: i32) {{\n  %sum = arith.addi %a, %a : i32\n{ops}  return\n}}\n{moved}");
    assert_eq!(fixed_for(&[], &text), text.replace("i16", "i32"));
}

#[test]
fn lines_of_one_length_are_all_removed() {
    let casts: String =
        (0..5).map(|n| format!("  %r{n} = builtin.unrealized_conversion_cast %a : i32 to i64\n")).collect();
    let text = format!("func.func @f(%a: i32) {{\n{casts}  return\n}}\n");
    assert_eq!(fixed_for(&[Target::C], &text), text.replace(&casts, ""));
}

/// One at a time, these would take hours.
#[test]
fn functions_with_one_caller_get_pointers_together_but_not_one_that_is_used_otherwise() {
    let (count, lvalue) = (500, "!emitc.lvalue<i32>");
    let function = |n| format!("emitc.func @f{n}(%x: {lvalue}) {{\n  emitc.return\n}}\n");
    let functions: String = (0..count).map(function).collect();
    let calls: String = (0..count).map(|n| format!("  emitc.call @f{n}(%a) : ({lvalue}) -> ()\n")).collect();
    let variable = format!("  %a = \"emitc.variable\"() {{value = 0 : i32}} : () -> {lvalue}\n");
    let text = format!("{functions}emitc.func @all() {{\n{variable}{calls}  a.b @f7\n  emitc.return\n}}\n");
    let fixed = fixed_for(&[], &text);
    assert_eq!(fixed.matches("emitc.address_of").count(), count - 1);
    assert_eq!(fixed.matches("emitc.dereference").count(), count - 1);
    assert!(fixed.contains(&function(7)));
}

#[test]
fn chains_of_casts_in_one_function_are_undone_together_but_none_that_holds_a_comment() {
    let cast = "builtin.unrealized_conversion_cast";
    let chain = |n: usize| format!("  %w{n} = {cast} %v{n} : i32 to i64\n  %v{} = {cast} %w{n} : i64 to i32\n", n + 1);
    let function = |ops: &str, last| format!("func.func @f(%v0: i32) -> i32 {{\n{ops}  return %v{last} : i32\n}}\n");
    let chains: String = (0..20).map(chain).collect();
    assert_eq!(fixed_for(&[Target::C], &function(&chains, 20)), function("", 0));
    let kept = format!("  %kept = {cast} %v0 // why\n    : i32 to f32\n");
    assert_eq!(fixed_for(&[Target::C], &function(&(kept.clone() + &chains), 20)), function(&kept, 0));
}

#[test]
fn an_item_on_one_line_gets_the_line_ends_of_its_file() {
    let fixed = fixed_for(&[Target::C], "// flag\r\nmodule { emitc.global @flag : i1 }\r\n");
    assert!(fixed.contains("emitc.include <\"stdbool.h\">\r\n"), "{fixed:?}");
}

#[test]
fn the_generic_form_goes_there_and_back() {
    let generic = at(PROGRAM, "arith.divsi").after("Write arith.divsi in generic form");
    assert!(generic.contains(r#"  %s = "arith.divsi"(%r#0, %r#1) : (i32, i32) -> i32"#), "{generic}");
    assert_eq!(at(&generic, "%s =").after("Write arith.divsi in custom form"), PROGRAM[1..]);
}

#[test]
fn only_a_small_buffer_that_stays_inside_is_safe_on_the_stack() {
    let on_stack = PROGRAM[1..].replace("alloc()", "alloca()").replace("  memref.dealloc %m : memref<4xi32>\n", "");
    assert_eq!(at(PROGRAM, "memref.alloc").after("Use memref.alloca"), on_stack);
    let large = at(&PROGRAM.replace("<4x", "<4000000x"), "memref.alloc").action_titles();
    assert!(large.contains(&"Use memref.alloca (changes meaning)".into()), "{large:?}");
    let returned =
        "func.func @f() -> memref<4xi8> {\n  %m = $0memref.alloc() : memref<4xi8>\n  return %m : memref<4xi8>\n}";
    assert!(!fixture(returned).action_titles().iter().any(|title| title.starts_with("Use")));
}

#[test]
fn a_header_is_included_once() {
    let text = "emitc.func @f() {\n  emitc.call_opaque \"abort\"() : () -> ()\n  emitc.return\n}\n";
    let included = at(text, "emitc.call_opaque").after("Include <stdlib.h>");
    assert_eq!(included, format!("emitc.include <\"stdlib.h\">\n{text}"));
    assert_eq!(at(&included, "emitc.call_opaque").action_titles(), [""; 0]);
}

#[test]
fn a_selection_and_a_file_are_lowered() {
    let function = |name| {
        format!(
            "func.func @{name}(%a: f32) {{\n  %b = arith.addf %a, %a : f32\n  %c = arith.mulf %b, %b : f32\n  %d = arith.subf %c, %c : f32\n  return\n}}\n"
        )
    };
    let file = fixture(&["f", "g", "h"].map(function).concat());
    let new_text = |from: &str, to: &str, title: &str| -> String {
        let range = file.text.find(from).unwrap()..file.text.find(to).unwrap();
        assert!(code_actions(&file.snapshot, &file.settings, range.clone()).iter().any(|it| it.title == title));
        action_edits(&file.snapshot, &file.settings, range, title).unwrap().into_iter().map(|it| it.text).collect()
    };
    let ops = new_text("%b =", "%d =", "Lower the selection to EmitC");
    assert!(ops.contains("emitc.add") && ops.contains("emitc.mul") && !ops.contains("emitc.sub"), "{ops}");
    assert_eq!(
        new_text("func.func @f", "func.func @h", "Lower the selection to EmitC").matches("emitc.func").count(),
        2
    );
    assert_eq!(new_text("@f", "@f", "Lower the file to EmitC").matches("emitc.func").count(), 3);
}

#[test]
fn fixes_that_are_no_use_hold_back_no_others() {
    let ops = (0..2000).map(|n| format!("  %a{n} = arith.addi %f, %f : i32\n  %b{n} = arith.addi %i, %i : i64\n"));
    let breaks_its_user =
        "  %sum = arith.addi %i, %i : i32\n  %p = arith.muli %i, %i : i48\n  %q = arith.trunci %p : i48 to i32\n";
    let file = fixture(&format!(
        "func.func @f(%f: f32, %i: i32) {{\n{breaks_its_user}{}  return\n}}",
        ops.collect::<String>()
    ));
    let fixed = mlir_lens_ide_assists::fix_all(&file.snapshot, &file.settings);
    assert_eq!(file.with(fixed.edits), file.text.replace("i64", "i32"));
}

/// Each has more slips than `fix` would try one by one.
#[test]
fn slips_are_fixed_together_in_lists_of_types_and_beside_a_shared_value() {
    let many = |op: &str| (0..1000).map(|n| format!("  %v{n} = {op}\n")).collect::<String>();
    let agreeing_uses = "  %sum = emitc.add %i, %f : (i32, f32) -> f32\n";
    let function =
        |op: &str| format!("func.func @f(%i: i32, %h: i16, %f: f32) {{\n{agreeing_uses}{}  return\n}}", many(op));
    let shared = |op| {
        let head = "%c = arith.constant 1 : i32\n%a = arith.addi %c, %c : i32\n%b = arith.addi %c, %c : i48\n";
        format!("{head}{}func.func private @g()\n%d = arith.addi %b, %b : i48", many(op))
    };
    for [text, right] in [
        ["emitc.add %i, %i : (i64, i64) -> i64", "emitc.add %i, %i : (i32, i32) -> i64"].map(function),
        ["emitc.add %i, %h : (i64, i16) -> i16", "emitc.add %i, %h : (i32, i16) -> i16"].map(function),
        ["emitc.add %h, %f : (i16, i64) -> f32", "emitc.add %h, %f : (i16, f32) -> f32"].map(function),
        ["emitc.add %i, %i : (i64, // a\n i64) -> i8", "emitc.add %i, %i : (i32, // a\n i32) -> i8"].map(function),
        ["i64", "i32"].map(|ty| function(&format!("\"arith.addi\"(%i, %i) : ({ty}, {ty}) -> {ty}"))),
        ["arith.addi %c, %c : i64", "arith.addi %c, %c : i32"].map(shared),
    ] {
        let file = fixture(&text);
        assert_eq!(file.with(mlir_lens_ide_assists::fix_all(&file.snapshot, &file.settings).edits), right);
    }
}

/// `BAD` is `i64` where `i32` is right.
#[test]
fn fix_changes_the_annotations_that_are_wrong_and_no_other_type() {
    for ops in [
        "emitc.call_opaque \"g\"(%i, %f, %f) {template_args = [i64, 1 : i64]} : (BAD, f32, f32) -> ()",
        "%r = \"arith.cmpi\"(%i, %i) <{predicate = 2 : i64}> : (BAD, BAD) -> i1",
        "\"a.b\"(%i, %i) {t = {u = array<i64: 1>}, v = 1 : i64} : (BAD, BAD) -> () loc(fused<1 : i64>[\"a\"])",
        "%r = emitc.call_opaque \"g\"(%i, %i) : (BAD, BAD) -> !emitc.ptr<i64>",
        "%r = \"a.b\"(%i, %i) : (BAD, BAD) -> i64",
        "%r = call @sum(%i, %i) : (BAD, BAD) -> i64",
        "%r = call @id(%i) : (BAD) -> BAD",
        "%r = call @wide(%i, %f) {tag = 7 : i64} : (BAD, f32) -> i64",
        "%r = emitc.mul %i, %i : (BAD, BAD) -> BAD\n  %s = arith.addi %r, %r : i32",
        "%r = call @id(%i) : (BAD) -> i32\n  %s = emitc.mul %r, %r : (BAD, BAD) -> BAD
  %t = emitc.add %s, %i : (i32, i32) -> i32",
    ] {
        let callees = "func.func private @id(i32) -> i32\nfunc.func private @wide(i32, f32) -> i64
func.func private @sum(i32, i32) -> i64";
        let text = format!(
            "{callees}\nfunc.func @f(%i: i32, %f: f32) {{\n  %sum = arith.addi %i, %i : i32\n  {ops}\n  return\n}}"
        );
        let file = fixture(&text.replace("BAD", "i64"));
        let fixed = mlir_lens_ide_assists::fix_all(&file.snapshot, &file.settings);
        assert_eq!(file.with(fixed.edits), text.replace("BAD", "i32"));
    }
}

#[test]
fn a_function_with_many_globals_is_lowered_with_all_of_them() {
    let count = 3000;
    let globals: String = (0..count).map(|n| format!("memref.global @g{n} : memref<4xi32>\n")).collect();
    let uses: String = (0..count).map(|n| format!("  %m{n} = memref.get_global @g{n} : memref<4xi32>\n")).collect();
    let lowered = at(&format!("{globals}func.func @f() {{\n{uses}  return\n}}\n"), "@f").after("Lower @f to EmitC");
    assert_eq!(lowered.matches("emitc.global").count(), count);
}

#[test]
fn an_op_with_many_attributes_keeps_each_one() {
    let attrs = (0..100).map(|n| format!("a{n} = {n} : i32")).collect::<Vec<_>>().join(", ");
    let text = format!("%c = \"arith.constant\"() <{{value = 1 : i32}}> {{{attrs}}} : () -> i32");
    let custom = at(&text, "%c").after("Write arith.constant in custom form");
    assert_eq!(custom, format!("%c = arith.constant {{{attrs}}} 1 : i32"));
}
