//! Times and memory beside MLIR's own tools, in one run.
//!
//! A file passes when both sides give the right answers. Ratios are printed and not judged: they depend on the
//! machine, on its load and on the build profile.

mod commands;
mod servers;
mod session;
mod table;
mod warm_preview;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::support::tally::Tally;
use workloads::{Shape, Workload};

#[derive(clap::Args)]
pub struct Arguments {
    /// The generated files to measure
    #[arg(default_values = ["small", "many", "one", "weights"])]
    shapes: Vec<Shape>,
    #[arg(long, value_delimiter = ',', default_values = ["server", "commands", "toolchain"])]
    parts: Vec<Part>,
    /// Also measure this corpus's large files, and `check` on all that mlir-opt accepts
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
    /// Each figure is the median of this many
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// The size of the large generated files, in percent
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(10..))]
    size: u16,
    /// Let our server verify with MLIR 22's tools too
    #[arg(long)]
    with_toolchain: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Beside mlir-lsp-server
    Server,
    /// Beside the stock pipelines
    Commands,
    /// A warm toolchain beside a shell
    Toolchain,
}

const LARGE_CORPUS_FILES: [&str; 3] = [
    "buddy-compiler+buddy-mlir/examples/BuddyDeepSeekR1/subgraph0_decode_bufferize.mlir",
    "libxsmm+tpp-mlir/benchmarks/mlir/fp32-projection.mlir",
    "llvm+torch-mlir/test/Conversion/TorchToTosa/basic.mlir",
];

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let &Arguments { runs, size, with_toolchain, ref shapes, ref parts, ref corpus } = arguments;
    let mut tally = Tally::default();
    let mut record = |name: &str, outcome: Result<()>| tally.record_outcome(name, outcome);
    let generated = |shape: &Shape| Workload::generated(*shape, size.into());
    println!("Medians of {runs} runs");
    if parts.contains(&Part::Server) {
        table::print_head("mlir-lsp-server");
        let real = corpus.iter().flat_map(|folder| LARGE_CORPUS_FILES.map(|file| Workload::read(&folder.join(file))));
        for workload in shapes.iter().map(generated).map(Ok).chain(real) {
            let workload = workload?;
            record(&workload.name, servers::measure(&workload, runs, with_toolchain));
        }
    }
    if parts.contains(&Part::Commands) {
        table::print_head("stock pipeline");
        for shape in shapes.iter().filter(|shape| matches!(shape, Shape::Small | Shape::Many)) {
            record("lower", commands::lower(&generated(shape), runs));
        }
        corpus.iter().for_each(|folder| record("check", commands::check(folder)));
    }
    if parts.contains(&Part::Toolchain) {
        table::print_head("from a shell");
        record("warm toolchain", warm_preview::measure(runs));
    }
    Ok(tally)
}
