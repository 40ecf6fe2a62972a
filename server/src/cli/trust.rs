//! `mlir-lens trust`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use mlir_lens_toolchain::{Grant, Trust, is_bytecode};

use super::context::Context;
use super::{Status, output};
use crate::encoding::check_encoding;
use crate::settings::{HEAD_SIZE, Layer, Query, head_run_lines};
use crate::walk::mlir_files;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, or one file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Take back all that the workspace was allowed
    #[arg(long)]
    revoke: bool,
}

/// A file, or a folder as a file in it would see it.
pub struct Subject {
    pub path: PathBuf,
    pub head: String,
    opened: Vec<PathBuf>,
}

impl Subject {
    pub fn new(named: &Path) -> Result<Self, String> {
        let path = named.canonicalize().map_err(|error| format!("{}: {error}", named.display()))?;
        if path.is_file() {
            let head = read_head(&path);
            if !is_bytecode(&head) {
                check_encoding(&head).map_err(|error| format!("{}: {error}", named.display()))?;
            }
        }
        Ok(match path.is_dir() {
            true => Self { path: path.join("-"), head: String::new(), opened: vec![path] },
            false => Self::of_file(path, Vec::from_iter(std::env::current_dir())),
        })
    }

    fn of_file(path: PathBuf, opened: Vec<PathBuf>) -> Self {
        Self { head: String::from_utf8_lossy_owned(read_head(&path)), path, opened }
    }

    pub fn query(&self, layer: &Layer) -> Query {
        Query::new(layer, &self.path, &self.head, &self.opened)
    }
}

/// Empty for an unreadable file, which names no tool.
fn read_head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(HEAD_SIZE as u64).read_to_end(&mut head));
    head
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let named = Subject::new(&arguments.path)?;
    let directory = named.path.parent().filter(|_| arguments.path.is_dir());
    let files = directory.into_iter().flat_map(mlir_files).flatten();
    let mut subjects: Vec<_> = files.map(|path| Subject::of_file(path, named.opened.clone())).collect();
    subjects.push(named);
    if arguments.revoke { revoke(&subjects) } else { grant(context, &subjects) }.map(|()| Status::Success)
}

fn revoke(subjects: &[Subject]) -> Result<(), String> {
    for workspace in BTreeSet::from_iter(subjects.iter().map(|subject| subject.query(&Layer::default()).workspace)) {
        Trust::revoke(&workspace).map_err(|error| format!("trust could not be revoked: {error}"))?;
        output::print(format!("{} is not trusted now.\n", workspace.display()))?;
    }
    Ok(())
}

fn grant(context: &Context, subjects: &[Subject]) -> Result<(), String> {
    let (mut required, mut seen) = (BTreeMap::<_, BTreeSet<_>>::new(), HashSet::new());
    let mut seen_tools = HashSet::new();
    for subject in subjects {
        let query = subject.query(&context.settings_files.load_layer(&subject.path)?);
        let grants = required.entry(query.workspace.clone()).or_insert_with(|| [Grant::RunLines].into());
        let lines = head_run_lines(&subject.head);
        let plugins = lines.iter().map(|line| Vec::from_iter(line.plugin_flags().cloned()));
        grants.extend(plugins.filter(|flags| !flags.is_empty()).map(Grant::Arguments));
        if seen.insert(query.clone()) {
            grants.extend(query.resolve_with(&context.host, Trust::Granted(BTreeSet::new())).awaiting_trust());
        }
        let trusted = LazyCell::new(|| query.resolve_with(&context.host, Trust::Everything));
        // The query covers only the tool of the first line.
        for line in lines.iter().filter(|line| seen_tools.insert((query.clone(), line.tool.clone()))) {
            let Some(toolchain) = &trusted.tools.toolchain else {
                continue;
            };
            let other = toolchain.find_run_line_tool(&line.tool).filter(|other| other != toolchain);
            grants.extend(other.map(|other| Grant::program(&other.opt)));
        }
    }
    for (workspace, grants) in required {
        let list: String = grants.iter().map(|grant| format!("  {grant}\n")).collect();
        Trust::grant(&workspace, grants).map_err(|error| format!("trust could not be stored: {error}"))?;
        output::print(format!("{} may now run:\n{list}", workspace.display()))?;
    }
    Ok(())
}
