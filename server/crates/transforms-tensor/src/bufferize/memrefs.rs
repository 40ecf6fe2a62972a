//! Converts the `bufferization` ops, which pass data between tensors and code on memrefs.

use mlir_lens_dialects::{Func, MemRef};
use mlir_lens_dialects_tensor::{Bufferization, Tensor};
use mlir_lens_ir::types::may_be_equal;
use mlir_lens_ir::{Op, Trait, Type, Value, ValueId};
use mlir_lens_transforms::StageError;

use super::destinations::find_destination;
use super::ops::report_unsupported;
use super::{Bufferizer, CopyCause, Result, get_shape, is_tensor};

impl<'a> Bufferizer<'a> {
    pub fn convert_bufferization_op(&mut self, op: Op<'a>, kind: Bufferization) -> Result {
        match kind {
            Bufferization::DeallocTensor => {}
            // Tensors are values, so the result needs no buffer of its own until it is written.
            Bufferization::AllocTensor => {
                let binding = self.get_binding(op.operand(0))?;
                self.bind(op.result(), binding);
            }
            // A copy keeps later writes to the memref from changing the tensor.
            Bufferization::ToTensor => {
                let memref = self.lookup_value(op.operand(0));
                if self.builder.ty(memref).as_memref().is_none() || !is_tensor(&op.result()) {
                    return Err(report_unsupported(op));
                }
                let copy = self.copy_to_new_buffer(op.operand(0), memref, CopyCause::Unconditional)?;
                self.bind_with_cast(op.operand(0), copy, op.result())?;
            }
            Bufferization::Clone => {
                let memref = self.lookup_value(op.operand(0));
                let copy = self.allocate_like(memref)?;
                self.emit_copy(memref, copy.memref);
                self.scope.owned.remove(&copy.buffer);
                self.map_memref_result(op, copy.memref)?;
            }
            Bufferization::MaterializeInDestination => self.convert_materialization(op)?,
            Bufferization::ToBuffer => {
                if !is_tensor(&op.operand(0)) {
                    return Err(report_unsupported(op));
                }
                let memref = self.consume_operand(op.operand(0))?;
                if op.block().region().is_some_and(|it| it.blocks().len() == 1) && !self.may_escape(op.result()) {
                    self.own_until_terminator(memref);
                }
                self.map_memref_result(op, memref)?;
            }
            Bufferization::Dealloc => return Err(report_unsupported(op)),
        }
        Ok(())
    }

    /// Maps the result of `op` to the row-major `memref`.
    fn map_memref_result(&mut self, op: Op<'a>, memref: ValueId) -> Result {
        let ty = op.result().ty();
        let is_compatible = ty.as_memref().is_some_and(|target| {
            let is_row_major = target.strided().is_some_and(|layout| {
                let mut strides = layout.strides.iter().zip(target.dense_strides());
                may_be_equal(layout.offset, 0) && strides.all(|(&stride, dense)| may_be_equal(stride, dense))
            });
            target.space.is_none() && (is_row_major || !target.ranked)
        });
        if !is_compatible {
            return Err(StageError::new(op, format!("'{ty}' is not a row-major buffer in the default memory space")));
        }
        let result = self.emit_cast(memref, ty.clone());
        self.map_value(op.result(), result);
        Ok(())
    }

    /// Whether code on memrefs may free `memref`, or use it after its block ends.
    fn may_escape(&self, memref: Value<'a>) -> bool {
        self.users.get_users(memref).iter().any(|&user| {
            let mut memrefs = user.results().filter(|result| matches!(result.ty(), Type::MemRef(_)));
            if user.get_view_source() == Some(memref) {
                return memrefs.any(|view| self.may_escape(view));
            }
            memrefs.next().is_some()
                || !user.is_lowerable()
                || user.has_trait(Trait::Terminator)
                || user.get_stored_value() == Some(memref)
                || matches!(user.kind(), Some(MemRef::Dealloc | MemRef::ExtractAlignedPointerAsIndex))
                // A callee may free a ranked memref. An unranked one is an argument of the runtime's print functions.
                || (user.kind::<Func>().is_some() && get_shape(memref.ty()).ranked)
        })
    }

    fn convert_materialization(&mut self, op: Op<'a>) -> Result {
        let (source, destination) = (self.get_binding(op.operand(0))?, op.operand(1));
        if let Some(target) = find_target_memref(op, destination)? {
            let target = self.lookup_value(target);
            self.emit_copy(source.memref, target);
        }
        if let Some(result) = op.results().next() {
            self.bind_with_cast(op.operand(0), source, result)?;
        }
        Ok(())
    }
}

/// The memref in which the materialization `op` is observable, if `destination` is one or stands for one.
fn find_target_memref<'a>(op: Op<'a>, destination: Value<'a>) -> Result<Option<Value<'a>>> {
    if !is_tensor(&destination) {
        return Ok(Some(destination));
    }
    let (mut tensor, mut is_view) = (destination, false);
    loop {
        tensor = std::iter::successors(Some(tensor), |&it| find_destination(it)).last().unwrap_or(tensor);
        let Some(source) = tensor.defining_op() else { return Ok(None) };
        match source.kind() {
            Some(Tensor::ExtractSlice | Tensor::Cast | Tensor::ExpandShape | Tensor::CollapseShape) => {
                (tensor, is_view) = (source.operand(0), true);
            }
            _ if !source.is(Bufferization::ToTensor) => return Ok(None),
            _ if is_view => return Err(StageError::new(op, "its destination is a tensor view of a memref")),
            _ => return Ok(Some(source.operand(0))),
        }
    }
}
