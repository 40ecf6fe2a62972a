//! The edits to one item: text replaced, ops rewritten or removed, and uses moved to other values.

use mlir_lens_dialects::EmitC;
use mlir_lens_ide_db::{Item, TextEdit, sorted};
use mlir_lens_ir::{Op, Span, Value, ValueId};
use mlir_lens_syntax::{TokenKind, tokens};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ops_of;
use crate::actions::placement::{margin, with_its_line, with_line_ends_of};
use crate::actions::trial::Trial;
use crate::actions::written_values::{Definitions, WrittenValue, written_values};
use crate::actions::{ActionKind, Offer};

pub(in crate::actions) struct Patch<'a> {
    pub item: Item<'a>,
    edits: Vec<(Span, String)>,
    forwarded: FxHashMap<ValueId, Value<'a>>,
    renamed: FxHashMap<ValueId, String>,
    taken_names: FxHashSet<String>,
    /// How many names have been made of each stem.
    stems: FxHashMap<String, usize>,
}

impl<'a> Patch<'a> {
    pub fn new(item: Item<'a>) -> Self {
        let (forwarded, renamed, taken_names, stems) = Default::default();
        Self { item, edits: vec![], forwarded, renamed, taken_names, stems }
    }

    /// An edit that lies inside another is dropped.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.edits.push((span, with_line_ends_of(self.item, text.into())));
    }

    /// Rewrites `op` from its name on. Its results and location stay.
    pub fn rewrite(&mut self, op: Op<'_>, new: String) {
        let text = op.body.text();
        let start = op.name_span().start as usize;
        let end = if op.location().is_empty() { op.span().end } else { op.location().start };
        let start = start - usize::from(text[..start].ends_with('"'));
        self.replace(Span::new(start, text[..end as usize].trim_end().len()), new);
    }

    pub fn insert_before(&mut self, op: Op<'_>, line: &str) {
        let start = op.span().start as usize;
        self.replace(Span::new(start, start), format!("{line}\n{}", margin(op.body.text(), start)));
    }

    pub fn remove(&mut self, op: Op<'_>) {
        self.replace(with_its_line(op.body.text(), op.span()), "");
    }

    /// Makes the users of `old` use `new`.
    pub fn forward(&mut self, old: Value<'_>, new: Value<'a>) {
        let new = self.forwarded.get(&new.id).copied().unwrap_or(new);
        self.forwarded.insert(old.id, new);
    }

    /// Makes the users of `old` use the value called `name`.
    pub fn rename(&mut self, old: Value<'_>, name: String) {
        self.renamed.insert(old.id, name);
    }

    /// The value that the users of `value` end up with.
    fn last_of<'v>(&self, value: Value<'v>) -> Value<'v> {
        let chain = std::iter::successors(Some(value.id), |id| self.forwarded.get(id).map(|next| next.id));
        value.body.value(chain.take(self.forwarded.len() + 1).last().unwrap_or(value.id))
    }

    /// How a use of `value` is written after the patch.
    pub fn name_of(&self, value: Value<'_>) -> String {
        let last = self.last_of(value);
        self.renamed.get(&last.id).cloned().unwrap_or_else(|| last.to_string())
    }

    /// A value's name, with its `%`, that the item does not have yet.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        if self.taken_names.is_empty() {
            let values = written_values(self.item.body().text(), 0);
            self.taken_names.extend(values.map(|value| format!("%{}", value.name)));
        }
        let stem = format!("%{}{stem}", if stem.starts_with(|it: char| it.is_ascii_digit()) { "v" } else { "" });
        let count = self.stems.entry(stem.clone()).or_default();
        loop {
            let name = if *count == 0 { stem.clone() } else { format!("{stem}_{count}") };
            *count += 1;
            if !self.item.is_module_value(&name[1..]) && self.taken_names.insert(name.clone()) {
                return name;
            }
        }
    }

    fn move_uses(&mut self) -> Option<()> {
        let body = self.item.body();
        // The body of an expression calls its arguments by the names of its operands.
        for expression in ops_of(self.item).into_iter().filter(|op| op.is(EmitC::Expression)) {
            for (argument, operand) in expression.region(0).arguments().zip(expression.operands()) {
                if !expression.region(0).span().contains(argument.span()) {
                    self.forward(argument, operand);
                }
            }
        }
        let definitions = Definitions::of(self.item);
        for WrittenValue { span, name, index } in written_values(body.text(), 0) {
            let Some(user) = body.op_at(span.start) else { continue };
            let used = user.operands().find(|it| it.name() == name && it.pack_index().unwrap_or(0) == index);
            if let Some(used) = used.filter(|&it| self.name_of(it) != it.to_string()) {
                let new = self.last_of(used);
                if !self.renamed.contains_key(&new.id) && definitions.may_hide(new, user) {
                    return None;
                }
                self.edits.push((span, self.name_of(used)));
            }
        }
        Some(())
    }

    /// Fails if a comment would be lost, or a use would mean another value.
    pub fn finish(mut self) -> Option<Vec<TextEdit>> {
        if !self.forwarded.is_empty() || !self.renamed.is_empty() {
            self.move_uses()?;
        }
        self.edits.sort_by_key(|(span, _)| (span.start, !span.is_empty(), std::cmp::Reverse(span.end)));
        let (mut edits, mut end) = (vec![], 0);
        for (span, text) in self.edits {
            if span.start >= end {
                if tokens(&self.item.body().text()[span.range()], 0).any(|token| token.kind == TokenKind::Comment) {
                    return None;
                }
                end = span.end;
                edits.push(TextEdit { range: self.item.range(span), text });
            }
        }
        Some(edits)
    }
}

/// The edits of `patches`, unless they trade an error about a type for one of another kind.
pub(in crate::actions) fn checked_edits(patches: Vec<Patch<'_>>) -> Option<Vec<TextEdit>> {
    let snapshot = patches.first()?.item.snapshot;
    let edits = sorted(patches.into_iter().map(Patch::finish).collect::<Option<Vec<_>>>()?.concat());
    Trial::of(snapshot, &edits)?.worsens_nothing().then_some(edits)
}

pub(in crate::actions) fn offer_patches<'a>(title: String, patches: Vec<Patch<'_>>) -> Option<Offer<'a>> {
    checked_edits(patches).map(|edits| Offer::new(title, ActionKind::QuickFix, || Some(edits)))
}
