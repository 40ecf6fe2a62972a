//! Makes the page of diagnostic codes by running each example in `codes.toml`, before and after its fix.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use expect_test::expect_file;
use mlir_lens_lsp_client::Client;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{files, root, run};
use crate::test_directory::TestDirectory;
use crate::{REDEFINED, binary};

const INTRODUCTION: &str = "# Diagnostics

<!-- Generated from server/tests/binary/docs/codes.toml by `UPDATE_EXPECT=1 cargo test --workspace docs::`. -->

`mlir-lens explain CODE` prints an entry of this page, and an editor links each diagnostic to its entry. The outputs
are real. For the `toolchain` codes, a script stands in for the tool and supplies its words.

| Code | Meaning |
|---|---|
";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    name: String,
    /// Only for a code that `codes!` does not declare.
    summary: Option<String>,
    example: String,
    /// How many blanks follow the example until it is fixed.
    #[serde(default)]
    padding: usize,
    /// For `check`.
    #[serde(default)]
    flags: Vec<String>,
    /// What the example is, if only an editor gets the code.
    in_editor: Option<String>,
    tool: Option<Tool>,
    advice: String,
    /// The fix as old and new text.
    replace: Option<(String, String)>,
    /// The fix as the path of a toolchain that accepts the example.
    better_tool: Option<String>,
}

/// A stand-in that reports an error wherever it reads `at`, or else fails with no place.
#[derive(Deserialize)]
struct Tool {
    name: String,
    at: Option<String>,
    says: String,
}

const STAND_IN: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo 'LLVM version 22.1.8' && exit
awk 'BEGIN { at = ENVIRON["AT"]; says = ENVIRON["SAYS"] }
     at != "" && index($0, at) { print "<stdin>:" NR ":" index($0, at) ": error: " says; failed = 1 }
     END { if (at == "" && says != "") { print says; failed = 1 } exit failed }' >&2 && echo 'module {}'
"#;

impl Entry {
    /// The codes that `text` gets, and what the user sees.
    fn outcome(&self, text: &str, tool: Option<&Tool>) -> (BTreeSet<String>, String) {
        let folder = TestDirectory::with(&[]);
        let codes = |found: &[Value]| found.iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect();
        if self.in_editor.is_some() {
            let found = published(&folder, json!({}), text);
            return (codes(&found), found.iter().map(|it| format!("{}\n", it["message"].as_str().unwrap())).collect());
        }
        folder.write("example.mlir", text);
        let tools = TestDirectory::with(&[]);
        let check = |format| {
            let mut command = binary();
            command.args(["check", "example.mlir", "--format", format]).args(&self.flags).current_dir(folder.path());
            if let Some(Tool { name, at, says }) = tool {
                tools.write(name, STAND_IN);
                tools.make_executable(name);
                command.env("MLIR_LENS_TOOLCHAIN", tools.file(name));
                command.env("AT", at.as_deref().unwrap_or_default()).env("SAYS", says);
            }
            let paths = [tools.path().canonicalize().unwrap(), tools.path().into()];
            paths.iter().fold(run(&mut command).1, |text, path| text.replace(&format!("{}/", path.display()), ""))
        };
        let found: Vec<_> = check("json").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        (codes(&found), check("human"))
    }

    fn section(&self, summary: &str) -> Result<String, String> {
        let Self { name, example, advice, .. } = self;
        let (codes, output) = self.outcome(&(example.clone() + &" ".repeat(self.padding)), self.tool.as_ref());
        if !codes.iter().eq([name]) {
            return Err(format!("the example of {name} gives {codes:?}:\n{output}"));
        }
        let fixed = self.replace.as_ref().map_or(example.clone(), |(old, new)| example.replace(old, new));
        let better = self.better_tool.as_ref().map(|_| Tool { name: "toy-opt".into(), at: None, says: String::new() });
        let (left, output_after) = self.outcome(&fixed, better.as_ref().or(self.tool.as_ref()));
        if !left.is_empty() {
            return Err(format!("the fix of {name} leaves:\n{output_after}"));
        }

        let cause = match (&self.in_editor, &self.tool) {
            (Some(what), _) => format!("On {what}, the editor shows:"),
            (None, tool) => {
                let flags: String = self.flags.iter().map(|flag| format!(" {flag}")).collect();
                let with =
                    tool.as_ref().map_or(String::new(), |tool| format!("With `{}` as the toolchain, ", tool.name));
                format!("```mlir\n{example}```\n\n{with}`mlir-lens check{flags} example.mlir` reports:")
            }
        };
        let fix = match &self.better_tool {
            Some(path) => format!("\n```toml\n[toolchain]\npath = \"{path}\"\n```\n"),
            None if self.in_editor.is_some() => String::new(),
            None => format!("\n```diff\n{}```\n", changed_lines(example, &fixed)),
        };
        Ok(format!("\n## {name}\n\n{summary}\n\n{cause}\n\n```text\n{}\n```\n\n{advice}\n{fix}", output.trim_end()))
    }
}

fn changed_lines(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new).unified_diff().context_radius(1).to_string();
    diff.split_inclusive('\n').filter(|line| !line.starts_with("@@")).collect()
}

/// The diagnostics of `text` in an editor whose cache folder is `cache` in `folder`.
fn published(folder: &TestDirectory, capabilities: Value, text: &str) -> Vec<Value> {
    let mut client = Client::spawn(binary().arg("lsp").env("XDG_CACHE_HOME", folder.file("cache")));
    client.initialize(json!({ "capabilities": capabilities }));
    client.open(&folder.uri("example.mlir"), text);
    client.diagnostics(&folder.uri("example.mlir"), 1)
}

/// Every code in the sources, with its summary if `codes!` declares it.
fn codes_in_the_sources() -> BTreeMap<String, Option<String>> {
    let mut codes = BTreeMap::new();
    for path in files("rs").iter().filter(|path| path.starts_with(root().join("server"))) {
        let is_source = path.strip_prefix(root()).unwrap().iter().any(|part| part == "src");
        for line in fs::read_to_string(path).unwrap().lines().filter(|_| is_source) {
            match line.split('"').collect::<Vec<_>>()[..] {
                [_, name, ", ", summary, ";"] if path.ends_with("ir/src/diagnostic.rs") => {
                    codes.insert(name.into(), Some(summary.into()))
                }
                [before, name, ..]
                    if before.ends_with(" code: ")
                        || before.contains("Diagnostic::new(Severity::")
                            && before.ends_with(", ")
                            && before.matches(',').count() == 1 =>
                {
                    codes.insert(name.into(), None)
                }
                [before, name, ";"] if before.contains("const ") && name.starts_with("toolchain") => {
                    codes.insert(name.into(), None)
                }
                _ => None,
            };
        }
    }
    codes
}

#[test]
fn each_code_has_an_example_and_a_fix_and_the_page_is_current() {
    let entries = &toml::from_str::<BTreeMap<String, Vec<Entry>>>(include_str!("codes.toml")).unwrap()["code"];
    let codes = codes_in_the_sources();
    assert_eq!(entries.iter().map(|it| &it.name).collect::<BTreeSet<_>>(), codes.keys().collect());

    let (mut page, mut sections, mut failures) = (INTRODUCTION.to_owned(), String::new(), vec![]);
    for entry in entries {
        let summary = codes[&entry.name].clone().xor(entry.summary.clone()).expect("one summary for a code");
        page += &format!("| [`{0}`](#{0}) | {summary} |\n", entry.name);
        match entry.section(&summary) {
            Ok(section) => sections += &section,
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    page += &sections;
    expect_file![root().join("docs/diagnostics.md")].assert_eq(&page);
}

#[test]
fn the_command_line_leads_to_the_entry() {
    let folder = TestDirectory::with(&[("a.mlir", REDEFINED)]);
    let run = |arguments: &str| run(binary().args(arguments.split(' ')).current_dir(folder.path()));
    assert!(run("check a.mlir").2.ends_with("`mlir-lens explain redefined`\n"));
    let (status, entry, _) = run("explain redefined");
    assert!(status == 0 && entry.starts_with("# redefined\n\nA name is defined twice.\n") && !entry.contains("\n## "));
    assert_eq!(run("explain").1.lines().count(), codes_in_the_sources().len());
    let (status, _, complaint) = run("explain redefind");
    assert!(status == 2 && complaint.contains("'redefined'"), "{complaint}");

    let log: Value = serde_json::from_str(&run("check --format sarif a.mlir").1).unwrap();
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
    assert_eq!(rule["shortDescription"]["text"], "A name is defined twice.");
    let help = rule["help"]["markdown"].as_str().unwrap().replace("{{", "{").replace("}}", "}");
    assert!(entry.trim_end().ends_with(&help));
}

#[test]
fn an_editor_that_takes_links_gets_one_to_a_local_page() {
    let takes_links = json!({ "textDocument": { "publishDiagnostics": { "codeDescriptionSupport": true } } });
    let link = |folder, capabilities| published(folder, capabilities, REDEFINED)[0]["codeDescription"]["href"].clone();
    let (folder, unwritable) = (TestDirectory::with(&[]), TestDirectory::with(&[("cache", "a file")]));
    assert!(link(&folder, json!({})).is_null() && !folder.file("cache").exists());
    assert!(link(&unwritable, takes_links.clone()).is_null());

    let page = concat!("cache/mlir-lens/diagnostics-", env!("CARGO_PKG_VERSION"), "/redefined.md");
    folder.write(page, "out of date");
    assert_eq!(link(&folder, takes_links), folder.uri(page));
    assert_eq!(fs::read_to_string(folder.file(page)).unwrap(), run(binary().args(["explain", "redefined"])).1);
}
