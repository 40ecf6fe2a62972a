//! The files that a command line names, and their text and settings.

use std::collections::HashSet;
use std::env;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_toolchain::{decode_bytecode, is_bytecode};
use same_file::Handle;

use super::Status;
use super::context::{Context, HOW_TO_TRUST};
use super::output;
use crate::encoding::check_encoding;
use crate::limits::{read_file, read_within_limit};
use crate::message::internal_error;
use crate::settings::{EngineName, Layer, Query};
use crate::walk::mlir_files;
use mlir_lens_syntax::MLIR_EXTENSIONS;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::File(path.into()) }
    }

    /// The inputs that `paths` name, each once: in the order given, and by name within a folder.
    pub fn expand(paths: &[PathBuf]) -> Vec<Result<Self, String>> {
        let mut inputs = Vec::new();
        for path in paths {
            match Self::new(path) {
                Self::File(directory) if directory.is_dir() => {
                    let earlier_count = inputs.len();
                    inputs.extend(mlir_files(&directory).map(|it| it.map(Self::File)));
                    if inputs.len() == earlier_count {
                        let (path, extensions) = (directory.display(), MLIR_EXTENSIONS.join(", ."));
                        output::print_to_stderr(&format!(
                            "warning: {path} has no MLIR file (.{extensions}) that Git does not ignore\n"
                        ));
                    }
                }
                input => inputs.push(Ok(input)),
            }
        }
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.clone()));
        inputs
    }

    /// Does `work` for each input that `paths` name, whatever becomes of the others. Gives the worst status.
    pub fn for_each(paths: &[PathBuf], work: impl Fn(&Input) -> Result<Status, String>) -> Status {
        let outcomes = Self::expand(paths).into_iter().map(|input| work(&input?));
        outcomes.map(Status::reporting).max().unwrap_or(Status::Success)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stdin => "<stdin>".into(),
            Self::File(path) => path.display().to_string(),
        }
    }

    /// A message about this input.
    pub fn problem(&self, cause: impl Display) -> String {
        format!("{}: {cause}", self.name())
    }

    /// The text, without a byte order mark, which editors do not count as a column. Bytecode reads as text.
    pub fn read(&self, context: &Context) -> Result<String, String> {
        let bytes = self.read_bytes().map_err(|error| self.problem(error))?;
        if is_bytecode(&bytes) {
            let tools = self.settings(context, &Layer::default(), "")?.tools;
            return decode_bytecode(tools.toolchain.as_ref(), &bytes).map_err(|cause| self.problem(cause));
        }
        let mut text = String::from_utf8_lossy_owned(bytes);
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(text)
    }

    /// `flags` over the nearest `mlir-lens.toml`, with the tools that they and the `RUN:` lines of `text` lead to.
    pub fn settings(&self, context: &Context, flags: &Layer, text: &str) -> Result<Settings, String> {
        self.settings_searching_if(context, flags, text, |_| true)
    }

    /// The same, but with no tools unless the user names any. Searching takes longer than a small file does.
    pub fn quick_settings(&self, context: &Context, flags: &Layer, text: &str) -> Result<Settings, String> {
        self.settings_searching_if(context, flags, text, Query::names_tools)
    }

    /// Does `work` with the quick settings. If it fails, and a search then finds a toolchain, does it again with that.
    /// If it `prints_mlir`, the search comes first, since the toolchain decides the release.
    pub fn with_tools_if_needed<T, E>(
        &self,
        context: &Context,
        flags: &Layer,
        text: &str,
        prints_mlir: bool,
        work: impl Fn(&Settings) -> Result<T, E>,
    ) -> Result<Result<T, E>, String> {
        let quick = self.quick_settings(context, flags, text)?;
        if prints_mlir && quick.release.is_none() {
            return Ok(work(&self.settings(context, flags, text)?));
        }
        let outcome = work(&quick);
        if outcome.is_ok() || quick.tools.toolchain.is_some() {
            return Ok(outcome);
        }
        let full = self.settings(context, flags, text)?;
        Ok(if full.tools.verifying().is_some() { work(&full) } else { outcome })
    }

    /// Turns a panic in `work` into a problem of this input, so that the others still get their turn.
    pub fn catch_panic<T>(&self, work: impl FnOnce() -> T) -> Result<T, String> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| self.problem(internal_error(panic)))
    }

    fn settings_searching_if(
        &self,
        context: &Context,
        flags: &Layer,
        text: &str,
        is_due: fn(&Query) -> bool,
    ) -> Result<Settings, String> {
        let (layer, query) = self.query(context, flags, text)?;
        if flags.toolchain.engine == Some(EngineName::Builtin) || !is_due(&query) {
            return Ok(layer.into_settings(&query.without_tools()));
        }
        let found = context.tools.get(&query);
        if let Some(problem) = found.problems.first() {
            return Err(problem.clone());
        }
        if let Some(name) = flags.toolchain.pipeline.as_ref().filter(|_| found.tools.pipeline.is_none()) {
            return Err(match found.is_off {
                true => format!("the pipeline '{name}' needs a toolchain, which is turned off"),
                false => format!("the pipeline '{name}' needs trust: {HOW_TO_TRUST}"),
            });
        }
        context.report_untrusted(&found.untrusted);
        Ok(layer.into_settings(&found))
    }

    /// Standard input counts as a file in the working folder.
    fn query(&self, context: &Context, flags: &Layer, text: &str) -> Result<(Layer, Query), String> {
        let path = match self {
            Self::Stdin => Path::new("-"),
            Self::File(path) => path,
        };
        let directory = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        let path =
            directory.canonicalize().map_err(|error| self.problem(error))?.join(path.file_name().unwrap_or_default());
        let layer = flags.over(context.settings_files.load_layer(&path)?);
        let query = Query::new(&layer, &path, text, env::current_dir().ok().as_slice());
        Ok((layer, query))
    }

    /// Bytecode, or text in a UTF-8-compatible encoding.
    pub fn read_bytes(&self) -> io::Result<Vec<u8>> {
        let bytes = match self {
            Self::Stdin => read_within_limit(io::stdin(), 0)?,
            Self::File(path) => read_file(path)?,
        };
        if !is_bytecode(&bytes) {
            check_encoding(&bytes)?;
        }
        Ok(bytes)
    }

    /// Whether `path` is the same regular file as this input, by any name or link.
    pub fn is_same_file(&self, path: &Path) -> bool {
        // Opening a pipe would block.
        let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let input = match self {
            Self::Stdin => Handle::stdin().ok(),
            Self::File(input_path) => open(input_path),
        };
        input.is_some() && input == open(path)
    }
}
