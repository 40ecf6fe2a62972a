//! Asking the user whether a workspace may run what it chose.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mlir_lens_toolchain::{Grant, Trust};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageActionItem, MessageType};

const YES: &str = "Trust";
const NO: &str = "Not now";

#[derive(Clone)]
pub struct TrustPrompter {
    client: Client,
    runtime: Handle,
    /// The workspaces that have a question open, or have had a no.
    silent: Arc<Mutex<HashSet<PathBuf>>>,
    /// Says that other tools may run now.
    pub on_change: Arc<dyn Fn() + Send + Sync>,
}

impl TrustPrompter {
    pub fn new(client: Client, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        Self { client, runtime: Handle::current(), silent: Arc::default(), on_change: Arc::new(on_change) }
    }

    /// Asks on the server's own initiative, unless the workspace has a question open or has had a no. Returns at once.
    pub fn ask(&self, workspace: &Path, grants: Vec<Grant>) {
        if !grants.is_empty() && self.silent.lock().insert(workspace.into()) {
            self.runtime.spawn(self.clone().converse(workspace.into(), grants));
        }
    }

    /// Returns whether `grants` are now stored.
    async fn converse(self, workspace: PathBuf, mut grants: Vec<Grant>) -> bool {
        // They may have been found just before a yes was stored.
        let trust = Trust::of(&workspace);
        grants.retain(|grant| !trust.allows(grant));
        if !grants.is_empty() {
            let actions = [YES, NO].map(|title| MessageActionItem { title: title.into(), properties: <_>::default() });
            let question = question(&workspace, &grants);
            let answer = self.client.show_message_request(MessageType::WARNING, question, Some(actions.into())).await;
            if !matches!(answer, Ok(Some(action)) if action.title == YES) {
                return false;
            }
            if let Err(error) = Trust::grant(&workspace, grants) {
                let message = format!("mlir-lens: trust could not be stored: {error}");
                self.client.show_message(MessageType::ERROR, message).await;
                return false;
            }
        }
        self.silent.lock().remove(&workspace);
        (self.on_change)();
        true
    }
}

/// A question that the user's own command calls for, so it is asked even after a no.
pub struct TrustPrompt {
    pub prompter: TrustPrompter,
    pub workspace: PathBuf,
    pub grants: Vec<Grant>,
}

impl TrustPrompt {
    /// The task gives whether trust was granted. It stores the answer even if its handle is dropped.
    pub fn show(self) -> JoinHandle<bool> {
        self.prompter.runtime.clone().spawn(self.prompter.converse(self.workspace, self.grants))
    }
}

fn question(workspace: &Path, grants: &[Grant]) -> String {
    let list = grants.iter().map(Grant::to_string).collect::<Vec<_>>().join("; ");
    // VS Code makes a link of `[text](target)` in a message, which would hide what is being asked for.
    format!("mlir-lens: may the workspace {workspace:?} run {list}?").replace("](", "] (")
}
