//! How C spells types and declarators.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use mlir_lens_ir::parse::explain_oversized_alias;
use mlir_lens_ir::types::emitc::unsupported_part;
use mlir_lens_ir::{FloatKind, Shaped, Signedness, Type, TypeError, comma_separated};

use super::Style;

/// The part of `ty` that has no spelling.
pub fn unspellable(ty: &Type, style: Style) -> Option<TypeError> {
    match ty {
        Type::LValue(value) => unspellable(value, style),
        _ if let Some(type_error) = explain_oversized_alias(ty) => Some(type_error),
        Type::Unknown | Type::Dialect(_) | Type::Opaque(_) => Some(
            TypeError::new(ty, "C has no spelling for another dialect's type")
                .with_help("convert it, or name its C type with !emitc.opaque"),
        ),
        Type::Ptr(pointee) if style == Style::Upstream && matches!(**pointee, Type::Array(_)) => Some(
            TypeError::new(ty, "mlir-translate cannot write a pointer to an array")
                .with_help("point to the first element, or use the readable style"),
        ),
        _ => unsupported_part(ty).or_else(|| ty.parts().find_map(|part| unspellable(part, style))),
    }
}

/// Declares `name` to have the type `ty`. Without a name, it is the type as a cast spells it.
pub fn declaration(ty: &Type, name: &str) -> String {
    let (mut base, mut declarator, mut stars) = (ty, Cow::Borrowed(name), 0);
    loop {
        base = match base {
            Type::LValue(value) => value,
            Type::Ptr(pointee) => {
                stars += 1;
                pointee
            }
            Type::Array(array) => {
                if stars > 0 {
                    declarator = format!("({}{declarator})", "*".repeat(std::mem::take(&mut stars))).into();
                }
                for size in &array.dims {
                    _ = write!(declarator.to_mut(), "[{size}]");
                }
                &array.element
            }
            _ => break,
        };
    }
    let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
    [&*specifier(base), &"*".repeat(stars), gap, &declarator].concat()
}

fn specifier(ty: &Type) -> Cow<'_, str> {
    let by_sign = |signed, unsigned| if matches!(ty, Type::Int(_, Signedness::Unsigned)) { unsigned } else { signed };
    Cow::Borrowed(match ty {
        Type::Int(1, _) => "bool",
        Type::Int(8, _) => by_sign("int8_t", "uint8_t"),
        Type::Int(16, _) => by_sign("int16_t", "uint16_t"),
        Type::Int(32, _) => by_sign("int32_t", "uint32_t"),
        Type::Int(..) => by_sign("int64_t", "uint64_t"),
        Type::Index => "size_t",
        Type::Size(kind) => kind.name(),
        Type::Float(FloatKind::F16) => "_Float16",
        Type::Float(FloatKind::BF16) => "__bf16",
        Type::Float(FloatKind::F32) => "float",
        Type::Float(_) => "double",
        Type::COpaque(spelling) => spelling,
        Type::Tuple(members) => {
            let members = comma_separated(members.iter().map(|member| declaration(member, "")));
            return format!("std::tuple<{members}>").into();
        }
        Type::Tensor(tensor) => {
            let sizes: String = tensor.dims.iter().map(|size| format!(", {size}")).collect();
            return format!("Tensor<{}{sizes}>", declaration(&tensor.element, "")).into();
        }
        _ => "void",
    })
}

/// What a function with these results returns.
pub fn returned(results: &[Type]) -> Type {
    match results {
        [] => Type::None,
        [only] => only.clone(),
        _ => Type::Tuple(Arc::new(results.to_vec())),
    }
}

/// The pointer that an array turns into when it is used as a value; any other type is itself.
pub fn decayed(ty: &Type) -> Type {
    let Type::Array(array) = ty else { return ty.clone() };
    Type::ptr(match array.dims.get(1..).unwrap_or_default() {
        [] => array.element.clone(),
        row => Type::Array(Arc::new(Shaped::new(row, array.element.clone()))),
    })
}

pub fn is_void_pointer(ty: &Type) -> bool {
    matches!(ty, Type::Ptr(pointee) if matches!(&**pointee, Type::COpaque(name) if **name == "void"))
}

/// Whether `ty` may be a class or a struct, which a cast cannot make and whose operators may do anything.
pub fn may_be_class(ty: &Type) -> bool {
    matches!(ty, Type::COpaque(_) | Type::Tensor(_) | Type::Tuple(_))
}
