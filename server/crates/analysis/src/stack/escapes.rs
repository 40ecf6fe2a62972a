//! Which stack buffers may outlive their block.

use mlir_lens_ir::{BlockId, Op, Trait};
use rustc_hash::FxHashSet;

/// The blocks that a memref leaves, by a branch, a yield or a use in another block. A variable declared there would
/// end with the block, while `memref.alloca` lasts as long as the function.
pub struct Escapes(FxHashSet<BlockId>);

impl Escapes {
    pub fn within(root: Op<'_>) -> Escapes {
        let mut blocks = FxHashSet::default();
        root.walk(&mut |op| {
            for operand in op.operands().filter(|operand| operand.ty().as_memref().is_some()) {
                if op.has_trait(Trait::Terminator) {
                    blocks.insert(op.block().id);
                }
                let Some(home) =
                    operand.block().filter(|home| home.region().is_some_and(|region| region.blocks().len() > 1))
                else {
                    continue;
                };
                if ![op].into_iter().chain(op.ancestors()).any(|outer| outer.block() == home) {
                    blocks.insert(home.id);
                }
            }
        });
        Escapes(blocks)
    }

    /// Whether the buffer of `alloca` can be a variable whose scope is the block of the op.
    pub fn can_declare_locally(&self, alloca: Op<'_>) -> bool {
        alloca.operands().len() == 0 && (is_in_entry_block(alloca) || !self.0.contains(&alloca.block().id))
    }
}

pub fn is_in_entry_block(op: Op<'_>) -> bool {
    op.parent().is_some_and(|parent| parent.has_trait(Trait::Function) && parent.region(0).entry() == Some(op.block()))
}
