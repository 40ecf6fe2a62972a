//! IR to text.

mod declared;
mod names;
mod trivia;

use std::fmt::{Display, Write};

use crate::attr::quoted;
use crate::definition::{AttrPosition, SEGMENT_SIZES};
use crate::types::signature;
use crate::{Block, Body, Op, Region, Release, Span, Trait, Type, Value, comma_separated};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub generic: bool,
    /// The release whose syntax is printed.
    pub release: Release,
    /// What goes before every line but the first.
    pub margin: &'a str,
    /// What each level of nesting adds to that.
    pub indent: &'a str,
    /// Whether a name is in use in the text around, so that a new value may not take it.
    pub is_taken: &'a dyn Fn(&str) -> bool,
    /// The source text being replaced. Its comments, blank lines and locations are carried over.
    pub replaces: Option<Span>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            generic: false,
            release: Release::BASELINE,
            margin: "",
            indent: "  ",
            is_taken: &|_| false,
            replaces: None,
        }
    }
}

/// Prints `ops`, which belong to `body` and must not be opaque, one to a line and with no line break at the end.
pub fn print<'a>(body: &'a Body, ops: impl IntoIterator<Item = Op<'a>>, options: Options<'a>) -> String {
    let mut printer = Printer::new(body, options);
    printer.ops(ops)
}

/// Prints `op` as it could stand in its source: the values around it keep their names, and its unnamed results get none.
pub fn print_in_source<'a>(op: Op<'a>, options: Options<'a>) -> String {
    let mut printer = Printer::new(op.body, options);
    printer.names.keep_around(op);
    printer.ops([op])
}

/// Prints the element at `index` of the format of `op`, which must bind only attributes.
pub fn print_format_element(op: Op<'_>, index: usize, release: Release) -> String {
    let mut printer = Printer::new(op.body, Options { release, ..Options::default() });
    if let Some((definition, format)) = op.definition().and_then(|it| Some((it, it.get_format()?))) {
        printer.print_elements(&format.elements[index..=index], op, definition);
    }
    printer.out
}

/// The state of printing, and the vocabulary of custom directives.
pub struct Printer<'a> {
    out: String,
    options: Options<'a>,
    depth: usize,
    wants_space: bool,
    /// Where the last comment in `out` ends.
    comment_end: usize,
    /// The op whose own syntax is being printed.
    current: Option<Op<'a>>,
    names: names::Names<'a>,
    trivia: trivia::Trivia<'a>,
}

impl<'a> Printer<'a> {
    pub fn new(body: &'a Body, options: Options<'a>) -> Printer<'a> {
        let (names, trivia) = (names::Names::new(body, options.is_taken), trivia::Trivia::default());
        Printer {
            out: String::new(),
            options,
            depth: 0,
            wants_space: false,
            comment_end: 0,
            current: None,
            names,
            trivia,
        }
    }

    /// Prints the next piece of text, which replaces `span` and is indented by `margin`. Values keep the names that
    /// earlier pieces gave them.
    pub fn piece(&mut self, ops: impl IntoIterator<Item = Op<'a>>, span: Span, margin: &'a str) -> String {
        (self.options.replaces, self.options.margin) = (Some(span), margin);
        let scope = self.names.enter();
        let text = self.ops(ops);
        self.names.leave(scope);
        text
    }

    fn ops(&mut self, ops: impl IntoIterator<Item = Op<'a>>) -> String {
        self.trivia =
            self.options.replaces.map(|span| trivia::Trivia::within(self.names.body.text(), span)).unwrap_or_default();
        for op in ops {
            self.op(op);
        }
        self.trivia_before(u32::MAX);
        // A comment at the end would swallow the code that follows on the line.
        if self.comment_end == self.out.len() && !self.out.is_empty() && self.trivia.is_followed_on_its_line {
            self.new_line(0);
        }
        self.comment_end = 0;
        std::mem::take(&mut self.out)
    }

    /// Writes `text`, after the space that is due, if any.
    pub fn text(&mut self, text: impl Display) {
        let (before, spaced) = (self.out.len(), self.wants_space);
        self.out.push_str(if spaced { " " } else { "" });
        write!(self.out, "{text}").expect("writing to a string cannot fail");
        match &self.out.as_bytes()[before + usize::from(spaced)..] {
            [] => return self.out.truncate(before),
            [b' ', ..] if spaced => drop(self.out.remove(before)),
            _ => {}
        }
        self.wants_space = false;
    }

    pub fn get_release(&self) -> Release {
        self.options.release
    }

    /// Says whether a space goes before whatever is written next on this line.
    pub fn space(&mut self, wanted: bool) {
        self.wants_space = wanted;
    }

    /// Starts a line, `extra` levels deeper than the op being printed.
    pub fn new_line(&mut self, extra: usize) {
        self.wants_space = false;
        if !self.out.is_empty() {
            self.out.push('\n');
            self.out.push_str(self.options.margin);
        }
        self.out.extend(std::iter::repeat_n(self.options.indent, self.depth + extra));
    }

    /// `%name`, as this printer has it.
    pub fn name(&mut self, value: Value<'a>) -> String {
        let in_header = value.block().and_then(Block::parent).is_some_and(|owner| Some(owner) == self.current);
        self.names.value(value, in_header)
    }

    /// Prints `argument` from here on under the name that `outer` has.
    pub fn name_after(&mut self, argument: Value<'a>, outer: Value<'a>) {
        let name = self.name(outer);
        self.names.assign(argument, &name[1..]);
    }

    pub fn value(&mut self, value: Value<'a>) {
        let name = self.name(value);
        self.text(name);
    }

    /// Prints each item with `print`, with commas between them.
    pub fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.text(if position == 0 { "" } else { ", " });
            print(self, item);
        }
    }

    pub fn values(&mut self, values: impl IntoIterator<Item = Value<'a>>) {
        self.separated(values, Self::value);
    }

    /// `%name: type`.
    pub fn argument(&mut self, value: Value<'a>) {
        self.value(value);
        self.text(format_args!(": {}", value.ty()));
    }

    /// The `loc(…)` that ends the argument `value` in the text that is being replaced, if any.
    pub fn argument_location(&mut self, value: Value<'a>) {
        if let Some(location) = self.trivia.argument_location(value.span()) {
            self.text(format_args!(" {location}"));
        }
    }

    pub fn types<'t>(&mut self, types: impl IntoIterator<Item = &'t Type> + Clone) {
        self.text(comma_separated(types));
    }

    pub fn successor(&mut self, block: Block<'a>) {
        let label = self.names.label(block);
        self.text(label);
    }

    fn filtered_dictionary(&mut self, op: Op<'a>, before: &str, after: &str, keep: impl Fn(&str) -> bool + Copy) {
        if op.iter().any(|(name, _)| keep(name)) {
            self.text(format_args!("{before}{}{after}", op.display_filtered(keep)));
        }
    }

    /// ` {…}` with the attributes that the custom form does not show elsewhere, if there are any.
    pub fn dictionary(&mut self, op: Op<'a>) {
        let release = self.options.release;
        self.filtered_dictionary(op, " ", "", |name| is_in_attr_dict(op, name, release));
    }

    /// The same after the keyword `attributes`.
    pub fn attributes(&mut self, op: Op<'a>) {
        let release = self.options.release;
        self.filtered_dictionary(op, " attributes ", "", |name| is_in_attr_dict(op, name, release));
    }

    /// `{ … }`. With `label_entry`, the entry block's arguments are printed here, because the op has not shown them.
    pub fn region(&mut self, region: Region<'a>, label_entry: bool) {
        let owner = self.current.take();
        let definition = owner
            .and_then(Op::definition)
            .filter(|definition| !self.options.generic && definition.get_format().is_some());
        // The regions of a repeating slot, such as the cases of a switch, spell out their terminators.
        let single_slots =
            definition.map_or(0, |definition| definition.regions.iter().filter(|slot| !slot.repeats).count());
        let is_single = owner.is_some_and(|owner| owner.regions().take(single_slots).any(|own| own == region));
        let scope = self.names.enter_region(region);
        self.text("{");
        if let Some(owner) = owner {
            self.trivia_before(self.trivia.through_header(owner.span().start));
        }
        for (position, block) in region.blocks().enumerate() {
            if position > 0
                || (label_entry && (block.arguments().len() > 0 || (definition.is_none() && block.ops().len() == 0)))
            {
                self.label(block);
            }
            let goes_without_saying = |op: &Op<'_>| {
                let is_bare = op.operands().len() == 0
                    && op.is_empty()
                    && op.regions().all(|region| region.terminator().is_none());
                is_bare
                    && is_single
                    && definition.and_then(|definition| definition.implicit_terminator.as_deref()) == Some(op.name())
            };
            self.depth += 1;
            for op in block.ops() {
                if !goes_without_saying(&op) {
                    self.op(op);
                }
                if op.has_trait(Trait::Terminator) && owner.is_some_and(|owner| owner.span() != op.span()) {
                    self.trivia_before(self.trivia.through_closing_brace(op.span().end));
                }
            }
            self.depth -= 1;
        }
        self.new_line(0);
        self.text("}");
        self.names.leave(scope);
        self.current = owner;
    }

    fn label(&mut self, block: Block<'a>) {
        self.new_line(0);
        self.successor(block);
        if block.arguments().len() > 0 {
            self.text("(");
            self.separated(block.arguments(), |printer, argument| {
                printer.names.value(argument, true);
                printer.argument(argument);
                printer.argument_location(argument);
            });
            self.text(")");
        }
        self.text(":");
    }

    fn op(&mut self, op: Op<'a>) {
        self.trivia_before(op.span().start);
        self.new_line(0);
        let results = self.names.results(op);
        if !results.is_empty() {
            self.text(format_args!("{results} = "));
        }
        let (outer, scope) = (self.current.replace(op), self.names.enter());
        match op
            .definition()
            .and_then(|definition| definition.get_format())
            .filter(|_| !self.options.generic && !has_unequal_shapes(op))
        {
            Some(format) => {
                self.text(op.name());
                self.print_format(format, op);
            }
            None => self.generic(op),
        }
        if self.options.replaces.is_some() && !op.location().is_empty() {
            self.text(format_args!(" {}", &op.body.text()[op.location().range()]));
        }
        self.names.leave(scope);
        self.current = outer;
    }

    fn generic(&mut self, op: Op<'a>) {
        self.text(format_args!("{}(", quoted(op.name())));
        self.values(op.operands());
        self.text(")");
        if op.successors().len() > 0 {
            self.text("[");
            self.separated(op.successors(), Self::successor);
            self.text("]");
        }
        let release = self.options.release;
        self.filtered_dictionary(op, " <", ">", |name| is_property(op, name, release));
        if op.regions().len() > 0 {
            self.text(" (");
            self.separated(op.regions(), |printer, region| printer.region(region, true));
            self.text(")");
        }
        self.filtered_dictionary(op, " ", "", |name| !is_property(op, name, release));
        self.text(format_args!(" : {}", signature(op.operand_types(), op.result_types())));
    }

    fn trivia_before(&mut self, offset: u32) {
        while let Some(item) = self.trivia.next_before(offset) {
            match item {
                trivia::Item::Blank => self.out.push('\n'),
                trivia::Item::Trailing(comment) if !self.out.is_empty() && self.comment_end != self.out.len() => {
                    self.text(format_args!(" {comment}"));
                }
                trivia::Item::Trailing(comment) | trivia::Item::OwnLine(comment) => {
                    self.new_line(0);
                    self.text(comment);
                }
            }
            self.comment_end = self.out.len();
        }
    }
}

/// Whether types that the custom form writes once are only compatible, as `tensor<4xf32>` and `tensor<?xf32>` are.
fn has_unequal_shapes(op: Op<'_>) -> bool {
    op.definition().is_some_and(|definition| definition.type_rules.iter().any(|rule| rule.allows_dynamic))
        && op.operand_types().any(|ty| op.result_types().any(|result| ty.differs(result)))
}

fn is_property(op: Op<'_>, name: &str, release: Release) -> bool {
    let is_declared = op.definition().is_some_and(|definition| {
        name == SEGMENT_SIZES || definition.attr_named(name).is_some_and(|attr| attr.since <= release)
    });
    // Some symbols keep their visibility among their properties, but all take it from the dictionary.
    is_declared && name != "sym_visibility" && !op.has_trait(Trait::NoProperties)
}

fn is_in_attr_dict(op: Op<'_>, name: &str, release: Release) -> bool {
    op.definition().is_none_or(|definition| definition.get_attr_position(name, release) == AttrPosition::AttrDict)
}
