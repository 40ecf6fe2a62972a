//! Which `.td` files hold the ops of which dialect, from their text alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;

use super::Sources;

const MAX_FILE_BYTES: u64 = 16 << 20;

fn regex(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\w", "[0-9A-Za-z_]")).expect("the patterns are constants")
}

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^[ \t]*include\s+"([^"]+)""#));
static DIALECT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?s)def\s+(\w+)\s*:\s*Dialect\s*\{.*?let\s+name\s*=\s*"([^"]+)""#));
static PARENT: LazyLock<Regex> = LazyLock::new(|| regex(r":\s*(\w+)\s*(?:<\s*(?:/\*[^*]*\*/\s*)?(\w+))?"));

#[derive(Default)]
struct File {
    modified: Option<SystemTime>,
    includes: Vec<PathBuf>,
    /// The record and the name of each.
    dialects: Vec<(String, String)>,
    derivations: Vec<Derivation>,
}

/// `class Name<…> : parent<argument, …>`, or the same for a `def`.
struct Derivation {
    class: Option<String>,
    parent: String,
    argument: String,
}

pub(super) struct FileIndex {
    /// Also those that were looked for in vain, since a build may yet write them.
    files: BTreeMap<PathBuf, File>,
    project: Vec<PathBuf>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?.modified().ok()
}

impl FileIndex {
    pub fn new(sources: &Sources) -> FileIndex {
        let (mut files, mut pending) = (BTreeMap::new(), sources.project.clone());
        let mut directories = Vec::from_iter(sources.installed.iter().map(|directory| directory.join("mlir")));
        while let Some(directory) = directories.pop() {
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                match entry.path() {
                    path if entry.file_type().is_ok_and(|it| it.is_dir()) => directories.push(path),
                    path if path.extension().is_some_and(|it| it == "td") => pending.push(path),
                    _ => {}
                }
            }
        }
        while let Some(path) = pending.pop() {
            files.entry(path).or_insert_with_key(|path| {
                let file = File::read(path, sources);
                pending.extend(file.includes.iter().cloned());
                file
            });
        }
        FileIndex { files, project: sources.project.clone() }
    }

    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, file)| file.modified == modified(path))
    }

    pub fn dialects(&self) -> BTreeSet<&str> {
        self.files.values().flat_map(|file| &file.dialects).map(|(_, name)| name.as_str()).collect()
    }

    /// `root` and all that it includes.
    pub fn closure<'a>(&'a self, root: &'a Path) -> BTreeSet<&'a Path> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(path) = pending.pop() {
            if let Some(file) = self.files.get(path).filter(|file| file.modified.is_some() && found.insert(path)) {
                pending.extend(file.includes.iter().map(PathBuf::as_path));
            }
        }
        found
    }

    /// The files to give to TableGen for the ops of `dialect`, the project's first.
    pub fn roots(&self, dialect: &str) -> Vec<&Path> {
        let declares = |path: &&Path| self.files[*path].dialects.iter().any(|(_, name)| name == dialect);
        let own = self.project.iter().map(PathBuf::as_path).filter(|root| self.closure(root).iter().any(declares));
        let mut roots = Vec::from_iter(own);
        // A file of ops may rely on what its includer has included before it.
        let op_files = self.op_files(dialect);
        let is_included = |path: &Path| {
            self.files
                .iter()
                .any(|(other, file)| other.parent() == path.parent() && file.includes.iter().any(|it| it == path))
        };
        let directories: BTreeSet<_> = op_files.iter().map(|path| path.parent()).collect();
        let beside = self.files.keys().map(PathBuf::as_path).filter(|path| directories.contains(&path.parent()));
        let mut missing = op_files;
        for root in roots.clone().into_iter().chain(beside.filter(|path| !is_included(path))) {
            let (closure, count) = (self.closure(root), missing.len());
            missing.retain(|path| !closure.contains(path));
            if missing.len() < count && !roots.contains(&root) {
                roots.push(root);
            }
        }
        roots.extend(missing);
        roots
    }

    fn op_files(&self, dialect: &str) -> Vec<&Path> {
        let records = self.files.values().flat_map(|file| &file.dialects).filter(|(_, name)| name == dialect);
        let records: BTreeSet<_> = records.map(|(record, _)| record).collect();
        let mut classes = BTreeSet::new();
        let is_op = |it: &Derivation, classes: &BTreeSet<&String>| {
            classes.contains(&it.parent) || (it.parent.contains("Op") && records.contains(&it.argument))
        };
        loop {
            let derived = self.files.values().flat_map(|file| &file.derivations).filter(|it| is_op(it, &classes));
            let derived: BTreeSet<_> = derived.filter_map(|it| it.class.as_ref()).collect();
            if derived.len() == classes.len() {
                break;
            }
            classes = derived;
        }
        let has_ops = |file: &File| file.derivations.iter().any(|it| it.class.is_none() && is_op(it, &classes));
        self.files.iter().filter(|(_, file)| has_ops(file)).map(|(path, _)| path.as_path()).collect()
    }
}

impl File {
    fn read(path: &Path, sources: &Sources) -> File {
        let modified = modified(path);
        let bytes = modified.and_then(|_| fs::read(path).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let mut includes = vec![];
        for include in INCLUDE.captures_iter(&text) {
            let candidates =
                Vec::from_iter(sources.list_include_directories(path).map(|directory| directory.join(&include[1])));
            match candidates.iter().find(|path| path.is_file()) {
                Some(found) => includes.push(found.clone()),
                None => includes.extend(candidates),
            }
        }
        let dialects = DIALECT.captures_iter(&text).map(|it| (it[1].into(), it[2].into())).collect();
        File { modified, includes, dialects, derivations: derivations(&text) }
    }
}

fn derivations(text: &str) -> Vec<Derivation> {
    let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()));
    let derivation = |start: usize| {
        let line = text[start..].trim_start_matches('\n').trim_start_matches([' ', '\t']);
        let keyword = ["class ", "def ", "def\n"].into_iter().find(|keyword| line.starts_with(keyword))?;
        let rest = line[keyword.len()..].trim_start();
        let header = &rest[..rest.floor_char_boundary(2000)];
        let name = header.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
        let parent = PARENT.captures(header.split(';').next()?)?;
        let argument = parent.get(2).map_or("", |it| it.as_str()).into();
        Some(Derivation { class: (keyword == "class ").then(|| name.into()), parent: parent[1].into(), argument })
    };
    starts.filter_map(derivation).collect()
}
