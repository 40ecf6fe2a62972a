//! Where `mlir-translate` puts values: each in a variable, but for designators and some `emitc.expression`s.

use mlir_lens_dialects::EmitC;
use mlir_lens_dialects::emitc::has_side_effects;
use mlir_lens_ir::{Block, Op, OpId, Region, Value};

use super::{Placement, is_designator};
use crate::table::Table;

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    user: Option<OpId>,
}

pub fn place(root: Op<'_>, placements: &mut Table<Placement>) {
    let mut uses: Table<Uses> = placements.alike();
    root.walk(&mut |op| {
        for operand in op.operands() {
            uses[operand] = Uses { count: uses[operand].count + 1, user: Some(op.id) };
        }
    });
    root.walk(&mut |parent| {
        for block in parent.regions().flat_map(Region::blocks) {
            let followers = block.ops().skip(1).map(Some).chain([None]);
            for (op, next) in block.ops().zip(followers) {
                if is_designator(op) || (op.is(EmitC::Expression) && is_inlined(op, uses[op.result()], next)) {
                    placements[op.result()] = Placement::Inlined;
                }
            }
        }
    });
}

/// Whether `value` is an `emitc.expression` whose text replaces a placeholder of `first_user`.
pub fn is_inlined_into_verbatim(value: Value<'_>, use_count: u32, first_user: Op<'_>) -> bool {
    let uses = Uses { count: use_count, user: Some(first_user.id) };
    first_user.is(EmitC::Verbatim)
        && value.defining_op().is_some_and(|op| op.is(EmitC::Expression) && is_inlined(op, uses, None))
}

fn is_inlined(expression: Op<'_>, uses: Uses, next: Option<Op<'_>>) -> bool {
    let Uses { count: 1, user: Some(user) } = uses else { return false };
    let user = expression.body.op(user);
    if expression.has("do_not_inline") || (user.kind::<EmitC>().is_some() && user.results().len() > 0) {
        return false;
    }
    if matches!(user.kind(), Some(EmitC::Call | EmitC::CallOpaque | EmitC::MemberCallOpaque)) {
        return false;
    }
    if !expression.region(0).blocks().flat_map(Block::ops).any(|op| !op.is(EmitC::Yield) && has_side_effects(op)) {
        return true;
    }
    next == Some(user)
        && match user.kind() {
            Some(EmitC::If | EmitC::Switch | EmitC::Return) => true,
            Some(EmitC::Assign) => user.operand(0).defining_op().is_some_and(|target| target.is(EmitC::Variable)),
            _ => false,
        }
}
