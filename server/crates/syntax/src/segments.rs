//! A document as a list of segments, so that an edit costs only as much as the item that it touches.

mod syntax;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use self::syntax::SyntaxCache;
use crate::foreign_text::{HEADER_LENGTH, runs_split_file};
use crate::scan::{Outline, SegmentKind, scan};
use crate::tree::TreeCache;
use crate::unescaped;

/// A top-level piece of a document. It owns its text, and all spans in it count from its start.
#[derive(Debug)]
pub struct Segment {
    text: Arc<str>,
    outline: Outline,
    syntax: SyntaxCache,
}

impl Segment {
    fn new(text_onwards: &str, outline: Outline, trees: &Arc<TreeCache>) -> Self {
        Self { text: text_onwards[..outline.len].into(), outline, syntax: SyntaxCache::new(trees.clone()) }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// False if no op that stands directly in the segment has results.
    pub fn may_define_values(&self) -> bool {
        self.outline.defines_values
    }

    pub fn kind(&self) -> SegmentKind {
        self.outline.kind
    }

    /// In an [`Open`](SegmentKind::Open) segment, the op's name, with its quotes if it is in generic form.
    pub fn first_token(&self) -> &str {
        &self.text[self.outline.first_token.clone()]
    }

    /// Whether the segment ends inside braces, and so may have swallowed the items after a broken one.
    pub fn lacks_brace(&self) -> bool {
        self.outline.lacks_brace
    }

    /// Whether this separator has text that is not MLIR: a tool's output, or another part of a `split-file` test.
    pub fn is_foreign(&self) -> bool {
        self.outline.is_foreign
    }

    /// Whether the first token can start an op or an alias definition.
    pub fn starts_with_item(&self) -> bool {
        self.outline.starts_with_item
    }

    /// Names among which are all the symbols that the segment's outermost ops define.
    pub fn symbol_candidates(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.outline.symbols.iter().map(|name| unescaped(&self.text[name.clone()]))
    }

    /// The `// RUN:` comments.
    pub fn run_lines(&self) -> impl Iterator<Item = &str> {
        self.outline.run_lines.iter().map(|line| &self.text[line.clone()])
    }

    /// The comments that have `expected-` in them.
    pub fn expectation_comments(&self) -> &[Range<usize>] {
        &self.outline.expectations
    }

    /// False if the segment surely defines no alias.
    pub fn may_define_aliases(&self) -> bool {
        self.outline.defines_aliases
    }
}

/// A whole document. No segment is empty.
#[derive(Clone, Debug)]
pub struct Segments {
    segments: Vec<Arc<Segment>>,
    /// Where each segment starts, and then where the text ends.
    starts: Vec<usize>,
    is_split_file: bool,
    trees: Arc<TreeCache>,
}

/// Which segments an edit replaced. The others are shared between the two versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub removed: Range<usize>,
    pub inserted: usize,
}

/// How far past the edited segment the scan is first allowed to look.
const LOOKAHEAD: usize = 256;

impl Segments {
    pub fn new(mut text: &str) -> Self {
        let (mut segments, trees) = (Vec::new(), Arc::default());
        let is_split_file = runs_split_file(text);
        while !text.is_empty() {
            let segment = Segment::new(text, scan(text, is_split_file), &trees);
            text = &text[segment.text.len()..];
            segments.push(Arc::new(segment));
        }
        Self::from_segments(segments, is_split_file, trees)
    }

    fn from_segments(segments: Vec<Arc<Segment>>, is_split_file: bool, trees: Arc<TreeCache>) -> Self {
        let mut starts = Vec::with_capacity(segments.len() + 1);
        let mut end = 0;
        starts.push(end);
        for segment in &segments {
            end += segment.text.len();
            starts.push(end);
        }
        Self { segments, starts, is_split_file, trees }
    }

    pub fn as_slice(&self) -> &[Arc<Segment>] {
        &self.segments
    }

    /// The length of the text in bytes.
    pub fn text_len(&self) -> usize {
        self.starts[self.segments.len()]
    }

    /// The bytes of the document that a segment holds.
    pub fn range(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// The segment that holds `offset`; the last one for an offset past the end.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        self.starts[..self.segments.len()].partition_point(|&start| start <= offset).checked_sub(1)
    }

    /// A copy of the text in `range`, which is clamped to the text and to character boundaries.
    pub fn slice(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        self.append(&mut text, self.clamp(range));
        text
    }

    /// The version in which `range`, clamped as in [`Self::slice`], is replaced.
    pub fn edit(&self, range: Range<usize>, replacement: &str) -> (Self, Splice) {
        let range = self.clamp(range);
        let count = self.segments.len();
        let looked_at_edit = |&index: &usize| self.starts[index] + self.segments[index].outline.reach > range.start;
        let first = (0..count).find(looked_at_edit).unwrap_or(count);
        let (scanned, end) = self.rescan(first, &range, replacement);

        let is_unchanged = |(index, segment): &(usize, &Arc<Segment>)| {
            *index < end && self.starts[index + 1] <= range.start && self.segments[*index].outline == segment.outline
        };
        let kept = (first..).zip(&scanned).take_while(is_unchanged).count();
        let splice = Splice { removed: first + kept..end, inserted: scanned.len() - kept };
        let [old, new] = [&self.segments[splice.removed.clone()], &scanned[kept..]]
            .map(|segments| segments.iter().max_by_key(|segment| segment.text.len()));
        if let Some((old, new)) = old.zip(new) {
            new.inherit_runs(old);
        }
        let before = self.segments[..first + kept].iter();
        let segments = before.chain(&scanned[kept..]).chain(&self.segments[end..]).cloned().collect();
        let edited = Self::from_segments(segments, self.is_split_file, self.trees.clone());
        if range.start < HEADER_LENGTH && runs_split_file(&edited.slice(0..HEADER_LENGTH)) != self.is_split_file {
            let rescanned = Self::new(&edited.slice(0..edited.text_len()));
            let splice = Splice { removed: 0..count, inserted: rescanned.segments.len() };
            return (rescanned, splice);
        }
        (edited, splice)
    }

    /// Scans the edited text from segment `first` until a cut meets the start of an old segment, whose index it gives.
    fn rescan(&self, first: usize, range: &Range<usize>, replacement: &str) -> (Vec<Arc<Segment>>, usize) {
        let edited_end = self.index_at(range.end).map_or(0, |index| self.starts[index + 1]);
        let mut copied = self.floor(edited_end + LOOKAHEAD);
        let mut window = String::with_capacity(copied - self.starts[first] + replacement.len());
        self.append(&mut window, self.starts[first]..range.start);
        window.push_str(replacement);
        let replacement_end = window.len();
        self.append(&mut window, range.end..copied);

        let mut scanned = Vec::new();
        let mut at = 0;
        loop {
            if at >= replacement_end
                && let Ok(index) = self.starts.binary_search(&(range.end + at - replacement_end))
            {
                return (scanned, index);
            }
            let rest = &window[at..];
            let outline = (!rest.is_empty()).then(|| scan(rest, self.is_split_file));
            match outline.filter(|outline| outline.reach <= rest.len() || copied == self.text_len()) {
                Some(outline) => {
                    at += outline.len;
                    scanned.push(Arc::new(Segment::new(rest, outline, &self.trees)));
                }
                None => {
                    let more = self.floor(copied + rest.len() + LOOKAHEAD);
                    self.append(&mut window, copied..more);
                    copied = more;
                }
            }
        }
    }

    fn append(&self, text: &mut String, range: Range<usize>) {
        let Some(first) = self.index_at(range.start) else { return };
        let pieces = self.segments[first..].iter().zip(&self.starts[first..]);
        for (segment, &start) in pieces.take_while(|&(_, &start)| start < range.end) {
            text.push_str(&segment.text[range.start.saturating_sub(start)..segment.text.len().min(range.end - start)]);
        }
    }

    fn clamp(&self, range: Range<usize>) -> Range<usize> {
        self.floor(range.start)..self.floor(range.end.max(range.start))
    }

    /// The last character boundary that is not after `offset`.
    fn floor(&self, offset: usize) -> usize {
        let Some(index) = self.index_at(offset) else { return 0 };
        self.starts[index] + self.segments[index].text.floor_char_boundary(offset - self.starts[index])
    }
}

#[cfg(test)]
mod tests;
