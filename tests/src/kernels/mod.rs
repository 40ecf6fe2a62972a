//! SPIR-V is valid in each of its forms, and kernels compute on lavapipe what a plain reference does.

mod corpus;
mod launch;
mod operations;
mod references;
mod special_floats;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::support::mlir_opt::{MlirOpt, Verdict};
use crate::support::tally::Tally;
use crate::support::vulkan::Lavapipe;
use crate::support::{files, routes, spirv};
use launch::Launch;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files to lower as well, with MLIR's MemRefToSPIRV tests in it
    corpus: Option<PathBuf>,
    /// Validate only every Nth module that the corpus gives
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
}

/// Without launches, the module is only validated.
struct Case {
    name: String,
    module: String,
    launches: Vec<Launch>,
}

type Check = (String, Result<()>);

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (driver, tool, mut tally) = (Lavapipe::open()?, MlirOpt::find()?, Tally::default());
    let cases: Vec<_> = fixtures()?.into_iter().chain(operations::cases()).collect();
    let mut checks: Vec<_> = cases.par_iter().flat_map(|case| check(case, &driver, &tool)).collect();
    checks.extend(special_floats::check(&driver)?);
    if let Some(folder) = &arguments.corpus {
        checks.extend(corpus::check(folder, arguments.every.into(), &tool)?);
    }
    for (name, outcome) in checks {
        tally.record_outcome(name, outcome);
    }
    Ok(tally)
}

fn fixtures() -> Result<Vec<Case>> {
    let (folder, mut cases) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"), vec![]);
    for path in files::mlir_files(&folder.join("kernels"))? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let launch = references::launch_of(&name).with_context(|| format!("{name} has no reference"))?;
        cases.push(Case { name, module: files::read(&path)?, launches: vec![launch] });
    }
    for path in files::mlir_files(&folder.join("spirv"))? {
        let module = files::read(&path)?;
        cases.push(Case { name: path.display().to_string(), launches: Launch::stated_in(&module)?, module });
    }
    Ok(cases)
}

fn check(case: &Case, driver: &Lavapipe, tool: &MlirOpt) -> Vec<Check> {
    let mut checks = vec![(format!("{} (source)", case.name), accepted(tool, &case.module))];
    for (target, module) in spirv::for_each_target(&case.module) {
        let name = |what: &str| format!("{} ({target}, {what})", case.name);
        checks.push((name("dialect"), routes::lower(&module, &["spirv-dialect"]).and_then(|it| accepted(tool, &it))));
        let binary = spirv::binary(&module);
        if let Ok(binary) = &binary {
            checks.extend(case.launches.iter().map(|launch| (name("run"), launch.check(driver, binary))));
        }
        checks.push((name("binary"), binary.map(drop)));
    }
    checks
}

fn accepted(tool: &MlirOpt, text: &str) -> Result<()> {
    match tool.judge(text)? {
        Verdict::Accepted => Ok(()),
        Verdict::Rejected(error) => bail!("mlir-opt says: {error}"),
        Verdict::Crashed => bail!("mlir-opt crashes"),
    }
}
