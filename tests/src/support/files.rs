//! Reading a folder of `.mlir` files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;

/// Every `.mlir` file under `folder`, ignored or not, in order.
pub fn mlir_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "mlir") && path.is_file() {
            paths.push(path);
        }
    }
    ensure!(!paths.is_empty(), "there is no .mlir file under {}", folder.display());
    Ok(paths)
}

pub fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy_owned(bytes))
}
