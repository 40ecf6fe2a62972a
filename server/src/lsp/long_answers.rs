//! A way around the library for results that grow with the document.
//!
//! It turns each result into a tree of JSON values before that becomes text, which takes several times as long as
//! finding the tokens or lenses of a large file. Such a handler leaves its JSON here and returns nothing.

use std::cell::Cell;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tower_lsp_server::jsonrpc::{Id, Response};

use super::output::Output;

pub struct RawResponse(Box<RawValue>);

tokio::task_local! {
    static LEFT: Cell<Option<RawResponse>>;
}

impl RawResponse {
    pub fn new(result: &impl Serialize) -> Self {
        Self(to_raw_value(result).expect("protocol types are valid JSON"))
    }

    /// Makes this the result of the request that is being handled.
    pub fn leave(self) {
        LEFT.with(|left| left.set(Some(self)));
    }

    /// Runs `handler`, and gives what it left too.
    pub fn left_by<F: Future>(handler: F) -> impl Future<Output = (F::Output, Option<Self>)> {
        LEFT.scope(Cell::new(None), async { (handler.await, LEFT.with(Cell::take)) })
    }

    pub fn send_instead_of(&self, response: &Response, output: &Output) {
        #[derive(Serialize)]
        struct Envelope<'a> {
            jsonrpc: &'static str,
            id: &'a Id,
            result: &'a RawValue,
        }
        output.send(&Envelope { jsonrpc: "2.0", id: response.id(), result: &self.0 });
    }
}
