//! `textDocument/semanticTokens`: full, range and delta.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use mlir_lens_ide::{Class, Highlight, Passage, passages};
use mlir_lens_ide_db::in_pool;
use mlir_lens_syntax::Encoding;
use parking_lot::Mutex;
use rayon::prelude::*;
use tower_lsp_server::ls_types::*;

use super::uri::Key;
use super::workspace::View;

const TYPES: [(Class, &str); 12] = [
    (Class::Op, "function"),
    (Class::Keyword, "keyword"),
    (Class::Value, "variable"),
    (Class::Argument, "parameter"),
    (Class::Block, "label"),
    (Class::Symbol, "namespace"),
    (Class::Type, "type"),
    (Class::Attribute, "macro"),
    (Class::Key, "property"),
    (Class::Number, "number"),
    (Class::String, "string"),
    (Class::Comment, "comment"),
];

/// The protocol's edits count integers, of which a token has this many.
const INTEGERS_PER_TOKEN: usize = 5;

/// From this many bytes of new text, encoding in parallel pays.
const MIN_BYTES_FOR_POOL: usize = 64 << 10;

pub fn options() -> SemanticTokensServerCapabilities {
    let token_types = TYPES.iter().map(|(_, name)| SemanticTokenType::new(name)).collect();
    let legend = SemanticTokensLegend { token_types, token_modifiers: vec![SemanticTokenModifier::DECLARATION] };
    let full = Some(SemanticTokensFullOptions::Delta { delta: Some(true) });
    SemanticTokensOptions { legend, range: Some(true), full, ..Default::default() }.into()
}

/// A distance in the text: line breaks, and then columns.
#[derive(Clone, Copy, Default, PartialEq)]
struct Step {
    lines: u32,
    columns: u32,
}

impl Step {
    fn over(text: &str, encoding: Encoding) -> Self {
        let (mut lines, mut line_start) = (0, 0);
        for at in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            lines += u32::from(!text[at..].starts_with("\r\n"));
            line_start = at + 1;
        }
        let line = &text[line_start..];
        let columns = match encoding {
            Encoding::Utf16 if !line.is_ascii() => line.encode_utf16().count(),
            Encoding::Chars => line.chars().count(),
            _ => line.len(),
        };
        Self { lines, columns: columns as u32 }
    }

    fn then(self, next: Step) -> Self {
        Self { lines: self.lines + next.lines, columns: next.columns + if next.lines == 0 { self.columns } else { 0 } }
    }
}

/// The tokens of some text, counted from its start.
struct Encoded {
    tokens: Vec<SemanticToken>,
    /// From the start of the last token to the end of the text.
    rest: Step,
}

impl Encoded {
    /// Goes once over `text[from..]`.
    fn new(text: &str, mut from: usize, highlights: impl Iterator<Item = Highlight>, encoding: Encoding) -> Self {
        let (mut tokens, mut previous) = (vec![], Step::default());
        for Highlight { range, class, is_definition } in highlights {
            let step = previous.then(Step::over(&text[from..range.start], encoding));
            // Not every client takes a token that spans lines.
            let length = memchr::memchr2(b'\n', b'\r', text[range.clone()].as_bytes()).unwrap_or(range.len());
            from = range.start + length;
            previous = Step::over(&text[range.start..from], encoding);
            tokens.push(SemanticToken {
                delta_line: step.lines,
                delta_start: step.columns,
                length: previous.columns,
                token_type: TYPES.iter().position(|(known, _)| *known == class).unwrap_or_default() as u32,
                token_modifiers_bitset: is_definition.into(),
            });
        }
        Self { tokens, rest: previous.then(Step::over(&text[from..], encoding)) }
    }
}

/// The tokens of one passage, in their place.
struct Run {
    /// Kept so that its address stays its own.
    text: Arc<str>,
    encoded: Arc<Encoded>,
    /// From the token before the passage to its start.
    lead: Step,
}

impl Run {
    fn append_to(&self, tokens: &mut Vec<SemanticToken>) {
        let Some((&first, rest)) = self.encoded.tokens.split_first() else { return };
        let step = self.lead.then(Step { lines: first.delta_line, columns: first.delta_start });
        tokens.push(SemanticToken { delta_line: step.lines, delta_start: step.columns, ..first });
        tokens.extend_from_slice(rest);
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.encoded, &other.encoded) && self.lead == other.lead
    }
}

fn runs(mut lead: Step, pieces: impl Iterator<Item = (Passage, Arc<Encoded>)>) -> Vec<Run> {
    let mut runs: Vec<Run> = vec![];
    for (passage, encoded) in pieces {
        let splits_crlf = passage.text().starts_with('\n') && runs.last().is_some_and(|run| run.text.ends_with('\r'));
        lead.lines = lead.lines.saturating_sub(splits_crlf.into());
        let next = if encoded.tokens.is_empty() { lead.then(encoded.rest) } else { encoded.rest };
        runs.push(Run { text: passage.text().clone(), encoded, lead: std::mem::replace(&mut lead, next) });
    }
    runs
}

fn flattened(runs: &[Run]) -> Vec<SemanticToken> {
    let mut tokens = Vec::with_capacity(runs.iter().map(|run| run.encoded.tokens.len()).sum());
    runs.iter().for_each(|run| run.append_to(&mut tokens));
    tokens
}

pub fn in_range(view: &View, range: Range) -> SemanticTokens {
    let (range, mut start) = (view.lines.offsets(range), None);
    let pieces = passages(&view.snapshot, range.clone()).map(|passage| {
        let own = range.start.saturating_sub(passage.start)..range.end.saturating_sub(passage.start);
        let highlights: Vec<_> = passage.highlights(own.clone()).collect();
        let from = highlights.first().map_or(own.start, |first| first.range.start.min(own.start));
        let end = highlights.last().map_or(own.end, |last| last.range.end.max(own.end)).min(passage.text().len());
        start.get_or_insert(passage.start + from);
        let encoded = Encoded::new(&passage.text()[..end], from, highlights.into_iter(), view.lines.encoding);
        (passage, Arc::new(encoded))
    });
    let pieces: Vec<_> = pieces.collect();
    let start = start.map(|start| view.lines.position(start)).unwrap_or_default();
    let lead = Step { lines: start.line, columns: start.character };
    SemanticTokens { result_id: None, data: flattened(&runs(lead, pieces.into_iter())) }
}

#[derive(Default)]
struct Answer {
    id: String,
    runs: Vec<Run>,
}

/// The last answer for each open document. The next one encodes only the passages that have changed.
#[derive(Default)]
pub struct History {
    answers: Mutex<HashMap<Key, Arc<Answer>>>,
    count: AtomicU64,
}

impl History {
    pub fn full(&self, view: &View) -> SemanticTokens {
        self.advance(view).1.whole()
    }

    pub fn delta(&self, view: &View, previous_id: &str) -> SemanticTokensFullDeltaResult {
        let (old, new) = self.advance(view);
        if old.id.is_empty() || old.id != previous_id {
            return new.whole().into();
        }
        let (kept, old_runs, new_runs) = differing(&old.runs, &new.runs);
        let (old_tokens, new_tokens) = (flattened(old_runs), flattened(new_runs));
        let (same, removed, inserted) = differing(&old_tokens, &new_tokens);
        let before = same + old.runs[..kept].iter().map(|run| run.encoded.tokens.len()).sum::<usize>();
        let edit = (removed != inserted).then(|| SemanticTokensEdit {
            start: (before * INTEGERS_PER_TOKEN) as u32,
            delete_count: (removed.len() * INTEGERS_PER_TOKEN) as u32,
            data: Some(inserted.into()),
        });
        SemanticTokensDelta { result_id: Some(new.id.clone()), edits: edit.into_iter().collect() }.into()
    }

    pub fn open(&self, key: Key) {
        self.answers.lock().insert(key, Arc::default());
    }

    pub fn forget(&self, key: &Key) {
        self.answers.lock().remove(key);
    }

    /// The last answer, and the one for `view` that takes its place.
    fn advance(&self, view: &View) -> (Arc<Answer>, Arc<Answer>) {
        let key = Key::new(&view.uri);
        let old = self.answers.lock().get(&key).cloned().unwrap_or_default();
        let known: HashMap<_, _> = old.runs.iter().map(|run| (run.text.as_ptr().addr(), &run.encoded)).collect();
        let all = Vec::from_iter(passages(&view.snapshot, 0..usize::MAX));
        let unknown = all.iter().filter(|it| !known.contains_key(&it.text().as_ptr().addr()));
        let is_much = unknown.map(|it| it.text().len()).sum::<usize>() > MIN_BYTES_FOR_POOL;
        let piece = |passage: Passage| {
            let encode = || Encoded::new(passage.text(), 0, passage.highlights(0..usize::MAX), view.lines.encoding);
            let encoded =
                known.get(&passage.text().as_ptr().addr()).map_or_else(|| Arc::new(encode()), |&it| it.clone());
            (passage, encoded)
        };
        let pieces: Vec<_> = match is_much {
            true => in_pool(|| all.into_par_iter().map(piece).collect()),
            false => all.into_iter().map(piece).collect(),
        };
        let id = self.count.fetch_add(1, Ordering::Relaxed).to_string();
        let new = Arc::new(Answer { id, runs: runs(Step::default(), pieces.into_iter()) });
        // The document may have been closed since the request came.
        self.answers.lock().entry(key).and_modify(|last| *last = new.clone());
        (old, new)
    }
}

impl Answer {
    fn whole(&self) -> SemanticTokens {
        SemanticTokens { result_id: Some(self.id.clone()), data: flattened(&self.runs) }
    }
}

/// The length of the common start, and what each has between that and the common end.
fn differing<'a, T: PartialEq>(old: &'a [T], new: &'a [T]) -> (usize, &'a [T], &'a [T]) {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    (start, &old[start..old.len() - end], &new[start..new.len() - end])
}

#[cfg(test)]
mod tests {
    use mlir_lens_toolchain::ProcessPool;
    use tower_lsp_server::ls_types::TextDocumentItem;

    use super::*;
    use crate::lsp::documents::Document;
    use crate::lsp::workspace::Workspace;
    use crate::settings::{ToolCache, ToolHost};

    #[test]
    fn an_answer_that_comes_after_the_close_is_not_kept() {
        let item = TextDocumentItem::new("untitled:a".parse().unwrap(), "mlir".into(), 1, "module {}".into());
        let key = Key::new(&item.uri);
        let tools = ToolCache::new(ToolHost::new(ProcessPool::for_command(), false));
        let view = Workspace::new(Default::default(), tools).view(&key, Document::open(item, Encoding::Utf8)).unwrap();
        let history = History::default();
        history.open(key.clone());
        history.forget(&key);
        assert!(!history.full(&view).data.is_empty());
        assert!(history.answers.lock().is_empty());
    }
}
