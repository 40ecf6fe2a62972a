//! Lowering some ops where they stand, among others that stay as they are.

use mlir_lens_ir::{Body, OpId, ValueId};

/// What a selection of ops becomes.
pub struct Replacement<Need> {
    pub body: Body,
    /// The new ops for each selected op, in order.
    pub pieces: Vec<Vec<OpId>>,
    /// For each result that other ops still use, the value of the same type that bears its name now.
    pub exported: Vec<(ValueId, ValueId)>,
    /// What the module must have besides.
    pub prelude: Vec<Need>,
}

/// The outermost ops of `body`, cut after each of `ends`, which may have been removed since.
pub fn pieces(body: &Body, ends: Vec<Option<OpId>>) -> Vec<Vec<OpId>> {
    let mut remaining = body.ops().map(|op| op.id).peekable();
    ends.into_iter().map(|end| std::iter::from_fn(|| remaining.next_if(|&op| Some(op) <= end)).collect()).collect()
}
