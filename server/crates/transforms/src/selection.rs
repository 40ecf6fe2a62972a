//! Transforming some ops of a body, among others that stay as they are.

use std::ops::Range;

use mlir_lens_ir::{Body, Op, Value, ValueId};

use crate::expand::{Expander, ExpansionStage, IsLegal};

/// One selected op, after the shared rewrites.
pub struct Expansion<'a> {
    pub source: Op<'a>,
    /// Which of the outermost ops of the expanded body it has become.
    pub ops: Range<usize>,
    /// The results that must stay available, each with the value that it has become.
    pub needed: Vec<(Value<'a>, ValueId)>,
}

/// Expands `ops`, which are of one body, into one body. Nothing if there are none.
pub fn expand_each<'a>(
    ops: &[Op<'a>],
    is_legal: IsLegal<'_>,
    index_bits: u32,
    is_used_outside: &dyn Fn(Value<'_>) -> bool,
) -> Option<(Body, Vec<Expansion<'a>>)> {
    let mut expander = Expander::new(ExpansionStage::new(is_legal, index_bits), ops.first()?.body);
    let expand = |&source: &Op<'a>| {
        let start = expander.builder.body.ops().len();
        expander.rewrite(source);
        let needed = source.results().filter(|&result| is_used_outside(result));
        let needed = needed.map(|result| (result, expander.lookup_value(result))).collect();
        Expansion { source, ops: start..expander.builder.body.ops().len(), needed }
    };
    let expansions = ops.iter().map(expand).collect();
    Some((expander.builder.body, expansions))
}
