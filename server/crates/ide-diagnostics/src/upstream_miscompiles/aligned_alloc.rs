//! The size for `aligned_alloc` is not rounded up to a multiple of the alignment.

use mlir_lens_dialects::MemRef;
use mlir_lens_ir::{Error, Op};

use super::inspection::warning;
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    op.is(MemRef::Alloc).then_some(())?;
    let (alignment, ty) = (op.int("alignment")?, op.result().ty());
    let size = (ty.as_shaped()?.count()?).checked_mul(ty.element().width().unwrap_or(64).div_ceil(8).into())?;
    let is_scalar = ty.element().is_signless_or_index() || ty.element().is_int() || ty.element().is_float();
    (is_scalar && facts.liveness.is_used(op.result()) && size.checked_rem(alignment)? != 0).then(|| {
        warning(op, format!("would call aligned_alloc({alignment}, {size}), but C11 needs a multiple of the alignment"))
    })
}
