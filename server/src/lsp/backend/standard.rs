//! The protocol's own methods.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tower_lsp_server::LanguageServer;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use super::read_requests::in_background;
use super::{Backend, Session, renewer};
use crate::lsp::explore::{self, SHOW_PASSES};
use crate::lsp::lenses::{self, SHOW_PREVIEW};
use crate::lsp::pipeline_actions::{self, APPLY_PIPELINE};
use crate::lsp::publisher::{self, Event};
use crate::lsp::uri::Key;
use crate::lsp::workspace::{View, Workspace};
use crate::lsp::{actions, completion, formatting, hover, inlay_hints, navigation};
use crate::lsp::{semantic_tokens, structure, symbols, trust, workspace_symbols};
use crate::settings::Layer;

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let session = self.session.get_or_init(|| {
            let workspace = Arc::new(Workspace::new(params, self.tools.clone()));
            let renew = renewer(&self.client, workspace.abilities);
            let publisher = publisher::start(workspace.clone(), self.output.clone(), renew);
            // Weak, since the publisher holds the workspace and ends with its last sender.
            let events = Arc::downgrade(&publisher);
            let on_change = move || _ = events.upgrade().map(|events| events.send(Event::SettingsChanged).is_ok());
            workspace.connect(trust::TrustPrompter::new(self.client.clone(), on_change));
            Session { workspace, publisher }
        });
        Ok(InitializeResult {
            capabilities: session.workspace.abilities.offer(),
            server_info: Some(ServerInfo { name: "mlir-lens".into(), version: Some(env!("CARGO_PKG_VERSION").into()) }),
            ..Default::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        futures::future::join(self.pull_settings(), self.register_for_settings_changes()).await;
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let key = self.session().workspace.open_document(params.text_document);
        self.tokens.open(key.clone());
        self.notify_publisher(Event::Edited(key));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let key = Key::new(&params.text_document.uri);
        if let Some(document) = self.session().workspace.documents.lock().get_mut(&key) {
            document.change(params.text_document.version, params.content_changes);
        }
        self.notify_publisher(Event::Edited(key));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let key = Key::new(&params.text_document.uri);
        let Some(document) = self.session().workspace.documents.lock().remove(&key) else { return };
        document.superseded.cancel();
        self.tokens.forget(&key);
        self.notify_publisher(Event::Closed(document.uri));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let workspace = &self.session().workspace;
        // From a client that only pushes, `{}` is the whole of its settings. From any other it only signals a change.
        let is_reset = !workspace.abilities.serves_settings && params.settings.as_object().is_some_and(Map::is_empty);
        if is_reset || Layer::is_mentioned_in(&params.settings) {
            workspace.editor_settings.lock().apply_push(params.settings);
            self.follow_settings();
        }
        self.pull_settings().await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let WorkspaceFoldersChangeEvent { added, removed } = params.event;
        let [added, removed] = [added, removed].map(|folders| folders.into_iter().map(|folder| folder.uri));
        self.session().workspace.editor_settings.lock().change_folders(added, removed);
        self.follow_settings();
        self.pull_settings().await;
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.follow_settings();
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let key = Key::new(&text_document.uri);
        let at_once = move |view: &View| (!hover::may_wait(view, position)).then(|| hover::hover(view, position));
        let workspace = self.session().workspace.clone();
        let with_tools = move |view: &View| {
            hover::request_missing_trust(&workspace, view, position);
            hover::hover(view, position)
        };
        match self.read(key.clone(), at_once).await {
            Some(hover) => Ok(hover),
            None => self.read_with_tools(key, with_tools).await,
        }
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        Ok(self.read_at(params.text_document_position_params, navigation::definition).await)
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definition = params.context.include_declaration;
        Ok(self
            .read_at(params.text_document_position, move |view, at| {
                Some(navigation::references(view, at, with_definition))
            })
            .await)
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        Ok(self.read_at(params.text_document_position_params, |view, at| Some(navigation::highlights(view, at))).await)
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        Ok(self.read_at(params, navigation::prepare_rename).await)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let outcome = self.read_at(params.text_document_position, move |view, at| {
            Some(navigation::rename(view, at, &params.new_name))
        });
        outcome.await.transpose().map_err(Error::invalid_params)
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.read_long(Key::new(&params.text_document.uri), symbols::outline).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        let workspace = self.session().workspace.clone();
        Ok(Some(in_background(move || workspace_symbols::search(&workspace, &params.query)).await.into()))
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        Ok(self.read_at(params.text_document_position_params, symbols::callable).await)
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        Ok(self.read(Key::new(&params.item.uri), move |view| Some(symbols::incoming_calls(view, &params.item))).await)
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        Ok(self.read(Key::new(&params.item.uri), move |view| Some(symbols::outgoing_calls(view, &params.item))).await)
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.read_long(Key::new(&params.text_document.uri), structure::folds).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        let answer =
            move |view: &View| Some(params.positions.iter().map(|&at| structure::selection(view, at)).collect());
        Ok(self.read(Key::new(&params.text_document.uri), answer).await)
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        let folders = self.session().workspace.get_folder_paths();
        Ok(self.read(Key::new(&params.text_document.uri), move |view| Some(structure::links(view, &folders))).await)
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        Ok(self.read_at(params.text_document_position, completion::complete).await)
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        Ok(self.read_at(params.text_document_position_params, completion::signature_help).await)
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        Ok(self.read(Key::new(&params.text_document.uri), |view| formatting::format(view, None)).await)
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        let key = Key::new(&params.text_document.uri);
        Ok(self.read(key, move |view| formatting::format(view, Some(params.range))).await)
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        let history = self.tokens.clone();
        self.read_long(Key::new(&params.text_document.uri), move |view| history.full(view).into()).await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        let (key, history) = (Key::new(&params.text_document.uri), self.tokens.clone());
        self.read_long(key, move |view| history.delta(view, &params.previous_result_id)).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let key = Key::new(&params.text_document.uri);
        Ok(self.read(key, move |view| Some(semantic_tokens::in_range(view, params.range).into())).await)
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        Ok(self
            .read(Key::new(&params.text_document.uri), move |view| Some(inlay_hints::list(view, params.range)))
            .await)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let answer = |view: &View| lenses::list(view).into_iter().chain(explore::lenses(view)).collect();
        self.read_long(Key::new(&params.text_document.uri), answer).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        let Some(data) = &lens.data else { return Ok(lens) };
        let ticket: lenses::Ticket = parse(data)?;
        let command = self.read(Key::new(&ticket.0), move |view| lenses::resolve(view, &ticket, lens.range.start));
        Ok(CodeLens { command: Some(command.await.ok_or_else(Error::content_modified)?), ..lens })
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match (params.command.as_str(), &params.arguments[..]) {
            (actions::APPLY_ACTION, [argument]) => self.apply_action(parse(argument)?).await?,
            (APPLY_PIPELINE, [argument]) => self.apply_pipeline(parse(argument)?).await?,
            (SHOW_PASSES, [argument]) => self.show_passes(parse(argument)?).await?,
            (SHOW_PREVIEW, [argument]) => self.show_preview(parse(argument)?).await?,
            _ => {
                let known = [SHOW_PREVIEW, SHOW_PASSES, APPLY_PIPELINE, actions::APPLY_ACTION].join(", ");
                return Err(Error::invalid_params(format!("the commands are {known}, with one argument")));
            }
        }
        Ok(None)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let key = Key::new(&params.text_document.uri);
        let list_actions = move |view: &View| {
            let all = actions::list(view, &params)
                .into_iter()
                .chain(pipeline_actions::list(view, &params))
                .chain(explore::actions(view, &params))
                .chain(lenses::action(view, &params));
            Some(all.filter_map(|action| actions::convert_for_client(view, action)).collect())
        };
        Ok(Some(self.read(key, list_actions).await.unwrap_or_default()))
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let Some(data) = &action.data else { return Ok(action) };
        let ticket: actions::Ticket = parse(data)?;
        let edit = self.read(Key::new(&ticket.uri), move |view| actions::edit(view, &ticket)).await;
        Ok(CodeAction { edit: Some(edit.ok_or_else(Error::content_modified)?), ..action })
    }
}

fn parse<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|error| Error::invalid_params(error.to_string()))
}
