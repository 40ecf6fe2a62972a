//! The attributes of the `dlti` dialect that specify a data layout.

use std::fmt;
use std::sync::LazyLock;

use mlir_lens_ir::Attr;
use mlir_lens_ir::parametric::{
    CustomDirective, Parameter, ParameterDefinition, ParameterError, ParameterKind, ParameterParser,
    ParametricDefinition, ParametricValue, StaticDefinition,
};

pub static SPEC: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#dlti.dl_spec", "The data layout of a module, as a list of entries.")
        .parameter(ParameterDefinition::new("entries", ParameterKind::list_of(ParameterKind::Attribute)))
        .directive(CustomDirective { name: "Entry", parse: parse_entry, print: print_entry })
        .build_lenient("`<` custom<Entry>($entries) `>`")
});

pub static ENTRY: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#dlti.dl_entry", "A data layout property. Its key is a type or a string.")
        .parameter(ParameterDefinition::new("key", ParameterKind::Attribute))
        .parameter(ParameterDefinition::new("value", ParameterKind::Attribute))
        .build_lenient("`<` params `>`")
});

pub static FUNCTION_POINTER_ALIGNMENT: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#dlti.function_pointer_alignment", "The alignment of function pointers, in bits.")
        .parameter(ParameterDefinition::new("alignment", ParameterKind::Integer(0..=i64::MAX)))
        .parameter(ParameterDefinition::new("function_dependent", ParameterKind::Bool))
        .build_lenient("`<` $alignment `,` struct($function_dependent) `>`")
});

/// The key and value of a `#dlti.dl_entry`.
pub fn get_key_and_value(entry: &Parameter) -> Option<(&Attr, &Attr)> {
    let entry = entry.as_attribute()?.as_instance_of(&ENTRY)?;
    entry.get_parameter("key").as_attribute().zip(entry.get_parameter("value").as_attribute())
}

/// Parses an entry attribute, or its short form `key = value`.
fn parse_entry(parser: &mut dyn ParameterParser) -> Result<Parameter, ParameterError> {
    let first = Parameter::Attribute(parser.parse_attribute()?);
    if !parser.eat_literal("=") {
        return Ok(first);
    }
    let value = Parameter::Attribute(parser.parse_attribute()?);
    Ok(Parameter::Attribute(ParametricValue::new(&ENTRY, vec![first, value]).into()))
}

fn print_entry(entry: &Parameter, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match get_key_and_value(entry) {
        Some((key, value)) => write!(f, "{key} = {value}"),
        None => write!(f, "{entry}"),
    }
}
