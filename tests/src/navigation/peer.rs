//! Definitions and references are `mlir-lsp-server`'s, wherever it answers.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use anyhow::Result;
use mlir_lens_ide as ide;
use mlir_lens_ide_db::Snapshot;
use mlir_lens_lsp_client::{Client, position};
use mlir_lens_syntax::{Segments, Token, TokenKind};
use serde_json::json;

use super::Chunk;
use crate::support::tally::Tally;
use crate::support::{chunks, tools};

const URI: &str = "file:///navigation/input.mlir";

pub fn check(chunks: &[&Chunk], tally: &mut Tally) -> Result<()> {
    let mut client = Client::spawn(Command::new(tools::mlir("mlir-lsp-server")?).stderr(Stdio::null()));
    client.initialize(json!({}));
    let mut answers = 0;
    // The other server counts columns in bytes, and cuts a file wherever it sees a marker.
    for chunk in chunks.iter().filter(|chunk| chunk.text.is_ascii() && !chunk.text.contains(chunks::MARKER)) {
        client.open(URI, &chunk.text);
        client.diagnostics(URI, 1);
        let snapshot = Snapshot::new(&chunk.text);
        for token in chunk.sample(12) {
            let theirs = ["definition", "references"].map(|method| ask(&mut client, method, chunk, token));
            if !theirs[0].is_empty() {
                answers += 1;
                tally.record(chunk.place(token.start as usize), disagreement(chunk, &snapshot, token, theirs));
            }
        }
        client.close(URI);
    }
    println!("Compared {answers} answers with mlir-lsp-server's");
    Ok(())
}

/// Where each location in the answer starts.
fn ask(client: &mut Client, method: &str, chunk: &Chunk, token: Token) -> BTreeSet<usize> {
    let at = position(chunks::position(&chunk.text, token.start as usize + 1));
    let params = json!({ "textDocument": { "uri": URI }, "position": at, "context": { "includeDeclaration": true } });
    let answer = client.request(&format!("textDocument/{method}"), params);
    let here = answer.as_array().into_iter().flatten().filter(|location| location["uri"] == URI);
    let offset = |location: &serde_json::Value| {
        let [line, column] =
            ["line", "character"].map(|key| location["range"]["start"][key].as_u64().unwrap_or(0) as usize);
        chunk.text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
    };
    here.map(offset).collect()
}

fn disagreement(chunk: &Chunk, snapshot: &Snapshot, token: Token, theirs: [BTreeSet<usize>; 2]) -> Option<String> {
    let ([definitions, mut references], offset) = (theirs, token.start as usize + 1);
    let Some(definition) = ide::definition(snapshot, offset) else { return Some("we find no definition".into()) };
    // For a symbol, the other server gives the name of its op.
    let start =
        if token.kind == TokenKind::Symbol { op_name_start(&chunk.text, definition.start)? } else { definition.start };
    if !definitions.contains(&start) {
        return Some(format!("defined at {}, not {}", chunk.place(*definitions.first()?), chunk.place(start)));
    }
    references.retain(|reference| !definitions.contains(reference));
    references.insert(definition.start);
    let ours: BTreeSet<_> = ide::references(snapshot, offset).iter().map(|reference| reference.range.start).collect();
    // It misses symbols in some attributes, and lists a value once for all its uses in an affine map.
    let op = |at: usize| op_name_start(&chunk.text, at);
    let is_repeated = |at: usize| references.range(..at).next_back().is_some_and(|&before| op(before) == op(at));
    let extra = ours.difference(&references).find(|&&at| token.kind != TokenKind::Symbol && !is_repeated(at));
    let missed = references.difference(&ours).next().map(|&at| format!("we miss the use at {}", chunk.place(at)));
    missed.or(extra.map(|&at| format!("only we see a use at {}", chunk.place(at))))
}

fn op_name_start(text: &str, offset: usize) -> Option<usize> {
    let segments = Segments::new(text);
    let at = segments.index_at(offset)?;
    let (start, index) = (segments.range(at).start, segments.as_slice()[at].index());
    Some(start + index.ops[index.op_at(offset - start)? as usize].name.start as usize)
}
