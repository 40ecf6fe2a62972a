//! Feeds the client's messages to tower-lsp-server's service.
//!
//! This stands in for the library's own transport, which ends at a malformed message, hangs on a panic, waits for
//! handlers after the input closes, and passes every read and write through another thread.

use std::io::{BufRead, Write};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use mlir_lens_ide_db::STACK_SIZE;
use serde::Deserialize;
use serde_json::Value;
use tokio::runtime::Builder;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::long_answers::RawResponse;
use super::output::Output;
use super::{client_process, framing};
use crate::limits::{MAX_FILE_SIZE, spawn_analysis};
use crate::message::internal_error;

/// How long work that is under way may hold up the exit. A script that pipes in a whole session gets its answers.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// Two, so that one slow request does not hold up the next.
const REQUEST_THREADS: usize = 2;

/// Serves until the client says `exit` or goes away.
pub fn serve<S: LanguageServer>(
    input: impl BufRead + Send + 'static,
    stream: impl Write + Send + 'static,
    start: impl FnOnce(Output) -> (LspService<S>, ClientSocket),
) -> ExitCode {
    let runtime = Builder::new_current_thread()
        .max_blocking_threads(REQUEST_THREADS)
        .thread_stack_size(STACK_SIZE)
        .build()
        .expect("a runtime without drivers needs nothing from the system");
    let runtime_handle = runtime.handle().clone();
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));

    let (closed, on_closed) = mpsc::channel();
    let output = Output::new(stream, closed.clone());
    let (service, socket) = start(output.clone());
    let (orderly, on_orderly) = mpsc::channel();
    spawn_analysis("dispatch", move || {
        let _context = runtime_handle.enter();
        let closed = Arc::new(closed);
        dispatch(input, service, socket, &output, &orderly, &closed);
        _ = closed.send(());
    });

    _ = on_closed.recv();
    _ = on_closed.recv_timeout(EXIT_GRACE);
    if on_orderly.try_recv().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Tells `orderly` when the client asks for a shutdown, which decides the exit code, and `closed` when it dies.
fn dispatch<S: LanguageServer>(
    mut input: impl BufRead,
    mut service: LspService<S>,
    socket: ClientSocket,
    output: &Output,
    orderly: &Sender<()>,
    closed: &Arc<Sender<()>>,
) {
    let (requests, mut responses) = socket.split();
    let requests_output = output.clone();
    tokio::spawn(requests.map(move |request| requests_output.send(&request)).collect::<()>());

    while let Ok(message) = framing::read_message(&mut input, MAX_FILE_SIZE) {
        match decode(message, output) {
            Incoming::Request(request) if request.method() == "exit" => return,
            Incoming::Request(request) => {
                match request.method() {
                    "initialize" => watch_client(&request, closed),
                    "shutdown" => _ = orderly.send(()),
                    _ => {}
                }
                handle(&mut service, request, output);
            }
            Incoming::Response(response) => _ = responses.send(response).now_or_never(),
            Incoming::Malformed(id, error) => {
                let output = output.clone();
                tokio::spawn(async move { output.send(&Response::from_error(id, error)) });
            }
        }
    }
}

fn watch_client(initialize: &Request, closed: &Arc<Sender<()>>) {
    if let Some(id) = initialize.params().and_then(|params| i32::deserialize(&params["processId"]).ok()) {
        // Weak, since the exit waits a while for whoever holds a sender.
        let closed = Arc::downgrade(closed);
        client_process::watch(id, move || _ = closed.upgrade().map(|closed| closed.send(())));
    }
}

/// Runs a handler up to its first wait, before the next message is read, and leaves the rest to the runtime.
fn handle<S: LanguageServer>(service: &mut LspService<S>, request: Request, output: &Output) {
    let id = request.id().cloned();
    let mut handler = AssertUnwindSafe(Box::pin(RawResponse::left_by(service.call(request)))).catch_unwind();
    let outcome = (&mut handler).now_or_never();
    if id.is_none() && matches!(outcome, Some(Ok((Ok(None), _)))) {
        return;
    }
    let output = output.clone();
    tokio::spawn(async move {
        let outcome = if let Some(outcome) = outcome { outcome } else { handler.await };
        match (outcome.map_err(internal_error), id) {
            (Ok((Ok(Some(response)), Some(answer))), _) if response.is_ok() => {
                answer.send_instead_of(&response, &output)
            }
            (Ok((Ok(Some(response)), _)), _) => output.send(&response),
            // The library leaves unknown `$/` requests unanswered.
            (Ok(_), Some(id)) => output.send(&Response::from_error(id, Error::method_not_found())),
            (Ok(_), None) => {}
            (Err(problem), None) => output.show_error(&problem),
            (Err(problem), Some(id)) => {
                output.send(&Response::from_error(id, Error { message: problem.into(), ..Error::internal_error() }));
            }
        }
    });
}

enum Incoming {
    /// Or a notification.
    Request(Request),
    Response(Response),
    Malformed(Id, Error),
}

fn decode(message: Result<Value, String>, output: &Output) -> Incoming {
    let mut message = match message {
        Ok(message) => message,
        Err(cause) => return Incoming::Malformed(Id::Null, Error { message: cause.into(), ..Error::parse_error() }),
    };
    output.spellings.lock().repair(&mut message);
    if message.get("method").and_then(Value::as_str) == Some("shutdown") {
        // Some clients send `{}`, which the library refuses.
        message["params"] = Value::Null;
    }
    let id = message.get("id").and_then(|id| Id::deserialize(id).ok()).unwrap_or_default();
    let incoming = match message.get("method") {
        Some(_) => Request::deserialize(message).map(Incoming::Request),
        None => Response::deserialize(message).map(Incoming::Response),
    };
    incoming.unwrap_or_else(|_| Incoming::Malformed(id, Error::invalid_request()))
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufReader};

    use mlir_lens_lsp_client::Client;
    use serde_json::json;
    use tower_lsp_server::jsonrpc::Result;
    use tower_lsp_server::ls_types::{InitializeParams, InitializeResult, InitializedParams};

    use super::*;

    /// No input is known to make the real server panic or hang.
    struct Faulty;

    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn initialized(&self, _: InitializedParams) {
            panic!("in a notification");
        }

        async fn shutdown(&self) -> Result<()> {
            Ok(())
        }
    }

    impl Faulty {
        async fn panic(&self) -> Result<()> {
            tokio::task::yield_now().await;
            panic!("in a request");
        }

        async fn hang(&self) -> Result<()> {
            std::future::pending().await
        }
    }

    fn start() -> (Client, thread::JoinHandle<ExitCode>) {
        let ((input, to_server), (from_server, stream)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let service = LspService::build(|_| Faulty).custom_method("panic", Faulty::panic);
        let service = service.custom_method("hang", Faulty::hang).finish();
        let server = thread::spawn(move || serve(BufReader::new(input), stream, |_| service));
        let mut client = Client::connect(to_server, from_server);
        client.initialize(json!({}));
        (client, server)
    }

    #[test]
    fn panics_are_reported_and_survived() {
        let (mut client, _) = start();
        assert!(client.wait_for("window/showMessage")["message"].to_string().contains("in a notification"));
        let id = client.start_request("panic", Value::Null);
        assert_eq!(client.response(id)["error"]["message"], "internal error, please report it: in a request");
        assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    }

    #[test]
    fn a_request_is_cancelled_however_many_are_waiting() {
        let (mut client, _) = start();
        let ids: Vec<_> = (0..300).map(|_| client.start_request("hang", Value::Null)).collect();
        client.notify("$/cancelRequest", json!({ "id": ids[299] }));
        assert_eq!(client.response(ids[299])["error"]["code"], -32800);
    }

    #[test]
    fn closed_input_does_not_wait_for_handlers() {
        let (mut client, server) = start();
        client.start_request("hang", Value::Null);
        client.close_input();
        assert_eq!(server.join().unwrap(), ExitCode::FAILURE);
    }
}
