//! Replaces a type that C lacks with one of the user's compiler: from `[c.types]`, a usual one, or a placeholder.
//!
//! ```text
//! func.func @f(%v: vector<32xbf16>)    ->    func.func @f(%v: !emitc.opaque<"v32bfloat16">)
//! ```

use mlir_lens_ir::{FloatKind, Signedness, Type};

use super::Offer;
use super::retype::{IllegalType, offer_patches, replace_type};

pub(super) fn offer<'a>(found: &IllegalType<'a>) -> Option<Offer<'a>> {
    let old = found.ty.clone();
    let listed = found.settings.c.types.get(&old).cloned();
    // Only the user knows what their compiler has, and whether it passes that type as the old one was passed.
    let is_safe = listed.is_some();
    let guess = || Type::c_opaque(&usual_spelling(&old).map_or_else(|| placeholder(&old), String::from));
    let new = listed.unwrap_or_else(guess);
    let offer = offer_patches(format!("Replace {old} with {new}"), replace_type(found.item, &old, &new)?)?;
    Some(if is_safe { offer } else { offer.changing_meaning() }.fixing(found.findings.clone()))
}

fn usual_spelling(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Float(FloatKind::F80) => "long double",
        Type::Float(FloatKind::F128) => "_Float128",
        Type::Int(128, Signedness::Unsigned) => "unsigned __int128",
        Type::Int(128, _) => "__int128",
        Type::Complex(part) if **part == Type::F32 => "float _Complex",
        Type::Complex(part) if **part == Type::F64 => "double _Complex",
        _ => return None,
    })
}

/// A name for the user to define, such as `vector_4xf32_t`.
fn placeholder(ty: &Type) -> String {
    let text = ty.to_string().replace('?', "N");
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.chain(["t"]).collect::<Vec<_>>().join("_")
}
