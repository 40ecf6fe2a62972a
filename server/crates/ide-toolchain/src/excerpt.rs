//! A part of a document that a tool can read by itself, and the way back from that text to the document.

use std::collections::BTreeMap;
use std::ops::Range;

use mlir_lens_ide_db::{Chunk, Item, Site, Snapshot};
use mlir_lens_syntax::index::{MentionKind, Role, widened};
use mlir_lens_syntax::{SegmentKind, TokenKind, tokens};

/// How many mentions of a name that seems undefined are brought along.
const MAX_CANDIDATE_DEFINITIONS: usize = 8;

/// What is shown of a function that is only declared, or nothing for a whole segment.
type Signature = Option<Range<usize>>;

/// Ops have no `loc(…)` in it, so that a tool reports where they are written and not where they came from.
pub(crate) struct Excerpt {
    pub text: String,
    /// For each segment that it has: where that starts in `text`, and where it is in the document.
    pieces: Vec<(usize, Range<usize>)>,
    line_starts: Vec<usize>,
}

impl Excerpt {
    /// MLIR 22 holds its messages against `expected-error` comments even without `--verify-diagnostics`.
    pub fn disarm_expectations(&mut self) {
        let text = &mut self.text;
        let comments = tokens(text, 0).filter(|token| token.kind == TokenKind::Comment).map(|token| token.range());
        for comment in Vec::from_iter(comments.filter(|comment| text[comment.clone()].contains("expected-"))) {
            let disarmed = text[comment.clone()].replace("expected-", "expected ");
            text.replace_range(comment, &disarmed);
        }
    }

    /// `item` inside its modules, with the symbols, aliases and resources that it needs.
    pub fn of_item(item: Item<'_>) -> Excerpt {
        Excerpt::gather(&[item], false)
    }

    /// The same for one or more items of a chunk, with only declarations of the other functions that they call.
    pub fn to_verify(items: &[Item<'_>]) -> Excerpt {
        Excerpt::gather(items, true)
    }

    pub fn of_chunk(snapshot: &Snapshot, chunk: &Chunk) -> Excerpt {
        Excerpt::new(snapshot, chunk.segments.clone().map(|at| (at, None)))
    }

    fn gather(items: &[Item<'_>], declares_callees: bool) -> Excerpt {
        let (snapshot, chunk) = (items[0].snapshot, items[0].chunk());
        if chunk.is_unbalanced || items.iter().any(|item| item.parsed().shares_values) {
            return Excerpt::of_chunk(snapshot, chunk);
        }
        let whole = |at: usize| (at, None);
        let (mut parts, mut pending) =
            (BTreeMap::<usize, Signature>::new(), Vec::from_iter(items.iter().copied().flat_map(extent).map(whole)));
        while let Some((at, signature)) = pending.pop() {
            if parts.get(&at).is_some_and(|known| known.is_none() || signature.is_some()) {
                continue;
            }
            parts.insert(at, signature.clone());
            let text = snapshot.segment(at).text();
            let shown = signature.unwrap_or(0..text.len());
            let resources = chunk.metadata_segments.iter().filter(|_| text[shown.clone()].contains("dense_resource"));
            pending.extend(resources.copied().map(whole));
            // A container's contents do not come with its first and last lines.
            let container = snapshot.item_at(snapshot.segments().range(at).start).and_then(|it| it.scope().container);
            pending.extend(container.into_iter().flat_map(|id| ends(snapshot.item(id))).map(whole));
            let locations = locations(&text[..shown.end]);
            let sites = Site::all_in(snapshot, at).take_while(|site| (site.mention().range.start as usize) < shown.end);
            for site in sites.filter(|site| refers_outside(*site, &locations)) {
                let Some(definition) = site.definition() else {
                    // An op of another dialect may define it in a way that only the tool sees.
                    let others =
                        site.named_in_chunk(site.name()).filter(|other| !is_callee(*other) && other.segment != at);
                    pending.extend(
                        others.take(MAX_CANDIDATE_DEFINITIONS).filter_map(Site::item).flat_map(extent).map(whole),
                    );
                    continue;
                };
                let Some(home) = definition.item().filter(|_| definition.segment != at) else { continue };
                // A launch of `@module::@kernel` names the kernel next.
                if text[site.mention().range.end as usize..].trim_start().starts_with("::") {
                    pending.extend(ends(home).map(whole));
                } else if declares_callees
                    && is_callee(site)
                    && let Some(signature) = signature_of(home, definition)
                {
                    pending.push((definition.segment, Some(signature)));
                } else {
                    pending.extend(extent(home).map(whole));
                }
            }
        }
        Excerpt::new(snapshot, parts)
    }

    fn new(snapshot: &Snapshot, parts: impl IntoIterator<Item = (usize, Signature)>) -> Excerpt {
        let (mut text, mut pieces) = (String::new(), Vec::<(usize, Range<usize>)>::new());
        for (at, signature) in parts.into_iter().filter(|(at, _)| snapshot.segment(*at).kind() != SegmentKind::Trivia) {
            let (own, base) = (snapshot.segment(at).text(), snapshot.segments().range(at).start);
            let mut shown = signature.clone().unwrap_or(0..own.len());
            if own[shown.clone()].starts_with('\u{feff}') {
                shown.start += '\u{feff}'.len_utf8();
            }
            let (range, own) = (base + shown.start..base + shown.end, &own[shown]);
            if pieces.last().is_some_and(|(_, last)| last.end != range.start) {
                text.push('\n');
            }
            text.extend(signature.map(|_| "func.func private "));
            let start = text.len();
            pieces.push((start, range));
            for location in locations(own) {
                text += &own[text.len() - start..location.start];
                text.extend(own[location].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            }
            text += &own[text.len() - start..];
        }
        text.push('\n');
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Excerpt { text, pieces, line_starts }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len() - 1
    }

    /// Where a line and a column of the text, both from 1 and in bytes, are in the document.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let at = self.line_starts.get(line.checked_sub(1)?)?.saturating_add(column.saturating_sub(1));
        self.map_offset(self.text.floor_char_boundary(at))
    }

    /// Where the byte offset `at` of the text is in the document.
    pub fn map_offset(&self, at: usize) -> Option<usize> {
        let (start, range) = &self.pieces[self.pieces.partition_point(|(start, _)| *start <= at).checked_sub(1)?];
        Some((range.start + (at - start)).min(range.end))
    }
}

/// The first segment of `item`, and its last if it is a container.
fn ends(item: Item<'_>) -> impl Iterator<Item = usize> {
    [item.snapshot.layout().entries[item.id].segment]
        .into_iter()
        .chain(item.inner_scope().and_then(|inner| inner.close))
}

/// The segments of `item`, with its contents if it is a container.
fn extent(item: Item<'_>) -> std::ops::RangeInclusive<usize> {
    let first = item.snapshot.layout().entries[item.id].segment;
    first..=ends(item).last().unwrap_or(first)
}

fn is_callee(site: Site<'_>) -> bool {
    let name = site.mention().op.map(|op| site.index.ops[op as usize].name(site.text()));
    matches!(name, Some("call" | "func.call" | "func.constant"))
}

/// From the name of a `func.func` in custom form to its body.
fn signature_of(item: Item<'_>, name: Site<'_>) -> Signature {
    let (index, text) = (name.index, name.text());
    let op = index.ops.first().filter(|op| &text[widened(&op.name)] == "func.func" && name.mention().op == Some(0))?;
    let is_alone = item.body().ops().len() == 1 && op.has_region;
    let body = index.braces.iter().skip(1).rfind(|braces| braces.op == Some(0)).filter(|_| is_alone)?;
    Some(name.mention().range.start as usize..body.range.start as usize).filter(|range| !range.is_empty())
}

fn refers_outside(site: Site<'_>, locations: &[Range<usize>]) -> bool {
    let (mention, start) = (site.mention(), site.mention().range.start as usize);
    let is_in_location =
        || locations.get(locations.partition_point(|it| it.end <= start)).is_some_and(|it| it.contains(&start));
    mention.role == Role::Use && !matches!(mention.kind, MentionKind::Value | MentionKind::Block) && !is_in_location()
}

/// Each `loc(…)` that trails an op or an argument, and is not the value of an attribute or an alias.
pub(crate) fn locations(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut all, mut previous) = (vec![], tokens(text, 0).filter(|it| it.kind != TokenKind::Comment), "");
    if !text.contains("loc(") {
        return found;
    }
    while let Some(token) = all.next() {
        let spelling = &text[token.range()];
        if spelling == "loc"
            && text[token.end as usize..].starts_with('(')
            && !matches!(previous, "=" | "," | "[" | "(" | "<")
        {
            let mut depth = 0;
            let close = all.find(|inner| {
                depth += i32::from(&text[inner.range()] == "(") - i32::from(&text[inner.range()] == ")");
                depth == 0
            });
            found.extend(close.map(|close| token.start as usize..close.end as usize));
        }
        previous = spelling;
    }
    found
}
