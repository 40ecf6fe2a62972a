//! Which types EmitC supports. The parser, the verifier and the lowering all ask here.

use crate::{FloatKind, Type, TypeError};

pub fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int(1 | 8 | 16 | 32 | 64, _))
}

pub fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::Float(kind) if kind.is_common())
}

pub fn is_integer_index_or_opaque(ty: &Type) -> bool {
    is_integer(ty) || matches!(ty, Type::Index | Type::Size(_) | Type::COpaque(_))
}

pub fn is_supported(ty: &Type) -> bool {
    unsupported_part(ty).is_none()
}

/// The innermost part of `ty` that EmitC does not support. Opaque types get the benefit of the doubt.
pub fn unsupported_part(ty: &Type) -> Option<TypeError> {
    let inside = |container: &str| {
        ty.parts().find_map(|part| match part {
            Type::Array(_) => Some(TypeError::new(part, format!("{container} cannot hold an array"))),
            _ => unsupported_part(part),
        })
    };
    let (why, help) = match ty {
        _ if is_integer_index_or_opaque(ty) || is_float(ty) || ty.is_opaque() => return None,
        Type::Ptr(pointee) => return unsupported_part(pointee),
        Type::Array(_) => return inside("an array"),
        Type::Tuple(_) => return inside("a tuple"),
        Type::Tensor(shaped) if shaped.is_static() => return inside("a tensor"),
        Type::Tensor(_) => {
            ("EmitC tensors need a static shape", "give every dimension a size, or use a pointer".into())
        }
        Type::Int(width, signedness) => {
            let help = match width {
                0..64 => format!("use {}", Type::Int(width.next_power_of_two().max(8), *signedness)),
                _ => "use i64, or an !emitc.opaque type that your compiler has".into(),
            };
            ("EmitC has integers of 1, 8, 16, 32 and 64 bits", help)
        }
        Type::Float(kind) => {
            let help = match kind {
                FloatKind::F80 => r#"use f64, or !emitc.opaque<"long double">"#,
                FloatKind::F128 => r#"use f64, or !emitc.opaque<"_Float128">"#,
                _ => "use f32, or an !emitc.opaque type that your compiler has",
            };
            ("EmitC has f16, bf16, f32 and f64", help.into())
        }
        Type::LValue(_) => ("an lvalue is a place, not a value", "read it with emitc.load, or take its address".into()),
        Type::MemRef(_) => ("EmitC has no memrefs", "use !emitc.array or !emitc.ptr".into()),
        Type::Vector(_) => {
            ("EmitC has no vectors", "use !emitc.array, or your compiler's type as !emitc.opaque".into())
        }
        Type::Complex(_) => {
            ("EmitC has no complex numbers", r#"use a type such as !emitc.opaque<"float _Complex">"#.into())
        }
        Type::Function(_) => ("EmitC has no function types", "use a typedef's name as !emitc.opaque".into()),
        _ => return Some(TypeError::new(ty, "EmitC has no such type")),
    };
    Some(TypeError::new(ty, why).with_help(help))
}

/// Why `!emitc.array` cannot be built around `element`. A pointer passes here whatever it points to.
pub fn unfit_array_element(element: &Type) -> Option<TypeError> {
    match element {
        Type::Ptr(_) => None,
        Type::Array(_) => {
            Some(TypeError::new(element, "arrays do not nest").with_help("list all dimensions in one array"))
        }
        Type::Tensor(_) | Type::Tuple(_) => {
            Some(TypeError::new(element, "an array holds integers, floats, pointers or opaque types"))
        }
        _ => unsupported_part(element),
    }
}
