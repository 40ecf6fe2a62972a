//! The attribute and type aliases of a chunk. Each is visible after its definition.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use mlir_lens_ir::{Alias, Aliases, Name, Span};
use mlir_lens_syntax::Segment;
use rustc_hash::FxHashMap;

use crate::Snapshot;
use crate::item::Item;
use crate::layout::Chunk;

/// Where an alias is defined: in which of the chunk's `alias_items`, and where in that.
#[derive(Clone, Copy)]
pub struct AliasSite {
    pub position: usize,
    pub span: Span,
}

pub struct Redefinition {
    pub name: Name,
    pub site: AliasSite,
    pub first: AliasSite,
}

#[derive(Default)]
pub struct AliasTable {
    sources: Vec<Weak<Segment>>,
    definitions: FxHashMap<Name, (AliasSite, Alias)>,
    pub redefinitions: Vec<Redefinition>,
}

impl AliasTable {
    pub fn of<'a>(snapshot: &Snapshot, chunk: &'a Chunk) -> &'a AliasTable {
        chunk.aliases.get_or_init(|| {
            let items = chunk.alias_items.iter().map(|&id| snapshot.item(id));
            let Some(cache) = items.clone().next().map(|first| &first.cache().aliases) else { return Arc::default() };
            let sources = items.clone().map(|item| Arc::as_ptr(item.segment()));
            let current = cache.get().filter(|table| table.sources.iter().map(Weak::as_ptr).eq(sources));
            current.unwrap_or_else(|| cache.set(Self::evaluate(items)))
        })
    }

    fn evaluate<'a>(items: impl Iterator<Item = Item<'a>>) -> Self {
        let mut table = Self::default();
        for (position, item) in items.enumerate() {
            table.sources.push(Arc::downgrade(item.segment()));
            for (name, span, alias) in &item.parse_with(&table).unit.aliases {
                let site = AliasSite { position, span: *span };
                match table.definitions.entry(name.clone()) {
                    Entry::Vacant(entry) => drop(entry.insert((site, alias.clone()))),
                    Entry::Occupied(entry) => {
                        table.redefinitions.push(Redefinition { name: name.clone(), site, first: entry.get().0 });
                    }
                }
            }
        }
        table
    }
}

impl Aliases for AliasTable {
    fn get(&self, name: &str) -> Option<Alias> {
        self.definitions.get(name).map(|(_, alias)| alias.clone())
    }
}

/// The aliases defined before an item. An item that uses none never has the table built.
pub struct VisibleAliases<'a>(Item<'a>);

impl<'a> VisibleAliases<'a> {
    pub fn before(item: Item<'a>) -> Self {
        Self(item)
    }
}

impl Aliases for VisibleAliases<'_> {
    fn get(&self, name: &str) -> Option<Alias> {
        let chunk = self.0.chunk();
        let (site, alias) = AliasTable::of(self.0.snapshot, chunk).definitions.get(name)?;
        (chunk.alias_items[site.position] < self.0.id).then(|| alias.clone())
    }
}
