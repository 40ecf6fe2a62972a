//! What a toolchain found in one version of a document, and what of that holds in a later one.

use std::ops::Range;
use std::sync::OnceLock;

use mlir_lens_ide_db::{Diagnostic, Item, Note, Snapshot, in_text_order};
use mlir_lens_ide_diagnostics::{Expectations, Settings};
use mlir_lens_ir::{Code, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classify::{MISSING_DIALECT, OTHER_RELEASE, REJECTED};
use super::{FAILED, fingerprint};
use crate::excerpt::locations;

/// A segment in any version: its text, and how many with that text come before.
type Identity = (u64, usize);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolchainReport {
    /// The segments whose built-in errors are withdrawn.
    overruled: FxHashSet<Identity>,
    /// In the order of the text, with offsets into the version that had `segments`.
    diagnostics: Vec<Diagnostic>,
    segments: Vec<(usize, Identity)>,
}

#[derive(Default)]
struct VerifierCache {
    /// A hash of the segment's text.
    fingerprint: OnceLock<u64>,
    accepted: OnceLock<()>,
}

/// Whether a toolchain has accepted `item` in spite of built-in errors.
pub fn is_accepted_by_toolchain(item: Item<'_>) -> bool {
    item.cache().extensions.get::<VerifierCache>().accepted.get().is_some()
}

/// Each segment, with where it starts.
fn identify_segments(snapshot: &Snapshot) -> Vec<(usize, Identity)> {
    let mut seen = FxHashMap::<u64, usize>::default();
    let identify = |at| {
        let text = *snapshot
            .cache(at)
            .extensions
            .get::<VerifierCache>()
            .fingerprint
            .get_or_init(|| fingerprint(snapshot.segment(at).text()));
        (snapshot.segments().range(at).start, (text, *seen.entry(text).and_modify(|count| *count += 1).or_default()))
    };
    (0..snapshot.segments().as_slice().len()).map(identify).collect()
}

impl ToolchainReport {
    /// `accepted` are items.
    pub(super) fn new(snapshot: &Snapshot, mut accepted: Vec<usize>, diagnostics: Vec<Diagnostic>) -> Self {
        accepted.retain(|&id| !snapshot.item(id).verified().value.diagnostics.is_empty());
        for item in accepted.iter().map(|&id| snapshot.item(id)) {
            if item.verified().value.errors().next().is_some() {
                _ = item.cache().extensions.get::<VerifierCache>().accepted.set(());
            }
        }
        if accepted.is_empty() && diagnostics.is_empty() {
            return Self::default();
        }
        let segments = identify_segments(snapshot);
        let overruled = accepted.into_iter().map(|id| segments[snapshot.layout().entries[id].segment].1).collect();
        Self { overruled, diagnostics: in_text_order(diagnostics), segments }
    }

    /// Whether it has the hint that the tool lacks a dialect, which a workspace shows only once.
    pub fn has_dialect_hint(&self) -> bool {
        self.diagnostics.iter().any(|found| found.code == MISSING_DIALECT)
    }

    pub fn remove_dialect_hint(&mut self) {
        self.diagnostics.retain(|found| found.code != MISSING_DIALECT);
    }

    /// Whether the tool crashed, hung or failed without saying where.
    pub fn has_failure(&self) -> bool {
        self.diagnostics.iter().any(|found| found.code == FAILED)
    }

    /// `built_in`, which are unsilenced and of `snapshot`, less what the toolchain overrules and with what it adds.
    pub fn merge(
        &self,
        snapshot: &Snapshot,
        settings: &Settings,
        mut built_in: Vec<Diagnostic>,
        silences: bool,
    ) -> Vec<Diagnostic> {
        let mut added = Vec::new();
        if !self.segments.is_empty() {
            let now = identify_segments(snapshot);
            let withdrawn = self.list_withdrawn(snapshot, &now);
            let is_withdrawn = |it: &mut Diagnostic| withdrawn.contains(&(it.range.clone(), it.message.clone()));
            let mut unchecked: Vec<_> = built_in.extract_if(.., is_withdrawn).collect();
            unchecked.retain(|it| it.severity == Severity::Error && !settings.targets.is_empty());
            unchecked.dedup_by_key(|it| snapshot.segments().index_at(it.anchor));
            built_in.extend(unchecked.into_iter().map(unchecked_for_targets));
            let starts = now.into_iter().map(|(start, identity)| (identity, start)).collect();
            added.extend(self.diagnostics.iter().filter_map(|found| self.relocate(found, &starts)));
            if !added.is_empty() {
                let repeats = repeats(snapshot, &built_in);
                added.retain(|found| found.code == FAILED || !repeats(found));
            }
        }
        let (mut rejections, mut remarks): (Vec<_>, Vec<_>) = added.into_iter().partition(|it| it.code == REJECTED);
        built_in.append(&mut rejections);
        if silences && !(built_in.is_empty() && remarks.is_empty()) {
            let expectations = Expectations::new(snapshot);
            expectations.silence(&mut built_in);
            let as_error = |found: &Diagnostic| Diagnostic { severity: Severity::Error, ..found.clone() };
            remarks.retain(|found| found.code != OTHER_RELEASE || !expectations.covers(&as_error(found)));
        }
        for codes in [&[FAILED][..], &[MISSING_DIALECT, OTHER_RELEASE]] {
            built_in.extend(codes.iter().find_map(|code| remarks.iter().find(|it| it.code == *code)).cloned());
        }
        in_text_order(built_in)
    }

    fn list_withdrawn(&self, snapshot: &Snapshot, now: &[(usize, Identity)]) -> FxHashSet<(Range<usize>, String)> {
        let overruled = now.iter().filter(|(_, identity)| self.overruled.contains(identity));
        let mut withdrawn = FxHashSet::default();
        for item in overruled.filter_map(|&(start, _)| snapshot.item_at(start)) {
            // The tool is not shown locations.
            let (unseen, verified) = (locations(item.segment().text()), item.verified());
            let seen = verified.value.diagnostics.iter().filter(|found| {
                let start = found.span.start as usize;
                !unseen.get(unseen.partition_point(|it| it.end <= start)).is_some_and(|it| it.contains(&start))
            });
            withdrawn.extend(seen.map(|found| (item.range(found.span), found.message.clone())));
        }
        withdrawn
    }

    /// `None` if its segment was edited.
    fn relocate(&self, found: &Diagnostic, starts: &FxHashMap<Identity, usize>) -> Option<Diagnostic> {
        let shift = |range: &Range<usize>| {
            let at = self.segments.partition_point(|(start, _)| *start <= range.start).checked_sub(1)?;
            let (old, identity) = &self.segments[at];
            starts.get(identity).map(|new| new + (range.start - old)..new + (range.end - old))
        };
        let notes = found.notes.iter().filter_map(|note| Some(Note { range: shift(&note.range)?, ..note.clone() }));
        let anchor = shift(&(found.anchor..found.anchor))?.start;
        Some(Diagnostic { range: shift(&found.range)?, anchor, notes: notes.collect(), ..found.clone() })
    }
}

/// What is left of a withdrawn error where a target is asked for, since only what we accept is lowered.
fn unchecked_for_targets(error: Diagnostic) -> Diagnostic {
    let message = "not checked against the target: the toolchain accepts this, but the built-in engine does not".into();
    let warning = Diagnostic::new(Severity::Warning, Code::NoLowering.name(), error.range, message);
    Diagnostic { anchor: error.anchor, label: Some(error.message), ..warning }
}

/// Tells whether a toolchain's diagnostic is about an error that one of `built_in` reports.
fn repeats<'a>(snapshot: &'a Snapshot, built_in: &[Diagnostic]) -> impl Fn(&Diagnostic) -> bool + use<'a> {
    let location = |offset: usize| {
        let at = snapshot.segments().index_at(offset)?;
        let offset = offset - snapshot.segments().range(at).start;
        let index = snapshot.segment(at).index_op_at(offset);
        Some((at, index.op_at(offset).map(|op| index.ops[op as usize].range.start)))
    };
    let (mut ops, mut invalid, mut unparsable) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for found in built_in
        .iter()
        .filter(|it| ![Code::NoLowering, Code::Release, Code::StockMiscompile].map(Code::name).contains(&it.code))
    {
        ops.extend([location(found.anchor), location(found.range.start)]);
        let segment = snapshot.segments().index_at(found.anchor).filter(|_| found.severity == Severity::Error);
        invalid.extend(segment);
        // Two parsers need not stop at the same token.
        unparsable.extend(segment.filter(|_| found.code == Code::Syntax.name()));
    }
    move |found| {
        let segments = if found.severity == Severity::Error { &unparsable } else { &invalid };
        let is_explained = |(at, _)| found.code != MISSING_DIALECT && segments.contains(&at);
        let anchor = location(found.anchor);
        ops.contains(&anchor) || anchor.is_some_and(is_explained)
    }
}
