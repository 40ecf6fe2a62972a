//! What is remembered about a segment from one version of the document to the next.
//!
//! Nothing is ever invalidated. Each result records what it was computed from, and is checked against that on use.

use std::sync::{Arc, Weak};

use mlir_lens_lower::ModuleContext;
use parking_lot::Mutex;

use crate::aliases::AliasTable;
use crate::extensions::Extensions;
use crate::item::{Item, ParsedItem};
use crate::module_context::Dependencies;
use crate::verify::Verified;

#[derive(Default)]
pub struct SegmentCache {
    pub(crate) parsed: Slot<ParsedItem>,
    /// The parse result of the text that an edit made this segment from, until the segment has its own.
    pub(crate) inherited: Slot<ParsedItem>,
    pub(crate) verified: Slot<Derived<(), Verified>>,
    /// The aliases of the chunk, if this segment is the first to define any.
    pub(crate) aliases: Slot<AliasTable>,
    pub extensions: Extensions,
}

impl SegmentCache {
    /// The cache of what an edit makes of this cache's segment.
    pub fn after_edit(&self) -> Self {
        let inherited = Slot(Mutex::new(self.get_latest_parsed()));
        Self { inherited, ..Self::default() }
    }

    /// The parse result that a new one can copy most from.
    pub fn get_latest_parsed(&self) -> Option<Arc<ParsedItem>> {
        self.parsed.get().or_else(|| self.inherited.get())
    }
}

/// The latest result of one computation.
pub struct Slot<T>(Mutex<Option<Arc<T>>>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Slot<T> {
    pub fn get(&self) -> Option<Arc<T>> {
        self.0.lock().clone()
    }

    pub fn set(&self, value: T) -> Arc<T> {
        let value = Arc::new(value);
        *self.0.lock() = Some(value.clone());
        value
    }

    pub fn clear(&self) {
        *self.0.lock() = None;
    }
}

/// A value that follows from an item's parse result, its surroundings and a key.
pub struct Derived<K, T> {
    pub value: T,
    key: K,
    parsed: Weak<ParsedItem>,
    dependencies: Dependencies,
}

impl<K: PartialEq, T> Slot<Derived<K, T>> {
    /// The stored value, if computing it again would give the same.
    pub fn current(&self, item: Item<'_>, key: &K) -> Option<Arc<Derived<K, T>>> {
        self.get().filter(|derived| {
            derived.key == *key
                && item.get_cached_parsed().is_some_and(|parsed| Arc::as_ptr(parsed) == derived.parsed.as_ptr())
                && derived.dependencies.are_current(item.symbols())
        })
    }

    pub fn derive(&self, item: Item<'_>, key: K, compute: impl FnOnce(&dyn ModuleContext) -> T) -> Arc<Derived<K, T>> {
        self.current(item, &key).unwrap_or_else(|| {
            let (value, dependencies) = Dependencies::record(item.symbols(), compute);
            self.set(Derived { value, key, parsed: Arc::downgrade(item.parsed()), dependencies })
        })
    }
}
