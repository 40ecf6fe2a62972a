//! What is wrong with one item: the errors in it, or else what keeps it from the targets that are asked for.

use std::sync::Arc;

use mlir_lens_ide_db::{Derived, Item, Slot, Snapshot};
use mlir_lens_ir::{Diagnostic, Op, OpId, Severity};
use mlir_lens_lower::ModuleContext;

use crate::run_lines::RunLines;
use crate::{Settings, Target};

/// The result of checking an item without errors against the targets that it is meant for.
#[derive(Default)]
struct Legality {
    targets: Vec<Target>,
    shown: Vec<Diagnostic>,
    /// Whether any op is illegal, including those that the user's own passes may lower.
    has_illegal_ops: bool,
}

type LegalityCache = Slot<Derived<LegalityChecker, Legality>>;

/// For each target, the outermost ops that can be lowered to it.
#[derive(Default)]
struct LowerableOps([Slot<Derived<Settings, Vec<OpId>>>; Target::ALL.len()]);

/// Checks items against the targets that the settings, the `RUN:` lines and their own ops ask for.
#[derive(Clone, PartialEq, Eq)]
pub struct LegalityChecker(Arc<(Settings, RunLines)>);

impl LegalityChecker {
    pub fn new(snapshot: &Snapshot, settings: &Settings) -> Self {
        Self(Arc::new((settings.clone(), RunLines::of(snapshot).clone())))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.0
    }

    /// How bad it is if `op` cannot reach `target`.
    fn severity(&self, target: Target, op: Op<'_>, module_context: &dyn ModuleContext) -> Option<Severity> {
        let (settings, run_lines) = &*self.0;
        if settings.targets.contains(&target) {
            return Some(Severity::Error);
        }
        (run_lines.targets.contains(&target) || target.is_implied_by(op, module_context)).then_some(Severity::Warning)
    }

    /// Whether the file's own pipeline may lower what `refusal`, which is in `item`, objects to.
    fn may_overcome(&self, target: Target, item: Item<'_>, refusal: &Diagnostic) -> bool {
        let run_lines = &self.0.1;
        (run_lines.has_other_passes && run_lines.targets.contains(&target))
            || item.body().op_at(refusal.span.start).is_some_and(|op| target.stock_may_lower(op, refusal))
    }

    fn compute_legality(&self, item: Item<'_>, module_context: &dyn ModuleContext) -> Legality {
        if item.uses_broken_alias() {
            return Legality::default();
        }
        let mut legality = Legality::default();
        for op in item.lowerable_ops() {
            for target in Target::ALL {
                let Some(severity) = self.severity(target, op, module_context) else { continue };
                if !legality.targets.contains(&target) {
                    legality.targets.push(target);
                }
                for found in target.check_legality(op, module_context, self.settings()) {
                    legality.has_illegal_ops = true;
                    if severity == Severity::Error || !self.may_overcome(target, item, &found) {
                        legality.shown.push(Diagnostic { severity: severity.max(found.severity), ..found });
                    }
                }
            }
        }
        legality
    }

    fn get_legality(&self, item: Item<'_>) -> Arc<Derived<Self, Legality>> {
        let cache = item.cache().extensions.get::<LegalityCache>();
        cache.derive(item, self.clone(), |module_context| self.compute_legality(item, module_context))
    }

    /// The diagnostics of the parser and the verifier and, if none is an error, those of the targets.
    pub fn check_item(&self, item: Item<'_>) -> Vec<Diagnostic> {
        let verified = item.verified();
        let mut diagnostics = verified.value.diagnostics.clone();
        if verified.value.errors().next().is_none() {
            diagnostics.extend_from_slice(&self.get_legality(item).value.shown);
        }
        diagnostics
    }

    /// The result of [`Self::check_item`], if it is cached and current.
    pub(crate) fn get_cached_diagnostics(&self, item: Item<'_>) -> Option<Vec<Diagnostic>> {
        let verified = item.get_cached_verified()?;
        let mut diagnostics = verified.value.diagnostics.clone();
        if verified.value.errors().next().is_none() {
            let legality = item.cache().extensions.get::<LegalityCache>().current(item, self)?;
            diagnostics.extend_from_slice(&legality.value.shown);
        }
        Some(diagnostics)
    }

    /// Whether `item` is meant for `target`, and has neither errors nor illegal ops.
    pub(crate) fn is_legal_for(&self, item: Item<'_>, target: Target) -> bool {
        item.verified().value.errors().next().is_none() && {
            let legality = &self.get_legality(item).value;
            legality.targets.contains(&target) && !legality.has_illegal_ops
        }
    }
}

/// Whether the outermost `op` of `item` is valid and legal for `target`, whether or not it is meant for it.
pub fn can_lower(item: Item<'_>, op: Op<'_>, target: Target, settings: &Settings) -> bool {
    let lowerable = || {
        item.cache().extensions.get::<LowerableOps>().0[target as usize].derive(item, settings.clone(), |around| {
            let sound = item.lowerable_ops().filter(|&op| item.errors_in(op).is_empty());
            sound.filter(|&op| target.check_legality(op, around, settings).is_empty()).map(|op| op.id).collect()
        })
    };
    item.errors_in(op).is_empty() && !item.uses_broken_alias() && lowerable().value.contains(&op.id)
}
