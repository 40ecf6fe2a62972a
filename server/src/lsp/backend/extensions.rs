//! Our own requests and commands, which docs/protocol.md describes.

use mlir_lens_ide_db::Cancel;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::MessageType;

use super::Backend;
use super::read_requests::{CancelOnDrop, in_background, on_own_thread};
use crate::lsp::uri::Key;
use crate::lsp::workspace::View;
use crate::lsp::{actions, bytecode, explore, pipeline_actions, preview, preview_files, status};

/// One for the tool, and one for the pipeline, which is examined only once there is a tool.
const MAX_TRUST_PROMPTS: usize = 2;

type Explored<T> = std::result::Result<T, explore::Failure>;

impl Backend {
    pub async fn preview(&self, params: preview::Params) -> Result<Option<Value>> {
        self.read_with_tools(Key::new(&params.text_document.uri), move |view| preview::answer(view, &params)).await
    }

    pub async fn explore(&self, params: explore::Params) -> Result<Option<Value>> {
        let outcome = self.explore_with_trust(params, explore::answer).await?;
        outcome.transpose().map_err(|failure| Error::invalid_params(failure.message))
    }

    pub(super) async fn show_preview(&self, params: preview::Params) -> Result<()> {
        let (key, files) = (Key::new(&params.text_document.uri), self.preview_files.clone());
        let written =
            self.read_with_tools(key, move |view| Some(files.write(view, preview::find(view, &params)?))).await?;
        preview_files::show(&self.client, self.session().workspace.abilities, written).await;
        Ok(())
    }

    pub(super) async fn show_passes(&self, mut params: explore::Params) -> Result<()> {
        params.wait_for_trust = true;
        let files = self.preview_files.clone();
        let write =
            move |view: &View, params: &explore::Params, cancel: &Cancel| explore::write(view, params, cancel, &files);
        // A user who has declined the question, or started another pipeline, needs no message.
        let Ok(written) = self.explore_with_trust(params, write).await else { return Ok(()) };
        match written.transpose() {
            Ok(written) => preview_files::show(&self.client, self.session().workspace.abilities, written).await,
            Err(failure) => {
                self.client.show_message(MessageType::WARNING, format!("No passes to show: {}", failure.message)).await;
            }
        }
        Ok(())
    }

    /// Asks for the trust that a failed run lacks. With `wait_for_trust`, a yes runs it again and a no cancels it.
    async fn explore_with_trust<T: Send + 'static>(
        &self,
        params: explore::Params,
        answer: impl FnOnce(&View, &explore::Params, &Cancel) -> Explored<T> + Clone + Send + 'static,
    ) -> Result<Option<Explored<T>>> {
        let mut outcome = self.exploring(params.clone(), answer.clone()).await?;
        for _ in 0..MAX_TRUST_PROMPTS {
            let Some(Err(failure)) = &outcome else { break };
            let (workspace, key) = (self.session().workspace.clone(), Key::new(&params.text_document.uri));
            let required = failure.missing_grants.clone();
            let Some(prompt) = in_background(move || workspace.prepare_trust_prompt(&key, required)).await else {
                break;
            };
            let is_granted = prompt.show();
            if !params.wait_for_trust {
                break;
            }
            if !matches!(is_granted.await, Ok(true)) {
                // Trust may not be why it failed, and then the user needs the cause.
                return if failure.missing_grants.is_empty() { Ok(outcome) } else { Err(Error::request_cancelled()) };
            }
            outcome = self.exploring(params.clone(), answer.clone()).await?;
        }
        Ok(outcome)
    }

    /// The newest request wins.
    async fn exploring<T: Send + 'static>(
        &self,
        params: explore::Params,
        answer: impl FnOnce(&View, &explore::Params, &Cancel) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let turn = CancelOnDrop::default();
        std::mem::replace(&mut *self.latest_exploration.lock(), turn.0.clone()).cancel();
        let (key, cancel) = (Key::new(&params.text_document.uri), turn.0.clone());
        let answer = self.read_on_own_thread(key, move |view| Some(answer(view, &params, &cancel))).await;
        turn.0.check().map(|()| answer).map_err(|_| Error::request_cancelled())
    }

    pub async fn bytecode(&self, params: bytecode::Params) -> Result<bytecode::Answer> {
        let workspace = self.session().workspace.clone();
        on_own_thread(move || bytecode::read(&workspace, &params)).await
    }

    pub async fn status(&self, params: status::Params) -> Result<Value> {
        let workspace = self.session().workspace.clone();
        Ok(in_background(move || status::answer(&workspace, &params)).await)
    }

    pub(super) async fn apply_action(&self, ticket: actions::Ticket) -> Result<()> {
        let edit = self.read(Key::new(&ticket.uri), move |view| actions::edit(view, &ticket)).await;
        self.client.apply_edit(edit.ok_or_else(Error::content_modified)?).await.map(drop)
    }

    pub(super) async fn apply_pipeline(&self, argument: pipeline_actions::Argument) -> Result<()> {
        let edit = self.read_with_tools(Key::new(&argument.uri), move |view| pipeline_actions::edit(view, &argument));
        match edit.await?.ok_or_else(Error::content_modified)? {
            Ok(edit) => drop(self.client.apply_edit(edit).await?),
            Err(cause) => self.client.show_message(MessageType::ERROR, cause).await,
        }
        Ok(())
    }
}
