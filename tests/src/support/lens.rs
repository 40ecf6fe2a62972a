//! The command line of the `mlir-lens` under test.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::chunks::Chunk;
use super::{process, tools};

pub struct Lens(PathBuf);

/// A line of `check --format json`.
#[derive(Deserialize)]
pub struct Diagnostic {
    pub line: usize,
    pub message: String,
    column: usize,
    severity: String,
    code: String,
}

impl Lens {
    pub fn find() -> Result<Self> {
        tools::mlir_lens().map(Self)
    }

    pub fn errors_in_file(&self, path: &Path) -> Result<Vec<Diagnostic>> {
        self.check(path.as_os_str(), "", "error")
    }

    pub fn errors_in_text(&self, text: &str) -> Result<Vec<Diagnostic>> {
        self.check("-".as_ref(), text, "error")
    }

    pub fn warnings_in_text(&self, text: &str) -> Result<Vec<Diagnostic>> {
        self.check("-".as_ref(), text, "warning")
    }

    /// Fails on a panic, a crash or a hang.
    fn check(&self, path: &OsStr, input: &str, severity: &str) -> Result<Vec<Diagnostic>> {
        let arguments = ["check", "--show-expected", "--format", "json", "--"];
        let finished = process::run(Command::new(&self.0).args(arguments).arg(path), input)?;
        let ended_well = matches!(finished.code, Some(0 | 1)) && finished.stderr.is_empty();
        ensure!(ended_well, "mlir-lens ended with {:?}: {}", finished.code, finished.stderr.trim());
        let mut found: Vec<Diagnostic> = finished.stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        found.retain(|diagnostic| diagnostic.severity == severity);
        Ok(found)
    }
}

pub fn first_in<'a>(chunk: &Chunk<'_>, diagnostics: &'a [Diagnostic]) -> Option<&'a Diagnostic> {
    diagnostics.iter().find(|diagnostic| chunk.lines.contains(&diagnostic.line))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: [{}] {}", self.line, self.column, self.code, self.message.replace('\n', " | "))
    }
}
