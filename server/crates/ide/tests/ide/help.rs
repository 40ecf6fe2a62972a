//! Following the `help:` of a diagnostic removes the diagnostic.

use mlir_lens_ide::diagnostics;
use mlir_lens_ide_assists::transform;
use mlir_lens_ide_db::{Cancel, Diagnostic};

use crate::fixture::{Fixture, fixture};
use crate::transform::{CONVERTER, PATTERNS, script};

const CASES: &str = include_str!("../../../../../tests/fixtures/help/cases.txt");

fn get_diagnostics(file: &Fixture) -> Vec<Diagnostic> {
    diagnostics(&file.snapshot, &file.settings, &Cancel::default()).unwrap()
}

/// `marked` with the first or the second alternative of each `«old|new»`.
fn select_alternative(marked: &str, index: usize) -> String {
    let parts = marked.split(['«', '»']).enumerate();
    parts.map(|(position, part)| if position % 2 == 0 { part } else { part.split('|').nth(index).unwrap() }).collect()
}

#[test]
fn each_help_of_the_reader_and_the_verifier_gives_valid_ir() {
    let mut failures = vec![];
    for case in CASES.split("\n// help: ").skip(1) {
        let (expected, marked) = case.split_once('\n').unwrap();
        let [before, after] = [0, 1].map(|index| fixture(&select_alternative(marked, index)));
        let help = get_diagnostics(&before).into_iter().next().and_then(|it| it.help);
        if help.as_deref() != Some(expected) || !after.diagnostics().is_empty() {
            failures.push(format!(
                "{case}help: {help:?}\nbefore: {}after: {}",
                before.diagnostics(),
                after.diagnostics()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_help_for_a_transform_script_makes_it_apply() {
    let converter = format!("with type_converter {{\n      {CONVERTER}\n    }}");
    let (legal, partial) = (r#"["llvm"]"#, ", partial_conversion");
    let illegal = |name: &str| format!(r#"{partial}, illegal_ops = ["{name}"]"#);
    let (illegal_constant, illegal_return) = (illegal("arith.constant"), illegal("func.return"));
    let with_arith = format!("{PATTERNS}\n{}", PATTERNS.replace("memref", "arith"));
    let constant = ("// scratch", "%c = arith.constant 1 : i32");
    let retired = (PATTERNS, "transform.apply_conversion_patterns.memref.memref_to_llvm");
    let with_option = format!("{CONVERTER} {{use_opaque_pointers = true}}");
    // The changes that break a valid script, a part of the help, and the changes once the help is followed.
    let cases: [(&[_], _, &[_]); _] = [
        (&[(converter.as_str(), "")], "add `with type_converter {", &[]),
        (&[(CONVERTER, "transform.apply_conversion_patterns.transform.test_type_converter")], CONVERTER, &[]),
        (&[(legal, r#"["func"]"#)], r#"add "llvm" to legal_dialects"#, &[(legal, r#"["func", "llvm"]"#)]),
        (&[(partial, "")], "ask for a partial_conversion", &[]),
        (&[(partial, "")], "make it legal", &[(partial, ""), (legal, r#"["llvm", "func"]"#)]),
        (&[(partial, &illegal_return)], "make it legal", &[(legal, r#"["llvm", "func"]"#)]),
        (
            &[constant, (partial, &illegal_constant)],
            r#"add the patterns dialect_to_llvm "arith""#,
            &[constant, (partial, &illegal_constant), (PATTERNS, &with_arith)],
        ),
        (&[(r#"["func.func"]"#, r#"["builtin.module"]"#)], r#"match ops{["func.func"]}"#, &[]),
        (&[retired], r#"Replace with dialect_to_llvm "memref""#, &[]),
        (&[(CONVERTER, &with_option)], "Remove use_opaque_pointers", &[]),
        (&[("@__transform_main", "@main")], "transform.named_sequence @__transform_main", &[]),
    ];
    for (breaking, expected, following) in cases {
        let broken = script(breaking);
        let errors = transform(&broken.snapshot).err().unwrap_or_else(|| get_diagnostics(&broken));
        assert!(errors[0].help.as_ref().is_some_and(|help| help.contains(expected)), "{expected}: {errors:?}");
        let repaired = script(following);
        assert_eq!((repaired.diagnostics().as_str(), transform(&repaired.snapshot).err()), ("", None), "{expected}");
    }
}

#[test]
fn a_script_applies_once_an_unknown_op_is_in_generic_form() {
    let apply = |op: &str| {
        let body = format!("{op}\n  cf.br ^next\n^next:");
        transform(&script(&[("// scratch", &body), (r#""memref""#, r#""cf""#)]).snapshot)
    };
    assert_eq!(apply("a.b").unwrap_err()[0].help.as_deref(), Some("write the unknown op in generic form"));
    assert!(apply("\"a.b\"() : () -> ()").unwrap().contains("llvm.br"));
}

#[test]
fn an_alias_past_the_expansion_limit_is_refused_with_the_limit() {
    let aliases: String = (1..=60).map(|n| format!("!t{n} = tuple<!t{0}, !t{0}>\n", n - 1)).collect();
    for user in [
        "emitc.func @f() {\n  %t = call_opaque \"g\"() : () -> !t60\n  return\n}",
        "func.func @f() {\n  %t = emitc.call_opaque \"g\"() : () -> !t60\n  return\n}",
        "func.func private @f(!t60)",
    ] {
        let text = format!("!t0 = i11\n{aliases}{user}");
        let reported = format!("{:?}", get_diagnostics(&fixture(&text).for_c()));
        assert!(reported.contains("limit of 16 KiB") && !reported.contains("dialect"), "{reported}");
    }
    let broken = fixture("!t = tuple<\nfunc.func private @f(!t)").for_c();
    assert!(!format!("{:?}", get_diagnostics(&broken)).contains("KiB"));
}
