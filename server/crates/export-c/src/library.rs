//! What the C standard says of the names that opaque calls, constants and literals use.

use mlir_lens_ir::Op;

use super::Context;
use super::arithmetic::{CType, SizeWidth};
use crate::standard_library::{header_of, pure_math_type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    /// `sizeof` and its kin, which look at the type of their operand and do not evaluate it.
    Measure,
    /// A function of numbers alone, and the type that it returns.
    Math(CType),
    /// A function with side effects whose prototype converts its arguments.
    Procedure,
    /// A standard function that the conversion calls, which C++ may overload.
    Standard,
    /// It may be a macro, take any number of arguments, or be overloaded.
    Opaque,
}

/// Whether `call` gives heap memory. Compilers warn if that is dropped, even by a cast to `void`.
pub fn allocates(call: Op<'_>) -> bool {
    matches!(call.text("callee"), "malloc" | "calloc" | "realloc" | "aligned_alloc")
}

/// What an `emitc.call_opaque` calls.
pub fn callee(call: Op<'_>, context: &Context) -> Callee {
    let is_generated = context.generated_ops.contains(&call.id);
    match call.text("callee") {
        _ if call.is(mlir_lens_dialects::EmitC::MemberCallOpaque) => Callee::Opaque,
        "sizeof" | "alignof" | "_Alignof" => Callee::Measure,
        name if !is_generated && context.user_text.may_redefine(name) => Callee::Opaque,
        "malloc" | "calloc" | "realloc" | "aligned_alloc" | "free" | "memcpy" | "memmove" | "memset" => {
            Callee::Procedure
        }
        "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" | "isunordered" | "islessgreater" => {
            Callee::Math(CType::Unknown)
        }
        name if let Some(ty) = pure_math_type(name)
            && call.operand_types().all(|operand| *operand == ty) =>
        {
            Callee::Math(CType::of(&ty, context.size_width))
        }
        _ if !is_generated => Callee::Opaque,
        name if header_of(name).is_some() => Callee::Standard,
        _ => Callee::Procedure,
    }
}

/// The type of a standard macro, or one that promotes as it does.
pub fn macro_type(name: &str, size_width: SizeWidth) -> Option<CType> {
    let limited = match name {
        "true" | "false" => return Some(CType::Bool),
        "NAN" | "INFINITY" | "-INFINITY" => return Some(CType::FLOAT),
        _ => name.strip_suffix("_MAX").or_else(|| name.strip_suffix("_MIN"))?,
    };
    match limited {
        "SIZE" => Some(CType::size(size_width, false)),
        "PTRDIFF" => Some(CType::size(size_width, true)),
        _ => {
            let bits = limited.trim_start_matches('U').strip_prefix("INT")?.parse().ok()?;
            matches!(bits, 8 | 16 | 32 | 64).then(|| CType::int(bits, !limited.starts_with('U')))
        }
    }
}
