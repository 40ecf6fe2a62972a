//! Running a tool only once for the same input, and only until its request is cancelled.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use mlir_lens_ide_diagnostics::ToolContext;
use mlir_lens_toolchain::{Command, Failure, Finished, Toolchain};
use parking_lot::Mutex;

const MAX_CACHED_RUNS: usize = 64;
const MAX_CACHED_BYTES: usize = 32 << 20;

pub(super) type Outcome = Result<Arc<Finished>, Failure>;

/// Outcomes by a hash of the command, its input and its limits. The most recent is first.
#[derive(Default)]
struct RunCache(Mutex<VecDeque<(u64, Outcome)>>);

impl RunCache {
    fn get(&self, key: u64) -> Option<Outcome> {
        self.0.lock().iter().find(|(cached, _)| *cached == key).map(|(_, outcome)| outcome.clone())
    }

    fn insert(&self, key: u64, outcome: Outcome) {
        let (mut runs, mut total_bytes) = (self.0.lock(), 0);
        runs.push_front((key, outcome));
        runs.truncate(MAX_CACHED_RUNS);
        runs.retain(|(_, outcome)| {
            total_bytes += outcome.as_ref().map_or(0, |finished| finished.stdout.len() + finished.stderr.len());
            total_bytes <= MAX_CACHED_BYTES
        });
    }
}

/// `None` if the outcome is not cached and `may_start` is false.
pub(super) fn run_cached(
    context: &ToolContext,
    toolchain: &Toolchain,
    command: &Command,
    input: &[u8],
    may_start: bool,
) -> Option<Outcome> {
    let (mut hasher, limits) = (DefaultHasher::new(), toolchain.limits);
    (command, input, command.get_modified_time(), limits.time, limits.memory, limits.output).hash(&mut hasher);
    let (key, cache) = (hasher.finish(), context.caches.get::<RunCache>());
    let cached = cache.get(key);
    if cached.is_some() || !may_start {
        return cached;
    }
    let stop = || context.cancellation.iter().flat_map(|it| &it.triggers).any(|cancel| cancel.check().is_err());
    let outcome =
        if stop() { Err(Failure::Stopped) } else { toolchain.pool.run(command, input, limits, &stop).map(Arc::new) };
    match outcome {
        Err(Failure::Stopped) => context.cancellation.iter().for_each(|it| it.interrupted.cancel()),
        // These may be transient.
        Err(Failure::CannotStart(_) | Failure::TimedOut(_)) => {}
        _ => cache.insert(key, outcome.clone()),
    }
    Some(outcome)
}
