//! Which names C lets a program use.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if \
    inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned \
    using virtual void volatile while xor xor_eq _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn \
    _Static_assert _Thread_local";

/// The standard typedefs, and the macros that GCC and Clang predefine or that the headers which lowering includes
/// define, in any mode of glibc, newlib and avr-libc.
const LIBRARY: &str = include_str!("reserved_names.txt");

static RESERVED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').chain(LIBRARY.lines()).collect());

/// Whether `name` is a keyword of C or C++, belongs to the compiler, or is a macro or typedef of a standard header.
pub fn is_reserved(name: &str) -> bool {
    belongs_to_the_compiler(name) || RESERVED.contains(name) || belongs_to_stdint(name)
}

pub fn is_keyword(name: &str) -> bool {
    RESERVED.contains(name) && KEYWORDS.split(' ').any(|keyword| keyword == name)
}

fn belongs_to_the_compiler(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
}

/// The families of names that `<stdint.h>` sets aside: `int_fast8_t`, `UINT32_MAX`, `INT64_C`.
fn belongs_to_stdint(name: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    (name.ends_with("_t") && starts(&["int", "uint"]))
        || (starts(&["INT", "UINT", "PTRDIFF", "SIG_ATOMIC", "WCHAR", "WINT"])
            && ["_MAX", "_MIN", "_WIDTH", "_C"].iter().any(|suffix| name.ends_with(suffix)))
}

pub fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether `name` is spelled as an identifier, reserved or not.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_identifier_char)
}

/// Whether compilers read `name` as one word. They take `$` and letters of any script too.
pub fn is_extended_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| is_identifier_char(c) || c == '$' || c.is_alphabetic())
}

/// Why C cannot declare a symbol of another file under its `name`. One such as `__nv_sqrt` or `_Z1fi` is fine.
pub fn objection(name: &str) -> Option<&'static str> {
    match name {
        _ if !is_extended_identifier(name) => Some("is not a C identifier"),
        _ if is_keyword(name) => Some("is a keyword of C or C++"),
        _ if RESERVED.contains(name) || belongs_to_stdint(name) => Some("belongs to a standard header or the compiler"),
        _ => None,
    }
}

/// The identifier nearest to `name` that is not reserved: `0` gives `v0`, `a.b` gives `a_b`, `int` gives `int_`.
/// Different names may give the same identifier.
pub fn sanitize(name: &str) -> String {
    let mut identifier: String = name.chars().map(|c| if is_identifier_char(c) { c } else { '_' }).collect();
    if !is_identifier(&identifier) || belongs_to_the_compiler(&identifier) {
        identifier.insert(0, 'v');
    }
    if is_reserved(&identifier) {
        identifier.push('_');
    }
    identifier
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_free_identifier() {
        let names = ["x", "0", "", "a.b-c$", "int", "class", "uint8_t", "INT32_MIN", "__x", "_Bool", "_x", "größe"];
        let identifiers = names.map(sanitize).join(" ");
        assert_eq!(identifiers, "x v0 v a_b_c_ int_ class_ uint8_t_ INT32_MIN_ v__x v_Bool _x gr__e");
    }
}
