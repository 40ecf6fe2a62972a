//! Keeps the diagnostics for a target in agreement with a lowering that goes through the toolchain.

use mlir_lens_ide_db::{Diagnostic, Snapshot, outermost};
use mlir_lens_ide_diagnostics::{Settings, Target};
use mlir_lens_ir::{Code, Severity};
use rustc_hash::FxHashSet;

use super::{classify_refusal, find_fallback_engine, is_blocker};
use crate::{LowerError, lower_to_bytes};

/// Only the refusals for a configured target are errors.
fn is_target_refusal(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error && diagnostic.code == Code::NoLowering.name()
}

/// Whether a toolchain might lower something that `diagnostics` report, so that searching for one is worthwhile.
pub fn may_need_toolchain(snapshot: &Snapshot, diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|found| is_target_refusal(found) && classify_refusal(snapshot, found).is_some())
}

/// Removes the refusals of what the toolchain lowers for every target, and returns whether there were any. Runs no tool.
pub fn remove_delegated_refusals(snapshot: &Snapshot, settings: &Settings, diagnostics: &mut Vec<Diagnostic>) -> bool {
    if settings.targets.is_empty() || settings.tools.verifying().is_none() {
        return false;
    }
    let is_delegated = |refusal: &Diagnostic| {
        let has_successor = |target: &Target| {
            find_fallback_engine(snapshot, settings, target.format(), std::slice::from_ref(refusal)).is_some()
        };
        snapshot.op_at(refusal.range.start).is_some_and(|(_, op)| outermost(op).name() == "func.func")
            && (!is_blocker(snapshot, settings, refusal) || settings.targets.iter().all(has_successor))
    };
    let original_count = diagnostics.len();
    diagnostics.retain(|found| !(is_target_refusal(found) && is_delegated(found)));
    diagnostics.len() < original_count
}

/// Replaces those refusals with the errors of the lowering itself, which runs the toolchain.
pub fn resolve_delegated_refusals(snapshot: &Snapshot, settings: &Settings, diagnostics: &mut Vec<Diagnostic>) {
    if !remove_delegated_refusals(snapshot, settings, diagnostics) {
        return;
    }
    let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error);
    let reported_offsets = FxHashSet::from_iter(errors.map(|found| found.range.start));
    for target in &settings.targets {
        if let Err(LowerError::Blocked(blockers)) = lower_to_bytes(snapshot, settings, target.format(), None) {
            let is_new =
                |found: &Diagnostic| is_target_refusal(found) && !reported_offsets.contains(&found.range.start);
            diagnostics.extend(blockers.into_iter().filter(is_new));
        }
    }
}
