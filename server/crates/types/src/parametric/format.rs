//! Resolves the `assemblyFormat` of a type or attribute against its parameters.

use std::fmt;

use super::{Parameter, ParameterError, ParameterKind, ParameterParser, ParametricDefinition};
use crate::Name;
use crate::format_syntax::{FormatError, FormatErrorCause, Node, NodeKind, Spacing, parse_format};

/// The parser and printer of `custom<Name>($parameter)`. For a list parameter they handle one item.
#[derive(Clone, Copy)]
pub struct CustomDirective {
    pub name: &'static str,
    pub parse: fn(&mut dyn ParameterParser) -> Result<Parameter, ParameterError>,
    pub print: fn(&Parameter, &mut fmt::Formatter<'_>) -> fmt::Result,
}

/// A use of the parameter at `index`.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub index: usize,
    pub directive: Option<CustomDirective>,
}

pub(super) struct Element {
    pub kind: ElementKind,
    pub has_leading_space: bool,
}

pub(super) enum ElementKind {
    Literal(Name),
    /// Printed, and ignored by the parser.
    Whitespace(&'static str),
    Variable(Variable),
    /// `params`: every parameter, separated by commas.
    Params(Vec<Variable>),
    /// `struct(…)`: `name = value` pairs in any order.
    Struct(Vec<Variable>),
    Optional(OptionalGroup),
}

pub(super) struct OptionalGroup {
    pub then_elements: Vec<Element>,
    pub else_elements: Vec<Element>,
    /// The branch that contains the anchor is printed if one of these parameters is present.
    pub anchor: Vec<Variable>,
    pub is_anchor_in_else: bool,
}

impl Element {
    fn get_variables(&self) -> &[Variable] {
        match &self.kind {
            ElementKind::Variable(variable) => std::slice::from_ref(variable),
            ElementKind::Params(variables) | ElementKind::Struct(variables) => variables,
            _ => &[],
        }
    }
}

pub(super) fn compile_format(
    text: &str,
    definition: &ParametricDefinition,
    directives: &[CustomDirective],
) -> Result<Vec<Element>, FormatError> {
    let is_bound = vec![false; definition.parameters.len()];
    let mut compiler = Compiler { definition, directives, is_bound, spacing: Spacing::default() };
    let elements = compiler.compile_elements(&parse_format(text)?)?;
    let Some(index) = compiler.is_bound.iter().position(|is_bound| !is_bound) else { return Ok(elements) };
    let message = format!("missing parameter '{}'", definition.parameters[index].name);
    Err(FormatError { offset: text.len(), cause: FormatErrorCause::Invalid(message) })
}

struct Compiler<'a> {
    definition: &'a ParametricDefinition,
    directives: &'a [CustomDirective],
    is_bound: Vec<bool>,
    spacing: Spacing,
}

impl Compiler<'_> {
    fn compile_elements(&mut self, nodes: &[Node<'_>]) -> Result<Vec<Element>, FormatError> {
        nodes.iter().map(|node| self.compile_element(node)).collect()
    }

    fn compile_element(&mut self, node: &Node<'_>) -> Result<Element, FormatError> {
        let has_leading_space = !matches!(node.kind, NodeKind::Optional { .. }) && self.spacing.advance(&node.kind);
        let kind = match &node.kind {
            NodeKind::NoSpace => ElementKind::Whitespace(""),
            NodeKind::Space | NodeKind::Newline => ElementKind::Whitespace(" "),
            NodeKind::Punctuation(text) | NodeKind::Keyword(text) => ElementKind::Literal((*text).into()),
            NodeKind::Directive("params", _) => ElementKind::Params(self.bind_all(node)?),
            NodeKind::Directive("struct", arguments) => ElementKind::Struct(match &arguments[..] {
                [Node { kind: NodeKind::Directive("params", _), .. }] => self.bind_all(node)?,
                _ => arguments.iter().map(|argument| self.compile_variable(argument)).collect::<Result<_, _>>()?,
            }),
            NodeKind::Optional { then_nodes, else_nodes } => {
                ElementKind::Optional(self.compile_optional(node, then_nodes, else_nodes)?)
            }
            _ => ElementKind::Variable(self.compile_variable(node)?),
        };
        Ok(Element { kind, has_leading_space })
    }

    fn compile_variable(&mut self, node: &Node<'_>) -> Result<Variable, FormatError> {
        match &node.kind {
            NodeKind::Variable(name) => match self.definition.find_parameter(name) {
                Some(index) => self.bind(node, index),
                None => Err(node.create_error(format!("'{}' has no parameter '{name}'", self.definition.name))),
            },
            NodeKind::Directive("qualified", arguments) if let [argument] = &arguments[..] => {
                self.compile_variable(argument)
            }
            NodeKind::Custom(name, arguments) if let [argument] = &arguments[..] => {
                let Some(&directive) = self.directives.iter().find(|directive| directive.name == *name) else {
                    let cause = FormatErrorCause::UnknownCustomDirective((*name).into());
                    return Err(FormatError { offset: node.offset, cause });
                };
                Ok(Variable { directive: Some(directive), ..self.compile_variable(argument)? })
            }
            _ => Err(node.create_error("expected a parameter, or a directive with one parameter as its argument")),
        }
    }

    fn compile_optional(
        &mut self,
        group: &Node<'_>,
        then_nodes: &[Node<'_>],
        else_nodes: &[Node<'_>],
    ) -> Result<OptionalGroup, FormatError> {
        let (then_elements, else_elements) = (self.compile_elements(then_nodes)?, self.compile_elements(else_nodes)?);
        let mut compiled = then_nodes.iter().chain(else_nodes).zip(then_elements.iter().chain(&else_elements));
        let anchor = compiled.find(|(node, _)| node.is_anchor).map_or(&[][..], |(_, it)| it.get_variables()).to_vec();
        if anchor.is_empty() {
            return Err(group.create_error("the anchor of an optional group must contain a parameter"));
        }
        for variable in then_elements.iter().chain(&else_elements).flat_map(Element::get_variables) {
            let parameter = &self.definition.parameters[variable.index];
            if parameter.default.is_none() && !matches!(parameter.kind, ParameterKind::List(_)) {
                return Err(group.create_error(format!("required parameter '{}' in an optional group", parameter.name)));
            }
        }
        let is_anchor_in_else = else_nodes.iter().any(|node| node.is_anchor);
        Ok(OptionalGroup { then_elements, else_elements, anchor, is_anchor_in_else })
    }

    fn bind(&mut self, node: &Node<'_>, index: usize) -> Result<Variable, FormatError> {
        if std::mem::replace(&mut self.is_bound[index], true) {
            return Err(node.create_error(format!("duplicate parameter '{}'", self.definition.parameters[index].name)));
        }
        Ok(Variable { index, directive: None })
    }

    fn bind_all(&mut self, node: &Node<'_>) -> Result<Vec<Variable>, FormatError> {
        (0..self.is_bound.len()).map(|index| self.bind(node, index)).collect()
    }
}
