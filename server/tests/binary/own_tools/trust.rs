use std::fs;
use std::os::unix::fs::symlink;

use mlir_lens_lsp_client::Client;
use serde_json::{Value, json};

use super::{FOREIGN, Machine};
use crate::wait_until;

const QUESTION: &str = "window/showMessageRequest";

/// Every way for a workspace to choose what runs. Each has `chosen` in the log when it does.
fn workspaces() -> Vec<Machine> {
    let with_tool = |files: &[(&str, &str)], tool| {
        let machine = Machine::new(files);
        machine.tool(tool);
        machine
    };
    let link = |target: &str, name: &str| {
        let machine = with_tool(&[("build/keep", "")], "chosen/mlir-opt");
        symlink(machine.path(target), machine.path(name)).unwrap();
        machine
    };
    let on_path = Machine::new(&[]);
    on_path.script("work/bin/mlir-opt", &format!("echo chosen >>'{}'", on_path.path("log").display()));
    vec![
        with_tool(&[], "work/build/bin/chosen-opt"),
        with_tool(&[("a.mlir", &format!("// RUN: chosen-opt %s\n{FOREIGN}"))], "bin/chosen-opt"),
        with_tool(&[("mlir-lens.toml", "toolchain.path = '../chosen'")], "chosen/mlir-opt"),
        with_tool(&[("mlir-lens.toml", "toolchain.path = 'chosen-opt'")], "bin/chosen-opt"),
        Machine::new(&[("mlir-lens.toml", "toolchain.flags = '--chosen'")]),
        Machine::new(&[("mlir-lens.toml", "toolchain.pipeline = 'p'\npipelines.p = '--chosen'")]),
        link("chosen", "work/build/bin"),
        link("chosen", "work/bin"),
        on_path,
    ]
}

fn use_every_command(machine: &Machine, flag: &str) {
    for command in ["check a.mlir", "check a.mlirbc", "lower --to c a.mlir", "fix --diff a.mlir", "doctor a.mlir"] {
        machine.run(&format!("{command}{flag}"));
    }
}

/// Returns the question.
fn answer(client: &mut Client, choice: Value) -> String {
    let question = client.receive(|message| message["method"] == QUESTION);
    client.respond(&question, choice);
    question["params"]["message"].as_str().unwrap().into()
}

fn assert_unasked(client: &Client) {
    assert!(client.backlog().all(|message| message["method"] != QUESTION));
}

#[test]
fn a_workspace_runs_nothing_of_its_own_until_it_is_trusted() {
    for (case, machine) in workspaces().iter().enumerate() {
        use_every_command(machine, "");
        let mut client = machine.edit(Value::Null);
        answer(&mut client, json!({ "title": "Not now" }));
        client.hover(&machine.uri(), (0, 12));
        machine.read_bytecode(&mut client);
        drop(client);
        assert!(!machine.log().contains("chosen"), "case {case}: {}", machine.log());
        machine.run("doctor a.mlir").assert(0, &["Awaiting trust"]);

        machine.run("trust").assert(0, &["may now run"]);
        use_every_command(machine, "");
        assert!(machine.log().contains("chosen"), "case {case}: {}", machine.log());
    }
}

#[test]
fn trust_ends_when_it_is_revoked_or_the_tool_changes_and_the_flag_stores_none() {
    let machine = Machine::new(&[]);
    machine.tool("work/build/bin/toy-opt");
    let (trusted, awaited) = (["workspace's build folder"], ["Awaiting trust", "it is on PATH"]);
    machine.run("doctor --trust").assert(0, &trusted);
    machine.run("--trust doctor").assert(0, &trusted);
    machine.run("doctor").assert(0, &awaited);
    machine.run("trust build").assert(0, &["toy-opt"]);
    machine.run("doctor").assert(0, &trusted);
    assert!(fs::read_to_string(machine.path("settings/trust.toml")).unwrap().starts_with("version = 1\n"));
    machine.run("trust --revoke").assert(0, &["not trusted"]);
    machine.run("doctor").assert(0, &awaited);
    machine.run("trust").assert(0, &["toy-opt"]);
    machine.script("work/build/bin/toy-opt", "echo changed");
    machine.run("doctor").assert(0, &awaited);
}

#[test]
fn a_store_from_a_later_release_is_left_alone() {
    let machine = Machine::new(&[]);
    machine.0.write("settings/trust.toml", "version = 2\n");
    machine.run("trust").assert(2, &["a later mlir-lens"]);
    assert_eq!(fs::read_to_string(machine.path("settings/trust.toml")).unwrap(), "version = 2\n");
}

#[test]
fn the_editor_asks_again_only_when_what_would_run_changes() {
    let machine = Machine::new(&[("mlir-lens.toml", "toolchain.flags = '--first'")]);
    let mut client = machine.edit(Value::Null);
    assert!(answer(&mut client, json!({ "title": "Trust" })).contains("--first"));
    wait_until("the flag is used", || machine.log().contains("--first"));
    assert_unasked(&client);

    machine.0.write("work/mlir-lens.toml", "toolchain.flags = '--second'");
    assert!(answer(&mut client, Value::Null).contains("--second"));
    machine.0.write("work/mlir-lens.toml", "toolchain.flags = '--third'");
    machine.read_bytecode(&mut client);
    machine.read_bytecode(&mut client);
    assert_unasked(&client);
    assert!(!machine.log().contains("--second") && !machine.log().contains("--third"));
}

#[test]
fn the_passes_of_a_run_line_are_asked_about_when_the_user_wants_to_see_them() {
    let machine = Machine::new(&[("a.mlir", &format!("// RUN: mlir-opt --chosen %s\n{FOREIGN}"))]);
    let (mut client, params) = (machine.edit(Value::Null), json!({ "textDocument": { "uri": machine.uri() } }));
    machine.read_bytecode(&mut client);
    assert_unasked(&client);
    let explore = |client: &mut Client| {
        let id = client.start_request("mlir-lens/explore", params.clone());
        client.response(id);
        machine.log().contains("--chosen")
    };
    assert!(!explore(&mut client));
    assert!(answer(&mut client, json!({ "title": "Trust" })).contains("RUN: lines"));
    wait_until("the passes run", || explore(&mut client));
}

#[test]
fn a_run_lens_asks_on_every_click_and_goes_on_after_a_yes() {
    let machine = Machine::new(&[("a.mlir", &format!("// RUN: mlir-opt --chosen %s\n{FOREIGN}"))]);
    let mut client = machine.edit(Value::Null);
    let params = json!({ "textDocument": { "uri": machine.uri() }, "waitForTrust": true });
    for choice in [Value::Null, json!({ "title": "Not now" })] {
        let id = client.start_request("mlir-lens/explore", params.clone());
        answer(&mut client, choice);
        assert_eq!(client.response(id)["error"]["code"], -32800);
        assert!(!machine.log().contains("--chosen"));
    }
    let id = client.start_request("mlir-lens/explore", params);
    answer(&mut client, json!({ "title": "Trust" }));
    assert_eq!(client.response(id)["result"]["runs"][0]["stages"][0]["pass"], "input");
    assert!(machine.log().contains("--chosen"));
}

#[test]
fn a_workspace_that_the_editor_distrusts_is_not_asked_about_and_its_editor_settings_need_trust() {
    for toolchain in [json!({ "path": "chosen-opt" }), json!({ "flags": "--chosen" })] {
        let machine = Machine::new(&[]);
        machine.tool("bin/chosen-opt");
        let mut client = machine.edit(json!({ "untrustedWorkspace": true, "toolchain": toolchain }));
        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "untrustedWorkspace": false } }));
        machine.read_bytecode(&mut client);
        machine.read_bytecode(&mut client);
        assert_unasked(&client);
        assert!(!machine.log().contains("chosen"));

        machine.read_bytecode(&mut machine.edit(json!({ "toolchain": toolchain })));
        assert!(machine.log().contains("chosen"));
    }
}
