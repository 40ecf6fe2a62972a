//! Follows a function from its arguments as far as integers are known, through the first and last round of loops.

use mlir_lens_analysis::{Liveness, signed_constant};
use mlir_lens_dialects::{Affine, Arith, Cf, Scf, cf};
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Op, Region, Trait, Value};
use rustc_hash::FxHashSet;

use super::affine_maps::{affine_maps, input};
use super::integers::{binary, compare, extreme, wrapped};
use super::live_ops::find_live_ops;

/// The signed value of each argument that is known.
pub type Arguments = Vec<Option<i64>>;

/// The last round of a loop is followed only this deep, since each level doubles the work.
const MOST_LAST_ROUNDS: u32 = 2;

pub(super) struct KnownValues {
    known: Vec<Option<i64>>,
    /// Stock MLIR computes these itself, and correctly, before it converts.
    folded: Vec<bool>,
    /// These follow from known values, by ops that we do not compute.
    uncomputed: Vec<bool>,
    /// Whether the known values may rule out this code in a way that we do not follow. Only constants count then.
    is_in_doubt: bool,
    /// The least number of variables that stock MLIR has in scope by now, which it names from `v1` up.
    pub variables: usize,
    /// Past an op with regions, the numbers have gaps.
    counts_variables: bool,
    pub liveness: Liveness,
    pub cpp: bool,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Op<'a>, &KnownValues);

/// One counter of a loop.
pub(super) struct Bounds {
    pub lower: Option<i64>,
    pub upper: Option<i64>,
    pub step: Option<i64>,
}

impl Bounds {
    pub fn last(&self) -> Option<i64> {
        let (lower, step) = (self.lower?, self.step.filter(|&step| step > 0)?);
        let span = self.upper?.checked_sub(lower).filter(|&span| span > 0)?;
        Some(lower + (span - 1) / step * step)
    }

    fn is_empty(&self) -> bool {
        self.lower.zip(self.upper).is_some_and(|(lower, upper)| lower >= upper)
    }
}

impl KnownValues {
    /// Visits `outermost` and the live ops in it that may run, some of them more than once.
    pub fn trace<'a>(outermost: Op<'a>, arguments: &[Option<i64>], cpp: bool, visit: Visit<'_, 'a>) {
        let (count, liveness) = (outermost.body.value_count(), find_live_ops(outermost));
        let mut facts = KnownValues {
            known: vec![None; count],
            folded: vec![false; count],
            uncomputed: vec![false; count],
            is_in_doubt: false,
            variables: 0,
            counts_variables: true,
            liveness,
            cpp,
        };
        visit(outermost, &facts);
        for body in outermost.regions().filter(|_| outermost.has_trait(Trait::Function)) {
            facts.variables = body.arguments().len();
            facts.region(body, arguments.to_vec(), 0, visit);
        }
    }

    pub fn known(&self, value: Value<'_>) -> Option<i64> {
        self.known[value.index()].filter(|_| !self.is_in_doubt || self.is_folded(value))
    }

    pub fn is_folded(&self, value: Value<'_>) -> bool {
        self.folded[value.index()]
    }

    fn is_determined(&self, value: Value<'_>) -> bool {
        self.known(value).is_some() || self.uncomputed[value.index()]
    }

    /// Whether the known values decide where `op` goes, and we cannot say where.
    fn raises_doubt(&self, op: Op<'_>) -> bool {
        let branches = op.kind::<Cf>().is_some_and(|kind| !matches!(kind, Cf::Br))
            || matches!(op.kind(), Some(Scf::If | Scf::IndexSwitch | Scf::Condition));
        let is_switch = op.is(Cf::Switch) || op.is(Scf::IndexSwitch);
        let is_unclear = |it: Value<'_>| self.uncomputed[it.index()] || (is_switch && self.is_determined(it));
        branches && is_unclear(op.operand(0))
    }

    fn all_known<'a>(&self, values: impl IntoIterator<Item = Value<'a>>) -> Arguments {
        values.into_iter().map(|value| self.known(value)).collect()
    }

    pub fn evaluate(&self, expr: &AffineExpr, map: &AffineMap, inputs: &[Value<'_>]) -> Option<i64> {
        expr.evaluate(&|leaf| self.known(input(leaf, map, inputs)?))
    }

    fn map_results(&self, op: Op<'_>, position: usize) -> Option<Arguments> {
        let (map, inputs) = affine_maps(op).into_iter().nth(position)?;
        Some(map.results.iter().map(|expr| self.evaluate(expr, map, &inputs)).collect())
    }

    /// The signed counters of `op`; none unless it is a loop.
    pub fn bounds(&self, op: Op<'_>) -> Vec<Bounds> {
        if op.is(Scf::Parallel) || (op.is(Scf::For) && !op.has("unsignedCmp")) {
            let [lower, upper, step] = ["lowerBound", "upperBound", "step"].map(|name| self.all_known(op.group(name)));
            return lower
                .into_iter()
                .zip(upper)
                .zip(step)
                .map(|((lower, upper), step)| Bounds { lower, upper, step })
                .collect();
        }
        if !op.is(Affine::For) && !op.is(Affine::Parallel) {
            return vec![];
        }
        let [lower, upper] = [0, 1].map(|position| self.map_results(op, position).unwrap_or_default());
        if op.is(Affine::For) {
            return vec![Bounds {
                lower: extreme(lower, i64::max),
                upper: extreme(upper, i64::min),
                step: op.int("step"),
            }];
        }
        let steps = op.array("steps");
        if lower.len() != steps.len() || upper.len() != steps.len() {
            return vec![];
        }
        let counters = lower.into_iter().zip(upper).zip(steps);
        counters.map(|((lower, upper), step)| Bounds { lower, upper, step: step.as_int() }).collect()
    }

    /// Goes through each block once, with the values of the first branch that reaches it.
    fn region<'a>(&mut self, region: Region<'a>, arguments: Arguments, last_rounds: u32, visit: Visit<'_, 'a>) {
        let mut pending: Vec<_> = region.entry().map(|entry| (entry, arguments)).into_iter().collect();
        let mut seen = FxHashSet::default();
        while let Some((block, arguments)) = pending.pop() {
            if region.blocks().len() > 1 && !seen.insert(block.id) {
                continue;
            }
            for (at, argument) in block.arguments().enumerate() {
                self.known[argument.index()] = arguments.get(at).copied().flatten();
            }
            for op in block.ops() {
                if self.liveness.is_live(op) && op.is_lowerable() {
                    self.op(op, last_rounds, visit);
                }
            }
            if let Some(branch) = block.last_op().filter(|op| op.kind::<Cf>().is_some()) {
                pending.extend(
                    cf::edges(branch).map(|(target, passed)| (target, self.all_known(passed))).enumerate().filter_map(
                        |(at, edge)| {
                            let is_ruled_out = branch.is(Cf::CondBr) && self.condition(branch) == Some(at != 0);
                            (!is_ruled_out).then_some(edge)
                        },
                    ),
                );
            }
        }
    }

    fn condition(&self, op: Op<'_>) -> Option<bool> {
        if !op.is(Affine::If) {
            return self.known(op.operands().next()?).map(|value| value != 0);
        }
        let Some(Attr::Set(set)) = op.get("condition") else { return None };
        let holds = self.map_results(op, 0)?.into_iter().zip(&set.is_equality);
        let holds: Vec<_> = holds.map(|(value, &equal)| value.map(|it| it == 0 || (!equal && it > 0))).collect();
        if holds.contains(&Some(false)) { Some(false) } else { holds.iter().all(Option::is_some).then_some(true) }
    }

    fn op<'a>(&mut self, op: Op<'a>, last_rounds: u32, visit: Visit<'_, 'a>) {
        if op.results().len() == 1 && op.regions().len() == 0 {
            let (result, is_pure) = (op.result(), op.has_trait(Trait::Pure) || op.kind::<Arith>().is_some());
            self.known[result.index()] = self.compute(op).map(|value| wrapped(value, result.ty()));
            self.folded[result.index()] = is_pure && op.operands().all(|operand| self.is_folded(operand));
            self.uncomputed[result.index()] =
                is_pure && self.known(result).is_none() && op.operands().all(|operand| self.is_determined(operand));
        }
        self.counts_variables &= op.regions().len() == 0;
        if self.counts_variables {
            self.variables += super::shadowed_symbol::variables_declared_by(op, self);
        }
        visit(op, self);
        let was_in_doubt = self.is_in_doubt;
        self.is_in_doubt |= self.raises_doubt(op);
        if op.regions().len() > 0 {
            self.regions(op, last_rounds, visit);
            self.is_in_doubt = was_in_doubt;
        }
    }

    fn regions<'a>(&mut self, op: Op<'a>, last_rounds: u32, visit: Visit<'_, 'a>) {
        let bounds = self.bounds(op);
        if !bounds.is_empty() {
            return self.rounds(op, &bounds, last_rounds, visit);
        }
        let taken =
            (op.is(Scf::If) || op.is(Affine::If)).then(|| self.condition(op)).flatten().map(|it| usize::from(!it));
        let mut arguments = if op.is(Scf::While) { self.all_known(op.operands()) } else { vec![] };
        for (_, region) in op.regions().enumerate().filter(|&(at, _)| taken.is_none_or(|taken| taken == at)) {
            self.region(region, std::mem::take(&mut arguments), last_rounds, visit);
            match region.terminator() {
                Some(end) if end.is(Scf::Condition) && self.condition(end) == Some(false) => break,
                Some(end) if end.is(Scf::Condition) => arguments = self.all_known(end.operands().skip(1)),
                _ => {}
            }
        }
        let given = taken.and_then(|at| op.region(at).terminator()).map(|end| self.all_known(end.operands()));
        for (at, result) in op.results().enumerate() {
            self.known[result.index()] = given.as_ref().and_then(|given| *given.get(at)?);
        }
    }

    fn rounds<'a>(&mut self, op: Op<'a>, bounds: &[Bounds], last_rounds: u32, visit: Visit<'_, 'a>) {
        if bounds.iter().any(Bounds::is_empty) {
            return;
        }
        let carried = op.region(0).arguments().len().saturating_sub(bounds.len());
        let initial = self.all_known(op.operands().skip(op.operands().len().saturating_sub(carried)));
        let follows_last = last_rounds < MOST_LAST_ROUNDS && bounds.iter().any(|it| it.last().is_some());
        let last_rounds = last_rounds + u32::from(follows_last);
        self.region(op.region(0), bounds.iter().map(|it| it.lower).chain(initial).collect(), last_rounds, visit);
        if follows_last {
            self.region(op.region(0), bounds.iter().map(Bounds::last).collect(), last_rounds, visit);
        }
    }

    fn compute(&self, op: Op<'_>) -> Option<i64> {
        match op.kind() {
            Some(Affine::Apply | Affine::Min) => return extreme(self.map_results(op, 0)?, i64::min),
            Some(Affine::Max) => return extreme(self.map_results(op, 0)?, i64::max),
            _ => {}
        }
        let operand = |position: usize| self.known(op.operand(position));
        match op.kind()? {
            Arith::Constant => signed_constant(op.result()),
            Arith::IndexCast | Arith::Extsi | Arith::Trunci => operand(0),
            Arith::IndexCastui | Arith::Extui => operand(0).filter(|&value| value >= 0),
            Arith::Select => operand(if operand(0)? != 0 { 1 } else { 2 }),
            Arith::Cmpi => compare(op.keyword("predicate"), operand(0)?, operand(1)?).map(|holds| -i64::from(holds)),
            kind if op.operands().len() == 2 => binary(kind, operand(0)?, operand(1)?),
            _ => None,
        }
    }
}
