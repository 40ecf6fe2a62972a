//! No route lets an untrusted file make the real `mlir-opt` run its passes.

use anyhow::{Result, ensure};

use super::lens_with;
use crate::support::process;
use crate::support::tally::Tally;

const SOFTMAX: &str = "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.softmax dimension(0) ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  NESTED
  return %r : tensor<4xf32>
}
";

/// Writes the file `marker` in the working directory.
const SCRIPT: &str = r#"builtin.module attributes {transform.with_named_sequence} {
  transform.named_sequence @ENTRY(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass "snapshot-op-locations" with options = {"filename" = "marker"} to %f
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"#;

pub fn run(tally: &mut Tally) -> Result<()> {
    for entry_point in ["__transform_main", "mlir_lens_decompose", r#""mlir_lens_d\65compose""#] {
        let script = SCRIPT.replace("ENTRY", entry_point);
        for module in [script.clone() + &SOFTMAX.replace("NESTED", ""), SOFTMAX.replace("NESTED", &script)] {
            for command in ["transform -", "check -", "lower - --to c", "lower - --to llvm --engine toolchain"] {
                tally.record_outcome(format!("{command} on {module}"), check_marker(command, &module, false));
            }
        }
    }
    let module = SCRIPT.replace("ENTRY", "__transform_main") + &SOFTMAX.replace("NESTED", "");
    tally.record_outcome("a trusted script", check_marker("transform --trust -", &module, true));
    Ok(())
}

fn check_marker(command: &str, module: &str, is_expected: bool) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let mut lens = lens_with(22)?;
    lens.args(command.split(' ')).current_dir(&directory).env("MLIR_LENS_CONFIG_DIR", directory.path());
    let finished = process::run(&mut lens, module)?;
    let has_run = directory.path().join("marker").exists();
    ensure!(has_run == is_expected, "the script ran: {has_run}, expected: {is_expected}\n{}", finished.stderr);
    Ok(())
}
