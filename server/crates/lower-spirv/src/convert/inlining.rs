//! Which functions are inlined, and how much code that makes.

use mlir_lens_dialects::{Func, Gpu};
use mlir_lens_ir::{Name, Op, Type};
use mlir_lens_lower::ModuleContext;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::StorageClass;
use crate::link::Purpose;

/// Inlining can double the code at each level of calls.
pub(super) const MAX_INLINED_OPS: usize = 1 << 18;
pub(super) const MAX_INLINING_DEPTH: usize = 64;

/// What the errors of an inlined call depend on: the callee, and for each buffer its storage class and which parts of
/// its layout only the host knows.
pub(super) type CallKey = (Name, Vec<(StorageClass, Vec<bool>)>);

/// Whether `function` has a buffer in its signature, or asks for the workgroup size, which only its kernel knows.
pub(crate) fn is_inlined(function: Op<'_>) -> bool {
    let mut is_inlined =
        function.ty("function_type").parts().any(|ty| ty.as_memref().is_some() || matches!(ty, Type::Tensor(_)));
    function.walk(&mut |op| is_inlined |= op.is(Gpu::BlockDim));
    is_inlined
}

/// The inlining into one function.
pub(super) struct Inliner {
    purpose: Purpose,
    op_counts: FxHashMap<Name, Option<usize>>,
    reserved_op_count: usize,
    /// The calls that were inlined without an error.
    checked_calls: FxHashSet<CallKey>,
}

impl Inliner {
    pub fn new(purpose: Purpose) -> Inliner {
        Inliner { purpose, op_counts: FxHashMap::default(), reserved_op_count: 0, checked_calls: FxHashSet::default() }
    }

    /// How many ops `callee` and the functions inlined into it have. Nothing if `callee` is not inlined.
    pub fn count_inlined_ops(
        &mut self,
        callee: Op<'_>,
        module_context: &dyn ModuleContext,
        depth: usize,
    ) -> Option<usize> {
        let name = Name::from(callee.text("sym_name"));
        if let Some(&count) = self.op_counts.get(&name) {
            return count;
        }
        // Recursion and calls that are too deep count for nothing, as inlining rejects them.
        let mut count = is_inlined(callee).then_some(0usize);
        self.op_counts.insert(name.clone(), count);
        if let Some(count) = count.as_mut().filter(|_| depth < MAX_INLINING_DEPTH) {
            callee.walk(&mut |op| {
                let inner = op.is(Func::Call).then(|| module_context.definition(op.text("callee"))).flatten();
                let inner_count = inner.and_then(|inner| self.count_inlined_ops(inner, module_context, depth + 1));
                *count = count.saturating_add(inner_count.unwrap_or(1));
            });
        }
        self.op_counts.insert(name, count);
        count
    }

    /// Whether `op_count` more ops stay within [`MAX_INLINED_OPS`].
    pub fn try_reserve(&mut self, op_count: usize) -> bool {
        self.reserved_op_count = self.reserved_op_count.saturating_add(op_count);
        self.reserved_op_count <= MAX_INLINED_OPS
    }

    pub fn mark_checked(&mut self, key: CallKey) {
        if self.purpose == Purpose::Checking {
            self.checked_calls.insert(key);
        }
    }

    /// Whether inlining this call would only repeat a check.
    pub fn is_checked(&self, key: &CallKey) -> bool {
        self.checked_calls.contains(key)
    }
}
