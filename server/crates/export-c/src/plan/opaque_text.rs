//! The user's own C text, which may be a macro, an overload or a mutable global. It is a barrier to folding: an op
//! that pastes it is written as `mlir-translate` writes it, on variables.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Attr, Block, Op};

use super::is_designator;
use crate::Context;
use crate::header_of;
use crate::library::{self, Callee};
use crate::operators::binary_operator;
use crate::types::may_be_class;

/// Whether `text` is a literal or a standard constant, and so has one value and no effect.
pub fn is_plain_text(text: &str) -> bool {
    let is_quoted = |quote: char| {
        text.strip_circumfix(quote, quote)
            .is_some_and(|inside| !inside.replace("\\\\", "").replace("\\\"", "").contains(quote))
    };
    let number = text.strip_prefix('-').unwrap_or(text);
    let is_number = number.starts_with(|first: char| first.is_ascii_digit())
        && (number.chars().all(|c| c.is_ascii_alphanumeric()) || number.trim_end_matches('f').parse::<f64>().is_ok());
    is_number
        || is_quoted('"')
        || is_quoted('\'')
        || matches!(text, "" | "NULL" | "nullptr")
        || library::macro_type(text, Default::default()).is_some()
}

/// Whether `op` is a constant or a variable whose initial value is opaque text.
pub fn has_opaque_value(op: Op<'_>, context: &Context) -> bool {
    matches!(op.kind(), Some(EmitC::Constant | EmitC::Variable))
        && matches!(op.get("value"), Some(Attr::COpaque(text)) if !is_plain_text(text))
        && !context.generated_ops.contains(&op.id)
}

pub fn is_opaque_call(op: Op<'_>, context: &Context) -> bool {
    op.is(EmitC::MemberCallOpaque) || (op.is(EmitC::CallOpaque) && library::callee(op, context) == Callee::Opaque)
}

/// Whether `call` names a standard function, which takes its arguments by value.
pub fn is_standard_call(call: Op<'_>, context: &Context) -> bool {
    let name = call.attrs().text("callee");
    call.is(EmitC::CallOpaque) && header_of(name).is_some() && !context.user_text.may_redefine(name)
}

/// Whether C computes the operator `op` in another type than its result's. Inside an `emitc.expression`, nothing
/// converts it back.
fn has_other_type_in_c(op: Op<'_>) -> bool {
    use EmitC::*;
    let is_arithmetic = match op.kind() {
        Some(Cmp | LogicalAnd | LogicalOr) => false,
        kind => matches!(kind, Some(UnaryMinus | UnaryPlus | BitwiseNot)) || binary_operator(op).is_some(),
    };
    is_arithmetic
        && (op.result().ty().width().is_some_and(|width| width < 32)
            || op.operand_types().any(|ty| ty != op.result().ty()))
}

/// Whether `op` is an operator or an `emitc.expression` whose meaning depends on its exact spelling.
/// `has_pasted_operand` says that an operand is spelled with an `emitc.literal`.
pub fn is_spelled_verbatim(op: Op<'_>, has_pasted_operand: bool, context: &Context) -> bool {
    use EmitC::*;
    match op.kind() {
        Some(Expression) => {
            let root = op.region(0).terminator().and_then(|end| end.operand(0).defining_op());
            let is_opaque = |inner| {
                has_opaque_value(inner, context)
                    || is_opaque_call(inner, context)
                    || is_designator(inner)
                    || (Some(inner) != root && has_other_type_in_c(inner))
                    || is_spelled_verbatim(inner, false, context)
            };
            has_pasted_operand || op.region(0).blocks().flat_map(Block::ops).any(is_opaque)
        }
        Some(UnaryMinus | UnaryPlus | BitwiseNot | LogicalNot | Cast | Conditional | Apply | AddressOf) => {
            has_pasted_operand
        }
        // The operators of a class may be overloaded on the other operand's type.
        _ => binary_operator(op).is_some() && (has_pasted_operand || op.operand_types().any(may_be_class)),
    }
}
