//! The last guard against an edit that breaks the file: reading and verifying what it would change.

use std::iter::Sum;
use std::ops::Range;

use mlir_lens_ide_db::{Item, Snapshot, TextEdit, VisibleAliases, edited, spliced};
use mlir_lens_ir::{Code, Diagnostic, Lookup, ParseResult, Severity, Symbols, reparse};
use mlir_lens_syntax::SegmentKind;
use mlir_lens_verify::verify;
use rustc_hash::FxHashMap;

/// How much `mlir-opt` would reject.
#[derive(Clone, Copy, Default)]
pub(super) struct ErrorCounts {
    pub all: usize,
    /// Those that are not about a type that EmitC lacks.
    others: usize,
}

impl ErrorCounts {
    pub fn of(item: Item<'_>) -> Self {
        Self::among(item, &item.parsed().unit, &item.verified().value.diagnostics)
    }

    fn not_about_types(count: usize) -> Self {
        Self { all: count, others: count }
    }

    fn among<'a>(item: Item<'_>, unit: &ParseResult, found: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        let rejected = found.into_iter().filter(|it| it.severity == Severity::Error || it.code == Code::UnknownOp);
        let each = rejected.map(|it| Self { all: 1, others: usize::from(it.code != Code::EmitcType) });
        each.chain([Self::not_about_types(unit.free_uses.len() + item.count_value_errors(unit))]).sum()
    }
}

impl Sum for ErrorCounts {
    fn sum<I: Iterator<Item = Self>>(faults: I) -> Self {
        faults.fold(Self::default(), |sum, it| Self { all: sum.all + it.all, others: sum.others + it.others })
    }
}

/// The faults before and after some edits: in each item that they change, or else in all that they span.
pub(super) struct Trial(Vec<(ErrorCounts, ErrorCounts)>);

impl Trial {
    /// `edits` are sorted and disjoint. Nothing if there are none.
    pub fn of(snapshot: &Snapshot, edits: &[TextEdit]) -> Option<Self> {
        let span = edits.first()?.range.start..edits.last()?.range.end;
        Self::item_by_item(snapshot, edits).or_else(|| {
            let new_end = edits.iter().fold(span.end, |end, edit| end + edit.text.len() - edit.range.len());
            let (start, after) = (span.start.saturating_sub(1), edited(snapshot, edits));
            let faults = |snapshot, end| items_in(snapshot, start..end).map(ErrorCounts::of).sum();
            let mut trial = vec![(faults(snapshot, span.end), faults(&after, new_end))];
            if items_in(snapshot, start..span.end).any(|item| item.parsed().shares_values) {
                // A value that is gone leaves its errors in other items.
                let in_uses = |snapshot: &Snapshot| {
                    ErrorCounts::not_about_types(snapshot.items().flat_map(Item::use_errors).count())
                };
                trial.push((in_uses(snapshot), in_uses(&after)));
            }
            Some(Self(trial))
        })
    }

    /// For edits inside plain ops. A new version of the document would cost time for every item that it has.
    fn item_by_item(snapshot: &Snapshot, edits: &[TextEdit]) -> Option<Self> {
        let segment = |edit: &TextEdit| snapshot.segments().index_at(edit.range.start);
        let reread = |own: &[TextEdit]| {
            let item = snapshot.item_at(own[0].range.start)?;
            Some((item, reread_item(item, own)?))
        };
        let changed: Vec<_> = edits.chunk_by(|a, b| segment(a) == segment(b)).map(reread).collect::<Option<_>>()?;
        // Each is compared with the values that the others had before.
        if changed.iter().filter(|(item, _)| item.parsed().shares_values).count() > 1 {
            return None;
        }
        let mut symbols = FxHashMap::default();
        for (item, _) in &changed {
            let old = item.body().ops().filter_map(|op| op.symbol_name());
            symbols.extend(old.map(|name| ((item.scope_id(), name), Lookup::Missing)));
        }
        for (item, unit) in &changed {
            let new = unit.body.ops().filter_map(|op| Some(((item.scope_id(), op.symbol_name()?), op.as_symbol())));
            symbols.extend(new);
        }
        let compare = |&(item, ref unit): &(Item<'_>, ParseResult)| {
            let found = verify(&unit.body, &ChangedSymbols { item, symbols: &symbols });
            (ErrorCounts::of(item), ErrorCounts::among(item, unit, unit.diagnostics.iter().chain(&found)))
        };
        Some(Self(changed.iter().map(compare).collect()))
    }

    fn totals(&self) -> (usize, usize) {
        self.0.iter().fold((0, 0), |(old, new), (before, after)| (old + before.all, new + after.all))
    }

    pub fn adds_no_error(&self) -> bool {
        let (before, after) = self.totals();
        after <= before
    }

    pub fn removes_an_error(&self) -> bool {
        let (before, after) = self.totals();
        after < before
    }

    /// Whether no item gets more errors, or trades one about a type for one of another kind.
    pub fn worsens_nothing(&self) -> bool {
        self.0.iter().all(|(before, after)| after.all <= before.all && after.others <= before.others)
    }
}

/// `item` as it would read after `edits`, if it is a run of plain ops that holds them all.
pub(super) fn reread_item(item: Item<'_>, edits: &[TextEdit]) -> Option<ParseResult> {
    let range = item.start()..item.start() + item.segment().text().len();
    let is_plain = item.segment().kind() == SegmentKind::Ops && !item.segment().may_define_aliases();
    let text = (is_plain && edits.last()?.range.end <= range.end).then(|| spliced(item.snapshot, range, edits))?;
    let (earlier, aliases) = (&item.parsed().unit, VisibleAliases::before(item));
    Some(reparse(Some(earlier), text.into(), item.snapshot.registry(), &aliases, item.get_container_definition()))
}

fn items_in(snapshot: &Snapshot, range: Range<usize>) -> impl Iterator<Item = Item<'_>> {
    snapshot.segments_in(&range).filter_map(|at| snapshot.item_at(snapshot.segments().range(at).start))
}

/// What `item` can refer to, with the `symbols` of the changed items, by scope, in place of the document's.
struct ChangedSymbols<'a> {
    item: Item<'a>,
    symbols: &'a FxHashMap<(usize, &'a str), Lookup>,
}

impl Symbols for ChangedSymbols<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        self.symbols.get(&(self.item.scope_id(), name)).cloned().unwrap_or_else(|| self.item.symbols().lookup(name))
    }
}
