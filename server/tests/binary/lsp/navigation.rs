use mlir_lens_lsp_client::{position, range};
use serde_json::{Value, json};

use super::{URI, spawn, start_on};
use crate::test_directory::TestDirectory;

const TEXT: &str = "// one\n// two\nmodule @m {\n  func.func @f() {\n    cf.br ^b\n  ^b:\n    call @f() : () -> ()\n    return\n  }\n}\n";

fn document() -> Value {
    json!({ "textDocument": { "uri": URI } })
}

fn each(list: &Value, pick: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(pick).collect()
}

#[test]
fn the_outline_is_a_tree_only_for_clients_that_take_one() {
    let flat = start_on(TEXT, json!({})).request("textDocument/documentSymbol", document());
    assert_eq!(each(&flat, |it| json!([it["name"], it["containerName"]])), json!([["@m", null], ["@f", "@m"]]));
    let nesting = json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let tree = start_on(TEXT, nesting).request("textDocument/documentSymbol", document());
    assert_eq!(tree[0]["children"][0]["selectionRange"], range((3, 12), (3, 14)));
}

#[test]
fn folds_leave_the_closing_brace_in_view() {
    let folds = start_on(TEXT, json!({})).request("textDocument/foldingRange", document());
    assert_eq!(each(&folds, |it| json!([it["startLine"], it["endLine"]])), json!([[0, 1], [2, 8], [3, 7], [5, 7]]));
}

#[test]
fn a_call_leads_to_its_callers() {
    let mut client = start_on(TEXT, json!({}));
    let place = json!({ "textDocument": { "uri": URI }, "position": position((6, 10)) });
    let items = client.request("textDocument/prepareCallHierarchy", place);
    let calls = client.request("callHierarchy/incomingCalls", json!({ "item": items[0] }));
    assert_eq!(calls, json!([{ "from": items[0], "fromRanges": [range((6, 9), (6, 11))] }]));
}

#[test]
fn the_workspace_is_searched_as_it_is_now() {
    let folder = TestDirectory::with(&[
        ("a.mlir", "func.func private @mat_old()"),
        ("sub/b.mlir", "func.func private @matmul()"),
    ]);
    let mut client = spawn();
    client.initialize(json!({ "rootUri": folder.uri("") }));
    client.open(&folder.uri("a.mlir"), "func.func private @my_cat()\nfunc.func private @other()");
    let mut names = || each(&client.request("workspace/symbol", json!({ "query": "Mat" })), |it| it["name"].clone());
    assert_eq!(names(), json!(["@matmul", "@my_cat"]));
    folder.write("sub/b.mlir", "func.func private @mat()");
    assert_eq!(names(), json!(["@mat", "@my_cat"]));
}

#[test]
fn locations_link_to_files_that_exist() {
    let folder = TestDirectory::with(&[("my model.py", "")]);
    let (mut client, uri) = (super::start(json!({})), folder.uri("a.mlir"));
    client.open(&uri, "#a = loc(\"my model.py\":3:4)\n#b = loc(\"gone.py\":1:1)");
    let links = client.request("textDocument/documentLink", json!({ "textDocument": { "uri": uri } }));
    assert_eq!(links, json!([{ "range": range((0, 9), (0, 26)), "target": folder.uri("my%20model.py#L3,4") }]));
}
