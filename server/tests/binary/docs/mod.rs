//! The documentation is true: its generated pages are current, its links lead somewhere and its examples run.

#[cfg(unix)]
mod diagnostics;
mod examples;
mod links;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The repository's files with this extension.
fn files(extension: &str) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root());
    walk.require_git(false).filter_entry(|entry| entry.file_name() != "node_modules");
    let paths = walk.build().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap().replace('\r', ""));
    files("md").into_iter().map(read).collect()
}

/// The exit status, standard output and standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.env("NO_COLOR", "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
    (output.status.code().unwrap(), stdout, stderr)
}
