//! What `check` makes of real tools' verdicts.

use anyhow::Result;
use serde_json::Value;

use super::lens_with;
use crate::support::process;
use crate::support::tally::Tally;

const WRONG_SHAPE: &str = r#"func.func @product(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>, %c: tensor<2x5xf32>) {
  "toy.unregistered"() : () -> ()
  %r = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<4x5xf32>) outs(%c : tensor<2x5xf32>) -> tensor<2x5xf32> loc("a.py":9:9)
  return
}
"#;

const EMITC_19: &str = r#"func.func @old(%v: i32) -> i32 {
  %0 = "emitc.variable"() <{value = 0 : i32}> : () -> i32
  emitc.assign %v : i32 to %0 : i32
  return %0 : i32
}
"#;

const EMITC_22: &str = r#"func.func @new() {
  %0 = "emitc.variable"() <{value = 0 : i32}> : () -> !emitc.lvalue<i32>
  return
}
"#;

const LINALG_22: &str = "func.func @fill(%out: memref<4xf32>, %value: f32) {
  linalg.map outs(%out : memref<4xf32>) (%old: f32) { linalg.yield %value : f32 }
  return
}
";

const NEAR_MARKER: &str = "func.func @f(%a: !toy.t) {\n  // ----\n  return\n}\n";
const OTHER_DIALECT: &str = "func.func @other() {\n  toy.op\n  return\n}\n";
const OTHER_ELEMENT: &str = "!t = !toy.t\nfunc.func private @other(memref<3x!t>)\n";
const TWO_SPELLINGS: &str = r#"func.func @f(%x: tensor<?xf32, #my.bounds<3>>) {
  "my.use"(%x) : (tensor<?xf32, #my.ext<bounds = [3]>>) -> ()
  return
}
"#;
const TWO_SHAPES: &str = r#"func.func @f(%x: tensor<?xf32, #my.bounds<3>>) {
  "my.use"(%x) : (tensor<4xf32, #my.bounds<3>>) -> ()
  return
}
"#;
const OTHER_OP: &str = "func.func @later() {\n  linalg.later\n  return\n}\n";
const EXPECTS_OF_A_PASS: &str = "// expected-error @+1 {{from a pass}}\nfunc.func private @f(!toy.t)\n";

/// The release, the parts of the file, and the line and severity of each diagnostic.
const CASES: &[(u32, &[&str], &[&str])] = &[
    (22, &[WRONG_SHAPE], &["3 error"]),
    (22, &[OTHER_DIALECT, OTHER_OP, WRONG_SHAPE], &["2 hint", "11 error"]),
    (19, &[OTHER_DIALECT, OTHER_OP, WRONG_SHAPE], &["2 hint", "11 error"]),
    (22, &[OTHER_ELEMENT], &["2 hint"]),
    (22, &[OTHER_OP], &["2 hint"]),
    (22, &[TWO_SPELLINGS], &[]),
    (22, &[TWO_SHAPES], &["2 error"]),
    (22, &[NEAR_MARKER], &[]),
    (19, &[LINALG_22], &[]),
    (22, &[EXPECTS_OF_A_PASS], &[]),
    (22, &[EMITC_19], &["2 hint", "3 hint"]),
    (19, &[EMITC_19], &[]),
    (19, &[EMITC_19, EMITC_22], &[]),
];

pub fn run(tally: &mut Tally) -> Result<()> {
    for (release, parts, expected) in CASES {
        let finished = process::run(lens_with(*release)?.args(["check", "--format", "json", "-"]), &parts.concat())?;
        let found: Vec<Value> = finished.stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let found = found.iter().map(|it| format!("{} {}", it["line"], it["severity"].as_str().unwrap_or_default()));
        let is_right = found.eq(expected.iter().copied()) && finished.stderr.is_empty();
        let name = format!("MLIR {release} on {}", parts.concat());
        tally.record(name, (!is_right).then(|| finished.stdout.clone() + &finished.stderr));
    }
    Ok(())
}
