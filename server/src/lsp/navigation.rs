//! Definitions, references, highlights and renaming.

use mlir_lens_ide as ide;
use tower_lsp_server::ls_types::*;

use super::workspace::View;
use crate::uri_path::make_file_uri;

pub fn definition(view: &View, position: Position) -> Option<GotoDefinitionResponse> {
    let offset = view.lines.offset(position);
    if let Some(range) = ide::definition(&view.snapshot, offset) {
        return Some(Location::new(view.uri.clone(), view.lines.range(&range)).into());
    }
    let (path, line) = mlir_lens_ide_toolchain::op_definition(&view.snapshot, &view.settings.tools, offset)?;
    let start = Position::new(line, 0);
    Some(Location::new(make_file_uri(path)?, Range::new(start, start)).into())
}

pub fn references(view: &View, position: Position, with_definition: bool) -> Vec<Location> {
    let all = ide::references(&view.snapshot, view.lines.offset(position)).into_iter();
    let wanted = all.filter(|reference| with_definition || !reference.is_definition);
    wanted.map(|reference| Location::new(view.uri.clone(), view.lines.range(&reference.range))).collect()
}

pub fn highlights(view: &View, position: Position) -> Vec<DocumentHighlight> {
    let highlight = |reference: ide::Reference| DocumentHighlight {
        range: view.lines.range(&reference.range),
        kind: Some(if reference.is_definition { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    ide::references(&view.snapshot, view.lines.offset(position)).into_iter().map(highlight).collect()
}

pub fn prepare_rename(view: &View, position: Position) -> Option<PrepareRenameResponse> {
    let range = ide::prepare_rename(&view.snapshot, view.lines.offset(position))?;
    Some(PrepareRenameResponse::Range(view.lines.range(&range)))
}

pub fn rename(view: &View, position: Position, name: &str) -> Result<WorkspaceEdit, String> {
    Ok(view.edit(ide::rename(&view.snapshot, view.lines.offset(position), name)?))
}
