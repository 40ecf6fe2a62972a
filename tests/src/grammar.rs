//! The tree-sitter grammar reads real files, in any dialect, without an error node.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use tree_sitter::Parser;

use crate::support::judge::{Judge, lacks_dialect};
use crate::support::mlir_opt::Verdict;
use crate::support::tally::Tally;
use crate::support::{chunks, files};

/// The share of the files in other dialects that must have no error node, in percent.
const REQUIRED_SHARE: f64 = 99.8;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files. Its chunks.tsv, if it has one, gives mlir-opt's verdicts
    folder: PathBuf,
}

struct Parsed {
    /// The first line of each chunk that `mlir-opt` accepts, and whether the chunk has an error node.
    accepted: Vec<(usize, bool)>,
    /// Whether the whole file has an error node, if it is in another dialect and is not malformed.
    foreign_has_error: Option<bool>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let judge = Judge::for_folder(&arguments.folder)?;
    let paths = files::mlir_files(&arguments.folder)?;
    let parsed: Vec<_> = paths.par_iter().map(|path| parse_file(path, &judge)).collect::<Result<_>>()?;

    let mut tally = Tally::default();
    let (mut accepted, mut foreign, mut clean) = (0, 0u32, 0u32);
    for (path, file) in paths.iter().zip(parsed) {
        accepted += file.accepted.len();
        for (line, has_error) in file.accepted {
            tally.record(format!("{}:{line}", path.display()), has_error.then_some("the chunk has an error node"));
        }
        let Some(has_error) = file.foreign_has_error else { continue };
        foreign += 1;
        clean += u32::from(!has_error);
        if has_error {
            println!("error node in {}", path.display());
        }
    }
    println!("Parsed {accepted} chunks that mlir-opt accepts.");
    if foreign > 0 {
        let share = 100.0 * f64::from(clean) / f64::from(foreign);
        println!("No error node in {clean} of {foreign} files in other dialects ({share:.2}%).");
        tally.record("other dialects", (share < REQUIRED_SHARE).then(|| format!("below {REQUIRED_SHARE}%")));
    }
    Ok(tally)
}

/// Whether the tree of `text` has an error node or a missing node.
pub fn has_error_node(text: &[u8]) -> bool {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_mlir_lens::LANGUAGE.into()).expect("the grammar suits this tree-sitter");
    parser.parse(text, None).is_none_or(|tree| tree.root_node().has_error())
}

fn parse_file(path: &Path, judge: &Judge) -> Result<Parsed> {
    let text = files::read(path)?;
    let chunks = chunks::split(&text);
    let (mut accepted, mut is_foreign) = (Vec::new(), false);
    for (number, verdict) in judge.verdicts(path, &chunks)? {
        let chunk = chunks.get(number).with_context(|| format!("{} has no chunk {number}", path.display()))?;
        match verdict {
            Verdict::Accepted => accepted.push((chunk.lines.start, has_error_node(chunk.text.as_bytes()))),
            Verdict::Rejected(error) => is_foreign |= lacks_dialect(&error),
            Verdict::Crashed => {}
        }
    }
    let counts = is_foreign && !is_malformed(&text);
    Ok(Parsed { accepted, foreign_has_error: counts.then(|| has_error_node(text.as_bytes())) })
}

/// Malformed on purpose (it expects an error), or plainly: outside strings and comments, its `()`, `[]` and `{}` do not
/// pair up.
fn is_malformed(text: &str) -> bool {
    if text.contains("expected-error") {
        return true;
    }
    let mut awaited = Vec::new();
    for byte in text.lines().flat_map(code_bytes) {
        match byte {
            b'(' => awaited.push(b')'),
            b'[' => awaited.push(b']'),
            b'{' => awaited.push(b'}'),
            b')' | b']' | b'}' if awaited.pop() != Some(byte) => return true,
            _ => {}
        }
    }
    !awaited.is_empty()
}

/// The bytes of `line` outside its strings and its comment.
fn code_bytes(line: &str) -> Vec<u8> {
    let (mut code, mut in_string) = (Vec::new(), false);
    let mut bytes = line.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            _ if in_string => {}
            b'/' if bytes.peek() == Some(&b'/') => break,
            _ => code.push(byte),
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_in_code_must_pair_up() {
        assert!(!is_malformed("a.b {\n  c.d(\"\\\")\") // ]\n}"));
        for text in ["a.b {", "a.b (]", "}", "a.b // expected-error {{no}}"] {
            assert!(is_malformed(text), "{text}");
        }
    }

    #[test]
    fn a_missing_node_counts_as_an_error() {
        assert!(has_error_node(b"a.b(%x"));
        assert!(!has_error_node(b"a.b(%x)"));
    }
}
