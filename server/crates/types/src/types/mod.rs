//! Types. Scalars are plain values and the rest share their parts, so they are cheap to clone and need no context.

mod display;
pub mod emitc;
mod shaped;

use std::sync::Arc;

pub use display::{result_list, signature};
pub use shaped::{DYNAMIC, Dims, Shaped, Strided, display_extent, may_be_equal};

use crate::parametric::ParametricValue;
use crate::{Attr, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The text does not say, or an error hid it.
    Unknown,
    None,
    Index,
    Int(u32, Signedness),
    Float(FloatKind),
    Complex(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    Function(Arc<FunctionType>),
    Vector(Arc<Shaped>),
    Tensor(Arc<Shaped>),
    MemRef(Arc<Shaped>),
    /// `!emitc.size_t`, `!emitc.ssize_t` or `!emitc.ptrdiff_t`.
    Size(SizeKind),
    /// `!emitc.array`.
    Array(Arc<Shaped>),
    /// `!emitc.ptr`.
    Ptr(Arc<Type>),
    /// `!emitc.lvalue`.
    LValue(Arc<Type>),
    /// `!emitc.opaque`.
    COpaque(Arc<Name>),
    /// A dialect type that has a definition.
    Dialect(Arc<ParametricValue>),
    /// A dialect type without a definition, as it was written.
    Opaque(Arc<Name>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SizeKind {
    Size,
    SignedSize,
    PtrDiff,
}

impl SizeKind {
    pub const ALL: [SizeKind; 3] = [SizeKind::Size, SizeKind::SignedSize, SizeKind::PtrDiff];

    pub fn name(self) -> &'static str {
        match self {
            SizeKind::Size => "size_t",
            SizeKind::SignedSize => "ssize_t",
            SizeKind::PtrDiff => "ptrdiff_t",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    F16,
    BF16,
    F32,
    F64,
    F80,
    F128,
    /// An index into the table of accelerator formats.
    Exotic(u8),
}

const EXOTIC_FLOATS: [(&str, u32); 13] = [
    ("tf32", 19),
    ("f4E2M1FN", 4),
    ("f6E2M3FN", 6),
    ("f6E3M2FN", 6),
    ("f8E3M4", 8),
    ("f8E4M3", 8),
    ("f8E4M3B11FNUZ", 8),
    ("f8E4M3FN", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E5M2", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E5M3FNU", 8),
    ("f8E8M0FNU", 8),
];

impl FloatKind {
    pub fn named(name: &str) -> Option<FloatKind> {
        use FloatKind::*;
        let exotic = (0..EXOTIC_FLOATS.len() as u8).map(Exotic);
        [F32, F64, F16, BF16, F80, F128].into_iter().chain(exotic).find(|kind| kind.name() == name)
    }

    fn name_and_width(self) -> (&'static str, u32) {
        match self {
            FloatKind::F16 => ("f16", 16),
            FloatKind::BF16 => ("bf16", 16),
            FloatKind::F32 => ("f32", 32),
            FloatKind::F64 => ("f64", 64),
            FloatKind::F80 => ("f80", 80),
            FloatKind::F128 => ("f128", 128),
            FloatKind::Exotic(index) => EXOTIC_FLOATS[usize::from(index)],
        }
    }

    pub fn name(self) -> &'static str {
        self.name_and_width().0
    }

    pub fn width(self) -> u32 {
        self.name_and_width().1
    }

    /// f16, bf16, f32 and f64: the kinds whose constants we hold as numbers and not as text.
    pub fn is_common(self) -> bool {
        matches!(self, FloatKind::F16 | FloatKind::BF16 | FloatKind::F32 | FloatKind::F64)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

/// The part of a type that makes it unfit for some use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeError {
    pub ty: Type,
    pub why: String,
    pub help: Option<String>,
}

impl TypeError {
    pub fn new(ty: &Type, why: impl Into<String>) -> TypeError {
        TypeError { ty: ty.clone(), why: why.into(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> TypeError {
        TypeError { help: Some(help.into()), ..self }
    }
}

impl Type {
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F32: Type = Type::Float(FloatKind::F32);
    pub const F64: Type = Type::Float(FloatKind::F64);

    pub const fn int(width: u32) -> Type {
        Type::Int(width, Signedness::Signless)
    }

    pub fn function(inputs: Vec<Type>, results: Vec<Type>) -> Type {
        Type::Function(Arc::new(FunctionType { inputs, results }))
    }

    pub fn ptr(pointee: Type) -> Type {
        Type::Ptr(Arc::new(pointee))
    }

    pub fn lvalue(value: Type) -> Type {
        Type::LValue(Arc::new(value))
    }

    pub fn c_opaque(spelling: &str) -> Type {
        Type::COpaque(Arc::new(spelling.into()))
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Type::Int(..))
    }

    pub fn is_signless(&self) -> bool {
        matches!(self, Type::Int(_, Signedness::Signless))
    }

    #[inline]
    pub fn is_signless_or_index(&self) -> bool {
        self.is_signless() || *self == Type::Index
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float(_))
    }

    /// The bits of an integer or float type.
    pub fn width(&self) -> Option<u32> {
        match self {
            Type::Int(width, _) => Some(*width),
            Type::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    pub fn as_function(&self) -> Option<&FunctionType> {
        if let Type::Function(function) = self { Some(function) } else { None }
    }

    /// A ranked or unranked memref.
    pub fn as_memref(&self) -> Option<&Shaped> {
        if let Type::MemRef(shaped) = self { Some(shaped) } else { None }
    }

    /// A vector, tensor, memref or EmitC array.
    pub fn as_shaped(&self) -> Option<&Shaped> {
        match self {
            Type::Vector(shaped) | Type::Tensor(shaped) | Type::MemRef(shaped) | Type::Array(shaped) => Some(shaped),
            _ => None,
        }
    }

    /// The element of a shaped type; any other type is its own.
    #[inline]
    pub fn element(&self) -> &Type {
        self.as_shaped().map_or(self, |shaped| &shaped.element)
    }

    /// The same shape around another element; for a scalar, that element.
    pub fn with_element(&self, element: Type) -> Type {
        let refill = |shaped: &Shaped| Arc::new(Shaped { element: element.clone(), ..shaped.clone() });
        match self {
            Type::Vector(shaped) => Type::Vector(refill(shaped)),
            Type::Tensor(shaped) => Type::Tensor(refill(shaped)),
            Type::MemRef(shaped) => Type::MemRef(refill(shaped)),
            Type::Array(shaped) => Type::Array(refill(shaped)),
            _ => element,
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> impl Iterator<Item = &Type> {
        let (first, second): (&[Type], &[Type]) = match self {
            Type::Complex(inner) | Type::Ptr(inner) | Type::LValue(inner) => (std::slice::from_ref(inner), &[]),
            Type::Tuple(members) => (members, &[]),
            Type::Function(function) => (&function.inputs, &function.results),
            _ => (self.as_shaped().map_or(&[], |shaped| std::slice::from_ref(&shaped.element)), &[]),
        };
        first.iter().chain(second)
    }

    /// Whether this type, or one anywhere inside it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.contains(test))
    }

    /// Whether this type may satisfy any constraint: it is unknown, or its definition is missing or lenient.
    #[inline]
    pub fn is_opaque(&self) -> bool {
        match self {
            Type::Dialect(value) => value.get_definition().is_lenient,
            _ => matches!(self, Type::Unknown | Type::Opaque(_)),
        }
    }

    /// Whether this is a type of a dialect other than `builtin` and `emitc`, with or without a definition.
    pub fn is_dialect_type(&self) -> bool {
        matches!(self, Type::Dialect(_) | Type::Opaque(_))
    }

    /// Whether no part of this type is opaque, or a memref with a layout of another dialect.
    pub fn is_known(&self) -> bool {
        let foreign_layout = |memref: &Shaped| memref.layout.as_ref().is_some_and(Attr::is_dialect_attr);
        matches!(self, Type::Int(..) | Type::Index | Type::Float(_))
            || !self.contains(&|part| part.is_opaque() || part.as_memref().is_some_and(foreign_layout))
    }

    /// Whether the two are certainly different. Unlike `!=`, this allows for an opaque part having two spellings.
    #[inline]
    pub fn differs(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Index, Type::Index) => false,
            (Type::Int(a, a_sign), Type::Int(b, b_sign)) => (a, a_sign) != (b, b_sign),
            (Type::Float(a), Type::Float(b)) => a != b,
            _ => self.differs_in_parts(other),
        }
    }

    fn differs_in_parts(&self, other: &Type) -> bool {
        if let (Type::Dialect(a), Type::Dialect(b)) = (self, other) {
            return !Arc::ptr_eq(a, b) && a.differs(b);
        }
        if self == other || self.is_opaque() || other.is_opaque() {
            return false;
        }
        match (self, other) {
            (Type::Function(a), Type::Function(b)) => differ(&a.inputs, &b.inputs) || differ(&a.results, &b.results),
            (Type::Tuple(a), Type::Tuple(b)) => differ(a.iter(), b.iter()),
            (Type::Complex(a), Type::Complex(b))
            | (Type::Ptr(a), Type::Ptr(b))
            | (Type::LValue(a), Type::LValue(b)) => a.differs(b),
            (Type::Vector(a), Type::Vector(b))
            | (Type::Tensor(a), Type::Tensor(b))
            | (Type::MemRef(a), Type::MemRef(b))
            | (Type::Array(a), Type::Array(b)) => a.differs(b),
            _ => true,
        }
    }
}

/// Whether two lists of types are certainly different.
pub fn differ<'a>(left: impl IntoIterator<Item = &'a Type>, right: impl IntoIterator<Item = &'a Type>) -> bool {
    let mut right = right.into_iter();
    left.into_iter().any(|a| right.next().is_none_or(|b| a.differs(b))) || right.next().is_some()
}
