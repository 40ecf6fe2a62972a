//! The command line beside the stock pipelines.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::session::Session;
use super::table::{Sides, print_rows};
use super::workloads::Workload;
use crate::support::{files, tools};

/// The row, our target, and the flags of `mlir-opt` and of `mlir-translate`.
const PIPELINES: [(&str, &str, &str, &str); 2] = [
    (
        "lower to C",
        "c",
        "--fold-memref-alias-ops --lower-affine --scf-parallel-for-to-nested-fors --convert-math-to-libm \
         --arith-expand --convert-to-emitc --convert-arith-to-emitc --reconcile-unrealized-casts",
        "--mlir-to-cpp",
    ),
    (
        "lower to LLVM IR",
        "llvm",
        "--expand-realloc --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm \
         --reconcile-unrealized-casts",
        "--mlir-to-llvmir",
    ),
];

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output()?;
    let time = start.elapsed();
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(time)
}

fn time_stock(file: &Path, passes: &str, translation: &str) -> Result<Duration> {
    let (opt, translate) = (tools::mlir("mlir-opt")?, tools::mlir("mlir-translate")?);
    let start = Instant::now();
    let mut first = Command::new(opt).arg(file).args(passes.split_whitespace()).stdout(Stdio::piped()).spawn()?;
    let second = time(Command::new(translate).arg(translation).stdin(first.stdout.take().context("no pipe")?));
    ensure!(first.wait()?.success(), "mlir-opt failed");
    second.map(|_| start.elapsed())
}

pub fn lower(workload: &Workload, runs: u16) -> Result<()> {
    // Stock MLIR has no C for `memref.dealloc`.
    let kept = workload.text.split_inclusive('\n').filter(|line| !line.contains("memref.dealloc"));
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, kept.collect::<String>().replace("memref.alloc(", "memref.alloca("))?;
    let (lens, mut sides) = (tools::mlir_lens()?, Sides::default());
    for _ in 0..runs {
        for (row, target, passes, translation) in PIPELINES {
            sides[0].time(row, time(Command::new(&lens).args(["lower", "--to", target]).arg(file.path()))?);
            let stock = time_stock(file.path(), passes, translation)?;
            sides[1].time(row, stock);
            if target == "c" && workload.name == "small" {
                sides[0]
                    .time("hover preview", Session::start(&mut Command::new(&lens), workload).preview_after_edit()?);
                sides[1].time("hover preview", stock);
            }
        }
    }
    print_rows(&workload.name, &sides);
    Ok(())
}

/// One run, of the files whose chunks `mlir-opt` all accepts.
pub fn check(corpus: &Path) -> Result<()> {
    let verdicts = files::read(&corpus.join("chunks.tsv"))?;
    let mut accepted = BTreeMap::new();
    for row in verdicts.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        *accepted.entry(corpus.join(row[0])).or_insert(true) &= row.get(4) == Some(&"yes");
    }
    accepted.retain(|_, is_accepted| *is_accepted);
    let mut sides = Sides::default();
    sides[0].time("check", time(Command::new(tools::mlir_lens()?).arg("check").args(accepted.keys()))?);
    let (opt, two_at_a_time) = (tools::mlir("mlir-opt")?, rayon::ThreadPoolBuilder::new().num_threads(2).build()?);
    // Its status does not count: it objects to comments that only resemble its own separator.
    let verify = |(path, _): (&PathBuf, _)| {
        Command::new(&opt).arg("--split-input-file").arg(path).stdout(Stdio::null()).output().map(drop)
    };
    let start = Instant::now();
    two_at_a_time.install(|| accepted.par_iter().try_for_each(verify))?;
    sides[1].time("check", start.elapsed());
    print_rows(&format!("{} accepted files", accepted.len()), &sides);
    Ok(())
}
