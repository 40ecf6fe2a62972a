//! Decides between a write in place, a move and a copy, and frees dead buffers.

use mlir_lens_dialects::MemRef;
use mlir_lens_ir::{Value, ValueId};
use mlir_lens_transforms::StageError;

use super::scope::get_undefined_source;
use super::{Bufferizer, CopyCause, InsertedCopy, Result, convert_type, get_row_major_type, get_shape};

/// An index into [`Bufferizer::buffers`].
pub type BufferId = usize;

const BORROWED_ID: BufferId = 0;

pub struct Buffer {
    /// The memref to free. `None` for an exclusive view, which its owner may write but neither free nor move.
    allocation: Option<ValueId>,
    /// The buffer that holds the memory: another one for an exclusive view.
    pub root: BufferId,
}

impl Buffer {
    /// Stands for all arguments and constants. No block owns it.
    pub const BORROWED: Buffer = Buffer { allocation: None, root: BORROWED_ID };
}

/// Where the elements of a tensor are. `memref` has a layout unless it spans a whole allocation.
#[derive(Clone, Copy)]
pub struct Binding {
    pub memref: ValueId,
    pub buffer: BufferId,
}

impl Binding {
    pub fn borrow(memref: ValueId) -> Self {
        Self { memref, buffer: BORROWED_ID }
    }
}

/// How an op uses its destination.
#[derive(Clone, Copy, Default)]
pub struct WriteAccess {
    /// The result does not depend on the destination's elements.
    pub overwrites_all: bool,
    /// How many other operands alias the destination without a hazard.
    pub safe_alias_count: usize,
}

impl<'a> Bufferizer<'a> {
    pub fn bind(&mut self, tensor: Value<'a>, binding: Binding) {
        self.builder.name_after(binding.memref, tensor);
        if self.mapping.get(tensor).is_none() {
            self.mapping.set(tensor, binding.memref);
        }
        self.bindings.insert(tensor.id, binding);
        if let Some(aliases) = self.scope.owned.get_mut(&binding.buffer) {
            aliases.push(tensor);
        }
    }

    fn add_buffer(&mut self, memref: ValueId, buffer: Buffer) -> Binding {
        let id = self.buffers.len();
        self.buffers.push(buffer);
        self.scope.owned.insert(id, vec![]);
        Binding { memref, buffer: id }
    }

    /// Makes the current block the owner of the heap buffer `memref`, until its terminator.
    pub fn own_until_terminator(&mut self, memref: ValueId) -> Binding {
        self.add_buffer(memref, Buffer { allocation: Some(memref), root: self.buffers.len() })
    }

    /// Makes the current block the owner of the heap buffer `memref`, until its last use.
    pub fn own_allocation(&mut self, memref: ValueId) -> Binding {
        let binding = self.own_until_terminator(memref);
        self.scope.release_candidates.push(binding.buffer);
        binding
    }

    /// Lets the current block write `view`, whose elements nothing else reads meanwhile.
    pub fn own_view(&mut self, view: Binding) -> Binding {
        self.add_buffer(view.memref, Buffer { allocation: None, root: self.buffers[view.buffer].root })
    }

    pub fn get_binding(&mut self, tensor: Value<'a>) -> Result<Binding> {
        if let Some(source) = get_undefined_source(tensor) {
            let sizes = self.lookup_values(source.operands().take(get_shape(tensor.ty()).dynamic_dims()));
            let memref = self.emit_alloc(convert_type(tensor.ty()), sizes);
            return Ok(self.own_allocation(memref));
        }
        self.bindings.get(&tensor.id).copied().or_else(|| self.fill_large_splat(tensor)).ok_or_else(|| {
            StageError::new(self.scope.get_current_op(), format!("the tensor {tensor} is defined outside the function"))
        })
    }

    /// A new row-major buffer with the shape of `memref`.
    pub fn allocate_like(&mut self, memref: ValueId) -> Result<Binding> {
        let shape = self.get_memref_shape(memref);
        if !shape.ranked {
            let cause = "it requires a copy of an unranked buffer, whose shape is unknown";
            return Err(StageError::new(self.scope.get_current_op(), cause).with_help("cast it to a ranked type"));
        }
        let ty = get_row_major_type(shape);
        let sizes = self.emit_dynamic_sizes(memref);
        let allocation = self.emit_alloc(ty, sizes);
        Ok(self.own_allocation(allocation))
    }

    /// Copies `memref`, which holds `value`, to a new row-major buffer.
    pub fn copy_to_new_buffer(&mut self, value: Value<'a>, memref: ValueId, cause: CopyCause<'a>) -> Result<Binding> {
        let copy = self.allocate_like(memref)?;
        self.builder.suggest_name(copy.memref, "copy");
        self.emit_copy(memref, copy.memref);
        self.copies.push(InsertedCopy { op: self.scope.get_current_op(), value, cause });
        Ok(copy)
    }

    /// `binding`, or a copy of it if it is a strided view.
    pub fn make_row_major(&mut self, tensor: Value<'a>, binding: Binding) -> Result<Binding> {
        match self.get_memref_shape(binding.memref).layout {
            None => Ok(binding),
            Some(_) => self.copy_to_new_buffer(tensor, binding.memref, CopyCause::Layout),
        }
    }

    pub fn get_row_major_binding(&mut self, tensor: Value<'a>) -> Result<Binding> {
        let binding = self.get_binding(tensor)?;
        self.make_row_major(tensor, binding)
    }

    /// Why the current op must not write `buffer` through one of its operands.
    fn find_write_conflict(&mut self, buffer: BufferId, safe_alias_count: usize) -> Option<CopyCause<'a>> {
        if !self.scope.owned.contains_key(&buffer) {
            return Some(CopyCause::Borrowed);
        }
        let is_alias = |value: &Value<'_>| self.bindings.get(&value.id).is_some_and(|it| it.buffer == buffer);
        let mut uses = self.scope.get_current_uses().iter().filter(|(value, _)| is_alias(value));
        let reader = uses.nth(1 + safe_alias_count).map(|&(_, user)| user);
        reader.or_else(|| self.scope.find_later_user(buffer)).map(CopyCause::Read)
    }

    /// A buffer that the current op may write, for its destination `tensor`.
    pub fn acquire_destination(&mut self, tensor: Value<'a>, access: WriteAccess) -> Result<Binding> {
        let binding = self.get_binding(tensor)?;
        match self.find_write_conflict(binding.buffer, access.safe_alias_count) {
            None => Ok(binding),
            Some(_) if access.overwrites_all => self.allocate_like(binding.memref),
            Some(cause) => self.copy_to_new_buffer(tensor, binding.memref, cause),
        }
    }

    /// Gives up a row-major heap buffer that holds `tensor`, for an op that is not a terminator.
    pub fn consume_operand(&mut self, tensor: Value<'a>) -> Result<ValueId> {
        let binding = self.acquire_destination(tensor, WriteAccess::default())?;
        self.move_out(tensor, binding)
    }

    /// Gives up a row-major heap buffer that holds `tensor`, at the end of the block.
    pub fn consume_at_exit(&mut self, tensor: Value<'a>) -> Result<ValueId> {
        let binding = self.get_binding(tensor)?;
        self.move_out(tensor, binding)
    }

    fn move_out(&mut self, tensor: Value<'a>, mut binding: Binding) -> Result<ValueId> {
        if !self.scope.owned.contains_key(&binding.buffer) || self.buffers[binding.buffer].allocation.is_none() {
            binding = self.copy_to_new_buffer(tensor, binding.memref, CopyCause::Borrowed)?;
        }
        binding = self.make_row_major(tensor, binding)?;
        self.scope.owned.remove(&binding.buffer);
        Ok(self.emit_cast(binding.memref, convert_type(tensor.ty())))
    }

    /// Frees each release candidate that no later op uses.
    pub fn release_dead_buffers(&mut self) {
        for buffer in std::mem::take(&mut self.scope.release_candidates) {
            if self.scope.find_later_user(buffer).is_none() && self.scope.owned.remove(&buffer).is_some() {
                self.free_buffer(buffer);
            }
        }
    }

    pub fn release_all_buffers(&mut self) {
        std::mem::take(&mut self.scope.owned).into_keys().for_each(|buffer| self.free_buffer(buffer));
    }

    fn free_buffer(&mut self, buffer: BufferId) {
        if let Some(allocation) = self.buffers[buffer].allocation {
            self.builder.op(MemRef::Dealloc).operand(allocation).build();
        }
    }
}
