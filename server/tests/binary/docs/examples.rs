//! Runs the fenced examples. A word after the language, as in `toml other`, marks a file that is not ours to parse.

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{pages, root, run};
use crate::binary;
use crate::test_directory::TestDirectory;

struct Fence {
    page: PathBuf,
    language: String,
    text: String,
}

fn fences(languages: &[&str]) -> Vec<Fence> {
    let mut fences = vec![];
    for (page, text) in pages() {
        let mut events = Parser::new(&text);
        while let Some(event) = events.next() {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { continue };
            let lines = events.by_ref().map_while(|it| if let Event::Text(text) = it { Some(text) } else { None });
            let text = lines.map(|it| it.into_string()).collect();
            fences.push(Fence { page: page.clone(), language: language.into_string(), text });
        }
    }
    fences.retain(|fence| languages.contains(&&*fence.language));
    assert!(!fences.is_empty(), "no examples in {languages:?}");
    fences
}

/// Runs a command beside a copy of `examples/`, since it may write.
fn run_beside_examples(arguments: &[String]) -> (i32, String, String) {
    let folder = TestDirectory::with(&[]);
    for entry in root().join("examples").read_dir().unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        folder.write(&format!("examples/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    let settings = TestDirectory::with(&[]);
    run(binary().args(arguments).current_dir(folder.path()).env("MLIR_LENS_CONFIG_DIR", settings.path()))
}

/// The arguments of a line that runs mlir-lens, up to where the shell takes over.
fn arguments(line: &str) -> Option<Vec<String>> {
    let starts = ["mlir-lens ", "cargo run --release -- ", "cargo run -- "];
    let rest = starts.iter().find_map(|start| line.trim_start_matches("$ ").strip_prefix(start))?;
    let words = shlex::split(rest)?.into_iter().take_while(|word| !word.starts_with(['>', '|', '&', ';']));
    Some(words.collect())
}

#[test]
fn toml_examples_are_valid_settings() {
    // Editors have TOML files of their own.
    for Fence { page, text, .. } in fences(&["toml"]).iter().filter(|it| !it.text.contains("[language")) {
        let folder = TestDirectory::with(&[("mlir-lens.toml", text), ("a.mlir", "")]);
        let (status, _, complaint) = run(binary().args(["check", "a.mlir"]).current_dir(folder.path()));
        assert_eq!(status, 0, "{}:\n{text}{complaint}", page.display());
    }
}

#[test]
fn mlir_examples_are_clean() {
    // The examples of diagnostics have a test of their own.
    for Fence { page, text, .. } in fences(&["mlir"]).iter().filter(|it| !it.page.ends_with("diagnostics.md")) {
        let folder = TestDirectory::with(&[("a.mlir", text)]);
        let (status, found, _) = run(binary().args(["check", "a.mlir"]).current_dir(folder.path()));
        assert_eq!((status, &*found), (0, ""), "{}", page.display());
    }
}

#[test]
fn commands_run() {
    let mut count = 0;
    for Fence { page, text, .. } in fences(&["sh", "console"]) {
        for arguments in text.lines().filter_map(arguments).filter(|it| it[0] != "lsp") {
            let (status, _, complaint) = run_beside_examples(&arguments);
            // One of the examples has an error for `check` to find.
            let worst = i32::from(arguments[0] == "check");
            assert!(status <= worst, "{}: {arguments:?}: {complaint}", page.display());
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn the_readme_shows_real_output() {
    let readme = root().join("README.md");
    let text = fs::read_to_string(&readme).unwrap();
    let commands = text.lines().flat_map(|line| line.split('`')).filter_map(arguments).filter(|it| it[0] != "lsp");
    let outputs: Vec<_> = commands.map(|it| run_beside_examples(&it)).map(|(_, out, err)| out + &err).collect();
    let mut shown = fences(&["c", "cpp", "llvm", "text", "console"]);
    shown.retain(|fence| fence.page == readme);
    assert!(!shown.is_empty());
    for fence in shown {
        let lines: Vec<_> = fence.text.lines().collect();
        for part in lines.split(|line| line.starts_with("$ ")).map(|part| part.join("\n")) {
            assert!(outputs.iter().any(|it| it.contains(part.trim())), "no command in the README prints:\n{part}");
        }
    }
}
