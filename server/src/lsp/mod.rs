//! The language server.
//!
//! One thread reads messages and starts each handler in order, so a request sees exactly the edits before it. It
//! never analyses and never writes. A second thread publishes diagnostics; requests are answered on a small pool.

mod actions;
mod backend;
mod bytecode;
mod capabilities;
mod client_process;
mod completion;
mod convert;
mod documents;
mod editor_settings;
mod explore;
mod formatting;
mod framing;
mod hover;
mod inlay_hints;
mod large_messages;
mod lenses;
mod long_answers;
mod navigation;
mod output;
mod pipeline_actions;
mod preview;
mod preview_files;
mod publisher;
#[cfg(test)]
mod registry_tests;
mod semantic_tokens;
mod status;
mod structure;
mod symbols;
mod transport;
mod trust;
mod uri;
mod verification;
mod workspace;
mod workspace_symbols;

use std::io::{self, BufReader};
use std::process::ExitCode;
use std::sync::Arc;

use tower_lsp_server::LspService;

use backend::Backend;
use preview_files::PreviewFiles;

use crate::settings::ToolCache;

/// Serves one client on the standard streams.
pub fn serve(tools: ToolCache) -> ExitCode {
    let input = BufReader::with_capacity(1 << 16, io::stdin());
    let files = Arc::new(PreviewFiles::default());
    let status = transport::serve(input, io::stdout(), |output| {
        let service = LspService::build(|client| Backend::new(client, output, files.clone(), tools));
        let service =
            service.custom_method(bytecode::METHOD, Backend::bytecode).custom_method(status::METHOD, Backend::status);
        service
            .custom_method(preview::METHOD, Backend::preview)
            .custom_method(explore::METHOD, Backend::explore)
            .finish()
    });
    files.remove();
    status
}
