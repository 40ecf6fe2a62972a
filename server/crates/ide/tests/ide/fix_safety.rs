//! A safe fix neither changes what a program computes nor chooses between two readings of a typo.

use fastrand::Rng;
use mlir_lens_ide_assists::fix_all;
use mlir_lens_ide_diagnostics::Target;
use mlir_lens_syntax::{TokenKind, tokens};

use crate::fixture::{Fixture, at, fixture};
use crate::spirv_target::{kernel, targeted};

const MUTATED_PROGRAMS: &str = include_str!("../../../../../tests/fixtures/fix/programs.mlir");

/// For each program.
const MUTANT_COUNT: usize = 1000;

fn apply_safe_fixes(file: &Fixture) -> String {
    file.with(fix_all(&file.snapshot, &file.settings).edits)
}

/// Asserts that the action at `word` whose title starts with `title` is unsafe, and that `fix` leaves `text` unchanged.
#[track_caller]
fn assert_unsafe(text: &str, word: &str, title: &str) {
    let file = at(text, word);
    let titles = file.action_titles();
    let offered = titles.iter().find(|it| it.starts_with(title));
    assert!(offered.is_some_and(|it| it.ends_with("(changes meaning)")), "{titles:?} in {text}");
    assert_eq!(apply_safe_fixes(&file), file.text);
}

fn make_function(arguments: &str, body: &str) -> String {
    format!("func.func @f({arguments}) {{\n{body}\nreturn\n}}\n")
}

const LOAD: &str = "%v = memref.load %a[%i] : memref<8xf32>";
const ARGUMENTS: &str = "%a: memref<4xf32>, %i: index, %c: i1";
const AGREEING_USE: &str = "%r = memref.rank %a : memref<4xf32>";

#[test]
fn an_annotation_stays_if_the_name_may_be_the_typo() {
    let other = "%b = memref.alloc() : memref<8xf32>";
    let double_free = format!(
        "%a = memref.alloc() : memref<4xf32>\n{other}
memref.dealloc %a : memref<4xf32>\nmemref.dealloc %a : memref<8xf32>"
    );
    assert_unsafe(&make_function("", &double_free), "%a : memref<8", "Change the annotation");
    for (extra_argument, body) in [
        (", %b: memref<8xf32>", LOAD.to_owned()),
        ("", format!("{other}\nscf.if %c {{\n{LOAD}\n}}")),
        ("", format!("cf.br ^first\n^second:\n{LOAD}\nreturn\n^first:\n{other}\ncf.br ^second\n^unreachable:")),
        ("", format!("%b = unknown.op\n{LOAD}")),
        ("", format!("%b = memref.alloc( : memref<8xf32>\n{LOAD}")),
        ("", format!("%b = memref.realloc %i : memref<2xf32> to memref<8xf32>\n{LOAD}")),
    ] {
        let text = make_function(&format!("{ARGUMENTS}{extra_argument}"), &format!("{AGREEING_USE}\n{body}"));
        assert_unsafe(&text, "memref.load", "Change the annotation");
    }
    let in_module = "%b = arith.constant 1 : i64\nfunc.func private @g()\n%a = arith.constant 1 : i32
%x = arith.addi %a, %a : i32\n%y = arith.muli %a, %a : i64";
    assert_unsafe(in_module, "arith.muli", "Change the annotation");
}

#[test]
fn an_annotation_is_corrected_if_no_value_of_its_type_is_in_scope() {
    let other = "%b = memref.alloc() : memref<8xf32>";
    for body in [LOAD.to_owned(), format!("{LOAD}\n{other}"), format!("scf.if %c {{\n{other}\n}}\n{LOAD}")] {
        let text = make_function(ARGUMENTS, &format!("{AGREEING_USE}\n{body}"));
        assert_eq!(apply_safe_fixes(&fixture(&text)), text.replace(LOAD, &LOAD.replace('8', "4")));
    }
}

#[test]
fn an_annotation_stays_if_the_definition_or_an_alias_may_be_the_typo() {
    for text in [
        make_function(ARGUMENTS, LOAD),
        make_function("%i: index", &format!("%a = memref.alloc() : memref<4xf32>\n{LOAD}")),
        format!(
            "!t = memref<4xf32>\n{}",
            make_function("%a: !t, %i: index", &format!("%r = memref.rank %a : !t\n{LOAD}"))
        ),
    ] {
        assert_unsafe(&text, "memref.load", "Change the annotation");
    }
    for definition in ["arith.constant 1", "arith.constant 1 : i64", "arith.extsi %b : i8 to i64"] {
        let body = format!("%a = {definition}\n%x = arith.muli %a, %a : i32\n%y = arith.subi %x, %x : i32");
        let text = make_function("%b: i8", &body.replace("\n%y = arith.subi %x, %x : i32", ""));
        assert_unsafe(&text, "arith.muli", "Change the annotation");
        let with_user = make_function("%b: i8", &body);
        assert_eq!(apply_safe_fixes(&fixture(&with_user)), with_user);
    }
}

#[test]
fn a_bare_op_name_stays_if_two_dialects_accept_it() {
    assert_unsafe(&make_function("%c: i1", "if %c {\n}"), "if %c", "Change if");
    assert_unsafe(&make_function("%n: index", "for %i = %n to %n step %n {\n}"), "for %i", "Change for");
}

#[test]
fn an_allocation_keeps_the_memory_space_that_the_source_names() {
    for space in ["#gpu.address_space<workgroup>", "#gpu.address_space<global>", "#spirv.storage_class<Private>", "3"] {
        let text = targeted(&kernel(&format!("%m = memref.alloca() : memref<4xf32, {space}>\n"), ""));
        assert_unsafe(&text, "memref.alloca", "Set the storage class");
    }
    let text = targeted(&kernel("%m = memref.alloc() : memref<4xf32, #gpu.address_space<global>>\n", ""));
    assert_unsafe(&text, "memref.alloc", "Use memref.alloca");
}

const ALLOC: &str = "%m = memref.alloc() : memref<8192xi64>";

#[test]
fn the_stack_is_unsafe_in_a_function_that_may_recurse() {
    let caller = "func.func @g() {\ncall @h() : () -> ()\nreturn\n}\nfunc.func @h() {\ncall @f() : () -> ()\nreturn\n}
func.func private @pointer() -> (() -> ())\nfunc.func @leaf() {\nreturn\n}\n";
    let with_call = |call: &str| make_function("", &format!("{ALLOC}\n{call}")) + caller;
    for call in [
        "call @f() : () -> ()",
        "call @g() : () -> ()",
        "%p = call @pointer() : () -> (() -> ())\ncall_indirect %p() : () -> ()",
        "%p = constant @f : () -> ()",
        "unknown.call @g",
        "emitc.call_opaque \"f\"() : () -> ()",
    ] {
        assert_unsafe(&with_call(call), "memref.alloc", "Use memref.alloca");
    }
    assert!(
        at(&with_call("call @leaf() : () -> ()"), "memref.alloc").action_titles().contains(&"Use memref.alloca".into())
    );
}

#[test]
fn the_stack_is_unsafe_in_a_loop_and_for_many_bytes() {
    let (in_loop, large) = (format!("affine.for %i = 0 to 9 {{\n{ALLOC}\n}}"), ALLOC.replace("8192", "8193"));
    for body in [&in_loop, &large] {
        assert_unsafe(&make_function("", body), "memref.alloc", "Use memref.alloca");
        assert_unsafe(
            &targeted(&kernel(&format!("{}\n", body.replace("i64", "vector<2xi32>")), "")),
            "memref.alloc",
            "Use memref.alloca",
        );
    }
    for body in [
        format!("cf.br ^loop\n^loop:\n{ALLOC}\ncf.br ^loop\n^exit:"),
        format!("{ALLOC}\n%s = memref.alloca() : memref<1xi8>"),
    ] {
        assert_unsafe(&make_function("", &body), "memref.alloc", "Use memref.alloca");
    }
}

#[test]
fn a_buffer_that_escapes_through_a_view_of_another_dialect_stays_on_the_heap() {
    let text = "func.func @f() -> memref<vector<4xf32>> {
%m = memref.alloc() : memref<4xf32>
%view = vector.type_cast %m : memref<4xf32> to memref<vector<4xf32>>
return %view : memref<vector<4xf32>>
}";
    assert!(!at(text, "memref.alloc").action_titles().iter().any(|title| title.starts_with("Use")));
}

#[test]
fn an_lvalue_argument_stays_if_the_body_uses_it_with_another_type() {
    let text = "emitc.func @f(%x: !emitc.lvalue<i32>) {\ncall_opaque \"g\"(%x) : (i32) -> ()\nreturn\n}";
    assert_unsafe(text, "emitc.func", "Pass the lvalue");
}

#[test]
fn a_header_is_not_included_above_text_that_conflicts_with_it() {
    for (callee, preamble) in [
        ("abort", "emitc.verbatim \"static void abort(void) {}\""),
        ("assert", "emitc.verbatim \"#define NDEBUG\""),
        ("abort", "emitc.func @exit() {\nreturn\n}"),
    ] {
        let text = format!("{preamble}\nemitc.func @f() {{\ncall_opaque \"{callee}\"() : () -> ()\nreturn\n}}\n");
        assert_unsafe(&text, "call_opaque", "Include");
        assert_eq!(apply_safe_fixes(&fixture(&text).for_c()), text);
    }
}

/// Replacements for a token of each kind, besides the program's other tokens of that kind.
const TYPES: [&str; 8] = ["i1", "i8", "i32", "i64", "index", "f32", "f64", "!emitc.size_t"];

/// Replaces one token of `program` with another of its kind, or deletes a token or an op's dialect prefix.
fn mutate_token(program: &str, rng: &mut Rng) -> String {
    let all: Vec<_> = tokens(program, 0).filter(|token| token.kind != TokenKind::Comment).collect();
    let words = all.iter().filter(|token| program[token.range()].contains(char::is_alphanumeric));
    let token = rng.choice(words.collect::<Vec<_>>()).unwrap();
    let old = &program[token.range()];
    let is_type = |text: &str| TYPES.contains(&text);
    let alike = all.iter().filter(|it| it.kind == token.kind).map(|it| &program[it.range()]);
    let alike = alike.filter(|it| !is_type(it) && it.contains('.') == old.contains('.'));
    let new = match rng.u8(..10) {
        0 => String::new(),
        1 if let Some((_, name)) = old.split_once('.') => name.into(),
        _ if let Some(ty) =
            TYPES.iter().find(|ty| old.ends_with(*ty)).filter(|_| is_type(old) || old.contains('x') && rng.bool()) =>
        {
            format!("{}{}", old.trim_suffix(*ty), rng.choice(TYPES).unwrap())
        }
        _ if old.starts_with(|it: char| it.is_ascii_digit()) && rng.bool() => format!("{}{}", rng.u8(1..10), &old[1..]),
        _ => rng.choice(alike.collect::<Vec<_>>()).unwrap_or_default().into(),
    };
    [&program[..token.start as usize], &new, &program[token.end as usize..]].concat()
}

#[test]
fn fixing_a_mutated_token_gives_the_original_program_or_leaves_an_error() {
    let (mut restored_count, mut failures) = (0, vec![]);
    for (index, program) in MUTATED_PROGRAMS.split("// -----\n").enumerate() {
        assert_eq!(fixture(program).diagnostics(), "");
        let mut rng = Rng::with_seed(index as u64);
        for _ in 0..MUTANT_COUNT {
            let mutant = fixture(&mutate_token(program, &mut rng));
            let fixed = fix_all(&mutant.snapshot, &mutant.settings);
            let is_valid = fixed.left.iter().all(|it| it.code == "no-lowering");
            let text = mutant.with(fixed.edits);
            // A prefix that the original omits is optional.
            let normalize = |text: &str| text.replace("func.", "").replace("emitc.", "");
            if text == mutant.text || !is_valid {
                continue;
            } else if normalize(&text) == normalize(program) {
                restored_count += 1;
            } else {
                let changed = |other: &str| {
                    other.lines().zip(program.lines()).filter(|(a, b)| a != b).map(|(a, _)| a).collect::<String>()
                };
                failures.push(format!("mutant: {}\n fixed: {}", changed(&mutant.text), changed(&text)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(restored_count > MUTANT_COUNT / 10, "only {restored_count} mutants were restored");
}

#[test]
fn many_allocations_move_to_function_storage_together() {
    let allocations = |alloc: &str, space: &str, has_dealloc: bool| {
        let group = |n: usize| {
            let dealloc = if has_dealloc { format!("memref.dealloc %h{n} : memref<4xf32>\n") } else { String::new() };
            format!(
                "%h{n} = memref.{alloc}() : memref<4xf32{space}>\n%s{n} = memref.alloca() : memref<4xf32{space}>
memref.copy %h{n}, %s{n} : memref<4xf32{space}> to memref<4xf32{space}>
{dealloc}%w{n} = memref.alloca() : memref<4xf32, 3>\n"
            )
        };
        kernel(&(0..1000).map(group).collect::<String>(), "")
    };
    let mut file = fixture(&allocations("alloc", "", true));
    file.settings.targets = vec![Target::Spirv];
    assert_eq!(apply_safe_fixes(&file), allocations("alloca", ", #spirv.storage_class<Function>", false));
}
