//! `textDocument/codeAction` and `codeAction/resolve`.

use std::ops::Range;

use mlir_lens_ide_assists::{ActionKind, action_edits, code_actions, fix_all};
use mlir_lens_ide_db::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::ls_types::{
    self, CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionTriggerKind, Command, Uri,
    WorkspaceEdit,
};

use super::workspace::View;

pub const KINDS: [CodeActionKind; 3] =
    [CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE, CodeActionKind::SOURCE_FIX_ALL];

/// Applies an action for a client without `codeActionLiteralSupport`. Its argument is a [`Ticket`].
pub const APPLY_ACTION: &str = "mlir-lens.applyAction";
const FIX_ALL_ID: &str = "source.fixAll";

/// What an action without its edit carries, for the client to hand back.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub uri: Uri,
    version: i32,
    range: Range<usize>,
    id: String,
}

pub fn list(view: &View, params: &CodeActionParams) -> Vec<CodeAction> {
    let range = view.lines.offsets(params.range);
    let only = params.context.only.as_deref().unwrap_or_default();
    let must_be_quick =
        !view.abilities.resolves_edits && params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    let actions = code_actions(&view.snapshot, &view.settings, range.clone()).into_iter().filter_map(|action| {
        let kind = match action.kind {
            ActionKind::QuickFix => CodeActionKind::QUICKFIX,
            ActionKind::Rewrite => CodeActionKind::REFACTOR_REWRITE,
        };
        if !is_wanted(&kind, only) || (action.is_costly && must_be_quick) {
            return None;
        }
        let (is_preferred, fixed) = (action.is_preferred(), as_sent(view, &action.fixes, params));
        let ticket = Ticket { uri: view.uri.clone(), version: view.version, range: range.clone(), id: action.id };
        let action = CodeAction {
            title: action.title,
            kind: Some(kind),
            is_preferred: is_preferred.then_some(true),
            diagnostics: Some(fixed).filter(|fixed| !fixed.is_empty()),
            ..Default::default()
        };
        Some(match view.abilities.resolves_edits {
            true => CodeAction { data: Some(json!(ticket)), ..action },
            false => attach_edit(view, action, &ticket)?,
        })
    });
    // It looks at the whole file, so it waits to be asked for by name.
    let wants_all = !only.is_empty() && is_wanted(&CodeActionKind::SOURCE_FIX_ALL, only);
    actions.chain(wants_all.then(|| all_fixes(view)).flatten()).collect()
}

fn all_fixes(view: &View) -> Option<CodeAction> {
    let (title, kind) = ("Apply all safe fixes".into(), Some(CodeActionKind::SOURCE_FIX_ALL));
    let ticket = Ticket { uri: view.uri.clone(), version: view.version, range: 0..0, id: FIX_ALL_ID.into() };
    attach_edit(view, CodeAction { title, kind, ..Default::default() }, &ticket)
}

/// `action` with its edit, or with the command that applies it. `None` if it has no edit.
fn attach_edit(view: &View, action: CodeAction, ticket: &Ticket) -> Option<CodeAction> {
    let edit = edit(view, ticket)?;
    if view.abilities.has_action_literals {
        return Some(CodeAction { edit: Some(edit), ..action });
    }
    let command = Command::new(action.title.clone(), APPLY_ACTION.into(), Some(vec![json!(ticket)]));
    Some(CodeAction { command: Some(command), ..action })
}

/// `action` in the form that the client takes.
pub fn convert_for_client(view: &View, action: CodeAction) -> Option<CodeActionOrCommand> {
    if view.abilities.has_action_literals { Some(action.into()) } else { action.command.map(Into::into) }
}

/// The action's edit, unless the document has changed since it was listed.
pub fn edit(view: &View, ticket: &Ticket) -> Option<WorkspaceEdit> {
    if ticket.version != view.version {
        return None;
    }
    let edits = match ticket.id.as_str() {
        FIX_ALL_ID => Some(fix_all(&view.snapshot, &view.settings).edits).filter(|edits| !edits.is_empty()),
        id => action_edits(&view.snapshot, &view.settings, ticket.range.clone(), id),
    };
    edits.map(|edits| view.edit(edits))
}

/// Those of the client's diagnostics that stand for `fixed`.
fn as_sent(view: &View, fixed: &[Diagnostic], params: &CodeActionParams) -> Vec<ls_types::Diagnostic> {
    let is_fixed = |sent: &&ls_types::Diagnostic| {
        fixed.iter().any(|it| view.lines.range(&it.range) == sent.range && sent.message.starts_with(&it.message))
    };
    params.context.diagnostics.iter().filter(is_fixed).cloned().collect()
}

/// Kinds are nested: asking for `refactor` gives `refactor.rewrite` too.
pub fn is_wanted(kind: &CodeActionKind, only: &[CodeActionKind]) -> bool {
    let covers = |wanted: &CodeActionKind| {
        let rest = kind.as_str().strip_prefix(wanted.as_str());
        wanted.as_str().is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    only.is_empty() || only.iter().any(covers)
}
