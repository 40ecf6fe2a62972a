//! Where a person would put values. Ops are placed from the last to the first, so that by the time a value's turn
//! comes it is known where each of its uses is evaluated.

use mlir_lens_dialects::{Cf, EmitC, Func};
use mlir_lens_ir::{BlockId, Op, OpId, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::effects::{Effect, Step, Timeline, has_initializer_list, holds_class};
use super::opaque_text::{has_opaque_value, is_opaque_call, is_standard_call};
use super::upstream::is_inlined_into_verbatim;
use super::{Placement, get_update_sign, is_designator, is_hoisted, is_unfinished, is_uninitialized, operand_position};
use crate::library::{self, Callee};
use crate::table::Table;
use crate::types::may_be_class;
use crate::{Context, ExportOptions};

/// How deep one expression gets. A cast counts for less than an operator, because most casts vanish.
const MAX_DEPTH: u8 = 36;
const OPERATOR_DEPTH: u8 = 5;

/// Where a value is needed.
#[derive(Clone, Copy, Default)]
struct Site {
    /// The position at which it is last evaluated.
    until: u32,
    /// The block whose ops may be folded into this site.
    block: Option<BlockId>,
    /// The op that a call folded into this site runs just before, if the site is evaluated exactly once.
    runs_before: Option<u32>,
    depth: u8,
    /// The site converts what it gets to the value's type, as an assignment does.
    converts: bool,
    barrier: Barrier,
}

/// What opaque text lets be folded into it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Barrier {
    #[default]
    None,
    /// Only numbers, which are written with their exact type.
    AllButNumbers,
    All,
}

#[derive(Clone, Copy, Default)]
struct Demand {
    users_placed: u32,
    evaluations: u32,
    site: Site,
}

struct Planner<'a> {
    options: &'a ExportOptions,
    context: &'a Context,
    timeline: Timeline<'a>,
    demands: Table<Demand>,
}

/// Returns the ops that must be written as the upstream style writes them.
pub fn place(
    root: Op<'_>,
    options: &ExportOptions,
    context: &Context,
    placements: &mut Table<Placement>,
) -> FxHashSet<OpId> {
    let timeline = Timeline::new(root, context, placements.alike());
    let mut planner = Planner { options, context, timeline, demands: placements.alike() };
    for position in (0..planner.timeline.steps.len() as u32).rev() {
        let Step { op, effect, .. } = planner.timeline.steps[position as usize];
        let statement =
            Site { until: position, block: Some(op.block().id), runs_before: Some(position), ..Site::default() };
        if op.results().len() != 1 {
            planner.demand_operands(position, statement, 1);
            continue;
        }
        let demand = planner.demand_for(op.result());
        let facts = planner.timeline.facts[op.result()];
        let first_user = planner.timeline.steps[facts.first_use as usize].op;
        // Verbatim text can observe the C type and the precedence of the expression, which a variable would change.
        let placement = if is_inlined_into_verbatim(op.result(), facts.uses, first_user) {
            planner.timeline.verbatim_ops.insert(op.id);
            Placement::Inlined
        } else {
            planner.placement(position, demand)
        };
        placements[op.result()] = placement;
        match placement {
            Placement::Dropped => planner.demand_operands(position, statement, 0),
            Placement::Inlined => {
                let site = planner.site_inside(position, effect, demand.site);
                planner.demand_operands(position, site, demand.evaluations);
            }
            _ => planner.demand_operands(position, statement, 1),
        }
    }
    planner.timeline.verbatim_ops
}

impl<'a> Planner<'a> {
    fn demand_for(&self, value: Value<'a>) -> Demand {
        let demand = self.demands[value];
        if demand.users_placed == self.timeline.facts[value].uses {
            return demand;
        }
        // A block that is written earlier uses it.
        Demand {
            evaluations: u32::MAX,
            site: Site { until: u32::MAX, barrier: Barrier::AllButNumbers.max(demand.site.barrier), ..Site::default() },
            ..demand
        }
    }

    fn placement(&self, position: u32, Demand { evaluations, site, .. }: Demand) -> Placement {
        let Step { op, effect, .. } = self.timeline.steps[position as usize];
        // Text such as `alignas(32)` or `static` belongs to the declaration after it.
        let previous = position.checked_sub(1).map(|previous| self.timeline.steps[previous as usize].op);
        if op.is(EmitC::Variable) && previous.is_some_and(is_unfinished) {
            return Placement::Declared;
        }
        if op.is(EmitC::Variable) && self.is_assigned_first(position) {
            return Placement::DeclaredLater;
        }
        if evaluations == 0 {
            return match (effect, op.kind()) {
                (Effect::Writes, Some(EmitC::Variable | EmitC::Constant)) => Placement::Declared,
                (_, Some(EmitC::Variable)) if holds_class(op) => Placement::Declared,
                // Unused stack memory goes, as an unused array does.
                (_, Some(EmitC::CallOpaque)) if op.text("callee") == "__builtin_alloca" => Placement::Dropped,
                (Effect::Writes, _) => Placement::Discarded,
                _ => Placement::Dropped,
            };
        }
        let is_loop_condition =
            op.parent().is_some_and(|parent| parent.is(EmitC::Do) && parent.region(1).entry() == Some(op.block()));
        if is_designator(op) || is_loop_condition {
            return Placement::Inlined;
        }
        let is_constant = self.timeline.facts[op.result()].is_constant;
        // In C, `true` is an `int`.
        let is_number = || matches!(op.result().ty(), ty @ (Type::Int(..) | Type::Index | Type::Size(_) | Type::Float(_)) if *ty != Type::I1 || self.options.cpp);
        match site.barrier {
            Barrier::None if is_constant => return Placement::Inlined,
            Barrier::AllButNumbers if is_constant && is_number() => return Placement::Inlined,
            Barrier::None => {}
            _ => return Placement::Declared,
        }
        let can_move = || match effect {
            Effect::Writes => site.runs_before.is_some_and(|next| !self.timeline.has_ordered_op(position, next)),
            _ => site.until != u32::MAX && self.timeline.keeps_value(position, site.until),
        };
        let is_folded = evaluations == 1 && site.block == Some(op.block().id) && self.is_foldable(op, site);
        let is_only_a_name = effect != Effect::Writes && only_renames(op);
        if (is_folded || is_only_a_name) && can_move() { Placement::Inlined } else { Placement::Declared }
    }

    fn is_foldable(&self, op: Op<'a>, site: Site) -> bool {
        let result = op.result();
        let is_nameless = result.span().is_empty() || result.name().bytes().all(|byte| byte.is_ascii_digit());
        // A macro may expand to several statements.
        if has_opaque_value(op, self.context)
            || (is_opaque_call(op, self.context) && !is_standard_call(op, self.context))
        {
            return false;
        }
        let is_opaque = self.timeline.verbatim_ops.contains(&op.id);
        let has_its_type =
            !is_opaque && (!may_be_class(result.ty()) || matches!(op.kind(), Some(EmitC::Load | EmitC::Cast)));
        let is_expression = !op.is(EmitC::Variable) && !matches!(result.ty(), Type::Array(_) | Type::Tensor(_));
        (is_nameless || self.options.fold_expressions || op.is(EmitC::Constant) || self.updates_namesake(result))
            && (has_its_type || site.converts)
            && is_expression
            // C leaves an increment unsequenced with the other uses of its object in a statement.
            && get_update_sign(op).is_none()
            && site.depth < MAX_DEPTH
            && !op.has("do_not_inline")
            && !(op.is(EmitC::Constant) && has_initializer_list(op))
    }

    /// Whether `value` is assigned to a variable that is named like it, as `h_1` is to `h`, which is name enough.
    fn updates_namesake(&self, value: Value<'a>) -> bool {
        let user = self.timeline.steps[self.timeline.facts[value].first_use as usize].op;
        let stem = |value: Value<'a>| {
            let name = value.name();
            ["_it", "_next", "_new"]
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix))
                .unwrap_or(name)
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
        };
        user.is(EmitC::Assign)
            && user.operand(0).defining_op().is_some_and(|target| target.is(EmitC::Variable))
            && stem(user.operand(0)) == stem(value)
    }

    /// Whether the first mention of this variable is an assignment that can declare it.
    fn is_assigned_first(&self, position: u32) -> bool {
        let variable = self.timeline.steps[position as usize].op;
        let facts = self.timeline.facts[variable.result()];
        let user = self.timeline.steps[facts.first_use as usize].op;
        facts.uses > 0
            && is_uninitialized(variable)
            && user.is(EmitC::Assign)
            && user.block() == variable.block()
            && !self.timeline.has_barrier(position, facts.first_use)
            && !is_hoisted(variable, self.options)
    }

    /// Where the operands of the op at `position` are needed when that op is inlined at `outer`.
    fn site_inside(&self, position: u32, effect: Effect, outer: Site) -> Site {
        let op = self.timeline.steps[position as usize].op;
        let depth = outer.depth.saturating_add(match op.kind() {
            Some(EmitC::Cast | EmitC::Load) => 1,
            _ => OPERATOR_DEPTH,
        });
        let runs_before = match effect {
            Effect::None | Effect::ReadsPrivate => outer.runs_before,
            _ => outer.runs_before.filter(|&next| !self.timeline.has_ordered_op(position, next)).map(|_| position),
        };
        // Nothing that matters lies between a folded call and its site, so it is as if it had stayed.
        let until = if effect == Effect::Writes { position } else { outer.until };
        Site { until, runs_before, depth, ..outer }
    }

    fn demand_operands(&mut self, position: u32, site: Site, evaluations: u32) {
        let op = self.timeline.steps[position as usize].op;
        let site = Site { runs_before: site.runs_before.filter(|_| !self.timeline.spells_a_read(op)), ..site };
        for ((index, operand), mentions) in op.operands().enumerate().zip(mentions(op)) {
            let site = self.operand_site(position, index, site);
            let demand = &mut self.demands[operand];
            demand.users_placed += 1;
            if evaluations > 0 && mentions > 0 {
                demand.evaluations = demand.evaluations.saturating_add(evaluations.saturating_mul(mentions));
                let barrier = site.barrier.max(demand.site.barrier);
                demand.site = Site { until: site.until.max(demand.site.until), barrier, ..site };
            }
        }
    }

    fn operand_site(&self, position: u32, index: usize, site: Site) -> Site {
        let Step { op, effect, end, .. } = self.timeline.steps[position as usize];
        // Opaque text gets a designator as it is spelled, with its operands.
        let inherited = if is_designator(op) { site.barrier.min(Barrier::AllButNumbers) } else { Barrier::None };
        let site = Site { converts: false, barrier: inherited, ..site };
        let (not_just_once, closed) =
            (Site { runs_before: None, ..site }, Site { until: site.until, ..Site::default() });
        match op.kind() {
            _ if self.timeline.verbatim_ops.contains(&op.id) => Site { barrier: Barrier::All, ..closed },
            Some(EmitC::Assign | EmitC::Return | EmitC::Call) => Site { converts: true, ..site },
            Some(EmitC::For) if index > 0 => Site { until: end, ..not_just_once },
            Some(EmitC::LogicalAnd | EmitC::LogicalOr | EmitC::Conditional) if index > 0 => not_just_once,
            Some(EmitC::CallOpaque | EmitC::MemberCallOpaque) => match library::callee(op, self.context) {
                Callee::Opaque if is_standard_call(op, self.context) => {
                    Site { barrier: Barrier::AllButNumbers, ..closed }
                }
                // A macro may take the address of its argument, and a C++ function a reference.
                Callee::Opaque => Site { barrier: Barrier::All, ..closed },
                Callee::Measure | Callee::Standard => not_just_once,
                Callee::Math(_) | Callee::Procedure => site,
            },
            Some(EmitC::Verbatim) if self.context.generated_ops.contains(&op.id) => Site { until: end, ..closed },
            Some(EmitC::Verbatim) => Site { until: end, barrier: Barrier::All, ..closed },
            Some(EmitC::Expression) if effect == Effect::Writes => Site { until: end.max(site.until), ..closed },
            Some(EmitC::Expression) => closed,
            None if op.is(Cf::Br) => not_just_once,
            None if op.is(Cf::CondBr) && index > 0 => closed,
            None => Site { converts: op.is(Func::Call) || op.operands().len() == 1, ..site },
            _ => site,
        }
    }
}

/// Whether `op` gives another name to something that has one, as a load of a variable does.
fn only_renames(op: Op<'_>) -> bool {
    let is_named = |place: Op<'_>| matches!(place.kind(), Some(EmitC::Variable | EmitC::GetGlobal));
    op.is(EmitC::Load) && op.operand(0).defining_op().is_some_and(is_named)
}

/// How many times the C for `op` spells each operand.
fn mentions(op: Op<'_>) -> SmallVec<u32, 4> {
    let has_own_order = op.is(EmitC::CallOpaque) && op.has("args");
    let mut mentions = SmallVec::from_iter(std::iter::repeat_n(u32::from(!has_own_order), op.operands().len()));
    if has_own_order {
        op.array("args").iter().filter_map(|argument| operand_position(op, argument)).for_each(|at| mentions[at] += 1);
    }
    mentions
}
