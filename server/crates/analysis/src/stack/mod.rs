//! How a function's loops can run in constant stack space.
//!
//! The stack holds `memref.alloca` buffers and the descriptors of unranked memrefs. Values are numbered so that a
//! definition precedes all that it dominates. When an allocation runs again, its previous instance can then be live
//! only in a value with a lower number than its own.

mod escapes;
mod flow;
mod numbering;

use mlir_lens_ir::{Op, OpId, Value, ValueId};
use rustc_hash::FxHashSet;

pub use escapes::{Escapes, is_in_entry_block};
use numbering::Numbering;

/// Returns the op that defines a symbol, with its body.
type GetDefinition<'a> = &'a dyn Fn(&str) -> Option<Op<'a>>;

/// What an allocation holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Buffer,
    Descriptor,
}

/// Which stack allocations of a function share memory between iterations, and which loops free theirs.
/// An allocation that outlives its iteration gets neither.
#[derive(Default)]
pub struct StackPlan {
    reusable: FxHashSet<ValueId>,
    restoring_loops: FxHashSet<OpId>,
}

impl StackPlan {
    /// Analyses the verified `function`, whose loops are `scf.for`, `scf.while` and cycles of blocks.
    pub fn new(function: Op<'_>, get_definition: GetDefinition<'_>) -> StackPlan {
        let mut plan = StackPlan::default();
        let Some(numbering) = Numbering::new(function) else { return plan };
        let [buffers, descriptors] = [Content::Buffer, Content::Descriptor]
            .map(|content| flow::find_earliest_aliases(&numbering, content, get_definition));
        // For each scope, the lowest number of a value that may refer to memory which the scope would free.
        let mut earliest_in_scope: Vec<_> =
            numbering.scopes.iter().map(|scope| scope.has_unknown_allocation.then_some(0)).collect();
        let lower_to = |entry: &mut Option<u32>, number: u32| *entry = Some(entry.map_or(number, |it| it.min(number)));
        let mut dynamic = vec![];
        for allocation in &numbering.allocations {
            let aliases = if allocation.content == Content::Buffer { &buffers } else { &descriptors };
            let earliest = aliases.get(&allocation.value.id).copied().unwrap_or(u32::MAX);
            let is_dead_on_rerun = earliest >= numbering.get_number(allocation.value);
            // A descriptor is no allocation to the source, so it may leave a `memref.alloca_scope`.
            let is_scoped_descriptor = allocation.content == Content::Descriptor && allocation.scope.is_some();
            let is_in_loop = allocation.scope.is_some_and(|scope| numbering.scopes[scope].is_loop());
            if is_dead_on_rerun
                && allocation.is_static
                && (allocation.is_in_cycle || is_in_loop || is_scoped_descriptor)
            {
                plan.reusable.insert(allocation.value.id);
                continue;
            }
            dynamic.extend(is_dead_on_rerun.then_some(allocation));
            allocation.scope.into_iter().for_each(|scope| lower_to(&mut earliest_in_scope[scope], earliest));
        }
        for (index, scope) in numbering.scopes.iter().enumerate().rev().filter(|(_, scope)| scope.is_loop()) {
            match (earliest_in_scope[index], scope.parent) {
                (Some(earliest), _) if earliest > scope.number => drop(plan.restoring_loops.insert(scope.op.id)),
                (Some(earliest), Some(parent)) => lower_to(&mut earliest_in_scope[parent], earliest),
                _ => {}
            }
        }
        for allocation in dynamic {
            let scope = allocation.scope.map(|scope| &numbering.scopes[scope]);
            if allocation.is_in_cycle || scope.is_some_and(|it| it.is_loop() && !plan.restores_stack(it.op)) {
                plan.reusable.insert(allocation.value.id);
            }
        }
        plan
    }

    /// Whether the memory for `result` should be allocated once and used by each execution of its op.
    pub fn is_reusable(&self, result: Value<'_>) -> bool {
        self.reusable.contains(&result.id)
    }

    pub fn has_reusable_allocations(&self) -> bool {
        !self.reusable.is_empty()
    }

    /// Whether `loop_op` should restore the stack pointer after each iteration.
    pub fn restores_stack(&self, loop_op: Op<'_>) -> bool {
        self.restoring_loops.contains(&loop_op.id)
    }
}
