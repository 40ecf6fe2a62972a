//! What the `RUN:` lines of a test file ask of an `*-opt` tool. They are taken apart, and never given to a shell.

use std::ops::Range;

/// Flags that belong to the test harness.
const HARNESS_FLAGS: [&str; 5] = ["verify-diagnostics", "split-input-file", "verify-roundtrip", "emit-bytecode", "o"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunLine {
    /// Which of the given comments it is made of.
    pub comments: Range<usize>,
    /// The name of the tool, without a directory.
    pub tool: String,
    /// The flags of each use of that tool in the pipe, without files and the harness's own.
    pub steps: Vec<Vec<String>>,
}

impl RunLine {
    /// The flags that load code, which trust in `RUN:` lines does not cover.
    pub fn plugin_flags(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().flatten().filter(|flag| flag.trim_start_matches('-').starts_with("load"))
    }
}

fn is_opt(name: &str) -> bool {
    name.ends_with("-opt") && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// The first word of a `// RUN:` comment that refers to an `*-opt` tool, even by a lit substitution or a path.
pub fn find_opt_tool(comment: &str) -> Option<&str> {
    let mut words = comment.split_once("RUN:")?.1.split_whitespace();
    words.find(|word| !is_flag(word) && word.rsplit(['/', '%']).next().is_some_and(is_opt))
}

/// The commands that begin with an `*-opt` tool, from a file's `// RUN:` comments.
pub fn run_lines<'a>(comments: impl IntoIterator<Item = &'a str>) -> Vec<RunLine> {
    let (mut found, mut command, mut first) = (vec![], String::new(), 0);
    for (at, comment) in comments.into_iter().enumerate() {
        let text = comment.split_once("RUN:").map_or("", |(_, text)| text.trim_end());
        command.extend([text.trim_end_matches('\\'), " "]);
        if !text.ends_with('\\') {
            found.extend(run_line(&std::mem::take(&mut command), first..at + 1));
            first = at + 1;
        }
    }
    found
}

fn run_line(command: &str, comments: Range<usize>) -> Option<RunLine> {
    let words = shlex::split(command)?;
    let mut stages = words
        .split(|word| word == "|")
        .map(|stage| stage.strip_prefix(&["not".to_owned()]).unwrap_or(stage))
        .peekable();
    let tool = stages.peek()?.first().filter(|name| is_opt(name))?.clone();
    let steps = stages.take_while(|stage| stage.first() == Some(&tool));
    let steps = steps.enumerate().map(|(at, stage)| flags(&stage[1..], at > 0)).collect();
    Some(RunLine { comments, tool, steps })
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.parse::<f64>().is_err()
}

/// What the tool is given, and whether its input is redirected.
fn arguments(words: &[String]) -> (Vec<&str>, bool) {
    let (mut arguments, mut is_redirected) = (vec![], false);
    let mut words = words.iter().map(String::as_str).take_while(|word| !matches!(*word, "&&" | "||" | ";"));
    while let Some(word) = words.next() {
        let operator = word.trim_start_matches(['1', '2', '&']);
        if !operator.starts_with(['<', '>']) {
            arguments.push(word);
        } else if operator.trim_start_matches(['<', '>', '&']).is_empty() {
            words.next();
        }
        is_redirected |= operator.starts_with('<');
    }
    (arguments, is_redirected)
}

/// The tool takes one file, so any other word after a flag is that flag's value.
fn flags(words: &[String], is_piped: bool) -> Vec<String> {
    let (arguments, is_redirected) = arguments(words);
    let is_input = |word: &str| matches!(word, "%s" | "-");
    let mut has_input = is_piped || is_redirected || arguments.iter().any(|word| is_input(word));
    let (mut flags, mut words) = (vec![], arguments.into_iter().peekable());
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
        if !is_flag(word) || name.is_empty() {
            has_input = true;
            continue;
        }
        let is_file = |next: &str| next.starts_with('%') || next.ends_with(".mlir") || next.ends_with(".mlirbc");
        let is_value = |next: &&str| !is_flag(next) && !is_input(next) && (has_input || !is_file(next));
        let value = words.next_if(|next| !word.contains('=') && (name == "o" || is_value(next)));
        if !HARNESS_FLAGS.contains(&name) {
            flags.push(value.map_or_else(|| word.into(), |value| format!("{word}={value}")));
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_keeps_its_value_and_takes_no_file() {
        for (command, expected) in [
            ("%s --limit 3 --bias -1 --cse", "--limit=3 --bias=-1 --cse"),
            ("--cse %s -o %t", "--cse"),
            ("-o %t --cse %S/in.mlir --irdl-file %S/d.mlir", "--cse --irdl-file=%S/d.mlir"),
            ("--irdl-file %S/d.mlir --cse < %s", "--irdl-file=%S/d.mlir --cse"),
            ("%s --cse 2>&1 | FileCheck %s", "--cse"),
            ("%s --cse > %t && cat %t", "--cse"),
            ("%s -p 'any(cse)' | x-opt --irdl-file %S/d.mlir --cse -", "-p=any(cse) --irdl-file=%S/d.mlir --cse"),
        ] {
            let lines = run_lines([format!("// RUN: x-opt {command}").as_str()]);
            assert_eq!(lines[0].steps.concat().join(" "), expected, "{command}");
        }
    }
}
