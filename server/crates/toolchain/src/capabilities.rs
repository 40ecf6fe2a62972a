//! What an `*-opt` tool supports. Each question runs the tool once for each build of it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use regex::Regex;

use crate::{Command, Limits, Toolchain};

/// Diagnostics may wait for an answer, so a hung tool must not hold them for the full time limit.
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
/// A check asks for each op, so it cannot read the tool's modification time for each question.
const RECHECK_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct CapabilityCache(Mutex<HashMap<Command, CacheEntry>>);

struct CacheEntry {
    modified: Option<SystemTime>,
    checked: Instant,
    capabilities: Arc<Capabilities>,
}

/// A set is empty if the tool does not list it.
#[derive(Default)]
struct Capabilities {
    release: OnceLock<Option<u8>>,
    dialects: OnceLock<HashSet<String>>,
    /// Flags and passes, without their dashes.
    options: OnceLock<HashSet<String>>,
}

fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

impl Toolchain {
    fn get_capabilities(&self) -> Arc<Capabilities> {
        let (command, mut cache) = (self.opt([]), self.pool.get_capability_cache().0.lock());
        let entry = cache.get(&command);
        if let Some(entry) = entry.filter(|entry| entry.checked.elapsed() < RECHECK_INTERVAL) {
            return entry.capabilities.clone();
        }
        let modified = command.get_modified_time();
        let capabilities =
            entry.filter(|it| it.modified == modified).map(|it| it.capabilities.clone()).unwrap_or_default();
        cache.insert(command, CacheEntry { modified, checked: Instant::now(), capabilities: capabilities.clone() });
        capabilities
    }

    fn query_tool(&self, flag: &str) -> String {
        let limits = Limits { time: self.limits.time.min(QUERY_TIMEOUT), ..self.limits };
        let finished = self.pool.run_once(&self.opt([flag]), b"", limits, &|| false);
        finished.map(|finished| String::from_utf8_lossy_owned(finished.stdout)).unwrap_or_default()
    }

    /// The major version of the MLIR that the tool is built on.
    pub fn get_release(&self) -> Option<u8> {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"LLVM version (\d+)"));
        // A packaged tool is in `llvm-22/bin`, and reading its path is ten times as fast as starting it.
        let parse_path = || {
            let prefix = self.opt.canonicalize().ok()?.parent()?.parent()?.file_name()?.to_str()?.to_owned();
            prefix.strip_prefix("llvm-")?.parse().ok()
        };
        let parse_version = || VERSION.captures(&self.query_tool("--version"))?[1].parse().ok();
        *self.get_capabilities().release.get_or_init(|| parse_path().or_else(parse_version))
    }

    /// False if the tool does not list its dialects.
    pub fn lacks_dialect(&self, dialect: &str) -> bool {
        let list_dialects = || {
            let listing = self.query_tool("--show-dialects");
            let names = listing.strip_prefix("Available Dialects:").unwrap_or_default().split([',', ' ', '\r', '\n']);
            names.filter(|name| !name.is_empty()).map(String::from).collect()
        };
        is_missing(self.get_capabilities().dialects.get_or_init(list_dialects), dialect)
    }

    /// Whether the tool's help lacks the flag or pass `name`, which has no dashes. False if it prints no help.
    pub fn lacks_option(&self, name: &str) -> bool {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"(?m)^ {2,6}(?:-\w, )?--?([\w-]+)"));
        let list_options = || OPTION.captures_iter(&self.query_tool("--help")).map(|it| it[1].to_owned()).collect();
        // Printing the help of a stock tool takes 0.4 s, and every release has the flags that we need.
        let is_standard = self.is_stock() && STANDARD_FLAGS.contains(&name);
        !is_standard && is_missing(self.get_capabilities().options.get_or_init(list_options), name)
    }

    /// Whether this is MLIR's own `mlir-opt`, and not a project's tool.
    pub fn is_stock(&self) -> bool {
        self.name().starts_with("mlir-opt")
    }
}

const STANDARD_FLAGS: [&str; 5] = [
    "allow-unregistered-dialect",
    "mlir-print-debuginfo",
    "mlir-print-local-scope",
    "mlir-print-op-on-diagnostic",
    "pass-pipeline",
];

fn is_missing(listed: &HashSet<String>, name: &str) -> bool {
    !listed.is_empty() && !listed.contains(name)
}
