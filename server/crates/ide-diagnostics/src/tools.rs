//! The user's own tools, as far as they may run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mlir_lens_ide_db::{Cancel, Extensions};
use mlir_lens_toolchain::{Toolchain, Trust};

/// Everything in here has the trust that it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tools {
    pub toolchain: Option<Toolchain>,
    pub engine: EngineChoice,
    /// The flags of each named pipeline.
    pub pipelines: BTreeMap<String, Vec<String>>,
    /// The named pipeline that replaces ours.
    pub pipeline: Option<String>,
    /// Whether the passes on the file's `RUN:` lines may run.
    pub trusts_run_lines: bool,
    /// What decides whether the plugins and the program that a `RUN:` line names may run.
    pub plugin_trust: Option<Trust>,
    /// The project's `.td` files, and the folders that they include from.
    pub tablegen_files: Vec<PathBuf>,
    pub tablegen_includes: Vec<PathBuf>,
    pub context: ToolContext,
}

/// The state that tool runs share. It affects no result, so any two are equal and cached results outlive it.
#[derive(Clone, Default)]
pub struct ToolContext {
    /// Owned by the server or the command: the outputs of earlier runs, and the loaded TableGen records.
    pub caches: Arc<Extensions>,
    /// Owned by a request that can be cancelled.
    pub cancellation: Option<Arc<ToolCancellation>>,
}

/// Stops the tool runs of one request.
pub struct ToolCancellation {
    /// Any of these stops them.
    pub triggers: Vec<Cancel>,
    /// Set once a run was stopped, which makes the request's result incomplete.
    pub interrupted: Cancel,
}

impl PartialEq for ToolContext {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for ToolContext {}

impl fmt::Debug for ToolContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolContext").finish_non_exhaustive()
    }
}

impl Tools {
    /// The toolchain, unless the built-in engine is to work alone.
    pub fn verifying(&self) -> Option<&Toolchain> {
        self.toolchain.as_ref().filter(|_| self.engine != EngineChoice::Builtin)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineChoice {
    /// The built-in engine, after the toolchain for a function outside the core dialects.
    #[default]
    Auto,
    Builtin,
    Toolchain,
}
