//! Finding the op that defines a symbol, while reading only the items that may.

use mlir_lens_ir::{Lookup, Name, Op, Symbols};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Snapshot;
use crate::item::Item;
use crate::layout::{Chunk, Scope};

/// For each name, the items that may define it, in order. An item is there once for each mention.
pub type SymbolIndex = FxHashMap<Name, SmallVec<usize, 2>>;

/// The symbols of one scope.
#[derive(Clone, Copy)]
pub struct ScopeSymbols<'a> {
    pub snapshot: &'a Snapshot,
    pub scope: &'a Scope,
}

impl<'a> Item<'a> {
    /// The symbols that the item's ops can refer to.
    pub fn symbols(self) -> ScopeSymbols<'a> {
        ScopeSymbols { snapshot: self.snapshot, scope: self.scope() }
    }
}

impl<'a> ScopeSymbols<'a> {
    pub fn chunk(self) -> &'a Chunk {
        &self.snapshot.layout().chunks[self.scope.chunk]
    }

    pub fn index(self) -> &'a SymbolIndex {
        self.scope.symbols.get_or_init(|| {
            let mut index = SymbolIndex::with_capacity_and_hasher(self.scope.items.len(), Default::default());
            self.scope.items.iter().for_each(|&id| add_candidates(&mut index, self.snapshot.item(id)));
            index
        })
    }

    /// Every op of this scope that defines `name`, in the order of the text.
    pub fn definitions(self, name: &str) -> impl Iterator<Item = (Item<'a>, Op<'a>)> {
        definitions(self.snapshot, self.index(), name)
    }

    /// The op that `name` refers to.
    pub fn find(self, name: &str) -> Option<(Item<'a>, Op<'a>)> {
        self.own_definition(name).or_else(|| definitions(self.snapshot, self.misplaced(), name).next())
    }

    /// An unknown op is only guessed to define the first symbol that it mentions, so a known op goes before it.
    fn own_definition(self, name: &str) -> Option<(Item<'a>, Op<'a>)> {
        self.definitions(name).find(|(_, op)| op.definition().is_some()).or_else(|| self.definitions(name).next())
    }

    /// The symbols that may belong to this scope, and seem not to only because a brace is missing or stray.
    fn misplaced(self) -> &'a SymbolIndex {
        let chunk = self.chunk();
        chunk.misplaced_symbols.get_or_init(|| {
            let mut index = SymbolIndex::default();
            for item in chunk.items.clone().map(|id| self.snapshot.item(id)) {
                if chunk.is_unbalanced || item.segment().lacks_brace() {
                    add_candidates(&mut index, item);
                    for op in item.body().ops() {
                        op.walk(&mut |inner| add(&mut index, inner.symbol_name(), item));
                    }
                }
            }
            index
        })
    }
}

fn add(index: &mut SymbolIndex, names: impl IntoIterator<Item = impl Into<Name>>, item: Item<'_>) {
    for name in names {
        index.entry(name.into()).or_default().push(item.id);
    }
}

fn add_candidates(index: &mut SymbolIndex, item: Item<'_>) {
    add(index, item.segment().symbol_candidates(), item);
}

fn definitions<'a>(
    snapshot: &'a Snapshot,
    index: &'a SymbolIndex,
    name: &str,
) -> impl Iterator<Item = (Item<'a>, Op<'a>)> {
    let ids = index.get(name).map_or(&[][..], SmallVec::as_slice);
    ids.chunk_by(usize::eq).flat_map(move |same| {
        let item = snapshot.item(same[0]);
        item.parsed().definitions(name).map(move |op| (item, op))
    })
}

impl Symbols for ScopeSymbols<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        match self.own_definition(name) {
            Some((_, op)) => op.as_symbol(),
            None if self.misplaced().contains_key(name) => Lookup::Opaque,
            None => Lookup::Missing,
        }
    }
}
