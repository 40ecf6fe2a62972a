//! Definitions of dialect types and attributes. They are owned data, so they can be created at run time.

use std::ops::{Deref, RangeInclusive};
use std::sync::{Arc, LazyLock};

use super::Parameter;
use super::format::{CustomDirective, Element, compile_format};
use crate::format_syntax::{FormatError, FormatErrorCause};
use crate::{Name, comma_separated};

#[derive(Clone)]
pub enum ParameterKind {
    Bool,
    Integer(RangeInclusive<i64>),
    String,
    /// One of these keywords, or any keyword if the list is empty.
    Keyword(Vec<Name>),
    Type,
    Attribute,
    /// Zero or more items, separated by commas.
    List(Box<ParameterKind>),
}

impl ParameterKind {
    pub fn list_of(item: ParameterKind) -> ParameterKind {
        ParameterKind::List(Box::new(item))
    }

    /// A noun phrase for diagnostics and hover.
    pub fn get_summary(&self) -> String {
        match self {
            ParameterKind::Bool => "'true' or 'false'".into(),
            ParameterKind::Integer(range) => match (*range.start(), *range.end()) {
                (i64::MIN, i64::MAX) => "an integer".into(),
                (minimum, i64::MAX) => format!("an integer of at least {minimum}"),
                (minimum, maximum) => format!("an integer from {minimum} to {maximum}"),
            },
            ParameterKind::String => "a string".into(),
            ParameterKind::Keyword(keywords) if keywords.is_empty() => "a keyword".into(),
            ParameterKind::Keyword(keywords) => format!("one of [{}]", comma_separated(keywords)),
            ParameterKind::Type => "a type".into(),
            ParameterKind::Attribute => "an attribute".into(),
            ParameterKind::List(item) => format!("a list in which each item is {}", item.get_summary()),
        }
    }
}

type Predicate = Arc<dyn Fn(&Parameter) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct ParameterDefinition {
    pub name: Name,
    pub kind: ParameterKind,
    /// The value when the parameter is omitted. Without one, the parameter is required.
    pub default: Option<Parameter>,
    /// A summary, and the predicate that the value, or each item of a list, must satisfy.
    pub(super) constraint: Option<(Name, Predicate)>,
}

impl ParameterDefinition {
    pub fn new(name: &str, kind: ParameterKind) -> ParameterDefinition {
        ParameterDefinition { name: name.into(), kind, default: None, constraint: None }
    }

    pub fn with_default(self, default: Parameter) -> ParameterDefinition {
        ParameterDefinition { default: Some(default), ..self }
    }

    pub fn optional(name: &str, kind: ParameterKind) -> ParameterDefinition {
        ParameterDefinition::new(name, kind).with_default(Parameter::Absent)
    }

    /// `predicate` is not applied to a type or attribute that is opaque text, which may be anything.
    pub fn with_constraint(
        self,
        summary: &str,
        predicate: impl Fn(&Parameter) -> bool + Send + Sync + 'static,
    ) -> ParameterDefinition {
        ParameterDefinition { constraint: Some((summary.into(), Arc::new(predicate))), ..self }
    }
}

/// A built-in definition, which is compiled on first use.
pub type StaticDefinition = LazyLock<Arc<ParametricDefinition>>;

/// A reference to a definition that a constant can hold as well as data loaded at run time.
#[derive(Clone)]
pub enum DefinitionRef {
    Static(&'static StaticDefinition),
    Loaded(Arc<ParametricDefinition>),
}

impl Deref for DefinitionRef {
    type Target = Arc<ParametricDefinition>;

    fn deref(&self) -> &Arc<ParametricDefinition> {
        match self {
            DefinitionRef::Static(definition) => definition,
            DefinitionRef::Loaded(definition) => definition,
        }
    }
}

/// The definition of a dialect type or attribute.
pub struct ParametricDefinition {
    /// `!dialect.mnemonic` for a type, `#dialect.mnemonic` for an attribute.
    pub name: Name,
    pub doc: String,
    pub parameters: Vec<ParameterDefinition>,
    /// Whether the definition covers only part of the dialect's syntax and rules. Text that does not match it is
    /// then opaque instead of an error, and its instances may satisfy any constraint.
    pub is_lenient: bool,
    pub(super) format: Vec<Element>,
}

impl ParametricDefinition {
    pub fn builder(name: &str, doc: &str) -> DefinitionBuilder {
        let definition = ParametricDefinition {
            name: name.into(),
            doc: doc.into(),
            parameters: vec![],
            is_lenient: false,
            format: vec![],
        };
        DefinitionBuilder { definition, directives: vec![] }
    }

    pub fn is_type(&self) -> bool {
        self.name.starts_with('!')
    }

    pub fn get_dialect_name(&self) -> &str {
        self.name[1..].split_once('.').map_or("", |(dialect, _)| dialect)
    }

    pub fn get_mnemonic(&self) -> &str {
        self.name.split_once('.').map_or("", |(_, mnemonic)| mnemonic)
    }

    #[inline]
    pub fn has_name(&self, is_type: bool, dialect: &str, mnemonic: &str) -> bool {
        self.name.len() == dialect.len() + mnemonic.len() + 2
            && (self.is_type(), self.get_dialect_name(), self.get_mnemonic()) == (is_type, dialect, mnemonic)
    }

    pub(super) fn find_parameter(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }
}

pub struct DefinitionBuilder {
    definition: ParametricDefinition,
    directives: Vec<CustomDirective>,
}

impl DefinitionBuilder {
    pub fn parameter(mut self, parameter: ParameterDefinition) -> DefinitionBuilder {
        self.definition.parameters.push(parameter);
        self
    }

    /// Makes `directive` available to the format as `custom<Name>($parameter)`.
    pub fn directive(mut self, directive: CustomDirective) -> DefinitionBuilder {
        self.directives.push(directive);
        self
    }

    /// Compiles `format`, the `assemblyFormat` of the text after the mnemonic.
    pub fn build(mut self, format: &str) -> Result<Arc<ParametricDefinition>, FormatError> {
        let name = &self.definition.name;
        if !name.starts_with(['!', '#']) || self.definition.get_mnemonic().is_empty() {
            let message = format!("the name '{name}' is neither '!dialect.mnemonic' nor '#dialect.mnemonic'");
            return Err(FormatError { offset: 0, cause: FormatErrorCause::Invalid(message) });
        }
        self.definition.format = compile_format(format, &self.definition, &self.directives)?;
        Ok(Arc::new(self.definition))
    }

    /// Builds a lenient definition from a `format` in this program's source, and panics if that is malformed.
    #[track_caller]
    pub fn build_lenient(mut self, format: &str) -> Arc<ParametricDefinition> {
        self.definition.is_lenient = true;
        self.build(format).expect("a built-in format is well formed")
    }
}
