//! What the threads of a session share: the open documents and the editor's settings.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::DialectRegistry;
use mlir_lens_toolchain::Grant;
use parking_lot::Mutex;
use tower_lsp_server::ls_types::{
    DocumentChanges, InitializeParams, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit,
    TextDocumentItem, TextEdit, Uri, WorkspaceEdit,
};

use super::capabilities::Abilities;
use super::convert::Lines;
use super::documents::Document;
use super::editor_settings::EditorSettings;
use super::trust::{TrustPrompt, TrustPrompter};
use super::uri::Key;
use super::workspace_symbols::FileSymbols;
use crate::settings::{HEAD_SIZE, Layer, Query, ResolvedTools, SettingsFiles, ToolCache};

pub struct Workspace {
    pub abilities: Abilities,
    pub documents: Mutex<HashMap<Key, Document>>,
    pub editor_settings: Mutex<EditorSettings>,
    pub file_symbols: Mutex<FileSymbols>,
    /// Locked only while `documents` is, so that no document is opened with a registry that was replaced.
    registry: Mutex<Arc<DialectRegistry>>,
    initial_settings: Result<Layer, String>,
    tools: ToolCache,
    settings_files: SettingsFiles,
    prompter: OnceLock<TrustPrompter>,
}

/// What a request is answered from.
#[derive(Clone)]
pub struct View {
    pub uri: Uri,
    pub version: i32,
    pub lines: Lines,
    pub snapshot: Snapshot,
    pub settings: Settings,
    pub abilities: Abilities,
}

impl View {
    pub fn text_edits(&self, edits: Vec<mlir_lens_ide_db::TextEdit>) -> Vec<TextEdit> {
        edits.into_iter().map(|edit| TextEdit::new(self.lines.range(&edit.range), edit.text)).collect()
    }

    /// With the document's version if the client takes one, so that it can refuse a stale edit.
    pub fn edit(&self, edits: Vec<mlir_lens_ide_db::TextEdit>) -> WorkspaceEdit {
        let (uri, edits) = (self.uri.clone(), self.text_edits(edits));
        if !self.abilities.has_versioned_edits {
            return WorkspaceEdit::new(HashMap::from([(uri, edits)]));
        }
        let text_document = OptionalVersionedTextDocumentIdentifier::new(uri, self.version);
        let edit = TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() };
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() }
    }
}

/// The whole lines at the start of a document, where its `RUN:` lines are.
fn head(document: &Document) -> String {
    let text = &document.lines.text;
    if text.len() <= HEAD_SIZE {
        return text.slice(0..text.len());
    }
    text.slice(0..text.line_range(text.position(HEAD_SIZE, document.lines.encoding).line).start)
}

impl Workspace {
    pub fn new(params: InitializeParams, tools: ToolCache) -> Self {
        let mut folders: Vec<_> = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).collect();
        #[expect(deprecated, reason = "plain clients send nothing newer")]
        let root = params.root_uri.filter(|_| folders.is_empty());
        folders.extend(root);
        let mut editor_settings = EditorSettings::default();
        editor_settings.change_folders(folders, []);
        Self {
            abilities: Abilities::new(&params.capabilities),
            documents: Mutex::default(),
            editor_settings: editor_settings.into(),
            file_symbols: Mutex::default(),
            registry: Mutex::new(BUILTIN_REGISTRY.clone()),
            initial_settings: Layer::from_editor(params.initialization_options.unwrap_or_default()),
            tools,
            settings_files: SettingsFiles::default(),
            prompter: OnceLock::new(),
        }
    }

    pub fn open_document(&self, item: TextDocumentItem) -> Key {
        let key = Key::new(&item.uri);
        let mut document = Document::open(item, self.abilities.encoding);
        let mut documents = self.documents.lock();
        document.set_registry(&self.registry.lock());
        if let Some(replaced) = documents.insert(key.clone(), document) {
            replaced.superseded.cancel();
        }
        key
    }

    /// Reparses open and future documents with `registry`. The publisher's next refresh sends their diagnostics.
    #[cfg_attr(not(test), expect(dead_code, reason = "the server does not load dialects from files yet"))]
    pub fn replace_registry(&self, registry: Arc<DialectRegistry>) {
        let mut documents = self.documents.lock();
        documents.values_mut().for_each(|document| document.set_registry(&registry));
        *self.registry.lock() = registry;
    }

    pub fn document(&self, key: &Key) -> Option<Document> {
        self.documents.lock().get(key).cloned()
    }

    pub fn get_folder_paths(&self) -> Vec<PathBuf> {
        self.editor_settings.lock().get_folder_paths()
    }

    pub fn connect(&self, prompter: TrustPrompter) {
        _ = self.prompter.set(prompter);
    }

    fn prompter(&self, query: &Query) -> Option<&TrustPrompter> {
        self.prompter.get().filter(|_| !query.is_untrusted)
    }

    /// The question for `required`, or if that is empty, for what the document's settings name. `None` if nothing
    /// awaits trust, or the editor allows no questions.
    pub fn prepare_trust_prompt(&self, key: &Key, mut required: Vec<Grant>) -> Option<TrustPrompt> {
        let (_, query, _) = self.query(key);
        if required.is_empty() {
            required.extend(self.tools.get(&query).awaiting_trust());
        }
        let prompter = self.prompter(&query).filter(|_| !required.is_empty())?;
        Some(TrustPrompt { prompter: prompter.clone(), workspace: query.workspace, grants: required })
    }

    /// Also asks the user about what awaits trust.
    fn complete(&self, layer: Layer, query: &Query, found: &ResolvedTools) -> Settings {
        if let Some(prompter) = self.prompter(query) {
            prompter.ask(&query.workspace, found.awaiting_trust().collect());
        }
        layer.into_settings(found)
    }

    /// The settings of a document, and what is wrong with them. It never waits for tools to be found.
    pub fn settings(&self, key: &Key) -> (Settings, Vec<String>) {
        let (layer, query, mut problems) = self.query(key);
        let on_change = self.prompter.get().map(|prompter| prompter.on_change.clone());
        let found = self.tools.peek(&query, move || on_change.into_iter().for_each(|tell| tell()));
        let found = found.unwrap_or_else(|| query.without_tools().into());
        problems.extend_from_slice(&found.problems);
        (self.complete(layer, &query, &found), problems)
    }

    /// The settings of a document, with its tools even if they have to be found first.
    pub fn settings_with_tools(&self, key: &Key) -> Settings {
        let (layer, query, _) = self.query(key);
        self.complete(layer, &query, &self.tools.get(&query))
    }

    /// The same with what was found, and without asking the user anything.
    pub fn in_effect(&self, key: &Key) -> (Settings, Arc<ResolvedTools>) {
        let (layer, query, _) = self.query(key);
        let found = self.tools.get(&query);
        (layer.into_settings(&found), found)
    }

    /// With what is wrong with the sources that had to be left out.
    ///
    /// `mlir-lens.toml` is read each time. That takes microseconds, and leaves no cache to go stale.
    fn query(&self, key: &Key) -> (Layer, Query, Vec<String>) {
        let folders = self.get_folder_paths();
        // A document that is not a file has the settings of the first folder.
        let path = key.get_path().map(PathBuf::from).or_else(|| folders.first().map(|folder| folder.join("-")));
        let from_file = path.as_deref().map_or(Ok(Layer::default()), |path| self.settings_files.load_layer(path));
        let from_editor = self.editor_settings.lock().get_layer(path.as_deref());
        let has_invalid_editor_settings = self.initial_settings.is_err() || from_editor.is_err();
        let (mut merged, mut problems) = (Layer::default(), Vec::new());
        for layer in [from_file, self.initial_settings.clone(), from_editor] {
            match layer {
                Ok(stronger) => merged = stronger.over(merged),
                Err(problem) => problems.push(problem),
            }
        }
        // Settings that cannot be read may be the ones that say that the workspace is not trusted.
        if has_invalid_editor_settings {
            merged.untrusted_workspace = Some(true);
        }
        let head = self.document(key).map(|document| head(&document)).unwrap_or_default();
        let path = path.unwrap_or_else(|| std::env::current_dir().unwrap_or_default().join("-"));
        let query = Query::new(&merged, &path, &head, &folders);
        (merged, query, problems)
    }

    pub fn view(&self, key: &Key, Document { uri, version, lines, snapshot, .. }: Document) -> Option<View> {
        let (layer, query, _) = self.query(key);
        let settings = layer.into_settings(&self.tools.get(&query));
        Some(View { uri, version, lines, snapshot: snapshot?, settings, abilities: self.abilities })
    }
}
