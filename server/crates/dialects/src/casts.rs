//! What the casts of all dialects have in common.

use mlir_lens_ir::{Code, Error, Op, Type, comma_separated};

/// Whether both types are scalars, or have shapes that may be equal at run time.
pub fn shapes_agree(a: &Type, b: &Type) -> bool {
    match (a.as_shaped(), b.as_shaped()) {
        (Some(a), Some(b)) => a.may_have_shape_of(b),
        (a, b) => a.is_some() == b.is_some(),
    }
}

/// The fault of a cast that cannot turn its operands into its result, for the reason `why`.
pub fn incompatible(op: Op<'_>, why: impl Into<String>) -> Error {
    let plural = if op.operands().len() == 1 { "" } else { "s" };
    let sources = comma_separated(op.operand_types().map(|ty| format!("'{ty}'")));
    let target = op.result().ty();
    op.op_error(format_args!("operand type{plural} {sources} and result type '{target}' are cast incompatible"))
        .with_code(Code::TypeMismatch)
        .with_label(why)
}
