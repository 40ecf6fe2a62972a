//! `mlir-lens fmt`.

use std::path::PathBuf;

use mlir_lens_ide::format;
use mlir_lens_ide_db::Snapshot;

use super::input::Input;
use super::rewrite::FileRewrite;
use super::{Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders (walked for .mlir files, honouring .gitignore), or - to print standard input formatted
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing; list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Status {
    Input::for_each(&arguments.paths, |input| format_one(input, arguments.check))
}

fn format_one(input: &Input, only_check: bool) -> Result<Status, String> {
    let mut rewrite = FileRewrite::read(input)?;
    rewrite.apply(&format(&Snapshot::new(rewrite.text()), 0..usize::MAX));
    if !only_check {
        rewrite.save()?;
    } else if rewrite.is_changed() {
        output::print(format!("{}\n", input.name()))?;
        return Ok(Status::BadInput);
    }
    Ok(Status::Success)
}
