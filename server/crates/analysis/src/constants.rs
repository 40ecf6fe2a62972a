//! The values of integer constants.

use mlir_lens_ir::{Attr, Value};

/// The value of an integer constant; `true` is 1.
pub fn constant_int(value: Value<'_>) -> Option<i64> {
    value.constant()?.as_int()
}

/// The value of an integer constant taken as signed, so that `true` is -1.
pub fn signed_constant(value: Value<'_>) -> Option<i64> {
    if let Attr::Bool(bit) = value.constant()? { Some(-i64::from(*bit)) } else { constant_int(value) }
}
