//! Adds what a function needs to the `spirv.target_env` that it is under.
//!
//! ```text
//! #spirv.vce<v1.3, [Shader], []>    ->    #spirv.vce<v1.3, [Shader, Int64], []>
//! ```

use std::ops::Range;

use mlir_lens_ide_db::{Item, TextEdit};
use mlir_lens_ide_diagnostics::{Target, can_lower, is_meant_for_spirv};
use mlir_lens_ir::parse::without_comments;
use mlir_lens_ir::{LegalizationReason, Op, Span};
use mlir_lens_lower_spirv::{Feature, check_legality, missing_features};
use rustc_hash::FxHashSet;

use super::selection::symbol_around;
use super::{Cursor, Offer};

const TRIPLE: &str = "#spirv.vce<";

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let Cursor { item, op, settings, .. } = cursor;
    let (owner, _) = symbol_around(op).filter(|&(owner, _)| is_meant_for_spirv(item, owner, settings))?;
    if !item.errors_in(owner).is_empty() || can_lower(item, owner, Target::Spirv, settings) {
        return None;
    }
    let symbols = item.symbols();
    let missing = missing_features(owner, &symbols);
    let names: Vec<_> = missing.iter().map(Feature::to_string).collect();
    let reasons: Vec<_> = missing.iter().map(|it| Some(LegalizationReason::MissingFeature(it.get_name()))).collect();
    check_legality(owner, &symbols).iter().find(|it| op.span().contains(it.span) && reasons.contains(&it.reason))?;
    let (holder, start) = stated_triple(item, owner)?;
    let edit = |(range, text): (Range<usize>, String)| TextEdit {
        range: holder.range(Span::new(start + range.start, start + range.end)),
        text,
    };
    let edits = additions(&without_comments(&holder.body().text()[start..]), &missing)?.into_iter().map(edit).collect();
    let offer = Offer::checked(item, format!("Add {} to spirv.target_env", names.join(" and ")), edits)?;
    // The program no longer runs on the devices that the user named.
    Some(offer.fixing(cursor.findings().into_iter().filter(|it| reasons.contains(&it.reason))).changing_meaning())
}

/// Where the inside of the nearest `#spirv.vce<…>` around `function` starts.
fn stated_triple<'a>(item: Item<'a>, function: Op<'a>) -> Option<(Item<'a>, usize)> {
    let modules = item.containers().filter_map(|it| Some((it, it.body().ops().next()?)));
    let mut holders = [(item, function)].into_iter().chain(modules);
    holders.find_map(|(item, op)| {
        let states_it = ["spirv.target_env", "targets"].iter().any(|name| op.has(name));
        states_it.then(|| triple_in(item, op.span()))?
    })
}

/// Looks in `span`, and then in the aliases that it leads to. Those name only earlier ones, so one pass is enough.
fn triple_in(item: Item<'_>, span: Span) -> Option<(Item<'_>, usize)> {
    let earlier = item.chunk().alias_items.iter().rev().filter(|&&id| id < item.id).map(|&id| item.snapshot.item(id));
    let aliases = earlier.flat_map(|home| {
        let value = move |name: &Span| name.end as usize..home.body().text().len();
        home.parsed().unit.aliases.iter().rev().map(move |(name, at, _)| (Some(name.as_str()), home, value(at)))
    });
    let mut expected = FxHashSet::<String>::default();
    for (name, home, range) in [(None, item, span.range())].into_iter().chain(aliases) {
        if name.is_none_or(|name| expected.contains(name)) {
            let text = without_comments(&home.body().text()[range.clone()]);
            if let Some(at) = text.find(TRIPLE) {
                return Some((home, range.start + at + TRIPLE.len()));
            }
            expected.extend(text.split(|it: char| !it.is_alphanumeric() && !"#_$.-".contains(it)).map(String::from));
        }
    }
    None
}

/// The changes to `triple`, which reads `version, [capabilities], [extensions]`.
fn additions(triple: &str, missing: &[Feature]) -> Option<Vec<(Range<usize>, String)>> {
    let (mut lists, mut changes) = ([vec![], vec![]], vec![]);
    for feature in missing {
        match feature {
            Feature::Capability(capability) => lists[0].push(format!("{capability:?}")),
            Feature::Extension(name, _) => lists[1].push((*name).into()),
            // They come in rising order.
            Feature::Version(minor) => changes = vec![(0..triple.find(',')?, format!("v1.{minor}"))],
        }
    }
    for (names, (end, _)) in lists.iter().zip(triple.match_indices(']')).filter(|(names, _)| !names.is_empty()) {
        let before = triple[..end].trim_end();
        let comma = if before.ends_with('[') { "" } else { ", " };
        changes.push((before.len()..before.len(), format!("{comma}{}", names.join(", "))));
    }
    Some(changes)
}
