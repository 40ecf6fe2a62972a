//! The state of a session. A handler changes it at once, or reads one version of a document in the background.

mod extensions;
mod read_requests;
mod standard;

use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use mlir_lens_ide_db::Cancel;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{DidChangeConfiguration, Notification};
use tower_lsp_server::ls_types::{ConfigurationItem, Registration};

use super::capabilities::Abilities;
use super::output::Output;
use super::preview_files::PreviewFiles;
use super::publisher::Event;
use super::semantic_tokens;
use super::workspace::Workspace;
use crate::settings::{EDITOR_SECTION, ToolCache};

pub struct Backend {
    client: Client,
    output: Output,
    session: OnceLock<Session>,
    tokens: Arc<semantic_tokens::History>,
    preview_files: Arc<PreviewFiles>,
    latest_exploration: Mutex<Cancel>,
    tools: ToolCache,
}

struct Session {
    workspace: Arc<Workspace>,
    publisher: Arc<Sender<Event>>,
}

impl Backend {
    pub fn new(client: Client, output: Output, preview_files: Arc<PreviewFiles>, tools: ToolCache) -> Self {
        Self {
            client,
            output,
            session: OnceLock::new(),
            tokens: Arc::default(),
            latest_exploration: Default::default(),
            preview_files,
            tools,
        }
    }

    fn session(&self) -> &Session {
        self.session.get().expect("the service passes on nothing before `initialize`")
    }

    fn notify_publisher(&self, event: Event) {
        self.session().publisher.send(event).expect("the publisher lives as long as the session");
    }

    /// A client that serves settings need not report a change unless the server registers for it.
    async fn register_for_settings_changes(&self) {
        let abilities = self.session().workspace.abilities;
        if abilities.serves_settings && abilities.registers_settings_changes {
            let method = DidChangeConfiguration::METHOD;
            let registration = Registration { id: method.into(), method: method.into(), register_options: None };
            _ = self.client.register_capability(vec![registration]).await;
        }
    }

    async fn pull_settings(&self) {
        let workspace = &self.session().workspace;
        if !workspace.abilities.serves_settings {
            return;
        }
        let pull = workspace.editor_settings.lock().start_pull();
        let make_item = |scope_uri| ConfigurationItem { scope_uri, section: Some(EDITOR_SECTION.into()) };
        if let Ok(sections) = self.client.configuration(pull.scopes.iter().cloned().map(make_item).collect()).await {
            workspace.editor_settings.lock().finish_pull(pull, sections);
            self.follow_settings();
        }
    }

    fn follow_settings(&self) {
        self.notify_publisher(Event::SettingsChanged);
        renewer(&self.client, self.session().workspace.abilities)();
    }
}

/// Renews what the editor shows without being asked, from any thread. Nothing waits for its answers.
fn renewer(client: &Client, abilities: Abilities) -> impl Fn() + Send + use<> {
    let (client, runtime) = (client.clone(), Handle::current());
    move || {
        if abilities.refreshes_lenses {
            let client = client.clone();
            runtime.spawn(async move { client.code_lens_refresh().await });
        }
        if abilities.refreshes_hints {
            let client = client.clone();
            runtime.spawn(async move { client.inlay_hint_refresh().await });
        }
    }
}
