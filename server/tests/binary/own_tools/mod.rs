//! Finding, trusting and outliving the user's tools, with scripts that stand in for them.

mod bytecode;
mod discovery;
mod embedded_passes;
mod limits;
mod targets;
mod trust;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mlir_lens_lsp_client::Client;
use serde_json::{Value, json};

use crate::test_directory::TestDirectory;

/// In a dialect that only a toolchain can judge.
const FOREIGN: &str = "func.func @f() {\n  toy.print\n  return\n}\n";
const BYTECODE: &[u8] = b"ML\xefR\x0d\x00\xff";

/// A repository in `work`, beside the user's own `bin`, which is first on PATH and has an `mlir-opt`.
struct Machine(TestDirectory);

struct Outcome {
    code: i32,
    /// Both streams.
    text: String,
}

impl Machine {
    fn new(files: &[(&str, &str)]) -> Self {
        let machine = Self(TestDirectory::with(&[("work/.git/HEAD", ""), ("work/a.mlir", FOREIGN), ("log", "")]));
        machine.0.write("work/a.mlirbc", BYTECODE);
        for (name, text) in files {
            machine.0.write(&format!("work/{name}"), text);
        }
        machine.tool("bin/mlir-opt");
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// A tool that accepts everything.
    fn tool(&self, name: &str) {
        self.script(
            name,
            "[ \"$1\" = --version ] && echo 'LLVM version 99.1' && exit\ncat >/dev/null\necho 'module {}'",
        );
    }

    /// A tool that logs its name and arguments first.
    fn script(&self, name: &str, body: &str) {
        self.0.write(name, format!("#!/bin/sh\necho \"{name} $*\" >>'{}'\n{body}\n", self.path("log").display()));
        self.0.make_executable(name);
    }

    fn log(&self) -> String {
        String::from_utf8_lossy_owned(fs::read(self.path("log")).unwrap())
    }

    fn command(&self) -> Command {
        let mut command = crate::binary();
        let path = format!("{}:{}:bin:/usr/bin:/bin", self.path("work/bin").display(), self.path("bin").display());
        command.current_dir(self.path("work")).env("PATH", path).env("HOME", self.path("home"));
        command.env_remove("MLIR_LENS_TOOLCHAIN").env("MLIR_LENS_CONFIG_DIR", self.path("settings"));
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        finish(self.command().args(arguments.split(' ')))
    }

    /// A session with version 1 of `a.mlir` open.
    fn edit(&self, options: Value) -> Client {
        let mut client = Client::spawn(self.command().arg("lsp"));
        client.initialize(json!({ "rootUri": self.0.uri("work"), "initializationOptions": options }));
        client.open(&self.uri(), &fs::read_to_string(self.path("work/a.mlir")).unwrap());
        client
    }

    fn uri(&self) -> String {
        self.0.uri("work/a.mlir")
    }

    /// The whole response, once the tool in effect has run.
    fn read_bytecode(&self, client: &mut Client) -> Value {
        let id = client.start_request("mlir-lens/bytecode", json!({ "uri": self.0.uri("work/a.mlirbc") }));
        client.response(id)
    }
}

impl Outcome {
    #[track_caller]
    fn assert(&self, code: i32, parts: &[&str]) {
        assert!(self.code == code && parts.iter().all(|part| self.text.contains(part)), "{}: {}", self.code, self.text);
    }
}

fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy_owned([output.stdout, output.stderr].concat());
    Outcome { code: output.status.code().unwrap(), text }
}
