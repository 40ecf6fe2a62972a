//! Numbers for names, so that what is known of each can be kept in a list.

use rustc_hash::FxBuildHasher;
use string_interner::backend::StringBackend;
use string_interner::symbol::SymbolU32;
use string_interner::{StringInterner, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(SymbolU32);

impl NameId {
    /// Below [`NameTable::count`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.to_usize()
    }
}

#[derive(Clone, Debug)]
pub struct NameTable(StringInterner<StringBackend<SymbolU32>, FxBuildHasher>);

impl Default for NameTable {
    fn default() -> Self {
        Self(StringInterner::new())
    }
}

impl NameTable {
    pub fn with_capacity(names: usize) -> Self {
        Self(StringInterner::with_capacity(names))
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<NameId> {
        self.0.get(name).map(NameId)
    }

    #[inline]
    pub fn get_or_add(&mut self, name: &str) -> NameId {
        NameId(self.0.get_or_intern(name))
    }
}
