mod c_linking;
mod c_requirements;
mod c_types;
mod check;
mod files;
mod fix;
mod flags;
mod fmt;
mod formats;
mod installation;
mod limits;
mod llvm;
mod llvm_text;
mod lower;
mod refusal_help;
mod saved_forms;
mod spirv;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::test_directory::TestDirectory;
use crate::{HEAP, ILLEGAL_TYPE, binary};

#[derive(Debug, PartialEq)]
struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn assert_fails(&self, code: i32, cause: &str) {
        assert!(self.code == code && self.stdout.is_empty() && self.stderr.contains(cause), "{self:#?}");
    }
}

fn command(folder: &TestDirectory, arguments: &str) -> Command {
    let mut command = binary();
    command.args(arguments.split(' ')).current_dir(folder.path()).env("NO_COLOR", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn finish(mut command: Command, input: &str) -> Outcome {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}

fn run(folder: &TestDirectory, arguments: &str) -> Outcome {
    finish(command(folder, arguments), "")
}

/// Runs in a folder where `text` is `a.mlir`.
fn run_on(text: &str, arguments: &str) -> Outcome {
    run(&TestDirectory::with(&[("a.mlir", text)]), arguments)
}

#[test]
fn bad_usage_exits_with_2() {
    for (arguments, cause) in [
        ("check", "<PATH>"),
        ("chekc a.mlir", "check"),
        ("check --target java a.mlir", "java"),
        ("check missing.mlir", "missing.mlir"),
        ("lower a.mlir", "--to"),
        ("lower --to c .", "error: ."),
        ("lower --to c a.mlir -o missing/a.c", "missing/a.c"),
    ] {
        run_on(HEAP, arguments).assert_fails(2, cause);
    }
}

#[test]
fn the_version_is_the_packages() {
    assert_eq!(run_on("", "--version").stdout, format!("mlir-lens {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_closed_pipe_changes_nothing_else() {
    for (text, arguments, code) in [(HEAP, "lower --to c -", 0), (ILLEGAL_TYPE, "check --format json -", 1)] {
        let folder = TestDirectory::with(&[]);
        let mut command = command(&folder, arguments);
        command.stdout(std::io::pipe().unwrap().1);
        assert_eq!(finish(command, text), Outcome { code, stdout: String::new(), stderr: String::new() });
    }
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let folder = TestDirectory::with(&[]);
    std::fs::File::create(folder.file("huge.mlir")).unwrap().set_len((384 << 20) + 1).unwrap();
    for arguments in ["check huge.mlir", "lower --to c huge.mlir"] {
        run(&folder, arguments).assert_fails(2, "huge.mlir: the file is larger than the limit of 384 MiB");
    }
}
