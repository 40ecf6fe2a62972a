//! A small blocking LSP client. It shares no code with the server, and panics when a server misbehaves.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    /// Ended when the client is dropped.
    process: Option<Child>,
    to_server: Option<Box<dyn Write + Send>>,
    from_server: Receiver<Value>,
    /// Messages that arrived while another was awaited.
    backlog: VecDeque<Value>,
    last_id: u64,
}

impl Client {
    pub fn spawn(command: &mut Command) -> Self {
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let mut client = Self::connect(process.stdin.take().unwrap(), process.stdout.take().unwrap());
        client.process = Some(process);
        client
    }

    pub fn connect(to_server: impl Write + Send + 'static, from_server: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let mut reader = BufReader::new(from_server);
        thread::spawn(move || while read_message(&mut reader).is_some_and(|message| sender.send(message).is_ok()) {});
        let to_server: Box<dyn Write + Send> = Box::new(to_server);
        Self { process: None, to_server: Some(to_server), from_server: receiver, backlog: VecDeque::new(), last_id: 0 }
    }

    /// Shakes hands, and returns the server's capabilities. `params` may leave out the client's.
    pub fn initialize(&mut self, mut params: Value) -> Value {
        if params["capabilities"].is_null() {
            params["capabilities"] = json!({});
        }
        let mut result = self.request("initialize", params);
        self.notify("initialized", json!({}));
        result["capabilities"].take()
    }

    /// Opens version 1 of a document.
    pub fn open(&mut self, uri: &str, text: &str) {
        self.send(&open_message(uri, text));
    }

    pub fn change(&mut self, uri: &str, version: u64, changes: &[Value]) {
        self.send(&change_message(uri, version, changes));
    }

    pub fn close(&mut self, uri: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    }

    pub fn hover(&mut self, uri: &str, at: (usize, usize)) -> Value {
        self.request("textDocument/hover", json!({ "textDocument": { "uri": uri }, "position": position(at) }))
    }

    /// The next diagnostics that are published for this version of a document.
    pub fn diagnostics(&mut self, uri: &str, version: u64) -> Vec<Value> {
        let mut message = self.receive(|message| {
            let params = &message["params"];
            message["method"] == "textDocument/publishDiagnostics"
                && params["uri"] == uri
                && params["version"] == version
        });
        serde_json::from_value(message["params"]["diagnostics"].take()).expect("diagnostics should be a list")
    }

    /// The result of a request that must succeed.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.start_request(method, params);
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{method} failed: {response}");
        response["result"].take()
    }

    pub fn start_request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    /// Answers a `request` of the server.
    pub fn respond(&mut self, request: &Value, result: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&notification(method, params));
    }

    /// The parameters of the next notification of a kind.
    pub fn wait_for(&mut self, method: &str) -> Value {
        self.receive(|message| message["method"] == method)["params"].take()
    }

    /// The first message that is `wanted`. Others stay for later calls.
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.backlog.iter().position(&wanted) {
            return self.backlog.remove(index).unwrap();
        }
        loop {
            let message = self.next_message().unwrap_or_else(|| panic!("the server went away: {:?}", self.backlog));
            if wanted(&message) {
                return message;
            }
            self.backlog.push_back(message);
        }
    }

    pub fn send(&mut self, message: &Value) {
        self.send_body(message.to_string().as_bytes());
    }

    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        let to_server = self.to_server.as_mut().expect("the input is closed");
        to_server.write_all(bytes).expect("the server should be reading");
    }

    pub fn close_input(&mut self) {
        self.to_server = None;
    }

    /// Waits for the server to end. Its last messages can still be received.
    pub fn exit_code(&mut self) -> Option<i32> {
        while let Some(message) = self.next_message() {
            self.backlog.push_back(message);
        }
        self.process.as_mut()?.wait().ok()?.code()
    }

    /// The messages that have been received but not asked for.
    pub fn backlog(&self) -> impl Iterator<Item = &Value> {
        self.backlog.iter()
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref().map(Child::id)
    }

    fn next_message(&self) -> Option<Value> {
        let message = self.from_server.recv_timeout(PATIENCE);
        assert!(message != Err(RecvTimeoutError::Timeout), "the server is silent, after {:?}", self.backlog);
        message.ok()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            _ = process.kill();
            _ = process.wait();
        }
    }
}

/// The capabilities of a client that takes code actions as literals, and may resolve their edits lazily.
pub fn make_action_capabilities(resolves_edits: bool) -> Value {
    let mut support = json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } });
    if resolves_edits {
        (support["dataSupport"], support["resolveSupport"]) = (json!(true), json!({ "properties": ["edit"] }));
    }
    json!({ "textDocument": { "codeAction": support } })
}

/// What [`Client::open`] sends.
pub fn open_message(uri: &str, text: &str) -> Value {
    let document = json!({ "uri": uri, "languageId": "mlir", "version": 1, "text": text });
    notification("textDocument/didOpen", json!({ "textDocument": document }))
}

/// What [`Client::change`] sends.
pub fn change_message(uri: &str, version: u64, changes: &[Value]) -> Value {
    let document = json!({ "uri": uri, "version": version });
    notification("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }))
}

fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}

/// From a line and a column, both from 0.
pub fn position((line, character): (usize, usize)) -> Value {
    json!({ "line": line, "character": character })
}

pub fn range(start: (usize, usize), end: (usize, usize)) -> Value {
    json!({ "start": position(start), "end": position(end) })
}

/// One of the changes for [`Client::change`].
pub fn replace(start: (usize, usize), end: (usize, usize), text: &str) -> Value {
    json!({ "range": range(start, end), "text": text })
}

fn read_message(reader: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    for line in reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.strip_prefix("Content-Length: ").and_then(|length| length.parse().ok()).or(length);
    }
    let mut body = vec![0; length?];
    reader.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).expect("the server should send JSON"))
}
