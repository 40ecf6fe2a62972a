use std::fs;

use serde_json::{Value, json};

use super::{BYTECODE, Machine, finish};

#[test]
fn bytecode_reads_as_text_whatever_its_name() {
    let machine = Machine::new(&[]);
    machine.0.write("work/b.mlir", BYTECODE);
    machine.script("bin/mlir-opt", &format!("cat >/dev/null; echo '{}'", crate::HEAP));
    machine.run("check a.mlirbc").assert(0, &[]);
    machine.run("lower --to c b.mlir").assert(0, &["first("]);
    let response = machine.read_bytecode(&mut machine.edit(Value::Null));
    assert_eq!(response["result"]["text"].as_str().unwrap().trim(), crate::HEAP.trim());
}

#[test]
fn without_a_toolchain_a_message_says_so() {
    let machine = Machine::new(&[]);
    let outcome = finish(machine.command().args(["check", "a.mlirbc"]).env("MLIR_LENS_TOOLCHAIN", "none"));
    outcome.assert(2, &["a.mlirbc", "requires a toolchain"]);
    let response = machine.read_bytecode(&mut machine.edit(json!({ "toolchain": { "path": "none" } })));
    assert!(response["error"]["message"].as_str().unwrap().contains("requires a toolchain"));
}

#[test]
fn bytecode_is_never_rewritten() {
    let machine = Machine::new(&[]);
    machine.run("fix a.mlirbc").assert(2, &["never rewritten"]);
    machine.run("fmt a.mlirbc").assert(2, &["never rewritten"]);
    assert_eq!(fs::read(machine.path("work/a.mlirbc")).unwrap(), BYTECODE);

    let (mut client, uri) = (machine.edit(Value::Null), machine.0.uri("work/a.mlirbc"));
    client.open(&uri, &String::from_utf8_lossy(BYTECODE));
    assert_eq!(Vec::from_iter(client.diagnostics(&uri, 1).iter().map(|found| &found["code"])), ["bytecode"]);
    let params = json!({ "textDocument": { "uri": uri }, "options": { "tabSize": 2, "insertSpaces": true } });
    assert_eq!(client.request("textDocument/formatting", params), Value::Null);
}
