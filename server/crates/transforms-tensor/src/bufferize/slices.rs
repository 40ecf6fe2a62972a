//! Converts slices to subviews. A slice that is later overwritten at the same position may be updated in place.

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::memref::infer_subview_type;
use mlir_lens_dialects::{MemRef, Scf};
use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_ir::{Op, Value, ValueId};
use mlir_lens_transforms::StageError;

use super::ops::report_unsupported;
use super::ownership::{Binding, WriteAccess};
use super::scope::ignores_elements;
use super::{Bufferizer, CopyCause, Result, get_shape};

/// The arguments of `Op::mixed` for each list of a slice.
const SLICE_LISTS: [(&str, &str); 3] =
    [("offsets", "static_offsets"), ("sizes", "static_sizes"), ("strides", "static_strides")];

impl<'a> Bufferizer<'a> {
    /// The view of `memref` at the position of the slice op `op`, with the shape of `slice`.
    fn emit_subview(&mut self, op: Op<'a>, memref: ValueId, slice: Value<'a>) -> Result<ValueId> {
        let ty = infer_subview_type(op, self.get_memref_shape(memref), &get_shape(slice.ty()).dims)
            .ok_or_else(|| StageError::new(op, format!("'{}' does not match the sizes of the slice", slice.ty())))?;
        let lists = SLICE_LISTS.map(|(group, numbers)| (self.lookup_values(op.group(group)), numbers));
        let mut subview = self.builder.op(MemRef::Subview).operand(memref);
        for (values, numbers) in lists {
            subview = subview.operands(values).optional_attr(numbers, op.get(numbers).cloned());
        }
        Ok(subview.value(ty))
    }

    pub fn convert_extract_slice(&mut self, op: Op<'a>) -> Result {
        let source = self.get_binding(op.operand(0))?;
        let mut view = Binding { memref: self.emit_subview(op, source.memref, op.result())?, ..source };
        if let Some(insertion) = self.find_overwriting_insertion(op, source) {
            view = self.own_view(view);
            self.exclusive_slices.insert(insertion.id, view);
        }
        self.bind(op.result(), view);
        Ok(())
    }

    /// The op that overwrites the slice `op`, if that is the only other use of the writable buffer of `source`.
    fn find_overwriting_insertion(&self, op: Op<'a>, source: Binding) -> Option<Op<'a>> {
        let tensor = op.operand(0);
        let is_matching = |insertion: Op<'a>| insertion.operand(1) == tensor && has_same_position(op, insertion);
        if tensor.defining_op().is_none() && tensor.block() == Some(op.block()) && op.parent()?.is(Scf::Forall) {
            let mut users = self.users.get_users(tensor).iter().filter(|&&it| it != op && !ignores_elements(it));
            let insertion = *users.next().filter(|it| it.is(Tensor::ParallelInsertSlice) && is_matching(**it))?;
            return users.next().is_none().then_some(insertion);
        }
        let &[(_, insertion)] = self.scope.get_later_uses(tensor) else { return None };
        let mut aliases = self.scope.owned.get(&source.buffer)?.iter();
        let is_exclusive = insertion.is(Tensor::InsertSlice)
            && insertion.block() == op.block()
            && is_matching(insertion)
            && aliases.all(|&alias| alias == tensor || self.scope.get_later_uses(alias).is_empty());
        is_exclusive.then_some(insertion)
    }

    pub fn convert_insert_slice(&mut self, op: Op<'a>) -> Result {
        let (source, original) = (self.get_memref(op.operand(0))?, self.bindings.get(&op.operand(1).id).copied());
        let slice = self.exclusive_slices.remove(&op.id);
        if let Some((slice, original)) = slice.zip(original) {
            // The slice is no longer exclusive: its aliases now keep the whole buffer from being written or freed.
            for alias in self.scope.owned.remove(&slice.buffer).unwrap_or_default() {
                let memref = self.get_memref(alias)?;
                self.bind(alias, Binding { memref, ..original });
            }
        }
        let is_in_position = slice.is_some_and(|slice| slice.memref == source);
        let dims = &get_shape(op.result().ty()).dims;
        let is_whole = get_shape(op.result().ty()).is_static() && op.ints("static_sizes") == &dims[..];
        let access = WriteAccess { overwrites_all: is_whole, safe_alias_count: usize::from(is_in_position) };
        let destination = self.acquire_destination(op.operand(1), access)?;
        if !is_in_position || original.is_none_or(|original| original.memref != destination.memref) {
            let target = self.emit_subview(op, destination.memref, op.operand(0))?;
            self.emit_copy(source, target);
        }
        self.bind(op.result(), destination);
        Ok(())
    }

    /// Converts the insertions of the terminator `op` of an `scf.forall`, and leaves its region empty.
    pub fn convert_parallel_insertions(&mut self, op: Op<'a>) -> Result {
        let insertions: Vec<_> = op.regions().flat_map(|it| it.blocks()).flat_map(|block| block.ops()).collect();
        let mut destinations = vec![];
        for &insertion in &insertions {
            if !insertion.is(Tensor::ParallelInsertSlice) {
                return Err(report_unsupported(insertion));
            }
            destinations.push(self.get_binding(insertion.operand(1))?);
        }
        // A source that aliases a destination is saved before the first write.
        let mut writes = vec![];
        for (&insertion, destination) in insertions.iter().zip(&destinations) {
            let mut source = self.get_binding(insertion.operand(0))?;
            if self.exclusive_slices.remove(&insertion.id).is_some_and(|slice| slice.memref == source.memref) {
                continue;
            }
            if destinations.iter().any(|it| self.buffers[it.buffer].root == self.buffers[source.buffer].root) {
                source = self.copy_to_new_buffer(insertion.operand(0), source.memref, CopyCause::Read(insertion))?;
            }
            writes.push((insertion, source.memref, destination.memref));
        }
        for (insertion, source, destination) in writes {
            self.builder.set_location(insertion);
            let target = self.emit_subview(insertion, destination, insertion.operand(0))?;
            self.emit_copy(source, target);
        }
        self.release_all_buffers();
        let (region, _) = self.builder.single_block_region();
        self.rebuild_op(op, vec![], vec![region], &[]);
        Ok(())
    }
}

fn has_same_position<'a>(left: Op<'a>, right: Op<'a>) -> bool {
    let list_entries = |op: Op<'a>| {
        let entries = SLICE_LISTS.into_iter().flat_map(move |(group, numbers)| op.mixed(group, numbers));
        entries.map(|entry| entry.or_else(|value| constant_int(value).ok_or(value.id)))
    };
    list_entries(left).eq(list_entries(right))
}
