//! Folding, selection ranges, and links to the sources that locations name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use mlir_lens_ide::{self as ide, FoldKind};
use tower_lsp_server::ls_types::*;

use super::workspace::View;
use crate::uri_path::{get_file_path, make_file_uri};

/// Clients read the chain of ranges by recursion.
const MAX_SELECTIONS: usize = 64;

pub fn folds(view: &View) -> Vec<FoldingRange> {
    let fold = |(range, kind)| {
        let Range { start, end } = view.lines.range(&range);
        let end_line = end.line.checked_sub(u32::from(kind == FoldKind::Braces)).filter(|&line| line > start.line)?;
        let kind = match kind {
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Pass => Some(FoldingRangeKind::Region),
            FoldKind::Braces | FoldKind::Block => None,
        };
        Some(FoldingRange { start_line: start.line, end_line, kind, ..Default::default() })
    };
    ide::folds(&view.snapshot).into_iter().filter_map(fold).collect()
}

pub fn selection(view: &View, position: Position) -> SelectionRange {
    let ranges = ide::selection_ranges(&view.snapshot, view.lines.offset(position));
    let chain = ranges.iter().take(MAX_SELECTIONS).rfold(None, |parent: Option<SelectionRange>, range| {
        Some(SelectionRange { range: view.lines.range(range), parent: parent.map(Box::new) })
    });
    chain.unwrap_or(SelectionRange { range: Range::new(position, position), parent: None })
}

/// Only to files that exist. A relative path counts from the document, or else from one of `folders`.
pub fn links(view: &View, folders: &[PathBuf]) -> Vec<DocumentLink> {
    let own = get_file_path(&view.uri);
    let bases = own.as_deref().and_then(Path::parent).into_iter().chain(folders.iter().map(PathBuf::as_path));
    let find = |path: &String| {
        let candidates = bases.clone().map(|base| base.join(path)).chain([PathBuf::from(path)]);
        candidates.filter(|path| path.is_absolute() && path.is_file()).find_map(make_file_uri)
    };
    let mut files = HashMap::new();
    let link = |link: ide::SourceLink| {
        let file = files.entry(link.path).or_insert_with_key(find).as_ref()?;
        let target = format!("{}#L{},{}", file.as_str(), link.line, link.column).parse().ok()?;
        Some(DocumentLink { range: view.lines.range(&link.range), target: Some(target), tooltip: None, data: None })
    };
    ide::source_links(&view.snapshot).into_iter().filter_map(link).collect()
}
