//! The diagnostics of all items in one version, and the shortcut from one version's to the next.
//!
//! Most edits change the inside of a function, which no other item can see. Then the other items' cached results
//! need not even be checked, which in a large file takes longer than analysing the function.

use std::sync::Arc;

use mlir_lens_ide_db::{Cancel, Cancelled, Diagnostic, Item, Snapshot, link, map_items};
use mlir_lens_ir::Diagnostic as ItemDiagnostic;
use mlir_lens_syntax::SegmentKind;

use crate::legality::LegalityChecker;
use crate::releases::list_conflicting_items;
use crate::upstream_miscompiles::MiscompileAnalysis;

pub(crate) struct Report {
    checker: LegalityChecker,
    /// The items that have diagnostics.
    pub item_diagnostics: Vec<(usize, Vec<ItemDiagnostic>)>,
    /// The items with syntax that not every release accepts. It is empty if no release can be known.
    pub conflicting_items: Vec<usize>,
    pub link_errors: Vec<Diagnostic>,
    pub upstream_miscompiles: MiscompileAnalysis,
}

impl Report {
    pub fn new(snapshot: &Snapshot, checker: LegalityChecker, cancel: &Cancel) -> Result<Self, Cancelled> {
        cancel.check()?;
        let mut item_diagnostics = Vec::new();
        let mut stale = Vec::new();
        let shortcut = snapshot.get_checkpoint::<Self>().and_then(|(earlier, report)| {
            let is_reusable =
                report.checker == checker && report.link_errors.is_empty() && !earlier.has_body_dependencies();
            Some((is_reusable.then(|| find_body_only_changes(&earlier, snapshot))??, report))
        });
        match &shortcut {
            Some((changed, report)) => {
                let is_unchanged = |id: &usize| changed.binary_search_by_key(id, |item| item.id).is_err();
                item_diagnostics.extend(report.item_diagnostics.iter().filter(|(id, _)| is_unchanged(id)).cloned());
                stale.extend(changed);
            }
            None => snapshot.items().for_each(|item| match checker.get_cached_diagnostics(item) {
                Some(found) => item_diagnostics.push((item.id, found)),
                None => stale.push(item),
            }),
        }
        for fresh in map_items(&stale, |item| cancel.check().map(|()| (item.id, checker.check_item(item)))) {
            item_diagnostics.push(fresh?);
        }
        item_diagnostics.retain(|(_, found)| !found.is_empty());
        let link_errors = if shortcut.is_some() { Vec::new() } else { link(snapshot) };
        let upstream_miscompiles = match &shortcut {
            Some((changed, report)) => report.upstream_miscompiles.updated(changed, snapshot, &checker, cancel)?,
            None => MiscompileAnalysis::new(snapshot, &checker, cancel)?,
        };
        let settings = checker.settings();
        let conflicting_items = match &shortcut {
            _ if settings.release.is_none() && settings.tools.toolchain.is_none() => vec![],
            Some((changed, report)) => {
                let is_unchanged = |id: &usize| changed.binary_search_by_key(id, |item| item.id).is_err();
                report
                    .conflicting_items
                    .iter()
                    .copied()
                    .filter(is_unchanged)
                    .chain(list_conflicting_items(changed))
                    .collect()
            }
            None => list_conflicting_items(&Vec::from_iter(snapshot.items())),
        };
        Ok(Self { checker, item_diagnostics, conflicting_items, link_errors, upstream_miscompiles })
    }
}

/// Past this many edited items, reading them one after another to compare them would be slower than the full check.
const MAX_CHANGED_ITEMS: usize = 16;

/// The items that differ between two versions, provided that no other item can tell.
fn find_body_only_changes<'a>(earlier: &Snapshot, later: &'a Snapshot) -> Option<Vec<Item<'a>>> {
    let (old, new) = (earlier.segments().as_slice(), later.segments().as_slice());
    if old.len() != new.len() {
        return None;
    }
    let changed: Vec<_> = (0..new.len()).filter(|&index| !Arc::ptr_eq(&old[index], &new[index])).collect();
    let is_ops = |&index: &usize| old[index].kind() == SegmentKind::Ops && new[index].kind() == SegmentKind::Ops;
    if changed.len() > MAX_CHANGED_ITEMS || !changed.iter().all(is_ops) {
        return None;
    }
    let compare = |index: usize| {
        let item = later.item_at(later.segments().range(index).start)?;
        has_same_interface(earlier.item(item.id), item).then_some(item)
    };
    changed.into_iter().map(compare).collect()
}

fn has_same_interface(old: Item<'_>, new: Item<'_>) -> bool {
    let shows_only_symbols = |item: Item<'_>| {
        let segment = item.segment();
        !(segment.may_define_aliases()
            || segment.lacks_brace()
            || item.chunk().is_unbalanced
            || item.parsed().shares_values)
    };
    let symbols = |item: Item<'_>| -> Vec<_> {
        item.body().ops().filter_map(|op| Some((op.symbol_name()?.to_owned(), op.as_symbol()))).collect()
    };
    shows_only_symbols(old)
        && shows_only_symbols(new)
        && !new.newly_redefines(old)
        && old.segment().symbol_candidates().eq(new.segment().symbol_candidates())
        && symbols(old) == symbols(new)
}
