//! Attributes: the constants that ops carry.

mod dense;
mod display;
mod float;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thin_vec::ThinVec;

pub use dense::Dense;
pub(crate) use display::is_bare_name;
pub use display::{quoted, symbol};
pub use float::Float;

use crate::affine::{AffineMap, IntegerSet};
use crate::parametric::ParametricValue;
use crate::types::Strided;
use crate::{Name, Signedness, Type};

/// Up to this many entries, searching a dictionary for a key beats hashing.
pub const SMALL_DICTIONARY: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Unit,
    /// An `i1`.
    Bool(bool),
    /// Any other integer or index: zero-extended if the type is unsigned, else sign-extended.
    Int(i64, Type),
    Float(Float),
    String(Name),
    Type(Type),
    Array(Arc<[Attr]>),
    Dict(Arc<Attrs>),
    /// `@name`.
    Symbol(Name),
    /// `@outer::@inner`.
    NestedSymbol(Arc<[Name]>),
    /// `array<iN: …>`, with N.
    Ints(u8, Arc<[i64]>),
    Dense(Arc<Dense>),
    /// `dense_resource<key> : type`; the text is the key.
    Resource(Arc<TypedText>),
    Map(Arc<AffineMap>),
    Set(Arc<IntegerSet>),
    Strided(Arc<Strided>),
    /// `#emitc.opaque`.
    COpaque(Name),
    /// A built-in constant that is kept as written: an integer past 64 bits, an uncommon float, a typed string,
    /// sparse or complex elements.
    Literal(Arc<TypedText>),
    /// A dialect attribute that has a definition.
    Dialect(Arc<ParametricValue>),
    /// An attribute without a definition, as it was written.
    Opaque(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypedText {
    pub text: Name,
    pub ty: Type,
}

impl Attr {
    /// `value` wrapped to the integer or index type `ty`.
    pub fn int(value: i64, ty: Type) -> Attr {
        match ty {
            Type::Int(1, Signedness::Signless) => Attr::Bool(value & 1 == 1),
            Type::Int(0, _) => Attr::Int(0, ty),
            Type::Int(width @ ..64, Signedness::Unsigned) => Attr::Int(value & (u64::MAX >> (64 - width)) as i64, ty),
            Type::Int(width @ ..64, _) => Attr::Int(value << (64 - width) >> (64 - width), ty),
            _ => Attr::Int(value, ty),
        }
    }

    pub fn index(value: i64) -> Attr {
        Attr::Int(value, Type::Index)
    }

    pub fn string(text: &str) -> Attr {
        Attr::String(text.into())
    }

    /// The value of an integer; `true` is 1.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Attr::Int(value, _) => Some(*value),
            Attr::Bool(value) => Some(i64::from(*value)),
            _ => None,
        }
    }

    /// The text of a string or the name in a flat symbol reference.
    pub fn as_text(&self) -> Option<&str> {
        if let Attr::String(text) | Attr::Symbol(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Attr::Array(items) = self { Some(items) } else { None }
    }

    /// The type of the value that a constant with this attribute has. Only typed attributes have one.
    pub fn ty(&self) -> Option<Type> {
        Some(match self {
            Attr::Bool(_) => Type::I1,
            Attr::Int(_, ty) => ty.clone(),
            Attr::Float(float) => Type::Float(float.kind),
            Attr::String(_) => Type::None,
            Attr::Dense(dense) => dense.ty.clone(),
            Attr::Resource(typed) | Attr::Literal(typed) => typed.ty.clone(),
            Attr::Dialect(_) | Attr::Opaque(_) => Type::Unknown,
            _ => return None,
        })
    }

    /// Whether this attribute may satisfy any constraint, because its definition is missing or lenient.
    pub fn is_opaque(&self) -> bool {
        match self {
            Attr::Dialect(value) => value.get_definition().is_lenient,
            _ => matches!(self, Attr::Opaque(_)),
        }
    }

    /// Whether this is a dialect's attribute, with or without a definition, or other text that is kept unparsed.
    pub fn is_dialect_attr(&self) -> bool {
        matches!(self, Attr::Dialect(_) | Attr::Opaque(_))
    }

    /// Whether the two are certainly different; see [`Type::differs`].
    pub fn differs(&self, other: &Attr) -> bool {
        match (self, other) {
            (Attr::Map(a), Attr::Map(b)) => a.differs(b),
            (Attr::Type(a), Attr::Type(b)) => a.differs(b),
            (Attr::Dialect(a), Attr::Dialect(b)) => a.differs(b),
            _ if self.is_opaque() || other.is_opaque() => false,
            (Attr::Literal(_), _) | (_, Attr::Literal(_)) => false,
            (Attr::Array(a), Attr::Array(b)) => a.len() != b.len() || a.iter().zip(b.iter()).any(|(a, b)| a.differs(b)),
            (Attr::Dict(a), Attr::Dict(b)) => {
                let others: FxHashMap<_, _> = b.iter().collect();
                a.0.len() != b.0.len() || a.iter().any(|(key, a)| others.get(key).is_none_or(|b| a.differs(b)))
            }
            (Attr::Set(_), Attr::Set(_)) | (Attr::Dense(_), Attr::Dense(_)) => false,
            _ => self != other,
        }
    }
}

/// Named attributes, in the order they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(ThinVec<(Name, Attr)>);

impl Attrs {
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    #[inline]
    pub fn set(&mut self, name: &str, value: Attr) {
        match self.0.iter_mut().find(|(key, _)| key == name) {
            Some(entry) => entry.1 = value,
            None => self.push(name.into(), value),
        }
    }

    /// Sets each entry of `other`.
    pub fn merge(&mut self, other: &Attrs) {
        if other.0.len() <= SMALL_DICTIONARY {
            return other.iter().for_each(|(name, value)| self.set(name, value.clone()));
        }
        let indices: FxHashMap<_, _> = self.0.iter().map(|(name, _)| name.clone()).zip(0_usize..).collect();
        for (name, value) in &other.0 {
            match indices.get(name) {
                Some(&index) => self.0[index] = (name.clone(), value.clone()),
                None => self.push(name.clone(), value.clone()),
            }
        }
    }

    /// Adds an entry whose name is known to be new.
    #[inline]
    pub fn push(&mut self, name: Name, value: Attr) {
        // Most ops have one attribute, and a file can have millions of ops.
        if self.0.is_empty() {
            self.0.reserve_exact(1);
        }
        self.0.push((name, value));
    }

    pub fn remove(&mut self, name: &str) -> Option<Attr> {
        let position = self.0.iter().position(|(key, _)| key == name)?;
        Some(self.0.remove(position).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_int()
    }

    /// A string or a symbol's name; empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).and_then(Attr::as_text).unwrap_or_default()
    }

    /// The numbers of an `array<iN: …>`; none if it is absent.
    pub fn ints(&self, name: &str) -> &[i64] {
        if let Some(Attr::Ints(_, values)) = self.get(name) { values } else { &[] }
    }

    /// The items of an array; none if it is absent.
    pub fn array(&self, name: &str) -> &[Attr] {
        self.get(name).and_then(Attr::as_array).unwrap_or_default()
    }

    /// A type attribute; unknown if it is absent.
    pub fn ty(&self, name: &str) -> &Type {
        if let Some(Attr::Type(ty)) = self.get(name) { ty } else { &Type::Unknown }
    }

    pub fn map(&self, name: &str) -> Option<&AffineMap> {
        if let Some(Attr::Map(map)) = self.get(name) { Some(map) } else { None }
    }
}

impl<const N: usize> From<[(&str, Attr); N]> for Attrs {
    fn from(entries: [(&str, Attr); N]) -> Attrs {
        Attrs(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}
