//! `mlir-opt`, the judge of what is valid.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{chunks, process, tools};

const OUTPUT_MARKER: &str = "// end of a chunk";

pub struct MlirOpt(PathBuf);

#[derive(Clone, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// With the first error.
    Rejected(String),
    Crashed,
}

impl MlirOpt {
    pub fn find() -> Result<Self> {
        tools::mlir("mlir-opt").map(Self)
    }

    pub fn judge(&self, text: &str) -> Result<Verdict> {
        let finished = process::run(&mut self.command(), text)?;
        let first_error = finished.stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1));
        Ok(match (finished.code, first_error) {
            (Some(0), None) => Verdict::Accepted,
            (Some(0 | 1), error) => Verdict::Rejected(error.unwrap_or_default().into()),
            _ => Verdict::Crashed,
        })
    }

    /// The first complaint about the `expected-…` lines of a file, which may have chunks and unknown dialects.
    pub fn unmet_expectation(&self, text: &str) -> Result<Option<String>> {
        let flags = ["--split-input-file", "--verify-diagnostics", "--allow-unregistered-dialect"];
        let finished = process::run(self.command().args(flags), text)?;
        Ok((finished.code != Some(0)).then(|| finished.stderr.lines().next().unwrap_or_default().into()))
    }

    /// Whether each chunk is accepted, or `None` where it crashes the tool.
    pub fn accepts_each(&self, chunks: &[String]) -> Result<Vec<Option<bool>>> {
        Ok(self.reprint_each(chunks)?.into_iter().map(|printed| Some(!printed?.is_empty())).collect())
    }

    /// Each chunk as the tool prints it: empty if it is rejected, and `None` where it crashes the tool.
    /// Takes one process unless one does.
    pub fn reprint_each(&self, chunks: &[String]) -> Result<Vec<Option<String>>> {
        if chunks.is_empty() {
            return Ok(vec![]);
        }
        let mut command = self.command();
        command.args(["--split-input-file", &format!("--output-split-marker={OUTPUT_MARKER}")]);
        let finished = process::run(&mut command, &chunks::join(chunks))?;
        let printed = finished.stdout.split(OUTPUT_MARKER);
        let modules: Vec<_> = printed.map(|module| Some(module.trim().to_owned())).collect();
        if matches!(finished.code, Some(0 | 1)) && modules.len() == chunks.len() {
            return Ok(modules);
        }
        if chunks.len() <= 1 {
            return Ok(vec![None; chunks.len()]);
        }
        let (first, second) = chunks.split_at(chunks.len() / 2);
        Ok([self.reprint_each(first)?, self.reprint_each(second)?].concat())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        // Naming the frames of a crash takes seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
    }
}
