//! Input that is deep, or that stands for far more than its text.

use super::run_on;

const COMMANDS: [&str; 4] = ["check", "lower --to c", "lower --to llvm", "lower --to spirv"];

fn function(arguments: &str, body: &str) -> String {
    format!("func.func @f({arguments}) {{\n{body}\nreturn\n}}\n")
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn deep_texts(depth: usize) -> [String; 6] {
    [
        function("%c: i1", &nested("scf.if %c {\n", "", "}\n", depth)),
        nested("module {\n", &function("", ""), "}\n", depth),
        nested("\"a.b\"() ({\n", "", "}) : () -> ()\n", depth),
        function(&format!("%t: {}", nested("tuple<", "f80", ">", depth)), ""),
        format!("\"a.b\"() {{x = {}}} : () -> ()\n", nested("[", "", "]", depth)),
        function(&format!("%p: {}", nested("!emitc.ptr<", "i8", ">", depth)), ""),
    ]
}

#[test]
fn a_thousand_levels_are_read_and_lowered_or_refused() {
    for text in deep_texts(1000) {
        assert_eq!(run_on(&text, "check a.mlir").code, 0, "{}", &text[..40]);
        let lowered = run_on(&text, "lower --to c a.mlir");
        assert!(lowered.code == 0 || lowered.stderr.contains("[no-lowering]"), "{}", lowered.stderr);
    }
}

#[test]
fn each_bracket_is_one_level() {
    for text in deep_texts(1990) {
        assert_eq!(run_on(&text, "check a.mlir").code, 0, "{}", &text[..40]);
    }
}

#[test]
fn past_the_limit_on_nesting_there_is_a_short_error() {
    for text in deep_texts(20_000) {
        for command in COMMANDS {
            let outcome = run_on(&text, &format!("{command} a.mlir"));
            let said = outcome.stdout + &outcome.stderr;
            assert!(outcome.code == 1 && said.contains("more than 2000 levels") && said.len() < 5000, "{said}");
        }
    }
}

#[test]
fn a_chunk_that_is_too_deep_is_not_formatted() {
    for text in &deep_texts(5000)[..3] {
        let folder =
            crate::test_directory::TestDirectory::with(&[("a.mlir", &format!("{text}// -----\nmodule {{\na.b\n}}\n"))]);
        assert_eq!(super::run(&folder, "fmt a.mlir").code, 0);
        let formatted = std::fs::read_to_string(folder.file("a.mlir")).unwrap();
        assert_eq!(formatted.strip_prefix(text), Some("// -----\nmodule {\n  a.b\n}\n"));
    }
}

#[test]
fn a_long_chain_of_calls_is_refused_for_spirv() {
    let caller = |at: usize| format!("func.func @f{at}() {{\ncall @f{}() : () -> ()\nreturn\n}}\n", at + 1);
    let text = String::from_iter((0..2100).map(caller)) + "func.func @f2100() {\nreturn\n}\n";
    run_on(&text, "lower --to spirv a.mlir").assert_fails(1, "more than 2000 calls deep");
}

#[test]
fn results_are_bounded_by_the_text() {
    assert_eq!(run_on(&function("", "%r:1000 = a.b"), "check a.mlir").code, 0);
    let body = String::from_iter((0..100).map(|at| format!("%r{at}:1000 = a.b\n")));
    assert!(run_on(&function("", &body), "check a.mlir").stdout.contains("error[limit]: too many results"));
}

fn thousand(line: &str) -> String {
    (0..1000).map(|number| line.replace('N', &number.to_string())).collect()
}

#[test]
fn checking_lists_no_splat() {
    let text = thousand("llvm.mlir.global @gN(dense<1.5> : tensor<10000000xf32>) : !llvm.array<10000000 x f32>\n");
    assert_eq!(run_on(&text, "check --target llvm a.mlir").code, 0);
    assert!(run_on(&text, "lower --to llvm a.mlir").stderr.contains("error[limit]: with this, constants would expand"));
}

#[test]
fn splats_that_are_too_much_together_get_one_short_error() {
    for separator in ["", "// -----\n"] {
        let text = thousand(&format!("memref.global @gN : memref<10000000xf32> = dense<1.5>\n{separator}"));
        for command in COMMANDS {
            let outcome = run_on(&text, &format!("{command} a.mlir"));
            let said = outcome.stdout.len() + outcome.stderr.len();
            assert!(outcome.code <= 1 && said < 10_000 + 10 * text.len(), "{command}");
            if matches!(command, "lower --to c" | "lower --to llvm") {
                assert!(said < 10_000 && outcome.stderr.matches("error[limit]").count() == 1, "{}", outcome.stderr);
            }
        }
    }
}

#[test]
fn a_constant_is_bounded_by_its_bytes_wherever_it_stands() {
    let global = |ty: &str, value: &str| format!("memref.global @g : memref<{ty}> = dense<{value}>\n");
    let (long, thin) = ("-1.2345678901234567e-300", "1x".repeat(500));
    let call = "emitc.call_opaque \"g\"() {args = [dense<0> : tensor<10000000xi32>]} : () -> ()\n";
    let array = "!llvm.array<1000000 x f32>";
    let uses = thousand(&format!("llvm.store %c, %p : {array}, !llvm.ptr\n"));
    for (targets, text) in [
        ("c llvm", global("16000000xf64", long)),
        ("c llvm", global(&format!("100000x{thin}i8"), "1")),
        ("c llvm", global(&format!("10000x{thin}i8"), &format!("\"0x{}\"", "0102".repeat(5000)))),
        ("llvm", global("10000000xi4096", &"9".repeat(1000))),
        ("c", function("", &thousand(call))),
        (
            "llvm",
            function(
                "%p: !llvm.ptr",
                &format!("%c = llvm.mlir.constant(dense<1.5> : tensor<1000000xf32>) : {array}\n{uses}"),
            ),
        ),
    ] {
        for target in targets.split(' ') {
            for command in ["check --target", "lower --to"] {
                let outcome = run_on(&text, &format!("{command} {target} a.mlir"));
                let said = outcome.stdout + &outcome.stderr;
                let is_short_refusal = said.matches("error[limit]").count() == 1 && said.len() < 10_000;
                assert!(outcome.code == 1 && is_short_refusal, "{command} {target}: {text:.60}\n{said:.600}");
            }
        }
    }
}

#[test]
fn the_splats_of_large_layers_are_within_the_limit() {
    for shape in ["4096x4096", "2048x2048x1x1", "1024x1024x3x3"] {
        let text = format!("memref.global @g : memref<{shape}xf32> = dense<1.0>\n");
        for target in ["c", "llvm"] {
            assert_eq!(run_on(&text, &format!("check --target {target} a.mlir")).code, 0, "{text}");
        }
    }
}

#[test]
fn what_expands_costs_no_more_than_its_text() {
    let doubling = String::from_iter((0..200).map(|at| format!("!t{} = tuple<!t{at}, !t{at}>\n", at + 1)));
    for text in [
        format!("!t0 = f80\n{doubling}{}", function("%t: !t200", "emitc.call_opaque \"g\"(%t) : (!t200) -> ()")),
        "memref.global @g : memref<1000000x1000000xi32> = dense<1>\n".into(),
        function("", "%v = arith.constant dense<1> : vector<2000000000xi32>"),
        function("", "%m = memref.alloc() : memref<9223372036854775807x9223372036854775807xi64>"),
    ] {
        for command in COMMANDS {
            let outcome = run_on(&text, &format!("{command} a.mlir"));
            assert!(outcome.code <= 1 && outcome.stdout.len() + outcome.stderr.len() < 10_000, "{command}: {text}");
        }
    }
}
