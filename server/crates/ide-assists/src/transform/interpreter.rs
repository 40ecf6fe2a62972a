//! Running the script of one chunk. Each conversion rewrites the text, which is then read again.

use std::ops::Range;

use mlir_lens_dialects::Transform;
use mlir_lens_dialects::transform::children;
use mlir_lens_ide_db::{Diagnostic, Item, Note, Snapshot, TextEdit};
use mlir_lens_ir::{Attr, Op, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conversion::Conversion;
use super::payload::{Payload, Query};
use super::{ScriptError, errors_of, items_of, payload_of, problem, unsupported};
use crate::actions::converted::{converted, unindented};

const ENTRY_POINT: &str = "__transform_main";
const FILTERS: [&str; 4] = ["interface", "op_attrs", "filter_result_type", "filter_operand_types"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScriptExtent {
    Whole,
    /// Only as far as it takes to know whether the script fails.
    CheckOnly,
}

#[derive(Clone)]
struct Handle {
    query: Query,
    /// How many ops it had when it was made.
    count: usize,
    is_consumed: bool,
}

pub struct ScriptInterpreter<'a> {
    /// The item that holds the script, in the original document.
    item: Item<'a>,
    /// Where the script is in the original document.
    pub script: Range<usize>,
    chunk: usize,
    /// The document so far, if it has changed.
    rewritten: Option<Snapshot>,
    handles: FxHashMap<ValueId, Handle>,
    /// The conversion whose result nobody needs.
    unneeded: Option<Op<'a>>,
}

fn entry_point(snapshot: &Snapshot, chunk: usize) -> Option<(Item<'_>, Op<'_>)> {
    let mut ops = items_of(snapshot, chunk).flat_map(|item| item.lowerable_ops().map(move |op| (item, op)));
    let is_main = |op: Op<'_>| op.name() == "transform.named_sequence" && op.symbol_name() == Some(ENTRY_POINT);
    ops.clone()
        .find(|&(_, op)| is_main(op))
        .or_else(|| ops.find(|(_, op)| op.name().starts_with("transform.") && op.name() != "transform.named_sequence"))
}

/// The ops that running `op` runs, in order. Of a sequence, those inside come first.
fn steps<'a>(op: Op<'a>, found: &mut Vec<Op<'a>>) {
    if matches!(op.kind(), Some(Transform::NamedSequence | Transform::Sequence)) {
        children(op.region(0)).for_each(|step| steps(step, found));
    }
    found.push(op);
}

fn refusal(item: Item<'_>, step: Op<'_>) -> Option<Diagnostic> {
    match step.kind() {
        Some(Transform::Match) if FILTERS.iter().all(|name| !step.has(name)) => None,
        _ if step.name() == "transform.structured.match" => Some(unsupported(item, step, " by anything but op names")),
        Some(Transform::NamedSequence | Transform::Sequence) if step.region(0).arguments().len() != 1 => {
            Some(unsupported(item, step, " unless its body has one argument"))
        }
        Some(
            Transform::NamedSequence | Transform::Sequence | Transform::Yield | Transform::ApplyConversionPatterns,
        ) => None,
        _ => Some(unsupported(item, step, "")),
    }
}

impl<'a> ScriptInterpreter<'a> {
    /// Nothing if the chunk has no script.
    pub fn run(snapshot: &'a Snapshot, chunk: usize, extent: ScriptExtent) -> Result<Option<Self>, ScriptError> {
        let errors = errors_of(snapshot, chunk);
        if !errors.is_empty() {
            return Err(ScriptError::Refused(errors));
        }
        let Some((item, entry)) = entry_point(snapshot, chunk) else { return Ok(None) };
        let mut all = vec![];
        steps(entry, &mut all);
        let refusals: Vec<_> = all.iter().filter_map(|&step| refusal(item, step)).collect();
        if !refusals.is_empty() {
            return Err(ScriptError::Refused(refusals));
        }
        if !matches!(entry.kind(), Some(Transform::NamedSequence | Transform::Sequence)) {
            return Err(ScriptError::Refused(vec![unsupported(item, entry, " outside a sequence")]));
        }
        let last = all.into_iter().rfind(|step| step.is(Transform::ApplyConversionPatterns));
        let (script, unneeded) = (item.range(entry.span()), last.filter(|_| extent == ScriptExtent::CheckOnly));
        let mut interpreter =
            ScriptInterpreter { item, script, chunk, rewritten: None, handles: FxHashMap::default(), unneeded };
        interpreter.sequence(entry, vec![])?;
        Ok(Some(interpreter))
    }

    fn current(&self) -> Snapshot {
        self.rewritten.as_ref().unwrap_or(self.item.snapshot).clone()
    }

    fn fails(&self, op: Op<'_>, message: impl std::fmt::Display) -> ScriptError {
        ScriptError::Fails(problem(self.item, op, message).into())
    }

    /// The handle that `op` uses as `value`, with its ops.
    fn resolve(&self, op: Op<'_>, value: Value<'_>, payload: &Payload<'_>) -> Result<(Query, Vec<usize>), ScriptError> {
        let refused = |what| ScriptError::Refused(vec![unsupported(self.item, op, what)]);
        let handle = self.handles.get(&value.id).ok_or_else(|| refused(" to a handle from outside the script"))?;
        if handle.is_consumed {
            return Err(self.fails(op, "uses a handle invalidated by a previously executed transform op"));
        }
        match payload.find(&handle.query) {
            nodes if nodes.len() == handle.count => Ok((handle.query.clone(), nodes)),
            _ => Err(refused(" to a handle that was matched before a conversion changed ops of that name")),
        }
    }

    /// Makes `value`, which `op` defines, stand for the ops that `query` finds.
    fn bind(&mut self, op: Op<'_>, value: Value<'_>, query: Query, payload: &Payload<'_>) -> Result<(), ScriptError> {
        let (nodes, ty) = (payload.find(&query), value.ty().to_string());
        if let Some(expected) = ty.strip_prefix("!transform.op<").and_then(|rest| rest.split('"').nth(1))
            && let Some(other) = nodes.iter().map(|&node| payload.0[node].name()).find(|name| *name != expected)
        {
            return Err(
                self.fails(op, format_args!("incompatible payload operation name: expected {expected} vs {other}"))
            );
        }
        self.handles.insert(value.id, Handle { query, count: nodes.len(), is_consumed: false });
        Ok(())
    }

    fn sequence(&mut self, op: Op<'a>, root: Query) -> Result<(), ScriptError> {
        for argument in op.region(0).arguments() {
            self.bind(op, argument, root.clone(), &Payload::new(&self.current(), self.chunk))?;
        }
        children(op.region(0)).try_for_each(|step| self.step(step))
    }

    fn step(&mut self, op: Op<'a>) -> Result<(), ScriptError> {
        if op.is(Transform::Yield) {
            let results = op.parent().into_iter().flat_map(Op::results);
            for (result, yielded) in results.zip(op.operands()) {
                self.handles.extend(self.handles.get(&yielded.id).cloned().map(|handle| (result.id, handle)));
            }
            return Ok(());
        }
        let Some(target) = op.operands().next() else {
            return Err(ScriptError::Refused(vec![unsupported(self.item, op, " without a handle")]));
        };
        let snapshot = self.current();
        let payload = Payload::new(&snapshot, self.chunk);
        let (mut query, nodes) = self.resolve(op, target, &payload)?;
        match op.kind() {
            Some(Transform::Match) if nodes.len() != 1 => Err(self.fails(op, "requires exactly one target handle")),
            Some(Transform::Match) => {
                let names = || op.array("ops").iter().filter_map(Attr::as_text).map(String::from).collect();
                query.push(op.has("ops").then(names));
                self.bind(op, op.result(), query, &payload)
            }
            Some(Transform::Sequence) => self.sequence(op, query),
            _ => self.convert(op, &nodes, &payload),
        }
    }

    fn convert(&mut self, op: Op<'a>, targets: &[usize], payload: &Payload<'_>) -> Result<(), ScriptError> {
        let (conversion, inside) = (Conversion::read(self.item, op)?, payload.within(targets));
        if payload.ops(&inside).any(|(_, inner)| inner.name() == op.name()) {
            let failure = problem(self.item, op, "cannot apply transform to itself (or one of its ancestors)");
            return Err(ScriptError::Fails(Box::new(Diagnostic {
                help: Some(r#"match ops{["func.func"]} and convert those"#.into()),
                ..failure
            })));
        }
        for (item, left) in payload.ops(&inside) {
            let Some((message, help)) = conversion.find_legalization_error(left) else { continue };
            // An unknown op may fold away, and one without a prefix may belong to any dialect.
            if left.definition().is_none() && !left.name().contains('.') {
                return Err(ScriptError::Refused(vec![unsupported(self.item, op, &format!(" to '{}'", left.name()))]));
            }
            let note = Note { range: item.range(left.name_span()), message: "this op is left".into() };
            let notes = self.rewritten.is_none().then_some(note).into_iter().collect();
            return Err(ScriptError::Fails(
                Diagnostic { help: Some(help), notes, ..problem(self.item, op, message) }.into(),
            ));
        }
        if !op.has("preserve_handles") {
            let consumed: FxHashSet<_> = inside.iter().collect();
            for (&id, handle) in &mut self.handles {
                handle.is_consumed |=
                    id == op.operand(0).id || payload.find(&handle.query).iter().any(|node| consumed.contains(node));
            }
        } else if payload
            .ops(targets)
            .any(|(_, target)| target.results().len() == 0 && conversion.has_conversion_patterns(target))
        {
            return Err(self
                .fails(op, "tracking listener failed to find replacement op during application of this transform op"));
        }
        let selected: Vec<_> =
            payload.ops(&inside).filter(|&(_, inner)| conversion.has_conversion_patterns(inner)).collect();
        if selected.is_empty() || self.unneeded == Some(op) {
            return Ok(());
        }
        let next = converted(&selected, &conversion.options)
            .map_err(|found| self.locate_on(op, found, self.rewritten.is_some()))?;
        if let Some(error) = errors_of(&next, self.chunk).first() {
            let message = format!("the payload is not valid after this conversion: {}", error.message);
            return Err(ScriptError::Refused(vec![problem(self.item, op, message)]));
        }
        self.rewritten = Some(next);
        Ok(())
    }

    /// A place in rewritten text means nothing to the user, so then `op` gets the blame.
    fn locate_on(&self, op: Op<'_>, refusals: Vec<Diagnostic>, is_moved: bool) -> ScriptError {
        let moved = |it| Diagnostic { range: self.item.range(op.name_span()), notes: vec![], label: None, ..it };
        ScriptError::Refused(if is_moved { refusals.into_iter().map(moved).collect() } else { refusals })
    }

    /// From the first item of the chunk to the last, containers' ends included.
    fn extent_in(&self, snapshot: &Snapshot) -> Range<usize> {
        let items = items_of(snapshot, self.chunk);
        let ends = items.clone().flat_map(|item| item.body().ops().map(move |op| item.range(op.span()).end));
        items.map(Item::start).next().unwrap_or_default()..ends.max().unwrap_or_default()
    }

    /// The change that the script has made, if any.
    pub fn edit(&self) -> Option<TextEdit> {
        let (original, rewritten) = (self.item.snapshot.segments(), self.rewritten.as_ref()?.segments());
        // Declarations may go above the comments before the first item.
        let previous = self.chunk.checked_sub(1).and_then(|chunk| items_of(self.item.snapshot, chunk).last());
        let (start, end) = (previous.map_or(0, Item::start), self.extent_in(self.item.snapshot).end);
        let (old, new) =
            (original.slice(start..end), rewritten.slice(start..rewritten.text_len() - (original.text_len() - end)));
        let shared = |old: &mut dyn Iterator<Item = &str>, new: &mut dyn Iterator<Item = &str>| -> usize {
            old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
        };
        let before = shared(&mut old.split_inclusive('\n'), &mut new.split_inclusive('\n'));
        let (old, new) = (&old[before..], &new[before..]);
        let after = shared(&mut old.split_inclusive('\n').rev(), &mut new.split_inclusive('\n').rev());
        Some(TextEdit { range: start + before..end - after, text: new[..new.len() - after].into() })
    }

    pub fn payload(&self) -> String {
        payload_of(&self.current(), self.chunk).map(unindented).collect::<Vec<_>>().join("\n")
    }
}
