//! Messages to the client. Any thread writes its own, which saves a hop through a writing thread.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use parking_lot::Mutex;
use serde::Serialize;
use tower_lsp_server::ls_types::notification::{Notification, ShowMessage};
use tower_lsp_server::ls_types::{MessageType, ShowMessageParams};

use super::uri::Spellings;

#[derive(Clone)]
pub struct Output {
    stream: Arc<Mutex<dyn Write + Send>>,
    pub spellings: Arc<Mutex<Spellings>>,
    /// Told when the client stops listening. Disconnects once nobody is left who could write.
    closed: Sender<()>,
}

#[derive(Serialize)]
struct Envelope<P> {
    jsonrpc: &'static str,
    method: &'static str,
    params: P,
}

impl Output {
    pub fn new(stream: impl Write + Send + 'static, closed: Sender<()>) -> Self {
        Self { stream: Arc::new(Mutex::new(stream)), spellings: Arc::default(), closed }
    }

    pub fn send(&self, message: &impl Serialize) {
        self.send_if(message, || true);
    }

    /// Sends a notification if it is still `wanted` at the moment when no other message can overtake it.
    pub fn notify_if<N: Notification>(&self, params: N::Params, wanted: impl FnOnce() -> bool) {
        self.send_if(&Envelope { jsonrpc: "2.0", method: N::METHOD, params }, wanted);
    }

    pub fn show_error(&self, problem: &str) {
        let params = ShowMessageParams { typ: MessageType::ERROR, message: format!("mlir-lens: {problem}") };
        self.notify_if::<ShowMessage>(params, || true);
    }

    fn send_if(&self, message: &impl Serialize, wanted: impl FnOnce() -> bool) {
        let body = self.serialize(message).expect("protocol types are valid JSON");
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut stream = self.stream.lock();
        if wanted() && stream.write_all(frame.as_bytes()).and_then(|()| stream.flush()).is_err() {
            _ = self.closed.send(());
        }
    }

    fn serialize(&self, message: &impl Serialize) -> serde_json::Result<String> {
        if self.spellings.lock().is_empty() {
            return serde_json::to_string(message);
        }
        let mut message = serde_json::to_value(message)?;
        self.spellings.lock().restore(&mut message);
        Ok(message.to_string())
    }
}
