//! Which op each line of a preview stands for, and which functions are offered a preview.

use expect_test::expect_file;
use mlir_lens_lsp_client::{position, range};
use serde_json::{Value, json};

use super::{URI, start_on};

const SQUARES: &str = include_str!("../../../../examples/squares.mlir");
const SQUARES_FOR_SPIRV: &str = include_str!("../../../../tests/src/editors/squares_spirv.mlir");

const BRANCHES: &str = "func.func @branches(%c: i1, %a: i32, %m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  scf.if %c {
    memref.store %a, %m[%c0] : memref<4xi32>
  }
  %r = scf.if %c -> i32 {
    %square = arith.muli %a, %a : i32
    scf.yield %square : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
";

const BLOCKS: &str = "func.func @blocks(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^then, ^end(%a : i32)
^then:
  cf.br ^end(%b : i32)
^end(%r: i32):
  return %r : i32
}
";

/// Each line of the preview, after the number and the start of the source line that it stands for.
fn annotate_preview((name, source, format): (&str, &str, &str)) -> String {
    let params = json!({ "textDocument": { "uri": URI }, "position": position((1, 0)), "format": format });
    let preview = start_on(source, json!({})).request("mlir-lens/preview", params);
    let text = preview["text"].as_str().unwrap_or_else(|| panic!("{preview}"));
    let owners = preview["lineOwners"].as_array().unwrap();
    assert_eq!(owners.len(), text.lines().count());
    let annotate = |(line, owner): (&str, &Value)| {
        let start =
            owner.as_u64().and_then(|index| preview["sourceMap"][index as usize]["source"]["start"]["line"].as_u64());
        let op = start.map(|start| format!("{:2} {}", start + 1, source.lines().nth(start as usize).unwrap().trim()));
        format!("{}\n", format!("{:29.29} | {line}", op.unwrap_or_default()).trim_end())
    };
    format!("== {name} {format}\n{}", String::from_iter(text.lines().zip(owners).map(annotate)))
}

/// `conformance editors` checks that the editors link the lines as this file says.
#[test]
fn each_line_of_the_example_stands_for_one_op() {
    let on_heap = ["c", "emitc", "llvm", "llvm-dialect"].map(|format| ("squares.mlir", SQUARES, format));
    let for_spirv = ["spirv", "spirv-dialect"].map(|format| ("squares_spirv.mlir", SQUARES_FOR_SPIRV, format));
    let listings = String::from_iter(on_heap.into_iter().chain(for_spirv).map(annotate_preview));
    expect_file!["../../../../tests/src/editors/line_owners.txt"].assert_eq(&listings);
}

#[test]
fn labels_phis_and_implicit_terminators_stand_for_their_op_or_block() {
    let branches = ["c", "emitc", "llvm", "llvm-dialect"].map(|format| ("branches", BRANCHES, format));
    let blocks = ["llvm", "llvm-dialect"].map(|format| ("blocks", BLOCKS, format));
    expect_file!["line_owners.txt"]
        .assert_eq(&String::from_iter(branches.into_iter().chain(blocks).map(annotate_preview)));
}

#[test]
fn a_function_that_nothing_lowers_has_no_lens_or_blockers_unless_a_target_is_set() {
    let text = "func.func @foreign(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %a, %a : tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @caller(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @foreign(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @typo(%a: i32) {
  %0 = arith.adi %a, %a : i32
  return
}
";
    let mut client = start_on(text, json!({ "window": { "showDocument": { "support": true } } }));
    for (target, lens_lines) in [(json!([]), &[4, 8][..]), (json!("c"), &[0, 4, 8])] {
        let is_offered = target == "c";
        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "target": target } }));
        let lenses = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": URI } }));
        let lines = lenses.as_array().unwrap().iter().map(|lens| lens["range"]["start"]["line"].as_u64().unwrap());
        assert_eq!(Vec::from_iter(lines), lens_lines);
        for at in [(0, 12), (1, 10), (2, 4)] {
            let hover = client.hover(URI, at).to_string();
            assert_eq!(hover.contains("be lowered") || hover.contains("keeps this function"), is_offered, "{hover}");
        }
        let params =
            json!({ "textDocument": { "uri": URI }, "range": range((1, 4), (1, 4)), "context": { "diagnostics": [] } });
        assert_eq!(
            client.request("textDocument/codeAction", params).to_string().contains("Show the preview"),
            is_offered
        );
    }
}
