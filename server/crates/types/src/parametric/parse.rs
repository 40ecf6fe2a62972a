//! Parses parameters by a definition's format. Tokens, types and attributes come from a [`ParameterParser`].

use std::ops::Range;
use std::sync::Arc;

use super::format::{Element, ElementKind, OptionalGroup, Variable};
use super::{Parameter, ParameterDefinition, ParameterKind, ParametricDefinition, ParametricValue};
use crate::{Attr, Name, Type};

#[derive(Debug)]
pub struct ParameterError {
    /// Byte offsets in the parsed text.
    pub range: Range<usize>,
    pub message: String,
}

type Parsed<T> = Result<T, ParameterError>;

/// The part of the IR parser that formats and custom directives use.
pub trait ParameterParser {
    /// The offset of the next token.
    fn get_position(&self) -> usize;
    /// The range from `start` to the end of the last token consumed, or the next token's if none was consumed.
    fn get_range_from(&self, start: usize) -> Range<usize>;
    /// Whether the remaining text starts with `prefix`.
    fn is_at(&self, prefix: &str) -> bool;
    /// The keyword that is next; empty if there is none.
    fn peek_keyword(&self) -> &str;
    /// Consumes `length` bytes and the whitespace after them.
    fn consume(&mut self, length: usize);
    fn parse_integer(&mut self) -> Parsed<i64>;
    fn parse_string(&mut self) -> Parsed<Name>;
    fn parse_type(&mut self) -> Parsed<Type>;
    fn parse_attribute(&mut self) -> Parsed<Attr>;
    /// Parses the text after the mnemonic of `definition`, within the limit on nesting.
    fn parse_nested(&mut self, definition: &Arc<ParametricDefinition>) -> Parsed<ParametricValue>;
}

impl dyn ParameterParser + '_ {
    pub fn create_error(&self, start: usize, message: impl Into<String>) -> ParameterError {
        ParameterError { range: self.get_range_from(start), message: message.into() }
    }

    pub fn eat_literal(&mut self, literal: &str) -> bool {
        // The `x` of a shape may touch the element type, as in `4xi32`.
        let is_keyword = literal != "x" && literal.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let is_next = if is_keyword { self.peek_keyword() == literal } else { self.is_at(literal) };
        if is_next {
            self.consume(literal.len());
        }
        is_next
    }

    pub fn expect_literal(&mut self, literal: &str) -> Parsed<()> {
        if self.eat_literal(literal) {
            return Ok(());
        }
        Err(self.create_error(self.get_position(), format!("expected '{literal}'")))
    }

    /// Parses one of `keywords`, or any keyword if there are none.
    pub fn parse_keyword(&mut self, keywords: &[Name]) -> Parsed<Name> {
        let keyword = Name::new(self.peek_keyword());
        if keyword.is_empty() || !(keywords.is_empty() || keywords.contains(&keyword)) {
            return Err(self.create_error(self.get_position(), "expected a keyword"));
        }
        self.consume(keyword.len());
        Ok(keyword)
    }
}

impl ParametricValue {
    /// Parses the text after the mnemonic of `definition`.
    pub fn parse(definition: &Arc<ParametricDefinition>, parser: &mut dyn ParameterParser) -> Parsed<ParametricValue> {
        let values = definition.parameters.iter().map(ParameterDefinition::get_omitted_value).collect();
        let mut state = FormatParser { definition, parser, values };
        state.parse_elements(&definition.format)?;
        Ok(ParametricValue::new(definition, state.values))
    }
}

impl ParameterDefinition {
    pub(super) fn get_omitted_value(&self) -> Parameter {
        match (&self.default, &self.kind) {
            (Some(default), _) => default.clone(),
            (None, ParameterKind::List(_)) => Parameter::List(vec![]),
            (None, _) => Parameter::Absent,
        }
    }
}

struct FormatParser<'a> {
    definition: &'a ParametricDefinition,
    parser: &'a mut dyn ParameterParser,
    values: Vec<Parameter>,
}

impl FormatParser<'_> {
    /// Runs `parse`, and returns `None` if it fails without consuming a token.
    fn parse_optional<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.parser.get_position();
        match parse(self) {
            Err(_) if self.parser.get_position() == start => Ok(None),
            result => result.map(Some),
        }
    }

    fn parse_elements(&mut self, elements: &[Element]) -> Parsed<()> {
        elements.iter().try_for_each(|element| self.parse_element(element))
    }

    fn parse_element(&mut self, element: &Element) -> Parsed<()> {
        match &element.kind {
            ElementKind::Literal(literal) => self.parser.expect_literal(literal),
            ElementKind::Whitespace(_) => Ok(()),
            ElementKind::Variable(variable) => self.parse_omittable(variable),
            ElementKind::Params(variables) => self.parse_params(variables),
            ElementKind::Struct(variables) => self.parse_struct(variables),
            ElementKind::Optional(OptionalGroup { then_elements, else_elements, anchor, .. }) => {
                let mut remaining = then_elements.iter().skip_while(|it| matches!(it.kind, ElementKind::Whitespace(_)));
                let start = self.parser.get_position();
                match remaining.next() {
                    Some(Element { kind: ElementKind::Literal(literal), .. }) => drop(self.parser.eat_literal(literal)),
                    Some(first) => drop(self.parse_optional(|state| state.parse_element(first))?),
                    None => {}
                }
                match self.parser.get_position() == start {
                    true => self.parse_elements(else_elements),
                    // In a branch that is present, the anchor is required.
                    false => remaining.try_for_each(|element| match &element.kind {
                        ElementKind::Variable(variable) if anchor.iter().any(|it| it.index == variable.index) => {
                            self.parse_variable(variable)
                        }
                        _ => self.parse_element(element),
                    }),
                }
            }
        }
    }

    fn is_required(&self, variable: &Variable) -> bool {
        self.definition.parameters[variable.index].default.is_none()
    }

    /// Parses `variable` if it is required or the next token starts it.
    fn parse_omittable(&mut self, variable: &Variable) -> Parsed<()> {
        match self.is_required(variable) {
            true => self.parse_variable(variable),
            false => self.parse_optional(|state| state.parse_variable(variable)).map(drop),
        }
    }

    fn parse_params(&mut self, variables: &[Variable]) -> Parsed<()> {
        let mut needs_comma = false;
        for (index, variable) in variables.iter().enumerate() {
            if needs_comma && !self.parser.is_at(",") && !variables[index..].iter().any(|it| self.is_required(it)) {
                break;
            }
            if needs_comma {
                self.parser.expect_literal(",")?;
            }
            let start = self.parser.get_position();
            self.parse_omittable(variable)?;
            needs_comma = self.parser.get_position() != start;
        }
        Ok(())
    }

    fn parse_struct(&mut self, variables: &[Variable]) -> Parsed<()> {
        let (definition, start) = (self.definition, self.parser.get_position());
        let get_name = |variable: &Variable| &definition.parameters[variable.index].name;
        let mut is_parsed = vec![false; variables.len()];
        let mut has_entry = !self.parser.peek_keyword().is_empty();
        while has_entry {
            let key_start = self.parser.get_position();
            let key = self.parser.parse_keyword(&[])?;
            let Some(index) = variables.iter().position(|variable| *get_name(variable) == key) else {
                // Another release may have more parameters.
                if definition.is_lenient {
                    self.parser.expect_literal("=")?;
                    self.parser.parse_attribute()?;
                    has_entry = self.parser.eat_literal(",");
                    continue;
                }
                let message = format!("'{}' has no parameter '{key}'", definition.name);
                return Err(self.parser.create_error(key_start, message));
            };
            if std::mem::replace(&mut is_parsed[index], true) {
                return Err(self.parser.create_error(key_start, format!("duplicate parameter '{key}'")));
            }
            self.parser.expect_literal("=")?;
            let has_brackets = definition.needs_brackets(variables, index);
            if has_brackets {
                self.parser.expect_literal("[")?;
            }
            self.parse_variable(&variables[index])?;
            if has_brackets {
                self.parser.expect_literal("]")?;
            }
            has_entry = self.parser.eat_literal(",");
        }
        let missing =
            variables.iter().zip(is_parsed).find(|(variable, is_parsed)| !is_parsed && self.is_required(variable));
        missing.map_or(Ok(()), |(variable, _)| {
            let message = format!("missing parameter '{}' of '{}'", get_name(variable), definition.name);
            Err(self.parser.create_error(start, message))
        })
    }

    fn parse_variable(&mut self, variable: &Variable) -> Parsed<()> {
        self.values[variable.index] = self.parse_value(variable, &self.definition.parameters[variable.index].kind)?;
        Ok(())
    }

    fn parse_list(&mut self, variable: &Variable, item_kind: &ParameterKind) -> Parsed<Parameter> {
        let mut items = Vec::from_iter(self.parse_optional(|state| state.parse_value(variable, item_kind))?);
        while !items.is_empty() && self.parser.eat_literal(",") {
            items.push(self.parse_value(variable, item_kind)?);
        }
        Ok(Parameter::List(items))
    }

    fn parse_value(&mut self, variable: &Variable, kind: &ParameterKind) -> Parsed<Parameter> {
        let (parameter, start) = (&self.definition.parameters[variable.index], self.parser.get_position());
        let result = match (kind, variable.directive) {
            (ParameterKind::List(item_kind), _) => return self.parse_list(variable, item_kind),
            (_, Some(directive)) => (directive.parse)(self.parser),
            // MLIR parses a boolean parameter as a one-bit integer.
            (ParameterKind::Bool, _) if self.parser.is_at("0") || self.parser.is_at("1") => {
                self.parser.parse_integer().map(|value| Parameter::Bool(value != 0))
            }
            (ParameterKind::Bool, _) => {
                let keywords = [Name::new_static("false"), Name::new_static("true")];
                self.parser.parse_keyword(&keywords).map(|keyword| Parameter::Bool(keyword == "true"))
            }
            (ParameterKind::Integer(_), _) => self.parser.parse_integer().map(Parameter::Integer),
            (ParameterKind::String, _) => self.parser.parse_string().map(Parameter::String),
            (ParameterKind::Keyword(keywords), _) => self.parser.parse_keyword(keywords).map(Parameter::Keyword),
            (ParameterKind::Type, _) => self.parser.parse_type().map(Parameter::Type),
            (ParameterKind::Attribute, _) => self.parser.parse_attribute().map(Parameter::Attribute),
        };
        let summary = match (result, kind, &parameter.constraint) {
            (Err(error), ..) if self.parser.get_position() != start => return Err(error),
            (Err(_), ..) => kind.get_summary(),
            (Ok(Parameter::Integer(value)), ParameterKind::Integer(range), _) if !range.contains(&value) => {
                kind.get_summary()
            }
            (Ok(value), _, Some((summary, predicate))) if !is_opaque_text(&value) && !predicate(&value) => {
                summary.to_string()
            }
            (Ok(value), ..) => return Ok(value),
        };
        let message = format!("expected {summary} for parameter '{}' of '{}'", parameter.name, self.definition.name);
        Err(self.parser.create_error(start, message))
    }
}

fn is_opaque_text(value: &Parameter) -> bool {
    matches!(value, Parameter::Type(Type::Unknown | Type::Opaque(_)) | Parameter::Attribute(Attr::Opaque(_)))
}

impl ParametricDefinition {
    /// Whether entry `index` of a `struct` is a list that needs brackets to end before the next entry.
    pub(super) fn needs_brackets(&self, variables: &[Variable], index: usize) -> bool {
        index + 1 < variables.len() && matches!(self.parameters[variables[index].index].kind, ParameterKind::List(_))
    }
}
