//! `mlir-lens transform`.

use std::path::PathBuf;

use mlir_lens_ide::transform_by_any_engine;
use mlir_lens_ide_db::Snapshot;

use super::context::Context;
use super::input::Input;
use super::{Status, output, report};
use crate::settings::{EngineName, Layer, ToolchainLayer};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file with the script and its payload, or - for standard input
    file: PathBuf,
    /// What runs the script [default: auto]
    #[arg(long)]
    engine: Option<EngineName>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let input = Input::new(&arguments.file);
    let text = input.read(context)?;
    let toolchain = ToolchainLayer { engine: arguments.engine, ..Default::default() };
    let (flags, snapshot) = (Layer { toolchain, ..Layer::default() }, Snapshot::new(&text));
    match input
        .with_tools_if_needed(context, &flags, &text, true, |settings| transform_by_any_engine(&snapshot, settings))?
    {
        Ok(transformed) => output::print(&transformed).map(|()| Status::Success),
        Err(blockers) => Ok(report::print_errors(&input, &text, blockers)),
    }
}
