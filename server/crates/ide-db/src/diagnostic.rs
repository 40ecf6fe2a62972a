//! A diagnostic with offsets in the document.

use std::ops::Range;

use mlir_lens_ir::{Code, LegalizationReason, Severity, Span};

use crate::color_codes::explain_color_codes;
use crate::item::Item;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub range: Range<usize>,
    /// Where MLIR reports it, which `expected-error` lines count from.
    pub anchor: usize,
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    /// A few words to print under the range.
    pub label: Option<String>,
    /// The way out.
    pub help: Option<String>,
    pub notes: Vec<Note>,
    /// Set if it reports a legalization error.
    pub reason: Option<LegalizationReason>,
}

/// Another place in the document that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub range: Range<usize>,
    pub message: String,
}

impl Diagnostic {
    /// One that is anchored at the start of its range, and has only a message.
    pub fn new(severity: Severity, code: &'static str, range: Range<usize>, message: String) -> Self {
        Self {
            anchor: range.start,
            range,
            severity,
            code,
            message,
            label: None,
            help: None,
            notes: vec![],
            reason: None,
        }
    }

    /// Moves what was found in `item` into the document's offsets.
    pub fn placed(item: Item<'_>, found: &mlir_lens_ir::Diagnostic) -> Self {
        let notes =
            found.notes.iter().map(|(span, message)| Note { range: item.range(*span), message: message.clone() });
        let placed = Self {
            range: item.range(found.span),
            anchor: item.range(Span { start: found.anchor, end: found.anchor }).start,
            severity: found.severity,
            code: found.code.name(),
            message: found.message.clone(),
            label: found.label.clone(),
            help: found.help.clone(),
            notes: notes.collect(),
            reason: found.reason.clone(),
        };
        if found.code == Code::Syntax { explain_color_codes(item, placed) } else { placed }
    }
}

pub fn in_text_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by(|a, b| (a.range.start, a.range.end, &a.message).cmp(&(b.range.start, b.range.end, &b.message)));
    diagnostics.dedup();
    diagnostics
}
