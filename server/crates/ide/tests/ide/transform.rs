use crate::fixture::{Fixture, fixture};

pub const CONVERTER: &str = "transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter";
pub const PATTERNS: &str = r#"transform.apply_conversion_patterns.dialect_to_llvm "memref""#;
const APPLY: &str = "Apply the transform script to the payload";

/// A valid script and its payload, with each of `changes` made.
pub fn script(changes: &[(&str, &str)]) -> Fixture {
    let text = format!(
        r#"func.func @f() {{
  // scratch
  %m = memref.alloc() : memref<4xi32>
  return
}}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
    %f = transform.structured.match ops{{["func.func"]}} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_conversion_patterns to %f {{
      {PATTERNS}
    }} with type_converter {{
      {CONVERTER}
    }} {{legal_dialects = ["llvm"], partial_conversion}} : !transform.any_op
    transform.yield
  }}
}}
"#
    );
    fixture(&changes.iter().fold(text, |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    }))
}

fn transformed(script: &Fixture) -> Result<String, String> {
    mlir_lens_ide_assists::transform(&script.snapshot).map_err(|found| found[0].message.clone())
}

#[test]
fn the_command_the_hover_and_the_action_show_the_same_payload() {
    let script = script(&[("transform.apply_conversion_patterns to", "$0transform.apply_conversion_patterns to")]);
    let text = transformed(&script).unwrap();
    assert_eq!(script.diagnostics(), "");
    assert!(text.starts_with("llvm.func @malloc(i64) -> !llvm.ptr\nfunc.func @f() {\n  // scratch\n"), "{text}");
    assert!(!text.contains("memref.alloc"), "{text}");
    assert_eq!(script.after(APPLY), text);
    assert!(script.hover().contains(&format!("```mlir\n{}```", text.split("module").next().unwrap())));
}

#[test]
fn each_chunk_has_its_own_script_and_keeps_its_line_ends() {
    let chunks =
        |one: &str| format!("{one}// -----\nfunc.func private @alone()\n// -----\n{one}").replace('\n', "\r\n");
    let one = script(&[]);
    assert_eq!(transformed(&fixture(&chunks(&one.text))), Ok(chunks(&transformed(&one).unwrap())));
}

#[test]
fn what_would_go_wrong_is_one_warning() {
    let converter = format!("with type_converter {{\n      {CONVERTER}\n    }}");
    let cases = [
        (converter.as_str(), "", "pattern descriptor does not specify type converter"),
        (r#"legal_dialects = ["llvm"], "#, "", "conversion target is not specified"),
        (r#"["llvm"]"#, r#"["func"]"#, "the llvm dialect is not legal"),
        (", partial_conversion", "", "failed to legalize operation 'func.func'"),
        (
            "partial_conversion",
            r#"partial_conversion, illegal_ops = ["func.return"]"#,
            "failed to legalize operation 'func.return' that",
        ),
        (r#"["func.func"]"#, r#"["builtin.module"]"#, "cannot apply transform to itself"),
    ];
    for (old, new, message) in cases {
        let found = script(&[(old, new)]).diagnostics();
        assert!(found.contains(&format!("Warning: {message}")) && found.matches("Warning").count() == 1, "{found}");
    }
}

#[test]
fn the_warning_follows_edits_of_the_payload() {
    let mut script = script(&[("partial_conversion", r#"partial_conversion, illegal_dialects = ["arith"]"#)]);
    assert_eq!(script.diagnostics(), "");
    script.replace("// scratch", "%c = arith.constant 1 : i32");
    assert!(script.diagnostics().contains("2 `arith.constant` this op is left"));
}

#[test]
fn another_type_converter_is_an_error() {
    let script = script(&[("memref.memref_to_llvm_type_converter", "transform.test_type_converter")]);
    assert!(script.diagnostics().contains("op expected LLVMTypeConverter"));
}

#[test]
fn other_transform_ops_are_refused_by_name_and_get_no_diagnostic() {
    let script =
        script(&[("    transform.yield", "    transform.apply_cse to %root : !transform.any_op\n    transform.yield")]);
    assert_eq!(script.diagnostics(), "");
    assert_eq!(transformed(&script), Err("the built-in engine cannot apply 'transform.apply_cse'".into()));
}

#[test]
fn ops_in_a_sequence_may_go_without_the_prefix() {
    let text = "transform.sequence failures(propagate) {\n^bb0(%r: !transform.any_op):\n  print %r : !transform.any_op\n  \
                include @other failures(propagate) (%r) : (!transform.any_op) -> ()\n}\n";
    assert_eq!(fixture(text).diagnostics(), "");
}

#[test]
fn retired_spellings_have_a_hint_and_a_fix() {
    let old = script(&[(PATTERNS, "$0transform.apply_conversion_patterns.memref.memref_to_llvm")]);
    assert!(old.diagnostics().contains("Hint: MLIR no longer has"));
    assert_eq!(old.after(r#"Replace with dialect_to_llvm "memref""#), script(&[]).text);
    let cases = [
        (" {use_opaque_pointers = true}", ""),
        (" {use_opaque_pointers = true, index_bitwidth = 32}", " {index_bitwidth = 32}"),
        (" {index_bitwidth = 32,\n use_opaque_pointers = false}", " {index_bitwidth = 32}"),
        (" {index_bitwidth = 32, // a, b\nuse_opaque_pointers = false}", " {index_bitwidth = 32 // a, b\n      }"),
    ];
    for (before, after) in cases {
        let old = script(&[(CONVERTER, &format!("$0{CONVERTER}{before}"))]);
        assert!(old.diagnostics().contains("`use_opaque_pointers` Hint"));
        assert_eq!(
            old.after("Remove use_opaque_pointers"),
            script(&[(CONVERTER, &format!("{CONVERTER}{after}"))]).text
        );
    }
}

#[test]
fn a_script_without_a_payload_is_for_another_file() {
    let text = script(&[("transform.readonly", "transform.consumed"), ("to %f", "to %root")]).text;
    assert!(fixture(&text).diagnostics().contains("cannot apply transform to itself"));
    assert_eq!(fixture(&text[text.find("module").unwrap()..]).diagnostics(), "");
}

#[test]
fn the_vector_patterns_leave_transfers_and_masks() {
    let ops = "%i = arith.constant 1 : index
      %v = vector.load %m[%i] : memref<4xi32>, vector<2xi32>
      %k = vector.create_mask %i : vector<2xi1>
      vector.transfer_write %v, %m[%i], %k : vector<2xi32>, memref<4xi32>
      return";
    let text = transformed(&script(&[("return", ops), (r#""memref""#, r#""vector""#)])).unwrap();
    assert!(text.contains("%v = llvm.load") && !text.contains("vector.load"), "{text}");
    assert!(text.contains("vector.create_mask") && text.contains("vector.transfer_write"), "{text}");
}

#[test]
fn a_step_outside_a_sequence_is_refused() {
    let start = "func.func private @f()\n%h = \"a.handle\"() : () -> !transform.any_op\n// apply_conversion_patterns\n";
    for step in [
        "%m = transform.structured.match in %h : (!transform.any_op) -> !transform.any_op",
        "transform.apply_conversion_patterns to %h {} : !transform.any_op",
        "transform.yield",
    ] {
        let stray = fixture(&format!("{start}{step}"));
        assert!(transformed(&stray).unwrap_err().contains("outside a sequence"), "{step}");
        assert_eq!(stray.diagnostics(), "", "{step}");
    }
}
