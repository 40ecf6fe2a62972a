//! Replacing the dialect registry of a running session.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::sync::{Arc, mpsc};

use mlir_lens_ir::definition::constraints::INDEX;
use mlir_lens_ir::definition::{Coverage, op};
use mlir_lens_ir::{Dialect, DialectRegistry};
use mlir_lens_toolchain::ProcessPool;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{InitializeParams, TextDocumentContentChangeEvent, TextDocumentItem};

use super::output::Output;
use super::publisher::{self, Event};
use super::uri::Key;
use super::workspace::Workspace;
use crate::settings::{ToolCache, ToolHost};

const TEXT: &str = "func.func @f(%x: f32) {\n  \"toy.print\"(%x) : (f32) -> ()\n  return\n}\n";
const EXPECTED_ERROR: &str = "'toy.print' op operand #0 must be index, but got 'f32'";

fn load_toy_dialect() -> Arc<DialectRegistry> {
    let print = op("print", "Prints an index.").operand("input", INDEX);
    let dialect = Dialect::new("toy", Coverage::Complete, vec![print]).unwrap();
    Arc::new(mlir_lens_dialects_tensor::BUILTIN_REGISTRY.with_dialect(dialect))
}

fn open_document(workspace: &Workspace, uri: &str) -> Key {
    workspace.open_document(TextDocumentItem::new(uri.parse().unwrap(), "mlir".into(), 1, TEXT.into()))
}

/// The messages of the next `publishDiagnostics` notification.
fn read_diagnostics(reader: &mut BufReader<PipeReader>) -> Vec<String> {
    let header: Vec<_> = reader.lines().take(2).map(Result::unwrap).collect();
    let length = header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    let notification: Value = serde_json::from_reader(reader.take(length)).unwrap();
    let diagnostics = notification["params"]["diagnostics"].as_array().unwrap();
    diagnostics.iter().map(|diagnostic| diagnostic["message"].as_str().unwrap().into()).collect()
}

#[test]
fn replacing_the_registry_republishes_diagnostics_of_open_documents() {
    let initialization_options = Some(json!({ "toolchain": { "path": "none" } }));
    let tools = ToolCache::new(ToolHost::new(ProcessPool::for_command(), false));
    let workspace = Arc::new(Workspace::new(InitializeParams { initialization_options, ..Default::default() }, tools));
    let (reader, writer) = io::pipe().unwrap();
    let reader = &mut BufReader::new(reader);
    let events = publisher::start(workspace.clone(), Output::new(writer, mpsc::channel().0), || {});
    let mut publish = |event| {
        events.send(event).unwrap();
        read_diagnostics(reader)
    };

    let first = open_document(&workspace, "untitled:first");
    assert_eq!(publish(Event::Edited(first.clone())), [""; 0]);
    workspace.replace_registry(load_toy_dialect());
    assert_eq!(publish(Event::SettingsChanged), [EXPECTED_ERROR]);

    let second = open_document(&workspace, "untitled:second");
    assert_eq!(publish(Event::Edited(second)), [EXPECTED_ERROR]);

    // Bytecode has no snapshot, so the text after it gets a new one.
    let mut document = workspace.document(&first).unwrap();
    for text in ["ML\u{ef}R", TEXT] {
        document.snapshot = None;
        document.change(2, vec![TextDocumentContentChangeEvent { range: None, range_length: None, text: text.into() }]);
    }
    assert!(document.snapshot.unwrap().registry().op("toy.print").is_some());
}
