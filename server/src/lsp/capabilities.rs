//! What the client can do, and what we offer it.

use mlir_lens_syntax::Encoding;
use tower_lsp_server::ls_types::*;

use super::actions;

#[derive(Clone, Copy)]
pub struct Abilities {
    pub encoding: Encoding,
    pub markdown: bool,
    /// Takes `documentChanges` in a workspace edit.
    pub has_versioned_edits: bool,
    /// Takes code actions as literals, and not only as commands.
    pub has_action_literals: bool,
    /// Asks for a code action's edit when the user picks it.
    pub resolves_edits: bool,
    pub prepares_renames: bool,
    pub has_snippets: bool,
    /// Takes a parameter as a range of its signature.
    pub has_label_offsets: bool,
    pub nests_symbols: bool,
    /// Shows a diagnostic's code as a link.
    pub links_codes: bool,
    /// Answers `workspace/configuration`.
    pub serves_settings: bool,
    /// Takes a dynamic registration for `workspace/didChangeConfiguration`.
    pub registers_settings_changes: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    /// Answers `window/showDocument`.
    pub shows_documents: bool,
    /// Runs the preview command by itself.
    pub shows_previews: bool,
    /// Runs the pipeline explorer's command by itself.
    pub shows_passes: bool,
}

impl Abilities {
    pub fn new(client: &ClientCapabilities) -> Self {
        let encodings = client.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        let has_utf8 = encodings.unwrap_or_default().contains(&PositionEncodingKind::UTF8);
        let document = client.text_document.as_ref();
        let formats = document.and_then(|document| document.hover.as_ref()?.content_format.as_ref());
        let actions = document.and_then(|document| document.code_action.as_ref());
        let actions = actions.filter(|actions| actions.code_action_literal_support.is_some());
        let resolved = actions.filter(|actions| actions.data_support == Some(true));
        let resolved = resolved.and_then(|actions| actions.resolve_support.as_ref());
        let signatures = document.and_then(|it| it.signature_help.as_ref()?.signature_information.as_ref());
        let workspace = client.workspace.as_ref();
        Self {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            // Hovers were Markdown before clients could list formats.
            markdown: formats.is_none_or(|formats| formats.contains(&MarkupKind::Markdown)),
            has_versioned_edits: workspace.and_then(|it| it.workspace_edit.as_ref()?.document_changes) == Some(true),
            has_action_literals: actions.is_some(),
            registers_settings_changes: workspace
                .and_then(|it| it.did_change_configuration.as_ref()?.dynamic_registration)
                == Some(true),
            resolves_edits: resolved.is_some_and(|support| support.properties.iter().any(|name| name == "edit")),
            has_snippets: document.and_then(|it| it.completion.as_ref()?.completion_item.as_ref()?.snippet_support)
                == Some(true),
            has_label_offsets: signatures.and_then(|it| it.parameter_information.as_ref()?.label_offset_support)
                == Some(true),
            prepares_renames: document.and_then(|it| it.rename.as_ref()?.prepare_support) == Some(true),
            nests_symbols: document.and_then(|it| it.document_symbol.as_ref()?.hierarchical_document_symbol_support)
                == Some(true),
            links_codes: document.and_then(|it| it.publish_diagnostics.as_ref()?.code_description_support)
                == Some(true),
            refreshes_lenses: workspace.and_then(|it| it.code_lens.as_ref()?.refresh_support) == Some(true),
            refreshes_hints: workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support) == Some(true),
            shows_documents: client
                .window
                .as_ref()
                .and_then(|it| it.show_document.as_ref())
                .is_some_and(|it| it.support),
            shows_previews: client.experimental.as_ref().is_some_and(|it| it["mlirLens"]["showPreview"] == true),
            shows_passes: client.experimental.as_ref().is_some_and(|it| it["mlirLens"]["showPasses"] == true),
            serves_settings: client.workspace.as_ref().is_some_and(|workspace| workspace.configuration == Some(true)),
        }
    }

    pub fn offer(self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(actions::KINDS.into()),
            resolve_provider: Some(self.resolves_edits),
            ..Default::default()
        };
        let encoding = match self.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Chars => PositionEncodingKind::UTF32,
        };
        let commands = [
            (super::pipeline_actions::APPLY_PIPELINE, false),
            (actions::APPLY_ACTION, self.has_action_literals),
            (super::lenses::SHOW_PREVIEW, self.shows_previews),
            (super::explore::SHOW_PASSES, self.shows_passes),
        ];
        ServerCapabilities {
            position_encoding: Some(encoding),
            text_document_sync: Some(sync.into()),
            semantic_tokens_provider: Some(super::semantic_tokens::options()),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands
                    .into_iter()
                    .filter(|(_, is_omitted)| !is_omitted)
                    .map(|(name, _)| name.into())
                    .collect(),
                ..Default::default()
            }),
            experimental: Some(
                serde_json::json!({ "mlirLens": { "preview": true, "bytecode": true, "explore": true, "status": true } }),
            ),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            document_highlight_provider: Some(OneOf::Left(true)),
            rename_provider: Some(match self.prepares_renames {
                true => OneOf::Right(RenameOptions {
                    prepare_provider: Some(true),
                    work_done_progress_options: Default::default(),
                }),
                false => OneOf::Left(true),
            }),
            document_symbol_provider: Some(OneOf::Left(true)),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            call_hierarchy_provider: Some(true.into()),
            folding_range_provider: Some(true.into()),
            selection_range_provider: Some(true.into()),
            document_link_provider: Some(DocumentLinkOptions {
                resolve_provider: None,
                work_done_progress_options: Default::default(),
            }),
            completion_provider: Some(super::completion::options()),
            signature_help_provider: Some(super::completion::signature_options()),
            document_formatting_provider: Some(OneOf::Left(true)),
            document_range_formatting_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(if self.has_action_literals { actions.into() } else { true.into() }),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}
