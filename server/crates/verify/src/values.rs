//! Whether a value's definition reaches its use: dominance, and isolation from above. Each use costs constant time.

use mlir_lens_analysis::{Subtree, dominator_subtrees, get_successors};
use mlir_lens_ir::definition::Answer;
use mlir_lens_ir::{Block, BlockId, Code, Error, Op, OpId, Region, Trait, Value, VerifyResult};

/// The regions around the op being verified, outermost first.
#[derive(Default)]
pub(crate) struct Scopes {
    open: Vec<Scope>,
    /// By block. A block outside the open regions has the default.
    blocks: Vec<BlockFacts>,
}

/// Depths count open regions; the outermost ops are at depth 0.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// The op of this region that is being verified, or that holds that op.
    current: Option<(BlockId, OpId)>,
    is_graph: bool,
    /// No value from a lesser depth may be used here.
    isolated_at: usize,
    /// The order of values from a lesser depth than this is not ours to judge: an opaque op lies between.
    judged_from: usize,
}

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    depth: usize,
    /// Its position in its region.
    position: usize,
    /// `None` if the block is unreachable.
    dominates: Option<Subtree>,
}

fn index(block: BlockId) -> usize {
    block.into_raw().into_u32() as usize
}

impl Scopes {
    fn facts(&self, block: BlockId) -> BlockFacts {
        self.blocks.get(index(block)).copied().unwrap_or_default()
    }

    pub fn enter(&mut self, owner: Op<'_>, region: Region<'_>) {
        let (outer, depth) = (self.open.last().copied().unwrap_or_default(), self.open.len() + 1);
        self.open.push(Scope {
            current: None,
            is_graph: owner.has_trait(Trait::Graph),
            isolated_at: if owner.has_trait(Trait::Isolated) && !owner.is_legacy_form() {
                depth
            } else {
                outer.isolated_at
            },
            judged_from: if owner.check_trait(Trait::Graph) == Answer::Unknown { depth + 1 } else { outer.judged_from },
        });
        for (position, block) in region.blocks().enumerate() {
            self.blocks.resize(self.blocks.len().max(index(block.id) + 1), BlockFacts::default());
            self.blocks[index(block.id)] = BlockFacts { depth, position, dominates: Some(Subtree::default()) };
        }
        if region.blocks().len() > 1 {
            let successors = |block| get_successors(block).map(|target| self.facts(target.id).position).collect();
            let graph: Vec<_> = region.blocks().map(successors).collect();
            for (block, subtree) in region.blocks().zip(dominator_subtrees(&graph)) {
                self.blocks[index(block.id)].dominates = subtree;
            }
        }
    }

    pub fn leave(&mut self, region: Region<'_>) {
        self.open.pop();
        region.blocks().for_each(|block| self.blocks[index(block.id)] = BlockFacts::default());
    }

    pub fn reach(&mut self, op: Op<'_>) {
        if let Some(scope) = self.open.last_mut() {
            scope.current = Some((op.block().id, op.id));
        }
    }

    pub fn verify_operands(&self, op: Op<'_>) -> VerifyResult {
        let Some(scope) = self.open.last() else { return Ok(()) };
        for (position, operand) in op.operands().enumerate() {
            let Some(home) = operand.block() else { continue };
            let facts = self.facts(home.id);
            let is_closed = facts.depth == 0 && home.region().is_some();
            if facts.depth < scope.isolated_at && !is_closed {
                let error = op.op_error("using value defined outside the region");
                return Err(misuse(error.with_help("pass it in as an argument"), op, operand));
            }
            let reaches = match is_closed {
                true => self.cannot_judge_closed(scope, op, home),
                false => facts.depth < scope.judged_from.max(1) || self.dominates(operand, home.id, facts),
            };
            if !reaches {
                let error = op.error(format_args!("operand #{position} does not dominate this use"));
                return Err(misuse(error, op, operand));
            }
        }
        Ok(())
    }

    /// A use of a name that a later region defines is wrong, unless an opaque op gives its regions names of their own.
    fn cannot_judge_closed(&self, scope: &Scope, user: Op<'_>, home: Block<'_>) -> bool {
        let mut owners = std::iter::successors(home.parent(), |owner| owner.parent());
        scope.judged_from > 0
            || self.facts(user.block().id).dominates.is_none()
            || owners.any(|owner| owner.definition().is_none())
    }

    fn dominates(&self, value: Value<'_>, home: BlockId, facts: BlockFacts) -> bool {
        let scope = &self.open[facts.depth - 1];
        let Some((block, user)) = scope.current.filter(|_| !scope.is_graph) else { return true };
        let Some(user_subtree) = self.facts(block).dominates else { return true };
        if block != home {
            return facts.dominates.is_some_and(|subtree| subtree.contains(user_subtree));
        }
        value.defining_op().is_none_or(|definer| definer.id < user)
    }
}

#[cold]
fn misuse(error: Error, op: Op<'_>, operand: Value<'_>) -> Error {
    error.with_code(Code::Dominance).at(op.operand_span(operand)).with_note(operand.span(), "operand defined here")
}
