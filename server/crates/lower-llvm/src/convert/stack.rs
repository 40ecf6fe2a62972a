//! Stack memory, of which a loop takes no more with each iteration unless the memory outlives that iteration.

use mlir_lens_analysis::StackPlan;
use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::types::pointer;
use mlir_lens_ir::{Attr, BlockId, Op, Type, Value, ValueId};
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;

/// The stack of the function being converted.
#[derive(Default)]
pub(super) struct Frame {
    plan: StackPlan,
    /// The entry block, which holds the reused allocations and has no terminator yet, and the block after it.
    prologue: Option<[BlockId; 2]>,
    /// The address of the capacity of each growable allocation that no stack restore has freed yet.
    capacities: Vec<ValueId>,
}

/// The arguments of an `alloca`.
pub(super) struct StackRequest {
    pub element: Type,
    pub count: Extent,
    pub pointer: Type,
    pub alignment: Option<i64>,
}

impl StackRequest {
    pub fn for_one(element: Type) -> StackRequest {
        StackRequest { element, count: Extent::Known(1), pointer: pointer(0), alignment: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct SavedStack {
    pointer: ValueId,
    capacity_count: usize,
}

impl Converter<'_> {
    /// Runs `convert_body`, which converts the blocks of `function`. The current block must be the entry.
    pub(super) fn with_frame(&mut self, function: Op<'_>, convert_body: impl FnOnce(&mut Self)) {
        let plan = StackPlan::new(function, &|name| self.state.module_context.definition(name));
        let prologue =
            plan.has_reusable_allocations().then(|| [self.state.builder.block, self.state.builder.new_block("start")]);
        prologue.into_iter().for_each(|[_, start]| self.enter(start));
        let outer = std::mem::replace(&mut self.frame, Frame { plan, prologue, capacities: vec![] });
        convert_body(self);
        self.frame = outer;
        if let Some([entry, start]) = prologue {
            self.state.builder.block = entry;
            self.state.builder.set_location(function);
            self.jump(start, vec![]);
        }
    }

    pub(super) fn emit_alloca(&mut self, request: StackRequest) -> ValueId {
        let count = self.index(request.count);
        let alloca = self.state.builder.op(Llvm::Alloca).operand(count).attr("elem_type", Attr::Type(request.element));
        alloca.optional_attr("alignment", request.alignment.map(|it| Attr::Int(it, Type::I64))).value(request.pointer)
    }

    /// The address of a copy of `value` on the stack.
    pub(super) fn spill(&mut self, value: ValueId) -> ValueId {
        let slot = self.emit_alloca(StackRequest::for_one(self.ty(value)));
        self.store(value, slot);
        slot
    }

    /// The stack memory that the source value `result` refers to.
    pub(super) fn allocate_stack(&mut self, result: Value<'_>, request: StackRequest) -> ValueId {
        match (self.frame.prologue.filter(|_| self.frame.plan.is_reusable(result)), request.count) {
            (None, _) => self.emit_alloca(request),
            (Some([entry, _]), Extent::Known(_)) => self.emit_in(entry, |converter| converter.emit_alloca(request)),
            (Some([entry, _]), Extent::Value(count)) => self.allocate_growable(entry, count, request),
        }
    }

    fn emit_in<T>(&mut self, block: BlockId, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.state.builder.block, block), std::mem::take(&mut self.constants));
        let result = emit(self);
        (self.state.builder.block, self.constants) = outer;
        result
    }

    /// Reuses the previous memory if it holds `count` elements, and else at least doubles it. This serves where the
    /// stack pointer cannot be restored, and takes at most four times the greatest `count` in all.
    fn allocate_growable(&mut self, entry: BlockId, count: ValueId, request: StackRequest) -> ValueId {
        let (index, pointer) = (self.target_info.index.clone(), request.pointer.clone());
        let [memory_slot, capacity_slot] = self.emit_in(entry, |converter| {
            [(&pointer, "memory_slot"), (&index, "capacity_slot")].map(|(ty, name)| {
                let zero = converter.state.builder.op(Llvm::Zero).value(ty.clone());
                let slot = converter.spill(zero);
                converter.state.builder.suggest_name(slot, name);
                slot
            })
        });
        self.frame.capacities.push(capacity_slot);
        let [grow, end] = ["alloca.grow", "alloca.end"].map(|name| self.state.builder.new_block(name));
        let capacity = self.load(capacity_slot, index.clone());
        let is_too_small = self.compare("ult", capacity, count);
        self.branch(is_too_small, [(grow, vec![]), (end, vec![])]);
        self.enter(grow);
        let doubled = self.binary(Llvm::Add, capacity, capacity);
        let new_capacity = self.intrinsic("umax", &[&index], &[count, doubled]).value(index.clone());
        let memory = self.emit_alloca(StackRequest { count: Extent::Value(new_capacity), ..request });
        self.store(memory, memory_slot);
        self.store(new_capacity, capacity_slot);
        self.jump(end, vec![]);
        self.enter(end);
        self.load(memory_slot, pointer)
    }

    fn save_stack(&mut self) -> SavedStack {
        let pointer = self.intrinsic("stacksave", &[&pointer(0)], &[]).value(pointer(0));
        self.state.builder.suggest_name(pointer, "stack");
        SavedStack { pointer, capacity_count: self.frame.capacities.len() }
    }

    /// Saves the stack pointer if each iteration of `loop_op` is to restore it.
    pub(super) fn save_stack_for(&mut self, loop_op: Op<'_>) -> Option<SavedStack> {
        self.frame.plan.restores_stack(loop_op).then(|| self.save_stack())
    }

    /// Frees what was allocated since `saved`, on one of several paths that leave the scope.
    pub(super) fn restore_stack(&mut self, saved: SavedStack) {
        self.intrinsic("stackrestore", &[&pointer(0)], &[saved.pointer]).build();
        for index in saved.capacity_count..self.frame.capacities.len() {
            let zero = self.index_constant(0);
            self.store(zero, self.frame.capacities[index]);
        }
    }

    /// The same on the last of those paths.
    pub(super) fn end_stack_scope(&mut self, saved: SavedStack) {
        self.restore_stack(saved);
        self.frame.capacities.truncate(saved.capacity_count);
    }

    /// Frees the stack memory that `body` allocates.
    pub(super) fn with_own_stack(&mut self, op: Op<'_>, body: fn(&mut Self, Op<'_>)) {
        let saved = self.save_stack();
        body(self, op);
        self.state.builder.set_location(op);
        self.end_stack_scope(saved);
    }
}
