//! Previews as files, for a client that has no panel to show them in.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use mlir_lens_ide::FunctionPreview;
use mlir_lens_ide_db::Diagnostic;
use mlir_lens_toolchain::write_atomically;
use parking_lot::Mutex;
use tempfile::TempDir;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams};

use super::capabilities::Abilities;
use super::preview::format_name;
use super::workspace::View;
use crate::uri_path::make_file_uri;

const MAX_NAME_CHARS: usize = 64;

/// A folder that only the user can enter. It is made on first use.
#[derive(Default)]
pub struct PreviewFiles(Mutex<Option<TempDir>>);

impl PreviewFiles {
    /// A function's preview in one format always has the same path, so that the editor reuses its window.
    pub fn write(&self, view: &View, preview: FunctionPreview) -> io::Result<PathBuf> {
        let (extension, text) = match (&preview.outcome, preview.language) {
            (Err(blockers), _) => ("txt", blockers_text(view, &preview, blockers)),
            (Ok(listing), "llvm") => ("ll", listing.text.clone()),
            (Ok(listing), "spirv") => ("spvasm", listing.text.clone()),
            (Ok(listing), language) => (language, listing.text.clone()),
        };
        self.write_text(
            &preview.function,
            (view.uri.as_str(), &preview.function, format_name(preview.format)),
            extension,
            &text,
        )
    }

    /// The same `name` and `key` give the same path.
    pub fn write_text(&self, name: &str, key: impl Hash, extension: &str, text: &str) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let name = name.chars().take(MAX_NAME_CHARS);
        let name: String = name.map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();

        let mut directory = self.0.lock();
        // Systems clean out old temporary folders.
        let kept = directory.take().filter(|directory| directory.path().is_dir());
        let directory = directory.insert(kept.map_or_else(create_private_directory, Ok)?);
        let path = directory.path().join(format!("{name}-{:08x}.{extension}", hasher.finish() as u32));
        write_atomically(&path, text.as_bytes())?;
        Ok(path)
    }

    pub fn remove(&self) {
        self.0.lock().take();
    }
}

/// Opens the preview that was `written`, or else says where it is or why there is none.
pub async fn show(client: &Client, abilities: Abilities, written: Option<io::Result<PathBuf>>) {
    let path = match written {
        Some(Ok(path)) => path,
        Some(Err(error)) => {
            return client.show_message(MessageType::ERROR, format!("Cannot write the preview: {error}")).await;
        }
        None => return client.show_message(MessageType::INFO, "There is no function to preview.").await,
    };
    if let Some(uri) = make_file_uri(&path).filter(|_| abilities.shows_documents) {
        let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
        if client.show_document(params).await == Ok(true) {
            return;
        }
    }
    client.show_message(MessageType::INFO, format!("The preview is in {}", path.display())).await;
}

fn create_private_directory() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("mlir-lens-").tempdir()
}

fn blockers_text(view: &View, preview: &FunctionPreview, blockers: &[Diagnostic]) -> String {
    let mut text = format!("@{} cannot be lowered to {}:\n\n", preview.function, format_name(preview.format));
    for blocker in blockers {
        let start = view.lines.position(blocker.range.start);
        text += &format!("{}:{}: {}\n", start.line + 1, start.character + 1, blocker.message);
    }
    text.extend(preview.command.iter().map(|command| format!("\nThe toolchain ran: {command}\n")));
    text
}
