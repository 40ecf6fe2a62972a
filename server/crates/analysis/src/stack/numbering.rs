//! Numbers a function's values, and lists its stack allocations and the scopes around them.

use mlir_lens_dialects::{Func, Llvm, MemRef};
use mlir_lens_ir::{Op, Region, Value};

use super::Content;
use crate::control_flow::reverse_postorder;

pub(super) struct Allocation<'a> {
    pub value: Value<'a>,
    pub content: Content,
    pub is_static: bool,
    /// The index of the innermost scope around it.
    pub scope: Option<usize>,
    /// Whether branches within that scope may run it again.
    pub is_in_cycle: bool,
}

/// A structured loop or a `memref.alloca_scope`.
pub(super) struct Scope<'a> {
    pub op: Op<'a>,
    pub parent: Option<usize>,
    /// The number of the values that outlive an iteration: the loop's carried values and its results.
    pub number: u32,
    /// Whether it has an op that may allocate memory whose lifetime we cannot tell.
    pub has_unknown_allocation: bool,
}

impl Scope<'_> {
    pub fn is_loop(&self) -> bool {
        !self.op.is(MemRef::AllocaScope)
    }
}

pub(super) struct Numbering<'a> {
    pub function: Op<'a>,
    /// By the value's index. They start at 1.
    numbers: Vec<u32>,
    last_number: u32,
    pub allocations: Vec<Allocation<'a>>,
    /// Each comes after its parent.
    pub scopes: Vec<Scope<'a>>,
}

pub(super) fn is_unranked(value: Value<'_>) -> bool {
    value.ty().as_memref().is_some_and(|memref| !memref.ranked)
}

/// What `op` allocates on the stack for its `result`, and whether the size is static.
fn classify_allocation(op: Op<'_>, result: Value<'_>) -> Option<(Content, bool)> {
    match op.kind() {
        Some(MemRef::Alloca) => Some((Content::Buffer, op.operands().len() == 0)),
        _ if !is_unranked(result) => None,
        Some(MemRef::Cast) if !is_unranked(op.operand(0)) => Some((Content::Descriptor, true)),
        Some(MemRef::MemorySpaceCast | MemRef::Reshape) => Some((Content::Descriptor, false)),
        _ => matches!(op.kind(), Some(Func::Call | Func::CallIndirect)).then_some((Content::Descriptor, false)),
    }
}

impl<'a> Numbering<'a> {
    /// Nothing if `function` has no allocation in a scope or a cycle.
    pub fn new(function: Op<'a>) -> Option<Numbering<'a>> {
        let mut has_allocation = false;
        function.walk(&mut |op| has_allocation |= op.results().any(|it| classify_allocation(op, it).is_some()));
        if !has_allocation {
            return None;
        }
        let numbers = vec![0; function.body.value_count()];
        let mut numbering = Numbering { function, numbers, last_number: 0, allocations: vec![], scopes: vec![] };
        function.regions().for_each(|region| numbering.visit_region(region, None, false));
        numbering.allocations.iter().any(|it| it.is_in_cycle || it.scope.is_some()).then_some(numbering)
    }

    /// 0 for a value in an unreachable block or in the region of an unknown op.
    pub fn get_number(&self, value: Value<'_>) -> u32 {
        self.numbers[value.index()]
    }

    fn assign_number(&mut self, values: impl Iterator<Item = Value<'a>>) {
        self.last_number += 1;
        values.for_each(|value| self.numbers[value.index()] = self.last_number);
    }

    fn visit_region(&mut self, region: Region<'a>, scope: Option<usize>, is_in_cycle: bool) {
        for (block, is_block_in_cycle) in reverse_postorder(region) {
            self.assign_number(block.arguments());
            block.ops().for_each(|op| self.visit_op(op, scope, is_in_cycle || is_block_in_cycle));
        }
    }

    fn visit_op(&mut self, op: Op<'a>, scope: Option<usize>, is_in_cycle: bool) {
        let is_loop = op.is_loop();
        if is_loop || op.is(MemRef::AllocaScope) {
            // The arguments of its first region get the next number.
            let (index, number) = (self.scopes.len(), self.last_number + 1);
            self.scopes.push(Scope { op, parent: scope, number, has_unknown_allocation: false });
            op.regions().for_each(|region| self.visit_region(region, Some(index), false));
            if is_loop {
                return op.results().for_each(|result| self.numbers[result.index()] = number);
            }
        } else if op.is_region_branch() {
            op.regions().for_each(|region| self.visit_region(region, scope, is_in_cycle));
        } else if let Some(scope) = scope {
            self.scopes[scope].has_unknown_allocation |=
                op.is(Llvm::Alloca) || !op.is_verified() || op.regions().len() > 0;
        }
        self.assign_number(op.results());
        for value in op.results() {
            if let Some((content, is_static)) = classify_allocation(op, value) {
                self.allocations.push(Allocation { value, content, is_static, scope, is_in_cycle });
            }
        }
    }
}
