//! Compares the built `mlir-lens` with MLIR's own tools and drives it from a real editor, one module per run.

mod abi;
mod actions;
mod bench;
mod corpus;
mod editors;
mod emitc;
mod endurance;
mod expected;
mod export;
mod fixtures;
mod format;
mod grammar;
mod kernels;
mod lowering;
mod mutants;
mod navigation;
mod options;
mod programs;
#[macro_use]
mod random;
mod refusal_help;
mod releases;
mod requests;
mod stock;
mod support;
mod tensors;
mod toolchain;
mod transform;
mod types;

use std::process::ExitCode;

use clap::Parser;

/// Checks the mlir-lens that was built beside this program, or the one that MLIR_LENS names.
#[derive(Parser)]
#[command(name = "conformance")]
enum Run {
    /// No error on any chunk that mlir-opt accepts, a bounded share of its errors missed, and no panic
    Corpus(corpus::Arguments),
    /// No error node in any chunk that mlir-opt accepts, nor in 99.8% of the files in other dialects
    Grammar(grammar::Arguments),
    /// Each `expected-error` line's message is reported on its line
    Expected(expected::Arguments),
    /// The verifier's fixtures pass mlir-opt too, and printed IR means the same to it as the original
    Fixtures(fixtures::Arguments),
    /// Formatting changes only white space, only once, and nothing that mlir-opt reads or prints
    Format(format::Arguments),
    /// The upstream style of C is mlir-translate's text
    Export(export::Arguments),
    /// Random EmitC programs with macros and opaque calls compute what mlir-translate's output does, in every style
    Emitc(emitc::Arguments),
    /// Programs give the result or the refusal that their first line states, by every route
    Programs(programs::Arguments),
    /// Random programs in the core dialects compute what mlir-runner does
    Random(random::Arguments),
    /// Random programs on tensors compute what mlir-runner does, and leak no buffer
    Tensors(tensors::Arguments),
    /// Real functions lower to code that compiles or are refused with a cause, and no file makes a lowering panic
    Lowering(lowering::Arguments),
    /// SPIR-V is valid, and kernels compute on lavapipe what a plain reference does
    Kernels(kernels::Arguments),
    /// LLVM IR of ours links and runs with stock MLIR's, as caller and as callee
    Abi(abi::Arguments),
    /// Each option of the LLVM target gives stock MLIR's declarations, alignments and sizes
    Options(options::Arguments),
    /// The passes that a refusal's help names, for LLVM IR and SPIR-V, remove that refusal
    RefusalHelp,
    /// On random nested types in EmitC ops, the verdict is mlir-opt's
    Types(types::Arguments),
    /// On programs with one token changed, the verdict is mlir-opt's
    Mutants(mutants::Arguments),
    /// Every code action on valid IR gives IR that mlir-opt accepts
    Actions(actions::Arguments),
    /// A program is warned about just when stock MLIR's C for it is wrong, and the actions make that right
    Stock(stock::Arguments),
    /// A transform script gives the outcome, functions, allocations and unconverted ops that mlir-opt gives
    Transform(transform::Arguments),
    /// Renaming keeps mlir-opt's output; definitions and references are mlir-lsp-server's, and outlive an error
    Navigation(navigation::Arguments),
    /// With MLIR 22 or 19 as the toolchain: discovery, diagnostics, previews, pipelines, TableGen and bytecode
    Toolchain(toolchain::Arguments),
    /// Trunk and MLIR 19 accept what is written for them, and what they print is read right
    Releases(releases::Arguments),
    /// No request panics, at any token or while a file is typed
    Requests(requests::Arguments),
    /// The server's memory stays level through many edits and many files
    Endurance(endurance::Arguments),
    /// A diagnostic, a hover and a code action in real editors, and the live preview in VS Code and Neovim
    Editors(editors::Arguments),
    /// Times beside mlir-lsp-server
    Bench(bench::Arguments),
}

/// Keeps this machine's tools, and what its user trusts, from every `mlir-lens` that a run or its editor starts.
#[expect(unsafe_code, reason = "the environment is what reaches them all")]
fn isolate(settings: &std::path::Path) {
    // SAFETY: no other thread has started.
    unsafe {
        std::env::set_var("MLIR_LENS_TOOLCHAIN", "none");
        std::env::set_var("MLIR_LENS_CONFIG_DIR", settings);
    }
}

fn main() -> ExitCode {
    let settings = tempfile::tempdir().expect("there should be a folder for temporary files");
    isolate(settings.path());
    let outcome = match Run::parse() {
        Run::Corpus(arguments) => corpus::run(&arguments),
        Run::Grammar(arguments) => grammar::run(&arguments),
        Run::Expected(arguments) => expected::run(&arguments),
        Run::Fixtures(arguments) => fixtures::run(&arguments),
        Run::Format(arguments) => format::run(&arguments),
        Run::Export(arguments) => export::run(&arguments),
        Run::Emitc(arguments) => emitc::run(&arguments),
        Run::Programs(arguments) => programs::run(&arguments),
        Run::Random(arguments) => random::run(&arguments),
        Run::Tensors(arguments) => tensors::run(&arguments),
        Run::Lowering(arguments) => lowering::run(&arguments),
        Run::Kernels(arguments) => kernels::run(&arguments),
        Run::Abi(arguments) => abi::run(&arguments),
        Run::Options(arguments) => options::run(&arguments),
        Run::RefusalHelp => refusal_help::run(),
        Run::Types(arguments) => types::run(&arguments),
        Run::Mutants(arguments) => mutants::run(&arguments),
        Run::Actions(arguments) => actions::run(&arguments),
        Run::Stock(arguments) => stock::run(&arguments),
        Run::Transform(arguments) => transform::run(&arguments),
        Run::Navigation(arguments) => navigation::run(&arguments),
        Run::Toolchain(arguments) => toolchain::run(&arguments),
        Run::Releases(arguments) => releases::run(&arguments),
        Run::Requests(arguments) => requests::run(&arguments),
        Run::Endurance(arguments) => endurance::run(&arguments),
        Run::Editors(arguments) => editors::run(&arguments),
        Run::Bench(arguments) => bench::run(&arguments),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        },
        support::tally::Tally::close,
    )
}
