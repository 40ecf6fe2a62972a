//! Removing what a conversion emitted and then did not need.

use mlir_lens_analysis::Liveness;
use mlir_lens_ir::{Builder, Op};
use rustc_hash::FxHashSet;

/// Removes the ops that `is_removable` allows and whose results nothing uses. A result that bears a name from the
/// source counts as used, so that the output still shows it.
pub fn remove_dead_code(builder: &mut Builder, is_removable: impl Fn(Op<'_>) -> bool) {
    let roots: Vec<_> = builder.body.ops().collect();
    let liveness = Liveness::new(&roots, |op| {
        op.results().len() == 0 || op.results().any(|result| !result.span().is_empty()) || !is_removable(op)
    });
    let mut blocks = FxHashSet::default();
    for root in roots {
        root.walk(&mut |op| {
            if !liveness.is_live(op) {
                blocks.insert(op.block().id);
            }
        });
    }
    for block in blocks {
        builder.retain(block, |op| liveness.is_live_id(op));
    }
}
