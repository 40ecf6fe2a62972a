//! `mlir-lens.toml`, and its overrides for some of the paths below it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use parking_lot::Mutex;
use serde::Deserialize;

use super::Layer;
use super::suggestion::add_suggestion;
use crate::encoding::check_encoding;

pub const FILE_NAME: &str = "mlir-lens.toml";

/// A pattern for paths, from the directory of the file that has it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_matches('/');
        Ok(Self(GlobBuilder::new(text).literal_separator(true).build()?.compile_matcher()))
    }
}

struct Parsed {
    bytes: Vec<u8>,
    layer: Arc<Layer>,
}

/// The parsed `mlir-lens.toml` files, by path.
#[derive(Default)]
pub struct SettingsFiles(Mutex<BTreeMap<PathBuf, Parsed>>);

impl SettingsFiles {
    /// What the nearest `mlir-lens.toml` above `path`, which is absolute, says for it.
    pub fn load_layer(&self, path: &Path) -> Result<Layer, String> {
        let Some(directory) = find_settings_directory(path) else { return Ok(Layer::default()) };
        let file = self.read(directory)?;
        let below = path.strip_prefix(directory).unwrap_or(path);
        // A pattern that names a directory covers all that is in it.
        let covers = |pattern: &Pattern| below.ancestors().any(|path| pattern.0.is_match(path));
        let parts = file.overrides.iter().filter(|part| part.paths.iter().any(covers));
        Ok(parts.fold(file.over(Layer::default()), |weaker, part| part.over(weaker)))
    }

    /// The `mlir-lens.toml` in `directory`. It is parsed only when it has changed, since patterns are slow to compile.
    fn read(&self, directory: &Path) -> Result<Arc<Layer>, String> {
        let path = directory.join(FILE_NAME);
        let bytes = fs::read(&path).and_then(|bytes| check_encoding(&bytes).map(|()| bytes));
        let bytes = bytes.map_err(|error| format!("{}: {error}", path.display()))?;
        let mut parsed = self.0.lock();
        if let Some(known) = parsed.get(&path).filter(|known| known.bytes == bytes) {
            return Ok(known.layer.clone());
        }
        let layer = Arc::new(Layer::parse(&String::from_utf8_lossy(&bytes), directory)?);
        parsed.insert(path, Parsed { bytes, layer: layer.clone() });
        Ok(layer)
    }
}

impl Layer {
    fn parse(text: &str, directory: &Path) -> Result<Self, String> {
        let path = directory.join(FILE_NAME);
        let mut layer: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{}:{}: {}", path.display(), before.split('\n').count(), add_suggestion(error.message()))
        })?;
        if let Some(mistake) = layer.misplaced_key() {
            return Err(format!("{}: {mistake}", path.display()));
        }
        layer.set_base_directory(directory);
        layer.overrides.iter_mut().for_each(|part| part.set_base_directory(directory));
        Ok(layer)
    }

    fn misplaced_key(&self) -> Option<&'static str> {
        if !self.paths.is_empty() {
            Some("`paths` belongs in an [[override]]")
        } else if self.overrides.iter().any(|part| part.paths.is_empty() || !part.overrides.is_empty()) {
            Some("an [[override]] needs `paths`, and has no overrides of its own")
        } else {
            let has_it = self.overrides.iter().chain([self]).any(|part| part.untrusted_workspace.is_some());
            has_it.then_some("only an editor can set `untrusted-workspace`")
        }
    }
}

/// The directory of the `mlir-lens.toml` that governs the file `path`.
pub fn find_settings_directory(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|directory| directory.join(FILE_NAME).is_file())
}
