//! `memref.alloca`: local arrays where C's scopes allow them, and constant stack use in loops.

use mlir_lens_analysis::{Escapes, StackPlan, reach};
use mlir_lens_dialects::{EmitC, MemRef};
use mlir_lens_ir::{Op, OpId, Shaped, Trait, Type, ValueId};
use mlir_lens_lower::{LegalizationResult, ModuleContext};
use rustc_hash::FxHashMap;

use super::Converter;
use super::allocation::extra_alignment;
use super::buffer::Access;
use super::emit::void_pointer;
use super::types::array_type;
use crate::Prelude;

/// What `malloc` gives on common targets.
const MIN_ALIGNMENT: i64 = 16;

fn format_scope_alloc(alloc: &str) -> String {
    format!(
        "static inline void* scope_alloc(void** scope, size_t bytes, size_t alignment) {{
  void** block = (void**){alloc}(sizeof(void*) + alignment + bytes);
  char* start = (char*)(block + 1);
  *block = *scope;
  *scope = block;
  return start + (alignment - (uintptr_t)start % alignment) % alignment;
}}"
    )
}

fn format_scope_free(free: &str) -> String {
    format!(
        "static inline void scope_free(void** scope) {{
  while (*scope != NULL) {{
    void* block = *scope;
    *scope = *(void**)block;
    {free}(block);
  }}
}}"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// A variable where the op is.
    Local,
    /// A variable that the owner declares, and each execution of the op uses.
    Hoisted,
    /// On the heap, in a list that the owner frees.
    Listed,
    /// The same, and each execution of the op frees the buffer of the previous one.
    Replaced,
    /// On the stack until the function returns.
    Dynamic,
}

struct Slot {
    op: OpId,
    storage: Storage,
    ty: Option<Type>,
    name: String,
    alignment: Option<i64>,
}

/// Where the stack buffers of one outermost op are.
#[derive(Default)]
pub(super) struct Stack {
    storage: FxHashMap<OpId, Storage>,
    /// By the function, loop or `memref.alloca_scope` that declares them.
    slots: FxHashMap<OpId, Vec<Slot>>,
    /// For each op with a slot, the variable of its buffer or of its list.
    variables: FxHashMap<OpId, ValueId>,
}

/// The type of a variable that holds all elements of the static `memref`.
fn get_variable_type(memref: &Shaped) -> Option<Type> {
    match reach(memref)? {
        1 if memref.rank() == 0 => Some(memref.element.clone()),
        count => array_type(memref).or_else(|| array_type(&Shaped::new(&[count], memref.element.clone()))),
    }
}

impl Stack {
    pub fn new(root: Op<'_>, module_context: &dyn ModuleContext) -> Stack {
        let (mut stack, mut allocas) = (Stack::default(), vec![]);
        root.walk(&mut |op| allocas.extend(op.is(MemRef::Alloca).then_some(op)));
        if allocas.is_empty() {
            return stack;
        }
        let escapes = Escapes::within(root);
        allocas.retain(|&op| !escapes.can_declare_locally(op));
        let is_analysed = !allocas.is_empty() && root.has_trait(Trait::Function);
        let plan = if is_analysed {
            StackPlan::new(root, &|name| module_context.definition(name))
        } else {
            StackPlan::default()
        };
        for op in allocas {
            let is_reusable = plan.is_reusable(op.result());
            let owner = op.ancestors().find(|&outer| {
                outer.is(MemRef::AllocaScope) || if is_reusable { outer == root } else { plan.restores_stack(outer) }
            });
            let ty = op.result().ty().as_memref().and_then(get_variable_type);
            let storage = match owner {
                None => Storage::Dynamic,
                Some(_) if !is_reusable => Storage::Listed,
                Some(_) if ty.is_some() => Storage::Hoisted,
                Some(_) => Storage::Replaced,
            };
            stack.storage.insert(op.id, storage);
            if let Some(owner) = owner {
                let (name, alignment) = (op.result().name().into(), extra_alignment(op, op.result().ty().element()));
                stack.slots.entry(owner.id).or_default().push(Slot { op: op.id, storage, ty, name, alignment });
            }
        }
        stack
    }
}

impl Converter<'_> {
    /// Declares the variables of the stack buffers that `owner` frees.
    pub(super) fn declare_stack_slots(&mut self, owner: Op<'_>) {
        let Some(slots) = self.stack.slots.remove(&owner.id) else { return };
        for slot in &slots {
            let variable = match slot.ty.clone().filter(|_| slot.storage == Storage::Hoisted) {
                Some(ty) => {
                    self.align_next_declaration(slot.alignment);
                    self.variable(ty, &slot.name)
                }
                None => {
                    let (list, null) =
                        (self.variable(void_pointer(), "scope"), self.c_constant("NULL", void_pointer()));
                    self.assign(list, null);
                    list
                }
            };
            self.stack.variables.insert(slot.op, variable);
        }
        self.stack.slots.insert(owner.id, slots);
    }

    /// Frees the stack buffers of `owner` that are on the heap.
    pub(super) fn free_stack_slots(&mut self, owner: Op<'_>) {
        let slots =
            self.stack.slots.get(&owner.id).into_iter().flatten().filter(|slot| slot.storage != Storage::Hoisted);
        let lists: Vec<_> = slots.filter_map(|slot| self.stack.variables.get(&slot.op).copied()).collect();
        lists.into_iter().for_each(|list| self.free_list(list));
    }

    fn free_list(&mut self, list: ValueId) {
        self.include("stdlib.h");
        self.need(Prelude::Definition {
            name: "scope_free".into(),
            text: format_scope_free(self.profile.allocator.free),
        });
        let address = self.address_of(list);
        self.call_opaque("scope_free", &[address], None);
    }

    pub(super) fn alloca(&mut self, op: Op<'_>) -> LegalizationResult {
        let (memref, layout) = self.plan_allocation(op, "dynamicSizes")?;
        let alignment = extra_alignment(op, &memref.element);
        let storage = self.stack.storage.get(&op.id).copied().unwrap_or(Storage::Local);
        let base = match (storage, self.stack.variables.get(&op.id).copied(), get_variable_type(memref)) {
            (Storage::Local, _, Some(ty)) => {
                self.align_next_declaration(alignment);
                self.variable(ty, "")
            }
            (Storage::Hoisted, Some(variable), _) => variable,
            (_, list, _) => {
                let bytes = self.buffer_bytes(memref, &layout);
                let memory = match list {
                    Some(list) => self.allocate_in_list(list, storage, bytes, alignment),
                    None => self.allocate_on_stack(bytes, alignment),
                };
                self.cast(memory, Type::ptr(memref.element.clone()))
            }
        };
        self.bind_buffer(op.result(), base, layout, Access::Direct);
        Ok(())
    }

    fn allocate_in_list(&mut self, list: ValueId, storage: Storage, bytes: ValueId, alignment: Option<i64>) -> ValueId {
        if storage == Storage::Replaced {
            self.free_list(list);
        }
        self.include("stdlib.h");
        self.need(Prelude::Definition {
            name: "scope_alloc".into(),
            text: format_scope_alloc(self.profile.allocator.alloc),
        });
        let arguments =
            [self.address_of(list), bytes, self.int(alignment.unwrap_or(0).max(MIN_ALIGNMENT), Type::Index)];
        self.call_for("scope_alloc", &arguments, void_pointer())
    }

    /// Memory that lasts until the function returns. A variable-length array would not, and C++ has none.
    fn allocate_on_stack(&mut self, bytes: ValueId, alignment: Option<i64>) -> ValueId {
        let Some(alignment) = alignment else { return self.call_for("__builtin_alloca", &[bytes], void_pointer()) };
        let padded = self.with_int(EmitC::Add, bytes, alignment - 1);
        let memory = self.call_for("__builtin_alloca", &[padded], void_pointer());
        let address = self.cast(memory, Type::Index);
        let aligned = self.round_up(address, alignment);
        self.cast(aligned, void_pointer())
    }

    pub(super) fn alloca_scope(&mut self, op: Op<'_>) -> LegalizationResult {
        self.with_stack_slots(op, Self::inline_block);
        Ok(())
    }

    /// Runs `convert` on `owner`, between the declaration of its stack buffers and their release.
    pub(super) fn with_stack_slots(&mut self, owner: Op<'_>, convert: fn(&mut Self, Op<'_>)) {
        self.declare_stack_slots(owner);
        convert(self, owner);
        self.state.builder.set_location(owner);
        self.free_stack_slots(owner);
    }
}
