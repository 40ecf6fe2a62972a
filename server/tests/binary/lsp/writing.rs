use mlir_lens_lsp_client::{position, range};
use serde_json::{Value, json};

use super::{URI, start_on};

const TEXT: &str = "func.func @f(%a: i32) {\narith.addi\n  call @f(%a) : (i32) -> ()\n}\n";

fn at(place: (usize, usize)) -> Value {
    json!({ "textDocument": { "uri": URI }, "position": position(place) })
}

#[test]
fn only_a_client_with_snippets_gets_them() {
    for (has_snippets, text) in [(false, "arith.addi"), (true, "arith.addi %${1:lhs}, %${2:rhs} : ${3:type}")] {
        let completion = json!({ "completionItem": { "snippetSupport": has_snippets } });
        let mut client = start_on(TEXT, json!({ "textDocument": { "completion": completion } }));
        let list = client.request("textDocument/completion", at((1, 10)));
        assert_eq!(list["items"][0]["textEdit"], json!({ "range": range((1, 0), (1, 10)), "newText": text }));
    }
}

#[test]
fn a_plain_client_gets_signatures_and_formatting() {
    let mut client = start_on(TEXT, json!({}));
    let help = client.request("textDocument/signatureHelp", at((2, 10)));
    assert_eq!(help["signatures"][0]["parameters"], json!([{ "label": "%a: i32" }]));
    let params = json!({ "textDocument": { "uri": URI }, "options": { "tabSize": 8, "insertSpaces": true } });
    let edits = client.request("textDocument/formatting", params);
    assert_eq!(edits, json!([{ "range": range((1, 0), (1, 0)), "newText": "  " }]));
}
