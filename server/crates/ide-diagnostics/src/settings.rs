//! What the user chose.

use std::sync::Arc;

use mlir_lens_ir::Release;

use crate::{COptions, LlvmOptions, Target, Tools};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Code that cannot reach one of these is an error.
    pub targets: Vec<Target>,
    pub c: COptions,
    pub llvm: LlvmOptions,
    pub tools: Arc<Tools>,
    /// The value of `mlir-version`.
    pub release: Option<Release>,
}

impl Settings {
    /// The configured release, or else the toolchain's. The first call may run the toolchain.
    pub fn find_release(&self) -> Option<Release> {
        self.release.or_else(|| self.tools.toolchain.as_ref()?.get_release().map(Release))
    }

    /// The release whose syntax `lower` and the previews print.
    pub fn get_output_release(&self) -> Release {
        self.find_release().unwrap_or_default().clamp_to_printable()
    }
}
