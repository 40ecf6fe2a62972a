//! Answering from one version of a document, off the thread that takes messages.

use std::panic;
use std::sync::Arc;

use mlir_lens_ide_db::Cancel;
use mlir_lens_ide_diagnostics::ToolCancellation;
use serde::Serialize;
use tokio::task::{self, AbortHandle};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Position, TextDocumentPositionParams};

use super::Backend;
use crate::lsp::long_answers::RawResponse;
use crate::lsp::uri::Key;
use crate::lsp::workspace::View;

impl Backend {
    /// Answers from the document as it is now, on another thread.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        key: Key,
        answer: impl FnOnce(&View) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        in_background(self.bind_to_current_version(key, answer)?).await
    }

    /// The same for an answer that grows with the document. See [`RawResponse`].
    pub(super) async fn read_long<T: Serialize>(
        &self,
        key: Key,
        answer: impl FnOnce(&View) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        self.read(key, |view| Some(RawResponse::new(&answer(view)))).await.into_iter().for_each(RawResponse::leave);
        Ok(None)
    }

    /// The same outside the pool, which two requests that wait for a tool would fill.
    pub(super) async fn read_on_own_thread<T: Send + 'static>(
        &self,
        key: Key,
        answer: impl FnOnce(&View) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        on_own_thread(self.bind_to_current_version(key, answer)?).await
    }

    /// The same for an answer that may run a tool, which ends when the request is cancelled or the document changes.
    pub(super) async fn read_with_tools<T: Send + 'static>(
        &self,
        key: Key,
        answer: impl FnOnce(&View) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.session().workspace.document(&key) else { return Ok(None) };
        let request = CancelOnDrop::default();
        let triggers = vec![request.0.clone(), document.superseded];
        let cancellation = Arc::new(ToolCancellation { triggers, interrupted: Cancel::default() });
        let answer_unless_interrupted = move |view: &View| {
            let mut view = view.clone();
            Arc::make_mut(&mut view.settings.tools).context.cancellation = Some(cancellation.clone());
            let result = answer(&view);
            Some(cancellation.interrupted.check().map(|()| result))
        };
        let answered = self.read_on_own_thread(key, answer_unless_interrupted).await;
        answered.unwrap_or(Ok(None)).map_err(|_| Error::content_modified())
    }

    pub(super) async fn read_at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        answer: impl FnOnce(&View, Position) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        self.read(Key::new(&place.text_document.uri), move |view| answer(view, place.position)).await
    }

    fn bind_to_current_version<T, A: FnOnce(&View) -> Option<T>>(
        &self,
        key: Key,
        answer: A,
    ) -> Option<impl FnOnce() -> Option<T> + use<T, A>> {
        let workspace = self.session().workspace.clone();
        let document = workspace.document(&key)?;
        Some(move || answer(&workspace.view(&key, document)?))
    }
}

pub(super) async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let work = task::spawn_blocking(work);
    let _abort = AbortOnDrop(work.abort_handle());
    work.await.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
}

pub(super) async fn on_own_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (reply, outcome) = futures::channel::oneshot::channel();
    crate::limits::spawn_analysis("tool", move || _ = reply.send(panic::catch_unwind(panic::AssertUnwindSafe(work))));
    outcome.await.expect("the thread always replies").unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// Cancelling a request drops its handler. This stops the tool that it runs.
#[derive(Default)]
pub(super) struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Keeps the work of a cancelled request from starting.
struct AbortOnDrop(AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
