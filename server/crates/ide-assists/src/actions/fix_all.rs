//! Applies the safe fixes of a document's diagnostics until none is left.

use mlir_lens_ide_db::{Cancel, Diagnostic, Severity, Snapshot, TextEdit, composed, edited, sorted};
use mlir_lens_ide_diagnostics::{Settings, Target, TypeTable, collect_diagnostics};
use mlir_lens_ir::Code;
use rustc_hash::{FxHashMap, FxHashSet};

use super::retype::IllegalType;
use super::typo_fixes::typo_fixes;
use super::{Cursor, Handler, Offer, add_include, adds_no_error, annotation, cursor};
use super::{did_you_mean, function_storage, lvalue_to_pointer, migrate, opaque_type, remove_cast, transform};
use crate::transform::check_scripts;

/// Ends the work if fixes keep undoing one another.
const MAX_ROUNDS: usize = 10_000;

/// Trying a fix of one word alone reads its whole segment. After this many tries and bytes, they end there.
const MAX_SINGLE_FIX_ATTEMPTS: usize = 16;
const MAX_SINGLE_FIX_BYTES: usize = 1 << 20;

/// The codes of the diagnostics that a type may be the cause of.
pub(super) const TYPE_CODES: &[Code] = &[Code::EmitcType, Code::NoLowering];

/// The handlers that may have a safe fix for some codes. Others may look at the whole document, so they are not asked.
const SAFE_FIXES: &[(&[Code], Handler)] = &[
    (&[Code::Retired], transform::offer_new_spelling),
    (&[Code::TypeMismatch], annotation::offer),
    (TYPE_CODES, lvalue_to_pointer::offer_if_safe),
];

/// How many such tries each item has had, over all rounds.
type AttemptCounts = FxHashMap<usize, usize>;

pub struct Fixed {
    /// Sorted and disjoint, in the offsets of the original.
    pub edits: Vec<TextEdit>,
    /// How many fixes they are.
    pub count: usize,
    /// What is still wrong, in the offsets of the result.
    pub left: Vec<Diagnostic>,
}

/// The edits for `count` diagnostics.
pub(super) struct Fix {
    pub edits: Vec<TextEdit>,
    pub count: usize,
}

impl Fix {
    fn single(edits: Vec<TextEdit>) -> Self {
        Self { edits, count: 1 }
    }
}

pub fn fix_all(snapshot: &Snapshot, settings: &Settings) -> Fixed {
    fix_selected(snapshot, settings, |_| true)
}

/// Leaves warnings, so that a migration does not rewrite a test of a conversion that must fail.
pub fn fix_errors(snapshot: &Snapshot, settings: &Settings) -> Fixed {
    fix_selected(snapshot, settings, |diagnostic| diagnostic.severity == Severity::Error)
}

fn fix_selected(snapshot: &Snapshot, settings: &Settings, is_selected: fn(&Diagnostic) -> bool) -> Fixed {
    let (mut snapshot, mut rounds) = (snapshot.clone(), vec![]);
    let (mut edits, mut count, mut tries) = (vec![], 0, AttemptCounts::default());
    loop {
        let mut left =
            collect_diagnostics(&snapshot, settings, &[check_scripts], &Cancel::default()).expect("nothing cancels it");
        left.retain(is_selected);
        let fixes = next_fixes(&snapshot, settings, &left, &mut tries);
        let fixed: usize = fixes.iter().map(|fix| fix.count).sum();
        let round = sorted(fixes.into_iter().flat_map(|fix| fix.edits).collect());
        // Equal edits alone are no cycle: removing a line puts the next one in its place.
        let state = (left.len(), round.clone());
        if round.is_empty() || rounds.len() == MAX_ROUNDS || rounds.contains(&state) {
            return Fixed { edits, count, left };
        }
        let round = migrate::migrate_inserted_text(&snapshot, settings, round);
        count += fixed;
        edits = composed(&edits, &snapshot, &round);
        snapshot = edited(&snapshot, &round);
        rounds.push(state);
    }
}

/// The fixes of the first kind that has any. Every round checks the whole document, so each takes on all that it can.
fn next_fixes(snapshot: &Snapshot, settings: &Settings, found: &[Diagnostic], tries: &mut AttemptCounts) -> Vec<Fix> {
    let about_types = found.iter().filter(|it| has_code(it, TYPE_CODES));
    let cursors: Vec<_> = about_types.filter_map(|it| cursor_on(snapshot, settings, it)).collect();
    let includes = || settings.targets.contains(&Target::C).then(|| add_include::all_missing(snapshot));
    let kinds: [&mut dyn FnMut() -> Vec<Fix>; 7] = [
        &mut || migrate::fix_all_items(snapshot, settings, found),
        &mut || typo_fixes(snapshot, found).into_iter().map(|edit| Fix::single(vec![edit])).collect(),
        &mut || lvalue_to_pointer::fix_together(&cursors).into_iter().collect(),
        &mut || function_storage::fix_together(snapshot, &cursors),
        &mut || independent_fixes(snapshot, settings, found, tries),
        &mut || cursors.chunk_by(|a, b| a.item.id == b.item.id).filter_map(remove_cast::fix_together).collect(),
        &mut || includes().into_iter().flatten().map(Fix::single).collect(),
    ];
    kinds.into_iter().map(|kind| kind()).find(|fixes| !fixes.is_empty()).unwrap_or_default()
}

pub(super) fn has_code(found: &Diagnostic, codes: &[Code]) -> bool {
    codes.iter().any(|code| code.name() == found.code)
}

fn cursor_on<'a>(snapshot: &'a Snapshot, settings: &'a Settings, found: &Diagnostic) -> Option<Cursor<'a>> {
    cursor(snapshot, settings, found.range.start..found.range.start)
}

/// Fixes that share no segment, so that none depends on what another changes.
fn independent_fixes(
    snapshot: &Snapshot,
    settings: &Settings,
    found: &[Diagnostic],
    tries: &mut AttemptCounts,
) -> Vec<Fix> {
    let segment = |offset: usize| snapshot.segments().index_at(offset).unwrap_or_default();
    let (mut fixes, mut taken) = (vec![], FxHashSet::default());
    let mut exceeds_attempt_limit = |found: &Diagnostic| {
        let Some(item) = snapshot.item_at(found.range.start) else { return false };
        let is_typo = has_code(found, &[Code::TypeMismatch]) || did_you_mean::dialect_edit(item, found).is_some();
        let tries = tries.entry(item.id).or_default();
        *tries += usize::from(is_typo);
        is_typo && *tries > MAX_SINGLE_FIX_ATTEMPTS.max(MAX_SINGLE_FIX_BYTES / item.segment().text().len())
    };
    for found in found {
        if taken.contains(&segment(found.range.start)) || exceeds_attempt_limit(found) {
            continue;
        }
        let Some(edits) = safe_fix(snapshot, settings, found) else { continue };
        let touched: Vec<_> = edits.iter().flat_map(|it| segment(it.range.start)..=segment(it.range.end)).collect();
        if !touched.iter().any(|index| taken.contains(index)) {
            taken.extend(touched.into_iter().chain([segment(found.range.start)]));
            fixes.push(Fix::single(edits));
        }
    }
    fixes
}

/// The first safe fix for `found` that holds.
fn safe_fix(snapshot: &Snapshot, settings: &Settings, found: &Diagnostic) -> Option<Vec<TextEdit>> {
    let cursor = cursor_on(snapshot, settings, found);
    let checked = |offer: Offer<'_>| {
        let applies = offer.is_safe && offer.fixes.iter().any(|it| it.range == found.range);
        applies.then(|| offer.sorted_edits())?.filter(|edits| adds_no_error(snapshot, edits))
    };
    let listed_type = || {
        let types = Some(&settings.c.types).filter(|&it| has_code(found, TYPE_CODES) && *it != TypeTable::default())?;
        let illegal =
            cursor.map_or_else(|| IllegalType::in_alias(snapshot, settings, found.range.start), IllegalType::at);
        checked(opaque_type::offer(&illegal.filter(|it| types.get(&it.ty).is_some())?)?)
    };
    let mut handlers = SAFE_FIXES.iter().filter(|(codes, _)| has_code(found, codes));
    listed_type()
        .or_else(|| handlers.find_map(|(_, handler)| checked(handler(cursor?)?)))
        .or_else(|| checked(did_you_mean::dialect_offer(cursor?.item, found)?))
}
