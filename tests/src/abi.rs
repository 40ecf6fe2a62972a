//! A caller and a callee link and run, whichever of them stock MLIR has lowered.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::support::routes::{self, SANITIZERS};
use crate::support::tally::{Check, Tally, failure};
use crate::support::{chunks, files, llvm};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files that begin with `// run() = N` and have two chunks. Those named bare_* pass bare pointers
    #[arg(default_value = "tests/fixtures/abi")]
    folder: PathBuf,
}

const STOCK_BARE_POINTERS: &str = "--convert-func-to-llvm=use-bare-ptr-memref-call-conv=1";

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    let checks: Vec<_> = files::mlir_files(&arguments.folder)?.par_iter().map(|it| check(it)).collect::<Result<_>>()?;
    checks.into_iter().flatten().for_each(|(name, failure)| tally.record(name, failure));
    Ok(tally)
}

fn check(path: &Path) -> Result<Vec<Check>> {
    let (text, name) = (files::read(path)?, path.display());
    let value = routes::stated_value(&text).with_context(|| format!("line 1 of {name} states no value"))?;
    let is_bare = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("bare_"));
    let (flags, passes): (&[_], &[_]) =
        if is_bare { (&["llvm", "--bare-ptr"], &[STOCK_BARE_POINTERS]) } else { (&["llvm"], &[]) };
    let both_ways = |module: &str| -> Result<_> {
        let stock = llvm::translate(&routes::lower_with_stock(module, passes)?)?;
        Ok([("our", routes::lower(module, flags)?), ("stock", stock)])
    };
    let [caller, callee] = &chunks::split(&text).into_iter().map(|chunk| chunk.text).collect::<Vec<_>>()[..] else {
        bail!("{name} should have a caller and a callee");
    };
    let (callers, callees, mut checks) = (both_ways(caller)?, both_ways(callee)?, vec![]);
    for (from, caller) in &callers {
        for (to, callee) in &callees {
            let outcome =
                routes::execute_ir(&[caller, callee], SANITIZERS).and_then(|printed| routes::gives(&printed, value));
            checks.push((format!("{name} ({from} caller, {to} callee)"), failure(outcome)));
        }
    }
    Ok(checks)
}
