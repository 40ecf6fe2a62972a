//! Passes that a file specifies reach a tool only with trust, and only the tool that the file names.

use std::fs;

use serde_json::{Value, json};

use super::{FOREIGN, Machine};

const SCRIPT: &str = "transform.sequence failures(propagate) {
^bb0(%root: !transform.any_op):
  transform.apply_cse to %root : !transform.any_op
}
";
const REPRODUCER: &str = "{-# external_resources: { mlir_reproducer: { pipeline: \"any(cse)\" } } #-}\n";
const NEEDS_TRUST: &str = "not trusted to run";

/// Its `mlir-opt` appends its input to the log.
fn create_machine(text: &str) -> Machine {
    let machine = Machine::new(&[("a.mlir", text)]);
    machine.script("bin/mlir-opt", &format!("cat >>'{}'\necho 'module {{}}'", machine.path("log").display()));
    machine
}

#[test]
fn a_transform_script_goes_to_the_tool_only_with_trust() {
    let machine = create_machine(&format!("{SCRIPT}{FOREIGN}"));
    machine.run("transform a.mlir").assert(1, &[NEEDS_TRUST]);
    machine.run("transform --engine toolchain a.mlir").assert(1, &[NEEDS_TRUST]);
    let mut client = machine.edit(Value::Null);
    machine.read_bytecode(&mut client);
    assert!(client.hover(&machine.uri(), (0, 12)).to_string().contains(NEEDS_TRUST));
    assert!(client.wait_for("window/showMessageRequest").to_string().contains("transform scripts"));
    drop(client);
    assert!(!machine.log().contains("--transform-interpreter"));

    machine.run("trust").assert(0, &["transform scripts"]);
    machine.run("transform a.mlir").assert(0, &["module"]);
    assert!(machine.log().contains("--transform-interpreter"));
}

#[test]
fn the_users_own_flags_and_pipelines_receive_no_untrusted_script_or_reproducer() {
    let escaped_script = "\"\\74ransform\\2Eapply_cse\"() : () -> ()\n";
    for embedded in [SCRIPT, escaped_script, REPRODUCER] {
        for toolchain in [json!({ "flags": "--own", "engine": "toolchain" }), json!({ "pipeline": "own" })] {
            let machine = create_machine(&format!("{FOREIGN}{embedded}"));
            let mut client = machine.edit(json!({ "toolchain": toolchain, "pipelines": { "own": "--own" } }));
            machine.read_bytecode(&mut client);
            let params = json!({ "textDocument": { "uri": machine.uri() }, "pipeline": "own" });
            let id = client.start_request("mlir-lens/explore", params);
            let response = client.response(id);
            assert!(response.to_string().contains(NEEDS_TRUST), "{response}");
            assert!(!machine.log().contains("mlir_reproducer"));
            assert!(toolchain["flags"].is_null() || !machine.log().contains("apply_cse"));
        }
    }
}

#[test]
fn an_untrusted_reproducer_is_verified_without_its_pipeline() {
    let machine = create_machine(&format!("{FOREIGN}{REPRODUCER}"));
    machine.run("check a.mlir").assert(0, &[]);
    assert!(machine.log().contains("toy.print") && !machine.log().contains("mlir_reproducer"));
}

#[test]
fn a_run_line_runs_the_tool_that_it_names_or_none() {
    let machine = create_machine(&format!("// RUN: mlir-opt %s --first\n// RUN: triton-opt %s --second\n{FOREIGN}"));
    machine.run("explore --trust --run-line 2 a.mlir").assert(2, &["needs triton-opt, which was not found"]);
    machine.run("trust").assert(0, &[]);
    machine.tool("bin/triton-opt");
    machine.run("explore --run-line 2 a.mlir").assert(2, &[NEEDS_TRUST, "triton-opt"]);
    assert_eq!(machine.log(), "");

    machine.run("trust").assert(0, &["triton-opt"]);
    machine.run("explore --run-line 2 a.mlir").assert(0, &[]);
    assert!(machine.log().starts_with("bin/triton-opt --second"), "{}", machine.log());

    fs::remove_file(machine.path("bin/triton-opt")).unwrap();
    machine.0.write("work/a.mlir", format!("// RUN: triton-opt %s --third\n{FOREIGN}"));
    machine.run("explore a.mlir").assert(2, &["needs triton-opt"]);
    assert!(!machine.log().contains("--third"));
}

#[test]
fn the_toolchain_engine_refuses_a_setting_that_it_cannot_apply() {
    let machine = Machine::new(&[("mlir-lens.toml", "llvm.bare-ptr = true"), ("a.mlir", crate::HEAP)]);
    machine.run("lower --to llvm --engine toolchain a.mlir").assert(1, &["cannot apply the option llvm.bare-ptr"]);
}

#[test]
fn the_auto_engine_does_not_hand_a_narrow_index_to_the_stock_pipeline() {
    let function = "func.func @f(%m: memref<4xindex>) {\n  %v = vector.type_cast %m : memref<4xindex> to memref<vector<4xindex>>\n  return\n}\n";
    let machine =
        create_machine(&format!("module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32>}} {{\n{function}}}\n"));
    machine.run("lower --to llvm a.mlir").assert(1, &["'vector.type_cast' cannot be lowered"]);
    assert_eq!(machine.log(), "");
}
