//! Which ops outlast the removal of dead code that starts the stock pipeline.

use mlir_lens_analysis::{Liveness, dominance_order};
use mlir_lens_ir::{Op, Trait};
use rustc_hash::FxHashSet;

pub(super) fn find_live_ops(outermost: Op<'_>) -> Liveness {
    let (mut with_effects, mut reachable) = (FxHashSet::default(), FxHashSet::default());
    outermost.walk(&mut |op| {
        reachable.extend(op.regions().flat_map(dominance_order).map(|block| block.id));
        let only_reads = op.has_trait(Trait::Pure) || op.is_load();
        if !only_reads && op.regions().len() == 0 && !op.has_trait(Trait::Terminator) {
            let mut enclosing = Some(op);
            while let Some(op) = enclosing.filter(|op| with_effects.insert(op.id)) {
                enclosing = op.parent();
            }
        }
    });
    Liveness::new(&[outermost], |op| {
        let has_effect = op.has_trait(Trait::Terminator) || with_effects.contains(&op.id);
        op == outermost || has_effect && reachable.contains(&op.block().id)
    })
}
