//! Enum and flag attributes. Their definitions accept any keyword, since each MLIR release adds some.

use std::fmt::Display;
use std::sync::Arc;

use super::{
    CustomDirective, DefinitionBuilder, Parameter, ParameterDefinition, ParameterError, ParameterKind, ParameterParser,
    ParametricDefinition, ParametricValue,
};
use crate::Attr;

const KEYWORD: ParameterKind = ParameterKind::Keyword(Vec::new());

fn start_definition(name: &str, doc: &str, kind: ParameterKind) -> DefinitionBuilder {
    ParametricDefinition::builder(name, doc).parameter(ParameterDefinition::new("value", kind))
}

/// Defines `#dialect.mnemonic<keyword>`.
pub fn define_keyword(name: &str, doc: &str) -> Arc<ParametricDefinition> {
    start_definition(name, doc, KEYWORD).build_lenient("`<` $value `>`")
}

/// Defines `#dialect.mnemonic<keyword, keyword>`.
pub fn define_flags(name: &str, doc: &str) -> Arc<ParametricDefinition> {
    start_definition(name, doc, ParameterKind::list_of(KEYWORD)).build_lenient("`<` $value `>`")
}

/// Defines `#dialect<mnemonic keyword>`. The parser also accepts angle brackets around the keyword.
pub fn define_bare_keyword(name: &str, doc: &str) -> Arc<ParametricDefinition> {
    let directive = CustomDirective { name: "Keyword", parse: parse_bare_keyword, print: Parameter::fmt };
    start_definition(name, doc, KEYWORD).directive(directive).build_lenient("custom<Keyword>($value)")
}

fn parse_bare_keyword(parser: &mut dyn ParameterParser) -> Result<Parameter, ParameterError> {
    let has_brackets = parser.eat_literal("<");
    let keyword = parser.parse_keyword(&[])?;
    if has_brackets {
        parser.expect_literal(">")?;
    }
    Ok(Parameter::Keyword(keyword))
}

impl ParametricValue {
    /// The keyword of an enum attribute, or the keywords of a flag attribute.
    pub fn get_keywords(&self) -> impl Iterator<Item = &str> {
        let items = if let [Parameter::List(items)] = &self.parameters[..] { items } else { &self.parameters };
        items.iter().filter_map(Parameter::as_keyword)
    }
}

impl Attr {
    /// An instance of the enum attribute `definition`. For a flag attribute, `text` may list several keywords with
    /// commas, and is printed with its own spacing.
    pub fn from_keyword(definition: &Arc<ParametricDefinition>, text: &str) -> Attr {
        if !matches!(definition.parameters[0].kind, ParameterKind::List(_)) {
            return ParametricValue::new(definition, vec![Parameter::Keyword(text.into())]).into();
        }
        let keywords = text.split(',').map(|keyword| Parameter::Keyword(keyword.trim().into())).collect();
        let value = ParametricValue::new(definition, vec![Parameter::List(keywords)]);
        if text.contains(',') { value.with_source_text(&format!("{}<{text}>", definition.name)) } else { value }.into()
    }

    /// The keyword of an instance of the enum attribute `definition`.
    pub fn get_keyword(&self, definition: &ParametricDefinition) -> Option<&str> {
        self.as_instance_of(definition)?.get_keywords().next()
    }
}
