//! Definitions, references and renaming on real files.

mod peer;
mod renaming;
mod robustness;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mlir_lens_syntax::{Token, TokenKind, tokens};

use crate::support::judge::Judge;
use crate::support::mlir_opt::Verdict;
use crate::support::tally::Tally;
use crate::support::{chunks, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files. Its chunks.tsv, if it has one, gives mlir-opt's verdicts
    folder: PathBuf,
    /// Check only every Nth file
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Ask mlir-lsp-server about every Nth of the accepted chunks
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    peer_every: u16,
    /// Also print the values without a definition in dialects that mlir-opt lacks
    #[arg(long)]
    verbose: bool,
}

struct Chunk {
    path: PathBuf,
    first_line: usize,
    text: String,
}

impl Chunk {
    /// The file, line and column of `offset`.
    fn place(&self, offset: usize) -> String {
        let (line, column) = chunks::position(&self.text, offset);
        format!("{}:{}:{}", self.path.display(), self.first_line + line, column + 1)
    }

    fn names(&self) -> Vec<Token> {
        use TokenKind::*;
        tokens(&self.text, 0).filter(|token| matches!(token.kind, Value | Block | Symbol | Attribute | Type)).collect()
    }

    /// At most `count` of the names, evenly spread.
    fn sample(&self, count: usize) -> Vec<Token> {
        let names = self.names();
        names.iter().copied().step_by(names.len().div_ceil(count).max(1)).collect()
    }
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let judge = Judge::for_folder(&arguments.folder)?;
    let (mut accepted, mut foreign) = (Vec::new(), Vec::new());
    for path in files::mlir_files(&arguments.folder)?.into_iter().step_by(arguments.every.into()) {
        let text = files::read(&path)?;
        let parts = chunks::split(&text);
        let verdicts = judge.verdicts(&path, &parts)?;
        for (number, part) in parts.iter().enumerate() {
            let chunk = Chunk { path: path.clone(), first_line: part.lines.start, text: format!("{}\n", part.text) };
            if verdicts.contains(&(number, Verdict::Accepted)) {
                accepted.push(chunk);
            } else if is_foreign(&path) && !part.text.contains("expected-error") {
                foreign.push(chunk);
            }
        }
    }
    let mut tally = Tally::default();
    renaming::check(&accepted, &mut tally)?;
    let sample: Vec<_> = accepted.iter().step_by(arguments.peer_every.into()).collect();
    peer::check(&sample, &mut tally)?;
    robustness::after_errors(&sample, &mut tally);
    robustness::in_other_dialects(&foreign, arguments.verbose, &mut tally);
    Ok(tally)
}

fn is_foreign(path: &Path) -> bool {
    ["stablehlo", "circt", "iree"].iter().any(|project| path.to_string_lossy().contains(project))
}

/// Where `offset` is once `range` has been replaced by `length` bytes.
fn moved(offset: usize, range: &Range<usize>, length: usize) -> usize {
    if range.end <= offset { offset + length - range.len() } else { offset }
}
