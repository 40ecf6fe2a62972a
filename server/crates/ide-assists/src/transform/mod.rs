//! Transform scripts that convert the rest of their chunk, the payload, to the `llvm` dialect.

mod conversion;
mod interpreter;
mod patterns;
mod payload;
mod removed_syntax;

use std::sync::OnceLock;

use mlir_lens_dialects::Transform;
use mlir_lens_ide_db::{Diagnostic, Item, Snapshot, TextEdit, in_pool, in_text_order, link, spliced};
use mlir_lens_ir::{Code, Op, Severity};

pub use interpreter::{ScriptExtent, ScriptInterpreter};
pub(crate) use removed_syntax::find_removed_syntax;

/// Why a script did not run to its end. Each is placed in the original document.
pub enum ScriptError {
    /// It fails in MLIR too.
    Fails(Box<Diagnostic>),
    /// The built-in engine cannot tell what it does.
    Refused(Vec<Diagnostic>),
}

impl ScriptError {
    pub fn diagnostics(self) -> Vec<Diagnostic> {
        match self {
            ScriptError::Fails(failure) => vec![*failure],
            ScriptError::Refused(refusals) => refusals,
        }
    }
}

/// An error on the name of `op`, which is in `item`.
fn problem(item: Item<'_>, op: Op<'_>, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::placed(item, &op.error(message).with_code(Code::Transform))
}

/// The refusal of an op that is not among those that we apply.
fn unsupported(item: Item<'_>, op: Op<'_>, what: &str) -> Diagnostic {
    let refusal = problem(item, op, format_args!("the built-in engine cannot apply '{}'{what}", op.name()));
    let help = find_removed_syntax(op).map_or_else(|| "run mlir-opt --transform-interpreter".into(), |old| old.title);
    Diagnostic { help: Some(help), ..refusal }
}

#[derive(Default)]
struct MentionsConversion(OnceLock<bool>);

/// Whether the text of `item` has an op that applies conversion patterns.
pub fn has_conversion_patterns(item: &Item<'_>) -> bool {
    *item
        .cache()
        .extensions
        .get::<MentionsConversion>()
        .0
        .get_or_init(|| item.segment().text().contains("apply_conversion_patterns"))
}

fn chunk_of(item: Item<'_>) -> usize {
    item.scope().chunk
}

fn items_of(snapshot: &Snapshot, chunk: usize) -> impl Iterator<Item = Item<'_>> + Clone {
    snapshot.layout().chunks[chunk].items.clone().map(|id| snapshot.item(id))
}

/// The outermost ops of a chunk, without scripts and the modules around.
fn payload_of(snapshot: &Snapshot, chunk: usize) -> impl Iterator<Item = Op<'_>> {
    let ops = items_of(snapshot, chunk).flat_map(Item::lowerable_ops);
    ops.filter(|op| !op.name().starts_with("transform.") && op.name() != payload::MODULE)
}

fn errors_of(snapshot: &Snapshot, chunk: usize) -> Vec<Diagnostic> {
    let errors = |item: Item<'_>| -> Vec<_> {
        item.verified().value.errors().map(|found| Diagnostic::placed(item, found)).collect()
    };
    items_of(snapshot, chunk).flat_map(errors).collect()
}

/// The document after the script of each chunk has been applied to that chunk.
pub fn transform(snapshot: &Snapshot) -> Result<String, Vec<Diagnostic>> {
    in_pool(|| {
        let (mut blockers, mut edits, mut has_script) = (link(snapshot), vec![], false);
        for chunk in 0..snapshot.layout().chunks.len() {
            match ScriptInterpreter::run(snapshot, chunk, ScriptExtent::Whole) {
                Ok(outcome) => {
                    has_script |= outcome.is_some();
                    edits.extend(outcome.and_then(|outcome| outcome.edit()));
                }
                Err(stop) => blockers.extend(stop.diagnostics()),
            }
        }
        if !has_script && blockers.is_empty() {
            blockers.push(report_missing_script());
        }
        if !blockers.is_empty() {
            return Err(in_text_order(blockers));
        }
        Ok(spliced(snapshot, 0..snapshot.segments().text_len(), &edits))
    })
}

fn report_missing_script() -> Diagnostic {
    let message = "could not find a nested named sequence with name: __transform_main".into();
    let help = "a script is a transform.named_sequence @__transform_main, or an outermost transform.sequence";
    Diagnostic { help: Some(help.into()), ..Diagnostic::new(Severity::Error, Code::Transform.name(), 0..0, message) }
}

/// The retired spellings in the document, and what would go wrong when its scripts are applied.
pub fn check_scripts(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let (mut found, mut chunks) = (vec![], vec![]);
    for item in snapshot.items().filter(has_conversion_patterns) {
        chunks.push(chunk_of(item));
        let mut visit = |op: Op<'_>| {
            found.extend(find_removed_syntax(op).map(|old| Diagnostic::placed(item, &old.hint)));
            found.extend(conversion::find_conversion_error(item, op));
        };
        item.body().ops().for_each(|op| op.walk(&mut visit));
    }
    chunks.dedup();
    // A script that stands alone is for a payload in another file.
    chunks.retain(|&chunk| payload_of(snapshot, chunk).next().is_some());
    for chunk in chunks {
        // One warning on an op is enough, and a flaw is the cause of the failure.
        if let Err(ScriptError::Fails(failure)) = ScriptInterpreter::run(snapshot, chunk, ScriptExtent::CheckOnly)
            && found.iter().all(|error| error.range != failure.range)
        {
            found.push(*failure);
        }
    }
    found.into_iter().map(|it| Diagnostic { severity: it.severity.max(Severity::Warning), ..it }).collect()
}

/// Whether `op` stands for running the script: it is a conversion, a part of one, or a sequence.
pub fn runs_script(op: Op<'_>) -> bool {
    op.kind().is_some_and(|kind| !matches!(kind, Transform::Match | Transform::Yield))
}

/// The edit that turns the payload of the script around `op` into the script's result.
pub(crate) fn apply_script(item: Item<'_>, op: Op<'_>) -> Option<TextEdit> {
    if !has_conversion_patterns(&item) || !runs_script(op) {
        return None;
    }
    let outcome = ScriptInterpreter::run(item.snapshot, chunk_of(item), ScriptExtent::Whole).ok()??;
    outcome.edit().filter(|_| outcome.script.contains(&item.range(op.name_span()).start))
}
