//! Random programs in the core dialects compute what `mlir-runner` does.

mod device;
#[macro_use]
mod generator;
mod narrow_index;

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::cross_targets::DoesNotFit;
use crate::support::routes::{self, ROUTES, Route, SANITIZERS};
use crate::support::tally::{Check, Tally};
use crate::support::vulkan::Lavapipe;
use generator::Profile;

/// Starting the tools costs more than a program does.
const PROGRAMS_PER_MODULE: usize = 50;
/// About as many as fit its flash memory.
const PROGRAMS_PER_AVR: usize = 13;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 50)]
    programs: u64,
    /// The seed of the first program; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Take only these routes
    #[arg(long, value_delimiter = ',', value_parser = ROUTES.each_ref().map(|route| route.name))]
    route: Vec<String>,
    #[arg(long, default_value = SANITIZERS)]
    sanitizers: String,
    /// Print the programs as one module that prints each value it observes, and run nothing
    #[arg(long)]
    print: bool,
    /// Run them as SPIR-V on lavapipe, against our LLVM IR
    #[arg(long, conflicts_with_all = ["route", "sanitizers"])]
    spirv: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let end = arguments.seed + arguments.programs;
    let mut tally = Tally::default();
    if arguments.print {
        let route = select_routes(arguments).next().filter(|_| !arguments.spirv);
        print!("{}", generate_module(route.map_or(&Profile::DEVICE, get_profile), arguments.seed..end, true));
        // A tally would add its closing line to the module.
        std::process::exit(0);
    }
    let firsts: Vec<_> = (arguments.seed..end).step_by(PROGRAMS_PER_MODULE).collect();
    let driver = arguments.spirv.then(Lavapipe::open).transpose()?;
    let batches = firsts.par_iter().map(|&first| {
        let seeds = first..end.min(first + PROGRAMS_PER_MODULE as u64);
        match &driver {
            Some(driver) => device::check(seeds, driver),
            None => check(seeds, arguments),
        }
    });
    for (name, failure) in batches.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        tally.record(name, failure);
    }
    Ok(tally)
}

/// The programs that the target of `route` can run.
fn get_profile(route: &Route) -> &'static Profile {
    match route.name {
        "m32" => &Profile::ILP32,
        "avr" => &Profile::AVR,
        _ => &Profile::FULL,
    }
}

fn generate_module(profile: &'static Profile, seeds: Range<u64>, traces: bool) -> String {
    let module = generator::module(profile, seeds, traces);
    if profile.index_bits == 64 { module } else { narrow_index::state_index_bits(&module, profile.index_bits) }
}

fn run_reference(profile: &Profile, module: &str) -> Result<String> {
    if profile.index_bits == 64 {
        routes::reference(module)
    } else {
        narrow_index::run_reference(module, profile.index_bits)
    }
}

fn select_routes(arguments: &Arguments) -> impl Iterator<Item = &'static Route> {
    ROUTES.iter().filter(|route| arguments.route.is_empty() || arguments.route.iter().any(|it| it == route.name))
}

fn check(seeds: Range<u64>, arguments: &Arguments) -> Result<Vec<Check>> {
    let (mut checks, mut references) = (Vec::new(), HashMap::new());
    for route in select_routes(arguments) {
        let profile = get_profile(route);
        let expected = references
            .entry(profile.index_bits)
            .or_insert_with(|| run_reference(profile, &generate_module(profile, seeds.clone(), false)));
        match expected {
            Ok(expected) => {
                ensure!(expected.lines().count() == seeds.clone().count() + 1, "mlir-runner printed {expected:?}");
                let expected: Vec<_> = expected.lines().collect();
                checks.extend(check_route(seeds.clone(), &expected, route, &arguments.sanitizers)?);
            }
            Err(error) => checks.push((format!("seeds {seeds:?} (stock MLIR)"), Some(format!("{error:#}")))),
        }
    }
    Ok(checks)
}

/// Runs the programs together, or in halves if they do not fit the target.
fn check_route(seeds: Range<u64>, expected: &[&str], route: &Route, sanitizers: &str) -> Result<Vec<Check>> {
    let count = seeds.clone().count();
    let is_too_many = route.name == "avr" && count > PROGRAMS_PER_AVR;
    let printed = match is_too_many {
        true => Err(DoesNotFit(format!("{count} programs")).into()),
        false => (route.run)(&generate_module(get_profile(route), seeds.clone(), false), sanitizers),
    };
    let printed = match printed {
        Ok(printed) => printed,
        Err(error) if error.is::<DoesNotFit>() && count > 1 => {
            let middle = seeds.start + count as u64 / 2;
            let mut checks = check_route(seeds.start..middle, expected, route, sanitizers)?;
            checks.extend(check_route(middle..seeds.end, &expected[count / 2..], route, sanitizers)?);
            return Ok(checks);
        }
        Err(error) => return Ok(vec![(format!("seeds {seeds:?} ({})", route.name), Some(format!("{error:#}")))]),
    };
    let mut checksums = printed.lines();
    let check_seed = |(seed, expected): (u64, &&str)| {
        let is_wrong = checksums.next() != Some(expected);
        Ok((format!("seed {seed} ({})", route.name), is_wrong.then(|| first_wrong_value(seed, route)).transpose()?))
    };
    seeds.zip(expected).map(check_seed).collect()
}

fn first_wrong_value(seed: u64, route: &Route) -> Result<String> {
    let profile = get_profile(route);
    let module = generate_module(profile, seed..seed + 1, true);
    let (printed, expected) = ((route.run)(&module, SANITIZERS)?, run_reference(profile, &module)?);
    let mut last_step = "";
    for (ours, theirs) in printed.lines().zip(expected.lines()) {
        if ours != theirs {
            return Ok(format!("after printing {last_step}, {ours} should be {theirs}; see --print"));
        }
        last_step = ours;
    }
    Ok("the checksum is wrong, but not when the program runs alone and prints its values".into())
}
