//! `mlir-lens` with real releases of MLIR as its toolchain, one module per feature.

mod discovery;
mod explore;
mod ownership;
mod previews;
mod tablegen;
mod trust;
mod verification;

use std::process::Command;

use anyhow::Result;

use crate::support::tally::Tally;
use crate::support::tools;

type Part = fn(&mut Tally) -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("discovery", discovery::run),
    ("previews", previews::run),
    ("ownership", ownership::run),
    ("trust", trust::run),
    ("verification", verification::run),
    ("explore", explore::run),
    ("tablegen", tablegen::run),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the part of this name
    part: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    for (_, part) in PARTS.iter().filter(|(name, _)| arguments.part.as_ref().is_none_or(|wanted| wanted == name)) {
        part(&mut tally)?;
    }
    Ok(tally)
}

/// `mlir-lens` with the tools of this release of MLIR.
pub fn lens_with(release: u32) -> Result<Command> {
    let mut command = Command::new(tools::mlir_lens()?);
    command.env("MLIR_LENS_TOOLCHAIN", tools::find(&format!("mlir-opt-{release}"), &format!("mlir-{release}-tools"))?);
    Ok(command)
}
