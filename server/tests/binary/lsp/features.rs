use mlir_lens_lsp_client::{Client, make_action_capabilities, position, range, replace};
use serde_json::{Value, json};

use super::{URI, start, start_on};
use crate::{HEAP, ILLEGAL_TYPE};

const NAME: (usize, usize) = (0, 12);

fn actions(client: &mut Client, uri: &str, only: Value) -> Vec<Value> {
    let context = json!({ "diagnostics": [], "only": only });
    let params = json!({ "textDocument": { "uri": uri }, "range": range(NAME, NAME), "context": context });
    serde_json::from_value(client.request("textDocument/codeAction", params)).unwrap()
}

#[test]
fn hover_shows_c_beside_a_broken_function() {
    for (formats, kind) in
        [(json!(null), "markdown"), (json!(["markdown"]), "markdown"), (json!(["plaintext"]), "plaintext")]
    {
        let capabilities = json!({ "textDocument": { "hover": { "contentFormat": formats } } });
        let hover = start_on(&format!("{HEAP}{ILLEGAL_TYPE}"), capabilities).hover(URI, NAME);
        assert_eq!((&hover["contents"]["kind"], &hover["range"]), (&json!(kind), &range((0, 10), (0, 16))));
        let text = hover["contents"]["value"].as_str().unwrap();
        assert!(text.contains("malloc(") && text.contains("free("), "{text}");
        assert_eq!(text.contains("```c"), kind == "markdown");
    }
}

#[test]
fn a_request_sees_the_edits_before_it_and_no_others() {
    let mut client = start_on(HEAP, json!({}));
    let hovers = (2..30).map(|version| {
        client.change(URI, version, &[json!({ "text": HEAP.replace("first", &format!("first{version}")) })]);
        let params = json!({ "textDocument": { "uri": URI }, "position": range(NAME, NAME)["start"] });
        (version, client.start_request("textDocument/hover", params))
    });
    for (version, id) in hovers.collect::<Vec<_>>() {
        assert!(client.response(id).to_string().contains(&format!("first{version}(")));
    }
}

#[test]
fn a_plain_client_gets_an_edit_that_lowers_the_function() {
    let uri = "file:///nowhere/[1].mlir";
    let mut client = start(make_action_capabilities(false));
    client.open(uri, HEAP);
    let action = actions(&mut client, uri, Value::Null).remove(0);
    assert!(action["title"].as_str().unwrap().ends_with("to EmitC"), "{action}");
    let edits = action["edit"]["changes"][uri].as_array().unwrap();
    assert!(edits.iter().any(|edit| edit["newText"].as_str().unwrap().contains("\"malloc\"")), "{action}");

    let changes: Vec<_> =
        edits.iter().rev().map(|edit| json!({ "range": edit["range"], "text": edit["newText"] })).collect();
    client.change(uri, 2, &changes);
    assert_eq!(client.diagnostics(uri, 2), [] as [Value; 0]);
}

#[test]
fn an_edit_is_resolved_only_for_the_version_that_offered_it() {
    let inline = actions(&mut start_on(HEAP, make_action_capabilities(false)), URI, Value::Null).remove(0);
    let mut client = start_on(HEAP, make_action_capabilities(true));
    let offered = actions(&mut client, URI, Value::Null).remove(0);
    assert!(offered["edit"].is_null());
    assert_eq!(client.request("codeAction/resolve", offered.clone())["edit"], inline["edit"]);

    client.change(URI, 2, &[replace((0, 0), (0, 0), " ")]);
    let id = client.start_request("codeAction/resolve", offered);
    assert_eq!(client.response(id)["error"]["code"], -32801);
}

#[test]
fn only_the_kinds_asked_for_are_offered() {
    let mut client = start_on(HEAP, make_action_capabilities(false));
    let all = actions(&mut client, URI, Value::Null);
    assert!(!all.is_empty());
    assert_eq!(actions(&mut client, URI, json!(["quickfix", "refactor"])), all);
    assert_eq!(actions(&mut client, URI, json!(["source", "quick", "refactor.extract"])), [] as [Value; 0]);
}

/// Has one safe fix, and a function to lower.
const MISTYPED: &str = "func.func @first(%a: i32) -> i32 {\n  %0 = arith.addi %a, %a : i32\n  return %0 : i64\n}\n";

#[test]
fn every_edit_has_its_version_for_a_client_that_takes_document_changes() {
    for resolves_edits in [false, true] {
        let mut capabilities = make_action_capabilities(resolves_edits);
        capabilities["workspace"] = json!({ "workspaceEdit": { "documentChanges": true } });
        let mut client = start_on("", capabilities);
        client.change(URI, 7, &[json!({ "text": format!("{HEAP}{}", MISTYPED.replace("first", "second")) })]);
        let action = actions(&mut client, URI, Value::Null).remove(0);
        let lowering = client.request("codeAction/resolve", action)["edit"].take();
        let fix_all = actions(&mut client, URI, json!(["source.fixAll"])).remove(0)["edit"].take();
        let params = json!({ "textDocument": { "uri": URI }, "position": position(NAME), "newName": "renamed" });
        for edit in [lowering, fix_all, client.request("textDocument/rename", params)] {
            assert_eq!(edit["documentChanges"][0]["textDocument"], json!({ "uri": URI, "version": 7 }), "{edit}");
            assert!(edit["documentChanges"][0]["edits"][0]["newText"].is_string() && edit["changes"].is_null());
        }
    }
}

#[test]
fn a_client_without_literal_support_gets_commands_that_apply_the_same_edits() {
    for (text, only) in [(HEAP, Value::Null), (MISTYPED, json!(["source.fixAll"]))] {
        let literals = actions(&mut start_on(text, make_action_capabilities(false)), URI, only.clone());
        let mut client = super::spawn();
        let offer = client.initialize(json!({ "capabilities": { "workspace": { "applyEdit": true } } }));
        assert_eq!(offer["codeActionProvider"], true);
        client.open(URI, text);
        let commands = actions(&mut client, URI, only);
        assert!(!commands.is_empty() && commands.len() == literals.len());
        for (command, literal) in commands.iter().zip(&literals) {
            assert!(offer["executeCommandProvider"]["commands"].as_array().unwrap().contains(&command["command"]));
            let id = client.start_request("workspace/executeCommand", command.clone());
            let request = client.receive(|message| message["method"] == "workspace/applyEdit");
            assert_eq!((&command["title"], &request["params"]["edit"]), (&literal["title"], &literal["edit"]));
            client.respond(&request, json!({ "applied": true }));
            assert!(client.response(id)["error"].is_null());
        }
        client.change(URI, 2, &[replace((0, 0), (0, 0), "\n")]);
        let id = client.start_request("workspace/executeCommand", commands[0].clone());
        assert_eq!(client.response(id)["error"]["code"], -32801);
    }
}

#[test]
fn a_completion_that_only_repeats_its_label_is_no_snippet() {
    let capabilities = json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": true } } } });
    let params = json!({ "textDocument": { "uri": URI }, "position": position((1, 8)) });
    let list = start_on("func.func @f() {\n  return\n}\n", capabilities).request("textDocument/completion", params);
    assert_eq!((&list["items"][0]["label"], &list["items"][0]["insertTextFormat"]), (&json!("return"), &Value::Null));
}
