use serde_json::json;

use super::{Machine, finish};

#[test]
fn doctor_says_what_was_found_and_why() {
    let machine = Machine::new(&[("mlir-lens.toml", "target = 'c'\n[toolchain]\ntimeout = 2.5")]);
    machine.run("doctor").assert(0, &["bin/mlir-opt (LLVM version 99.1)", "it is on PATH", "2.5 s", "mlir-translate"]);
    finish(machine.command().arg("doctor").env("MLIR_LENS_TOOLCHAIN", "none")).assert(0, &["turned off"]);
    finish(machine.command().arg("doctor").env("MLIR_LENS_TOOLCHAIN", "/nowhere")).assert(2, &["/nowhere"]);
    machine.script("bin/mlir-opt", "echo 'no libLLVM' >&2; exit 127");
    machine.run("doctor").assert(2, &["does not run", "no libLLVM"]);
}

#[test]
fn the_latest_version_wins_and_brings_its_own_translator() {
    let machine = Machine::new(&[]);
    for name in ["opt-9", "opt-100", "translate-9", "translate-100"] {
        machine.tool(&format!("many/mlir-{name}"));
    }
    let outcome = finish(machine.command().arg("doctor").env("MLIR_LENS_TOOLCHAIN", machine.path("many")));
    outcome.assert(0, &["many/mlir-opt-100", "many/mlir-translate-100"]);
}

#[test]
fn the_environment_wins_over_the_editor_and_that_over_the_file() {
    let machine = Machine::new(&[("mlir-lens.toml", "toolchain.path = '../file-opt'")]);
    ["file-opt", "editor-opt", "environment-opt"].into_iter().for_each(|name| machine.tool(name));
    finish(machine.command().args(["doctor", "--trust"]).env("MLIR_LENS_TOOLCHAIN", machine.path("environment-opt")));
    machine.read_bytecode(&mut machine.edit(json!({ "toolchain": { "path": machine.path("editor-opt") } })));
    let log = machine.log();
    assert!(log.contains("environment-opt") && log.contains("editor-opt") && !log.contains("file-opt"), "{log}");
}

#[test]
fn overrides_apply_by_path_and_paths_are_relative_to_their_file() {
    let settings = "[toolchain]\npath = 'tools/all-opt'\nflags = '--load-dialect-plugin=lib/x.so'\n\
        [[override]]\npaths = ['gpu', '**/*.gpu.mlir']\ntarget = 'spirv'\ntoolchain.path = 'tools/gpu-opt'";
    let files = [("mlir-lens.toml", settings), ("gpu/deep/a.mlir", ""), ("cpu/a.mlir", ""), ("cpu/b.gpu.mlir", "")];
    let machine = Machine::new(&files);
    ["work/tools/all-opt", "work/tools/gpu-opt"].into_iter().for_each(|name| machine.tool(name));
    machine.run("trust").assert(0, &["all-opt", "gpu-opt"]);
    for (file, tool) in [("../gpu/deep/a.mlir", "gpu-opt"), ("a.mlir", "all-opt"), ("b.gpu.mlir", "gpu-opt")] {
        let outcome = finish(machine.command().args(["doctor", file]).current_dir(machine.path("work/cpu")));
        outcome.assert(0, &[&format!("work/tools/{tool} (LLVM"), "work/lib/x.so"]);
    }
}

#[test]
fn a_pipeline_is_flags_or_passes() {
    let pipelines = "[pipelines]\na = '--cse --x=\"1 2\"'\nb = 'cse,inline'\nc = 'builtin.module(sccp)'\nd = ['-y']";
    let expected = [r#"["--cse", "--x=1 2"]"#, "=builtin.module(cse,inline)\"", "=builtin.module(sccp)\"", r#"["-y"]"#];
    let machine = Machine::new(&[("mlir-lens.toml", pipelines)]);
    machine.run("lower --to c --pipeline a a.mlir").assert(2, &["needs trust"]);
    machine.run("lower --to c --pipeline e a.mlir").assert(2, &["no pipeline is named 'e'", "a, b, c, d"]);
    machine.run("trust").assert(0, &expected);
}

#[test]
fn wrong_settings_are_explained() {
    for (settings, cause) in [
        ("toolchain.timeout = 0", "above 0"),
        ("toolchain.engine = 'fast'", "fast"),
        ("toolchain.path = 'absent/bin'", "absent/bin"),
        ("pipelines.a = '--x=\"'", "quote"),
        ("paths = ['a']", "[[override]]"),
        ("[[override]]\ntarget = 'c'", "needs `paths`"),
        ("[[override]]\npaths = ['[']", "glob"),
        ("untrusted-workspace = false", "only an editor"),
    ] {
        Machine::new(&[("mlir-lens.toml", settings)]).run("check a.mlir").assert(2, &[cause]);
    }
}

#[test]
fn the_builtin_engine_looks_for_no_tool() {
    let machine = Machine::new(&[("mlir-lens.toml", "toolchain.path = 'absent/bin'"), ("a.mlir", crate::HEAP)]);
    machine.run("lower --to c --engine builtin a.mlir").assert(0, &["first"]);
}

#[test]
fn tools_are_looked_for_only_when_a_file_needs_them() {
    let machine = Machine::new(&[("core.mlir", crate::HEAP)]);
    // A search comes upon this, and says that it lacks trust.
    machine.tool("work/build/bin/toy-opt");
    for command in ["check", "lower --to c", "fix --diff"] {
        let outcome = machine.run(&format!("{command} core.mlir"));
        assert!(outcome.code == 0 && !outcome.text.contains("toy-opt"), "{}", outcome.text);
    }
    machine.run("lower --to c a.mlir").assert(1, &["toy-opt"]);
    machine.run("check a.mlir").assert(0, &["toy-opt"]);
    assert!(machine.log().contains("bin/mlir-opt"));
}

#[test]
fn an_unsupported_run_line_is_reported_with_its_tool() {
    for (command, tool) in
        [("%triton-opt", "%triton-opt"), ("env A=1 iree-opt", "iree-opt"), ("/opt/bin/x-opt", "/opt/bin/x-opt")]
    {
        let machine = Machine::new(&[("a.mlir", &format!("// RUN: {command} %s --cse | FileCheck %s\n"))]);
        for arguments in ["explore a.mlir", "explore a.mlir --run-line 1"] {
            machine.run(arguments).assert(2, &[&format!("cannot run '{tool}'")]);
        }
    }
}
