//! Real files: no error on any chunk that `mlir-opt` accepts, a bounded share of its errors missed, and no panic.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::support::chunks;
use crate::support::files;
use crate::support::judge::{Judge, lacks_dialect};
use crate::support::lens::{Diagnostic, Lens, first_in};
use crate::support::mlir_opt::Verdict;
use crate::support::tally::Tally;

/// Of the chunks that `mlir-opt` rejects as invalid. Most of those missed test the verifier of a dialect that we lack.
const MAX_MISSED_PERCENT: f64 = 59.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files. Its chunks.tsv, if it has one, gives mlir-opt's verdicts
    folder: PathBuf,
    /// Fail if we report no error in a greater share of the chunks that mlir-opt rejects as invalid
    #[arg(long, default_value_t = MAX_MISSED_PERCENT, value_name = "PERCENT")]
    max_missed_percent: f64,
    /// Check only every Nth file, and set no bound on the missed errors
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Also print the rejected chunks that we miss, and our errors in dialects that mlir-opt lacks
    #[arg(long)]
    verbose: bool,
}

struct Compared {
    first_line: usize,
    verdict: Verdict,
    our_error: Option<String>,
    expects_errors: bool,
}

/// How many chunks of a kind there are, and in how many we report an error.
#[derive(Default)]
struct Share {
    all: usize,
    flagged: usize,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (lens, judge) = (Lens::find()?, Judge::for_folder(&arguments.folder)?);
    let paths: Vec<_> = files::mlir_files(&arguments.folder)?.into_iter().step_by(arguments.every.into()).collect();
    let start = Instant::now();
    let results: Vec<_> = paths.par_iter().map(|path| compare(path, &lens, &judge)).collect();

    let mut tally = Tally::default();
    let [mut accepted, mut invalid, mut foreign] = <[Share; 3]>::default();
    for (path, result) in paths.iter().zip(results) {
        tally.record(path.display(), result.as_ref().err().map(|error| format!("{error:#}")));
        for Compared { first_line, verdict, our_error, expects_errors } in result.unwrap_or_default() {
            let name = format!("{}:{first_line}", path.display());
            let (share, remark) = match verdict {
                Verdict::Accepted => {
                    tally.record(&name, our_error.as_ref());
                    (&mut accepted, None)
                }
                Verdict::Rejected(error) if !lacks_dialect(&error) => {
                    (&mut invalid, our_error.is_none().then(|| format!("missed {name}: {error}")))
                }
                Verdict::Rejected(_) if !expects_errors => {
                    (&mut foreign, our_error.as_ref().map(|error| format!("unconfirmed {name}: {error}")))
                }
                Verdict::Rejected(_) | Verdict::Crashed => continue,
            };
            share.all += 1;
            share.flagged += usize::from(our_error.is_some());
            remark.filter(|_| arguments.verbose).inspect(|remark| println!("{remark}"));
        }
    }
    if arguments.every == 1 {
        let missed_percent = 100.0 * (invalid.all - invalid.flagged) as f64 / invalid.all.max(1) as f64;
        let failure = format!("{missed_percent:.1}% are missed, which is more than {}%", arguments.max_missed_percent);
        tally.record("mlir-opt's errors", (missed_percent > arguments.max_missed_percent).then_some(failure));
    }
    println!("{} files in {:.1?}. Chunks in which we report an error:", paths.len(), start.elapsed());
    for (share, kind) in [
        (accepted, "that mlir-opt accepts"),
        (invalid, "that mlir-opt rejects as invalid"),
        (foreign, "that use a dialect or an op that mlir-opt lacks, and expect no error"),
    ] {
        println!("{:>7} of {:>6} {kind}", share.flagged, share.all);
    }
    Ok(tally)
}

fn compare(path: &Path, lens: &Lens, judge: &Judge) -> Result<Vec<Compared>> {
    let errors = lens.errors_in_file(path)?;
    let text = files::read(path)?;
    let chunks = chunks::split(&text);
    let compared = judge.verdicts(path, &chunks)?.into_iter().map(|(number, verdict)| {
        let chunk = chunks.get(number).with_context(|| format!("chunks.tsv lists a chunk {number} that is missing"))?;
        let our_error = first_in(chunk, &errors).map(Diagnostic::to_string);
        let expects_errors = chunk.text.contains("expected-error");
        Ok(Compared { first_line: chunk.lines.start, verdict, our_error, expects_errors })
    });
    compared.collect()
}
