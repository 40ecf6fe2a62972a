//! Dispatches on the kind of an op, and converts the ops that create, read or reshape a tensor.

use std::sync::Arc;

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::{Arith, Func, MemRef, Scf};
use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_dialects_tensor::linalg::StructuredOp;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Shaped, Type, Value, ValueId};
use mlir_lens_transforms::StageError;

use super::destinations::find_vector_access;
use super::ownership::{Binding, WriteAccess};
use super::scope::get_undefined_source;
use super::{Bufferizer, CopyCause, Result, convert_type, get_shape, is_tensor, list_defined_types};

impl<'a> Bufferizer<'a> {
    /// Converts the next op of the block with `convert`, then frees the buffers that it used last.
    pub fn convert_next_op(&mut self, convert: impl FnOnce(&mut Self, Op<'a>) -> Result) {
        let op = self.scope.advance();
        self.builder.set_location(op);
        if let Err(error) = check_encodings(op).and_then(|()| convert(self, op)) {
            self.errors.push(error);
            // Placeholders let the remaining ops report their own errors.
            for result in op.results() {
                let placeholder = self.builder.op(MemRef::Alloc).value(convert_type(result.ty()));
                self.map_value(result, placeholder);
            }
        }
        let values = self.scope.get_current_uses().iter().map(|&(value, _)| value).chain(op.results());
        let buffers: Vec<_> = values.filter_map(|value| Some(self.bindings.get(&value.id)?.buffer)).collect();
        self.scope.release_candidates.extend(buffers);
        self.release_dead_buffers();
    }

    pub fn convert_op(&mut self, op: Op<'a>) -> Result {
        if op.results().next().and_then(get_undefined_source).is_some() {
            return Ok(());
        }
        if let Some(kind) = op.kind() {
            return self.convert_tensor_op(op, kind);
        }
        if let Some(kind) = op.kind() {
            return self.convert_bufferization_op(op, kind);
        }
        if op.is(Func::Func) {
            let regions = self.convert_regions(op);
            let function = self.rebuild_op(op, vec![], regions, &[]);
            self.builder.body.set_attr(function, "function_type", Attr::Type(convert_type(op.ty("function_type"))));
            return Ok(());
        }
        if let Some(access) = find_vector_access(op) {
            return self.convert_vector_access(op, access);
        }
        if !op.operands().chain(op.results()).any(|value| is_tensor(&value)) {
            let (operands, regions) = (self.lookup_values(op.operands()), self.convert_regions(op));
            self.rebuild_op(op, operands, regions, &[]);
            return Ok(());
        }
        match () {
            () if let Some(structured) = StructuredOp::of(op) => self.convert_structured_op(&structured),
            () if op.is(Arith::Constant) => self.convert_constant(op),
            () if op.is(Arith::Select) && !is_tensor(&op.operand(0)) => self.convert_select(op),
            () if op.is(Func::Call) || op.is(Func::CallIndirect) => self.convert_call(op),
            () if op.is(Scf::Forall) => self.convert_loop(op),
            () if op.is_region_branch() && op.is_lowerable() => self.convert_region_branch(op),
            () => Err(report_unsupported(op)),
        }
    }

    fn convert_tensor_op(&mut self, op: Op<'a>, kind: Tensor) -> Result {
        match kind {
            Tensor::Extract => {
                let operands = self.convert_operands(op.operands(), Self::get_memref)?;
                let element = self.builder.op(MemRef::Load).operands(operands).value(op.result().ty().clone());
                self.map_value(op.result(), element);
            }
            Tensor::Insert => {
                let destination = self.acquire_destination(op.operand(1), WriteAccess::default())?;
                let operands = self.convert_operands(op.operands(), |_, _| Ok(destination.memref))?;
                self.builder.op(MemRef::Store).operands(operands).build();
                self.bind(op.result(), destination);
            }
            Tensor::Dim | Tensor::Rank => {
                let size = self.convert_shape_query(op)?;
                self.map_value(op.result(), size);
            }
            Tensor::Cast => {
                let binding = self.get_binding(op.operand(0))?;
                self.bind_with_cast(op.operand(0), binding, op.result())?;
            }
            Tensor::ExpandShape => self.convert_reshape(op, MemRef::ExpandShape)?,
            Tensor::CollapseShape => self.convert_reshape(op, MemRef::CollapseShape)?,
            Tensor::Reshape => self.convert_reshape(op, MemRef::Reshape)?,
            Tensor::FromElements => self.convert_from_elements(op),
            Tensor::ExtractSlice => self.convert_extract_slice(op)?,
            Tensor::InsertSlice => self.convert_insert_slice(op)?,
            _ => return Err(report_unsupported(op)),
        }
        Ok(())
    }

    fn convert_shape_query(&mut self, op: Op<'a>) -> Result<ValueId> {
        let (tensor, is_rank) = (op.operand(0), op.is(Tensor::Rank));
        let (shape, undefined_source) = (get_shape(tensor.ty()), get_undefined_source(tensor));
        if is_rank && shape.ranked {
            return Ok(self.emit_index(shape.rank() as i64));
        }
        let dim = op.operands().nth(1).and_then(constant_int).map(|dim| dim as usize);
        if let Some(dim) = dim.filter(|&dim| dim < shape.rank()) {
            if shape.dims[dim] != DYNAMIC {
                return Ok(self.emit_index(shape.dims[dim]));
            }
            if let Some(source) = undefined_source {
                let operand_index = shape.dims[..dim].iter().filter(|&&size| size == DYNAMIC).count();
                return Ok(self.lookup_value(source.operand(operand_index)));
            }
        }
        let operands = self.convert_operands(op.operands(), |this, tensor| match undefined_source {
            Some(_) => this.get_memref(tensor),
            None => Ok(this.lookup_value(tensor)),
        })?;
        Ok(self.builder.op(if is_rank { MemRef::Rank } else { MemRef::Dim }).operands(operands).value(Type::Index))
    }

    /// Binds `result` to the `binding` of `source`. An unranked `result` keeps a ranked memref, which can be copied.
    pub fn bind_with_cast(&mut self, source: Value<'a>, mut binding: Binding, result: Value<'a>) -> Result {
        let target = get_shape(result.ty());
        if target.ranked {
            if !self.get_memref_shape(binding.memref).may_have_shape_of(target) {
                binding = self.make_row_major(source, binding)?;
            }
            let layout = self.get_memref_shape(binding.memref).layout.clone();
            let ty = Type::MemRef(Arc::new(Shaped { layout, ..target.clone() }));
            binding.memref = self.emit_cast(binding.memref, ty);
        }
        self.bind(result, binding);
        Ok(())
    }

    fn convert_reshape(&mut self, op: Op<'a>, kind: MemRef) -> Result {
        let source = self.get_row_major_binding(op.operand(0))?;
        let sizes =
            self.convert_operands(op.operands().skip(1), |this, sizes| Ok(this.get_row_major_binding(sizes)?.memref))?;
        let view = self.builder.op(kind).attrs(op.attrs().clone()).operand(source.memref).operands(sizes);
        let memref = view.value(convert_type(op.result().ty()));
        self.bind(op.result(), Binding { memref, ..source });
        Ok(())
    }

    fn convert_from_elements(&mut self, op: Op<'a>) {
        let shape = get_shape(op.result().ty());
        let memref = self.emit_alloc(convert_type(op.result().ty()), vec![]);
        let largest_size = shape.dims.iter().copied().max().unwrap_or(0).min(op.operands().len() as i64);
        let constants: Vec<_> = (0..largest_size).map(|index| self.emit_index(index)).collect();
        let strides = shape.dense_strides();
        for (offset, element) in (0..).zip(self.lookup_values(op.operands())) {
            let indices = strides.iter().zip(&shape.dims).map(|(stride, size)| offset / stride % size);
            let indices = indices.map(|index: i64| constants[index as usize]);
            self.builder.op(MemRef::Store).operand(element).operand(memref).operands(indices).build();
        }
        self.map_value(op.result(), memref);
    }

    /// The result is a copy, because a tensor aliases exactly one buffer.
    fn convert_select(&mut self, op: Op<'a>) -> Result {
        let operands = self.convert_operands(op.operands(), Self::convert_argument)?;
        let selected = self.builder.like(op).operands(operands).value(convert_type(op.result().ty()));
        let copy = self.copy_to_new_buffer(op.result(), selected, CopyCause::Unconditional)?;
        self.bind(op.result(), copy);
        Ok(())
    }

    fn convert_call(&mut self, op: Op<'a>) -> Result {
        let operands = self.convert_operands(op.operands(), Self::convert_argument)?;
        self.rebuild_op(op, operands, vec![], &[]);
        Ok(())
    }

    fn convert_argument(&mut self, tensor: Value<'a>) -> Result<ValueId> {
        let memref = self.get_row_major_binding(tensor)?.memref;
        Ok(self.emit_cast(memref, convert_type(tensor.ty())))
    }
}

fn check_encodings(op: Op<'_>) -> Result {
    let has_encoding = |ty: &Type| matches!(ty, Type::Tensor(tensor) if tensor.layout.is_some());
    match list_defined_types(op).find(|ty| ty.contains(&has_encoding)) {
        Some(ty) => Err(StageError::new(op, format!("'{ty}' has a tensor encoding, which has no row-major buffer"))),
        None => Ok(()),
    }
}

pub fn report_unsupported(op: Op<'_>) -> StageError {
    StageError::new(op, "it has no bufferization")
}
