use std::fs;
use std::path::PathBuf;

use mlir_lens_lsp_client::{Client, position, range, replace};
use serde_json::{Value, json};

use super::{URI, shut_down, spawn, start_on};

const SUM: &str = "\
func.func @sum(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<4xf32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (f32, f32) {
    %v = memref.load %m[%i] : memref<4xf32>
    %s = arith.addf %a, %v : f32
    scf.yield %s, %b : f32, f32
  }
  return %r#1 : f32
}

func.func @max(%n: index, %x: f32, %p: i1) -> f32 {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
  }
  %y = arith.mulf %x, %x : f32
  return %y : f32
}
";

const FOREIGN: &str = "\
!t = !x.y<4>\r
#a = [1, 2]\r
#b = {k = #a} // é😀\r
x.func @f(%in: !t, %w: !x.w<2>) {\r
  %0 = x.op \"😀\", %in {k = 0x1F} : tensor<?x4xf32>\r
  x.br ^next(%0, %w\r
^next(%z: i7):\r
  x.ret %z\r
";

fn ask(client: &mut Client, method: &str, mut params: Value) -> Value {
    params["textDocument"] = json!({ "uri": URI });
    client.request(method, params)
}

fn numbers(data: &Value) -> Vec<usize> {
    serde_json::from_value(data.clone()).unwrap()
}

/// Each token as `line text type`, with `!` on a definition.
fn decoded(text: &str, answer: &Value, types: &Value) -> Vec<String> {
    let (mut line, mut column) = (0, 0);
    let decode = |token: &[usize]| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let units: Vec<_> = text.lines().nth(line).unwrap().encode_utf16().collect();
        let word = String::from_utf16(&units[column..column + token[2]]).unwrap();
        format!("{line} {word} {}{}", types[token[3]].as_str().unwrap(), "!".repeat(token[4]))
    };
    numbers(&answer["data"]).chunks(5).map(decode).collect()
}

#[test]
fn tokens_need_no_dialect_and_no_valid_text() {
    let mut client = spawn();
    let offer = client.initialize(json!({ "capabilities": {} }));
    let types = &offer.get("capabilities").unwrap_or(&offer)["semanticTokensProvider"]["legend"]["tokenTypes"];
    client.open(URI, FOREIGN);
    let all = decoded(FOREIGN, &ask(&mut client, "textDocument/semanticTokens/full", json!({})), types);
    let expected = "0 !t type!|2 // é😀 comment|3 @f namespace|4 %0 variable!|4 x.op function|4 \"😀\" string|\
                    4 %in parameter|4 k property|4 0x1F number|4 x4xf32 type|6 ^next label!|6 i7 type";
    expected.split('|').for_each(|token| assert!(all.iter().any(|it| it == token), "{token} in {all:?}"));
    for (first, last) in [(0, 0), (1, 4), (4, 4), (5, 7)] {
        let params = json!({ "range": range((first, 0), (last + 1, 0)) });
        let part = decoded(FOREIGN, &ask(&mut client, "textDocument/semanticTokens/range", params), types);
        let is_inside = |token: &&String| (first..=last).contains(&token[..1].parse().unwrap());
        assert_eq!(part, all.iter().filter(is_inside).cloned().collect::<Vec<_>>());
    }
}

#[test]
fn deltas_add_up_to_the_tokens_of_the_whole_range() {
    let mut client = start_on(&format!("{SUM}{FOREIGN}"), json!({}));
    let mut answer = ask(&mut client, "textDocument/semanticTokens/full", json!({}));
    let mut data = numbers(&answer["data"]);
    for (step, text) in ["\n", "}", "é", "\"", "", "a.b {", "// -----\n", "\r"].repeat(8).into_iter().enumerate() {
        let at = (step * 7 % 29, step * 5 % 23);
        client.change(URI, step as u64 + 2, &[replace(at, (at.0, at.1 + step % 3), text)]);
        let params = json!({ "previousResultId": answer["resultId"] });
        answer = ask(&mut client, "textDocument/semanticTokens/full/delta", params);
        for edit in answer["edits"].as_array().unwrap() {
            let [start, count] = ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
            data.splice(start..start + count, numbers(&edit["data"]));
        }
        let whole = ask(&mut client, "textDocument/semanticTokens/range", json!({ "range": range((0, 0), (999, 0)) }));
        assert_eq!(data, numbers(&whole["data"]), "step {step}");
    }
    let unknown = ask(&mut client, "textDocument/semanticTokens/full/delta", json!({ "previousResultId": "?" }));
    assert_eq!(numbers(&unknown["data"]), data);
}

#[test]
fn hints_show_what_the_syntax_does_not() {
    let hints =
        ask(&mut start_on(SUM, json!({})), "textDocument/inlayHint", json!({ "range": range((0, 0), (11, 0)) }));
    let expected =
        [((3, 37), "16 bytes"), ((4, 19), ": index"), ((4, 53), ": f32"), ((4, 62), ": f32"), ((5, 6), ": f32")];
    let found =
        hints.as_array().unwrap().iter().map(|hint| (hint["position"].clone(), hint["label"].as_str().unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), expected.map(|(at, label)| (position(at), label)));
}

#[test]
fn copy_hint_names_the_later_read() {
    let text = "func.func @f(%x: f32, %y: f32) -> (tensor<f32>, f32) {
  %old = tensor.from_elements %x : tensor<f32>
  %new = tensor.insert %y into %old[] : tensor<f32>
  %read = tensor.extract %old[] : tensor<f32>
  %last = tensor.insert %x into %new[] : tensor<f32>
  return %last, %read : tensor<f32>, f32
}
";
    let hints =
        ask(&mut start_on(text, json!({})), "textDocument/inlayHint", json!({ "range": range((0, 0), (7, 0)) }));
    let copies: Vec<_> = hints.as_array().unwrap().iter().filter(|hint| hint["tooltip"].is_string()).collect();
    assert_eq!(copies.len(), 1);
    assert_eq!((&copies[0]["position"], copies[0]["label"].as_str()), (&position((2, 51)), Some("copies %old")));
    assert_eq!(
        copies[0]["tooltip"],
        "The buffer of %old is still read by: %read = tensor.extract %old[] : tensor<f32>"
    );
}

#[test]
fn hover_tells_of_every_kind_of_name() {
    for (text, at, expected) in [
        (SUM, (9, 10), "`%r#1: f32`, result #1 of `scf.for`\n\n```mlir\n%r:2 = scf.for"),
        (SUM, (5, 25), "`%i: index`, argument #0 of `scf.for`"),
        (SUM, (16, 19), "`%x: f32`, argument #1 of `func.func`"),
        (SUM, (6, 5), "`%s: f32`, result of `arith.addf`"),
        (SUM, (6, 12), "%s = \"arith.addf\"(%a, %v)"),
        (SUM, (6, 30), "`f32`: a 32-bit floating-point number"),
        (FOREIGN, (2, 1), "#b = {k = [1, 2]}"),
        (FOREIGN, (3, 16), "!t = !x.y<4>"),
        (FOREIGN, (3, 25), "`!x.w<2>`: a type of the `x` dialect"),
        (FOREIGN, (4, 37), "`tensor<?x4xf32>`: a tensor of rank 2"),
        (FOREIGN, (4, 8), "`x.op`: an op of the `x` dialect"),
        (FOREIGN, (5, 18), "`%w: !x.w<2>`, argument"),
        (FOREIGN, (5, 14), "result of `x.op`"),
        (FOREIGN, (5, 9), "`^next`: a block of `x.func`, with 1 reference"),
        (FOREIGN, (7, 9), "`%z: i7`, argument"),
    ] {
        let hover = start_on(text, json!({})).hover(URI, at);
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(expected)), "{expected} in {hover}");
    }
}

#[test]
fn every_format_links_an_op_to_its_lines() {
    let mut client = start_on(SUM, json!({}));
    for (format, product) in [
        (json!(null), " * "),
        (json!("emitc"), "emitc.mul"),
        (json!("llvm"), "fmul"),
        (json!("llvm-dialect"), "llvm.fmul"),
        (json!("spirv"), "OpFMul"),
        (json!("spirv-dialect"), "spirv.FMul"),
    ] {
        let preview = ask(&mut client, "mlir-lens/preview", json!({ "position": position((99, 0)), "format": format }));
        assert_eq!((&preview["function"], &preview["range"]), (&json!("max"), &range((12, 0), (18, 1))));
        assert_eq!((&preview["engine"], &preview["version"]), (&json!("builtin"), &json!(1)));
        let link = preview["sourceMap"].as_array().unwrap().iter().find(|it| it["source"]["start"]["line"] == 16);
        let first = link.unwrap_or_else(|| panic!("{preview}"))["output"]["start"].as_u64().unwrap() as usize;
        assert!(preview["text"].as_str().unwrap().lines().nth(first).unwrap().contains(product), "{preview}");
    }
    let blocked = ask(&mut client, "mlir-lens/preview", json!({ "position": position((5, 0)), "format": "spirv" }));
    assert!(blocked["text"].is_null() && blocked["blockers"][0]["range"]["start"]["line"] == 3, "{blocked}");
    assert!(
        ask(&mut start_on(FOREIGN, json!({})), "mlir-lens/preview", json!({ "position": position((0, 0)) })).is_null()
    );
}

#[test]
fn a_standalone_preview_is_a_whole_program_of_the_function_at_the_cursor() {
    let caller = "func.func @first() {\n  call @callee() : () -> ()\n  return\n}\nfunc.func private @callee()\n";
    let mut client = start_on(&format!("{caller}// -----\n{}", crate::HEAP), json!({}));
    let mut text = |line: usize| {
        let params = json!({ "position": position((line, 0)), "standalone": true });
        ask(&mut client, "mlir-lens/preview", params)["text"].as_str().unwrap().to_owned()
    };
    let (first, second) = (text(1), text(8));
    assert!(first.contains("void callee(void);") && !first.contains("malloc"), "{first}");
    assert!(second.contains("#include <stdlib.h>") && second.contains("malloc"), "{second}");
}

#[test]
fn a_lens_opens_a_private_file_that_goes_on_exit() {
    let mut client = start_on(SUM, json!({ "window": { "showDocument": { "support": true } } }));
    let lenses = ask(&mut client, "textDocument/codeLens", json!({}));
    let [blocked, command] = [0, 1].map(|at| client.request("codeLens/resolve", lenses[at].clone())["command"].take());
    assert!(blocked["title"].as_str().unwrap().starts_with("C ✓ · LLVM ✓ · SPIR-V: "), "{blocked}");
    assert_eq!(command["title"], "C ✓ · LLVM ✓ · SPIR-V ✓");
    let params = json!({ "range": range((16, 2), (16, 2)), "context": { "diagnostics": [] } });
    let actions = ask(&mut client, "textDocument/codeAction", params);
    assert_eq!(actions.as_array().unwrap().last().unwrap()["command"], command["command"]);

    let id = client.start_request("workspace/executeCommand", command);
    let request = client.receive(|message| message["method"] == "window/showDocument");
    let path = PathBuf::from(request["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap());
    assert!(fs::read_to_string(&path).unwrap().contains("float max"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.parent().unwrap().metadata().unwrap()) & 0o777, 0o700);
    client.respond(&request, json!({ "success": true }));
    assert!(client.response(id)["error"].is_null());
    shut_down(&mut client);
    assert!(!path.parent().unwrap().exists());
}

#[test]
fn a_client_may_keep_the_command_for_itself() {
    for is_kept in [false, true] {
        let capabilities = json!({ "experimental": { "mlirLens": { "showPreview": is_kept } } });
        let offer = spawn().initialize(json!({ "capabilities": capabilities }));
        assert_eq!(offer.to_string().contains("mlir-lens.showPreview"), !is_kept);
    }
}
