//! `textDocument/inlayHint`.

use mlir_lens_ide::{HintKind, inlay_hints};
use tower_lsp_server::ls_types::{InlayHint, InlayHintKind, Range};

use super::workspace::View;

pub fn list(view: &View, range: Range) -> Vec<InlayHint> {
    let hints = inlay_hints(&view.snapshot, &view.settings, view.lines.offsets(range)).into_iter();
    let convert = |hint: mlir_lens_ide::InlayHint| InlayHint {
        position: view.lines.position(hint.offset),
        label: hint.label.into(),
        kind: (hint.kind == HintKind::Type).then_some(InlayHintKind::TYPE),
        padding_left: (hint.kind != HintKind::Type).then_some(true),
        padding_right: None,
        text_edits: None,
        tooltip: hint.tooltip.map(Into::into),
        data: None,
    };
    hints.map(convert).collect()
}
