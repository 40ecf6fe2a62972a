//! Random programs on tensors compute what `mlir-runner` does when every write is to a copy.

mod generator;

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::routes::{self, ROUTES, SANITIZERS};
use crate::support::tally::{Check, Tally};

/// Starting the tools costs more than a program does.
const PROGRAMS_PER_MODULE: usize = 20;

/// With `copy-before-write`, the reference depends on no alias analysis. In that mode, MLIR 22 crashes on
/// calls that take tensors, so they are inlined.
const REFERENCE_PASSES: [&str; 5] = [
    "--inline=default-pipeline=",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=copy-before-write bufferize-function-boundaries allow-return-allocs-from-loops",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
];

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 40)]
    programs: u64,
    /// The seed of the first program; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of steps in each program; a small one gives short reproducers
    #[arg(long, default_value_t = 16)]
    steps: usize,
    #[arg(long, value_delimiter = ',', default_value = "c,llvm", value_parser = ROUTES.each_ref().map(|it| it.name))]
    route: Vec<String>,
    /// Print the programs as one module, and run nothing
    #[arg(long)]
    print: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let end = arguments.seed + arguments.programs;
    if arguments.print {
        print!("{}", generator::generate_module(arguments.seed..end, arguments.steps));
        // A tally would add its closing line to the module.
        std::process::exit(0);
    }
    let starts: Vec<_> = (arguments.seed..end).step_by(PROGRAMS_PER_MODULE).collect();
    let check_from = |&start: &u64| check_seeds(start..end.min(start + PROGRAMS_PER_MODULE as u64), arguments);
    let mut tally = Tally::default();
    for (name, failure) in starts.par_iter().flat_map(check_from).collect::<Vec<_>>() {
        tally.record(name, failure);
    }
    Ok(tally)
}

/// Runs the programs as one module. If that fails, runs each half, down to the programs that fail.
fn check_seeds(seeds: Range<u64>, arguments: &Arguments) -> Vec<Check> {
    let (module, is_single) =
        (generator::generate_module(seeds.clone(), arguments.steps), seeds.end - seeds.start == 1);
    match compare_routes(&module, &arguments.route, is_single) {
        Ok(()) => seeds.map(|seed| (format!("seed {seed}"), None)).collect(),
        Err(error) if is_single => {
            vec![(format!("seed {}", seeds.start), Some(format!("{error:#}")))]
        }
        Err(error) => {
            let middle = seeds.start.midpoint(seeds.end);
            let mut checks = [seeds.start..middle, middle..seeds.end].map(|half| check_seeds(half, arguments)).concat();
            if !is_reference_limit(&error) && checks.iter().all(|(_, failure)| failure.is_none()) {
                checks.push((format!("seeds {seeds:?}"), Some(format!("{error:#}"))));
            }
            checks
        }
    }
}

/// MLIR 22 cannot bufferize a few programs with `cf` branches.
fn is_reference_limit(error: &anyhow::Error) -> bool {
    error.to_string().contains("could not infer buffer type")
}

/// The routes of a single program that has no reference must agree with each other.
fn compare_routes(module: &str, route_names: &[String], is_single_program: bool) -> Result<()> {
    let mut expected = match routes::lower_with_stock(module, &REFERENCE_PASSES) {
        Err(error) if is_single_program && is_reference_limit(&error) => None,
        lowered => Some(routes::run_llvm_dialect(&lowered?)?),
    };
    for route in ROUTES.iter().filter(|route| route_names.iter().any(|name| name == route.name)) {
        let actual = (route.run)(module, SANITIZERS).map_err(|error| error.context(route.name))?;
        let expected = expected.get_or_insert_with(|| actual.clone());
        ensure!(actual == *expected, "{}: the checksum is {}, expected {}", route.name, actual.trim(), expected.trim());
    }
    Ok(())
}
