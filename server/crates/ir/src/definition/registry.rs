//! The dialects that a document is parsed with.

use std::sync::Arc;

use super::RemovedOp;
use crate::parametric::{ParametricDefinition, StaticDefinition};
use crate::{Dialect, OpDefinition};

/// An immutable set of dialects. Loading or unloading one makes a new registry, which shares the others.
#[derive(Clone)]
pub struct DialectRegistry {
    /// Searched in order, so the most common come first.
    builtin: &'static [&'static Dialect],
    /// Separate from `builtin`, since some belong to dialects such as `dlti` that have no built-in ops.
    builtin_parametrics: &'static [&'static StaticDefinition],
    removed_ops: &'static [RemovedOp],
    /// Sorted by name.
    loaded: Vec<Arc<Dialect>>,
}

/// Identifies a dialect within one registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DialectId(u32);

/// Identifies an op definition within one registry. It is `Copy`, so an op needs no reference count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefinitionId {
    /// Valid with any registry, which lets a lowering build ops of a dialect that is never parsed.
    Builtin(&'static OpDefinition),
    Loaded {
        dialect_index: u32,
        op_index: u32,
    },
}

impl DialectRegistry {
    pub const fn new(builtin: &'static [&'static Dialect]) -> DialectRegistry {
        DialectRegistry { builtin, builtin_parametrics: &[], removed_ops: &[], loaded: Vec::new() }
    }

    #[must_use]
    pub fn with_builtin_parametrics(
        self,
        builtin_parametrics: &'static [&'static StaticDefinition],
    ) -> DialectRegistry {
        DialectRegistry { builtin_parametrics, ..self }
    }

    #[must_use]
    pub fn with_removed_ops(self, removed_ops: &'static [RemovedOp]) -> DialectRegistry {
        DialectRegistry { removed_ops, ..self }
    }

    pub fn find_removed_op(&self, full_name: &str) -> Option<&'static RemovedOp> {
        self.removed_ops.iter().find(|removed| removed.name == full_name)
    }

    /// This registry with `dialect` in place of any loaded dialect of that name. A built-in dialect is never replaced,
    /// because the lowerings depend on its definitions.
    #[must_use]
    pub fn with_dialect(&self, dialect: impl Into<Arc<Dialect>>) -> DialectRegistry {
        let (mut registry, dialect) = (self.clone(), dialect.into());
        match self.search_loaded(&dialect.name) {
            Ok(index) => registry.loaded[index] = dialect,
            Err(_) if self.dialect(&dialect.name).is_some() => {}
            Err(index) => registry.loaded.insert(index, dialect),
        }
        registry
    }

    fn search_loaded(&self, name: &str) -> Result<usize, usize> {
        self.loaded.binary_search_by(|dialect| (*dialect.name).cmp(name))
    }

    pub fn dialects(&self) -> impl Iterator<Item = &Dialect> {
        self.builtin.iter().copied().chain(self.loaded.iter().map(|dialect| &**dialect))
    }

    pub fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.find_dialect_id(name).map(|id| self.get_dialect(id))
    }

    pub fn op(&self, full_name: &str) -> Option<&OpDefinition> {
        let (dialect, short_name) = full_name.split_at(full_name.bytes().position(|byte| byte == b'.')?);
        self.dialect(dialect)?.op(&short_name[1..])
    }

    /// The definition of the type `!dialect.mnemonic`, or of the attribute `#dialect.mnemonic`.
    pub fn find_parametric(&self, is_type: bool, dialect: &str, mnemonic: &str) -> Option<&Arc<ParametricDefinition>> {
        let builtin = self.builtin_parametrics.iter().map(|definition| &***definition);
        let loaded = self.search_loaded(dialect).into_iter().flat_map(|index| &self.loaded[index].parametrics);
        builtin.chain(loaded).find(|definition| definition.has_name(is_type, dialect, mnemonic))
    }

    /// The definition in a loaded dialect with this `name`, such as `!dialect.mnemonic`.
    pub fn find_loaded_parametric(&self, name: &str) -> Option<&Arc<ParametricDefinition>> {
        let (dialect, _) = name.strip_prefix(['!', '#'])?.split_once('.')?;
        self.dialect(dialect)?.parametrics.iter().find(|definition| definition.name == name)
    }

    pub(crate) fn find_dialect_id(&self, name: &str) -> Option<DialectId> {
        let builtin = self.builtin.iter().position(|dialect| dialect.name == name);
        let index = builtin.or_else(|| Some(self.builtin.len() + self.search_loaded(name).ok()?))?;
        Some(DialectId(index as u32))
    }

    pub(crate) fn get_dialect(&self, DialectId(index): DialectId) -> &Dialect {
        let index = index as usize;
        self.builtin.get(index).copied().unwrap_or_else(|| &self.loaded[index - self.builtin.len()])
    }

    /// The id of `definition`, which must be built in or belong to this registry.
    pub fn get_id(&self, definition: &OpDefinition) -> DefinitionId {
        if let Some(dialect) = definition.builtin_dialect {
            return DefinitionId::Builtin(&dialect.ops()[definition.index]);
        }
        let dialect_index = self.search_loaded(definition.dialect_name()).expect("the definition is in this registry");
        DefinitionId::Loaded { dialect_index: dialect_index as u32, op_index: definition.index as u32 }
    }

    pub fn resolve(&self, id: DefinitionId) -> &OpDefinition {
        match id {
            DefinitionId::Builtin(definition) => definition,
            DefinitionId::Loaded { dialect_index, op_index } => {
                &self.loaded[dialect_index as usize].ops()[op_index as usize]
            }
        }
    }
}

impl std::fmt::Debug for DialectRegistry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.dialects().map(|dialect| &dialect.name)).finish()
    }
}
