//! What each op reads and writes, and what lies between two ops.

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Attr, Block, Op, OpId, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::opaque_text::{has_opaque_value, is_opaque_call, is_plain_text, is_spelled_verbatim, is_standard_call};
use super::{get_update_sign, is_designator, is_uninitialized};
use crate::Context;
use crate::library::{self, Callee};
use crate::table::Table;
use crate::types::may_be_class;

/// What evaluating an op does, from the least that it can be to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It reads a variable that only loads and assignments can reach.
    ReadsPrivate,
    /// It can trap, so a call before it must stay before it.
    MayTrap,
    Reads,
    Writes,
}

/// What is known of a value before any is placed.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub uses: u32,
    pub first_use: u32,
    /// Something other than a load or an assignment names it.
    pub escapes: bool,
    /// Spelling it reads memory, as `p->x` reads `p`.
    pub reads_when_spelled: bool,
    /// Spelling it pastes the text of an `emitc.literal`.
    pub is_pasted: bool,
    /// That text may have side effects.
    pub runs_when_spelled: bool,
    /// Opaque text gets its variable, and may assign to it.
    pub is_exposed: bool,
    pub is_constant: bool,
}

/// How many ops of each sort come before a position.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// Verbatim text and labels, which can open scopes and be jumped to.
    barriers: u32,
    writes: u32,
    /// Ops whose order with a call matters.
    ordered: u32,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub op: Op<'a>,
    pub effect: Effect,
    /// The position after the last op inside this one.
    pub end: u32,
    innermost_loop: Option<u32>,
    before: Counts,
}

/// The ops in the order of their text. An `emitc.expression` is one step.
pub struct Timeline<'a> {
    pub steps: Vec<Step<'a>>,
    pub facts: Table<Facts>,
    pub verbatim_ops: FxHashSet<OpId>,
    context: &'a Context,
    counts: Counts,
    /// The positions at which each private variable is assigned.
    assignments: FxHashMap<ValueId, Vec<u32>>,
}

impl<'a> Timeline<'a> {
    pub fn new(root: Op<'a>, context: &'a Context, facts: Table<Facts>) -> Timeline<'a> {
        let (verbatim_ops, counts, assignments) = Default::default();
        let mut timeline = Timeline { steps: vec![], facts, verbatim_ops, context, counts, assignments };
        root.walk(&mut |op| {
            let accessed = usize::from(matches!(op.kind(), Some(EmitC::Load | EmitC::Assign)));
            op.operands().skip(accessed).for_each(|operand| timeline.facts[operand].escapes = true);
            let is_written_text = op.is(EmitC::Verbatim) && !context.generated_ops.contains(&op.id);
            if is_written_text || (is_opaque_call(op, context) && !is_standard_call(op, context)) {
                op.operands().for_each(|operand| timeline.facts[operand].is_exposed = true);
            }
        });
        timeline.add(root, None);
        timeline
    }

    fn add(&mut self, op: Op<'a>, innermost_loop: Option<u32>) {
        let (position, kind) = (self.steps.len() as u32, op.kind());
        for operand in op.operands() {
            let facts = &mut self.facts[operand];
            facts.first_use = if facts.uses == 0 { position } else { facts.first_use };
            facts.uses += 1;
        }
        self.learn_result(op);
        if is_spelled_verbatim(op, op.operands().any(|operand| self.facts[operand].is_pasted), self.context) {
            self.verbatim_ops.insert(op.id);
        }
        let effect = self.effect(op);
        self.steps.push(Step { op, effect, end: position, innermost_loop, before: self.counts });
        self.counts.ordered += u32::from(effect >= Effect::MayTrap);
        match kind {
            Some(EmitC::Verbatim) if is_break(op) => {}
            Some(EmitC::Verbatim) => self.counts.barriers += 1,
            Some(EmitC::Assign) if self.is_private(op.operand(0)) => {
                self.assignments.entry(op.operand(0).id).or_default().push(position);
                self.counts.writes += u32::from(self.spells_an_effect(op));
            }
            _ => self.counts.writes += u32::from(effect == Effect::Writes),
        }
        let inner_loop = if matches!(kind, Some(EmitC::For | EmitC::Do)) { Some(position) } else { innermost_loop };
        for region in op.regions().filter(|_| kind != Some(EmitC::Expression)) {
            for (index, block) in region.blocks().enumerate() {
                self.counts.barriers += u32::from(index > 0);
                block.ops().for_each(|inner| self.add(inner, inner_loop));
            }
        }
        self.steps[position as usize].end = self.steps.len() as u32;
    }

    fn learn_result(&mut self, op: Op<'a>) {
        let Some(result) = op.results().next() else { return };
        let reads_when_spelled = match op.kind() {
            Some(EmitC::MemberOfPtr | EmitC::GetField) => true,
            Some(EmitC::Expression) => is_designator(op),
            Some(EmitC::Literal) => !is_plain_text(op.text("value")),
            _ => is_designator(op) && self.spells_a_read(op),
        };
        let (is_pasted, runs_when_spelled) = match op.kind() {
            Some(EmitC::Literal) => (true, reads_when_spelled),
            _ if is_designator(op) => (op.operands().any(|it| self.facts[it].is_pasted), self.spells_an_effect(op)),
            _ => (false, false),
        };
        let is_scalar = |ty: &Type| !may_be_class(ty) && !matches!(ty, Type::Array(_));
        let is_constant = is_scalar(result.ty())
            && match op.kind() {
                Some(EmitC::Constant) => !self.may_run_code(op) && !has_initializer_list(op),
                Some(EmitC::Cast) => self.facts[op.operand(0)].is_constant && !self.facts[op.operand(0)].is_exposed,
                _ => false,
            };
        self.facts[result] =
            Facts { reads_when_spelled, is_pasted, runs_when_spelled, is_constant, ..self.facts[result] };
    }

    pub fn spells_a_read(&self, op: Op<'a>) -> bool {
        op.operands().any(|operand| self.facts[operand].reads_when_spelled || self.facts[operand].is_exposed)
    }

    fn spells_an_effect(&self, op: Op<'a>) -> bool {
        op.operands().any(|operand| self.facts[operand].runs_when_spelled)
    }

    /// Whether making this constant or variable may run code: its text, or a constructor.
    fn may_run_code(&self, op: Op<'a>) -> bool {
        (has_opaque_value(op, self.context) && !is_list_of_literals(op)) || (holds_class(op) && !is_uninitialized(op))
    }

    fn is_private(&self, place: Value<'a>) -> bool {
        !self.facts[place].escapes && place.defining_op().is_some_and(|op| op.is(EmitC::Variable))
    }

    fn effect(&self, op: Op<'a>) -> Effect {
        if !is_designator(op) && self.spells_an_effect(op) {
            return Effect::Writes;
        }
        let Some(kind) = op.kind() else { return if op.is(Func::Call) { Effect::Writes } else { Effect::None } };
        let is_volatile = || matches!(op.result().ty(), Type::COpaque(name) if name.contains("volatile"));
        let own = match kind {
            _ if is_designator(op) => return Effect::None,
            EmitC::Assign | EmitC::Call | EmitC::MemberCallOpaque | EmitC::Verbatim => Effect::Writes,
            _ if get_update_sign(op).is_some() => Effect::Writes,
            EmitC::CallOpaque => match library::callee(op, self.context) {
                Callee::Measure | Callee::Math(_) if op.results().len() == 1 => Effect::None,
                _ => Effect::Writes,
            },
            EmitC::Load | EmitC::Apply if is_volatile() => Effect::Writes,
            EmitC::Load if self.is_private(op.operand(0)) => Effect::ReadsPrivate,
            EmitC::Load => Effect::Reads,
            EmitC::Apply if op.text("applicableOperator") == "*" => Effect::Reads,
            EmitC::Constant | EmitC::Variable if self.may_run_code(op) => Effect::Writes,
            EmitC::Expression if self.verbatim_ops.contains(&op.id) => Effect::Writes,
            EmitC::Expression => {
                let inner = op.region(0).blocks().flat_map(Block::ops);
                inner.map(|inner| self.effect(inner)).max().unwrap_or(Effect::None)
            }
            EmitC::Cast | EmitC::Conditional | EmitC::Yield | EmitC::Return => Effect::None,
            _ if op.operand_types().any(may_be_class) => Effect::Writes,
            EmitC::Div | EmitC::Rem => Effect::MayTrap,
            _ => Effect::None,
        };
        if self.spells_a_read(op) { own.max(Effect::Reads) } else { own }
    }

    /// How many ops of one sort lie strictly between two positions.
    fn between(&self, from: u32, to: u32, sort: fn(&Counts) -> u32) -> u32 {
        let before = |position: u32| sort(self.steps.get(position as usize).map_or(&self.counts, |step| &step.before));
        before(to).saturating_sub(before(from + 1))
    }

    pub fn has_barrier(&self, from: u32, to: u32) -> bool {
        self.between(from, to, |counts| counts.barriers) > 0
    }

    pub fn has_ordered_op(&self, from: u32, to: u32) -> bool {
        self.between(from, to, |counts| counts.ordered) > 0
    }

    /// Whether the op at `from`, which writes nothing, gives the same value whenever control is at `to`.
    pub fn keeps_value(&self, from: u32, to: u32) -> bool {
        let to = self.past_loops(from, to);
        let Step { op, effect, .. } = self.steps[from as usize];
        let is_overwritten = match effect {
            Effect::None | Effect::MayTrap => false,
            Effect::ReadsPrivate => self.assignments.get(&op.operand(0).id).is_some_and(|positions| {
                positions.get(positions.partition_point(|&position| position < from)).is_some_and(|&next| next < to)
            }),
            Effect::Reads | Effect::Writes => self.between(from, to, |counts| counts.writes) > 0,
        };
        !is_overwritten && !self.has_barrier(from, to)
    }

    /// The end of the outermost loop that is around `to` and not around `from`: all of it can run before `to` does.
    fn past_loops(&self, from: u32, to: u32) -> u32 {
        let around = |position: &u32| self.steps.get(*position as usize)?.innermost_loop.filter(|&start| start > from);
        std::iter::successors(around(&to), around).last().map_or(to, |start| self.steps[start as usize].end)
    }
}

pub fn is_break(op: Op<'_>) -> bool {
    op.is(EmitC::Verbatim) && op.text("value") == "break;"
}

fn opaque_code<'a>(op: Op<'a>) -> &'a str {
    match op.attrs().get("value") {
        Some(Attr::COpaque(text)) if !text.starts_with('"') => text,
        _ => "",
    }
}

/// Whether the value of `op` is a list between braces, which only a declaration can take.
pub fn has_initializer_list(op: Op<'_>) -> bool {
    opaque_code(op).contains('{')
}

fn is_list_of_literals(op: Op<'_>) -> bool {
    has_initializer_list(op) && opaque_code(op).split(['{', '}', ',']).all(|item| is_plain_text(item.trim()))
}

pub fn holds_class(op: Op<'_>) -> bool {
    match op.result().ty() {
        Type::LValue(value) => may_be_class(value),
        ty => may_be_class(ty),
    }
}
