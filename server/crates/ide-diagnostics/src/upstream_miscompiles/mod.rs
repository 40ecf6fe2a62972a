//! Warnings for what stock MLIR would miscompile to C. Those that depend on callers or on order are put together here.

mod affine_maps;
mod aligned_alloc;
mod block_arguments;
mod index_division;
mod inspection;
mod integers;
mod known_values;
mod live_ops;
mod loop_bounds;
mod shadowed_symbol;
mod signed_bool;
mod symbol_name;
mod while_forwarding;

use std::sync::Arc;

use mlir_lens_ide_db::{Cancel, Cancelled, Derived, Diagnostic, Item, Note, Slot, Snapshot, map_items};
use mlir_lens_ir::{Name, Op, OpId, Release};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use inspection::{Inspection, Use, inspect, used_before_definition};
use known_values::Arguments;

use crate::legality::LegalityChecker;
use crate::{Settings, Target};

/// A function is followed with at most this many different lists of arguments.
const MAX_CALL_CONTEXTS: usize = 16;

/// An item's inspections so far, by op and arguments.
type Inspections = Mutex<FxHashMap<(OpId, Arguments), Arc<Inspection>>>;

/// The key says whether the code is C++.
#[derive(Default)]
struct InspectionCache(Slot<Derived<bool, Inspections>>);

/// An inspection with its symbols looked up. It holds while its item and the symbols of the document stay the same.
#[derive(Default)]
struct Trace {
    item: usize,
    arguments: Arguments,
    found: Arc<Inspection>,
    /// The item that each of the calls goes to.
    callees: Vec<Option<usize>>,
    /// The positions of the uses whose symbol is defined further down.
    early_uses: Vec<usize>,
}

/// A call, as the position of the caller's trace and the position among its calls.
type Call = (usize, usize);

/// The traces of one version of the document.
#[derive(Clone, Default)]
pub(crate) struct MiscompileAnalysis {
    /// First of ops by themselves, in the order of the text, unless they show and lead to nothing.
    /// Then of functions with the arguments of a call, breadth first.
    traces: Vec<Arc<Trace>>,
    /// What leads to each trace of the second kind.
    calls: Vec<Call>,
}

impl MiscompileAnalysis {
    pub fn new(snapshot: &Snapshot, checker: &LegalityChecker, cancel: &Cancel) -> Result<Self, Cancelled> {
        Self::default().rebuild(&snapshot.items().collect::<Vec<_>>(), snapshot, checker, cancel)
    }

    /// For a version that differs only inside the items `changed`, which are in order.
    pub fn updated(
        &self,
        changed: &[Item<'_>],
        snapshot: &Snapshot,
        checker: &LegalityChecker,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let mut patched = self.clone();
        match changed.iter().try_for_each(|&item| patched.patch(item, checker)) {
            Some(()) => Ok(patched),
            None => self.rebuild(changed, snapshot, checker, cancel),
        }
    }

    fn roots(&self) -> &[Arc<Trace>] {
        &self.traces[..self.traces.len() - self.calls.len()]
    }

    fn site(&self, (caller, at): Call) -> &Use {
        &self.traces[caller].found.calls[at].0
    }

    /// Replaces the traces of `item`. Fails if that changes who is called with what.
    fn patch(&mut self, item: Item<'_>, checker: &LegalityChecker) -> Option<()> {
        let (root_count, mut roots) = (self.roots().len(), trace_roots(item, checker).into_iter());
        for at in 0..self.traces.len() {
            let old = &self.traces[at];
            if old.item == item.id {
                let new = match at.checked_sub(root_count) {
                    None => roots.next()?,
                    Some(call) => Trace::of_call(item, self.site(self.calls[call]), &old.arguments, checker),
                };
                self.traces[at] = new.found.calls_as(&old.found).then_some(new)?;
            }
        }
        roots.next().is_none().then_some(())
    }

    fn rebuild(
        &self,
        changed: &[Item<'_>],
        snapshot: &Snapshot,
        checker: &LegalityChecker,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let is_unchanged = |trace: &&Arc<Trace>| changed.binary_search_by_key(&trace.item, |item| item.id).is_err();
        let mut traces: Vec<_> = self.roots().iter().filter(is_unchanged).cloned().collect();
        for roots in map_items(changed, |item| cancel.check().map(|()| trace_roots(item, checker))) {
            traces.extend(roots?);
        }
        traces.sort_by_key(|trace| trace.item);
        let followed =
            self.traces[self.roots().len()..].iter().zip(&self.calls).filter(|(trace, _)| is_unchanged(trace));
        let known: FxHashMap<_, _> =
            followed.map(|(trace, &call)| ((trace.item, &self.site(call).symbol, &trace.arguments), trace)).collect();
        Self::follow_calls(traces, cancel, |callee, site, arguments| {
            let trace_anew = || Trace::of_call(snapshot.item(callee), site, arguments, checker);
            known.get(&(callee, &site.symbol, arguments)).map_or_else(trace_anew, |&trace| trace.clone())
        })
    }

    fn follow_calls(
        mut traces: Vec<Arc<Trace>>,
        cancel: &Cancel,
        trace: impl Fn(usize, &Use, &Arguments) -> Arc<Trace>,
    ) -> Result<Self, Cancelled> {
        let (mut calls, mut next) = (vec![], 0);
        let mut followed: FxHashMap<(usize, Name), SmallVec<usize, 2>> = FxHashMap::default();
        while let Some(caller) = traces.get(next).cloned() {
            cancel.check()?;
            for (at, ((site, arguments), &callee)) in caller.found.calls.iter().zip(&caller.callees).enumerate() {
                let Some(callee) = callee else { continue };
                let earlier = followed.entry((callee, site.symbol.clone())).or_default();
                if earlier.len() < MAX_CALL_CONTEXTS && earlier.iter().all(|&it| traces[it].arguments != *arguments) {
                    earlier.push(traces.len());
                    traces.push(trace(callee, site, arguments));
                    calls.push((next, at));
                }
            }
            next += 1;
        }
        Ok(Self { traces, calls })
    }

    /// Where several calls show a fault, the shortest chain is named.
    pub fn warnings(&self, snapshot: &Snapshot, settings: &Settings) -> Vec<Diagnostic> {
        // Finding the release may run the toolchain.
        if !self.traces.iter().any(|trace| trace.has_warnings()) {
            return vec![];
        }
        let release = settings.find_release().unwrap_or_default();
        let (mut warnings, mut early_uses) = (vec![], vec![]);
        for root in self.roots().iter().filter(|root| root.has_warnings()) {
            warnings.extend(root.warnings(snapshot, release));
            let uses = root.early_uses.iter().map(|&at| &root.found.uses[at]);
            early_uses.extend(uses.filter_map(|site| early_use(snapshot.item(root.item), site)));
        }
        let followed = self.traces[self.roots().len()..].iter().zip(&self.calls);
        for (trace, &call) in followed.filter(|(trace, _)| trace.has_warnings()) {
            let caller = snapshot.item(self.traces[call.0].item);
            let with_call = |warning| attach_note(warning, caller, self.site(call), "with the arguments of this call");
            warnings.extend(trace.warnings(snapshot, release).map(with_call));
        }
        let add_release = |it: Diagnostic| Diagnostic { message: format!("stock {release} {}", it.message), ..it };
        deduplicate_by_range(warnings).chain(deduplicate_by_range(early_uses)).map(add_release).collect()
    }
}

fn deduplicate_by_range(warnings: Vec<Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    let mut seen = FxHashSet::default();
    warnings.into_iter().filter(move |warning| seen.insert(warning.range.clone()))
}

fn trace_roots(item: Item<'_>, checker: &LegalityChecker) -> Vec<Arc<Trace>> {
    if !checker.is_legal_for(item, Target::C) {
        return vec![];
    }
    let traces = item.lowerable_ops().map(|op| Trace::new(item, op, vec![], checker));
    traces.filter(|it| it.has_warnings() || !it.callees.is_empty()).collect()
}

impl Trace {
    fn new(item: Item<'_>, op: Op<'_>, arguments: Arguments, checker: &LegalityChecker) -> Arc<Self> {
        let found = inspection(item, op, arguments.clone(), checker.settings().c.cpp);
        let definition = |site: &Use| item.symbols().find(&site.symbol).map(|(home, op)| (home.id, op.span().start));
        let callees = found.calls.iter().map(|(site, _)| Some(definition(site)?.0)).collect();
        let is_early = |&at: &usize| definition(&found.uses[at]) > Some((item.id, op.span().start));
        let early_uses = (0..found.uses.len()).filter(is_early).collect();
        Arc::new(Self { item: item.id, arguments, found, callees, early_uses })
    }

    /// Empty if the callee cannot be inspected.
    fn of_call(item: Item<'_>, site: &Use, arguments: &Arguments, checker: &LegalityChecker) -> Arc<Self> {
        match item.parsed().definitions(&site.symbol).next().filter(|_| checker.is_legal_for(item, Target::C)) {
            Some(callee) => Self::new(item, callee, arguments.clone(), checker),
            None => Arc::new(Self { item: item.id, arguments: arguments.clone(), ..Self::default() }),
        }
    }

    fn has_warnings(&self) -> bool {
        !self.found.warnings.is_empty() || !self.early_uses.is_empty()
    }

    fn warnings(&self, snapshot: &Snapshot, release: Release) -> impl Iterator<Item = Diagnostic> {
        let applicable = self.found.warnings.iter().filter(move |(_, since)| *since <= release);
        applicable.map(|(warning, _)| Diagnostic::placed(snapshot.item(self.item), warning))
    }
}

fn inspection(item: Item<'_>, op: Op<'_>, arguments: Arguments, cpp: bool) -> Arc<Inspection> {
    let cache = item.cache().extensions.get::<InspectionCache>().0.derive(item, cpp, |_| Mutex::default());
    let mut inspections = cache.value.lock();
    // Editing a caller leaves inspections behind that nothing asks for again.
    if inspections.len() > 2 * MAX_CALL_CONTEXTS * item.body().ops().len() {
        inspections.clear();
    }
    let entry = inspections.entry((op.id, arguments));
    entry.or_insert_with_key(|(_, arguments)| Arc::new(inspect(op, arguments, cpp))).clone()
}

fn early_use(user: Item<'_>, site: &Use) -> Option<Diagnostic> {
    let (home, definition) = user.symbols().find(&site.symbol)?;
    let warning = used_before_definition(definition)?;
    Some(attach_note(Diagnostic::placed(home, &warning), user, site, "first used here"))
}

fn attach_note(warning: Diagnostic, item: Item<'_>, site: &Use, message: &str) -> Diagnostic {
    Diagnostic { notes: vec![Note { range: item.range(site.span), message: message.into() }], ..warning }
}
