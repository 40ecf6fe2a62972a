//! The workspace folders, and the settings that the client has pushed or served for them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

use crate::settings::Layer;
use crate::uri_path::get_file_path;

/// A layer, or the error from parsing it.
type ParsedLayer = Result<Layer, String>;

#[derive(Default)]
pub struct EditorSettings {
    /// In the client's order. Those that are not on this machine are left out.
    folders: Vec<(PathBuf, Uri)>,
    folder_layers: HashMap<PathBuf, ParsedLayer>,
    /// For a document outside every folder that has a layer.
    default_layer: Option<ParsedLayer>,
    /// Some clients push their settings and answer `null` to a pull, which must not erase what they pushed.
    is_default_pulled: bool,
    latest_pull_id: u64,
}

/// A `workspace/configuration` request that has not been answered.
pub struct Pull {
    id: u64,
    /// Each folder, and then `None` for all other documents.
    pub scopes: Vec<Option<Uri>>,
}

impl EditorSettings {
    pub fn change_folders(&mut self, added: impl IntoIterator<Item = Uri>, removed: impl IntoIterator<Item = Uri>) {
        for path in removed.into_iter().filter_map(|uri| get_file_path(&uri)) {
            self.folders.retain(|(known, _)| *known != path);
            self.folder_layers.remove(&path);
        }
        for uri in added {
            let path = get_file_path(&uri).filter(|path| self.folders.iter().all(|(known, _)| known != path));
            self.folders.extend(path.map(|path| (path, uri)));
        }
    }

    pub fn get_folder_paths(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|(path, _)| path.clone()).collect()
    }

    /// The layer of the innermost folder around `path`.
    pub fn get_layer(&self, path: Option<&Path>) -> ParsedLayer {
        let of_folder = path.and_then(|path| path.ancestors().find_map(|folder| self.folder_layers.get(folder)));
        of_folder.or(self.default_layer.as_ref()).cloned().unwrap_or_else(|| Ok(Layer::default()))
    }

    pub fn apply_push(&mut self, settings: Value) {
        (self.default_layer, self.is_default_pulled) = (Some(Layer::from_editor(settings)), false);
    }

    /// Supersedes every earlier pull.
    pub fn start_pull(&mut self) -> Pull {
        self.latest_pull_id += 1;
        let scopes = self.folders.iter().map(|(_, uri)| Some(uri.clone())).chain([None]).collect();
        Pull { id: self.latest_pull_id, scopes }
    }

    /// `sections` has one value for each of the scopes of `pull`.
    pub fn finish_pull(&mut self, pull: Pull, sections: Vec<Value>) {
        if pull.id != self.latest_pull_id {
            return;
        }
        self.folder_layers.clear();
        for (scope, section) in pull.scopes.into_iter().zip(sections) {
            let layer = (!section.is_null()).then(|| Layer::from_editor(section));
            match scope {
                Some(uri) => self.folder_layers.extend(get_file_path(&uri).zip(layer)),
                None if layer.is_some() || self.is_default_pulled => {
                    (self.default_layer, self.is_default_pulled) = (layer, true);
                }
                None => {}
            }
        }
    }
}
