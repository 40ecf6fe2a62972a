//! One version of a document.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::{DialectRegistry, List};
use mlir_lens_syntax::{Segment, Segments};

use crate::cache::{SegmentCache, Slot};
use crate::extensions::Extensions;
use crate::item::Item;
use crate::layout::Layout;

/// One version of a document. Immutable and cheap to clone; versions share what an edit leaves alone.
#[derive(Clone)]
pub struct Snapshot(Arc<Version>);

struct Version {
    segments: Segments,
    registry: Arc<DialectRegistry>,
    /// One for each segment, shared with every version that has that segment.
    caches: Vec<Arc<SegmentCache>>,
    layout: OnceLock<Layout>,
    checkpoint: Slot<Checkpoint>,
    extensions: Extensions,
    /// Whether a result for one item depends on the inside of another.
    has_body_dependencies: AtomicBool,
}

/// A result for a whole version, from which a later version's is computed incrementally.
struct Checkpoint {
    /// The version that it is for, unless that is this one. Only one is held, so versions never form a long chain.
    earlier: Option<Snapshot>,
    value: Arc<dyn Any + Send + Sync>,
}

impl Snapshot {
    /// A document that is parsed with the built-in dialects.
    pub fn new(text: &str) -> Self {
        Self::from_segments(Segments::new(text), BUILTIN_REGISTRY.clone())
    }

    /// The same text, parsed with `registry`. It shares segments and syntax trees with this version, but no cached
    /// result, since any of them may depend on a definition.
    #[must_use]
    pub fn with_registry(&self, registry: &Arc<DialectRegistry>) -> Self {
        if Arc::ptr_eq(self.registry(), registry) {
            return self.clone();
        }
        Self::from_segments(self.0.segments.clone(), registry.clone())
    }

    pub fn registry(&self) -> &Arc<DialectRegistry> {
        &self.0.registry
    }

    fn from_segments(segments: Segments, registry: Arc<DialectRegistry>) -> Self {
        let caches = segments.as_slice().iter().map(|_| Arc::default()).collect();
        Self(Arc::new(Version {
            segments,
            registry,
            caches,
            layout: OnceLock::new(),
            has_body_dependencies: AtomicBool::new(false),
            checkpoint: Slot::default(),
            extensions: Extensions::default(),
        }))
    }

    /// The version in which `range` is replaced. The range is clamped to the text and to character boundaries.
    #[must_use]
    pub fn edit(&self, range: Range<usize>, replacement: &str) -> Self {
        let (segments, splice) = self.0.segments.edit(range, replacement);
        let mut caches = self.0.caches.clone();
        let inserted = splice.removed.start..splice.removed.start + splice.inserted;
        caches.splice(splice.removed.clone(), inserted.clone().map(|_| Arc::default()));
        let longest = |segments: &Segments, among: Range<usize>| among.max_by_key(|&at| segments.range(at).len());
        if let Some((old, new)) = longest(self.segments(), splice.removed).zip(longest(&segments, inserted)) {
            caches[new] = Arc::new(self.cache(old).after_edit());
        }
        let checkpoint = Slot::default();
        if let Some(last) = self.0.checkpoint.get() {
            checkpoint.set(Checkpoint {
                earlier: Some(last.earlier.as_ref().unwrap_or(self).clone()),
                value: last.value.clone(),
            });
        }
        Self(Arc::new(Version {
            segments,
            registry: self.0.registry.clone(),
            caches,
            layout: OnceLock::new(),
            has_body_dependencies: AtomicBool::new(false),
            checkpoint,
            extensions: Extensions::default(),
        }))
    }

    /// The latest version, up to this one, that has a checkpoint of type `T`, and that checkpoint.
    pub fn get_checkpoint<T: Any + Send + Sync>(&self) -> Option<(Snapshot, Arc<T>)> {
        let last = self.0.checkpoint.get()?;
        Some((last.earlier.as_ref().unwrap_or(self).clone(), last.value.clone().downcast().ok()?))
    }

    /// Stores `value` for this version and those that edits derive from it. It replaces the previous checkpoint.
    pub fn set_checkpoint(&self, value: impl Any + Send + Sync) {
        self.0.checkpoint.set(Checkpoint { earlier: None, value: Arc::new(value) });
    }

    /// What features cache for this version alone.
    pub fn extensions(&self) -> &Extensions {
        &self.0.extensions
    }

    pub fn record_body_dependency(&self) {
        self.0.has_body_dependencies.store(true, Ordering::Relaxed);
    }

    pub fn has_body_dependencies(&self) -> bool {
        self.0.has_body_dependencies.load(Ordering::Relaxed)
    }

    pub fn segments(&self) -> &Segments {
        &self.0.segments
    }

    pub fn segment(&self, index: usize) -> &Arc<Segment> {
        &self.0.segments.as_slice()[index]
    }

    /// The segments that `range` touches.
    pub fn segments_in(&self, range: &Range<usize>) -> Range<usize> {
        let ends = self.segments().index_at(range.start).zip(self.segments().index_at(range.end));
        ends.map_or(0..0, |(first, last)| first..last + 1)
    }

    pub fn cache(&self, index: usize) -> &SegmentCache {
        &self.0.caches[index]
    }

    pub fn layout(&self) -> &Layout {
        self.0.layout.get_or_init(|| Layout::new(self.0.segments.as_slice(), self.registry()))
    }

    /// All items, in the order of the text.
    pub fn items(&self) -> impl List<Item<'_>> {
        (0..self.layout().entries.len()).map(|id| self.item(id))
    }

    pub fn item(&self, id: usize) -> Item<'_> {
        Item { snapshot: self, id }
    }

    /// The item that starts with the segment at `offset`.
    pub fn item_at(&self, offset: usize) -> Option<Item<'_>> {
        let segment = self.segments().index_at(offset)?;
        Some(self.item(self.layout().entries.binary_search_by_key(&segment, |entry| entry.segment).ok()?))
    }
}
