//! What each diagnostic code means. The text is part of the program, so that it needs no network.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use etcetera::BaseStrategy;
use mlir_lens_toolchain::write_atomically;
use tower_lsp_server::ls_types::Uri;

/// `docs/diagnostics.md`, as `build.rs` finds it.
const PAGE: &str = include_str!(env!("DIAGNOSTICS_PAGE"));

pub struct Explanation {
    pub code: &'static str,
    /// Markdown that begins with a line of summary.
    pub text: &'static str,
}

impl Explanation {
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn page(&self) -> String {
        format!("# {}\n\n{}\n", self.code, self.text)
    }
}

pub fn all() -> impl Iterator<Item = Explanation> {
    let sections = PAGE.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
    sections.map(|(code, text)| Explanation { code: code.trim(), text: text.trim() })
}

pub fn find(code: &str) -> Option<Explanation> {
    all().find(|it| it.code == code)
}

/// Puts a page for each code in the user's cache folder. A code whose page cannot be written has no link.
///
/// They are separate files because editors ignore the fragment of a `file:` URI.
pub fn links() -> HashMap<&'static str, Uri> {
    let Ok(folders) = etcetera::choose_base_strategy() else { return HashMap::new() };
    let folder = folders.cache_dir().join("mlir-lens").join(concat!("diagnostics-", env!("CARGO_PKG_VERSION")));
    let link = |explanation: Explanation| {
        let path = folder.join(explanation.code).with_extension("md");
        write_if_changed(&folder, &path, &explanation.page()).ok()?;
        Some((explanation.code, crate::uri_path::make_file_uri(path)?))
    };
    all().filter_map(link).collect()
}

fn write_if_changed(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    write_atomically(path, text.as_bytes())
}
