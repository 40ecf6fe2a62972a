//! Docs, snippets and definitions from real `.td` files: MLIR's own, and those of a project with its own tool.

use std::path::Path;

use anyhow::Result;
use mlir_lens_lsp_client::{Client, position};
use serde_json::{Value, json};

use super::lens_with;
use crate::support::tally::Tally;

/// An op for each way in which MLIR lays out a dialect's files, with the file that defines it.
const STOCK: [(&str, &str); 8] = [
    ("tosa.abs", "TosaOps.td"),
    ("linalg.softmax", "LinalgOps.td"),
    ("linalg.conv_2d", "LinalgNamedStructuredOps.yamlgen.td"),
    ("tosa.apply_scale", "TosaUtilOps.td"),
    ("llvm.intr.sqrt", "LLVMIntrinsicOps.td"),
    ("arm_neon.intr.sdot", "ArmNeon.td"),
    ("pdl.erase", "PDLOps.td"),
    ("emitc.verbatim", "EmitC.td"),
];

const OWN: &str = "func.func @f(%a: i32) {\n  %b = pixel.blend %a over %a : f32\n  return\n}\n";

fn ask(client: &mut Client, method: &str, uri: &str, at: (usize, usize)) -> Value {
    client.request(method, json!({ "textDocument": { "uri": uri }, "position": position(at) }))
}

/// A request gives up on a dialect that takes long to load, as one may on a busy machine.
fn definition(client: &mut Client, uri: &str, at: (usize, usize)) -> Value {
    (0..5).map(|_| ask(client, "textDocument/definition", uri, at)).find(|it| !it.is_null()).unwrap_or_default()
}

pub fn run(tally: &mut Tally) -> Result<()> {
    let mut expect = |name: &str, answer: Value, part: &str| {
        tally.record(name, (!answer.to_string().contains(part)).then(|| format!("no {part} in {answer}")));
    };
    let completion = json!({ "completionItem": { "snippetSupport": true } });
    let capabilities = json!({ "capabilities": { "textDocument": { "completion": completion } } });

    let mut client = Client::spawn(lens_with(22)?.arg("lsp"));
    client.initialize(capabilities.clone());
    let uri = "file:///nowhere/a.mlir";
    client.open(uri, &STOCK.map(|(op, _)| format!("\"{op}\"() : () -> ()\n")).concat());
    for (line, (op, file)) in STOCK.into_iter().enumerate() {
        expect(op, definition(&mut client, uri, (line, 2)), &format!("/{file}"));
    }
    expect("stock docs", client.hover(uri, (0, 2)), "Elementwise abs");

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/own-dialect");
    let mut client = Client::spawn(lens_with(22)?.env_remove("MLIR_LENS_TOOLCHAIN").args(["lsp", "--trust"]));
    client.initialize(capabilities);
    let uri = &format!("file://{}/a.mlir", folder.display());
    client.open(uri, OWN);
    expect("own definition", definition(&mut client, uri, (1, 9)), "/Pixel.td");
    expect("own docs", client.hover(uri, (1, 9)), "Gives `front` where");
    client.receive(|message| message["params"]["diagnostics"].to_string().contains("a blend must be of i32"));
    let draft = &uri.replace("a.mlir", "b.mlir");
    client.open(draft, "pixel.");
    let snippet = "pixel.blend %${1:front} over %${2:back} : ${3:type}";
    expect("own snippet", ask(&mut client, "textDocument/completion", draft, (0, 6)), snippet);
    Ok(())
}
