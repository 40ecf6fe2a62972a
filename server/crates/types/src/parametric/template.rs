//! The syntax of a definition with placeholders, for hover and completion.

use super::format::{ElementKind, Variable};
use super::print::has_pretty_form;
use super::{ParameterDefinition, ParametricDefinition};

impl ParametricDefinition {
    /// The text of an instance without optional groups, with `placeholder` in place of each required parameter.
    pub fn build_template(&self, placeholder: impl Fn(&ParameterDefinition) -> String) -> String {
        let join = |variables: &[Variable], is_named: bool| {
            let parameters = variables.iter().map(|variable| &self.parameters[variable.index]);
            let entries = parameters.filter(|parameter| parameter.default.is_none()).map(|parameter| match is_named {
                true => format!("{} = {}", parameter.name, placeholder(parameter)),
                false => placeholder(parameter),
            });
            entries.collect::<Vec<_>>().join(", ")
        };
        let mut body = String::new();
        for element in &self.format {
            let text = match &element.kind {
                ElementKind::Literal(text) => text.to_string(),
                ElementKind::Whitespace(text) => text.to_string(),
                ElementKind::Variable(variable) => join(std::slice::from_ref(variable), false),
                ElementKind::Params(variables) => join(variables, false),
                ElementKind::Struct(variables) => join(variables, true),
                ElementKind::Optional(_) => String::new(),
            };
            if element.has_leading_space && !text.is_empty() {
                body.push(' ');
            }
            body += &text;
        }
        match has_pretty_form(&self.format) {
            true => format!("{}{body}", self.name),
            false => format!("{}{}<{}{body}>", &self.name[..1], self.get_dialect_name(), self.get_mnemonic()),
        }
    }
}
