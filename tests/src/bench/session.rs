//! A language server with one document. An edit is timed from its message to the diagnostics, which are checked.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mlir_lens_lsp_client::{Client, change_message, open_message, position, replace};
use serde_json::{Value, json};

use super::workloads::Workload;
use crate::support::memory;

const URI: &str = "file:///bench/input.mlir";

pub struct Session<'a> {
    pub workload: &'a Workload,
    client: Client,
    version: u64,
    /// A server that does not take ranges gets the whole text on each keystroke, as it would from an editor.
    takes_ranges: bool,
    /// From starting the process to the `initialize` reply.
    pub start_time: Duration,
}

impl<'a> Session<'a> {
    pub fn start(server: &mut Command, workload: &'a Workload) -> Self {
        let start = Instant::now();
        // `mlir-lsp-server` logs every message.
        let mut client = Client::spawn(server.stderr(Stdio::null()));
        let abilities = json!({ "capabilities": mlir_lens_lsp_client::make_action_capabilities(true) });
        let takes_ranges = client.initialize(abilities)["textDocumentSync"]["change"] == 2;
        Self { workload, client, version: 1, takes_ranges, start_time: start.elapsed() }
    }

    pub fn open(&mut self) -> Result<Duration> {
        let (time, first_line) = self.publish(&open_message(URI, &self.workload.text));
        self.expect(first_line, None)?;
        Ok(time)
    }

    pub fn open_and_hover(&mut self) -> Result<Duration> {
        let body = open_message(URI, &self.workload.text).to_string();
        let at = self.workload.position(self.workload.function_name);
        let start = Instant::now();
        self.client.send_body(body.as_bytes());
        let hover = self.client.hover(URI, at);
        let time = start.elapsed();
        ensure!(!self.workload.is_core || hover.to_string().contains("int32_t"), "the hover is {hover}");
        Ok(time)
    }

    pub fn preview_after_edit(&mut self) -> Result<Duration> {
        self.open()?;
        let params = json!({ "position": position(self.workload.position(self.workload.function_name)) });
        self.request("hover", params.clone());
        self.type_and_undo(self.workload.name_end, "z", true)?;
        Ok(self.request("hover", params))
    }

    /// The times of both. `breaks_its_line` says that the first diagnostic must then be there.
    pub fn type_and_undo(&mut self, offset: usize, typed: &str, breaks_its_line: bool) -> Result<[Duration; 2]> {
        let (text, at) = (&self.workload.text, self.workload.position(offset));
        let (edit, first_line) = self.edit(replace(at, at, typed), || [&text[..offset], &text[offset..]].join(typed));
        if breaks_its_line {
            self.expect(first_line, Some(at.0))?;
        }
        let (undoing, first_line) = self.edit(replace(at, (at.0, at.1 + typed.len()), ""), || text.clone());
        self.expect(first_line, None)?;
        Ok([edit, undoing])
    }

    /// The time is to the parsed answer.
    pub fn request(&mut self, method: &str, mut params: Value) -> Duration {
        params["textDocument"] = json!({ "uri": URI });
        let start = Instant::now();
        let _answer = self.client.request(&format!("textDocument/{method}"), params);
        start.elapsed()
    }

    pub fn peak_kibibytes(&self) -> Result<f64> {
        Ok(memory::kibibytes(&self.client, "VmHWM")? as f64)
    }

    fn edit(&mut self, edit: Value, text: impl FnOnce() -> String) -> (Duration, Option<usize>) {
        self.version += 1;
        let change = if self.takes_ranges { edit } else { json!({ "text": text() }) };
        self.publish(&change_message(URI, self.version, &[change]))
    }

    /// The time to the diagnostics, and the line of the first.
    fn publish(&mut self, message: &Value) -> (Duration, Option<usize>) {
        let body = message.to_string();
        let start = Instant::now();
        self.client.send_body(body.as_bytes());
        let diagnostics = self.client.diagnostics(URI, self.version);
        let time = start.elapsed();
        (time, diagnostics.first().and_then(|first| Some(first["range"]["start"]["line"].as_u64()? as usize)))
    }

    /// Neither server knows all the dialects of a real file, so its diagnostics are not judged.
    fn expect(&self, first_line: Option<usize>, broken_line: Option<usize>) -> Result<()> {
        let is_right = first_line == broken_line || !self.workload.is_core;
        ensure!(is_right, "the broken line is {broken_line:?}, but the first diagnostic is on {first_line:?}");
        Ok(())
    }
}
