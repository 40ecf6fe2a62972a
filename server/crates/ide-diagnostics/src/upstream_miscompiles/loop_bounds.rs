//! A loop over `index` values counts and compares in `size_t`.

use mlir_lens_ir::{Error, Op, Type};

use super::inspection::warning;
use super::known_values::{Bounds, KnownValues};

pub(super) fn check(op: Op<'_>, facts: &KnownValues) -> Option<Error> {
    let outcome = facts.bounds(op).iter().find_map(wrong_outcome)?;
    (*op.region(0).arguments().next()?.ty() == Type::Index)
        .then(|| warning(op, format!("would give this loop an unsigned size_t counter: {outcome}")))
}

fn wrong_outcome(bounds: &Bounds) -> Option<String> {
    match (bounds.lower, bounds.upper) {
        // Two negative bounds keep their order, so only a step past -1 goes wrong.
        (Some(..0), Some(upper @ ..0)) => {
            (bounds.last()?.checked_add(bounds.step?)? >= 0).then(|| format!("it steps over {upper} and goes on"))
        }
        (Some(lower @ ..0), Some(upper)) => Some(format!("from {lower} to {upper}, it never runs")),
        (Some(lower @ ..0), None) => {
            Some(format!("from {lower}, it never runs unless the upper bound is negative too"))
        }
        (_, Some(upper @ ..0)) => Some(format!("the upper bound {upper} becomes {}", upper as u64)),
        _ => None,
    }
}
