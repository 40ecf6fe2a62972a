//! Rewrites that every target needs. They leave simple `arith`, `math`, `memref`, sequential `scf` and `cf`.
//!
//! Each new op has the span of the op that it stands for, so errors and source maps point at what the user wrote.

mod affine;
mod arith;
mod dma;
mod emit;
mod index;
mod math;
mod memref;
mod parallel;

use std::convert::Infallible;

use mlir_lens_analysis::{constant_int, is_non_negative};
use mlir_lens_ir::{Attr, Body, Op, Region, Type, Value, ValueId};

use crate::{Rewriter, Stage, apply_stage};

/// A rewrite emits the ops that replace one op, and returns the values that replace its results.
type Rewrite = for<'a> fn(&mut Expander<'_>, Op<'a>) -> Vec<ValueId>;

/// Whether the target converts an op itself, so that it is not expanded.
pub type IsLegal<'t> = &'t dyn Fn(Op<'_>) -> bool;

const FAMILIES: &[fn(Op<'_>) -> Option<Rewrite>] = &[
    affine::rewrite_for,
    arith::rewrite_for,
    dma::rewrite_for,
    index::rewrite_for,
    math::rewrite_for,
    memref::rewrite_for,
    parallel::rewrite_for,
];

fn rewrite_for(op: Op<'_>, is_legal: IsLegal<'_>) -> Option<Rewrite> {
    FAMILIES.iter().find_map(|family| family(op)).filter(|_| op.is_fully_known() && !is_legal(op))
}

/// The value of the `index` constant `op` truncated to `index_bits`, if that changes it.
fn truncate_index_constant(op: Op<'_>, index_bits: u32) -> Option<i64> {
    let result = op.results().next().filter(|result| index_bits < 64 && *result.ty() == Type::Index)?;
    let (value, shift) = (constant_int(result)?, 64 - index_bits);
    Some(value << shift >> shift).filter(|&truncated| truncated != value)
}

/// Runs `work` on `op` after the rewrites. An op that needs none is not copied.
pub fn with_expanded<T>(op: Op<'_>, is_legal: IsLegal<'_>, index_bits: u32, work: impl FnOnce(Op<'_>) -> T) -> T {
    let expanded = expand_ops(op, is_legal, index_bits);
    work(expanded.as_ref().and_then(|body| body.ops().next()).unwrap_or(op))
}

/// A copy of `op` after the rewrites, if it needs any.
pub fn expand_ops(op: Op<'_>, is_legal: IsLegal<'_>, index_bits: u32) -> Option<Body> {
    let mut is_needed = false;
    op.walk(&mut |inner| {
        is_needed =
            is_needed || rewrite_for(inner, is_legal).is_some() || truncate_index_constant(inner, index_bits).is_some();
    });
    is_needed.then(|| apply_stage(ExpansionStage::new(is_legal, index_bits), op).body)
}

pub(crate) struct ExpansionStage<'t> {
    is_legal: IsLegal<'t>,
    index_bits: u32,
    has_truncated_constant: bool,
}

pub(crate) type Expander<'t> = Rewriter<ExpansionStage<'t>>;

impl<'t> ExpansionStage<'t> {
    pub fn new(is_legal: IsLegal<'t>, index_bits: u32) -> Self {
        Self { is_legal, index_bits, has_truncated_constant: false }
    }
}

impl Stage for ExpansionStage<'_> {
    /// An op without a rewrite is copied, for the target to convert or reject.
    type Error = Infallible;

    fn rewrite_op(expander: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Infallible> {
        let Self { is_legal, index_bits, .. } = expander.stage;
        if let Some(rewrite) = rewrite_for(op, is_legal) {
            let results = rewrite(expander, op);
            expander.map_values(op.results(), &results);
        } else {
            expander.copy_op(op);
        }
        if let Some(truncated) = truncate_index_constant(op, index_bits)
            && let result = expander.lookup_value(op.result())
            && let Some(constant) = expander.builder.body.value(result).defining_op()
            && !is_legal(constant)
        {
            expander.builder.body.set_attr(constant.id, "value", Attr::index(truncated));
            expander.stage.has_truncated_constant = true;
        }
        Ok(())
    }
}

impl Expander<'_> {
    /// The width of the integer or index type `ty`.
    fn get_width(&self, ty: &Type) -> u32 {
        ty.width().unwrap_or(self.stage.index_bits)
    }

    /// The proof reads the source's constants, so it is void once truncation may have changed a sign.
    fn is_non_negative(&self, source: Value<'_>) -> bool {
        !self.stage.has_truncated_constant && is_non_negative(source)
    }

    /// Expands the one block of `region` into the current block, and returns what its terminator passes on.
    fn inline(&mut self, region: Region<'_>, arguments: &[ValueId]) -> Vec<ValueId> {
        self.map_values(region.arguments(), arguments);
        // An unknown op in the last place may be no terminator. It is kept, so that the target rejects it.
        let terminator = region.terminator().filter(|op| op.is_lowerable());
        let ops = region.entry().into_iter().flat_map(|block| block.ops());
        ops.filter(|op| Some(*op) != terminator).for_each(|op| self.rewrite(op));
        let Some(terminator) = terminator else { return vec![] };
        self.builder.set_location(terminator);
        self.lookup_values(terminator.operands())
    }
}
