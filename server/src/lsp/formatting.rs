//! `textDocument/formatting` and `textDocument/rangeFormatting`.

use tower_lsp_server::ls_types::{Range, TextEdit};

use super::workspace::View;

/// The editor's tab size is not used, so that the editor, `mlir-lens fmt` and MLIR's printer agree.
pub fn format(view: &View, range: Option<Range>) -> Option<Vec<TextEdit>> {
    let range = range.map_or(0..usize::MAX, |range| view.lines.offsets(range));
    Some(view.text_edits(mlir_lens_ide::format(&view.snapshot, range)))
}
