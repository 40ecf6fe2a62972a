//! The ops of any dialect, from the `.td` files of the toolchain and of the project.
//!
//! Files are read and TableGen is run on other threads, once for each dialect that is asked about, and again when a
//! file changes. A file that TableGen rejects gives no ops until then.

mod assembly;
mod description;
mod file_index;
mod records;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use file_index::FileIndex;
use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::Tools;
use mlir_lens_syntax::index::widened;
use mlir_lens_toolchain::{Command, Limits, ProcessPool};
use parking_lot::{Condvar, Mutex};
pub use records::OpRecord;

/// How long a hover or a jump waits for a dialect that is still loading.
const LOAD_TIMEOUT: Duration = Duration::from_secs(3);
/// A monorepo has several toolchains.
const MAX_LIBRARIES: usize = 4;

/// The most recently used is first.
#[derive(Default)]
struct LibraryCache(Mutex<VecDeque<Arc<Library>>>);

type Ops = BTreeMap<String, Arc<OpRecord>>;

#[derive(Clone, PartialEq)]
struct Sources {
    tblgen: PathBuf,
    limits: Limits,
    pool: ProcessPool,
    /// The toolchain's include directory.
    installed: Option<PathBuf>,
    project: Vec<PathBuf>,
    includes: Vec<PathBuf>,
}

pub struct Library {
    sources: Sources,
    file_index: OnceLock<FileIndex>,
    /// `None` for a dialect that is still loading.
    dialects: Mutex<BTreeMap<String, Option<Arc<Ops>>>>,
    dialect_loaded: Condvar,
    /// Why files that the settings name gave no ops.
    errors: Mutex<Vec<String>>,
}

impl Sources {
    fn new(tools: &Tools) -> Option<Sources> {
        let toolchain = tools.toolchain.as_ref()?;
        let tblgen = toolchain.tblgen.clone()?;
        let installed = toolchain.find_include_directory();
        let (project, includes) = (tools.tablegen_files.clone(), tools.tablegen_includes.clone());
        Some(Sources { tblgen, limits: toolchain.limits, pool: toolchain.pool.clone(), installed, project, includes })
    }

    /// Where the files that `file` includes are looked for.
    fn list_include_directories<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        let named = self.includes.iter().chain(&self.installed).map(PathBuf::as_path);
        let own_root = file.ancestors().find(|directory| directory.ends_with("include"));
        file.parent().into_iter().chain(named).chain(own_root)
    }

    fn dump(&self, root: &Path) -> Result<serde_json::Value, String> {
        let describe_error = |cause: &dyn Display| format!("llvm-tblgen read no ops from {}: {cause}", root.display());
        let directories = self.list_include_directories(root).map(|directory| format!("-I={}", directory.display()));
        let file = std::path::absolute(root).map_err(|error| describe_error(&error))?.display().to_string();
        let arguments = ["--dump-json".into()].into_iter().chain(directories).chain([file]).collect();
        let command = Command { program: self.tblgen.clone(), arguments };
        let finished = self.pool.run_once(&command, &[], self.limits, &|| false);
        let finished = finished.map_err(|failure| describe_error(&failure))?;
        let error = finished.stderr.lines().find(|line| line.contains("error:"));
        serde_json::from_slice(&finished.stdout).map_err(|_| describe_error(&error.unwrap_or("it printed no JSON")))
    }
}

impl Library {
    pub fn of(tools: &Tools) -> Option<Arc<Library>> {
        let (sources, mut libraries) = (Sources::new(tools)?, tools.context.caches.get::<LibraryCache>().0.lock());
        let cached = libraries.iter().position(|it| it.sources == sources).and_then(|index| libraries.remove(index));
        let cached = cached.filter(|it| it.file_index.get().is_none_or(FileIndex::is_current));
        let library = cached.unwrap_or_else(|| Self::start_indexing(sources));
        libraries.push_front(library.clone());
        libraries.truncate(MAX_LIBRARIES);
        Some(library)
    }

    fn start_indexing(sources: Sources) -> Arc<Library> {
        let library = Arc::new(Library {
            sources,
            file_index: OnceLock::new(),
            dialects: Mutex::default(),
            dialect_loaded: Condvar::new(),
            errors: Mutex::default(),
        });
        let shared = library.clone();
        thread::spawn(move || _ = shared.wait_for_index());
        library
    }

    fn wait_for_index(&self) -> &FileIndex {
        self.file_index.get_or_init(|| FileIndex::new(&self.sources))
    }

    /// `None` while the files are being read.
    pub fn dialects(&self) -> Option<Vec<String>> {
        Some(self.file_index.get()?.dialects().into_iter().map(String::from).collect())
    }

    /// `None` if `dialect` is still loading after `timeout`.
    pub fn ops(self: &Arc<Self>, dialect: &str, timeout: Duration) -> Option<Arc<Ops>> {
        let mut dialects = self.dialects.lock();
        if !dialects.contains_key(dialect) {
            dialects.insert(dialect.into(), None);
            let (library, dialect) = (self.clone(), dialect.to_owned());
            thread::spawn(move || {
                let ops = Arc::new(library.load(&dialect));
                library.dialects.lock().insert(dialect, Some(ops));
                library.dialect_loaded.notify_all();
            });
        }
        self.dialect_loaded.wait_while_for(&mut dialects, |dialects| dialects[dialect].is_none(), timeout);
        dialects[dialect].clone()
    }

    fn load(&self, dialect: &str) -> Ops {
        let (mut ops, file_index) = (Ops::new(), self.wait_for_index());
        for root in file_index.roots(dialect) {
            let all = match self.sources.dump(root) {
                Ok(all) => all,
                Err(describe_error) => {
                    let is_named = self.sources.project.iter().any(|file| file == root);
                    self.errors.lock().extend(is_named.then_some(describe_error));
                    continue;
                }
            };
            for op in records::ops(&all, dialect, &file_index.closure(root)) {
                ops.entry(op.name.clone()).or_insert_with(|| Arc::new(op));
            }
        }
        ops
    }
}

/// The name of the op at `offset`: where it is, and in full.
pub fn op_name_at(snapshot: &Snapshot, offset: usize) -> Option<(Range<usize>, String)> {
    let at = snapshot.segments().index_at(offset)?;
    let (start, text) = (snapshot.segments().range(at).start, snapshot.segment(at).text());
    let index = snapshot.segment(at).index_op_at(offset - start);
    let id = index.op_at(offset - start)?;
    let op = &index.ops[id as usize];
    let range = Some(widened(&op.name)).filter(|it| (it.start..=it.end).contains(&(offset - start)))?;
    Some((start + range.start..start + range.end, index.full_name(text, id)))
}

pub fn find_op_record(tools: &Tools, name: &str) -> Option<Arc<OpRecord>> {
    Library::of(tools)?.ops(name.split_once('.')?.0, LOAD_TIMEOUT)?.get(name).cloned()
}

/// The `.td` file that defines the op whose name is at `offset`, and the line, from 0.
pub fn op_definition(snapshot: &Snapshot, tools: &Tools, offset: usize) -> Option<(PathBuf, u32)> {
    find_op_record(tools, &op_name_at(snapshot, offset)?.1)?.location.clone()
}

/// Why TableGen has rejected files that the settings name. This runs nothing.
pub fn list_tablegen_errors(tools: &Tools) -> Vec<String> {
    let sources = if tools.tablegen_files.is_empty() { None } else { Sources::new(tools) };
    let libraries = &tools.context.caches.get::<LibraryCache>().0;
    let library = libraries.lock().iter().find(|it| Some(&it.sources) == sources.as_ref()).cloned();
    library.map(|library| library.errors.lock().clone()).unwrap_or_default()
}

/// Runs TableGen on each file that the settings name, and says why it rejects any.
pub fn check_tablegen_files(tools: &Tools) -> Vec<String> {
    let Some(sources) = Sources::new(tools) else { return vec![] };
    sources.project.iter().filter(|file| file.exists()).filter_map(|file| sources.dump(file).err()).collect()
}
