//! From a name to its definition and its uses, in any dialect and in broken text.

mod symbols;

use std::borrow::Cow;
use std::ops::Range;

use mlir_lens_syntax::index::{Index, MentionKind, NameOccurrence, OpOutline, Role, widened};
use mlir_lens_syntax::{TokenKind, tokens};

pub use symbols::{defines_symbol, find_visible_symbol, is_qualifier, resolve_symbol, symbol_owner};

use crate::Snapshot;
use crate::item::Item;
use crate::layout::Chunk;

/// A mention of a name in one version of the document.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub snapshot: &'a Snapshot,
    pub segment: usize,
    /// The index of the segment, which may be partial.
    pub index: &'a Index,
    pub mention: usize,
}

/// As much of a segment's index as one request about the name at an offset needs.
pub struct NameLookup<'a> {
    snapshot: &'a Snapshot,
    segment: usize,
    index: Cow<'a, Index>,
    /// In the segment.
    offset: usize,
}

impl<'a> NameLookup<'a> {
    /// Supports [`Site::definition`].
    pub fn for_definition(snapshot: &'a Snapshot, offset: usize) -> Option<Self> {
        let (segment, offset) = locate_offset(snapshot, offset)?;
        Some(Self { snapshot, segment, index: snapshot.segment(segment).index_range(offset..offset), offset })
    }

    /// Also supports [`Site::mentions`], and searching the segment for `other_name`.
    pub fn for_occurrences(snapshot: &'a Snapshot, offset: usize, other_name: Option<&str>) -> Option<Self> {
        let (segment, offset) = locate_offset(snapshot, offset)?;
        let index = snapshot.segment(segment).index_occurrences(offset, other_name);
        Some(Self { snapshot, segment, index, offset })
    }

    pub fn find_site(&self) -> Option<Site<'_>> {
        let Self { snapshot, segment, ref index, offset } = *self;
        // The `#1` of `%r#1` counts as part of the name.
        let before = snapshot.segment(segment).text().get(..offset)?.trim_end_matches(|it: char| it.is_ascii_digit());
        let mention = index.mention_at(offset).or_else(|| index.mention_at(before.strip_suffix('#')?.len()))?;
        Some(Site { snapshot, segment, index, mention })
    }
}

/// The segment that holds `offset`, and the offset within it.
fn locate_offset(snapshot: &Snapshot, offset: usize) -> Option<(usize, usize)> {
    let segment = snapshot.segments().index_at(offset)?;
    Some((segment, offset - snapshot.segments().range(segment).start))
}

impl PartialEq for Site<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.segment, self.mention().range.start) == (other.segment, other.mention().range.start)
    }
}

/// Where a range of a segment is in the document.
pub fn shifted(snapshot: &Snapshot, segment: usize, range: Range<usize>) -> Range<usize> {
    let start = snapshot.segments().range(segment).start;
    start + range.start..start + range.end
}

pub fn item_around(snapshot: &Snapshot, segment: usize) -> Option<Item<'_>> {
    Some(snapshot.item(snapshot.layout().entries.partition_point(|place| place.segment <= segment).checked_sub(1)?))
}

/// The braces of a container's body, which end with its chunk if they are not closed.
pub fn container_braces(item: Item<'_>) -> Option<Range<usize>> {
    let (snapshot, close) = (item.snapshot, item.inner_scope()?.close);
    let brace = close.and_then(|close| {
        let first = tokens(snapshot.segment(close).text(), 0).find(|token| token.kind != TokenKind::Comment)?;
        Some(shifted(snapshot, close, first.range()).end)
    });
    let end = brace.unwrap_or_else(|| snapshot.segments().range(item.chunk().segments.end - 1).end);
    Some(item.start() + item.segment().text().len() - 1..end)
}

/// Where an op is in the document, with its body even if that is in other segments.
pub fn op_range(snapshot: &Snapshot, segment: usize, op: &OpOutline) -> Range<usize> {
    let own = shifted(snapshot, segment, widened(&op.range));
    own.start..item_around(snapshot, segment).and_then(container_braces).map_or(0, |braces| braces.end).max(own.end)
}

impl<'a> Site<'a> {
    /// The symbol at `offset`.
    pub fn find_symbol(snapshot: &'a Snapshot, offset: usize) -> Option<Site<'a>> {
        let (segment, offset) = locate_offset(snapshot, offset)?;
        let first = Site::in_symbol_index(snapshot, segment);
        let site = Site { mention: first.index.mention_at(offset)?, ..first };
        (site.mention().kind == MentionKind::Symbol).then_some(site)
    }

    /// The first mention in the symbol index of `segment`. There may be none, so this only serves to reach the others.
    pub fn in_symbol_index(snapshot: &'a Snapshot, segment: usize) -> Site<'a> {
        Site { snapshot, segment, index: snapshot.segment(segment).symbol_index(), mention: 0 }
    }

    /// The mentions in one segment.
    pub fn all_in(snapshot: &'a Snapshot, segment: usize) -> impl Iterator<Item = Site<'a>> {
        Site { snapshot, segment, index: snapshot.segment(segment).index(), mention: 0 }.list_all()
    }

    /// The mentions in the same index.
    pub fn list_all(self) -> impl Iterator<Item = Site<'a>> {
        (0..self.index.mentions.len()).map(move |mention| Site { mention, ..self })
    }

    pub fn text(self) -> &'a str {
        self.snapshot.segment(self.segment).text()
    }

    pub fn mention(self) -> &'a NameOccurrence {
        &self.index.mentions[self.mention]
    }

    pub fn name(self) -> &'a str {
        self.index.name(self.text(), self.mention())
    }

    /// Where it is in the document.
    pub fn range(self) -> Range<usize> {
        shifted(self.snapshot, self.segment, widened(&self.mention().range))
    }

    /// The digits of the `#1` after it.
    fn index_digits(self) -> Option<&'a str> {
        let rest = self.text()[self.mention().range.end as usize..].strip_prefix('#')?;
        Some(&rest[..rest.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit()).len()])
    }

    /// Which of its op's results under this name it means.
    pub fn result_index(self) -> usize {
        self.index_digits().and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    pub fn whole_range(self) -> Range<usize> {
        self.range().start..self.range().end + self.index_digits().map_or(0, |digits| 1 + digits.len())
    }

    /// The item that it is in, or for the end of a container, the one before.
    pub fn item(self) -> Option<Item<'a>> {
        item_around(self.snapshot, self.segment)
    }

    pub fn chunk(self) -> Option<&'a Chunk> {
        Some(self.item()?.chunk())
    }

    /// The mentions of this kind that are called `name`, in those of `segments` that have the text.
    pub fn named_in(self, name: &'a str, segments: impl Iterator<Item = usize>) -> impl Iterator<Item = Site<'a>> {
        let (snapshot, kind, finder) = (self.snapshot, self.mention().kind, memchr::memmem::Finder::new(name));
        let may_spell_it = move |text: &str| {
            finder.find(text.as_bytes()).is_some() || kind == MentionKind::Symbol && text.contains('\\')
        };
        let list_mentions = move |segment: usize| match kind {
            MentionKind::Symbol => Site::in_symbol_index(snapshot, segment).list_all(),
            MentionKind::Value | MentionKind::Block if segment == self.segment => self.list_all(),
            _ => Site { segment, index: snapshot.segment(segment).index(), ..self }.list_all(),
        };
        segments
            .filter(move |&segment| may_spell_it(snapshot.segment(segment).text()))
            .flat_map(list_mentions)
            .filter(move |site| site.mention().kind == kind && site.name() == name)
    }

    /// The mentions of this kind that are called `name`, in the whole chunk.
    pub fn named_in_chunk(self, name: &'a str) -> impl Iterator<Item = Site<'a>> {
        self.named_in(name, self.chunk().map_or(0..0, |chunk| chunk.segments.clone()))
    }

    /// The same, in the items of the module that this stands in.
    pub fn named_in_module(self, name: &'a str) -> impl Iterator<Item = Site<'a>> {
        let items = self.item().map_or(&[][..], |item| &item.scope().items);
        self.named_in(name, items.iter().map(move |&id| self.snapshot.layout().entries[id].segment))
    }

    /// Whether it is a value that an op directly in a module defines, which the module's other items can use.
    pub fn is_shared(self) -> bool {
        self.mention().role == Role::Result && self.mention().within == 0
    }

    pub fn definition(self) -> Option<Site<'a>> {
        let own = self.mention().definition.map(|mention| Site { mention: mention as usize, ..self });
        match self.mention().kind {
            MentionKind::Block => own,
            MentionKind::Value => self.sure_definition().or_else(|| self.shared_value(self.name())).or(own),
            MentionKind::Symbol => resolve_symbol(self),
            MentionKind::AttributeAlias | MentionKind::TypeAlias => {
                let items = self.chunk()?.alias_items.iter().map(|&id| self.snapshot.layout().entries[id].segment);
                self.named_in(self.name(), items).find(|site| site.mention().role == Role::Definition)
            }
        }
    }

    /// The definition in its own segment, unless that is only a guess.
    pub fn sure_definition(self) -> Option<Site<'a>> {
        let own = Site { mention: self.mention().definition? as usize, ..self };
        (own.mention().role != Role::LikelyArgument).then_some(own)
    }

    pub fn shared_value(self, name: &'a str) -> Option<Site<'a>> {
        let makers = self.item()?.scope().value_items.iter().map(move |&id| self.snapshot.layout().entries[id].segment);
        self.named_in(name, makers).find(|site| site.is_shared())
    }

    /// This definition and all its uses, in the order of the text. See [`NameLookup::for_occurrences`].
    pub fn mentions(self) -> Vec<Site<'a>> {
        let refers_here = |site: &Site<'a>| site.definition() == Some(self);
        match self.mention().kind {
            MentionKind::Value if self.is_shared() => {
                let is_first = self.shared_value(self.name()) == Some(self);
                let is_use = |site: &Site<'a>| site.sure_definition().map_or(is_first, |own| own == self);
                self.named_in_module(self.name()).filter(is_use).collect()
            }
            MentionKind::Value | MentionKind::Block => {
                self.list_all().filter(|site| site.mention().definition == Some(self.mention as u32)).collect()
            }
            MentionKind::Symbol => self.named_in_chunk(self.name()).filter(refers_here).collect(),
            MentionKind::AttributeAlias | MentionKind::TypeAlias => self.named_in_chunk(self.name()).collect(),
        }
    }
}
