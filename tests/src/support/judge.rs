//! `mlir-opt`'s verdicts on a corpus: from its `chunks.tsv` if it has one, or else from the tool.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::chunks::Chunk;
use super::files;
use super::mlir_opt::{MlirOpt, Verdict};

/// A file's verdicts, each with the number of its chunk.
type Verdicts = Vec<(usize, Verdict)>;

pub enum Judge {
    Table(HashMap<PathBuf, Verdicts>),
    Tool(MlirOpt),
}

/// Whether an error says more about how `mlir-opt` was built than about the text.
pub fn lacks_dialect(error: &str) -> bool {
    let phrases = ["unregistered", "not found for custom op", "is unknown"];
    // An attribute or a type of an unknown dialect is quoted first, and may fill the whole line.
    phrases.iter().any(|phrase| error.contains(phrase)) || error.starts_with("#\"") || error.starts_with("`!\"")
}

impl Judge {
    pub fn for_folder(folder: &Path) -> Result<Self> {
        let table_path = folder.join("chunks.tsv");
        if !table_path.exists() {
            return MlirOpt::find().map(Self::Tool);
        }
        let mut table = HashMap::<_, Verdicts>::new();
        for row in files::read(&table_path)?.lines().skip(1) {
            let [path, chunk, _, _, accepted, _, first_error] = row.splitn(7, '\t').collect::<Vec<_>>()[..] else {
                bail!("a row of chunks.tsv does not have 7 columns: {row}");
            };
            let verdict = if accepted == "yes" { Verdict::Accepted } else { Verdict::Rejected(first_error.into()) };
            table.entry(folder.join(path)).or_default().push((chunk.parse()?, verdict));
        }
        Ok(Self::Table(table))
    }

    pub fn verdicts(&self, path: &Path, chunks: &[Chunk<'_>]) -> Result<Verdicts> {
        match self {
            Self::Table(table) => table.get(path).cloned().context("chunks.tsv does not list the file"),
            Self::Tool(tool) => {
                (0..).zip(chunks).map(|(number, chunk)| Ok((number, tool.judge(chunk.text)?))).collect()
            }
        }
    }
}
