use mlir_lens_lsp_client::Client;
use serde_json::{Value, json};

use super::{URI, shut_down, spawn, start, start_on};
use crate::test_directory::TestDirectory;
use crate::{NOT_FOR_C, wait_until};

/// Whether the next diagnostics of an unedited [`NOT_FOR_C`] are for the C target.
fn targets_c(client: &mut Client, uri: &str) -> bool {
    !client.diagnostics(uri, 1).is_empty()
}

fn configure(client: &mut Client, settings: Value) {
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
}

#[test]
fn the_editors_settings_win_and_apply_at_once() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "target = [\"c\"]")]);
    let uri = &folder.uri("a.mlir");
    let mut client = spawn();
    client.initialize(json!({ "initializationOptions": { "target": [] } }));
    client.open(uri, NOT_FOR_C);
    assert!(!targets_c(&mut client, uri));
    configure(&mut client, json!({ "mlir-lens": { "target": "c", "trace": "off" }, "another": 1 }));
    assert!(targets_c(&mut client, uri));
    configure(&mut client, json!({}));
    assert!(!targets_c(&mut client, uri));
}

#[test]
fn settings_are_fetched_from_a_client_that_serves_them() {
    let mut client = start_on(NOT_FOR_C, json!({ "workspace": { "configuration": true } }));
    assert!(!targets_c(&mut client, URI));
    for (target, expected) in [(json!("c"), true), (json!([]), false)] {
        let request = client.receive(|message| message["method"] == "workspace/configuration");
        assert_eq!(request["params"]["items"][0]["section"], "mlir-lens");
        client.respond(&request, json!([{ "target": target }]));
        assert_eq!(targets_c(&mut client, URI), expected);
        configure(&mut client, Value::Null);
    }
    shut_down(&mut client);
}

/// Answers the next `workspace/configuration` with `get_section` of each scope, and returns the scopes.
fn serve_settings(client: &mut Client, get_section: impl Fn(&Value) -> Value) -> Vec<Value> {
    let request = client.receive(|message| message["method"] == "workspace/configuration");
    let scopes = Vec::from_iter(request["params"]["items"].as_array().unwrap().iter().map(|it| it["scopeUri"].clone()));
    client.respond(&request, scopes.iter().map(get_section).collect());
    scopes
}

/// Waits until `uri` has the `expected` targets.
#[track_caller]
fn wait_for_targets(client: &mut Client, uri: &str, expected: Value) {
    wait_until(&format!("{uri} has the targets {expected}"), || {
        client.request("mlir-lens/status", json!({ "textDocument": { "uri": uri } }))["targets"] == expected
    });
}

fn change_folders(client: &mut Client, added: &[&str], removed: &[&str]) {
    let [added, removed] =
        [added, removed].map(|uris| Vec::from_iter(uris.iter().map(|uri| json!({ "uri": uri, "name": "" }))));
    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": added, "removed": removed } }));
}

#[test]
fn any_change_notification_pulls_the_settings_again_and_clears_nothing() {
    let mut client = spawn();
    let workspace = json!({ "configuration": true, "didChangeConfiguration": { "dynamicRegistration": true } });
    client.initialize(json!({ "rootUri": "file:///nowhere", "capabilities": { "workspace": workspace } }));
    let registration = client.wait_for("client/registerCapability");
    assert_eq!(registration["registrations"][0]["method"], "workspace/didChangeConfiguration");
    serve_settings(&mut client, |_| json!({ "target": "c" }));
    let mut current = "c";
    for (settings, next) in [(json!({}), "llvm"), (json!({ "clangd": { "a": 1 } }), "spirv"), (json!([]), "c")] {
        wait_for_targets(&mut client, URI, json!([current]));
        configure(&mut client, settings);
        wait_for_targets(&mut client, URI, json!([current]));
        assert_eq!(serve_settings(&mut client, |_| json!({ "target": next })), [json!("file:///nowhere"), Value::Null]);
        current = next;
    }
    configure(&mut client, Value::Null);
    serve_settings(&mut client, |_| Value::Null);
    wait_for_targets(&mut client, URI, json!([]));
}

#[test]
fn pushed_settings_survive_another_servers_section_and_an_empty_pull() {
    for serves_settings in [false, true] {
        let mut client = start(json!({ "workspace": { "configuration": serves_settings } }));
        configure(&mut client, json!({ "target": "c" }));
        configure(&mut client, json!({ "clangd": {} }));
        for _ in 0..if serves_settings { 3 } else { 0 } {
            serve_settings(&mut client, |_| Value::Null);
        }
        client.open(URI, NOT_FOR_C);
        assert!(targets_c(&mut client, URI));
    }
}

#[test]
fn each_workspace_folder_has_its_own_settings_until_it_is_removed() {
    let mut client = start(json!({ "workspace": { "configuration": true } }));
    let get_section =
        |scope: &Value| json!({ "target": scope.as_str().and_then(|uri| uri.rsplit('/').next()).unwrap_or("spirv") });
    serve_settings(&mut client, get_section);
    change_folders(&mut client, &["file:///c", "file:///c/llvm"], &[]);
    serve_settings(&mut client, get_section);
    for (uri, target) in [("file:///c/a.mlir", "c"), ("file:///c/llvm/a.mlir", "llvm"), ("file:///a.mlir", "spirv")] {
        wait_for_targets(&mut client, uri, json!([target]));
    }
    change_folders(&mut client, &[], &["file:///c/llvm"]);
    wait_for_targets(&mut client, "file:///c/llvm/a.mlir", json!(["c"]));
}

#[test]
fn workspace_symbols_and_untitled_documents_follow_the_folders() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "target = 'c'"), ("a.mlir", crate::HEAP)]);
    let mut client = spawn();
    assert_eq!(client.initialize(json!({}))["workspace"]["workspaceFolders"]["changeNotifications"], true);
    client.open("untitled:1", NOT_FOR_C);
    assert!(!targets_c(&mut client, "untitled:1"));
    let uri = folder.uri("");
    for (added, removed) in [(&[uri.as_str()][..], &[][..]), (&[], &[uri.as_str()])] {
        change_folders(&mut client, added, removed);
        assert_eq!(targets_c(&mut client, "untitled:1"), !added.is_empty());
        let symbols = client.request("workspace/symbol", json!({ "query": "first" }));
        assert_eq!(symbols.as_array().unwrap().len(), added.len());
    }
}

#[test]
fn a_changed_settings_file_is_noticed_with_or_without_being_told() {
    let folder = TestDirectory::with(&[]);
    let mut client = spawn();
    client.initialize(json!({ "rootUri": folder.uri("") }));
    client.open("untitled:1", NOT_FOR_C);
    assert!(!targets_c(&mut client, "untitled:1"));
    folder.write("mlir-lens.toml", "target = \"c\"");
    assert!(targets_c(&mut client, "untitled:1"));
    std::fs::remove_file(folder.file("mlir-lens.toml")).unwrap();
    let changes = json!([{ "uri": folder.uri("mlir-lens.toml"), "type": 3 }]);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    assert!(!targets_c(&mut client, "untitled:1"));
}

#[test]
fn a_settings_file_that_is_broken_and_mended_applies_at_once() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "target = 'c'")]);
    let uri = &folder.uri("a.mlir");
    let mut client = start(json!({}));
    client.open(uri, NOT_FOR_C);
    assert!(targets_c(&mut client, uri));
    folder.write("mlir-lens.toml", "\ntarge = 'c'");
    let message = client.wait_for("window/showMessage")["message"].to_string();
    assert!(message.contains("mlir-lens.toml:2: unknown key `targe`; did you mean `target`?"), "{message}");
    assert!(!targets_c(&mut client, uri));
    folder.write("mlir-lens.toml", "target = 'c'");
    assert!(targets_c(&mut client, uri));
}

#[test]
fn bad_settings_are_reported_once_and_left_out() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "targte = \"c\"")]);
    let mut client = start(json!({}));
    configure(&mut client, json!({ "c": { "style": "terse" } }));
    for name in ["a.mlir", "b.mlir"] {
        client.open(&folder.uri(name), NOT_FOR_C);
        assert!(!targets_c(&mut client, &folder.uri(name)));
    }
    for cause in
        ["mlir-lens.toml:1: unknown key `targte`; did you mean `target`?", "editor settings: unknown value `terse`"]
    {
        assert!(client.wait_for("window/showMessage")["message"].as_str().unwrap().contains(cause));
    }
    assert_eq!(client.backlog().count(), 0);
}

#[test]
fn llvm_settings_come_from_the_file_and_the_editor() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "target = \"llvm\"\n[llvm]\nindex-bitwidth = 16")]);
    let (uri, mut client) = (&folder.uri("a.mlir"), start(json!({})));
    client.open(uri, "func.func private @f(index, memref<2xi8>)");
    let place = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 19 } });
    for (llvm, expected) in [
        (json!({}), "@f(i16, ptr, ptr, i16"),
        (json!({ "barePtr": true }), "@f(i16, ptr)"),
        (json!({ "bare-ptr": true, "indexBitwidth": 32 }), "@f(i32, ptr)"),
    ] {
        configure(&mut client, json!({ "mlir-lens": { "llvm": llvm } }));
        let hover = client.request("textDocument/hover", place.clone()).to_string();
        assert!(hover.contains(expected), "{hover}");
    }
    shut_down(&mut client);
}

#[test]
fn lenses_and_hints_follow_the_settings() {
    for (ability, method) in [("codeLens", "workspace/codeLens/refresh"), ("inlayHint", "workspace/inlayHint/refresh")]
    {
        let mut client = start_on(NOT_FOR_C, json!({ "workspace": { ability: { "refreshSupport": true } } }));
        configure(&mut client, json!({ "target": "c" }));
        let request = client.receive(|message| message["method"].as_str().is_some_and(|it| it.ends_with("/refresh")));
        assert_eq!(request["method"], method);
        shut_down(&mut client);
    }
}

#[test]
fn lenses_follow_a_settings_file_that_no_one_watches() {
    let folder = TestDirectory::with(&[("mlir-lens.toml", "")]);
    let mut client = Client::spawn(crate::binary().args(["--trust", "lsp"]));
    client.initialize(json!({ "capabilities": { "workspace": { "codeLens": { "refreshSupport": true } } } }));
    client.open(&folder.uri("a.mlir"), NOT_FOR_C);
    client.receive(|message| message["method"] == "textDocument/publishDiagnostics");
    folder.write("mlir-lens.toml", "target = 'spirv'");
    client.receive(|message| message["method"] == "workspace/codeLens/refresh");
    shut_down(&mut client);
}
