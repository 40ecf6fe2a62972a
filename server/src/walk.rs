//! Finding the MLIR files under a directory.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use mlir_lens_syntax::MLIR_EXTENSIONS;

/// In order, without those that Git would ignore, and without symbolic links to anything but such a file.
pub fn mlir_files(directory: &Path) -> impl Iterator<Item = Result<PathBuf, String>> {
    // A `.gitignore` counts without a repository too, but one from above a repository does not count inside it.
    let root = directory.canonicalize().ok();
    let in_repository = root.iter().flat_map(|root| root.ancestors()).any(|path| path.join(".git").exists());
    let entries = WalkBuilder::new(directory).require_git(in_repository).sort_by_file_name(Ord::cmp).build();
    entries.filter_map(move |entry| match entry {
        Ok(entry) => {
            let path = entry.path();
            let is_inside =
                |target: PathBuf| root.as_ref().is_some_and(|root| target.starts_with(root)) && is_mlir_file(&target);
            let is_included =
                is_mlir_file(path) && (!entry.path_is_symlink() || path.canonicalize().is_ok_and(is_inside));
            is_included.then(|| Ok(path.strip_prefix(".").unwrap_or(path).into()))
        }
        // Like Git, pass over a pattern that cannot be read.
        Err(error) => error.is_io().then(|| Err(error.to_string())),
    })
}

fn is_mlir_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| MLIR_EXTENSIONS.iter().any(|known| extension == *known)) && path.is_file()
}
