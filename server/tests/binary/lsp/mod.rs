mod features;
mod navigation;
#[cfg(unix)]
mod passes;
mod previews;
mod protocol;
mod reading_aids;
mod settings;
mod sync;
#[cfg(unix)]
mod tablegen;
#[cfg(unix)]
mod toolchain_previews;
mod writing;

use mlir_lens_lsp_client::Client;
use serde_json::{Value, json};

use crate::binary;

const URI: &str = "file:///nowhere/a.mlir";

fn spawn() -> Client {
    Client::spawn(binary().arg("lsp"))
}

fn start(capabilities: Value) -> Client {
    let mut client = spawn();
    client.initialize(json!({ "capabilities": capabilities }));
    client
}

/// A session with version 1 of [`URI`] open.
fn start_on(text: &str, capabilities: Value) -> Client {
    let mut client = start(capabilities);
    client.open(URI, text);
    client
}

fn shut_down(client: &mut Client) {
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(0));
}
