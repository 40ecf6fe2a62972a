//! Verification by a toolchain, with scripts that stand in for one.

use std::fs;
use std::process::Command;

use mlir_lens_lsp_client::{Client, replace};
use serde_json::{Value, json};

use crate::test_directory::TestDirectory;
use crate::{HEAP, ILLEGAL_TYPE, binary};

/// Reports the first fault of each split, as `mlir-opt` does, and logs what it is given.
const TOY: &str = r#"input=$(cat)
[ -n "$input" ] || exit 0
printf 'RUN\n%s\n' "$input" >> "$0.log"
case "$input" in *toy.crash*) kill -SEGV $$;; esac
printf '%s\n' "$input" | awk '
  /^\/\/ -----/ { stopped = 0 }
  stopped { next }
  /toy.bad/ { print "<stdin>:" NR ":3: error: it is bad\n<stdin>:" NR - 1 ":1: note: in here"; stopped = failed = 1 }
  /other\.op/ { print "<stdin>:" NR ":3: error: Dialect `other\047 not found for custom op"; stopped = failed = 1 }
  END { exit failed }' >&2"#;

struct Project(TestDirectory);

impl Project {
    fn new(script: &str) -> Self {
        let folder = TestDirectory::with(&[("toy-opt", &format!("#!/bin/sh\n{script}\n")), ("toy-opt.log", "")]);
        folder.make_executable("toy-opt");
        Self(folder)
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = binary();
        command.arg(verb).current_dir(self.0.path()).env("MLIR_LENS_TOOLCHAIN", self.0.file("toy-opt"));
        command
    }

    fn check(&self, text: &str) -> Vec<Value> {
        self.0.write("a.mlir", text);
        let output = self.command("check").args(["--format", "json", "."]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The line and the code of each diagnostic.
    fn summary(&self, text: &str) -> Vec<String> {
        self.check(text).iter().map(|it| format!("{} {}", it["line"], it["code"].as_str().unwrap())).collect()
    }

    fn runs(&self) -> Vec<String> {
        fs::read_to_string(self.0.file("toy-opt.log")).unwrap().split("RUN\n").skip(1).map(String::from).collect()
    }
}

/// Four lines for each op, which is on the second.
fn functions(ops: &[&str]) -> String {
    ops.iter().enumerate().map(|(at, op)| format!("func.func @f{at}() {{\n  {op}\n  return\n}}\n")).collect()
}

#[test]
fn one_error_hides_no_other_and_a_missing_dialect_is_one_hint() {
    let project = Project::new(TOY);
    let mut ops = vec!["toy.bad", "other.op", "other.op", "toy.bad", "toy.bad // expected-error {{is bad}}"];
    ops.extend(["toy.good"; 200]);
    assert_eq!(project.summary(&functions(&ops)), ["2 toolchain", "6 toolchain-dialect", "14 toolchain"]);
    assert_eq!(project.runs().len(), 2);
}

#[test]
fn a_large_file_is_cleared_in_groups() {
    let (project, mut ops) = (Project::new(TOY), vec!["toy.good"; 1000]);
    (ops[0], ops[999]) = ("toy.bad", "toy.bad");
    assert_eq!(project.summary(&functions(&ops)), ["2 toolchain", "3998 toolchain"]);
    let runs = project.runs();
    assert!(runs.len() == 3 && runs[2].matches("func.func").count() < 200);
}

#[test]
fn a_broken_callee_does_not_hide_the_errors_of_its_caller() {
    let text = functions(&["toy.bad", "call @f0() : () -> ()\n  toy.bad"]);
    assert_eq!(Project::new(TOY).summary(&text), ["2 toolchain", "7 toolchain"]);
}

#[test]
fn check_skips_what_it_knows_and_batches_the_rest() {
    let project = Project::new(TOY);
    assert!(project.check(HEAP).is_empty() && project.runs().is_empty());
    (0..9).for_each(|at| project.0.write(&format!("{at}.mlir"), functions(&[&format!("toy.good{at}")])));
    assert!(project.check(HEAP).is_empty());
    assert_eq!(project.runs().len(), 1);
}

#[test]
fn only_a_clean_exit_withdraws_our_errors() {
    assert!(Project::new(TOY).check(ILLEGAL_TYPE).is_empty());
    for script in ["exit 1", "echo 'error: no' >&2", "kill -ABRT $$"] {
        assert_eq!(Project::new(script).summary(ILLEGAL_TYPE), ["1 toolchain-failed", "2 emitc-type"], "{script}");
    }
    let same_fault = Project::new("echo '<stdin>:2:8: error: no' >&2");
    assert_eq!(same_fault.summary(ILLEGAL_TYPE), ["2 emitc-type"]);
}

#[test]
fn a_withdrawn_error_does_not_pass_for_reaching_a_target() {
    let project = Project::new(TOY);
    project.0.write("mlir-lens.toml", "target = \"c\"");
    let found = project.check(ILLEGAL_TYPE);
    assert_eq!((found.len(), &found[0]["severity"], &found[0]["code"]), (1, &json!("warning"), &json!("no-lowering")));
}

#[test]
fn a_crash_is_one_diagnostic_on_its_function() {
    let (project, text) = (Project::new(TOY), functions(&["toy.bad", "toy.good", "toy.crash", "toy.crash"]));
    assert_eq!(project.summary(&text), ["2 toolchain", "9 toolchain-failed"]);
    let message = project.check(&text)[1]["message"].to_string();
    assert!(message.contains("crashed") && message.contains("toy-opt --allow-unregistered-dialect"), "{message}");
}

#[test]
fn an_edit_sends_its_function_and_leaves_the_findings_in_others() {
    let project = Project::new(TOY);
    let (mut client, uri) = (Client::spawn(&mut project.command("lsp")), project.0.uri("a.mlir"));
    client.initialize(json!({ "capabilities": {} }));
    client.open(&uri, &(functions(&["toy.good", "toy.bad"]) + ILLEGAL_TYPE));
    let lines = |found: &[Value]| Vec::from_iter(found.iter().map(|it| it["range"]["start"]["line"].as_u64().unwrap()));
    assert_eq!(lines(&client.diagnostics(&uri, 1)), [9]);
    let verified = client.diagnostics(&uri, 1);
    assert_eq!(lines(&verified), [5]);
    assert_eq!(verified[0]["range"]["end"]["character"], 9);
    assert_eq!(verified[0]["relatedInformation"][0]["message"], "in here");

    client.change(&uri, 2, &[replace((1, 0), (1, 0), "  toy.bad\n")]);
    assert_eq!(lines(&client.diagnostics(&uri, 2)), [6]);
    assert_eq!(lines(&client.diagnostics(&uri, 2)), [1, 6]);
    let runs = project.runs();
    assert!(runs.len() == 3 && runs[2].contains("@f0") && !runs[2].contains("@f1"), "{runs:?}");
}
