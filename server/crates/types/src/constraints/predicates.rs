//! Predicates on types and attributes, as data, in three-valued logic.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::Shared;
use crate::{Attr, Type};

/// The result of a predicate. Only `No` may lead to an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Unknown,
    Yes,
}

impl Answer {
    fn any<T>(items: &[T], evaluate: impl Fn(&T) -> Answer) -> Answer {
        let mut result = Answer::No;
        for item in items {
            result = result.max(evaluate(item));
            if result == Answer::Yes {
                break;
            }
        }
        result
    }

    fn all<T>(items: &[T], evaluate: impl Fn(&T) -> Answer) -> Answer {
        !Answer::any(items, |item| !evaluate(item))
    }
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Answer {
        if holds { Answer::Yes } else { Answer::No }
    }
}

impl std::ops::Not for Answer {
    type Output = Answer;

    fn not(self) -> Answer {
        match self {
            Answer::No => Answer::Yes,
            Answer::Unknown => Answer::Unknown,
            Answer::Yes => Answer::No,
        }
    }
}

#[derive(Clone, Debug)]
pub enum TypePredicate {
    Any,
    /// A condition that cannot be evaluated, such as one written in C++.
    Unknown,
    AnyOf(Shared<[TypePredicate]>),
    AllOf(Shared<[TypePredicate]>),
    Not(Shared<TypePredicate>),
    /// Exactly this type, which the custom form may therefore omit.
    Is(Type),
    Integer,
    SignlessInteger,
    Float,
    Function,
    Vector,
    Tensor,
    MemRef,
    /// A shaped type whose element type satisfies the predicate.
    ShapedOf(Shared<TypePredicate>),
    /// A type that satisfies the predicate, or a vector or tensor of such a type.
    Like(Shared<TypePredicate>),
    /// A ranked shaped type with a rank in this range.
    Rank(RangeInclusive<usize>),
    StaticShape,
    /// A vector with a scalable dimension.
    Scalable,
    /// The dialect type with this name, such as `emitc.ptr`, with any parameters.
    Dialect(Cow<'static, str>),
    /// A rule that the other variants cannot express.
    Native(fn(&Type) -> bool),
}

impl TypePredicate {
    pub const RANKED: TypePredicate = TypePredicate::Rank(0..=usize::MAX);
    pub const SIGNLESS_OR_INDEX: TypePredicate =
        TypePredicate::AnyOf(crate::shared!([TypePredicate::SignlessInteger, TypePredicate::Is(Type::Index)]));
    pub const SIGNLESS_OR_FLOAT: TypePredicate =
        TypePredicate::AnyOf(crate::shared!([TypePredicate::SignlessInteger, TypePredicate::Float]));

    pub fn evaluate(&self, ty: &Type) -> Answer {
        Answer::from(match self {
            Self::Any => true,
            Self::Unknown => return Answer::Unknown,
            Self::AnyOf(predicates) => return Answer::any(predicates, |predicate| predicate.evaluate(ty)),
            Self::AllOf(predicates) => return Answer::all(predicates, |predicate| predicate.evaluate(ty)),
            Self::Not(predicate) => return !predicate.evaluate(ty),
            _ if ty.is_opaque() => return Answer::Unknown,
            Self::Is(expected) if ty.differs(expected) => false,
            Self::Is(expected) => return if ty == expected { Answer::Yes } else { Answer::Unknown },
            Self::Integer => ty.is_int(),
            Self::SignlessInteger => ty.is_signless(),
            Self::Float => ty.is_float(),
            Self::Function => matches!(ty, Type::Function(_)),
            Self::Vector => matches!(ty, Type::Vector(_)),
            Self::Tensor => matches!(ty, Type::Tensor(_)),
            Self::MemRef => matches!(ty, Type::MemRef(_)),
            Self::ShapedOf(element) => return ty.as_shaped().map_or(Answer::No, |it| element.evaluate(&it.element)),
            Self::Like(scalar) => {
                return scalar.evaluate(if matches!(ty, Type::Vector(_) | Type::Tensor(_)) {
                    ty.element()
                } else {
                    ty
                });
            }
            Self::Rank(ranks) => ty.as_shaped().is_some_and(|shaped| shaped.ranked && ranks.contains(&shaped.rank())),
            Self::StaticShape => ty.as_shaped().is_some_and(|shaped| shaped.is_static()),
            Self::Scalable => ty.as_shaped().is_some_and(|shaped| shaped.scalable != 0),
            Self::Dialect(name) => get_dialect_type_name(ty) == Some(name),
            Self::Native(accepts) => accepts(ty),
        })
    }
}

fn get_dialect_type_name(ty: &Type) -> Option<&str> {
    Some(match ty {
        Type::Array(_) => "emitc.array",
        Type::Ptr(_) => "emitc.ptr",
        Type::LValue(_) => "emitc.lvalue",
        Type::COpaque(_) => "emitc.opaque",
        Type::Dialect(value) => &value.get_definition().name[1..],
        _ => return None,
    })
}

#[derive(Clone, Debug)]
pub enum AttrPredicate {
    Any,
    /// A condition that cannot be evaluated, such as one written in C++.
    Unknown,
    AnyOf(Shared<[AttrPredicate]>),
    AllOf(Shared<[AttrPredicate]>),
    Not(Shared<AttrPredicate>),
    Unit,
    Bool,
    String,
    FlatSymbolRef,
    Dictionary,
    AffineMap,
    IntegerSet,
    /// An integer of this type with a value in this range.
    Integer(Type, RangeInclusive<i64>),
    PowerOfTwo,
    /// A type attribute whose type satisfies the predicate.
    Type(TypePredicate),
    /// An attribute that has a type, which satisfies the predicate.
    Typed(TypePredicate),
    /// `dense<…>`.
    DenseElements,
    /// `array<iN: …>` with this N.
    DenseArray(u8),
    /// `[1, 2]` with literals of this type.
    IntegerArray(Type),
    ArrayOf(Shared<AttrPredicate>),
    /// The dialect attribute with this name, such as `emitc.opaque`, with any parameters.
    Dialect(Cow<'static, str>),
}

impl AttrPredicate {
    /// Holds for no built-in attribute.
    pub const NONE: AttrPredicate = AttrPredicate::Not(crate::shared!(AttrPredicate::Any));

    /// Any integer of type `ty`.
    pub const fn integer(ty: Type) -> AttrPredicate {
        AttrPredicate::Integer(ty, i64::MIN..=i64::MAX)
    }

    pub fn evaluate(&self, attr: &Attr) -> Answer {
        Answer::from(match self {
            Self::Any => true,
            Self::Unknown => return Answer::Unknown,
            Self::AnyOf(predicates) => return Answer::any(predicates, |predicate| predicate.evaluate(attr)),
            Self::AllOf(predicates) => return Answer::all(predicates, |predicate| predicate.evaluate(attr)),
            Self::Not(predicate) => return !predicate.evaluate(attr),
            _ if attr.is_opaque() => return Answer::Unknown,
            Self::Unit => matches!(attr, Attr::Unit),
            Self::Bool => matches!(attr, Attr::Bool(_)),
            Self::String => {
                matches!(attr, Attr::String(_)) || matches!(attr, Attr::Literal(it) if it.text.starts_with('"'))
            }
            Self::FlatSymbolRef => matches!(attr, Attr::Symbol(_)),
            Self::Dictionary => matches!(attr, Attr::Dict(_)),
            Self::AffineMap => matches!(attr, Attr::Map(_)),
            Self::IntegerSet => matches!(attr, Attr::Set(_)),
            Self::Integer(expected, range) => {
                matches!(attr, Attr::Int(value, ty) if ty == expected && range.contains(value))
            }
            Self::PowerOfTwo => matches!(attr, Attr::Int(value @ 1.., _) if value.count_ones() == 1),
            Self::Type(predicate) => {
                return if let Attr::Type(ty) = attr { predicate.evaluate(ty) } else { Answer::No };
            }
            Self::Typed(predicate) => return attr.ty().map_or(Answer::No, |ty| predicate.evaluate(&ty)),
            Self::DenseElements => matches!(attr, Attr::Dense(_)),
            Self::DenseArray(expected) => matches!(attr, Attr::Ints(width, _) if width == expected),
            Self::IntegerArray(expected) => attr
                .as_array()
                .is_some_and(|items| items.iter().all(|item| matches!(item, Attr::Int(_, ty) if ty == expected))),
            Self::ArrayOf(predicate) => {
                return attr.as_array().map_or(Answer::No, |items| Answer::all(items, |item| predicate.evaluate(item)));
            }
            Self::Dialect(name) if let Attr::Dialect(value) = attr => value.get_definition().name[1..] == **name,
            Self::Dialect(name) => matches!(attr, Attr::COpaque(_)) && name == "emitc.opaque",
        })
    }
}
