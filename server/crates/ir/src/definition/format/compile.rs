//! Resolves the variables and directives of a format string against an op's definition.

use super::{AssemblyFormat, Clause, Element, ElementKind, OptionalGroup, Selection, Slot, Variable};
use crate::definition::{Arity, AttrForm, SEGMENT_SIZES};
use crate::format_syntax::{FormatError, FormatErrorCause, Node, NodeKind, Spacing, parse_format};
use crate::{Name, OpDefinition, Release};

type Result<T> = std::result::Result<T, FormatError>;

pub(super) fn compile_format(source: &str, definition: &OpDefinition) -> Result<AssemblyFormat> {
    let mut compiler = Compiler {
        definition,
        format: AssemblyFormat::default(),
        spacing: Spacing::default(),
        bound_variables: vec![],
        group_depth: 0,
        unknown_directive: None,
    };
    compiler.format.elements = compiler.compile_sequence(&parse_format(source)?)?;
    if let Some(name) = compiler.find_unbound_variable() {
        let cause = FormatErrorCause::Invalid(format!("the format does not bind '${name}'"));
        return Err(FormatError { offset: source.len(), cause });
    }
    // The `operands` directive does not show where one group ends and the next begins.
    if !compiler.bound_variables.contains(&Variable::Operands(Slot::AllOperands)) {
        compiler.format.elided_attributes.push(Name::new_static(SEGMENT_SIZES));
    }
    compiler.unknown_directive.map_or(Ok(compiler.format), Err)
}

struct Compiler<'d> {
    definition: &'d OpDefinition,
    format: AssemblyFormat,
    spacing: Spacing,
    /// In source order.
    bound_variables: Vec<Variable>,
    /// The number of optional groups and `oilist` clauses around the current node.
    group_depth: usize,
    /// Reported last, so that it implies that the rest of the format is valid.
    unknown_directive: Option<FormatError>,
}

impl Compiler<'_> {
    fn compile_sequence(&mut self, nodes: &[Node<'_>]) -> Result<Vec<Element>> {
        let mut elements = Vec::with_capacity(nodes.len());
        for node in nodes {
            elements.extend(self.compile_node(node, false)?);
        }
        Ok(elements)
    }

    fn compile_node(&mut self, node: &Node<'_>, elides_unit: bool) -> Result<Option<Element>> {
        let kind = match &node.kind {
            NodeKind::NoSpace => None,
            NodeKind::Space => Some(ElementKind::Space),
            NodeKind::Newline => Some(ElementKind::Newline),
            NodeKind::Punctuation(text) => Some(ElementKind::Punctuation(text)),
            NodeKind::Keyword(text) => Some(ElementKind::Keyword((*text).into())),
            NodeKind::Optional { then_nodes, else_nodes } => Some(self.compile_group(node, then_nodes, else_nodes)?),
            NodeKind::Oilist(clauses) => {
                let clauses = clauses.iter().map(|nodes| self.compile_clause(node, nodes));
                Some(ElementKind::Oilist(clauses.collect::<Result<_>>()?))
            }
            NodeKind::Custom(name, arguments) => Some(self.compile_custom(node, name, arguments)?),
            NodeKind::Directive("functional-type", arguments) => {
                let [inputs, results] = get_arguments(node, arguments)?;
                let (inputs, results) = (self.resolve_slot(inputs)?, self.resolve_slot(results)?);
                self.bind_variable(node, Variable::Types(inputs))?;
                self.bind_variable(node, Variable::Types(results))?;
                Some(ElementKind::FunctionalType { inputs, results })
            }
            _ => Some(self.compile_variable(node, elides_unit)?),
        };
        let is_spaced =
            !matches!(kind, Some(ElementKind::Optional(_) | ElementKind::Oilist(_) | ElementKind::ElidedUnit(_)));
        let has_leading_space = is_spaced && self.spacing.advance(&node.kind);
        let Some(kind) = kind else { return Ok(None) };
        let element = Element { kind, has_leading_space };
        Ok(Some(match element.kind {
            // Outside a group, an optional attribute is a group by itself.
            ElementKind::Attribute { index, .. } if self.group_depth == 0 && !self.definition.attrs[index].required => {
                let (then_elements, anchor) = (vec![element], vec![Variable::Attribute(index)]);
                let group = OptionalGroup { then_elements, else_elements: vec![], anchor, is_anchor_in_else: false };
                Element { kind: ElementKind::Optional(Box::new(group)), has_leading_space: false }
            }
            _ => element,
        }))
    }

    fn compile_variable(&mut self, node: &Node<'_>, elides_unit: bool) -> Result<ElementKind> {
        let variable = self.resolve_variable(node)?;
        self.bind_variable(node, variable)?;
        let is_qualified = matches!(node.kind, NodeKind::Directive("qualified", _));
        Ok(match variable {
            Variable::Attribute(index)
                if elides_unit && matches!(self.definition.attrs[index].constraint.form, AttrForm::Unit) =>
            {
                ElementKind::ElidedUnit(index)
            }
            Variable::Attribute(index) => ElementKind::Attribute { index, is_qualified },
            Variable::Operands(slot) => ElementKind::Operands(slot),
            Variable::Types(slot) => ElementKind::Types { slot, is_qualified },
            Variable::Regions(selection) => {
                if let (Selection::One(index), 1..) = (selection, self.group_depth) {
                    self.format.optional_regions.push(index);
                }
                ElementKind::Regions(selection)
            }
            Variable::Successors(selection) => ElementKind::Successors(selection),
            Variable::AttrDict => ElementKind::AttrDict {
                has_keyword: matches!(node.kind, NodeKind::Directive("attr-dict-with-keyword", _)),
            },
            Variable::PropDict => ElementKind::PropDict,
        })
    }

    fn compile_group(
        &mut self,
        group: &Node<'_>,
        then_nodes: &[Node<'_>],
        else_nodes: &[Node<'_>],
    ) -> Result<ElementKind> {
        let first = then_nodes.iter().find(|node| !node.is_whitespace()).unwrap_or(group);
        let (mut branches, mut anchor) = ([vec![], vec![]], vec![]);
        self.group_depth += 1;
        for (elements, nodes) in branches.iter_mut().zip([then_nodes, else_nodes]) {
            for node in nodes {
                let bound_count = self.bound_variables.len();
                elements.extend(self.compile_node(node, node.is_anchor && node.offset != first.offset)?);
                if node.is_anchor {
                    anchor = self.get_optional_variables(bound_count);
                    if anchor.is_empty() {
                        return Err(node.create_error("an anchor must bind an optional or variadic variable"));
                    }
                }
            }
        }
        self.group_depth -= 1;
        let [then_elements, else_elements] = branches;
        use ElementKind::{FunctionalType, Newline, Oilist, Optional, Space, Types};
        let first_kind =
            then_elements.iter().map(|element| &element.kind).find(|kind| !matches!(kind, Space | Newline));
        if matches!(first_kind, None | Some(Types { .. } | FunctionalType { .. } | Optional(_) | Oilist(_))) {
            return Err(
                first.create_error("an optional group must start with a literal, a variable or a custom directive")
            );
        }
        let is_anchor_in_else = else_nodes.iter().any(|node| node.is_anchor);
        Ok(ElementKind::Optional(Box::new(OptionalGroup { then_elements, else_elements, anchor, is_anchor_in_else })))
    }

    fn compile_clause(&mut self, oilist: &Node<'_>, nodes: &[Node<'_>]) -> Result<Clause> {
        let first = nodes.first().unwrap_or(oilist);
        let (NodeKind::Keyword(literal) | NodeKind::Punctuation(literal)) = first.kind else {
            return Err(first.create_error("an 'oilist' clause must start with a literal"));
        };
        let (bound_count, mut elements) = (self.bound_variables.len(), vec![]);
        self.group_depth += 1;
        for node in nodes {
            elements.extend(self.compile_node(node, nodes.len() == 2)?);
        }
        self.group_depth -= 1;
        Ok(Clause { literal: literal.into(), elements, variables: self.get_optional_variables(bound_count) })
    }

    fn compile_custom(&mut self, node: &Node<'_>, name: &str, arguments: &[Node<'_>]) -> Result<ElementKind> {
        let (bound_count, mut delimiters) = (self.bound_variables.len(), Some(["[", "]"]));
        for argument in arguments {
            match &argument.kind {
                NodeKind::String(text) if text.ends_with("Paren") => delimiters = delimiters.and(Some(["(", ")"])),
                NodeKind::String(text) if *text == "{}" || text.ends_with("Square") => {}
                NodeKind::String(_) => delimiters = None,
                NodeKind::Directive("ref", inner) => {
                    let [inner] = get_arguments(argument, inner)?;
                    if !self.is_bound(self.resolve_variable(inner)?) {
                        return Err(inner.create_error("the argument of 'ref' must be bound by an earlier element"));
                    }
                }
                _ => self.bind_variable(argument, self.resolve_variable(argument)?)?,
            }
        }
        if let Some((_, directive)) = self.definition.format.directives.iter().find(|(known, _)| *known == name) {
            return Ok(ElementKind::Custom(*directive));
        }
        if let (
            "DynamicIndexList",
            Some(delimiters),
            &[Variable::Operands(Slot::Group(group)), Variable::Attribute(attribute)],
        ) = (name, delimiters, &self.bound_variables[bound_count..])
        {
            return Ok(ElementKind::DynamicIndexList { group, attribute, delimiters });
        }
        let cause = FormatErrorCause::UnknownCustomDirective(name.into());
        self.unknown_directive.get_or_insert(FormatError { offset: node.offset, cause });
        // The format is discarded, so this placeholder is only seen by the checks on the group around it.
        Ok(ElementKind::Keyword(name.into()))
    }

    fn resolve_variable(&self, node: &Node<'_>) -> Result<Variable> {
        let (name, arguments) = match &node.kind {
            NodeKind::Variable(name) => return self.resolve_name(node, name),
            NodeKind::Directive(name, arguments) => (*name, arguments),
            _ => return Err(node.create_error("expected a variable or a directive that binds one")),
        };
        Ok(match name {
            "attr-dict" | "attr-dict-with-keyword" => Variable::AttrDict,
            "prop-dict" => Variable::PropDict,
            "operands" => Variable::Operands(Slot::AllOperands),
            "regions" => Variable::Regions(Selection::From(0)),
            "successors" => Variable::Successors(Selection::From(0)),
            "type" => Variable::Types(self.resolve_slot(&get_arguments::<1>(node, arguments)?[0])?),
            "qualified" => match self.resolve_variable(&get_arguments::<1>(node, arguments)?[0])? {
                variable @ (Variable::Attribute(_) | Variable::Types(_)) => variable,
                _ => {
                    return Err(
                        node.create_error("the argument of 'qualified' must be an attribute or a 'type' directive")
                    );
                }
            },
            "results" => return Err(node.create_error("'results' is only valid in 'type' or 'functional-type'")),
            "ref" => return Err(node.create_error("'ref' is only valid as an argument of a custom directive")),
            "functional-type" => return Err(node.create_error("'functional-type' is not valid as an argument")),
            _ => return Err(node.create_error(format!("unknown directive '{name}'"))),
        })
    }

    fn resolve_name(&self, node: &Node<'_>, name: &str) -> Result<Variable> {
        let definition = self.definition;
        let select = |index, is_variadic| if is_variadic { Selection::From(index) } else { Selection::One(index) };
        if let Some(index) = definition.operands.iter().position(|operand| operand.name == name) {
            Ok(Variable::Operands(Slot::Group(index)))
        } else if let Some(index) = definition.attrs.iter().position(|attribute| attribute.name == name) {
            Ok(Variable::Attribute(index))
        } else if let Some(index) = definition.regions.iter().position(|region| region.name == name) {
            Ok(Variable::Regions(select(index, definition.regions[index].repeats)))
        } else if let Some(index) = definition.successors.iter().position(|successor| successor.name == name) {
            Ok(Variable::Successors(select(index, definition.successors[index].is_variadic)))
        } else if definition.results.iter().any(|result| result.name == name) {
            Err(node.create_error(format!("result '${name}' is only valid in 'type' or 'functional-type'")))
        } else {
            Err(node.create_error(format!("unknown variable '${name}'")))
        }
    }

    /// Resolves an argument of `type` or `functional-type`.
    fn resolve_slot(&self, node: &Node<'_>) -> Result<Slot> {
        match node.kind {
            NodeKind::Directive("operands", _) => Ok(Slot::AllOperands),
            NodeKind::Directive("results", _) => Ok(Slot::AllResults),
            NodeKind::Variable(name) => (self.definition.find_group(name).map(Slot::Group))
                .ok_or_else(|| node.create_error(format!("unknown operand or result '${name}'"))),
            _ => Err(node.create_error("expected an operand, a result, 'operands' or 'results'")),
        }
    }

    fn bind_variable(&mut self, node: &Node<'_>, variable: Variable) -> Result<()> {
        if self.is_bound(variable) {
            return Err(node.create_error("this element binds a variable that an earlier element binds"));
        }
        let is_allowed_in_group =
            self.is_optional(variable) || matches!(variable, Variable::Attribute(_) | Variable::Types(_));
        if self.group_depth > 0 && !is_allowed_in_group {
            return Err(node.create_error("a required element is not valid in an optional group or an 'oilist' clause"));
        }
        match variable {
            Variable::Attribute(index) => self.format.elided_attributes.push(self.definition.attrs[index].name.clone()),
            Variable::PropDict => self.format.has_prop_dict = true,
            _ => {}
        }
        self.bound_variables.push(variable);
        Ok(())
    }

    /// Whether an earlier element binds all or part of `variable`.
    fn is_bound(&self, variable: Variable) -> bool {
        let contains = |outer: Variable, inner: Variable| match (outer, inner) {
            (Variable::Operands(Slot::AllOperands), Variable::Operands(_))
            | (Variable::Regions(Selection::From(0)), Variable::Regions(_))
            | (Variable::Successors(Selection::From(0)), Variable::Successors(_)) => true,
            (Variable::Types(all @ (Slot::AllOperands | Slot::AllResults)), Variable::Types(Slot::Group(group))) => {
                (all == Slot::AllOperands) == (group < self.definition.operands.len())
            }
            _ => outer == inner,
        };
        self.bound_variables.iter().any(|&bound| contains(bound, variable) || contains(variable, bound))
    }

    /// Whether `variable` can be absent or empty.
    fn is_optional(&self, variable: Variable) -> bool {
        match variable {
            Variable::Operands(Slot::Group(group)) | Variable::Types(Slot::Group(group)) => {
                self.definition.group(group).arity != Arity::One
            }
            Variable::Attribute(index) => {
                let attribute = &self.definition.attrs[index];
                !attribute.required || attribute.clause_since > Release::OLDEST
            }
            Variable::Successors(Selection::One(_)) | Variable::AttrDict | Variable::PropDict => false,
            _ => true,
        }
    }

    fn get_optional_variables(&self, first_index: usize) -> Vec<Variable> {
        self.bound_variables[first_index..].iter().copied().filter(|&variable| self.is_optional(variable)).collect()
    }

    /// Returns the name of a required operand, region or successor that no element binds.
    fn find_unbound_variable(&self) -> Option<&str> {
        let OpDefinition { operands, regions, successors, .. } = self.definition;
        let operands = (0..).zip(operands).filter(|(_, operand)| operand.arity == Arity::One);
        let regions = (0..).zip(regions).filter(|(_, region)| !region.repeats);
        let successors = (0..).zip(successors).filter(|(_, successor)| !successor.is_variadic);
        (operands.map(|(index, operand)| (Variable::Operands(Slot::Group(index)), &*operand.name)))
            .chain(regions.map(|(index, region)| (Variable::Regions(Selection::One(index)), &*region.name)))
            .chain(successors.map(|(index, successor)| (Variable::Successors(Selection::One(index)), &*successor.name)))
            .find_map(|(variable, name)| (!self.is_bound(variable)).then_some(name))
    }
}

fn get_arguments<'n, 's, const N: usize>(directive: &Node<'_>, arguments: &'n [Node<'s>]) -> Result<&'n [Node<'s>; N]> {
    let create_error =
        || directive.create_error(format!("this directive takes {N} argument(s), but has {}", arguments.len()));
    arguments.as_array().ok_or_else(create_error)
}
