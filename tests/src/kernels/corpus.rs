//! Whatever real files give is valid, and MLIR's own tests of allocations end as they do there.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use mlir_lens_ide_db::{Snapshot, in_pool};
use mlir_lens_ide_diagnostics::{Format, Settings};
use mlir_lens_ide_toolchain::lower;
use rayon::prelude::*;

use super::{Check, accepted};
use crate::support::mlir_opt::MlirOpt;
use crate::support::{chunks, files, process, spirv, tools};

const CHUNKS_PER_PROCESS: usize = 100;

/// The assembly and the dialect of a chunk, unless it is refused or has no function.
fn lowered(chunk: &str) -> Option<[String; 2]> {
    let snapshot = Snapshot::new(chunk);
    let print = |format| lower(&snapshot, &Settings::default(), format, None).ok().filter(|text| !text.is_empty());
    Some([print(Format::Spirv)?, print(Format::SpirvDialect)?])
}

pub fn check(folder: &Path, every: usize, tool: &MlirOpt) -> Result<Vec<Check>> {
    let paths = files::mlir_files(folder)?;
    let lower_file = |path: &PathBuf| {
        let lower_chunk = |chunk: chunks::Chunk<'_>| {
            (
                format!("{}:{}", path.display(), chunk.lines.start),
                catch_unwind(AssertUnwindSafe(|| lowered(chunk.text))),
            )
        };
        Ok(chunks::split(&files::read(path)?).into_iter().map(lower_chunk).collect::<Vec<_>>())
    };
    let (mut checks, mut places) = (allocations(&paths)?, BTreeMap::new());
    for (place, outcome) in
        in_pool(|| paths.par_iter().map(lower_file).collect::<Result<Vec<_>>>())?.into_iter().flatten()
    {
        match outcome {
            Ok(forms) => places.extend(forms.map(|forms| (forms, place))),
            Err(_) => checks.push((place, Err(anyhow!("it panics")))),
        }
    }
    println!("{} files give {} different modules", paths.len(), places.len());
    let modules: Vec<_> = places.into_iter().step_by(every).collect();
    let validate = |batch: &[([String; 2], String)]| {
        let verdicts = tool.accepts_each(&batch.iter().map(|([_, dialect], _)| dialect.clone()).collect::<Vec<_>>())?;
        let check = |(([assembly, dialect], place), verdict): (&([String; 2], String), _)| {
            let judge = |_| if verdict == Some(true) { Ok(()) } else { accepted(tool, dialect) };
            (place.clone(), spirv::assemble(assembly).and_then(judge))
        };
        Ok(batch.iter().zip(verdicts).map(check).collect::<Vec<_>>())
    };
    checks.extend(
        modules.par_chunks(CHUNKS_PER_PROCESS).map(validate).collect::<Result<Vec<_>>>()?.into_iter().flatten(),
    );
    Ok(checks)
}

/// Stock MLIR refuses by leaving the op as it is.
fn allocations(paths: &[PathBuf]) -> Result<Vec<Check>> {
    let is_test =
        |path: &&PathBuf| ["alloc", "alloca"].iter().any(|it| path.ends_with(format!("MemRefToSPIRV/{it}.mlir")));
    let (tests, mut checks) = (paths.iter().filter(is_test).collect::<Vec<_>>(), vec![]);
    ensure!(tests.len() == 2, "the corpus lacks alloc.mlir or alloca.mlir of MemRefToSPIRV");
    for path in tests {
        for chunk in chunks::split(&files::read(path)?) {
            let stock =
                process::run(Command::new(tools::mlir("mlir-opt")?).arg("--convert-memref-to-spirv"), chunk.text)?;
            let converts = stock.code == Some(0) && !stock.stdout.contains("memref.");
            let outcome = match (lowered(chunk.text).is_some(), converts) {
                (true, false) => Err(anyhow!("only we convert it")),
                (false, true) => Err(anyhow!("only stock MLIR converts it")),
                _ => Ok(()),
            };
            checks.push((format!("{}:{}", path.display(), chunk.lines.start), outcome));
        }
    }
    Ok(checks)
}
