//! Verification by the user's toolchain: which parts of a document to send, and what is remembered of the answers.
//!
//! A tool stops at its first error, so a chunk that it rejects is sent again as one excerpt for each item.

mod batch;
mod classify;
mod report;
mod selection;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::SystemTime;

use mlir_lens_ide_db::{Cancel, Cancelled, Chunk, Diagnostic, Item, Snapshot};
use mlir_lens_ir::Severity;
use mlir_lens_toolchain::{Stop, Toolchain};
use rustc_hash::{FxHashMap, FxHashSet};

use self::batch::VerifyOutcome;
pub use self::classify::MISSING_DIALECT;
use self::classify::{MessageClassifier, is_fully_verified};
pub use self::report::{ToolchainReport, is_accepted_by_toolchain};
use self::selection::Selection;
use crate::excerpt::Excerpt;

const FAILED: &str = "toolchain-failed";
/// A chunk is sent only whole if its excerpts are this many times as long, and longer than [`EXCERPT_ALLOWANCE_BYTES`].
const MAX_EXCERPT_GROWTH: usize = 8;
const EXCERPT_ALLOWANCE_BYTES: usize = 1 << 20;
/// A tool takes 2 ms to set up for each excerpt, so past this many, one more run that clears them in groups pays.
const MAX_UNGROUPED_EXCERPTS: usize = 500;
const GROUP_SIZE: usize = 64;

/// Verifies documents with one toolchain, and remembers the outcomes on their latest versions.
pub struct Verifier {
    toolchain: Toolchain,
    modified: Option<SystemTime>,
    outcomes: FxHashMap<u64, VerifyOutcome>,
    /// Whether the last run found an error that only a whole chunk shows.
    needs_chunks: bool,
    skips_known: bool,
}

/// A text that the tool verifies by itself.
struct VerifyInput {
    excerpt: Excerpt,
    key: u64,
}

/// What may be sent of one chunk.
struct Plan<'a> {
    chunk: &'a Chunk,
    whole: VerifyInput,
    /// Whether the tool can parse all of the chunk.
    is_readable: bool,
    /// Empty if its items cannot be verified apart.
    parts: Vec<(Item<'a>, VerifyInput)>,
}

/// Whether a [`Verifier`] that is [skipping what is known](Verifier::skipping_known) would run its tool.
pub fn needs_verifier(snapshot: &Snapshot) -> bool {
    !snapshot.items().all(is_fully_verified)
}

fn fingerprint(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

fn get_modified_time(toolchain: &Toolchain) -> Option<SystemTime> {
    toolchain.opt.metadata().ok()?.modified().ok()
}

impl VerifyInput {
    fn new(excerpt: Excerpt) -> VerifyInput {
        VerifyInput { key: fingerprint(&excerpt.text), excerpt }
    }
}

impl Verifier {
    pub fn new(toolchain: &Toolchain) -> Self {
        Self {
            toolchain: toolchain.clone(),
            modified: get_modified_time(toolchain),
            outcomes: FxHashMap::default(),
            needs_chunks: false,
            skips_known: false,
        }
    }

    /// Leaves out what the built-in engine knows in full and accepts, where a tool could add only a hint.
    #[must_use]
    pub fn skip_fully_verified(self) -> Self {
        Self { skips_known: true, ..self }
    }

    /// Whether its outcomes are those of `toolchain` as that is built now.
    pub fn is_for(&self, toolchain: &Toolchain) -> bool {
        self.toolchain == *toolchain && self.modified == get_modified_time(toolchain)
    }

    /// The diagnostics in each document, which comes with its path.
    pub fn verify(
        &mut self,
        documents: &[(&Snapshot, &str)],
        cancel: &Cancel,
    ) -> Result<Vec<ToolchainReport>, Cancelled> {
        let stop = || cancel.check().is_err();
        let selections: Vec<_> =
            documents.iter().map(|(snapshot, _)| Selection::new(snapshot, &self.toolchain, self.skips_known)).collect();
        let plans = documents.iter().zip(&selections).map(|((snapshot, _), it)| self.plans(snapshot, it, cancel));
        let plans = plans.collect::<Result<Vec<_>, _>>()?;
        let all = || plans.iter().flatten();

        self.outcomes.retain(|_, outcome| !matches!(outcome, VerifyOutcome::Failed { is_cause: false, .. }));
        let wholes: Vec<_> = all().filter(|plan| self.needs_whole_chunk(plan)).map(|plan| &plan.whole).collect();
        self.verify_batch(wholes, &stop)?;
        let (mut parts, mut groups) = (Vec::new(), Vec::new());
        for plan in all() {
            let inputs = plan.parts.iter().map(|(_, input)| input);
            match self.outcomes.get(&plan.whole.key) {
                Some(VerifyOutcome::Completed(reported)) if reported.is_empty() => {
                    self.outcomes.extend(inputs.map(|input| (input.key, VerifyOutcome::Completed(Vec::new()))));
                }
                // Its parts would hit the limit again, one after another.
                Some(VerifyOutcome::Failed { hit_limit: true, .. }) => {}
                _ => {
                    parts.extend(inputs);
                    groups.extend(self.groups(plan));
                }
            }
        }
        self.verify_batch(groups.iter().map(|(group, _)| group).collect(), &stop)?;
        for (group, members) in groups {
            if matches!(self.outcomes.get(&group.key), Some(VerifyOutcome::Completed(reported)) if reported.is_empty())
            {
                self.outcomes.extend(members.into_iter().map(|key| (key, VerifyOutcome::Completed(Vec::new()))));
            }
        }
        self.verify_batch(parts, &stop)?;

        let keys = all().flat_map(|plan| plan.parts.iter().map(|(_, input)| input.key).chain([plan.whole.key]));
        let current: FxHashSet<_> = keys.collect();
        self.outcomes.retain(|key, _| current.contains(key));
        self.needs_chunks = false;
        Ok(documents
            .iter()
            .zip(plans.iter().zip(selections))
            .map(|(&(snapshot, path), (plans, selection))| self.build_report(snapshot, path, plans, selection.hint))
            .collect())
    }

    fn plans<'a>(
        &self,
        snapshot: &'a Snapshot,
        selection: &Selection,
        cancel: &Cancel,
    ) -> Result<Vec<Plan<'a>>, Cancelled> {
        let mut plans = Vec::new();
        for chunk in &snapshot.layout().chunks {
            let items = || chunk.items.clone().map(|id| snapshot.item(id));
            let is_selected = |item: &Item<'_>| selection.is_selected[item.id];
            if !items().any(|item| is_selected(&item)) {
                continue;
            }
            let (whole, mut parts) = (VerifyInput::new(Excerpt::of_chunk(snapshot, chunk)), Vec::new());
            let mut remaining_bytes = whole.excerpt.text.len() * MAX_EXCERPT_GROWTH + EXCERPT_ALLOWANCE_BYTES;
            let is_divisible = !chunk.is_unbalanced && !items().any(|item| item.parsed().shares_values);
            let is_location = |item: &Item<'_>| item.body().ops().len() == 0 && item.segment().text().contains("loc(");
            for item in
                items().filter(|it| is_divisible && it.inner_scope().is_none() && !is_location(it)).filter(is_selected)
            {
                cancel.check()?;
                let input = VerifyInput::new(Excerpt::to_verify(&[item]));
                let Some(left) = remaining_bytes.checked_sub(input.excerpt.text.len()) else {
                    parts.clear();
                    break;
                };
                remaining_bytes = left;
                parts.push((item, input));
            }
            let is_readable = chunk.items.clone().all(|id| selection.is_readable[id]);
            plans.push(Plan { chunk, whole, is_readable, parts });
        }
        Ok(plans)
    }

    fn needs_whole_chunk(&self, plan: &Plan<'_>) -> bool {
        let new = plan.parts.iter().filter(|(_, input)| !self.outcomes.contains_key(&input.key)).count();
        plan.is_readable && (self.needs_chunks || plan.parts.is_empty() || new * 2 > plan.parts.len())
    }

    /// Many new parts as a few excerpts, each with the keys of the parts that it stands for.
    fn groups(&self, plan: &Plan<'_>) -> Vec<(VerifyInput, Vec<u64>)> {
        let new: Vec<_> = plan.parts.iter().filter(|(_, input)| !self.outcomes.contains_key(&input.key)).collect();
        let groups = new.chunks(GROUP_SIZE).filter(|_| new.len() > MAX_UNGROUPED_EXCERPTS).map(|group| {
            let (items, keys): (Vec<_>, _) = group.iter().map(|(item, input)| (*item, input.key)).unzip();
            (VerifyInput::new(Excerpt::to_verify(&items)), keys)
        });
        groups.collect()
    }

    fn verify_batch(&mut self, mut inputs: Vec<&VerifyInput>, stop: Stop<'_>) -> Result<(), Cancelled> {
        let mut seen = FxHashSet::default();
        inputs.retain(|input| !self.outcomes.contains_key(&input.key) && seen.insert(input.key));
        inputs.retain(|input| !self.toolchain.requires_trust(input.excerpt.text.as_bytes(), &[]));
        let texts: Vec<_> = inputs.iter().map(|input| input.excerpt.text.as_str()).collect();
        self.outcomes.extend(inputs.iter().map(|input| input.key).zip(batch::verify_batch(
            &texts,
            &self.toolchain,
            stop,
        )?));
        Ok(())
    }

    fn build_report(
        &mut self,
        snapshot: &Snapshot,
        path: &str,
        plans: &[Plan<'_>],
        hint: Option<Diagnostic>,
    ) -> ToolchainReport {
        let (mut accepted, mut found) = (Vec::new(), Vec::from_iter(hint));
        for plan in plans {
            let accepts = |input: &VerifyInput| self.outcomes.get(&input.key).is_some_and(VerifyOutcome::accepts);
            let mut explained = FxHashSet::default();
            for (item, input) in &plan.parts {
                let with_containers = [*item].into_iter().chain(item.containers()).map(|it| it.id);
                accepted.extend(with_containers.filter(|_| accepts(input)));
                // What is wrong with the rest of an excerpt is reported for the item that it is in.
                let is_own = |it: &Diagnostic| snapshot.item_at(it.anchor).is_some_and(|at| at.id == item.id);
                let own: Vec<_> = self.diagnostics(*item, path, input).into_iter().filter(is_own).collect();
                explained.extend((!own.is_empty()).then_some(item.id));
                found.extend(own);
            }
            accepted.extend(plan.chunk.items.clone().filter(|_| accepts(&plan.whole)));
            let mut rest = self.diagnostics(snapshot.item(plan.chunk.items.start), path, &plan.whole);
            rest.retain(|it| match it.code {
                FAILED => !found.iter().any(|other: &Diagnostic| other.code == FAILED),
                _ => snapshot.item_at(it.anchor).is_none_or(|item| !explained.contains(&item.id)),
            });
            self.needs_chunks |= !plan.parts.is_empty() && !rest.is_empty();
            found.extend(rest);
        }
        ToolchainReport::new(snapshot, accepted, found)
    }

    /// What the tool said of `input`. Its failure is put on `item`.
    fn diagnostics(&self, item: Item<'_>, path: &str, input: &VerifyInput) -> Vec<Diagnostic> {
        let (snapshot, tool) = (item.snapshot, &self.toolchain.name());
        match self.outcomes.get(&input.key) {
            None => Vec::new(),
            Some(VerifyOutcome::Completed(reported)) => {
                let classifier = MessageClassifier {
                    snapshot,
                    excerpt: &input.excerpt,
                    tool,
                    lacks_dialect: &|dialect| self.toolchain.lacks_dialect(dialect),
                };
                reported.iter().filter_map(|message| classifier.diagnostic(message)).collect()
            }
            Some(VerifyOutcome::Failed { cause, .. }) => {
                let name = item.body().ops().next().map(|op| item.range(op.name_span()));
                let range = name.unwrap_or(item.start()..item.start());
                let mut command = batch::command(&self.toolchain);
                command.arguments.push(path.into());
                let failure = Diagnostic::new(Severity::Warning, FAILED, range, format!("{tool} {cause}"));
                vec![Diagnostic { help: Some(format!("to reproduce it, run: {command}")), ..failure }]
            }
        }
    }
}
