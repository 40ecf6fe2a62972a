//! What may be written at the cursor, in any dialect and in broken text.

mod catalogue;
mod names;
mod parametrics;
mod signature;
mod snippets;
mod spot;
mod values;
mod words;

use std::ops::Range;

pub use signature::{Signature, signature_help};
use spot::Spot;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::Tools;

/// How many completions a list may have. A cut list is asked for again as the user types.
const MAX_COMPLETIONS: usize = 1000;
/// How many of a document's own names are described, which costs more.
const MAX_NAMES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Op,
    Value,
    Block,
    Symbol,
    Alias,
    Type,
    Keyword,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// Also the text to insert, without snippets.
    pub label: String,
    pub kind: CompletionKind,
    /// A type or a header.
    pub detail: Option<String>,
    pub doc: Option<String>,
    /// In the snippet syntax of LSP.
    pub snippet: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// What each of them replaces.
    pub range: Range<usize>,
    /// The best first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
}

pub fn completions(snapshot: &Snapshot, tools: &Tools, offset: usize) -> Completions {
    let Some(spot) = Spot::at(snapshot, offset) else {
        let is_empty = snapshot.segments().text_len() == 0;
        return if is_empty { completions(&Snapshot::new(" "), tools, 0) } else { Completions::default() };
    };
    let mut list = Completions { range: spot.base + spot.start..spot.base + spot.offset, ..Completions::default() };
    parametrics::add_keywords(&spot, &mut list);
    match spot.typed().chars().next() {
        Some('%') => values::add(&spot, &mut list),
        Some('^') => names::add_blocks(&spot, &mut list),
        Some('@') => names::add_symbols(&spot, &mut list),
        Some('#') => {
            names::add_aliases(&spot, '#', &mut list);
            parametrics::add_names(&spot, '#', &mut list);
        }
        Some('!') => words::add_types(&spot, &mut list),
        _ if spot.begins_op() => catalogue::add_ops(&spot, tools, &mut list),
        _ if spot.is_among_types() => words::add_types(&spot, &mut list),
        _ => {
            words::add_keywords(&spot, &mut list);
            values::add(&spot, &mut list);
        }
    }
    list.items.sort_by_key(|item| !item.label.starts_with(spot.typed()));
    list.is_incomplete |= list.items.len() > MAX_COMPLETIONS;
    list.items.truncate(MAX_COMPLETIONS);
    list
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind) -> Self {
        Self { label: label.into(), kind, detail: None, doc: None, snippet: None }
    }
}

impl Completions {
    /// The first `limit` of `all`. If there are more, the list is incomplete.
    fn first<T>(&mut self, limit: usize, mut all: impl Iterator<Item = T>) -> Vec<T> {
        let taken = all.by_ref().take(limit).collect();
        self.is_incomplete |= all.next().is_some();
        taken
    }
}

/// The start of `text`, to show beside a name.
fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(160)];
    start.lines().next().unwrap_or_default().trim_end_matches([' ', '{']).into()
}
