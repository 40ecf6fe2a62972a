//! The formatter on real files: it changes only white space, once, and nothing that `mlir-opt` can see or prints.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::judge::Judge;
use crate::support::mlir_opt::{MlirOpt, Verdict};
use crate::support::tally::{Check, Tally};
use crate::support::{chunks, files, process, tools};

const BATCH: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files. Its chunks.tsv, if it has one, gives mlir-opt's verdicts
    folder: PathBuf,
    /// Check only every Nth file
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (judge, opt) = (Judge::for_folder(&arguments.folder)?, MlirOpt::find()?);
    let paths: Vec<_> = files::mlir_files(&arguments.folder)?.into_iter().step_by(arguments.every.into()).collect();
    let batches: Vec<_> = paths.par_chunks(BATCH).map(|paths| check(paths, &judge, &opt)).collect::<Result<_>>()?;
    let mut tally = Tally::default();
    batches.into_iter().flatten().for_each(|(name, failure)| tally.record(name, failure));
    Ok(tally)
}

fn check(paths: &[PathBuf], judge: &Judge, opt: &MlirOpt) -> Result<Vec<Check>> {
    let texts: Vec<_> = paths.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
    let once = formatted(&texts)?;
    let twice = formatted(&once)?;
    let (mut checks, mut names, mut accepted, mut changed) = (vec![], vec![], vec![], vec![]);
    for (at, path) in paths.iter().enumerate() {
        let ink = |text: &str| text.replace([' ', '\t', '\r', '\n'], "");
        let lost = (ink(&texts[at]) != ink(&once[at])).then(|| "more than white space changed".into());
        checks.push((format!("{}, twice", path.display()), lost.or_else(|| difference(&once[at], &twice[at]))));
        let (before, after) = (chunks::split(&texts[at]), chunks::split(&once[at]));
        ensure!(before.len() == after.len(), "{} has another number of chunks", path.display());
        let verdicts = judge.verdicts(path, &before)?.into_iter().filter(|(_, verdict)| *verdict == Verdict::Accepted);
        for (number, _) in verdicts.filter(|(number, _)| *number < before.len()) {
            names.push(format!("{}:{}", path.display(), before[number].lines.start));
            accepted.push(format!("{}\n", before[number].text));
            changed.push(format!("{}\n", after[number].text));
        }
    }
    let printed = |chunks| -> Result<Vec<_>> {
        Ok(opt.reprint_each(chunks)?.into_iter().map(|text| text.unwrap_or_default() + "\n").collect())
    };
    let (expected, found) = (printed(&accepted)?, printed(&changed)?);
    let reformatted = formatted(&expected)?;
    for (at, name) in names.iter().enumerate() {
        checks.push((format!("{name}, meaning"), difference(&expected[at], &found[at])));
        checks.push((format!("{name}, as printed"), difference(&expected[at], &reformatted[at])));
    }
    Ok(checks)
}

/// Takes one process for all of `texts`.
fn formatted(texts: &[String]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let path = |at: usize| folder.path().join(format!("{at}.mlir"));
    texts.iter().enumerate().try_for_each(|(at, text)| fs::write(path(at), text))?;
    process::output(Command::new(tools::mlir_lens()?).arg("fmt").arg(folder.path()), "")?;
    (0..texts.len()).map(|at| files::read(&path(at))).collect()
}

fn difference(expected: &str, found: &str) -> Option<String> {
    let first = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
    let (old, new) = first.unwrap_or(("the end", "another end"));
    (expected != found).then(|| format!("\n  -{old:.200}\n  +{new:.200}"))
}
