//! Files whose first line states the result of `@run`, or the outcome of lowering them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::support::cross_targets::DoesNotFit;
use crate::support::routes::{self, Route, SANITIZERS};
use crate::support::tally::Tally;
use crate::support::{files, llvm, process, tools};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of .mlir files that begin with `// run() = N` or `// target T: OUTCOME`
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Take only the routes whose names begin with one of these
    #[arg(long, default_value = "", value_delimiter = ',', value_name = "PREFIX")]
    routes: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    for folder in &arguments.folders {
        let checks: Vec<_> =
            files::mlir_files(folder)?.par_iter().map(|path| check(path, &arguments.routes)).collect::<Result<_>>()?;
        for (name, outcome) in checks.into_iter().flatten() {
            match outcome {
                Err(error) if error.is::<DoesNotFit>() => println!("NOT RUN {name}: {error}"),
                outcome => tally.record_outcome(name, outcome),
            }
        }
    }
    Ok(tally)
}

fn check(path: &Path, prefixes: &[String]) -> Result<Vec<(String, Result<()>)>> {
    let (text, name) = (files::read(path)?, path.display());
    if let Some(value) = routes::stated_value(&text) {
        return Ok(prefixes
            .iter()
            .flat_map(|prefix| routes::starting_with(prefix))
            .map(|route| (format!("{name} ({})", route.name), gives(&text, route, value)))
            .collect());
    }
    let claim = text.lines().next().and_then(|line| line.strip_prefix("// target ")?.split_once(": "));
    let (target, outcome) = claim.with_context(|| format!("line 1 of {name} states no outcome"))?;
    Ok(vec![(name.to_string(), ends_as(&text, target, outcome))])
}

fn gives(module: &str, route: &Route, value: &str) -> Result<()> {
    let printed = (route.run)(module, SANITIZERS);
    // Only a requirement that the C states, or a type that the compiler lacks, excuses a 32-bit target.
    if let Some(DoesNotFit(cause)) = printed.as_ref().err().and_then(|error| error.downcast_ref()) {
        ensure!(route.name == "avr" || cause.contains("#error") || cause.contains("16"), "{cause}");
    }
    routes::gives(&printed?, value)
}

fn ends_as(module: &str, target: &str, outcome: &str) -> Result<()> {
    if outcome == "lowers" {
        let code = routes::lower(module, &[target])?;
        // Linking shows that it needs no runtime of MLIR's.
        return if target == "llvm" { llvm::execute(&[&code], "int main(void) {}", "").map(drop) } else { Ok(()) };
    }
    let cause = outcome.strip_prefix("refused, naming ").context("line 1 states an unknown outcome")?;
    let finished = process::run(Command::new(tools::mlir_lens()?).args(["lower", "-", "--to", target]), module)?;
    ensure!(finished.code == Some(1), "it should be refused, but the exit code is {:?}", finished.code);
    // The quoted source would name the cause too.
    let names_cause = finished.stderr.lines().any(|line| line.contains(cause) && !module.contains(unquoted(line)));
    ensure!(names_cause, "the refusal does not name {cause}: {}", finished.stderr);
    Ok(())
}

fn unquoted(line: &str) -> &str {
    line.split_once(['|', '│']).map_or(line, |(_, source)| source).trim()
}
