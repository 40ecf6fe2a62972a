use std::fs;
use std::process::Command;

use mlir_lens_lsp_client::Client;
use serde_json::{Value, json};

use super::Machine;
use crate::wait_until;

/// A machine whose `mlir-opt` leaves a child behind, and then does `body`.
fn with_tool(body: &str) -> Machine {
    let machine = Machine::new(&[]);
    let record = format!("echo $$ $! >>'{}'", machine.path("processes").display());
    machine.script("bin/mlir-opt", &format!("sleep 60 &\n{record}\ncat >/dev/null\n{body}"));
    machine
}

fn processes(machine: &Machine) -> Vec<String> {
    fs::read_to_string(machine.path("processes")).unwrap_or_default().split_whitespace().map(String::from).collect()
}

fn signal(name: &str, id: &str) -> bool {
    Command::new("sh").args(["-c", "kill -s $0 $1", name, id]).output().unwrap().status.success()
}

fn assert_none_left(machine: &Machine) {
    // An orphan that has ended stays listed until something reaps it.
    let is_zombie = |id: &str| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains(") Z"));
    assert!(!processes(machine).is_empty());
    wait_until("every tool has ended", || processes(machine).iter().all(|id| is_zombie(id) || !signal("0", id)));
}

fn survives(body: &str, timeout: u32, cause: &str) {
    let machine = with_tool(body);
    let mut client = machine.edit(json!({ "toolchain": { "timeout": timeout } }));
    let response = machine.read_bytecode(&mut client);
    assert!(response["error"]["message"].as_str().is_some_and(|message| message.contains(cause)), "{response}");
    assert_answers(&machine, &mut client);
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(0));
    assert_none_left(&machine);
}

fn assert_answers(machine: &Machine, client: &mut Client) {
    client.change(&machine.uri(), 2, &[json!({ "text": crate::REDEFINED })]);
    assert!(!client.diagnostics(&machine.uri(), 2).is_empty());
    assert!(!client.hover(&machine.uri(), (1, 10)).is_null());
}

#[test]
fn the_server_survives_a_tool_that_hangs() {
    survives("sleep 60", 1, "stopped after 1 s");
}

#[test]
fn the_server_survives_a_tool_that_crashes() {
    survives("ulimit -c 0; kill -s SEGV $$", 20, "crashed");
}

#[test]
fn the_server_survives_a_tool_that_floods_its_output() {
    survives("cat /dev/zero", 20, "MiB of output");
}

#[test]
fn the_server_survives_a_tool_that_exits_with_0_on_failure() {
    survives("echo 'module {'; echo '<stdin>:0:0: error: half done' >&2", 20, "half done");
}

#[test]
fn previews_that_wait_for_a_tool_hold_up_no_other_request() {
    let machine = with_tool("sleep 60");
    let mut client = machine.edit(json!({ "toolchain": { "timeout": 60, "engine": "toolchain" } }));
    let mut previews = Vec::new();
    for format in ["c", "llvm", "emitc"] {
        let at = json!({ "line": 0, "character": 12 });
        let params = json!({ "textDocument": { "uri": machine.uri() }, "position": at, "format": format });
        previews.push(client.start_request("mlir-lens/preview", params));
    }
    wait_until("the previews run the tool", || processes(&machine).len() >= 6);
    let outline = client.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": machine.uri() } }));
    assert_eq!(outline.as_array().map(Vec::len), Some(1));
    assert!(client.backlog().all(|message| previews.iter().all(|id| message["id"] != *id)));
    client.close_input();
    client.exit_code();
    assert_none_left(&machine);
}

#[test]
fn a_running_tool_ends_however_the_server_does() {
    let ways: [fn(&mut Client); 3] = [
        |client| client.notify("exit", Value::Null),
        Client::close_input,
        |client| assert!(signal("TERM", &client.process_id().unwrap().to_string())),
    ];
    for end in ways {
        let machine = with_tool("sleep 60");
        let mut client = machine.edit(Value::Null);
        client.start_request("mlir-lens/bytecode", json!({ "uri": machine.0.uri("work/a.mlirbc") }));
        wait_until("the tool runs", || !processes(&machine).is_empty());
        assert_answers(&machine, &mut client);
        end(&mut client);
        assert_ne!(client.exit_code(), Some(0));
        assert_none_left(&machine);
    }
}

#[test]
fn many_hovers_on_a_hanging_tool_start_a_bounded_number_of_processes() {
    let machine = with_tool("sleep 60");
    let mut client = machine.edit(json!({ "toolchain": { "timeout": 60, "engine": "toolchain" } }));
    let document = json!({ "textDocument": { "uri": machine.uri() }, "position": { "line": 0, "character": 12 } });
    let mut hover = document.clone();
    hover["position"]["character"] = json!(2);
    for _ in 0..40 {
        client.start_request("textDocument/hover", hover.clone());
    }
    // Each run records itself and its child.
    let count_runs = || processes(&machine).len() / 2;
    wait_until("the hovers run the tool", || count_runs() >= 4);
    client.request("textDocument/documentSymbol", document);
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(count_runs(), 4);
    client.close_input();
    client.exit_code();
    assert_none_left(&machine);
}
