//! MLIR's negative tests: with its `expected-error` comments taken out, a file gets those messages on those lines.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::support::files;
use crate::support::lens::Lens;
use crate::support::tally::Tally;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files with `// expected-error @+1 {{message}}` comments
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq)]
struct Expectation<'a> {
    line: usize,
    message: &'a str,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let lens = Lens::find()?;
    let mut tally = Tally::default();
    for path in &arguments.files {
        let text = files::read(path)?;
        let (stripped, expectations) = strip(&text).with_context(|| path.display().to_string())?;
        ensure!(!expectations.is_empty(), "{} expects no error", path.display());
        println!("{}: {} expected errors", path.display(), expectations.len());
        let errors = lens.errors_in_text(&stripped)?;
        for Expectation { line, message } in expectations {
            let on_line: Vec<_> = errors.iter().filter(|error| error.line == line).collect();
            let failure = (!on_line.iter().any(|error| error.message.contains(message))).then(|| {
                let found: String = on_line.iter().map(|error| format!("\n  found {error}")).collect();
                format!("expected {message}{found}")
            });
            tally.record(format!("{}:{line}", path.display()), failure);
        }
    }
    Ok(tally)
}

/// The text without its expectations, each line keeping its number, and the expectations.
fn strip(text: &str) -> Result<(String, Vec<Expectation<'_>>)> {
    let lines: Vec<_> = text.lines().map(split_expectation).collect();
    let is_plain = |line: &usize| lines[line - 1].1.is_none();
    let mut expectations = Vec::new();
    for ((_, comment), here) in lines.iter().zip(1..) {
        let Some(comment) = comment else { continue };
        let expectation = comment.split_once("{{").and_then(|(place, rest)| {
            let line = match place.trim().trim_start_matches('@') {
                "" => here,
                "above" => (1..here).rfind(is_plain)?,
                "below" => (here + 1..=lines.len()).find(is_plain)?,
                distance => here.checked_add_signed(distance.parse().ok()?)?,
            };
            Some(Expectation { line, message: rest.rsplit_once("}}")?.0 })
        });
        expectations.push(expectation.with_context(|| format!("line {here}: only plain messages can be expected"))?);
    }
    Ok((lines.iter().flat_map(|(code, _)| [code, "\n"]).collect(), expectations))
}

/// A line's code, and what follows `expected-error` in its comment.
fn split_expectation(line: &str) -> (&str, Option<&str>) {
    let parts =
        line.split_once("expected-error").and_then(|(before, after)| Some((before.rsplit_once("//")?.0, after)));
    parts.map_or((line, None), |(code, comment)| (code, Some(comment)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expectations_name_their_lines() {
        let text = "// expected-error @below {{a}}\n// expected-error@+1 {{b}}\nop // expected-error {{c}}\nnext\n";
        let (stripped, expectations) = strip(text).unwrap();
        assert_eq!(stripped, "\n\nop \nnext\n");
        assert_eq!(expectations, [(4, "a"), (3, "b"), (3, "c")].map(|(line, message)| Expectation { line, message }));
    }
}
