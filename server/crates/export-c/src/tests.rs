use std::fmt::Write;

use expect_test::{expect, expect_file};
use mlir_lens_dialects::Builtin;
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::{OpKind, parse};

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/export");

/// What `show` makes of the C of each outermost op in `text`, or the op's errors.
fn export(text: &str, options: ExportOptions, show: impl Fn(Code) -> String) -> String {
    let unit = parse(text.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()));
    assert_eq!(unit.diagnostics, []);
    let mut shown = String::new();
    for op in unit.body.ops() {
        match to_c(op, &options, &Context::default(), &unit.body.root()) {
            Ok(code) => shown += &show(code),
            Err(errors) => {
                for Diagnostic { span, code, message, label, help, .. } in errors {
                    let (at, label, help) = (&text[span.range()], label.unwrap(), help.unwrap());
                    writeln!(shown, "// [{}] at `{at}`: {message}\n//   {label}: {help}", code.name()).unwrap();
                }
            }
        }
    }
    shown
}

#[test]
fn fixtures_give_their_c() {
    let upstream = ExportOptions { style: Style::Upstream, ..ExportOptions::default() };
    let folded = ExportOptions { fold_expressions: true, cpp: true, ..ExportOptions::default() };
    let names = ["blocks", "constants", "control", "declarations", "expressions", "folding", "refused"];
    let variants = [
        ("blocks", "upstream.cpp", upstream.clone()),
        ("constants", "upstream.cpp", upstream),
        ("folding", "folded.cpp", folded),
    ];
    for (name, extension, options) in
        names.map(|name| (name, "c", ExportOptions::default())).into_iter().chain(variants)
    {
        let text = std::fs::read_to_string(format!("{FIXTURES}/{name}.mlir")).unwrap();
        expect_file![format!("{FIXTURES}/{name}.{extension}")].assert_eq(&export(&text, options, |code| code.text));
    }
}

#[test]
fn each_op_maps_to_its_lines() {
    let text = "emitc.func @f(%a: i32, %c: i1) -> i32 {
        %0 = add %a, %a : (i32, i32) -> i32
        if %c {
          call_opaque \"g\"() : () -> ()
        }
        return %0 : i32
    }";
    let map = export(text, ExportOptions::default(), |code| {
        let entry = |it: &mlir_lens_lower::Mapping| {
            format!("{:.7} {:?}{}\n", &text[it.source.range()], it.lines, if it.is_folded { " folded" } else { "" })
        };
        code.source_map.iter().map(entry).collect()
    });
    expect![[r#"
        call_op 2..3
        if %c { 1..4
        %0 = ad 4..5 folded
        return  4..5
        emitc.f 0..6
    "#]]
    .assert_eq(&map);
}

#[test]
fn long_chains_need_no_deep_stack() {
    let chain: String = (0..20_000).map(|n| format!("%{} = emitc.bitwise_not %{n} : (i32) -> i32\n", n + 1)).collect();
    let plain = format!("emitc.func @f(%0: i32) -> i32 {{ {chain} return %20000 : i32 }}");
    let expression = format!(
        "emitc.func @f(%0: i32) -> i32 {{ %e = expression %0 : (i32) -> i32 {{ {chain} yield %20000 : i32 }} return %e : i32 }}"
    );
    for text in [&plain, &expression] {
        assert_eq!(export(text, ExportOptions::default(), |code| code.text).matches('~').count(), 20_000);
    }
    assert!(export(&plain, ExportOptions::default(), |code| code.text).lines().all(|line| line.len() < 80));
}
