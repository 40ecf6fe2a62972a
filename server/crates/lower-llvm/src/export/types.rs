//! Types as LLVM IR spells them.

use mlir_lens_dialects::llvm::types::{Composite, composite};
use mlir_lens_ir::{FloatKind, Signedness, Type};

use crate::result_structs::get_result_struct_name;

/// How LLVM IR spells a type of the `llvm` dialect.
pub fn type_text(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Int(width, Signedness::Signless) => format!("i{width}"),
        Type::Float(FloatKind::F16) => "half".into(),
        Type::Float(FloatKind::BF16) => "bfloat".into(),
        Type::Float(FloatKind::F32) => "float".into(),
        Type::Float(FloatKind::F64) => "double".into(),
        Type::Float(FloatKind::F80) => "x86_fp80".into(),
        Type::Float(FloatKind::F128) => "fp128".into(),
        Type::Vector(vector) if vector.rank() == 1 => {
            let scale = if vector.scalable == 0 { "" } else { "vscale x " };
            format!("<{scale}{} x {}>", vector.dims[0], type_text(&vector.element)?)
        }
        _ if let Some(name) = get_result_struct_name(ty) => format!("%{name}"),
        _ => match composite(ty)? {
            Composite::Pointer(0) => "ptr".into(),
            Composite::Pointer(space) => format!("ptr addrspace({space})"),
            Composite::Array(count, element) => format!("[{count} x {}]", type_text(&element)?),
            Composite::Struct(members) => {
                format!("{{ {} }}", members.iter().map(type_text).collect::<Option<Vec<_>>>()?.join(", "))
            }
        },
    })
}
