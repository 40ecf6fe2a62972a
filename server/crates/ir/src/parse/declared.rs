//! Parses an op's custom form by interpreting its assembly format.

use smallvec::SmallVec;

use super::{OperationState, Parse, Parser, Use};
use crate::definition::format::{AssemblyFormat, Clause, Element, ElementKind, OptionalGroup, Selection, Slot};
use crate::definition::{Arity, AttrForm, AttributeDef, Keywords, SEGMENT_SIZES};
use crate::{Attr, DYNAMIC, Op, OpDefinition, Span, Type, VerifyResult, comma_separated};

/// The keywords that start a built-in attribute, other than a type or a location.
const ATTRIBUTE_KEYWORDS: [&str; 10] =
    ["true", "false", "unit", "dense", "sparse", "dense_resource", "array", "affine_map", "affine_set", "strided"];

/// The declaration indices of the regions or successors parsed so far. A format may list them in any order.
pub(super) type ParsedIndices = SmallVec<usize, 2>;

/// Moves the last of `items`, which belongs to `selection`, before the items that are declared after it.
fn restore_order<T>(items: &mut [T], parsed_indices: &mut ParsedIndices, selection: Selection) {
    let index = match selection {
        Selection::One(index) => index,
        // A variadic list is declared last.
        Selection::From(index) => return parsed_indices.push(index),
    };
    let later_count = parsed_indices.iter().filter(|&&parsed| parsed > index).count();
    let start = items.len().saturating_sub(later_count + 1);
    items[start..].rotate_right(1);
    parsed_indices.push(index);
}

fn get_arity(definition: &OpDefinition, slot: Slot) -> Arity {
    if let Slot::Group(group) = slot { definition.group(group).arity } else { Arity::Variadic }
}

impl Op<'_> {
    /// The text of each element of the custom form's format, up to the first region. An absent element has an empty
    /// span at the end of the token before it.
    pub fn list_element_spans(self) -> Vec<Span> {
        let Some((definition, format)) = self.definition().and_then(|it| Some((it, it.get_format()?))) else {
            return vec![];
        };
        let first_region = self.regions().map(|region| region.span()).find(|span| !span.is_empty());
        let end = first_region.map_or(self.span().end, |span| span.start);
        let mut parser = Parser::new(&self.body.text()[..end as usize], self.body.registry(), self.body);
        parser.position = 0;
        parser.advance_to(self.name_span().end as usize);
        let mut state = OperationState::new(definition, self.name_span(), self.results().len());
        let parse_element = |element: &Element| {
            let start = parser.position;
            parser.parse_element(&element.kind, &mut state).ok()?;
            Some(Span::new(start.min(parser.previous_end), parser.previous_end))
        };
        format.elements.iter().map_while(parse_element).collect()
    }
}

impl<'a> Parser<'a> {
    pub(super) fn parse_format(&mut self, format: &AssemblyFormat, state: &mut OperationState<'a>) -> VerifyResult {
        self.parse_elements(&format.elements, state)?;
        for &index in &format.optional_regions {
            if !state.region_indices.contains(&index) {
                self.absent_region(state);
                restore_order(&mut state.regions, &mut state.region_indices, Selection::One(index));
            }
        }
        Ok(())
    }

    fn parse_elements(&mut self, elements: &[Element], state: &mut OperationState<'a>) -> VerifyResult {
        elements.iter().try_for_each(|element| self.parse_element(&element.kind, state))
    }

    fn parse_element(&mut self, element: &ElementKind, state: &mut OperationState<'a>) -> VerifyResult {
        let definition = state.definition;
        match *element {
            ElementKind::Punctuation(punctuation) => self.expect(punctuation)?,
            ElementKind::Keyword(ref keyword) => self.expect_keyword(keyword)?,
            ElementKind::Space | ElementKind::Newline => {}
            ElementKind::Operands(slot) => {
                let mut operand = |parser: &mut Self| parser.value_use().map(|used| state.uses.push((slot, used)));
                match get_arity(definition, slot) {
                    Arity::Optional | Arity::Variadic if !self.at_operand() => {}
                    Arity::Variadic => self.separated(operand)?,
                    _ => operand(self)?,
                }
            }
            ElementKind::Types { slot, is_qualified } => match (get_arity(definition, slot), slot) {
                (Arity::One, Slot::Group(group))
                    if !is_qualified && let Some(name) = &definition.group(group).constraint.implied_name =>
                {
                    state.add_slot_types(slot, [self.type_with_implied_name(name)?]);
                }
                (Arity::Variadic, _) => state.add_slot_types(slot, self.types()?),
                (Arity::Optional, _) if !self.at_type() && !state.has_operands(slot) => state.add_slot_types(slot, []),
                _ => state.add_slot_types(slot, [self.ty()?]),
            },
            ElementKind::FunctionalType { inputs, results } => {
                let signature = self.function_type()?;
                state.add_slot_types(inputs, signature.inputs);
                state.add_slot_types(results, signature.results);
            }
            ElementKind::Attribute { index, is_qualified: false } => {
                self.declared_attr(state, &definition.attrs[index].name)?
            }
            ElementKind::Attribute { index, .. } => state.attrs.set(&definition.attrs[index].name, self.attr()?),
            ElementKind::ElidedUnit(index) => state.attrs.set(&definition.attrs[index].name, Attr::Unit),
            ElementKind::DynamicIndexList { group, attribute, delimiters: [open, close] } => {
                self.expect(open)?;
                let (uses, numbers) = self.mixed()?;
                state.uses.extend(uses.into_iter().map(|used| (Slot::Group(group), used)));
                state.attrs.set(&definition.attrs[attribute].name, Attr::Ints(64, numbers.into()));
                self.expect(close)?;
            }
            ElementKind::Regions(selection) => self.parse_selection(selection, "{", |parser| {
                parser.region(state, &[])?;
                restore_order(&mut state.regions, &mut state.region_indices, selection);
                Ok(())
            })?,
            ElementKind::Successors(selection) => self.parse_selection(selection, "^", |parser| {
                state.successors.push(parser.successor()?);
                restore_order(&mut state.successors, &mut state.successor_indices, selection);
                Ok(())
            })?,
            ElementKind::AttrDict { has_keyword: true } => self.optional_attributes(&mut state.attrs)?,
            ElementKind::AttrDict { has_keyword: false } => self.optional_dictionary(&mut state.attrs)?,
            ElementKind::PropDict => self.parse_prop_dict(state)?,
            ElementKind::Custom(directive) => (directive.parse)(self, state)?,
            ElementKind::Optional(ref group) => self.parse_optional_group(group, state)?,
            ElementKind::Oilist(ref clauses) => self.parse_oilist(clauses, state)?,
        }
        Ok(())
    }

    /// Parses `<{name = value}>` or `<name = value>`, if either is next.
    fn parse_prop_dict(&mut self, state: &mut OperationState<'a>) -> VerifyResult {
        if !self.at("<") || matches!(self.byte_at(self.skip_trivia(self.position + 1)), b'{' | b'#') {
            return self.parse_optional_properties(&mut state.attrs);
        }
        let parse_entry = |parser: &mut Self| {
            let (start, name) = (parser.position, parser.word()?);
            let is_declared = state.definition.attr_named(name).is_some();
            if state.attrs.has(name) || !(is_declared || name == SEGMENT_SIZES) {
                let message = format!("duplicate or unknown property in properties dictionary: {name}");
                return Err(state.op_error(message).at(parser.span_from(start)));
            }
            match parser.eat("=") {
                true if is_declared => parser.declared_attr(state, name)?,
                true => state.attrs.set(name, Attr::Ints(32, parser.list("[", "]", Self::integer)?.into())),
                false => state.attrs.set(name, Attr::Unit),
            }
            Ok(())
        };
        self.list("<", ">", parse_entry).map(drop)
    }

    /// Parses one item, or a possibly empty list of items that each start with `prefix`.
    fn parse_selection(
        &mut self,
        selection: Selection,
        prefix: &str,
        mut parse_item: impl FnMut(&mut Self) -> VerifyResult,
    ) -> VerifyResult {
        match selection {
            Selection::One(_) => parse_item(self),
            Selection::From(_) if self.at(prefix) => self.separated(parse_item),
            Selection::From(_) => Ok(()),
        }
    }

    fn parse_optional_group(&mut self, group: &OptionalGroup, state: &mut OperationState<'a>) -> VerifyResult {
        let mut elements = &group.then_elements[..];
        while let [Element { kind: ElementKind::Space | ElementKind::Newline, .. }, rest @ ..] = elements {
            elements = rest;
        }
        let is_present = match elements {
            // A custom directive is present if it consumes input.
            [Element { kind: ElementKind::Custom(directive), .. }, rest @ ..] => {
                let start = self.position;
                (directive.parse)(self, state)?;
                elements = rest;
                self.position != start
            }
            _ => self.at_elements(elements, state.definition),
        };
        self.parse_elements(if is_present { elements } else { &group.else_elements }, state)
    }

    fn parse_oilist(&mut self, clauses: &[Clause], state: &mut OperationState<'a>) -> VerifyResult {
        let mut parsed_indices = ParsedIndices::new();
        while let Some(index) = clauses.iter().position(|clause| self.at_elements(&clause.elements, state.definition)) {
            let Clause { literal, elements, .. } = &clauses[index];
            if parsed_indices.contains(&index) {
                return Err(state.op_error(format_args!(
                    "`{literal}` clause can appear at most once in the expansion of the oilist directive"
                )));
            }
            parsed_indices.push(index);
            self.parse_elements(elements, state)?;
        }
        Ok(())
    }

    /// Whether an operand is next, and not the results of the following op.
    pub fn at_operand(&self) -> bool {
        self.at("%") && !(self.at_line_start() && self.defines_results(self.position))
    }

    /// Whether the next token can start the first of `elements`.
    fn at_elements(&self, elements: &[Element], definition: &OpDefinition) -> bool {
        let Some(first) = elements.first() else { return false };
        match first.kind {
            ElementKind::Punctuation("-") => self.at("-") && !self.at("->"),
            ElementKind::Punctuation(text) | ElementKind::DynamicIndexList { delimiters: [text, _], .. } => {
                self.at(text)
            }
            ElementKind::Keyword(ref keyword) => self.peek_word() == &**keyword,
            ElementKind::Operands(_) => self.at_operand(),
            ElementKind::Regions(_) => self.at("{"),
            ElementKind::Successors(_) => self.at("^"),
            ElementKind::Attribute { index, is_qualified } => match &definition.attrs[index].constraint.form {
                AttrForm::Text => self.at("\""),
                AttrForm::SymbolName => self.at("@"),
                AttrForm::Number(_) => self.at_number() || self.at("#"),
                AttrForm::Ints(_) if !is_qualified => self.at("[") || self.at("#"),
                AttrForm::Enum(_, words) | AttrForm::DialectEnum { words, .. } if !is_qualified => {
                    words.contains(self.peek_word())
                }
                _ => {
                    self.at_number()
                        || matches!(self.peek(), b'#' | b'[' | b'<' | b'@' | b'"')
                        || ATTRIBUTE_KEYWORDS.contains(&self.peek_word())
                        || (self.at_type() && !self.at("("))
                }
            },
            _ => false,
        }
    }

    /// `%a, 4`, possibly empty: the values, and the numbers with `DYNAMIC` in the place of each value.
    pub fn mixed(&mut self) -> Parse<(Vec<Use<'a>>, Vec<i64>)> {
        let (mut uses, mut numbers) = (vec![], vec![]);
        if !matches!(self.peek(), b']' | b')') {
            self.separated(|parser| {
                if parser.at_number() {
                    return parser.integer().map(|number| numbers.push(number));
                }
                uses.push(parser.value_use().map_err(|_| parser.expected("SSA value or integer"))?);
                numbers.push(DYNAMIC);
                Ok(())
            })?;
        }
        Ok((uses, numbers))
    }

    /// Reads the declared attribute `name` in the form that its constraint gives.
    pub fn declared_attr(&mut self, state: &mut OperationState<'a>, name: &str) -> VerifyResult {
        let slot = state.definition.attr_named(name).expect("the syntax names a declared attribute");
        let value = match &slot.constraint.form {
            AttrForm::Plain | AttrForm::Unit => self.attr()?,
            AttrForm::Number(ty) => self.attr_typed(Some(ty))?,
            AttrForm::Text => self.attr_typed(Some(&Type::None))?,
            AttrForm::SymbolName => Attr::String(self.symbol_name()?.into()),
            _ if self.at("#") => self.attr_typed(Some(&Type::None))?,
            AttrForm::Ints(width) if self.at("[") => Attr::Ints(*width, self.list("[", "]", Self::integer)?.into()),
            AttrForm::Ints(_) => self.attr()?,
            AttrForm::Enum(_, words) | AttrForm::DialectEnum { words, .. } => {
                let word = self.one_of(words, slot)?;
                slot.constraint.for_keyword(word).unwrap_or(Attr::Unit)
            }
            AttrForm::Flags { words, .. } => {
                self.expect("<")?;
                let mut flags = vec![];
                self.separated(|parser| parser.one_of(words, slot).map(|word| flags.push(word)))?;
                self.expect(">")?;
                slot.constraint.for_keyword(&flags.join(",")).unwrap_or(Attr::Unit)
            }
        };
        state.attrs.set(name, value);
        Ok(())
    }

    fn one_of<'w>(&mut self, words: &'w Keywords, slot: &AttributeDef) -> Parse<&'w str> {
        let mark = self.mark();
        let written = if self.at("\"") { self.string().ok() } else { self.word().ok().map(Into::into) };
        words.iter().find(|word| Some(*word) == written.as_deref()).ok_or_else(|| {
            self.rewind(mark);
            let choices = comma_separated(words.iter());
            self.expected(&format!(
                "string or keyword containing one of the following enum values for attribute '{}' [{choices}]",
                slot.name
            ))
        })
    }
}
