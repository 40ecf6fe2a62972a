//! Use-def information, which the IR does not store.

use mlir_lens_ir::{Attr, Op, Value, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The ops that use each value.
pub struct UseMap<'a>(FxHashMap<ValueId, SmallVec<Op<'a>, 2>>);

impl<'a> UseMap<'a> {
    /// Collects the uses by `roots` and by the ops nested in them.
    pub fn new(roots: impl IntoIterator<Item = Op<'a>>) -> Self {
        let mut users = FxHashMap::<_, SmallVec<_, 2>>::default();
        for root in roots {
            root.walk(&mut |op| op.operands().for_each(|operand| users.entry(operand.id).or_default().push(op)));
        }
        Self(users)
    }

    /// The users of `value` in pre-order, one entry for each use.
    pub fn get_users(&self, value: Value<'_>) -> &[Op<'a>] {
        self.0.get(&value.id).map_or(&[], |users| users)
    }
}

/// The flat symbol references in `op` and the ops inside it.
pub fn referenced_symbols(op: Op<'_>) -> Vec<&str> {
    let mut names = vec![];
    op.walk(&mut |inner| {
        let references = inner.attrs().iter().filter(|(_, value)| matches!(value, Attr::Symbol(_)));
        names.extend(references.filter_map(|(_, value)| value.as_text()));
    });
    names
}
