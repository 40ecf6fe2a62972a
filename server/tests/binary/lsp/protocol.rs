use mlir_lens_lsp_client::{Client, open_message, position, range};
use serde_json::{Value, json};

use super::{URI, shut_down, spawn, start, start_on};
use crate::{HEAP, ILLEGAL_TYPE, binary};

#[test]
fn every_spelling_of_the_command_serves() {
    for arguments in [&[][..], &["--stdio"], &["lsp"], &["lsp", "--stdio"]] {
        let mut client = Client::spawn(binary().args(arguments));
        let capabilities = client.initialize(json!({}));
        assert_eq!(capabilities["textDocumentSync"]["change"], 2);
        shut_down(&mut client);
    }
}

#[test]
fn the_exit_code_says_whether_shutdown_came_first() {
    let endings: [fn(&mut Client); 2] = [|client| client.notify("exit", Value::Null), Client::close_input];
    for end in endings {
        for (shuts_down, code) in [(true, 0), (false, 1)] {
            let mut client = start(json!({}));
            if shuts_down {
                client.request("shutdown", json!({}));
            }
            end(&mut client);
            assert_eq!(client.exit_code(), Some(code));
        }
    }
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process_though_its_input_stays_open() {
    let mut editor = std::process::Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut client = spawn();
    client.initialize(json!({ "processId": editor.id() }));
    assert_eq!(client.hover(URI, (0, 0)), Value::Null);
    // Waiting closes its input, which ends it.
    editor.wait().unwrap();
    assert_eq!(client.exit_code(), Some(1));
}

#[test]
fn requests_out_of_turn_get_errors() {
    let mut client = spawn();
    let error_code = |client: &mut Client, method| {
        let id = client.start_request(method, json!({}));
        client.response(id)["error"]["code"].take()
    };
    client.open(URI, HEAP);
    assert_eq!(error_code(&mut client, "textDocument/hover"), -32002);
    client.initialize(json!({}));
    assert_eq!(error_code(&mut client, "textDocument/hover"), -32602);
    assert_eq!(error_code(&mut client, "no/such"), -32601);
    assert_eq!(error_code(&mut client, "$/noSuch"), -32601);
    client.request("shutdown", Value::Null);
    assert_eq!(error_code(&mut client, "textDocument/hover"), -32600);
}

#[test]
fn a_session_sent_all_at_once_gets_its_answers() {
    let mut client = spawn();
    let initialize = client.start_request("initialize", json!({ "capabilities": {} }));
    client.open(URI, ILLEGAL_TYPE);
    let shutdown = client.start_request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.response(initialize)["result"]["serverInfo"]["name"], "mlir-lens");
    assert!(client.response(shutdown)["error"].is_null());
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn malformed_messages_are_answered_and_survived() {
    let mut client = start(json!({}));
    let nested = "[".repeat(100_000);
    for (body, code) in [("{\"id\":", -32700), ("", -32700), (&nested, -32700), ("[]", -32600), ("7", -32600)] {
        client.send_body(body.as_bytes());
        assert_eq!(client.receive(|message| message["id"].is_null())["error"]["code"], code);
    }
    client.send(&json!({ "jsonrpc": "2.0", "id": 900, "method": 1 }));
    assert_eq!(client.response(900)["error"]["code"], -32600);
    client.send(&json!({ "jsonrpc": "2.0", "id": 901, "result": "to a request that was never made" }));
    client.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    client.notify("$/cancelRequest", json!({ "id": 902 }));
    client.send_bytes(b"noise\r\n\r\nContent-Length: many\r\n\r\n{}");
    shut_down(&mut client);
}

#[test]
fn broken_unicode_keeps_the_columns() {
    for (broken, columns) in [(&br"\ud83d"[..], 41), (br"\ude00\ud83d", 42), (b"\xff", 41)] {
        let mut client = start(json!({}));
        let message = open_message(URI, ILLEGAL_TYPE).to_string();
        let (before, after) = message.split_once('😀').unwrap();
        client.send_body(&[before.as_bytes(), broken, after.as_bytes()].concat());
        assert_eq!(client.diagnostics(URI, 1)[0]["range"], range((1, columns - 1), (1, columns + 2)));
    }
}

#[test]
fn positions_and_documents_that_do_not_exist_have_no_hover() {
    let mut client = start_on(HEAP, json!({}));
    assert_eq!(client.hover(URI, (u32::MAX as usize, u32::MAX as usize)), Value::Null);
    assert_eq!(client.hover("file:///nowhere/closed.mlir", (0, 12)), Value::Null);
}

#[test]
fn every_request_takes_places_outside_the_text_and_inside_a_character() {
    let mut client = start(json!({ "general": { "positionEncodings": ["utf-8"] } }));
    client.open(URI, ILLEGAL_TYPE);
    let far = (u32::MAX as usize, u32::MAX as usize);
    let methods = "hover definition references documentHighlight prepareRename completion selectionRange codeAction \
                   inlayHint rangeFormatting semanticTokens/range";
    for (start, end) in [(far, far), (far, (0, 0)), ((1, 27), (1, 30)), ((0, 900), (900, 0))] {
        let params = json!({
            "textDocument": { "uri": URI },
            "position": position(start),
            "positions": [position(start), position(end)],
            "range": range(start, end),
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            "options": { "tabSize": 2, "insertSpaces": true },
        });
        for method in methods.split(' ').map(|name| format!("textDocument/{name}")).chain(["mlir-lens/preview".into()])
        {
            let id = client.start_request(&method, params.clone());
            assert_eq!(client.response(id)["error"], Value::Null, "{method} at {start:?}");
        }
    }
}
