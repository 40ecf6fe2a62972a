//! Previews and pipelines, with a script in the place of `mlir-opt`.

use std::fs;
use std::time::Duration;

use mlir_lens_lsp_client::{Client, range};
use serde_json::{Value, json};

use crate::test_directory::TestDirectory;
use crate::{HEAP, binary};

const SOURCE: &str = "func.func @f(%value: i32) -> i32 {
  %twice = tosa.doubled %value : i32
  return %twice : i32
}
";

const LOWERS: &str = r#"cat <<'END'
module {
  func.func @f(%arg0: i32 loc("<stdin>":1:14)) -> i32 {
    %0 = arith.addi %arg0, %arg0 : i32 loc("<stdin>":2:12)
    return %0 : i32 loc("<stdin>":3:3)
  } loc("<stdin>":1:1)
} loc("<stdin>":0:0)
END"#;

struct Session {
    client: Client,
    folder: TestDirectory,
}

impl Session {
    /// The tool notes each run that asks for locations, as only those for previews do, and then runs `script`.
    fn new(text: &str, script: &str) -> Self {
        let folder = TestDirectory::with(&[("mlir-lens.toml", "[pipelines]\nmine = \"--mine\"\n"), ("runs", "")]);
        let (tool, runs) = (folder.file("my-opt"), folder.file("runs"));
        let start = "case \"$*\" in *debuginfo*) ;; *) cat >/dev/null; exit;; esac\ngrep -q func || exit";
        folder.write("my-opt", format!("#!/bin/sh\n{start}\necho $$ >>'{}'\n{script}\n", runs.display()));
        folder.make_executable("my-opt");
        let mut client = Client::spawn(binary().args(["lsp", "--trust"]).env("MLIR_LENS_TOOLCHAIN", tool));
        client.initialize(json!({ "capabilities": {} }));
        client.open(&folder.uri("a.mlir"), text);
        Session { client, folder }
    }

    fn place(&self) -> Value {
        let document = json!({ "uri": self.folder.uri("a.mlir") });
        json!({ "textDocument": document, "position": { "line": 0, "character": 11 } })
    }

    fn preview(&mut self) -> Value {
        self.client.request("mlir-lens/preview", self.place())
    }

    fn lens_title(&mut self) -> String {
        let lenses = self.client.request("textDocument/codeLens", self.place());
        self.client.request("codeLens/resolve", lenses[0].clone())["command"]["title"].as_str().unwrap().into()
    }

    fn runs(&self) -> usize {
        fs::read_to_string(self.folder.file("runs")).unwrap().lines().count()
    }
}

#[test]
fn the_built_in_engine_finishes_what_one_run_of_the_toolchain_made() {
    let mut session = Session::new(SOURCE, LOWERS);
    assert!(session.lens_title().starts_with("C by toolchain"));
    assert_eq!(session.runs(), 0);
    let preview = session.preview();
    assert_eq!(preview["engine"], "toolchain+builtin");
    assert!(preview["text"].as_str().unwrap().contains("int32_t f(int32_t value)"), "{preview}");
    assert!(preview["sourceMap"].as_array().unwrap().iter().any(|link| link["source"] == range((1, 2), (1, 36))));
    let hover = session.client.request("textDocument/hover", session.place());
    assert!(hover.to_string().contains("(toolchain, then built-in engine)"), "{hover}");
    assert!(session.lens_title().starts_with("C ✓"));
    assert_eq!(session.runs(), 1);
}

#[test]
fn a_core_function_runs_no_tool() {
    let mut session = Session::new(HEAP, LOWERS);
    assert_eq!((&session.preview()["engine"], session.runs()), (&json!("builtin"), 0));
}

#[test]
fn an_error_is_blamed_on_the_source_op_even_if_the_tool_exits_with_0() {
    let preview = Session::new(SOURCE, "echo '<stdin>:2:12: error: no' >&2").preview();
    assert_eq!(preview["blockers"], json!([{ "range": range((1, 11), (1, 23)), "message": "my-opt: no" }]));
}

#[test]
fn an_edit_stops_a_preview_that_waits_for_the_tool() {
    let mut session = Session::new(SOURCE, "sleep 60");
    let id = session.client.start_request("mlir-lens/preview", session.place());
    assert!((0..2000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        session.runs() == 1
    }));
    session.client.change(&session.folder.uri("a.mlir"), 2, &[json!({ "text": HEAP })]);
    assert_eq!(session.client.response(id)["error"]["code"], -32801);
}

#[test]
fn a_named_pipeline_runs_only_when_its_action_is_chosen() {
    let mut session = Session::new(SOURCE, LOWERS);
    let mut params = session.place();
    (params["range"], params["context"]) = (range((0, 11), (0, 11)), json!({ "diagnostics": [] }));
    let actions = session.client.request("textDocument/codeAction", params);
    let action = actions.as_array().unwrap().iter().find(|it| it["title"] == "Apply the pipeline 'mine' to @f");
    assert_eq!(session.runs(), 0);
    session.client.start_request("workspace/executeCommand", action.unwrap().clone());
    let edits = &session.client.wait_for("workspace/applyEdit")["edit"]["changes"][session.folder.uri("a.mlir")];
    let text = "func.func @f(%value: i32) -> i32 {\n  %0 = arith.addi %value, %value : i32\n  return %0 : i32\n}";
    assert_eq!(edits, &json!([{ "range": range((0, 0), (3, 1)), "newText": text }]));
}

#[test]
fn the_hover_of_a_script_that_we_refuse_shows_what_the_toolchain_makes_of_it() {
    let script = "transform.sequence failures(propagate) {\n^bb0(%root: !transform.any_op):\n  \
        transform.apply_cse to %root : !transform.any_op\n}\n";
    let mut session = Session::new(&format!("{script}{HEAP}"), LOWERS);
    let hover = session.client.request("textDocument/hover", session.place()).to_string();
    assert!(hover.contains("after the script (toolchain)") && hover.contains("arith.addi"), "{hover}");
}
