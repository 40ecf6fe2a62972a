//! The forms of EmitC in MLIR 19 to 21.

use mlir_lens_ir::types::emitc::is_supported;
use mlir_lens_ir::{Block, Op, OpDefinition, Region, Type};

use super::EmitC;

pub const NO_LVALUES: &str = "a variable or an element that has no '!emitc.lvalue' type";

/// In MLIR 19, an op that names an object has the object's type.
pub fn designator(definition: OpDefinition) -> OpDefinition {
    definition.form(19..=19, NO_LVALUES, |op| {
        let ty = op.result().ty();
        !matches!(ty, Type::LValue(_) | Type::Array(_))
            && is_supported(ty)
            && !op.body.has_lvalues()
            && !is_unused_variable(op)
    })
}

/// A variable that nothing uses yet is more likely being typed for a later release.
fn is_unused_variable(op: Op<'_>) -> bool {
    let uses_variable = |later: Op<'_>| {
        let mut is_used = false;
        later.walk(&mut |inner| is_used |= inner.operands().any(|operand| operand == op.result()));
        is_used
    };
    let blocks = op.block().region().into_iter().flat_map(Region::blocks);
    op.is(EmitC::Variable) && !blocks.flat_map(Block::ops).skip_while(|other| other.id <= op.id).any(uses_variable)
}

/// Whether the first operand of `op` names an object in the way of MLIR 19.
pub fn has_designator_operand(op: Op<'_>) -> bool {
    let is_designator = |source: Op<'_>| {
        use EmitC::*;
        matches!(source.kind(), Some(Variable | Subscript | GetGlobal | MemberOfPtr)) && source.is_legacy_form()
    };
    op.operand(0).defining_op().is_some_and(is_designator)
}

/// In MLIR 19, a parameter has an address too.
pub fn takes_address(op: Op<'_>) -> bool {
    op.text("applicableOperator") == "&" && matches!(op.result().ty(), Type::Ptr(_)) && !op.body.has_lvalues()
}

/// Whether the expression `op` uses values from outside directly.
pub fn captures_operands(op: Op<'_>) -> bool {
    let region = op.region(0);
    if op.operands().len() > 0 || region.span().is_empty() {
        return false;
    }
    if !op.is_generic() {
        return !op.body.text()[op.name_span().end as usize..region.span().start as usize].contains("->");
    }
    region.blocks().flat_map(Block::ops).flat_map(Op::operands).any(|operand| operand.block() != region.entry())
}
