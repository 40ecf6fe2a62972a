//! What a source of settings says about the user's own tools. Nothing in here is trusted yet.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use serde::Deserialize;

use super::Layer;

/// The flags whose value is a file.
const PATH_FLAGS: [&str; 3] = ["load-dialect-plugin", "load-pass-plugin", "irdl-file"];

/// A value, with where it was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(transparent)]
pub struct Named<T> {
    pub value: T,
    /// The directory of its `mlir-lens.toml`; nothing for an editor's setting.
    #[serde(skip)]
    pub directory: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of toolchain settings")]
pub struct ToolchainLayer {
    pub path: Option<Named<PathBuf>>,
    pub flags: Option<Named<Words>>,
    pub timeout: Option<Seconds>,
    pub engine: Option<EngineName>,
    pub pipeline: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of TableGen settings")]
pub struct TablegenLayer {
    pub files: Option<Named<Vec<PathBuf>>>,
    pub includes: Option<Named<Vec<PathBuf>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum EngineName {
    /// The built-in engine, after the toolchain for other dialects
    Auto,
    /// The built-in engine alone
    Builtin,
    /// Exactly what your own tools emit
    Toolchain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        time.map(Self).ok_or("a timeout is a number of seconds above 0")
    }
}

/// A tool's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "Spelling")]
pub struct Words(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected flags or a pass pipeline, as one string or a list of strings")]
enum Spelling {
    Line(String),
    List(Vec<String>),
}

impl TryFrom<Spelling> for Words {
    type Error = &'static str;

    fn try_from(spelling: Spelling) -> Result<Self, Self::Error> {
        let line = match &spelling {
            Spelling::List(words) => return Ok(Self(words.clone())),
            Spelling::Line(line) => line.trim(),
        };
        if line.is_empty() || line.starts_with('-') {
            return shlex::split(line).map(Self).ok_or("a quote in the flags is not closed");
        }
        let passes = line.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let is_anchored = passes.split_once('(').is_some_and(|(op, _)| matches!(op.trim(), "builtin.module" | "any"));
        let pipeline = if is_anchored { passes } else { format!("builtin.module({passes})") };
        Ok(Self(vec![format!("--pass-pipeline={pipeline}")]))
    }
}

impl<T> Named<T> {
    /// `path` as seen from where this was written.
    pub fn locate(&self, path: &Path, editor_directory: &Path) -> PathBuf {
        let from_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        from_home
            .unwrap_or_else(|| self.directory.as_deref().unwrap_or(editor_directory).join(path))
            .components()
            .collect()
    }
}

impl Named<Words> {
    /// The arguments, which mean the same in any working directory.
    pub fn arguments(&self, editor_directory: &Path) -> Vec<String> {
        let located = |word: &String| match word.split_once('=') {
            Some((flag, path)) if PATH_FLAGS.contains(&flag.trim_start_matches('-')) => {
                format!("{flag}={}", self.locate(Path::new(path), editor_directory).display())
            }
            _ => word.clone(),
        };
        self.value.0.iter().map(located).collect()
    }
}

impl ToolchainLayer {
    pub(super) fn over(self, weaker: Self) -> Self {
        Self {
            path: self.path.filter(|path| !path.value.as_os_str().is_empty()).or(weaker.path),
            flags: self.flags.or(weaker.flags),
            timeout: self.timeout.or(weaker.timeout),
            engine: self.engine.or(weaker.engine),
            pipeline: self.pipeline.or(weaker.pipeline),
        }
    }
}

impl TablegenLayer {
    pub(super) fn over(self, weaker: Self) -> Self {
        Self { files: self.files.or(weaker.files), includes: self.includes.or(weaker.includes) }
    }
}

impl Layer {
    /// Marks every value as written in the `mlir-lens.toml` in `directory`.
    pub(super) fn set_base_directory(&mut self, directory: &Path) {
        let words = self.toolchain.flags.iter_mut().chain(self.pipelines.values_mut()).map(|it| &mut it.directory);
        let lists = self.tablegen.files.iter_mut().chain(&mut self.tablegen.includes).map(|it| &mut it.directory);
        for place in self.toolchain.path.iter_mut().map(|it| &mut it.directory).chain(words).chain(lists) {
            *place = Some(directory.into());
        }
    }
}
