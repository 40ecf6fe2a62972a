//! Variables are named `v1`, `v2` and so on, whatever function or global has such a name.

use mlir_lens_dialects::{Arith, Func, MemRef};
use mlir_lens_ir::{Error, Op};

use super::inspection::{used_symbol, warning};
use super::known_values::KnownValues;

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let name = used_symbol(op)?;
    let number: usize = name.strip_prefix('v').filter(|digits| !digits.starts_with(['0', '+']))?.parse().ok()?;
    (number <= facts.variables).then(|| {
        warning(op, format!("would name a variable of this function {name}, which hides @{name}"))
            .at(op.symbol_span(name))
    })
}

/// How many variables `op` surely declares.
pub(super) fn variables_declared_by(op: Op<'_>, facts: &KnownValues) -> usize {
    let is_computed = op.is(Func::Call) || op.is(MemRef::Load) || op.kind::<Arith>().is_some();
    op.results().filter(|&result| is_computed && !facts.is_folded(result)).count()
}
