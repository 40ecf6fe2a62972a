//! Remembering what was found, since settings are read at every keystroke and for every file of a directory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use mlir_lens_toolchain::Trust;
use parking_lot::Mutex;

use super::{Query, ResolvedTools, ToolHost};

/// How long a newly installed or built tool may go unnoticed.
const REFRESH_INTERVAL: Duration = Duration::from_secs(3);
/// When an answer that nobody has asked for again is forgotten.
const EVICTION_AGE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct ToolCache {
    host: ToolHost,
    entries: Arc<Mutex<HashMap<Query, Entry>>>,
}

struct Entry {
    /// `None` until the first search ends.
    cached: Option<CachedTools>,
    searched: Instant,
}

struct CachedTools {
    found: Arc<ResolvedTools>,
    /// The trust store and the programs. Once one of them changes, the answer may allow too much.
    file_stamps: Vec<(PathBuf, Stamp)>,
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

impl Entry {
    fn valid(&self) -> Option<Arc<ResolvedTools>> {
        let cached = self.cached.as_ref()?;
        cached.file_stamps.iter().all(|(path, then)| stamp(path) == *then).then(|| cached.found.clone())
    }
}

impl ToolCache {
    pub fn new(host: ToolHost) -> Self {
        Self { host, entries: Arc::default() }
    }

    /// Searches if it has to.
    pub fn get(&self, query: &Query) -> Arc<ResolvedTools> {
        let known = self.entries.lock().get(query).and_then(Entry::valid);
        known.unwrap_or_else(|| self.search(query))
    }

    /// What is known now. If that is old or nothing, searches on another thread, and then calls `on_change`.
    pub fn peek(&self, query: &Query, on_change: impl FnOnce() + Send + 'static) -> Option<Arc<ResolvedTools>> {
        let mut entries = self.entries.lock();
        let entry = entries.get(query);
        let known = entry.and_then(Entry::valid);
        let is_outdated =
            entry.is_none_or(|it| it.searched.elapsed() > REFRESH_INTERVAL || it.cached.is_some() != known.is_some());
        if is_outdated {
            let cached = entries.remove(query).and_then(|entry| entry.cached).filter(|_| known.is_some());
            entries.insert(query.clone(), Entry { cached, searched: Instant::now() });
            let (cache, query, before) = (self.clone(), query.clone(), known.clone());
            thread::spawn(move || (Some(cache.search(&query)) != before).then(on_change));
        }
        known
    }

    fn search(&self, query: &Query) -> Arc<ResolvedTools> {
        let stamp_file = |path: PathBuf| (path.clone(), stamp(&path));
        let mut file_stamps: Vec<_> = Trust::store_path().into_iter().map(stamp_file).collect();
        let found = Arc::new(query.resolve(&self.host));
        file_stamps.extend(found.tools.toolchain.iter().flat_map(|it| it.programs()).cloned().map(stamp_file));
        let cached = Some(CachedTools { found: found.clone(), file_stamps });
        let mut entries = self.entries.lock();
        entries.retain(|_, entry| entry.searched.elapsed() < EVICTION_AGE);
        entries.insert(query.clone(), Entry { cached, searched: Instant::now() });
        found
    }
}
