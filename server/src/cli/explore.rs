//! `mlir-lens explore`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mlir_lens_ide_db::{Snapshot, functions};
use mlir_lens_ide_toolchain::{Pipeline, explore};
use mlir_lens_syntax::{Encoding, Position, Text, symbol_name};

use super::context::Context;
use super::input::Input;
use super::{Status, output};
use crate::passes;
use crate::settings::{Layer, ToolchainLayer};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to run passes on, or - for standard input
    file: PathBuf,
    /// Run this pipeline of mlir-lens.toml [default: the one that it chooses, else the first RUN: line]
    #[arg(long, value_name = "NAME", conflicts_with = "run_line")]
    pipeline: Option<String>,
    /// Run the passes of the RUN: command on line N of the file
    #[arg(long, value_name = "N")]
    run_line: Option<NonZeroUsize>,
    /// Run them only on this function, with what it needs
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let input = Input::new(&arguments.file);
    let source = input.read(context)?;
    let toolchain = ToolchainLayer { pipeline: arguments.pipeline.clone(), ..Default::default() };
    let settings = input.settings(context, &Layer { toolchain, ..Layer::default() }, &source)?;
    let (snapshot, text) = (Snapshot::new(&source), Text::new(&source));
    let end_of =
        |line: NonZeroUsize| text.offset(Position { line: line.get() - 1, column: usize::MAX }, Encoding::Utf8);
    let pipeline = arguments.run_line.map_or(Pipeline::Default, |line| Pipeline::RunLine(end_of(line)));
    let find = |name: &str| {
        let found = functions(&snapshot).find(|function| function.name == symbol_name(name));
        found.map(|it| it.keyword.start).ok_or_else(|| input.problem(format!("no function is named '{name}'")))
    };
    let only = arguments.function.as_deref().map(find).transpose()?;
    let directory = arguments.file.parent().filter(|directory| directory.is_dir());
    let explorations =
        explore(&snapshot, &settings.tools, &pipeline, only, directory, &|| false).map_err(|it| input.problem(it))?;
    output::print(passes::render(&explorations, |offset| text.position(offset, Encoding::Utf8).line + 1))?;
    let has_failed = explorations.iter().flat_map(|it| &it.stages).any(|stage| stage.failure.is_some());
    Ok(if has_failed { Status::BadInput } else { Status::Success })
}
