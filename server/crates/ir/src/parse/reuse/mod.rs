//! What one reading leaves for the next, so that an edit in a long function parses only what it must.
//!
//! Only a **plain** op is copied: one whose reading depends on nothing but its text, its context, its aliases and the
//! types of the values that it uses, and does nothing but define its results. Whenever in doubt, the op is parsed.

mod copy;
mod earlier;

use mlir_lens_syntax::{NameId, NameTable};

pub(super) use self::earlier::Earlier;
use super::{Context, Parser};
use crate::{Name, ValueId};

/// An op is checked with all inside it before it is copied, and each of those again if that fails.
const MOST_INNER_OPS: usize = u8::MAX as usize;

#[derive(Debug, Default)]
pub(super) struct Reusable {
    pub table: NameTable,
    /// By value, the name that defines it and the results that follow it.
    value_names: Vec<Option<NameId>>,
    /// One for each op in the text, in the order of their starts.
    records: Vec<Record>,
    /// The depths and contexts at which ops stand. Versions share the numbering.
    settings: Vec<(u32, Context)>,
    /// Each use of an alias from before the text.
    pub alias_uses: Vec<Name>,
    /// Counts what keeps the op being read, and those around it, from being plain.
    doubts: usize,
    is_given_up: bool,
}

/// It is kept small, since copying a long function takes as long as its memory takes to pass.
#[derive(Clone, Copy, Debug)]
struct Record {
    position: u32,
    /// Its place in `Reusable::settings`.
    setting: u32,
    start: Sizes<u32>,
    is_plain: bool,
    /// These two are known only for a plain op: what reading it added, and how many of the next records are inside it.
    added: Sizes<u16>,
    inner: u8,
}

/// The lengths of the lists that reading adds to.
#[derive(Clone, Copy, Debug, Default)]
struct Sizes<T> {
    ops: T,
    values: T,
    blocks: T,
    regions: T,
    alias_uses: T,
}

impl<T> Sizes<T> {
    #[inline]
    fn with<U, V>(self, other: Sizes<U>, mut combine: impl FnMut(T, U) -> V) -> Sizes<V> {
        Sizes {
            ops: combine(self.ops, other.ops),
            values: combine(self.values, other.values),
            blocks: combine(self.blocks, other.blocks),
            regions: combine(self.regions, other.regions),
            alias_uses: combine(self.alias_uses, other.alias_uses),
        }
    }
}

impl Record {
    fn end(&self) -> Sizes<u32> {
        self.start.with(self.added, |start, added| start + u32::from(added))
    }
}

/// How the text that was just read came out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Understood,
    /// Custom syntax of an op that we do not know.
    Skipped,
    Doubtful,
}

impl Reusable {
    pub fn new(ops: usize, earlier: Option<&Earlier<'_>>) -> Self {
        Self {
            value_names: Vec::with_capacity(ops),
            records: Vec::with_capacity(ops),
            settings: earlier.map(|earlier| earlier.unit.reusable.settings.clone()).unwrap_or_default(),
            ..Self::default()
        }
    }

    fn setting_number(&mut self, setting: (u32, Context)) -> u32 {
        let known = self.settings.iter().rposition(|known| *known == setting);
        known.unwrap_or_else(|| {
            self.settings.push(setting);
            self.settings.len() - 1
        }) as u32
    }

    fn name_of(&self, value: u32) -> Option<NameId> {
        *self.value_names.get(value as usize)?
    }
}

impl Parser<'_> {
    /// Copies the op that is next if that is sure to give the same as `parse` does.
    pub(super) fn copy_or(&mut self, parse: impl FnOnce(&mut Self) -> Outcome) {
        if self.copy_op().is_some() {
            return;
        }
        let (at, start, before) = (self.reusable.records.len(), self.sizes(), self.trouble());
        let (position, setting) = (self.position as u32, self.reusable.setting_number((self.nesting, self.context)));
        let record = Record { position, setting, start, is_plain: false, added: Sizes::default(), inner: 0 };
        self.reusable.records.push(record);
        let outcome = parse(self);

        let inner = self.reusable.records.len() - at - 1;
        // A successor's block belongs to the region around the op.
        let branches = self.body.ops.values().next_back().is_some_and(|op| !op.successors.is_empty());
        let mut fits = inner <= MOST_INNER_OPS;
        let added = self.sizes().with(start, |end, start| {
            fits &= end - start <= u16::MAX.into();
            (end - start) as u16
        });
        let is_plain = outcome != Outcome::Doubtful
            && self.trouble() == before
            && fits
            && !(branches || self.reusable.is_given_up);
        self.reusable.records[at] = Record { is_plain, added, inner: inner as u8, ..record };
        // The types of its results are learned from their uses, which a copy of the op around it would not repeat.
        if outcome != Outcome::Understood {
            self.doubt();
        }
    }

    fn sizes(&self) -> Sizes<u32> {
        let (body, uses) = (&self.body, &self.reusable.alias_uses);
        let [ops, values, blocks, regions, alias_uses] =
            [body.ops.len(), body.values.len(), body.blocks.len(), body.regions.len(), uses.len()].map(|it| it as u32);
        Sizes { ops, values, blocks, regions, alias_uses }
    }

    fn trouble(&self) -> (usize, usize) {
        (self.reusable.doubts, self.diagnostics.len())
    }

    /// Notes that what is being read depends on, or changes, more than a plain op does.
    pub(super) fn doubt(&mut self) {
        self.reusable.doubts += 1;
    }

    /// Copies nothing more, and leaves nothing more to copy.
    pub(super) fn give_up_reuse(&mut self) {
        (self.earlier, self.reusable.is_given_up) = (None, true);
    }

    /// Makes `name` stand for `count` values from `first` on, as their own name.
    pub(super) fn bind(&mut self, name: NameId, first: ValueId, count: u32) {
        self.names.bindings.bind(name, first, count);
        let names = &mut self.reusable.value_names;
        names.resize(self.body.values.len(), None);
        names[first.into_raw().into_u32() as usize] = Some(name);
    }
}
