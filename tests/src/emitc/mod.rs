//! Random EmitC programs compute the same in each style of our C and C++ as in `mlir-translate`'s.

mod generator;

use std::ops::Range;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use crate::export::{Tools, first_difference};
use crate::support::c::{C, CPP, LAX_C, execute};
use crate::support::tally::{Check, Tally, failure};
use generator::Language;

/// Starting the tools costs more than a program does.
const PROGRAMS_PER_MODULE: u64 = 25;
const HEADERS: &str = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 25)]
    programs: u64,
    /// The seed of the first program; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of top-level statements in each program. A small number gives short failing programs
    #[arg(long, default_value_t = 30)]
    statements: usize,
    /// Print the programs for this language as one module, and run nothing
    #[arg(long)]
    print: Option<Language>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let seeds = arguments.seed..arguments.seed + arguments.programs;
    if let Some(language) = arguments.print {
        print!("{}", generator::generate_module(seeds, arguments.statements, language));
        // A tally would add its closing line to the module.
        std::process::exit(0);
    }
    let tools = Tools::find()?;
    let ranges = seeds.clone().step_by(PROGRAMS_PER_MODULE as usize);
    let ranges = ranges.map(|first| first..seeds.end.min(first + PROGRAMS_PER_MODULE));
    let batches: Vec<_> =
        ranges.flat_map(|seeds| Language::value_variants().iter().map(move |&it| (seeds.clone(), it))).collect();
    let check = |(seeds, language): &(Range<u64>, Language)| {
        check_batch(seeds.clone(), arguments.statements, *language, &tools)
            .unwrap_or_else(|error| vec![(format!("seeds {seeds:?} ({language:?})"), failure(Err(error)))])
    };
    let mut tally = Tally::default();
    for (name, failure) in batches.par_iter().flat_map(check).collect::<Vec<_>>() {
        tally.record(name, failure);
    }
    Ok(tally)
}

/// One check for each program and style, and one that the upstream style is `mlir-translate`'s text.
fn check_batch(seeds: Range<u64>, statement_count: usize, language: Language, tools: &Tools) -> Result<Vec<Check>> {
    let module = generator::generate_module(seeds.clone(), statement_count, language);
    let call = |seed| {
        let print = r#"printf("%llu\n", (unsigned long long)state);"#;
        format!("reset(); program{seed}(0x9E3779B97F4A7C15u * {seed} + 1); {print}\n")
    };
    let calls: String = seeds.clone().map(call).collect();
    let run = |code: &str, compiler| {
        execute(&format!("{HEADERS}{code}int main(void) {{\n{calls}}}\n"), compiler, "undefined")
    };
    let (language_flags, compiler, reference_compiler): (&[_], _, _) = match language {
        Language::C => (&[], C, LAX_C),
        Language::Cpp => (&["--cpp"], CPP, ["g++", "-xc++", "-std=c++17", "-w"]),
    };
    let reference = tools.theirs(&module)?;
    let expected = run(&reference, reference_compiler)?;
    ensure!(expected.lines().count() == seeds.clone().count(), "mlir-translate's program printed {expected:?}");
    let difference = first_difference(&tools.ours(&module, &["--style", "upstream"])?, &reference);
    let mut checks = vec![(format!("seeds {seeds:?} ({language:?}, --style=upstream)"), difference)];
    for style in ["--style=readable", "--fold-expressions"] {
        match tools.ours(&module, &[language_flags, &[style]].concat()).and_then(|code| run(&code, compiler)) {
            Err(error) => checks.push((format!("seeds {seeds:?} ({language:?}, {style})"), failure(Err(error)))),
            Ok(printed) => {
                let mut checksums = printed.lines();
                checks.extend(seeds.clone().zip(expected.lines()).map(|(seed, expected)| {
                    let difference = first_difference(checksums.next().unwrap_or_default(), expected);
                    (format!("seed {seed} ({language:?}, {style})"), difference)
                }));
            }
        }
    }
    Ok(checks)
}
