use std::fmt::{self, Display, Formatter, Write};

use mlir_lens_syntax::lexer::{is_name_byte, is_word_start};
use mlir_lens_syntax::spelt_characters;

use super::Dense;
use crate::types::display_extent;
use crate::{Attr, Attrs, FloatKind, Signedness, Type, comma_separated};

/// Displays `text` as an MLIR string literal.
pub fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for character in spelt_characters(text) {
            match character {
                Ok('\\') => f.write_str("\\\\")?,
                Ok(character @ ('"' | '\0'..' ' | '\x7f')) => write!(f, "\\{:02X}", character as u8)?,
                Ok(character) => f.write_char(character)?,
                Err(byte) => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// Whether a symbol or attribute name can be written without quotes.
pub(crate) fn is_bare_name(name: &str) -> bool {
    name.bytes().next().is_some_and(is_word_start) && name.bytes().all(is_name_byte)
}

fn bare_or_quoted(name: &str) -> impl Display {
    fmt::from_fn(move |f| if is_bare_name(name) { f.write_str(name) } else { quoted(name).fmt(f) })
}

/// Displays `@name`, quoted if it must be.
pub fn symbol(name: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "@{}", bare_or_quoted(name)))
}

impl Attr {
    /// Displays the attribute without its type.
    pub fn untyped(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Attr::Unit => f.write_str("unit"),
            Attr::Bool(value) => value.fmt(f),
            Attr::Int(value, Type::Int(_, Signedness::Unsigned)) => (*value as u64).fmt(f),
            Attr::Int(value, _) => value.fmt(f),
            Attr::Float(float) => float.fmt(f),
            Attr::String(text) => quoted(text).fmt(f),
            Attr::Type(ty) => ty.fmt(f),
            Attr::Array(items) => write!(f, "[{}]", comma_separated(items.iter().map(Attr::nested))),
            Attr::Dict(entries) => entries.fmt(f),
            Attr::Symbol(name) => symbol(name).fmt(f),
            Attr::NestedSymbol(path) => {
                path.iter().map(|name| symbol(name).to_string()).collect::<Vec<_>>().join("::").fmt(f)
            }
            Attr::Ints(width, values) if values.is_empty() => write!(f, "array<i{width}>"),
            Attr::Ints(1, values) => write!(f, "array<i1: {}>", comma_separated(values.iter().map(|&bit| bit != 0))),
            Attr::Ints(width, values) => write!(f, "array<i{width}: {}>", comma_separated(values.iter())),
            Attr::Dense(dense) => dense.fmt(f),
            Attr::Resource(key) => write!(f, "dense_resource<{}>", bare_or_quoted(&key.text)),
            Attr::Map(map) => write!(f, "affine_map<{map}>"),
            Attr::Set(set) => write!(f, "affine_set<{set}>"),
            Attr::Strided(layout) => {
                write!(f, "strided<[{}]", comma_separated(layout.strides.iter().copied().map(display_extent)))?;
                if layout.offset != 0 {
                    write!(f, ", offset: {}", display_extent(layout.offset))?;
                }
                f.write_char('>')
            }
            Attr::COpaque(text) => write!(f, "#emitc.opaque<{}>", quoted(text)),
            Attr::Literal(literal) => f.write_str(&literal.text),
            Attr::Dialect(value) => value.fmt(f),
            Attr::Opaque(text) => f.write_str(text),
        })
    }

    /// Displays the attribute as it stands in an array or a type, where `i64` and `f64` go without saying.
    pub fn nested(&self) -> impl Display {
        fmt::from_fn(move |f| match self {
            Attr::Int(_, ty) if *ty == Type::I64 => self.untyped().fmt(f),
            Attr::Float(float) if float.kind == FloatKind::F64 && float.value().is_finite() => float.fmt(f),
            _ => Display::fmt(self, f),
        })
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.untyped().fmt(f)?;
        match self.ty() {
            Some(ty) if !matches!(self, Attr::Bool(_) | Attr::String(_)) && !self.is_dialect_attr() => {
                write!(f, " : {ty}")
            }
            _ => Ok(()),
        }
    }
}

impl Attrs {
    /// Displays the entries that pass `keep` as a dictionary.
    pub fn display_filtered(&self, keep: impl Fn(&str) -> bool + Copy) -> impl Display {
        let entries = self.iter().filter(move |(name, _)| keep(name)).map(|(name, value)| {
            fmt::from_fn(move |f| match value {
                Attr::Unit => bare_or_quoted(name).fmt(f),
                _ => write!(f, "{} = {value}", bare_or_quoted(name)),
            })
        });
        fmt::from_fn(move |f| write!(f, "{{{}}}", comma_separated(entries.clone())))
    }
}

impl Display for Attrs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.display_filtered(|_| true).fmt(f)
    }
}

/// More elements than this are written in hex, as MLIR writes them.
const MAX_LISTED_ELEMENTS: usize = 100;

impl Display for Dense {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("dense<")?;
        if let Some(splat) = self.splat() {
            splat.untyped().fmt(f)?;
        } else if self.stored().len() > MAX_LISTED_ELEMENTS && self.ty.element().width() != Some(1) {
            write!(f, "\"0x{}\"", const_hex::encode_upper(&self.data))?;
        } else if let Some(shaped) = self.ty.as_shaped().filter(|_| !self.data.is_empty()) {
            write_rows(f, &shaped.dims, &mut self.stored())?;
        }
        f.write_char('>')
    }
}

fn write_rows(f: &mut Formatter<'_>, dims: &[i64], elements: &mut dyn Iterator<Item = Attr>) -> fmt::Result {
    let Some((&rows, inner)) = dims.split_first() else {
        return elements.next().map_or(Ok(()), |element| element.untyped().fmt(f));
    };
    f.write_char('[')?;
    for row in 0..rows {
        f.write_str(if row == 0 { "" } else { ", " })?;
        write_rows(f, inner, elements)?;
    }
    f.write_char(']')
}
