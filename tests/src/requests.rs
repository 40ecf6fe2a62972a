//! Every request that the server offers is answered without a panic: at each token, and while a file is typed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use mlir_lens_lsp_client::{Client, position, range, replace};
use mlir_lens_syntax::tokens;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::tally::Tally;
use crate::support::{chunks, files, tools};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files
    folder: PathBuf,
    /// Take only every Nth file
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Ask at no more than N tokens of a file, and type no more than N characters of it
    #[arg(long, default_value_t = 1000, value_name = "N")]
    limit: usize,
}

const URI: &str = "file:///requests/input.mlir";
const INTERNAL_ERROR: i64 = -32603;
const METHOD_NOT_FOUND: i64 = -32601;

/// The methods of each capability that concern a place.
const AT_A_PLACE: [(&str, &[&str]); 15] = [
    ("hover", &["hover"]),
    ("definition", &["definition"]),
    ("declaration", &["declaration"]),
    ("typeDefinition", &["typeDefinition"]),
    ("references", &["references"]),
    ("documentHighlight", &["documentHighlight"]),
    ("rename", &["prepareRename", "rename"]),
    ("codeAction", &["codeAction"]),
    ("completion", &["completion"]),
    ("signatureHelp", &["signatureHelp"]),
    ("selectionRange", &["selectionRange"]),
    ("callHierarchy", &["prepareCallHierarchy"]),
    ("inlayHint", &["inlayHint"]),
    ("semanticTokens", &["semanticTokens/range"]),
    ("documentRangeFormatting", &["rangeFormatting"]),
];
const FOR_A_DOCUMENT: [(&str, &[&str]); 8] = [
    ("documentSymbol", &["documentSymbol"]),
    ("workspaceSymbol", &["workspace/symbol"]),
    ("foldingRange", &["foldingRange"]),
    ("documentLink", &["documentLink"]),
    ("codeLens", &["codeLens"]),
    ("semanticTokens", &["semanticTokens/full", "semanticTokens/full/delta"]),
    ("documentFormatting", &["formatting"]),
    // It opens a preview in the client, which this one does not play.
    ("executeCommand", &[]),
];

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let server = tools::mlir_lens()?;
    let paths: Vec<_> = files::mlir_files(&arguments.folder)?.into_iter().step_by(arguments.every.into()).collect();
    let outcomes: Vec<_> = paths.par_iter().map(|path| exercise(&server, path, arguments.limit)).collect();
    println!("{} requests in {} files", outcomes.iter().flatten().sum::<usize>(), paths.len());
    let mut tally = Tally::default();
    paths.iter().zip(outcomes).for_each(|(path, outcome)| tally.record(path.display(), outcome.err()));
    Ok(tally)
}

/// How many requests were answered.
fn exercise(server: &Path, path: &Path, limit: usize) -> Result<usize> {
    let text = files::read(path)?;
    let mut session = Session::start(server)?;
    session.client.open(URI, &text);
    session.ask(&FOR_A_DOCUMENT, (0, 0), (0, 0))?;
    let all: Vec<_> = tokens(&text, 0).collect();
    for token in all.iter().step_by(all.len().div_ceil(limit.max(1)).max(1)) {
        let [start, end] = [token.start, token.end].map(|offset| chunks::position(&text, offset as usize));
        session.ask(&AT_A_PLACE, start, end)?;
    }

    // Most files open with comments, which would use up the limit.
    let first = all.iter().find(|token| !text[token.range()].starts_with("//")).map_or(0, |token| token.start as usize);
    session.client.change(URI, 2, &[json!({ "text": text[..first] })]);
    for ((offset, typed), version) in text[first..].char_indices().take(limit).zip(3..) {
        let [before, after] = [0, typed.len_utf8()].map(|more| chunks::position(&text, first + offset + more));
        session.client.change(URI, version, &[replace(before, before, &typed.to_string())]);
        session.ask(&AT_A_PLACE, after, after)?;
        session.ask(&FOR_A_DOCUMENT, after, after)?;
    }
    let panic =
        session.client.backlog().find(|message| message["params"]["message"].to_string().contains("internal error"));
    ensure!(panic.is_none(), "{panic:?}");
    Ok(session.answered)
}

struct Session {
    client: Client,
    offered: Value,
    /// Of the last semantic tokens.
    result_id: String,
    answered: usize,
}

impl Session {
    fn start(server: &Path) -> Result<Self> {
        let mut client = Client::spawn(Command::new(server).arg("lsp"));
        let capabilities = json!({
            "general": { "positionEncodings": ["utf-8"] },
            "textDocument": {
                "rename": { "prepareSupport": true },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
        });
        let offered = client.initialize(json!({ "capabilities": capabilities }));
        let names = offered.as_object().into_iter().flatten().filter_map(|(key, _)| key.strip_suffix("Provider"));
        for name in names {
            ensure!(
                AT_A_PLACE.iter().chain(&FOR_A_DOCUMENT).any(|(known, _)| *known == name),
                "this run never asks for {name}"
            );
        }
        Ok(Self { client, offered, result_id: String::new(), answered: 0 })
    }

    fn ask(&mut self, table: &[(&str, &[&str])], start: (usize, usize), end: (usize, usize)) -> Result<()> {
        // Each method takes the fields that it knows.
        let params = json!({
            "textDocument": { "uri": URI },
            "position": position(start),
            "positions": [position(start), position(end)],
            "range": range(start, end),
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
            "options": { "tabSize": 2, "insertSpaces": true },
            "newName": "renamed",
            "previousResultId": self.result_id,
            "query": "",
        });
        let offered = table.iter().filter(|(name, _)| !self.offered[format!("{name}Provider")].is_null());
        let methods: Vec<_> = offered.flat_map(|(_, methods)| methods.iter().copied()).collect();
        let full_name = |method: &str| {
            if method.starts_with("workspace/") { method.into() } else { format!("textDocument/{method}") }
        };
        let ids: Vec<_> =
            methods.iter().map(|method| self.client.start_request(&full_name(method), params.clone())).collect();
        for (method, id) in methods.into_iter().zip(ids) {
            let result = self.result(id, method, start)?;
            if let Some(id) = result["resultId"].as_str() {
                self.result_id = id.into();
            }
            for (method, params) in self.follow_ups(method, &result[0]) {
                let id = self.client.start_request(&method, params);
                self.result(id, &method, start)?;
            }
        }
        Ok(())
    }

    /// The requests that take an item of the answer to `method`.
    fn follow_ups(&self, method: &str, item: &Value) -> Vec<(String, Value)> {
        match method {
            _ if item.is_null() => vec![],
            "prepareCallHierarchy" => ["incoming", "outgoing"]
                .map(|way| (format!("callHierarchy/{way}Calls"), json!({ "item": item })))
                .into(),
            _ if self.offered[format!("{method}Provider")]["resolveProvider"] != true => vec![],
            "completion" => vec![("completionItem/resolve".into(), item.clone())],
            _ => vec![(format!("{method}/resolve"), item.clone())],
        }
    }

    fn result(&mut self, id: u64, method: &str, (line, column): (usize, usize)) -> Result<Value> {
        let mut response = self.client.response(id);
        self.answered += 1;
        match response["error"]["code"].as_i64() {
            // A rename may be refused.
            Some(code) if method != "rename" || matches!(code, INTERNAL_ERROR | METHOD_NOT_FOUND) => {
                bail!("{method} at {}:{}: {}", line + 1, column + 1, response["error"]["message"])
            }
            _ => Ok(response["result"].take()),
        }
    }
}
