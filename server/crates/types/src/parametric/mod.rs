//! Dialect types and attributes as a definition and its parameters.

mod definition;
mod enums;
mod format;
mod parse;
mod print;
mod template;

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use definition::{
    DefinitionBuilder, DefinitionRef, ParameterDefinition, ParameterKind, ParametricDefinition, StaticDefinition,
};
pub use enums::{define_bare_keyword, define_flags, define_keyword};
pub use format::CustomDirective;
pub use parse::{ParameterError, ParameterParser};

use crate::{Attr, Name, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// An optional parameter that is omitted.
    Absent,
    Bool(bool),
    Integer(i64),
    String(Name),
    Keyword(Name),
    Type(Type),
    Attribute(Attr),
    List(Vec<Parameter>),
}

impl Parameter {
    pub fn as_integer(&self) -> Option<i64> {
        if let Parameter::Integer(value) = self { Some(*value) } else { None }
    }

    pub fn as_keyword(&self) -> Option<&str> {
        if let Parameter::Keyword(keyword) = self { Some(keyword) } else { None }
    }

    pub fn as_type(&self) -> Option<&Type> {
        if let Parameter::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn as_attribute(&self) -> Option<&Attr> {
        if let Parameter::Attribute(attr) = self { Some(attr) } else { None }
    }

    /// The items of a list; empty for any other parameter.
    pub fn get_items(&self) -> &[Parameter] {
        if let Parameter::List(items) = self { items } else { &[] }
    }

    fn differs(&self, other: &Parameter) -> bool {
        match (self, other) {
            (Parameter::Type(left), Parameter::Type(right)) => left.differs(right),
            (Parameter::Attribute(left), Parameter::Attribute(right)) => left.differs(right),
            (Parameter::List(left), Parameter::List(right)) => lists_differ(left, right),
            _ => self != other,
        }
    }
}

fn lists_differ(left: &[Parameter], right: &[Parameter]) -> bool {
    left.len() != right.len() || left.iter().zip(right).any(|(left, right)| left.differs(right))
}

/// An instance of a [`ParametricDefinition`]. Equality ignores the source text.
pub struct ParametricValue {
    definition: Arc<ParametricDefinition>,
    parameters: Vec<Parameter>,
    /// Printed instead of the format's output, so that a rewrite keeps the user's spelling.
    source_text: Option<Name>,
}

impl ParametricValue {
    /// `parameters` has one entry for each parameter of `definition`, in order.
    pub fn new(definition: &Arc<ParametricDefinition>, parameters: Vec<Parameter>) -> ParametricValue {
        debug_assert_eq!(parameters.len(), definition.parameters.len(), "parameter count of {}", definition.name);
        ParametricValue { definition: definition.clone(), parameters, source_text: None }
    }

    pub fn with_source_text(self, text: &str) -> ParametricValue {
        ParametricValue { source_text: Some(text.into()), ..self }
    }

    pub fn get_definition(&self) -> &Arc<ParametricDefinition> {
        &self.definition
    }

    pub fn get_parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The parameter `name`; [`Parameter::Absent`] if the definition has none of that name.
    pub fn get_parameter(&self, name: &str) -> &Parameter {
        self.definition.find_parameter(name).map_or(&Parameter::Absent, |index| &self.parameters[index])
    }

    #[inline]
    pub fn is_instance_of(&self, definition: &ParametricDefinition) -> bool {
        std::ptr::eq(&*self.definition, definition) || self.definition.name == definition.name
    }

    /// Whether the two are certainly different; see [`Type::differs`].
    pub(crate) fn differs(&self, other: &ParametricValue) -> bool {
        let mut pairs = self.parameters.iter().zip(&other.parameters);
        match self.is_instance_of(&other.definition) {
            // A lenient attribute has spellings that its definition does not know to be equal: flags in another order,
            // a flag that stands for several, and a default that is written out.
            true if self.definition.is_lenient && !self.definition.is_type() => pairs.any(|(left, right)| {
                matches!((left, right), (Parameter::Keyword(_), Parameter::Keyword(_))) && left != right
            }),
            true => lists_differ(&self.parameters, &other.parameters),
            false => !self.definition.is_lenient && !other.definition.is_lenient,
        }
    }
}

impl PartialEq for ParametricValue {
    fn eq(&self, other: &ParametricValue) -> bool {
        self.is_instance_of(&other.definition) && self.parameters == other.parameters
    }
}

impl Eq for ParametricValue {}

impl Hash for ParametricValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.definition.name, &self.parameters).hash(state);
    }
}

impl Debug for ParametricValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(&self.definition.name).field(&self.parameters).finish()
    }
}

impl From<ParametricValue> for Type {
    fn from(value: ParametricValue) -> Type {
        Type::Dialect(Arc::new(value))
    }
}

impl From<ParametricValue> for Attr {
    fn from(value: ParametricValue) -> Attr {
        Attr::Dialect(Arc::new(value))
    }
}

impl Type {
    #[inline]
    pub fn as_instance_of(&self, definition: &ParametricDefinition) -> Option<&ParametricValue> {
        let Type::Dialect(value) = self else { return None };
        value.is_instance_of(definition).then_some(value)
    }
}

impl Attr {
    #[inline]
    pub fn as_instance_of(&self, definition: &ParametricDefinition) -> Option<&ParametricValue> {
        let Attr::Dialect(value) = self else { return None };
        value.is_instance_of(definition).then_some(value)
    }
}
