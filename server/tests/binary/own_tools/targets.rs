//! With a toolchain, a target's errors are on the ops that block the lowering.

use serde_json::Value;

use super::Machine;

const TENSOR_FUNCTION: &str = "func.func @add(%a: tensor<4xf32>) -> tensor<4xf32> {
  %r = tosa.add %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
";
const FOREIGN_FUNCTION: &str = "func.func @show(%x: f32) {\n  my.op\n  return\n}\n";

fn create_machine(text: &str) -> Machine {
    Machine::new(&[("mlir-lens.toml", "target = \"c\""), ("a.mlir", text)])
}

#[test]
fn check_fix_and_the_editor_report_only_the_blocking_op() {
    let machine = create_machine(&[TENSOR_FUNCTION, FOREIGN_FUNCTION].concat());
    machine.run("check a.mlir").assert(1, &["a.mlir:6:3", "1 error and"]);
    let fixed = machine.run("fix a.mlir");
    fixed.assert(1, &["a.mlir:6:3"]);
    assert_eq!(fixed.text.matches("error[").count(), 1, "{}", fixed.text);

    let mut client = machine.edit(Value::Null);
    // The diagnostics are published again once the toolchain is found.
    let diagnostics = loop {
        let diagnostics = client.diagnostics(&machine.uri(), 1);
        if diagnostics.len() <= 1 {
            break diagnostics;
        }
    };
    assert_eq!(Vec::from_iter(diagnostics.iter().map(|found| &found["range"]["start"]["line"])), [5]);
}

#[test]
fn check_reports_a_failure_of_the_toolchain_to_lower_tensors() {
    let machine = create_machine(TENSOR_FUNCTION);
    machine.script("bin/mlir-opt", "cat >/dev/null\necho '<stdin>:2:8: error: not bufferizable' >&2\nexit 1");
    machine.run("check a.mlir").assert(1, &["not bufferizable", "a.mlir:2:8", "1 error and"]);
}

#[test]
fn check_runs_no_tool_for_a_refusal_in_core_code() {
    let machine = create_machine("func.func private @odd(i128)\n");
    machine.run("check a.mlir").assert(1, &["1 error and"]);
    assert_eq!(machine.log(), "");
}
