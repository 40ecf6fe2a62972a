//! The two ways to the preview command: a code lens on each function, and a code action inside it.

use mlir_lens_ide::{find_previewable_function, list_previewable_functions, lowering_status};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::ls_types::{CodeAction, CodeActionParams, CodeLens, Command, Position, Uri};

use super::workspace::View;

pub const SHOW_PREVIEW: &str = "mlir-lens.showPreview";

/// What a lens without its title carries, for the client to hand back: the document and its version. There may be
/// thousands, and an array is cheaper to copy and send than an object.
#[derive(Serialize, Deserialize)]
pub struct Ticket(pub Uri, i32);

pub fn list(view: &View) -> Vec<CodeLens> {
    let data = json!(Ticket(view.uri.clone(), view.version));
    let defined = list_previewable_functions(&view.snapshot, &view.settings).filter(|function| function.has_body);
    defined
        .map(|it| CodeLens { range: view.lines.range(&it.keyword), command: None, data: Some(data.clone()) })
        .collect()
}

/// The command of the lens at `position`, unless the document has changed since it was listed.
pub fn resolve(view: &View, ticket: &Ticket, position: Position) -> Option<Command> {
    (ticket.1 == view.version).then(|| {
        let status = lowering_status(&view.snapshot, &view.settings, view.lines.offset(position));
        command(view, status.unwrap_or_else(|| "No preview".into()), position)
    })
}

/// It has no kind, so that nothing that runs actions by kind on saving opens a window.
pub fn action(view: &View, params: &CodeActionParams) -> Option<CodeAction> {
    let can_show = view.abilities.shows_documents || view.abilities.shows_previews;
    if !can_show || params.context.only.as_ref().is_some_and(|kinds| !kinds.is_empty()) {
        return None;
    }
    let function = find_previewable_function(&view.snapshot, &view.settings, view.lines.offset(params.range.start))?;
    let title = format!("Show the preview of @{}", function.name);
    Some(CodeAction { command: Some(command(view, title.clone(), params.range.start)), title, ..Default::default() })
}

fn command(view: &View, title: String, position: Position) -> Command {
    let argument = json!({ "textDocument": { "uri": view.uri }, "position": position });
    Command { title, command: SHOW_PREVIEW.into(), arguments: Some(vec![argument]) }
}
