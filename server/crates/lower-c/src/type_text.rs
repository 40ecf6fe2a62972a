//! Types from the user's text, and one type in place of another.

use std::sync::Arc;

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::{AliasValue, Aliases, Type, parse};

/// Settings are read on a small stack, and no real type comes near this.
const MAX_BRACKETS: usize = 32;

/// The type that all of `text` spells.
pub fn read_type(text: &str, aliases: &dyn Aliases) -> Option<Type> {
    if text.matches(['<', '(', '[', '{']).count() > MAX_BRACKETS {
        return None;
    }
    let unit = parse(format!("!the_type = {text}").into(), &BUILTIN_REGISTRY, aliases, None);
    let [(_, _, alias)] = &unit.aliases[..] else { return None };
    let AliasValue::Type(ty) = &alias.value else { return None };
    (unit.diagnostics.is_empty() && unit.body.ops().len() == 0).then(|| ty.clone())
}

/// The EmitC type that C spells so, unless that is not something that a name can follow in a declaration.
pub fn c_type(spelling: &str) -> Option<Type> {
    let name = spelling.trim_end_matches(['*', ' ']).trim_start();
    let is_name = name.starts_with(|first: char| first.is_alphabetic() || "_:".contains(first))
        && name.chars().all(|it| it.is_alphanumeric() || " _$:<>(),*-".contains(it));
    let stars = spelling.trim_start()[name.len()..].matches('*');
    is_name.then(|| stars.fold(Type::c_opaque(name), |pointee, _| Type::ptr(pointee)))
}

/// `ty`, with each outermost part for which `change` has another replaced.
pub fn substituted(ty: &Type, change: &dyn Fn(&Type) -> Option<Type>) -> Type {
    let inner = |part: &Type| substituted(part, change);
    let each = |parts: &[Type]| parts.iter().map(inner).collect::<Vec<_>>();
    change(ty).unwrap_or_else(|| match ty {
        Type::Ptr(pointee) => Type::ptr(inner(pointee)),
        Type::LValue(value) => Type::lvalue(inner(value)),
        Type::Complex(part) => Type::Complex(Arc::new(inner(part))),
        Type::Tuple(members) => Type::Tuple(Arc::new(each(members))),
        Type::Function(function) => Type::function(each(&function.inputs), each(&function.results)),
        _ => ty.as_shaped().map_or_else(|| ty.clone(), |shaped| ty.with_element(inner(&shaped.element))),
    })
}
