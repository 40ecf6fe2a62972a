use std::fmt::{self, Display, Formatter};

use super::display_extent;
use crate::attr::quoted;
use crate::{Shaped, Signedness, Type, comma_separated};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Type::Unknown => f.write_str("<unknown>"),
            Type::None => f.write_str("none"),
            Type::Index => f.write_str("index"),
            Type::Int(width, Signedness::Signless) => write!(f, "i{width}"),
            Type::Int(width, Signedness::Signed) => write!(f, "si{width}"),
            Type::Int(width, Signedness::Unsigned) => write!(f, "ui{width}"),
            Type::Float(kind) => f.write_str(kind.name()),
            Type::Complex(part) => write!(f, "complex<{part}>"),
            Type::Tuple(members) => write!(f, "tuple<{}>", comma_separated(members.iter())),
            Type::Function(function) => signature(&function.inputs, &function.results).fmt(f),
            Type::Vector(shaped) => write!(f, "vector<{shaped}>"),
            Type::Tensor(shaped) => write!(f, "tensor<{shaped}>"),
            Type::MemRef(shaped) => write!(f, "memref<{shaped}>"),
            Type::Size(kind) => write!(f, "!emitc.{}", kind.name()),
            Type::Array(shaped) => write!(f, "!emitc.array<{shaped}>"),
            Type::Ptr(pointee) => write!(f, "!emitc.ptr<{pointee}>"),
            Type::LValue(value) => write!(f, "!emitc.lvalue<{value}>"),
            Type::COpaque(spelling) => write!(f, "!emitc.opaque<{}>", quoted(spelling)),
            Type::Dialect(value) => value.fmt(f),
            Type::Opaque(text) => f.write_str(text),
        }
    }
}

impl Display for Shaped {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.ranked {
            f.write_str("*x")?;
        }
        for (dim, &size) in self.dims.iter().enumerate() {
            match dim < 64 && self.scalable >> dim & 1 == 1 {
                true => write!(f, "[{size}]x")?,
                false => write!(f, "{}x", display_extent(size))?,
            }
        }
        self.element.fmt(f)?;
        self.layout.iter().chain(&self.space).try_for_each(|attr| write!(f, ", {}", attr.nested()))
    }
}

/// Displays `(inputs) -> results`.
pub fn signature<'a>(
    inputs: impl IntoIterator<Item = &'a Type> + Clone,
    results: impl IntoIterator<Item = &'a Type> + Clone,
) -> impl Display {
    fmt::from_fn(move |f| write!(f, "({}) -> {}", comma_separated(inputs.clone()), result_list(results.clone())))
}

/// Displays the types after an arrow, in parentheses where they are needed.
pub fn result_list<'a>(results: impl IntoIterator<Item = &'a Type> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut types = results.clone().into_iter();
        match (types.next(), types.next()) {
            (Some(only), None) if only.as_function().is_none() => only.fmt(f),
            _ => write!(f, "({})", comma_separated(results.clone())),
        }
    })
}
