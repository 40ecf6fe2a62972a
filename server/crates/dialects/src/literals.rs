//! What sort of constant an attribute is, however it is stored.

use mlir_lens_ir::{Attr, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantKind {
    /// An integer, index or float.
    Number,
    /// `dense`, `sparse` or `dense_resource`.
    Elements,
    String,
    /// `#emitc.opaque`, or an attribute that we do not know.
    Opaque,
    Other,
}

pub fn constant_kind(attr: &Attr) -> ConstantKind {
    match attr {
        Attr::Bool(_) | Attr::Int(..) | Attr::Float(_) => ConstantKind::Number,
        Attr::Dense(_) | Attr::Resource(_) => ConstantKind::Elements,
        Attr::String(_) => ConstantKind::String,
        Attr::Literal(literal) if literal.text.starts_with('"') => ConstantKind::String,
        Attr::Literal(literal) if matches!(literal.ty, Type::Int(..) | Type::Index | Type::Float(_)) => {
            ConstantKind::Number
        }
        Attr::Literal(_) => ConstantKind::Elements,
        Attr::COpaque(_) | Attr::Dialect(_) | Attr::Opaque(_) => ConstantKind::Opaque,
        _ => ConstantKind::Other,
    }
}
