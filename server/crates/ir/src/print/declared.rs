//! Prints an op's custom form by interpreting its assembly format.

use super::Printer;
use crate::attr::symbol;
use crate::definition::format::{AssemblyFormat, Element, ElementKind, Selection, Slot, Variable};
use crate::definition::{AttrForm, AttrPosition};
use crate::types::signature;
use crate::{Attr, Op, OpDefinition, Release, Value, comma_separated};

fn get_values(op: Op<'_>, slot: Slot) -> Vec<Value<'_>> {
    match slot {
        Slot::Group(group) => op.group_at(group).collect(),
        Slot::AllOperands => op.operands().collect(),
        Slot::AllResults => op.results().collect(),
    }
}

fn select_items<T>(items: impl Iterator<Item = T>, selection: Selection) -> impl Iterator<Item = T> {
    match selection {
        Selection::One(index) => items.skip(index).take(1),
        Selection::From(index) => items.skip(index).take(usize::MAX),
    }
}

fn is_any_present(variables: &[Variable], op: Op<'_>, definition: &OpDefinition, release: Release) -> bool {
    variables.iter().any(|variable| match *variable {
        Variable::Operands(slot) | Variable::Types(slot) => !get_values(op, slot).is_empty(),
        Variable::Attribute(index) => {
            let attribute = &definition.attrs[index];
            let is_flags = matches!(attribute.constraint.form, AttrForm::Flags { .. });
            attribute.clause_since <= release
                && op.has(&attribute.name)
                && !(is_flags && op.keyword(&attribute.name) == "none")
        }
        Variable::Regions(Selection::One(index)) => !op.region(index).is_empty(),
        Variable::Regions(Selection::From(index)) => op.regions().len() > index,
        Variable::Successors(selection) => select_items(op.successors(), selection).next().is_some(),
        Variable::AttrDict | Variable::PropDict => false,
    })
}

impl<'a> Printer<'a> {
    pub(super) fn print_format(&mut self, format: &AssemblyFormat, op: Op<'a>) {
        if let Some(definition) = op.definition() {
            self.print_elements(&format.elements, op, definition);
        }
        self.space(false);
    }

    pub(super) fn print_elements(&mut self, elements: &[Element], op: Op<'a>, definition: &OpDefinition) {
        for element in elements {
            self.wants_space |= element.has_leading_space;
            self.print_element(&element.kind, op, definition);
        }
    }

    fn print_element(&mut self, element: &ElementKind, op: Op<'a>, definition: &OpDefinition) {
        let release = self.options.release;
        match *element {
            ElementKind::Punctuation(text) => self.text(text),
            ElementKind::Keyword(ref text) => self.text(text),
            ElementKind::Space => self.space(true),
            ElementKind::Newline => self.new_line(0),
            ElementKind::Operands(slot) => self.values(get_values(op, slot)),
            ElementKind::Types { slot, .. } => self.types(get_values(op, slot).iter().map(|value| value.ty())),
            ElementKind::FunctionalType { inputs, results } => {
                let (inputs, results) = (get_values(op, inputs), get_values(op, results));
                self.text(signature(inputs.iter().map(|value| value.ty()), results.iter().map(|value| value.ty())));
            }
            ElementKind::Attribute { index, is_qualified: false } => {
                self.declared_attr(op, &definition.attrs[index].name)
            }
            ElementKind::Attribute { index, .. } => {
                op.get(&definition.attrs[index].name).into_iter().for_each(|value| self.text(value));
            }
            ElementKind::ElidedUnit(_) => {}
            ElementKind::DynamicIndexList { group, attribute, delimiters: [open, close] } => {
                self.text(open);
                self.mixed(op, &definition.group(group).name, &definition.attrs[attribute].name);
                self.text(close);
            }
            ElementKind::Regions(selection) => {
                self.separated(select_items(op.regions(), selection), |printer, region| printer.region(region, true));
            }
            ElementKind::Successors(selection) => {
                self.separated(select_items(op.successors(), selection), Self::successor)
            }
            ElementKind::AttrDict { has_keyword: true } => self.attributes(op),
            ElementKind::AttrDict { has_keyword: false } => self.dictionary(op),
            ElementKind::PropDict => self.print_prop_dict(op, definition),
            ElementKind::Custom(directive) => (directive.print)(self, op),
            ElementKind::Optional(ref group) => {
                let prints_then = is_any_present(&group.anchor, op, definition, release) != group.is_anchor_in_else;
                self.print_elements(
                    if prints_then { &group.then_elements } else { &group.else_elements },
                    op,
                    definition,
                );
            }
            ElementKind::Oilist(ref clauses) => {
                for clause in clauses.iter().filter(|clause| is_any_present(&clause.variables, op, definition, release))
                {
                    self.print_elements(&clause.elements, op, definition);
                }
            }
        }
    }

    fn print_prop_dict(&mut self, op: Op<'a>, definition: &OpDefinition) {
        let release = self.options.release;
        let is_included = |name: &str| definition.get_attr_position(name, release) == AttrPosition::PropDict;
        if release < Release::STRICT_PROPERTIES {
            return self.filtered_dictionary(op, " <", ">", is_included);
        }
        let entries: Vec<_> = op.attrs().iter().filter(|(name, _)| is_included(name)).collect();
        if entries.is_empty() {
            return;
        }
        self.text(" <");
        self.separated(entries, |printer, (name, value)| {
            printer.text(name);
            printer.text(if *value == Attr::Unit { "" } else { " = " });
            match value {
                Attr::Unit => {}
                Attr::Ints(_, sizes) if definition.attr_named(name).is_none() => {
                    printer.text(format_args!("[{}]", comma_separated(sizes.iter())));
                }
                _ => printer.declared_attr(op, name),
            }
        });
        self.text(">");
    }

    /// `%a, 4`: see [`Op::mixed`].
    pub fn mixed(&mut self, op: Op<'a>, group: &str, numbers: &str) {
        self.separated(op.mixed(group, numbers), |printer, entry| match entry {
            Ok(number) => printer.text(number),
            Err(value) => printer.value(value),
        });
    }

    /// Prints the declared attribute `name` in the form that its constraint gives.
    pub fn declared_attr(&mut self, op: Op<'a>, name: &str) {
        let Some((slot, value)) =
            op.definition().and_then(|definition| definition.attr_named(name)).zip(op.attrs().get(name))
        else {
            return;
        };
        match (&slot.constraint.form, slot.constraint.keyword(value), value) {
            (AttrForm::Flags { .. }, Some(_), Attr::Dialect(flags)) => self.text(flags.display_body()),
            (_, Some(word), _) => self.text(word),
            (AttrForm::SymbolName, _, Attr::String(name)) => self.text(symbol(name)),
            (AttrForm::Ints(_), _, Attr::Ints(_, numbers)) => {
                self.text(format_args!("[{}]", comma_separated(numbers.iter())))
            }
            (AttrForm::Number(_) | AttrForm::Text, ..) => self.text(value.untyped()),
            _ => self.text(value),
        }
    }
}
