//! What the user has allowed each workspace to run. It is stored outside every workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::write_atomically;

const FORMAT_VERSION: u32 = 1;
/// A program up to this size is a script or a wrapper, and is trusted only as it is. A larger one is a build's
/// output, which changes all day.
const LARGEST_PINNED_PROGRAM: u64 = 1 << 20;

/// One thing that a workspace chose, and that runs only with trust.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grant {
    Program {
        path: PathBuf,
        sha256: Option<String>,
    },
    /// Flags or a pipeline.
    Arguments(Vec<String>),
    /// The passes and ops that a file specifies: on `RUN:` lines, in transform scripts and in crash reproducers.
    RunLines,
}

impl Grant {
    pub fn program(path: &Path) -> Grant {
        let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_PINNED_PROGRAM);
        let bytes = is_small.then(|| fs::read(path).ok()).flatten();
        Grant::Program {
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
            sha256: bytes.map(|it| const_hex::encode(Sha256::digest(it))),
        }
    }
}

impl Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Grant::Program { path, .. } => write!(f, "the program {path:?}"),
            Grant::Arguments(arguments) => write!(f, "the arguments {arguments:?}"),
            Grant::RunLines => {
                write!(f, "the passes on its RUN: lines, in its transform scripts and in its reproducers")
            }
        }
    }
}

/// The error message for a run that lacks `grants`.
pub fn describe_missing_trust(grants: &[Grant]) -> String {
    let grants = Vec::from_iter(grants.iter().map(Grant::to_string)).join(" and ");
    format!("this workspace is not trusted to run {grants}: see `mlir-lens trust`")
}

#[derive(Serialize, Deserialize)]
struct Store {
    version: u32,
    #[serde(default)]
    workspaces: BTreeMap<PathBuf, BTreeSet<Grant>>,
}

/// What one workspace may run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    Everything,
    Granted(BTreeSet<Grant>),
}

impl Trust {
    /// `trust.toml` in `MLIR_LENS_CONFIG_DIR`, or else in the user's directory for settings.
    pub fn store_path() -> io::Result<PathBuf> {
        let own = env::var_os("MLIR_LENS_CONFIG_DIR").map(PathBuf::from).filter(|directory| directory.is_absolute());
        let standard =
            || etcetera::choose_base_strategy().map(|it| it.config_dir().join("mlir-lens")).map_err(io::Error::other);
        Ok(own.map_or_else(standard, Ok)?.join("trust.toml"))
    }

    /// A store that cannot be read grants nothing.
    pub fn of(workspace: &Path) -> Trust {
        Trust::Granted(Store::read().ok().and_then(|mut store| store.workspaces.remove(workspace)).unwrap_or_default())
    }

    pub fn allows(&self, grant: &Grant) -> bool {
        match self {
            Trust::Everything => true,
            Trust::Granted(grants) => grants.contains(grant),
        }
    }

    /// Stores that `workspace` may also run `grants`.
    pub fn grant(workspace: &Path, grants: impl IntoIterator<Item = Grant>) -> io::Result<()> {
        Store::change(|store| store.workspaces.entry(workspace.into()).or_default().extend(grants))
    }

    pub fn revoke(workspace: &Path) -> io::Result<()> {
        Store::change(|store| drop(store.workspaces.remove(workspace)))
    }
}

impl Store {
    fn read() -> io::Result<Store> {
        let path = Trust::store_path()?;
        let store: Store = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Store { version: FORMAT_VERSION, workspaces: BTreeMap::new() }
            }
            text => toml::from_str(&text?)
                .map_err(|error| io::Error::other(format!("{}: {}", path.display(), error.message())))?,
        };
        if store.version > FORMAT_VERSION {
            return Err(io::Error::other(format!("{} was written by a later mlir-lens", path.display())));
        }
        Ok(store)
    }

    /// Leaves a store that it cannot read alone, and lets no other writer come between reading and writing.
    fn change(change: impl FnOnce(&mut Store)) -> io::Result<()> {
        let path = Trust::store_path()?;
        let directory = path.parent().unwrap_or(&path);
        fs::create_dir_all(directory)?;
        let guard = fs::File::create(path.with_extension("lock"))?;
        guard.lock()?;
        let mut store = Store::read()?;
        change(&mut store);
        write_atomically(&path, toml::to_string(&store).map_err(io::Error::other)?.as_bytes())
    }
}
