//! How a version's segments nest: chunks, which are independent, and the scopes of the containers in them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use mlir_lens_ir::{DefinitionId, DialectRegistry, MAX_NESTING, Name};
use mlir_lens_syntax::{Segment, SegmentKind, dump_title};
use rustc_hash::FxHashSet;

use crate::aliases::AliasTable;
use crate::extensions::Extensions;
use crate::item::ParsedItem;
use crate::module_context::Resources;
use crate::module_values::ModuleValues;
use crate::symbols::SymbolIndex;

/// The tables in here are filled when first needed, so that a request pays only for what it looks at.
#[derive(Default)]
pub struct Layout {
    /// One for each item.
    pub entries: Vec<ItemEntry>,
    pub scopes: Vec<Scope>,
    pub chunks: Vec<Chunk>,
}

pub struct ItemEntry {
    pub segment: usize,
    pub scope: usize,
    /// The scope of its body, if it is a container.
    pub inner: Option<usize>,
    pub parsed: OnceLock<Arc<ParsedItem>>,
}

/// The body of a container, or the top level of a chunk.
#[derive(Default)]
pub struct Scope {
    pub chunk: usize,
    /// The item whose body this is.
    pub container: Option<usize>,
    pub definition: Option<DefinitionId>,
    /// The segment that closes the container.
    pub close: Option<usize>,
    /// The items directly inside.
    pub items: Vec<usize>,
    /// Those of them whose outermost ops may have results.
    pub value_items: Vec<usize>,
    pub symbols: OnceLock<SymbolIndex>,
    /// The items that have each `@name` in their text.
    pub mentions: OnceLock<SymbolIndex>,
    pub values: OnceLock<ModuleValues>,
}

#[derive(Default)]
pub struct Chunk {
    pub segments: Range<usize>,
    pub items: Range<usize>,
    pub top_scope: usize,
    pub alias_items: Vec<usize>,
    pub metadata_segments: Vec<usize>,
    /// Whether a container's brace is missing or stray, which makes the scopes a guess.
    pub is_unbalanced: bool,
    pub has_expectations: bool,
    /// The first container past the limit on nesting. What is inside such a one is no item.
    pub too_deep: Option<usize>,
    pub aliases: OnceLock<Arc<AliasTable>>,
    pub resources: OnceLock<Resources>,
    pub misplaced_symbols: OnceLock<SymbolIndex>,
    pub indirect_symbols: OnceLock<FxHashSet<Name>>,
    pub extensions: Extensions,
}

impl Layout {
    pub fn new(segments: &[Arc<Segment>], registry: &DialectRegistry) -> Self {
        let mut layout = Self { entries: Vec::with_capacity(segments.len()), ..Self::default() };
        let mut first = 0_usize;
        for chunk in segments.split(|segment| segment.kind() == SegmentKind::Separator) {
            let is_dump = first.checked_sub(1).is_some_and(|banner| dump_title(segments[banner].text()).is_some());
            layout.add_chunk(first, chunk, is_dump, registry);
            first += chunk.len() + 1;
        }
        layout
    }

    fn add_chunk(&mut self, first: usize, segments: &[Arc<Segment>], is_dump: bool, registry: &DialectRegistry) {
        let first_item = self.entries.len();
        let mut chunk = Chunk { top_scope: self.add_scope(None, "module", registry), ..Chunk::default() };
        let (mut scope, mut depth) = (chunk.top_scope, 0);
        for (index, segment) in (first..).zip(segments) {
            chunk.has_expectations |= !segment.expectation_comments().is_empty();
            let outer_depth = depth;
            match segment.kind() {
                SegmentKind::Open => depth += 1,
                SegmentKind::Close => depth -= depth.min(1),
                _ => {}
            }
            if depth.min(outer_depth) > MAX_NESTING {
                continue;
            }
            chunk.too_deep = chunk.too_deep.or((depth > MAX_NESTING).then_some(self.entries.len()));
            match (segment.kind(), self.scopes[scope].container) {
                (SegmentKind::Trivia, _) => continue,
                // A pass may print anything between the dumps.
                (SegmentKind::Ops, None) if is_dump && !segment.starts_with_item() => continue,
                (SegmentKind::Metadata, _) => {
                    chunk.metadata_segments.push(index);
                    continue;
                }
                (SegmentKind::Close, Some(container)) => {
                    self.scopes[scope].close = Some(index);
                    scope = self.entries[container].scope;
                    continue;
                }
                (SegmentKind::Close, None) => chunk.is_unbalanced = true,
                _ => {}
            }
            let item = self.entries.len();
            let inner = (segment.kind() == SegmentKind::Open)
                .then(|| self.add_scope(Some(item), segment.first_token(), registry));
            self.entries.push(ItemEntry { segment: index, scope, inner, parsed: OnceLock::new() });
            self.scopes[scope].items.push(item);
            self.scopes[scope].value_items.extend(segment.may_define_values().then_some(item));
            chunk.alias_items.extend(segment.may_define_aliases().then_some(item));
            scope = inner.unwrap_or(scope);
        }
        chunk.is_unbalanced |= scope != chunk.top_scope;
        chunk.segments = first..first + segments.len();
        chunk.items = first_item..self.entries.len();
        self.chunks.push(chunk);
    }

    fn add_scope(&mut self, container: Option<usize>, op_name: &str, registry: &DialectRegistry) -> usize {
        let definition = registry.op(if op_name == "module" { "builtin.module" } else { op_name.trim_matches('"') });
        let definition = definition.map(|definition| registry.get_id(definition));
        let chunk = self.chunks.len();
        self.scopes.push(Scope { chunk, container, definition, ..Scope::default() });
        self.scopes.len() - 1
    }
}
