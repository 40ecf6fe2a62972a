//! Parallel loops, run in order.

use mlir_lens_dialects::Scf;
use mlir_lens_dialects::scf::FORALL_BOUNDS;
use mlir_lens_ir::{Op, ValueId};

use super::emit::Range;
use super::{Expander, Rewrite};

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    match op.kind()? {
        Scf::Parallel => Some(parallel),
        Scf::Forall if op.results().len() == 0 => Some(forall),
        _ => None,
    }
}

fn parallel(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let ranges = Range::all(["lowerBound", "upperBound", "step"].map(|group| expander.lookup_values(op.group(group))));
    let initial = expander.lookup_values(op.group("initVals"));
    expander.loop_nest(op, &ranges, &initial, &mut |expander, counters, totals| {
        let contributions = expander.inline(op.region(0), counters);
        let reductions = op.region(0).terminator().into_iter().flat_map(Op::regions);
        let pairs = totals.iter().zip(contributions).zip(reductions);
        pairs
            .flat_map(|((&total, contribution), reduction)| expander.inline(reduction, &[total, contribution]))
            .collect()
    })
}

fn forall(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let ranges = Range::all(FORALL_BOUNDS.map(|(group, numbers)| expander.mixed(op, group, numbers)));
    expander.loop_nest(op, &ranges, &[], &mut |expander, counters, _| expander.inline(op.region(0), counters))
}
