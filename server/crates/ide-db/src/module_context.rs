//! What the verifier and the lowerings may ask about the text around an item, and a record of what they did ask.

use std::ops::Range;
use std::sync::{Arc, Weak};

use mlir_lens_ir::{Attr, Lookup, Name, Op, Symbols};
use mlir_lens_lower::{ModuleContext, find_layout_spec};
use mlir_lens_syntax::{Segment, resource_blobs};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::item::ParsedItem;
use crate::symbols::ScopeSymbols;

/// For each key, the segment that holds the blob, and where.
pub type Resources = FxHashMap<Name, (usize, Range<usize>)>;

impl ModuleContext for ScopeSymbols<'_> {
    fn resource(&self, key: &str) -> Option<&str> {
        let text = |segment: usize| self.snapshot.segment(segment).text();
        let blobs_of = |&segment: &usize| {
            resource_blobs(text(segment)).into_iter().map(move |(key, digits)| (key.into(), (segment, digits)))
        };
        let chunk = self.chunk();
        let resources = chunk.resources.get_or_init(|| chunk.metadata_segments.iter().flat_map(blobs_of).collect());
        resources.get(key).map(|(segment, digits)| &text(*segment)[digits.clone()])
    }

    fn module_attr(&self, name: &str) -> Option<Attr> {
        let container = self.snapshot.item(self.scope.container?);
        container.body().ops().find_map(|op| op.get(name).cloned()).or_else(|| container.symbols().module_attr(name))
    }

    fn get_layout_specs(&self) -> Vec<Attr> {
        let get_container = |symbols: Self| symbols.scope.container.map(|id| self.snapshot.item(id));
        let containers = std::iter::successors(get_container(*self), |inner| get_container(inner.symbols()));
        containers.filter_map(|module| module.body().ops().find_map(|op| find_layout_spec(op.attrs()))).collect()
    }

    fn definition(&self, name: &str) -> Option<Op<'_>> {
        self.find_valid_definition(name).map(|(_, op)| op)
    }
}

impl<'a> ScopeSymbols<'a> {
    fn find_valid_definition(self, name: &str) -> Option<(&'a Arc<ParsedItem>, Op<'a>)> {
        self.snapshot.record_body_dependency();
        let (item, op) = self.find(name)?;
        (op.is_lowerable() && item.errors_in(op).is_empty()).then(|| (item.parsed(), op))
    }
}

/// The answers that a result was computed from. It is current while they are.
pub struct Dependencies {
    symbols: Box<[(Name, Lookup)]>,
    module_attrs: Box<[(Name, Option<Attr>)]>,
    layout_specs: Option<Vec<Attr>>,
    definitions: Box<[(Name, Option<Weak<ParsedItem>>)]>,
    /// The chunk's metadata, if a resource was asked for.
    metadata: Option<Vec<Weak<Segment>>>,
}

impl Dependencies {
    pub fn record<T>(around: ScopeSymbols<'_>, work: impl FnOnce(&dyn ModuleContext) -> T) -> (T, Self) {
        let recorder = Recorder { around, queries: Mutex::default() };
        let result = work(&recorder);
        let queries = recorder.queries.into_inner();
        let metadata = queries.resources.then(|| metadata(around).map(Arc::downgrade).collect());
        (
            result,
            Self {
                symbols: queries.symbols.into_iter().collect(),
                module_attrs: queries.module_attrs.into_iter().collect(),
                layout_specs: queries.layout_specs,
                definitions: queries.definitions.into_iter().collect(),
                metadata,
            },
        )
    }

    pub fn are_current(&self, around: ScopeSymbols<'_>) -> bool {
        let is_same = |seen: &Vec<Weak<Segment>>| seen.iter().map(Weak::as_ptr).eq(metadata(around).map(Arc::as_ptr));
        self.metadata.as_ref().is_none_or(is_same)
            && self.symbols.iter().all(|(name, answer)| around.lookup(name) == *answer)
            && self.module_attrs.iter().all(|(name, answer)| around.module_attr(name) == *answer)
            && self.layout_specs.as_ref().is_none_or(|specs| around.get_layout_specs() == *specs)
            && self.definitions.iter().all(|(name, seen)| {
                around.find_valid_definition(name).map(|(parsed, _)| Arc::as_ptr(parsed))
                    == seen.as_ref().map(Weak::as_ptr)
            })
    }
}

fn metadata(around: ScopeSymbols<'_>) -> impl Iterator<Item = &Arc<Segment>> {
    around.chunk().metadata_segments.iter().map(move |&segment| around.snapshot.segment(segment))
}

#[derive(Default)]
struct Queries {
    symbols: FxHashMap<Name, Lookup>,
    module_attrs: FxHashMap<Name, Option<Attr>>,
    layout_specs: Option<Vec<Attr>>,
    definitions: FxHashMap<Name, Option<Weak<ParsedItem>>>,
    resources: bool,
}

struct Recorder<'a> {
    around: ScopeSymbols<'a>,
    queries: Mutex<Queries>,
}

impl Symbols for Recorder<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        let mut queries = self.queries.lock();
        queries.symbols.entry(name.into()).or_insert_with(|| self.around.lookup(name)).clone()
    }
}

impl ModuleContext for Recorder<'_> {
    fn resource(&self, key: &str) -> Option<&str> {
        self.queries.lock().resources = true;
        self.around.resource(key)
    }

    fn definition(&self, name: &str) -> Option<Op<'_>> {
        let (parsed, op) = self.around.find_valid_definition(name).unzip();
        let mut queries = self.queries.lock();
        queries.definitions.insert(name.into(), parsed.map(Arc::downgrade));
        op
    }

    fn module_attr(&self, name: &str) -> Option<Attr> {
        let mut queries = self.queries.lock();
        queries.module_attrs.entry(name.into()).or_insert_with(|| self.around.module_attr(name)).clone()
    }

    fn get_layout_specs(&self) -> Vec<Attr> {
        let mut queries = self.queries.lock();
        queries.layout_specs.get_or_insert_with(|| self.around.get_layout_specs()).clone()
    }
}
