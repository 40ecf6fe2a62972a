//! The command line: arguments in, an exit code out.

mod check;
mod context;
mod doctor;
mod explain;
mod explore;
mod fix;
mod fmt;
mod generate;
mod input;
mod lower;
mod output;
mod progress;
mod report;
mod rewrite;
mod transform;
mod trust;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use mlir_lens_toolchain::ProcessPool;

use self::context::Context;
use crate::limits::{MAX_FILE_SIZE, spawn_analysis};
use crate::lsp;
use crate::message::internal_error;
use crate::settings::ToolHost;

#[derive(Parser)]
#[command(version, about, after_help = after_help())]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    lsp: LspArguments,
    /// Run the workspace's own tools and pipelines without stored trust, as in CI
    #[arg(long, global = true)]
    trust: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the language server (the default, except on a terminal)
    Lsp(LspArguments),
    /// Report what is wrong with files
    Check(check::Arguments),
    /// Say what a diagnostic's code means, with an example and its fix
    Explain(explain::Arguments),
    /// Apply the safe fixes for what is wrong with files
    Fix(fix::Arguments),
    /// Print a file as C, LLVM IR or SPIR-V, or in the dialect of one of them
    Lower(lower::Arguments),
    /// Apply a file's transform script and print the IR
    Transform(transform::Arguments),
    /// Show the IR after each pass of a pipeline or a RUN: line
    Explore(explore::Arguments),
    /// Format files, changing only white space
    Fmt(fmt::Arguments),
    /// Say which tools were found, what is in effect and what is missing
    Doctor(doctor::Arguments),
    /// Allow a workspace to run its own tools and pipelines
    Trust(trust::Arguments),
    /// Print a script that completes this program's arguments in a shell
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON schema of mlir-lens.toml
    Schema,
}

#[derive(clap::Args)]
struct LspArguments {
    /// Run the language server on standard input and output
    #[arg(long)]
    stdio: bool,
}

/// How a command ended, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    BadInput = 1,
    Failure = 2,
}

impl Status {
    /// Prints the problem, if the `outcome` is one.
    fn reporting(outcome: Result<Status, String>) -> Status {
        outcome.inspect_err(|problem| output::print_problem(problem)).unwrap_or(Status::Failure)
    }
}

pub fn run() -> ExitCode {
    // One thread does all of it, since each that allocates costs a short run a tenth of its time.
    let outcome = spawn_analysis("command", run_command).join();
    outcome.unwrap_or_else(|panic| ExitCode::from(Status::reporting(Err(internal_error(panic))) as u8))
}

fn run_command() -> ExitCode {
    let arguments = Arguments::parse();
    let is_server = matches!(arguments.command, None | Some(Command::Lsp(_)));
    let pool = if is_server { ProcessPool::for_server() } else { ProcessPool::for_command() };
    let context = &Context::new(ToolHost::new(pool, arguments.trust));
    let status = match arguments.command {
        Some(_) if arguments.lsp.stdio => Err("--stdio is valid only after `lsp` or without a subcommand".into()),
        None if !arguments.lsp.stdio && io::stdin().is_terminal() => {
            output::print(Arguments::command().render_help().to_string()).map(|()| Status::Success)
        }
        None | Some(Command::Lsp(_)) => return lsp::serve(context.tools.clone()),
        Some(Command::Check(arguments)) => check::run(context, &arguments),
        Some(Command::Fix(arguments)) => Ok(fix::run(context, &arguments)),
        Some(Command::Lower(arguments)) => lower::run(context, &arguments),
        Some(Command::Explore(arguments)) => explore::run(context, &arguments),
        Some(Command::Explain(arguments)) => explain::run(&arguments),
        Some(Command::Doctor(arguments)) => doctor::run(context, &arguments),
        Some(Command::Trust(arguments)) => trust::run(context, &arguments),
        Some(Command::Completions { shell }) => generate::completions(shell, Arguments::command()),
        Some(Command::Man) => generate::man(Arguments::command()),
        Some(Command::Schema) => generate::schema(),
        Some(Command::Fmt(arguments)) => Ok(fmt::run(&arguments)),
        Some(Command::Transform(arguments)) => transform::run(context, &arguments),
    };
    ExitCode::from(Status::reporting(status) as u8)
}

fn after_help() -> String {
    format!(
        "Flags win over the nearest mlir-lens.toml. A file may be up to {} MiB.\n\
         Exit status: 0 fine, 1 errors in the input or it cannot be lowered, 2 usage or I/O.",
        MAX_FILE_SIZE >> 20
    )
}
