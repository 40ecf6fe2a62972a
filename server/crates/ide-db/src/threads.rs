//! Where analysis runs, and how it is stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use mlir_lens_ir::STACK_SIZE;
use mlir_lens_syntax::Segment;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Snapshot;
use crate::item::Item;

/// With less text than this, handing work to other threads takes longer than doing it.
const MIN_PARALLEL_BYTES: usize = 32 << 10;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .thread_name(|index| format!("analysis-{index}"))
        // Only work that nobody waits for comes here, and a request that needs it meets the panic again.
        .panic_handler(drop)
        .build()
        .expect("the system should allow starting threads")
});

/// Runs `work` on the analysis threads, which have [`STACK_SIZE`]. Rayon's iterators inside it use them too.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() { work() } else { POOL.install(work) }
}

/// For a process with one `text` to analyse. If that is short, this thread does all the work and no others start.
/// It must have [`STACK_SIZE`], and must keep the result for as long as it analyses.
#[must_use]
pub fn use_current_thread_if_small(text: &str) -> Option<impl Sized + use<>> {
    let builder = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    (text.len() < MIN_PARALLEL_BYTES).then(|| builder.build().ok())?
}

/// Does `work` for each item, in parallel if that pays.
pub fn map_items<'a, T: Send>(items: &[Item<'a>], work: impl Fn(Item<'a>) -> T + Send + Sync) -> Vec<T> {
    let lengths = items.iter().map(|item| item.segment().text().len());
    if lengths.clone().sum::<usize>() - lengths.max().unwrap_or(0) < MIN_PARALLEL_BYTES {
        return items.iter().copied().map(work).collect();
    }
    in_pool(|| items.par_iter().copied().map(work).collect())
}

/// Calls `build_index` on every item, which is most of the work of a request that covers the whole document.
pub fn index_in_parallel(snapshot: &Snapshot, build_index: fn(&Segment)) {
    map_items(&Vec::from_iter(snapshot.items()), |item| build_index(item.segment()));
}

/// A flag that its clones share, to stop work whose result is no longer wanted.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.0.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
}
