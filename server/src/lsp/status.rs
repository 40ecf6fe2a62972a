//! `mlir-lens/status`: the targets and the toolchain of a document.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::TextDocumentIdentifier;

use super::uri::Key;
use super::workspace::Workspace;

pub const METHOD: &str = "mlir-lens/status";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: TextDocumentIdentifier,
}

pub fn answer(workspace: &Workspace, params: &Params) -> Value {
    let (settings, found) = workspace.in_effect(&Key::new(&params.text_document.uri));
    let toolchain = settings.tools.toolchain.as_ref();
    json!({
        "targets": Vec::from_iter(settings.targets.iter().map(|target| target.key())),
        "toolchain": toolchain.map(|it| json!({ "name": it.name(), "path": it.opt.to_string_lossy(), "reason": it.reason })),
        "awaitsTrust": Vec::from_iter(found.awaiting_trust().map(|grant| grant.to_string())),
    })
}
