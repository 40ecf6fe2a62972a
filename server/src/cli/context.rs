//! The state of one run of the program.

use std::collections::HashSet;

use mlir_lens_toolchain::Grant;
use parking_lot::Mutex;

use super::output;
use super::progress::Progress;
use crate::settings::{SettingsFiles, ToolCache, ToolHost};

pub const HOW_TO_TRUST: &str = "run `mlir-lens trust`, or pass --trust";

/// Dropping it kills the tools that are still running, on return and on panic.
pub struct Context {
    pub host: ToolHost,
    pub tools: ToolCache,
    pub settings_files: SettingsFiles,
    pub progress: Progress,
    reported_grants: Mutex<HashSet<Grant>>,
}

impl Context {
    pub fn new(host: ToolHost) -> Self {
        Self {
            tools: ToolCache::new(host.clone()),
            host,
            settings_files: SettingsFiles::default(),
            progress: Progress::default(),
            reported_grants: Mutex::default(),
        }
    }

    /// Reports each of `grants` once, since the results may differ without what it allows.
    pub fn report_untrusted(&self, grants: &[Grant]) {
        for grant in grants.iter().filter(|&grant| self.reported_grants.lock().insert(grant.clone())) {
            let note = format!("note: leaving out {grant}, which is not trusted: {HOW_TO_TRUST}\n");
            self.progress.suspend(|| output::print_to_stderr(&note));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.host.pool.shut_down();
    }
}
