//! What types and attributes an op takes. Each summary is the wording of MLIR's message, which tests match on.

mod predicates;
mod shared;

use std::borrow::Cow;

pub use self::predicates::{Answer, AttrPredicate, TypePredicate};
pub use self::shared::{Keywords, Shared};
use crate::parametric::{DefinitionRef, StaticDefinition};
use crate::{Attr, Type, TypeError, shared};

pub struct TypeConstraint {
    pub summary: Cow<'static, str>,
    pub predicate: TypePredicate,
    /// A type name that the custom form may leave out, writing `<i32>` for `!emitc.lvalue<i32>`.
    pub implied_name: Option<Cow<'static, str>>,
    /// Finds the invalid part of a rejected type.
    pub explain: Option<fn(&Type) -> Option<TypeError>>,
}

impl TypeConstraint {
    pub const fn new(summary: &'static str, predicate: TypePredicate) -> TypeConstraint {
        TypeConstraint { summary: Cow::Borrowed(summary), predicate, implied_name: None, explain: None }
    }

    /// A type with an opaque part is never rejected.
    pub fn check(&self, ty: &Type) -> Answer {
        match self.predicate.evaluate(ty) {
            Answer::No if !ty.is_known() => Answer::Unknown,
            answer => answer,
        }
    }

    /// The only type that satisfies the constraint, which the custom form may therefore omit.
    pub fn get_buildable_type(&self) -> Option<&Type> {
        if let TypePredicate::Is(ty) = &self.predicate { Some(ty) } else { None }
    }
}

pub const ANY: &TypeConstraint = &TypeConstraint::new("any type", TypePredicate::Any);
pub const INDEX: &TypeConstraint = &TypeConstraint::new("index", TypePredicate::Is(Type::Index));
pub const I1: &TypeConstraint = &TypeConstraint::new("1-bit signless integer", TypePredicate::Is(Type::I1));

/// How the custom form writes an attribute.
#[derive(Clone)]
pub enum AttrForm {
    /// As in a dictionary.
    Plain,
    /// `unit`, or nothing where the literals of an optional group imply it.
    Unit,
    /// A number without its type, which is this one.
    Number(Type),
    /// A string.
    Text,
    /// A string, written as `@name`.
    SymbolName,
    /// An `array<iN: …>` with this N, written as `[1, 2]`.
    Ints(u8),
    /// An integer of this width, written as the word at that position.
    Enum(u32, Keywords),
    /// `#dialect<name word>`, written as `word`.
    DialectEnum { definition: DefinitionRef, words: Keywords },
    /// `#dialect.name<word, word>`, written as `<word, word>`.
    Flags { definition: DefinitionRef, words: Keywords },
}

/// Constructors for constants.
impl AttrForm {
    pub const fn integer_enum(width: u32, words: &'static [&'static str]) -> AttrForm {
        AttrForm::Enum(width, Keywords::Static(words))
    }

    pub const fn dialect_enum(definition: &'static StaticDefinition, words: &'static [&'static str]) -> AttrForm {
        AttrForm::DialectEnum { definition: DefinitionRef::Static(definition), words: Keywords::Static(words) }
    }

    pub const fn flags(definition: &'static StaticDefinition, words: &'static [&'static str]) -> AttrForm {
        AttrForm::Flags { definition: DefinitionRef::Static(definition), words: Keywords::Static(words) }
    }
}

pub struct AttrConstraint {
    pub summary: Cow<'static, str>,
    /// The keywords of `form` are accepted too.
    pub predicate: AttrPredicate,
    pub form: AttrForm,
}

impl AttrConstraint {
    pub const fn new(summary: &'static str, predicate: AttrPredicate) -> AttrConstraint {
        AttrConstraint::with_form(summary, predicate, AttrForm::Plain)
    }

    pub const fn with_form(summary: &'static str, predicate: AttrPredicate, form: AttrForm) -> AttrConstraint {
        AttrConstraint { summary: Cow::Borrowed(summary), predicate, form }
    }

    /// An enumeration or flags, which `form` describes in full.
    pub const fn keywords(summary: &'static str, form: AttrForm) -> AttrConstraint {
        AttrConstraint::with_form(summary, AttrPredicate::NONE, form)
    }

    /// An opaque attribute is never rejected.
    pub fn check(&self, value: &Attr) -> Answer {
        match self.predicate.evaluate(value) {
            Answer::Yes => Answer::Yes,
            _ if self.keyword(value).is_some() => Answer::Yes,
            _ if value.is_opaque() => Answer::Unknown,
            answer => answer,
        }
    }

    pub fn knows_opaque(&self, value: &Attr) -> bool {
        self.keyword(value).is_some()
    }

    /// The keyword that `value` stands for. Of several flags, it is the first that is not `none`.
    pub fn keyword<'a>(&'a self, value: &'a Attr) -> Option<&'a str> {
        match (&self.form, value) {
            (AttrForm::Enum(width, words), Attr::Int(position, ty)) if *ty == Type::int(*width) => {
                words.get(usize::try_from(*position).ok()?)
            }
            (AttrForm::DialectEnum { definition, .. } | AttrForm::Flags { definition, .. }, _) => {
                value.as_instance_of(definition)?.get_keywords().min_by_key(|&keyword| keyword == "none")
            }
            _ => None,
        }
    }

    pub fn for_keyword(&self, word: &str) -> Option<Attr> {
        match &self.form {
            AttrForm::Enum(width, words) => {
                Some(Attr::Int(words.iter().position(|known| known == word)? as i64, Type::int(*width)))
            }
            AttrForm::DialectEnum { definition, words } => {
                words.contains(word).then(|| Attr::from_keyword(definition, word))
            }
            AttrForm::Flags { definition, .. } => Some(Attr::from_keyword(definition, word)),
            _ => None,
        }
    }
}

type Constraint = &'static AttrConstraint;

pub const ANY_ATTR: Constraint = &AttrConstraint::new("any attribute", AttrPredicate::Any);
pub const UNIT: Constraint = &AttrConstraint::with_form("unit attribute", AttrPredicate::Unit, AttrForm::Unit);
pub const BOOL: Constraint = &AttrConstraint::new("bool attribute", AttrPredicate::Bool);
pub const STRING: Constraint = &AttrConstraint::with_form("string attribute", AttrPredicate::String, AttrForm::Text);
pub const SYMBOL_NAME: Constraint =
    &AttrConstraint::with_form("string attribute", AttrPredicate::String, AttrForm::SymbolName);
pub const SYMBOL_REF: Constraint =
    &AttrConstraint::new("flat symbol reference attribute", AttrPredicate::FlatSymbolRef);
pub const TYPE_ATTR: Constraint = &AttrConstraint::new("any type attribute", AttrPredicate::Type(TypePredicate::Any));
pub const ARRAY: Constraint =
    &AttrConstraint::new("array attribute", AttrPredicate::ArrayOf(shared!(AttrPredicate::Any)));
pub const STRING_ARRAY: Constraint =
    &AttrConstraint::new("string array attribute", AttrPredicate::ArrayOf(shared!(AttrPredicate::String)));
pub const AFFINE_MAP: Constraint = &AttrConstraint::new("AffineMap attribute", AttrPredicate::AffineMap);
pub const I32_ARRAY: Constraint =
    &AttrConstraint::with_form("i32 dense array attribute", AttrPredicate::DenseArray(32), AttrForm::Ints(32));
pub const I64_ARRAY: Constraint =
    &AttrConstraint::with_form("i64 dense array attribute", AttrPredicate::DenseArray(64), AttrForm::Ints(64));
pub const INDEX_ATTR: Constraint =
    &AttrConstraint::with_form("index attribute", AttrPredicate::integer(Type::Index), AttrForm::Number(Type::Index));
