//! The server's memory stays level through many edits, and many files that are opened and closed. A large file
//! fits under a cap, and its memory is given back.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use mlir_lens_lsp_client::{Client, position, range, replace};
use serde_json::json;

use crate::support::tally::Tally;
use crate::support::{memory, tools};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1000..))]
    edits: u64,
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(100..))]
    files: u64,
}

const FUNCTIONS: usize = 10;
const FUNCTION_LINES: usize = 20;
/// The allocator keeps some of what is freed, and more on one run than on the next.
const SLACK_KIBIBYTES: u64 = 3 << 10;

/// Its names and types are its own, so that a table that only grows would show.
fn text(number: u64) -> String {
    let function = |at: usize| {
        let sums = (4..FUNCTION_LINES).map(|line| format!("  %v{number}_{line} = arith.addi %a, %a : i32\n"));
        let head = format!("func.func @f{number}_{at}(%a: i32, %m: memref<{number}xi32>) -> i32 {{");
        format!("{head}\n{}{}  return %a : i32\n}}\n", edited_line(number), sums.collect::<String>())
    };
    (0..FUNCTIONS).map(function).collect()
}

/// Some are broken, as while they are typed.
fn edited_line(number: u64) -> String {
    match number % 7 {
        0 => format!("  %c{number} = d{number}.op memref<{number}x\n"),
        _ => format!("  %c{number} = arith.constant {{k{number} = \"s{number}\"}} {number} : i32\n"),
    }
}

fn ask_as_an_editor_does(client: &mut Client, uri: &str) {
    let params = json!({
        "textDocument": { "uri": uri },
        "position": position((0, 12)),
        "range": range((2, 0), (FUNCTION_LINES, 0)),
        "context": { "diagnostics": [], "triggerKind": 1 },
    });
    for method in
        ["hover", "completion", "codeAction", "codeLens", "inlayHint", "documentSymbol", "semanticTokens/full"]
    {
        client.request(&format!("textDocument/{method}"), params.clone());
    }
    client.request("mlir-lens/preview", params);
}

fn edit(client: &mut Client, number: u64) {
    const URI: &str = "file:///endurance/edited.mlir";
    let line = 1 + FUNCTION_LINES * (number as usize % FUNCTIONS);
    match number {
        1 => client.open(URI, &text(number)),
        _ => client.change(URI, number, &[replace((line, 0), (line + 1, 0), &edited_line(number))]),
    }
    client.diagnostics(URI, number);
    if number.is_multiple_of(101) {
        ask_as_an_editor_does(client, URI);
    }
}

fn visit(client: &mut Client, number: u64) {
    let uri = format!("file:///endurance/{number}/visited.mlir");
    client.open(&uri, &text(number));
    client.diagnostics(&uri, 1);
    ask_as_an_editor_does(client, &uri);
    client.close(&uri);
}

/// The first quarter of the steps fills the caches.
fn stays_level(name: &str, steps: u64, step: fn(&mut Client, u64)) -> Result<()> {
    let mut client = Client::spawn(&mut Command::new(tools::mlir_lens()?));
    // The tools of each project are remembered for some minutes, so all files are in one.
    client.initialize(json!({ "capabilities": {}, "rootUri": "file:///endurance" }));
    (1..=steps / 4).for_each(|number| step(&mut client, number));
    let early = memory::kibibytes(&client, "RssAnon")?;
    (steps / 4 + 1..=steps).for_each(|number| step(&mut client, number));
    let late = memory::kibibytes(&client, "RssAnon")?;
    println!("{steps} {name}: {early} KiB after a quarter, {late} KiB after all");
    ensure!(late <= early + SLACK_KIBIBYTES, "memory grew by {} KiB", late - early);
    Ok(())
}

/// With two threads for analysis, since the cap counts each thread's stack too.
fn opens_under_a_cap() -> Result<()> {
    const URI: &str = "file:///endurance/large.mlir";
    let mut capped = Command::new("sh");
    capped.args(["-c", "ulimit -v 2097152 && exec \"$0\" lsp"]).arg(tools::mlir_lens()?).env("RAYON_NUM_THREADS", "2");
    let mut client = Client::spawn(&mut capped);
    client.initialize(json!({ "capabilities": {} }));
    let hex = "AB".repeat(1 << 19);
    let global = |number| format!("memref.global @w{number} : memref<{}xi8> = dense<\"0x{hex}\">\n", 1 << 19);
    client.open(URI, &(0..256).map(global).collect::<String>());
    let found = client.diagnostics(URI, 1);
    ensure!(found.is_empty(), "{found:?}");
    client.close(URI);
    for _ in 0..100 {
        if memory::kibibytes(&client, "RssAnon")? < 64 << 10 {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(300));
    }
    bail!("the memory of the closed file is still held")
}

pub fn run(&Arguments { edits, files }: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    for (name, steps, step) in [("edits", edits, edit as fn(&mut Client, u64)), ("files", files, visit)] {
        tally.record_outcome(name, stays_level(name, steps, step));
    }
    tally.record_outcome("256 MiB under a cap of 2 GiB", opens_under_a_cap());
    Ok(tally)
}
