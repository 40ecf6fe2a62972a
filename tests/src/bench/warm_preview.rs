//! A preview by a warm toolchain, beside the command that it reports run from a shell.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mlir_lens_lsp_client::Client;
use serde_json::json;

use super::table::{Sides, print_rows};
use crate::support::process;
use crate::toolchain::lens_with;

const URI: &str = "file:///bench/add.mlir";
const MODULE: &str = "// Only the toolchain lowers `tosa`.
func.func @add(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %sum = tosa.add %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}
";
/// The time between an edit and a look at its preview, in which a spare loads.
const PAUSE: Duration = Duration::from_millis(400);

pub fn measure(runs: u16) -> Result<()> {
    let mut client = Client::spawn(lens_with(22)?.arg("lsp"));
    client.initialize(json!({ "capabilities": {} }));
    client.open(URI, MODULE);
    let params = json!({ "textDocument": { "uri": URI }, "position": { "line": 1, "character": 12 }, "format": "c" });
    let first = client.request("mlir-lens/preview", params.clone());
    let command = first["command"].as_str().with_context(|| format!("no tool made {first}"))?;
    let mut samples = Sides::default();
    for run in 0..u64::from(runs) {
        // A new name each time, so that no earlier result serves.
        let (name, version) = (format!("add{run}"), run + 2);
        let text = MODULE.replace("@add", &format!("@{name}"));
        client.change(URI, version, &[json!({ "text": text })]);
        sleep(PAUSE * 2);
        let start = Instant::now();
        let preview = client.request("mlir-lens/preview", params.clone());
        samples[0].time("preview", start.elapsed());
        ensure!(preview["text"].as_str().is_some_and(|code| code.contains(&name)), "the preview is {preview}");
        sleep(PAUSE);
        let (function, start) = (text.split("\n\n").next().unwrap_or_default(), Instant::now());
        process::output(Command::new("sh").args(["-c", command]), function)?;
        samples[1].time("preview", start.elapsed());
    }
    print_rows("warm toolchain", &samples);
    Ok(())
}
