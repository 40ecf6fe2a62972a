//! The unit of analysis: a run of ops, an alias, or a container without its contents.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use mlir_lens_ir::{Aliases, Body, Name, Op, OpDefinition, OpId, ParseResult, Span, Trait, reparse};
use mlir_lens_syntax::Segment;

use crate::Snapshot;
use crate::aliases::VisibleAliases;
use crate::cache::SegmentCache;
use crate::layout::{Chunk, ItemEntry, Scope};

/// A segment that holds IR, in one version of the document. A container is its opening and closing segments.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub snapshot: &'a Snapshot,
    pub id: usize,
}

/// An item as the parser gives it.
pub struct ParsedItem {
    pub unit: ParseResult,
    /// Whether it defines or uses values outside any op.
    pub shares_values: bool,
    /// The outermost ops that define a symbol, sorted by its name.
    symbols: Vec<(Name, OpId)>,
    functions: OnceLock<Vec<OpId>>,
}

impl ParsedItem {
    fn new(unit: ParseResult) -> Self {
        let mut symbols: Vec<_> = unit.body.ops().filter_map(|op| Some((op.symbol_name()?.into(), op.id))).collect();
        symbols.sort();
        let shares_values = !unit.free_uses.is_empty() || unit.body.ops().any(|op| op.results().len() > 0);
        Self { unit, shares_values, symbols, functions: OnceLock::new() }
    }

    /// The functions at any depth that have a name, in the order of the text.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = Op<'_>> {
        let functions = self.functions.get_or_init(|| {
            let mut found = vec![];
            let mut visit = |op: Op<'_>| found.extend((is_function(op) && op.symbol_name().is_some()).then_some(op.id));
            self.unit.body.ops().for_each(|op| op.walk(&mut visit));
            found
        });
        functions.iter().map(|&op| self.unit.body.op(op))
    }

    /// The outermost ops that define `name`, in the order of the text.
    pub fn definitions(&self, name: &str) -> impl Iterator<Item = Op<'_>> + use<'_> {
        let start = self.symbols.partition_point(|(symbol, _)| symbol.as_str() < name);
        let count = self.symbols[start..].partition_point(|(symbol, _)| symbol == name);
        self.symbols[start..start + count].iter().map(|&(_, op)| self.unit.body.op(op))
    }
}

impl<'a> Item<'a> {
    fn get_entry(self) -> &'a ItemEntry {
        &self.snapshot.layout().entries[self.id]
    }

    pub fn segment(self) -> &'a Arc<Segment> {
        self.snapshot.segment(self.get_entry().segment)
    }

    pub fn cache(self) -> &'a SegmentCache {
        self.snapshot.cache(self.get_entry().segment)
    }

    pub fn scope_id(self) -> usize {
        self.get_entry().scope
    }

    /// The scope that the item stands in.
    pub fn scope(self) -> &'a Scope {
        &self.snapshot.layout().scopes[self.get_entry().scope]
    }

    /// The definition of the op that contains the item, if it has one.
    pub fn get_container_definition(self) -> Option<&'a OpDefinition> {
        self.scope().definition.map(|id| self.snapshot.registry().resolve(id))
    }

    /// The scope of the item's body, if it is a container.
    pub fn inner_scope(self) -> Option<&'a Scope> {
        Some(&self.snapshot.layout().scopes[self.get_entry().inner?])
    }

    pub fn chunk(self) -> &'a Chunk {
        self.symbols().chunk()
    }

    /// Where the item's text starts in the document.
    pub fn start(self) -> usize {
        self.snapshot.segments().range(self.get_entry().segment).start
    }

    /// Where a span of the item's body is in the document.
    pub fn range(self, span: Span) -> Range<usize> {
        let own = self.snapshot.segments().range(self.get_entry().segment);
        let locate = |offset: usize| match self.inner_scope().and_then(|inner| Some((inner, inner.close?))) {
            Some((inner, close)) if offset > own.len() => {
                let skipped = own.len() + self.filling(inner).len();
                self.snapshot.segments().range(close).start + offset.saturating_sub(skipped)
            }
            _ => own.start + offset.min(own.len()),
        };
        locate(span.start as usize)..locate(span.end as usize)
    }

    pub fn body(self) -> &'a Body {
        &self.parsed().unit.body
    }

    /// The outermost ops, unless the item is a container, whose contents are items of their own.
    pub fn lowerable_ops(self) -> impl Iterator<Item = Op<'a>> + Clone {
        self.body().ops().filter(move |_| self.inner_scope().is_none())
    }

    pub fn parsed(self) -> &'a Arc<ParsedItem> {
        self.get_entry().parsed.get_or_init(|| self.parse_with(&VisibleAliases::before(self)))
    }

    /// The parse result, if it is cached and current.
    pub fn get_cached_parsed(self) -> Option<&'a Arc<ParsedItem>> {
        let memo = &self.get_entry().parsed;
        memo.get().or_else(|| {
            let parsed = self.get_current_parsed(&VisibleAliases::before(self))?;
            Some(memo.get_or_init(|| parsed))
        })
    }

    pub fn parse_with(self, aliases: &dyn Aliases) -> Arc<ParsedItem> {
        self.get_current_parsed(aliases).unwrap_or_else(|| {
            let text = self.container_text().map_or_else(|| self.segment().text().clone(), Arc::from);
            let earlier = self.cache().get_latest_parsed();
            let unit = reparse(
                earlier.as_ref().map(|it| &it.unit),
                text,
                self.snapshot.registry(),
                aliases,
                self.get_container_definition(),
            );
            self.cache().inherited.clear();
            self.cache().parsed.set(ParsedItem::new(unit))
        })
    }

    fn get_current_parsed(self, aliases: &dyn Aliases) -> Option<Arc<ParsedItem>> {
        self.cache().parsed.get().filter(|parsed| {
            let body = &parsed.unit.body;
            std::ptr::eq(body.registry(), &**self.snapshot.registry())
                && body.container() == self.get_container_definition()
                && self.container_text().is_none_or(|text| text == body.text())
                && body.agrees_with(aliases)
        })
    }

    /// The text of a container without its contents, and closed even if the document does not close it.
    fn container_text(self) -> Option<String> {
        let inner = self.inner_scope()?;
        let close = match inner.close {
            Some(close) => self.snapshot.segment(close).text(),
            None if self.is_generic() => "}) : () -> ()",
            None => "}",
        };
        Some([self.segment().text(), self.filling(inner), close].concat())
    }

    /// What stands for a container's contents. In generic form, a body with no text has no block.
    fn filling(self, inner: &Scope) -> &'static str {
        if self.is_generic() && !inner.items.is_empty() { "^body:" } else { "" }
    }

    fn is_generic(self) -> bool {
        self.segment().first_token().starts_with('"')
    }
}

/// The declaration of a known op, even if its text is broken.
pub fn declaration(op: Op<'_>) -> Option<&OpDefinition> {
    op.definition().or_else(|| op.body.registry().op(op.name()))
}

pub fn is_function(op: Op<'_>) -> bool {
    declaration(op).is_some_and(|definition| definition.has(Trait::Function))
}
