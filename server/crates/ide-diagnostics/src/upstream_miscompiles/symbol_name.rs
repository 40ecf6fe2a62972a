//! A symbol's name is printed as it is.

use mlir_lens_dialects::{Func, MemRef};
use mlir_lens_export_c::identifiers::{is_extended_identifier, is_keyword};
use mlir_lens_export_c::{RENAME_EXTERNAL, is_external};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Error, Lookup, Op};

use super::inspection::warning;
use super::known_values::KnownValues;

const C_KEYWORDS: &str = "auto bool break case char const continue default do double else enum extern false float for \
    goto if inline int long register restrict return short signed sizeof static struct switch true typedef union \
    unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local";
/// From the headers that all of its C needs.
const TYPES_AND_MACROS: &str = "NULL offsetof ptrdiff_t size_t wchar_t intptr_t uintptr_t int8_t int16_t int32_t int64_t \
    uint8_t uint16_t uint32_t uint64_t";

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let name = op.symbol_name().filter(|_| op.is(Func::Func) || op.is(MemRef::Global))?;
    let would = format!("would print {} unchanged, but {}", symbol(name), flaw(name, facts.cpp)?);
    let error = warning(op, would).at(op.symbol_span(name));
    let must_keep_name = matches!(op.as_symbol(), Lookup::Found(symbol) if is_external(&symbol));
    Some(if must_keep_name { error.with_help(RENAME_EXTERNAL) } else { error })
}

fn flaw(name: &str, cpp: bool) -> Option<&'static str> {
    let is_in = |list: &str| list.split(' ').any(|word| word == name);
    if !is_extended_identifier(name) {
        Some("that is not a C identifier")
    } else if is_in(C_KEYWORDS) || (cpp && is_keyword(name)) {
        Some("that is a keyword")
    } else {
        is_in(TYPES_AND_MACROS).then_some("a standard header defines that name")
    }
}
