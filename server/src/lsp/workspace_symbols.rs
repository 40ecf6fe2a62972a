//! Symbols by name, in the open documents and the files under the workspace's folders.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_syntax::{Encoding, Text};
use rayon::prelude::*;
use tower_lsp_server::ls_types::{SymbolInformation, SymbolKind};

use super::convert::Lines;
use super::symbols;
use super::uri::Key;
use super::workspace::Workspace;
use crate::encoding::check_encoding;
use crate::uri_path::make_file_uri;
use crate::walk::mlir_files;

const MAX_FILES: usize = 20_000;
const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;
const MAX_RESULTS: usize = 256;

/// A file's size and the time of its last change.
type Stamp = (u64, Option<SystemTime>);

/// The symbols of the files on disk, as of the last search.
#[derive(Default)]
pub struct FileSymbols(HashMap<PathBuf, (Stamp, Vec<SymbolInformation>)>);

pub fn search(workspace: &Workspace, query: &str) -> Vec<SymbolInformation> {
    let documents = workspace.documents.lock().clone();
    let open = documents.values().filter_map(|it| Some(symbols::flat(&it.uri, &it.lines, it.snapshot.as_ref()?)));
    let open: Vec<_> = open.flatten().collect();
    let mut files = workspace.file_symbols.lock();
    files.refresh(&workspace.get_folder_paths(), workspace.abilities.encoding);
    let closed = files.0.iter().filter(|(path, _)| !documents.contains_key(&Key::from_path(path.to_path_buf())));

    let query = query.to_lowercase();
    let all =
        open.iter().map(|it| (false, it)).chain(closed.flat_map(|(_, (_, symbols))| symbols).map(|it| (true, it)));
    let all = all.filter(|(_, symbol)| symbol.kind != SymbolKind::NAMESPACE);
    let mut found: Vec<_> =
        all.filter_map(|(is_closed, it)| Some(((distance(&it.name, &query)?, is_closed), it))).collect();
    found.sort_by_key(|(rank, it)| (*rank, it.location.uri.as_str(), it.location.range.start));
    found.into_iter().take(MAX_RESULTS).map(|(_, symbol)| symbol.clone()).collect()
}

/// How far `name` is from `query`, if it has the query's characters in order.
fn distance(name: &str, query: &str) -> Option<(bool, usize)> {
    let name = name.to_lowercase();
    let mut rest = name.chars();
    query.chars().all(|wanted| rest.any(|it| it == wanted)).then(|| (!name.contains(query), name.len()))
}

impl FileSymbols {
    fn refresh(&mut self, folders: &[PathBuf], encoding: Encoding) {
        let paths = folders.iter().flat_map(|folder| mlir_files(folder)).flatten().take(MAX_FILES);
        let stamped =
            paths.filter_map(|path| fs::metadata(&path).ok().map(|it| (path, (it.len(), it.modified().ok()))));
        let mut total = 0;
        let wanted = stamped.filter(|(_, (size, _))| *size <= MAX_FILE_BYTES).take_while(|(_, (size, _))| {
            total += size;
            total <= MAX_TOTAL_BYTES
        });
        let wanted: HashMap<_, Stamp> = wanted.collect();
        self.0.retain(|path, (stamp, _)| wanted.get(path) == Some(stamp));
        let stale = wanted.into_par_iter().filter(|(path, _)| !self.0.contains_key(path));
        let fresh = stale.map(|(path, stamp)| (path.clone(), (stamp, read(&path, encoding).unwrap_or_default())));
        let fresh: Vec<_> = mlir_lens_ide_db::in_pool(|| fresh.collect());
        self.0.extend(fresh);
    }
}

fn read(path: &Path, encoding: Encoding) -> Option<Vec<SymbolInformation>> {
    let bytes = fs::read(path).ok().filter(|bytes| check_encoding(bytes).is_ok())?;
    let text = String::from_utf8_lossy(&bytes);
    // Editors do not count a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    Some(symbols::flat(&make_file_uri(path)?, &Lines { text: Text::new(text), encoding }, &Snapshot::new(text)))
}
