//! Dialects from `.td` files, with a stand-in `llvm-tblgen` that prints prepared records and counts its runs.

use std::fs::{self, File};
use std::time::SystemTime;

use mlir_lens_lsp_client::{Client, position};
use serde_json::{Value, json};

use crate::binary;
use crate::test_directory::TestDirectory;

fn records(description: &str) -> String {
    let op = json!({
        "!locs": ["X.td:2"], "opDialect": { "def": "X" }, "opName": "neg", "summary": "Negates",
        "description": description,
        "arguments": { "args": [[{ "def": "F32" }, "input"]] },
        "assemblyFormat": "`(` $input `)` (`fast` $fast^)? attr-dict `:` type($input)",
    });
    let float = json!({ "!superclasses": ["TypeConstraint"], "summary": "32-bit float" });
    json!({ "!instanceof": { "Op": ["Neg"] }, "Neg": op, "X": { "name": "x" }, "F32": float }).to_string()
}

fn start(records: &str) -> (TestDirectory, Client) {
    let folder = TestDirectory::with(&[
        ("mlir-lens.toml", "[tablegen]\nfiles = ['X.td']\n"),
        ("X.td", "def X : Dialect { let name = \"x\"; }\ndef Neg : Op<X, \"neg\">;\n"),
        ("bin/x-opt", "#!/bin/sh\ncat >/dev/null\n"),
        ("bin/llvm-tblgen", "#!/bin/sh\necho >>\"$0.runs\"\ncat \"$0.json\"\n"),
        ("bin/llvm-tblgen.json", records),
    ]);
    for tool in ["bin/x-opt", "bin/llvm-tblgen"] {
        folder.make_executable(tool);
    }
    let mut client = Client::spawn(binary().env("MLIR_LENS_TOOLCHAIN", folder.file("bin/x-opt")).arg("lsp"));
    let completion = json!({ "completionItem": { "snippetSupport": true } });
    client.initialize(json!({ "capabilities": { "textDocument": { "completion": completion } } }));
    client.open(&folder.uri("a.mlir"), "func.func @f(%a: f32) {\n  x.neg(%a) : f32\n  x.n\n}\n");
    (folder, client)
}

fn ask(folder: &TestDirectory, client: &mut Client, method: &str, at: (usize, usize)) -> Value {
    client.request(method, json!({ "textDocument": { "uri": folder.uri("a.mlir") }, "position": position(at) }))
}

fn docs(folder: &TestDirectory, client: &mut Client) -> String {
    client.hover(&folder.uri("a.mlir"), (1, 4))["contents"]["value"].as_str().unwrap().into()
}

#[test]
fn an_op_has_docs_a_snippet_and_a_definition() {
    let (folder, mut client) = start(&records("\n    Flips the sign.\n  "));
    let docs = docs(&folder, &mut client);
    assert!(docs.starts_with("`x.neg`: Negates\n\nOperands\n\n- `input`: 32-bit float\n\nFlips the sign."), "{docs}");
    let list = ask(&folder, &mut client, "textDocument/completion", (2, 5));
    assert_eq!(list["items"][0]["textEdit"]["newText"], "x.neg(%${1:input}) : ${2:type}");
    let place = ask(&folder, &mut client, "textDocument/definition", (1, 4));
    assert!(place["uri"].as_str().unwrap().ends_with("/X.td") && place["range"]["start"]["line"] == 1, "{place}");
}

#[test]
fn a_description_loads_and_runs_nothing() {
    let description =
        "<img src=a> ![b](http://c/d) [e](command:f) \\![g](https://h/i) [j][k] <vscode:l>\n\n[k]: file:m";
    let (folder, mut client) = start(&records(description));
    let docs = docs(&folder, &mut client);
    assert!(docs.contains(r"\<img src=a\> b e ! [g](https://h/i) j vscode:l"), "{docs}");
}

#[test]
fn a_failure_is_kept_until_a_file_changes() {
    let (folder, mut client) = start("error");
    let runs = || fs::read(folder.file("bin/llvm-tblgen.runs")).unwrap().len();
    for _ in 0..2 {
        assert!(docs(&folder, &mut client).contains("an op of the `x` dialect"));
    }
    assert_eq!(runs(), 1);
    folder.write("bin/llvm-tblgen.json", records(""));
    File::options().write(true).open(folder.file("X.td")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(docs(&folder, &mut client).contains("Negates"));
    assert_eq!(runs(), 2);
}

#[test]
fn a_rejected_file_is_reported_by_the_server_and_by_doctor() {
    let (folder, mut client) = start("error");
    docs(&folder, &mut client);
    let shown = client.receive(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().contains("X.td: it printed no JSON"), "{shown}");
    let mut doctor = binary();
    doctor.env("MLIR_LENS_TOOLCHAIN", folder.file("bin/x-opt")).arg("doctor").arg(folder.file("X.td"));
    let report = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
    assert!(report.contains("X.td: it printed no JSON"), "{report}");
}
