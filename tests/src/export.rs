//! The C exporter: its upstream style is `mlir-translate`'s text.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::support::process::output;
use crate::support::tally::Tally;
use crate::support::{chunks, files, tools};

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories of .mlir files, whose chunks are compared if mlir-translate takes them
    #[arg(default_value = "tests/fixtures/export")]
    directories: Vec<PathBuf>,
}

pub struct Tools {
    lens: PathBuf,
    translate: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let tools = Tools::find()?;
    let mut tally = Tally::default();
    for directory in &arguments.directories {
        for path in files::mlir_files(directory)? {
            compare_file(&path, &tools, &mut tally)?;
        }
    }
    Ok(tally)
}

impl Tools {
    pub fn find() -> Result<Self> {
        Ok(Self { lens: tools::mlir_lens()?, translate: tools::mlir("mlir-translate")? })
    }

    pub fn ours(&self, text: &str, flags: &[&str]) -> Result<String> {
        output(Command::new(&self.lens).args(["lower", "--to", "c", "-"]).args(flags), text)
    }

    pub fn theirs(&self, text: &str) -> Result<String> {
        let translate = |flags: &[&str]| output(Command::new(&self.translate).arg("--mlir-to-cpp").args(flags), text);
        match translate(&[]) {
            Err(error) if error.to_string().contains("multiple blocks") => translate(&["--declare-variables-at-top"]),
            outcome => outcome,
        }
    }
}

pub fn first_difference(ours: &str, theirs: &str) -> Option<String> {
    let pair = ours.split('\n').zip(theirs.split('\n')).find(|(ours, theirs)| ours != theirs);
    (ours != theirs).then(|| match pair {
        Some((ours, theirs)) => format!("{ours:?} should be {theirs:?}"),
        None => "the texts end differently".into(),
    })
}

fn compare_file(path: &Path, tools: &Tools, tally: &mut Tally) -> Result<()> {
    let text = files::read(path)?;
    for chunk in chunks::split(&text).iter().filter(|chunk| chunk.text.contains("emitc.")) {
        let Ok(theirs) = tools.theirs(chunk.text) else { continue };
        let failure = match tools.ours(chunk.text, &["--style", "upstream"]) {
            Ok(ours) => first_difference(&ours, &theirs),
            Err(error) => Some(error.to_string()),
        };
        tally.record(format!("{}:{}", path.display(), chunk.lines.start), failure);
    }
    Ok(())
}
