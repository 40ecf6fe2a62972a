//! The arenas that hold a run of ops and everything inside them.

use std::sync::{Arc, OnceLock};

use la_arena::{Arena, Idx, RawIdx};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use crate::locate::MentionCache;
use crate::{Alias, Aliases, Attrs, DefinitionId, DialectRegistry, Name, OpDefinition, Span, Type};

pub type OpId = Idx<OpData>;
pub type ValueId = Idx<ValueData>;
pub type BlockId = Idx<BlockData>;
pub type RegionId = Idx<RegionData>;

/// A run of ops. Look into it through [`Body::ops`] and the other handles, and extend it with a `Builder`.
#[derive(Clone, Debug)]
pub struct Body {
    pub(crate) ops: Arena<OpData>,
    pub(crate) values: Arena<ValueData>,
    pub(crate) blocks: Arena<BlockData>,
    pub(crate) regions: Arena<RegionData>,
    pub(crate) root: BlockId,
    /// The text that spans refer to.
    pub(crate) text: Arc<str>,
    /// Each alias that the text uses, with its sigil, and what it stood for.
    pub(crate) aliases: FxHashMap<Name, Option<Alias>>,
    /// The op that defines each symbol of each block. It is filled on first use, and emptied by any change.
    pub(crate) symbols: OnceLock<FxHashMap<(BlockId, Name), OpId>>,
    /// Filled on first use, and emptied by any change.
    has_lvalues: OnceLock<bool>,
    pub(crate) mention_cache: MentionCache,
    /// The values of the constants among those defined outside.
    pub(crate) outside_constants: FxHashMap<ValueId, crate::Attr>,
    /// The op that the run stands in, if we know it.
    pub(crate) container: Option<DefinitionId>,
    /// Keeps the loaded definitions alive. A body that is built from built-in ops alone needs none.
    pub(crate) registry: Option<Arc<DialectRegistry>>,
    /// False when a brace is missing or a label is broken, so that the structure is a guess and not worth verifying.
    pub balanced: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum OpName {
    /// The op has the operands, results, attributes, regions and successors that this declares.
    Declared(DefinitionId),
    /// We do not know the op, or it is too broken to be looked into.
    Opaque(Name),
}

#[derive(Clone, Debug)]
pub struct OpData {
    pub(crate) name: OpName,
    pub(crate) operands: SmallVec<ValueId, 4>,
    /// Results are consecutive in the arena.
    pub(crate) first_result: u32,
    pub(crate) result_count: u32,
    pub(crate) attrs: Attrs,
    /// Most ops have neither, and a thin list then takes one word.
    pub(crate) regions: ThinVec<RegionId>,
    pub(crate) successors: ThinVec<BlockId>,
    pub(crate) block: BlockId,
    pub(crate) span: Span,
    pub(crate) name_span: Span,
    pub(crate) location: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Result(OpId),
    Argument(BlockId),
    /// Defined outside this body, or nowhere.
    Outside,
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub(crate) ty: Type,
    pub(crate) name: Name,
    /// The `1` of `%r#1`.
    pub(crate) pack_index: Option<u32>,
    pub(crate) definition: Definition,
    /// Empty for a value that the source does not name.
    pub(crate) span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub(crate) name: Name,
    pub(crate) arguments: SmallVec<ValueId, 4>,
    pub(crate) ops: Vec<OpId>,
    pub(crate) region: Option<RegionId>,
    pub(crate) span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub(crate) blocks: SmallVec<BlockId, 4>,
    pub(crate) op: Option<OpId>,
    pub(crate) span: Span,
}

impl Default for Body {
    fn default() -> Body {
        Body::over(Arc::default())
    }
}

impl OpData {
    pub(crate) fn new(name: OpName, block: BlockId, span: Span, name_span: Span) -> OpData {
        OpData {
            name,
            operands: SmallVec::new(),
            first_result: 0,
            result_count: 0,
            attrs: Attrs::default(),
            regions: ThinVec::new(),
            successors: ThinVec::new(),
            block,
            span,
            name_span,
            location: Span::default(),
        }
    }
}

pub(crate) fn id_at<T>(index: u32) -> Idx<T> {
    Idx::from_raw(RawIdx::from_u32(index))
}

impl Body {
    pub(crate) fn over(text: Arc<str>) -> Body {
        let mut blocks = Arena::new();
        let root = blocks.alloc(BlockData::default());
        let (ops, values, regions, aliases, outside_constants) = Default::default();
        Body {
            ops,
            values,
            blocks,
            regions,
            root,
            text,
            aliases,
            outside_constants,
            symbols: OnceLock::new(),
            has_lvalues: OnceLock::new(),
            mention_cache: MentionCache::default(),
            container: None,
            registry: None,
            balanced: true,
        }
    }

    /// The registry that the body was parsed with.
    pub fn registry(&self) -> &DialectRegistry {
        static EMPTY: DialectRegistry = DialectRegistry::new(&[]);
        self.registry.as_deref().unwrap_or(&EMPTY)
    }

    #[inline]
    pub(crate) fn resolve(&self, id: DefinitionId) -> &OpDefinition {
        match id {
            DefinitionId::Builtin(definition) => definition,
            DefinitionId::Loaded { .. } => self.registry().resolve(id),
        }
    }

    /// The definition of the op that contains the outermost ops, if it has one.
    pub fn container(&self) -> Option<&OpDefinition> {
        self.container.map(|id| self.resolve(id))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each alias that the text looked up, with its sigil, and the answer. The body is current while these are.
    pub fn aliases_used(&self) -> impl Iterator<Item = (&str, Option<&Alias>)> {
        self.aliases.iter().map(|(name, alias)| (name.as_str(), alias.as_ref()))
    }

    /// Whether each of those has the same answer in `aliases`.
    pub fn agrees_with(&self, aliases: &dyn Aliases) -> bool {
        self.aliases_used().all(|(name, alias)| aliases.get(name).as_ref() == alias)
    }

    pub fn set_attr(&mut self, op: OpId, name: &str, value: crate::Attr) {
        self.ops[op].attrs.set(name, value);
    }

    pub fn remove_attr(&mut self, op: OpId, name: &str) {
        self.ops[op].attrs.remove(name);
    }

    /// Whether any value has an `!emitc.lvalue` type, which MLIR 19 lacks.
    pub fn has_lvalues(&self) -> bool {
        *self.has_lvalues.get_or_init(|| self.values.values().any(|value| matches!(value.ty, Type::LValue(_))))
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Appends an op to its block, with one result for each of `result_types`.
    pub(crate) fn append(&mut self, mut op: OpData, result_types: impl IntoIterator<Item = Type>) -> OpId {
        let id = id_at(self.ops.len() as u32);
        op.first_result = self.values.len() as u32;
        for ty in result_types {
            let (name, span) = Default::default();
            self.values.alloc(ValueData { ty, name, pack_index: None, definition: Definition::Result(id), span });
        }
        op.result_count = self.values.len() as u32 - op.first_result;
        for &region in &op.regions {
            self.regions[region].op = Some(id);
        }
        self.symbols.take();
        self.has_lvalues.take();
        self.blocks[op.block].ops.push(id);
        self.ops.alloc(op)
    }

    pub(crate) fn add_value(&mut self, ty: Type, name: &str, definition: Definition, span: Span) -> ValueId {
        self.values.alloc(ValueData { ty, name: name.into(), pack_index: None, definition, span })
    }

    pub(crate) fn add_argument(&mut self, block: BlockId, ty: Type, name: &str, span: Span) -> ValueId {
        let value = self.add_value(ty, name, Definition::Argument(block), span);
        self.blocks[block].arguments.push(value);
        value
    }

    pub(crate) fn attach_block(&mut self, region: RegionId, block: BlockId) {
        self.blocks[block].region = Some(region);
        self.regions[region].blocks.push(block);
    }
}
