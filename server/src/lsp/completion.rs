//! `textDocument/completion` and `textDocument/signatureHelp`.

use mlir_lens_ide::{self as ide, CompletionKind};
use tower_lsp_server::ls_types::*;

use super::workspace::View;

pub fn options() -> CompletionOptions {
    let triggers = ["%", "@", "^", "#", "!", "."];
    CompletionOptions { trigger_characters: Some(triggers.map(Into::into).into()), ..Default::default() }
}

pub fn signature_options() -> SignatureHelpOptions {
    SignatureHelpOptions { trigger_characters: Some(vec!["(".into(), ",".into()]), ..Default::default() }
}

pub fn complete(view: &View, position: Position) -> Option<CompletionResponse> {
    let list = ide::completions(&view.snapshot, &view.settings.tools, view.lines.offset(position));
    let range = view.lines.range(&list.range);
    let items = list.items.into_iter().enumerate().map(|(rank, item)| {
        // VS Code takes Enter as accepting any snippet, even one that inserts only what has been typed.
        let snippet = item.snippet.filter(|snippet| view.abilities.has_snippets && *snippet != item.label);
        CompletionItem {
            kind: Some(kind(item.kind)),
            detail: item.detail,
            documentation: item.doc.map(Documentation::String),
            sort_text: Some(format!("{rank:04}")),
            insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(TextEdit::new(range, snippet.unwrap_or_else(|| item.label.clone())).into()),
            label: item.label,
            ..Default::default()
        }
    });
    Some(CompletionList { is_incomplete: list.is_incomplete, items: items.collect() }.into())
}

fn kind(kind: CompletionKind) -> CompletionItemKind {
    match kind {
        CompletionKind::Op => CompletionItemKind::METHOD,
        CompletionKind::Value => CompletionItemKind::VARIABLE,
        CompletionKind::Block => CompletionItemKind::REFERENCE,
        CompletionKind::Symbol => CompletionItemKind::FUNCTION,
        CompletionKind::Alias => CompletionItemKind::CONSTANT,
        CompletionKind::Type => CompletionItemKind::STRUCT,
        CompletionKind::Keyword => CompletionItemKind::ENUM_MEMBER,
    }
}

pub fn signature_help(view: &View, position: Position) -> Option<SignatureHelp> {
    let ide::Signature { label, parameters, active } =
        ide::signature_help(&view.snapshot, view.lines.offset(position))?;
    let (mut bytes, mut units) = (0, 0);
    let parameter = |range: std::ops::Range<usize>| ParameterInformation {
        // Only offsets tell apart the parameters of `(i32, i32)`.
        label: match view.abilities.has_label_offsets {
            true => ParameterLabel::LabelOffsets([range.start, range.end].map(|offset| {
                units += label[std::mem::replace(&mut bytes, offset)..offset].encode_utf16().count() as u32;
                units
            })),
            false => ParameterLabel::Simple(label[range].into()),
        },
        documentation: None,
    };
    let (parameters, active_parameter) = (Some(parameters.into_iter().map(parameter).collect()), Some(active as u32));
    let signatures = vec![SignatureInformation { label, documentation: None, parameters, active_parameter }];
    Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
}
