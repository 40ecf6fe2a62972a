//! What the values and blocks of a source body have become in the body that is being built.

use mlir_lens_analysis::dominance_order;
use mlir_lens_ir::{Block, BlockId, Body, Builder, Op, Region, RegionId, Value};
use rustc_hash::FxHashMap;

/// Maps each source value to a `T`, which may stand for any number of new values.
pub struct IrMapping<T> {
    /// By the index of the source value.
    values: Vec<Option<T>>,
    blocks: FxHashMap<BlockId, BlockId>,
}

impl<T: Clone> IrMapping<T> {
    pub fn new(source: &Body) -> Self {
        Self { values: vec![None; source.value_count()], blocks: FxHashMap::default() }
    }

    pub fn get(&self, source: Value<'_>) -> Option<&T> {
        self.values[source.index()].as_ref()
    }

    /// Maps `source`, or with `None`, removes its entry.
    pub fn set(&mut self, source: Value<'_>, mapped: impl Into<Option<T>>) {
        self.values[source.index()] = mapped.into();
    }

    pub fn get_block(&self, source: Block<'_>) -> Option<BlockId> {
        self.blocks.get(&source.id).copied()
    }

    pub fn set_block(&mut self, source: Block<'_>, block: BlockId) {
        self.blocks.insert(source.id, block);
    }

    /// The new blocks for the successors of `op`.
    pub fn get_successors(&self, op: Op<'_>) -> Vec<BlockId> {
        op.successors().filter_map(|block| self.get_block(block)).collect()
    }

    /// Creates a region with an empty block for each reachable block of `source`, since a branch may name a block that
    /// comes later. The pairs are in dominance order, so filling them in turn defines values before their uses.
    pub fn copy_blocks<'a>(
        &mut self,
        source: Region<'a>,
        builder: &mut Builder,
    ) -> (RegionId, Vec<(Block<'a>, BlockId)>) {
        let region = builder.new_region();
        let copy_block = |block: Block<'a>| {
            let copy = builder.new_block(block.name());
            builder.set_block_source(copy, block);
            builder.attach(region, copy);
            self.set_block(block, copy);
            (block, copy)
        };
        (region, dominance_order(source).into_iter().map(copy_block).collect())
    }
}
