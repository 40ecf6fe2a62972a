//! The code actions that apply a named pipeline to a function. They are commands, so that listing them runs no tool.

use mlir_lens_ide_db::function_at;
use mlir_lens_ide_toolchain::pipeline_edit;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::ls_types::{CodeAction, CodeActionKind, CodeActionParams, Command, Position, Uri, WorkspaceEdit};

use super::actions::is_wanted;
use super::workspace::View;

pub const APPLY_PIPELINE: &str = "mlir-lens.applyPipeline";

#[derive(Serialize, Deserialize)]
pub struct Argument {
    pub uri: Uri,
    version: i32,
    position: Position,
    pipeline: String,
}

pub fn list(view: &View, params: &CodeActionParams) -> Vec<CodeAction> {
    let (tools, position, kind) = (&view.settings.tools, params.range.start, CodeActionKind::REFACTOR_REWRITE);
    if tools.toolchain.is_none() || !is_wanted(&kind, params.context.only.as_deref().unwrap_or_default()) {
        return vec![];
    }
    let Some(function) = function_at(&view.snapshot, view.lines.offset(position)) else { return vec![] };
    let action = |pipeline: &String| {
        let title = format!("Apply the pipeline '{pipeline}' to @{}", function.name);
        let argument = Argument { uri: view.uri.clone(), version: view.version, position, pipeline: pipeline.clone() };
        let command = Command::new(title.clone(), APPLY_PIPELINE.into(), Some(vec![json!(argument)]));
        CodeAction { title, kind: Some(kind.clone()), command: Some(command), ..Default::default() }
    };
    tools.pipelines.keys().filter(|_| function.has_body).map(action).collect()
}

/// Nothing if the document has changed since the action was listed.
pub fn edit(
    view: &View,
    Argument { version, position, pipeline, .. }: &Argument,
) -> Option<Result<WorkspaceEdit, String>> {
    (*version == view.version).then(|| {
        let edit = pipeline_edit(&view.snapshot, &view.settings, view.lines.offset(*position), pipeline);
        edit.map(|edit| view.edit(vec![edit])).map_err(|cause| format!("Cannot apply '{pipeline}': {cause}"))
    })
}
