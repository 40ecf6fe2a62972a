//! The pipeline explorer, with a stand-in `*-opt` that replays a log.

use std::fs;

use expect_test::expect;
use mlir_lens_lsp_client::{Client, position};
use serde_json::{Value, json};

use crate::binary;
use crate::test_directory::TestDirectory;

const SOURCE: &str = "// RUN: mlir-opt %s --fold \\\n// RUN:   --lower | FileCheck %s
func.func @f() {
  x.dead
  return
}
// RUN: mlir-opt %s --load-pass-plugin=p.so
";

const LOG: &str = "// -----// IR Dump Before Fold (fold) ('func.func' operation: @f) //----- //
func.func @f() {
  x.dead
  return
}

// -----// IR Dump After Fold (fold) ('func.func' operation: @f) //----- //
func.func @f() {
  return
}

// -----// IR Dump Before Lower (lower) ('builtin.module' operation) //----- //
func.func @f() {
  return
}

";

const REFUSAL: &str = "<stdin>:3:1: error: no lowering
// -----// IR Dump After Lower Failed (lower) ('builtin.module' operation) //----- //
func.func @f() {
  return
}
";

/// With a tool that writes [`LOG`] and `more`, and then does `ending`.
fn workspace(more: &str, ending: &str) -> TestDirectory {
    let tool = format!("#!/bin/sh\ncat >/dev/null\ncase \"$*\" in *after-all*) cat \"$0.log\" >&2; {ending};; esac\n");
    let log = [LOG, more].concat();
    let folder = TestDirectory::with(&[("a.mlir", SOURCE), ("x-opt", &tool), ("x-opt.log", &log)]);
    folder.make_executable("x-opt");
    folder
}

fn explore(folder: &TestDirectory, arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = binary();
    command.env("MLIR_LENS_TOOLCHAIN", folder.file("x-opt")).current_dir(folder.path());
    let output = command.args(["explore", "a.mlir"]).args(arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), text.replace(folder.path().to_str().unwrap(), ""))
}

#[test]
fn each_pass_is_a_diff_and_an_error_fails_whatever_the_status() {
    let (code, text) = explore(&workspace(REFUSAL, "exit 0"), &["--trust", "--run-line", "2", "--function", "f"]);
    assert_eq!(code, Some(1));
    expect![[r"
        # 0. input: 3 ops

        # 1. fold on @f: 3 → 2 ops (x.dead -1)
        @@ -1,4 +1,3 @@
         func.func @f() {
        -  x.dead
           return
         }

        # 2. lower: no change
        # Fails at line 3: no lowering
    "]]
    .assert_eq(text.split_once("/x-opt --fold --lower\n\n").unwrap_or(("", &text)).1);
}

#[test]
fn a_crash_is_blamed_on_the_pass_that_was_running() {
    let (code, text) = explore(&workspace("", "kill -SEGV $$"), &["--trust"]);
    assert!(code == Some(1) && text.contains("# 2. lower: no change\n# Fails: x-opt crashed"), "{text}");
}

#[test]
fn run_lines_and_their_plugins_need_trust() {
    let folder = workspace("", "touch \"$0.ran\"");
    for (line, cause) in [("1", "passes on its RUN: lines"), ("7", "load-pass-plugin"), ("3", "no RUN: line")] {
        let (code, text) = explore(&folder, &["--run-line", line]);
        assert!(code == Some(2) && text.lines().last().unwrap().contains(cause), "{text}");
    }
    assert!(!folder.file("x-opt.ran").exists());
}

#[test]
fn a_lens_opens_the_diffs_and_a_request_gives_the_stages() {
    let folder = workspace(REFUSAL, "exit 1");
    let mut client = Client::spawn(binary().env("MLIR_LENS_TOOLCHAIN", folder.file("x-opt")).args(["lsp", "--trust"]));
    client.initialize(json!({ "capabilities": { "window": { "showDocument": { "support": true } } } }));
    client.open(&folder.uri("a.mlir"), SOURCE);
    let lenses = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": folder.uri("a.mlir") } }));
    let is_ours = |lens: &&Value| lens["command"]["command"] == "mlir-lens.showPasses";
    let command = &lenses.as_array().unwrap().iter().find(is_ours).unwrap()["command"];

    let mut params = command["arguments"][0].clone();
    params["position"] = position((3, 3));
    let stages = client.request("mlir-lens/explore", params)["runs"][0]["stages"].take();
    assert_eq!(stages[1]["opCounts"], json!({ "func.func": 1, "func.return": 1 }));
    assert_eq!(stages[2]["failure"], json!({ "message": "no lowering", "position": position((2, 0)) }));

    client.start_request("workspace/executeCommand", command.clone());
    let shown = client.wait_for("window/showDocument").to_string();
    let path = shown.split_once("file://").unwrap().1.split('"').next().unwrap();
    assert!(fs::read_to_string(path).unwrap().contains("\n-  x.dead\n"));
}

#[test]
fn the_tool_sees_no_expectations() {
    let folder = workspace("", "exit 0");
    folder.write("x-opt", "#!/bin/sh\n! grep expected-error >&2\n");
    folder.write("a.mlir", SOURCE.replace("x.dead", "x.dead // expected-error {{dead}}"));
    let (code, text) = explore(&folder, &["--trust"]);
    assert_eq!(code, Some(0), "{text}");
}
