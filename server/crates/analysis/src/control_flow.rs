//! Traversal orders of the control flow graph of a region.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mlir_lens_dialects::{Llvm, Ub};
use mlir_lens_ir::{Block, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn get_successors(block: Block<'_>) -> impl Iterator<Item = Block<'_>> {
    block.last_op().into_iter().flat_map(Op::successors)
}

/// Whether `terminator` says that the end of its block is never reached, and so passes nothing on.
pub fn is_unreachable(terminator: Op<'_>) -> bool {
    terminator.is(Ub::Unreachable) || terminator.is(Llvm::Unreachable)
}

/// The reachable blocks, each after those that dominate it. The textual order is kept where it has that property.
pub fn dominance_order(region: Region<'_>) -> Vec<Block<'_>> {
    order_from_roots(region, 1)
}

/// The blocks of [`dominance_order`], followed by the unreachable ones.
pub fn dominance_order_with_unreachable(region: Region<'_>) -> Vec<Block<'_>> {
    order_from_roots(region, region.blocks().len())
}

/// The blocks that are reachable from the first `root_count` blocks of `region`.
fn order_from_roots(region: Region<'_>, root_count: usize) -> Vec<Block<'_>> {
    let blocks: Vec<_> = region.blocks().collect();
    if blocks.len() <= 1 {
        return blocks;
    }
    let mut unvisited: FxHashMap<_, _> = blocks.iter().enumerate().map(|(index, block)| (block.id, index)).collect();
    let (mut order, mut pending) = (vec![], BinaryHeap::new());
    for root in &blocks[..root_count] {
        pending.extend(unvisited.remove(&root.id).map(Reverse));
        // A block is taken only after one of its predecessors, and so after a whole path from the root.
        while let Some(Reverse(index)) = pending.pop() {
            order.push(blocks[index]);
            pending.extend(get_successors(blocks[index]).filter_map(|next| unvisited.remove(&next.id)).map(Reverse));
        }
    }
    order
}

/// The reachable blocks of `region` in reverse postorder, each with whether it may be on a cycle.
pub(crate) fn reverse_postorder(region: Region<'_>) -> Vec<(Block<'_>, bool)> {
    let (mut order, mut visited) = (vec![], FxHashSet::default());
    let mut path = Vec::from_iter(region.entry().map(|entry| (entry, get_successors(entry))));
    while let Some((block, successors)) = path.last_mut() {
        match successors.find(|successor| visited.insert(successor.id)) {
            Some(successor) => path.push((successor, get_successors(successor))),
            None => {
                order.push((*block, false));
                path.pop();
            }
        }
    }
    order.reverse();
    let indices: FxHashMap<_, _> = order.iter().enumerate().map(|(index, (block, _))| (block.id, index)).collect();
    // A cycle through a block has a branch from that block or a later one to that block or an earlier one.
    let mut earliest_target = usize::MAX;
    for (index, (block, is_in_cycle)) in order.iter_mut().enumerate().rev() {
        earliest_target = get_successors(*block).map(|target| indices[&target.id]).fold(earliest_target, usize::min);
        *is_in_cycle = earliest_target <= index;
    }
    order
}
