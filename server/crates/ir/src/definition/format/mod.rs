//! An op's custom form, in MLIR's `assemblyFormat` notation. The parser and the printer interpret the compiled format.
//!
//! A property is declared and referenced as an attribute. Unlike `mlir-tblgen`, the compiler accepts a format that omits
//! `attr-dict`, a variadic operand, or a type that cannot be inferred.

mod compile;

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{CustomDirectiveParser, CustomDirectivePrinter, OpDefinition, SEGMENT_SIZES};
use crate::Name;
use crate::format_syntax::FormatError;

/// A list of operands or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// An index into [`OpDefinition::groups`].
    Group(usize),
    AllOperands,
    AllResults,
}

/// Some of an op's regions or successors, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    One(usize),
    From(usize),
}

/// A part of an op that a format binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Operands(Slot),
    Types(Slot),
    Attribute(usize),
    Regions(Selection),
    Successors(Selection),
    AttrDict,
    PropDict,
}

#[derive(Clone, Copy, Debug)]
pub struct CustomDirective {
    pub parse: CustomDirectiveParser,
    pub print: CustomDirectivePrinter,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub kind: ElementKind,
    pub has_leading_space: bool,
}

#[derive(Clone, Debug)]
// An explicit tag is faster to dispatch on than a niche.
#[repr(u8)]
pub enum ElementKind {
    Punctuation(&'static str),
    Keyword(Box<str>),
    Space,
    Newline,
    Operands(Slot),
    Attribute {
        index: usize,
        is_qualified: bool,
    },
    /// A unit attribute that has no text: it is set if the group or clause around it is present.
    ElidedUnit(usize),
    Types {
        slot: Slot,
        is_qualified: bool,
    },
    FunctionalType {
        inputs: Slot,
        results: Slot,
    },
    Regions(Selection),
    Successors(Selection),
    AttrDict {
        has_keyword: bool,
    },
    PropDict,
    /// `custom<DynamicIndexList>`, as in `[%a, 4]`: see [`Op::mixed`](crate::Op::mixed).
    DynamicIndexList {
        group: usize,
        attribute: usize,
        delimiters: [&'static str; 2],
    },
    Custom(CustomDirective),
    Optional(Box<OptionalGroup>),
    Oilist(Vec<Clause>),
}

impl ElementKind {
    /// Whether this element is, or contains, the clause of the attribute with this `index`.
    pub fn binds_attribute(&self, index: usize) -> bool {
        let binds_any = |elements: &[Element]| elements.iter().any(|element| element.kind.binds_attribute(index));
        match self {
            ElementKind::Attribute { index: own, .. } | ElementKind::ElidedUnit(own) => *own == index,
            ElementKind::Optional(group) => binds_any(&group.then_elements) || binds_any(&group.else_elements),
            ElementKind::Oilist(clauses) => clauses.iter().any(|clause| binds_any(&clause.elements)),
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct OptionalGroup {
    /// Parsed if the first of them that is not whitespace matches the input.
    pub then_elements: Vec<Element>,
    pub else_elements: Vec<Element>,
    /// The branch with the anchor is printed if any of these is present.
    pub anchor: Vec<Variable>,
    pub is_anchor_in_else: bool,
}

/// A clause of an `oilist`.
#[derive(Clone, Debug)]
pub struct Clause {
    /// The text of the first element, which is a literal.
    pub literal: Name,
    pub elements: Vec<Element>,
    /// The clause is printed if any of these is present.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Default)]
pub struct AssemblyFormat {
    pub elements: Vec<Element>,
    /// The attributes that the dictionaries omit, because other elements imply them.
    pub(crate) elided_attributes: Vec<Name>,
    /// The indices of the regions that are empty if the input omits them.
    pub(crate) optional_regions: Vec<usize>,
    pub(crate) has_prop_dict: bool,
}

/// The format of an op. It is compiled on first use, since a run parses and prints few of a dialect's ops.
#[derive(Clone, Default)]
pub(super) struct LazyFormat {
    source: Option<Cow<'static, str>>,
    directives: Vec<(&'static str, CustomDirective)>,
    compiled: OnceLock<Option<Result<AssemblyFormat, FormatError>>>,
}

impl OpDefinition {
    /// Sets the `assemblyFormat`. An op without a format has only the generic form.
    pub fn format(mut self, source: impl Into<Cow<'static, str>>) -> Self {
        (self.format.source, self.format.compiled) = (Some(source.into()), OnceLock::new());
        self
    }

    /// Implements `custom<name>(…)` for this op. The functions must parse and print the variables in its arguments.
    pub fn directive(
        mut self,
        name: &'static str,
        parse: CustomDirectiveParser,
        print: CustomDirectivePrinter,
    ) -> Self {
        self.format.directives.push((name, CustomDirective { parse, print }));
        self
    }

    /// Sets a custom form that is implemented entirely by `parse` and `print`. Its dictionary omits `elided_attributes`.
    pub fn custom(
        mut self,
        parse: CustomDirectiveParser,
        print: CustomDirectivePrinter,
        elided_attributes: &[&str],
    ) -> Self {
        let kind = ElementKind::Custom(CustomDirective { parse, print });
        let format = AssemblyFormat {
            elements: vec![Element { kind, has_leading_space: true }],
            elided_attributes: elided_attributes.iter().copied().chain([SEGMENT_SIZES]).map(Name::new).collect(),
            ..AssemblyFormat::default()
        };
        self.releases.has_strict_properties = false;
        self.format.compiled = OnceLock::from(Some(Ok(format)));
        self
    }

    /// Returns the cached result of compiling the format, or `None` if the op has no custom form.
    #[inline]
    pub fn compile_format(&self) -> Option<Result<&AssemblyFormat, &FormatError>> {
        let compile = || self.format.source.as_deref().map(|source| compile::compile_format(source, self));
        self.format.compiled.get_or_init(compile).as_ref().map(Result::as_ref)
    }

    /// Returns the format, if the op has one that compiles.
    pub fn get_format(&self) -> Option<&AssemblyFormat> {
        self.compile_format()?.ok()
    }
}
