//! Prints parameters by a definition's format, with MLIR's spacing.

use std::fmt::{self, Display, Formatter, Write};

use super::format::{Element, ElementKind, Variable};
use super::{Parameter, ParametricValue};
use crate::attr::quoted;
use crate::comma_separated;

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Parameter::Absent => Ok(()),
            Parameter::Bool(value) => value.fmt(f),
            Parameter::Integer(value) => value.fmt(f),
            Parameter::String(text) => quoted(text).fmt(f),
            Parameter::Keyword(keyword) => f.write_str(keyword),
            Parameter::Type(ty) => ty.fmt(f),
            Parameter::Attribute(attr) => attr.nested().fmt(f),
            Parameter::List(items) => comma_separated(items).fmt(f),
        }
    }
}

impl Display for ParametricValue {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.source_text {
            return f.write_str(text);
        }
        let definition = &self.definition;
        if has_pretty_form(&definition.format) {
            f.write_str(&definition.name)?;
            return self.write_elements(&self.definition.format, f);
        }
        write!(f, "{}{}<{}", &definition.name[..1], definition.get_dialect_name(), definition.get_mnemonic())?;
        self.write_elements(&self.definition.format, f)?;
        f.write_char('>')
    }
}

/// Whether the output of `format` is always empty or in angle brackets, as `!dialect.mnemonic<…>` requires.
pub(super) fn has_pretty_form(format: &[Element]) -> bool {
    match format {
        [] => true,
        [Element { kind: ElementKind::Literal(open), .. }, .., Element { kind: ElementKind::Literal(close), .. }] => {
            open == "<" && close == ">"
        }
        [Element { kind: ElementKind::Optional(group), .. }] => {
            has_pretty_form(&group.then_elements) && has_pretty_form(&group.else_elements)
        }
        _ => false,
    }
}

impl ParametricValue {
    /// Displays the text after the mnemonic.
    pub fn display_body(&self) -> impl Display {
        fmt::from_fn(move |f| {
            match self.source_text.as_ref().and_then(|text| text.strip_prefix(&*self.definition.name)) {
                Some(body) => f.write_str(body),
                None => self.write_elements(&self.definition.format, f),
            }
        })
    }

    fn is_present(&self, variable: &Variable) -> bool {
        self.parameters[variable.index] != self.definition.parameters[variable.index].get_omitted_value()
    }

    fn write_elements(&self, elements: &[Element], f: &mut Formatter<'_>) -> fmt::Result {
        for element in elements {
            if matches!(&element.kind, ElementKind::Variable(it) if matches!(self.parameters[it.index], Parameter::Absent))
            {
                continue;
            }
            if element.has_leading_space {
                f.write_char(' ')?;
            }
            match &element.kind {
                ElementKind::Literal(text) => f.write_str(text)?,
                ElementKind::Whitespace(text) => f.write_str(text)?,
                ElementKind::Variable(variable) => self.write_variable(variable, f)?,
                ElementKind::Params(variables) => {
                    let printed = variables.iter().filter(|it| self.parameters[it.index] != Parameter::Absent);
                    comma_separated(printed.map(|it| fmt::from_fn(|f| self.write_variable(it, f)))).fmt(f)?;
                }
                ElementKind::Struct(variables) => self.write_struct(variables, f)?,
                ElementKind::Optional(group) => {
                    let is_then = group.anchor.iter().any(|it| self.is_present(it)) != group.is_anchor_in_else;
                    self.write_elements(if is_then { &group.then_elements } else { &group.else_elements }, f)?;
                }
            }
        }
        Ok(())
    }

    fn write_struct(&self, variables: &[Variable], f: &mut Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (index, variable) in variables.iter().enumerate() {
            let parameter = &self.definition.parameters[variable.index];
            if parameter.default.is_some() && !self.is_present(variable) {
                continue;
            }
            let (open, close) = if self.definition.needs_brackets(variables, index) { ("[", "]") } else { ("", "") };
            let value = fmt::from_fn(|f| self.write_variable(variable, f));
            write!(f, "{separator}{} = {open}{value}{close}", parameter.name)?;
            separator = ", ";
        }
        Ok(())
    }

    fn write_variable(&self, variable: &Variable, f: &mut Formatter<'_>) -> fmt::Result {
        let print = variable.directive.map_or(<Parameter as Display>::fmt as _, |directive| directive.print);
        let Parameter::List(items) = &self.parameters[variable.index] else {
            return print(&self.parameters[variable.index], f);
        };
        comma_separated(items.iter().map(|item| fmt::from_fn(move |f| print(item, f)))).fmt(f)
    }
}
