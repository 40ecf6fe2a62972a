//! `linalg.softmax` as two reductions and two elementwise ops, with MLIR's order of float operations.

use mlir_lens_dialects::{Arith, Math, MemRef};
use mlir_lens_dialects_tensor::linalg::{IteratorType, build_generic, build_projection, get_operand_dims};
use mlir_lens_dialects_tensor::{Linalg, Tensor};
use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, Builder, DYNAMIC, Op, OpId, Shaped, Type, ValueId};
use mlir_lens_transforms::{Rewriter, StageError};

use super::{Decomposition, build_binary, build_dim};
use crate::decompose_tensor::emit::emit_region;

struct Softmax<'b> {
    rewriter: &'b mut Rewriter<Decomposition>,
    rank: usize,
    dimension: usize,
}

impl Softmax<'_> {
    /// The value that holds what `op` wrote to `output`: its result, or the memref itself.
    fn get_updated(&self, op: OpId, output: ValueId) -> ValueId {
        self.rewriter.builder.body.op(op).results().next().map_or(output, |result| result.id)
    }

    /// Builds a `linalg.generic` whose output is the last of `operands`. Operands of lower rank lack `dimension`.
    fn build_loop_nest(
        &mut self,
        operands: &[ValueId],
        compute: impl FnOnce(&mut Builder, &[ValueId]) -> ValueId,
    ) -> ValueId {
        let (rank, dimension) = (self.rank, self.dimension);
        let (inputs, outputs) = operands.split_at(operands.len() - 1);
        let is_reduced = |value| get_operand_dims(self.rewriter.builder.ty(value)).len() < rank;
        let build_map =
            |&value: &ValueId| build_projection(rank, (0..rank).filter(|&dim| dim != dimension || !is_reduced(value)));
        let maps: Vec<_> = operands.iter().map(build_map).collect();
        let mut iterators = vec![IteratorType::Parallel; rank];
        if is_reduced(outputs[0]) {
            iterators[dimension] = IteratorType::Reduction;
        }
        let types = operands.iter().map(|&operand| self.rewriter.builder.ty(operand).element().clone()).collect();
        let region = emit_region(self.rewriter, types, |rewriter, scalars| {
            let result = compute(&mut rewriter.builder, scalars);
            rewriter.builder.op(Linalg::Yield).operand(result).build();
        });
        let op = build_generic(&mut self.rewriter.builder, inputs, outputs, &maps, &iterators, region);
        self.get_updated(op, outputs[0])
    }

    /// Reduces `source` along `dimension` into a new tensor or buffer.
    fn build_reduction(&mut self, source: ValueId, kind: Arith, identity: Float) -> ValueId {
        let ty = self.rewriter.builder.ty(source).clone();
        let (dims, element) = (get_operand_dims(&ty), ty.element());
        let kept: Vec<_> = (0..self.rank).filter(|&dim| dim != self.dimension).collect();
        let shape = Shaped::new(&Vec::from_iter(kept.iter().map(|&dim| dims[dim])), element.clone()).into();
        let dynamic_dims = kept.into_iter().filter(|&dim| dims[dim] == DYNAMIC);
        let sizes: Vec<_> = dynamic_dims.map(|dim| build_dim(&mut self.rewriter.builder, source, dim)).collect();
        let (init, result_type) = if ty.as_memref().is_some() {
            (self.rewriter.builder.op(MemRef::Alloc).operands(sizes).value(Type::MemRef(shape)), None)
        } else {
            let ty = Type::Tensor(shape);
            (self.rewriter.builder.op(Tensor::Empty).operands(sizes).value(ty.clone()), Some(ty))
        };
        let identity =
            self.rewriter.builder.op(Arith::Constant).attr("value", Attr::Float(identity)).value(element.clone());
        let fill = self.rewriter.builder.op(Linalg::Fill).operand(identity).operand(init).results(result_type).build();
        let filled = self.get_updated(fill, init);
        self.build_loop_nest(&[source, filled], |builder, scalars| build_binary(builder, kind, scalars[0], scalars[1]))
    }
}

pub(super) fn decompose_softmax(
    rewriter: &mut Rewriter<Decomposition>,
    op: Op<'_>,
) -> Result<Vec<ValueId>, StageError> {
    let (input_type, output_type) = (op.operand(0).ty(), op.operand(1).ty());
    let element = input_type.element();
    let is_buffer = input_type.as_memref().is_some();
    let kind = match *element {
        _ if element != output_type.element() || is_buffer != output_type.as_memref().is_some() => {
            return Err(StageError::new(op, format!("its input is '{input_type}', but its output is '{output_type}'")));
        }
        Type::Float(kind) if kind.is_common() => kind,
        _ => return Err(StageError::new(op, format!("its element type '{element}' is not f16, bf16, f32 or f64"))),
    };
    let [input, output] = [0, 1].map(|index| rewriter.lookup_value(op.operand(index)));
    let (rank, dimension) = (get_operand_dims(input_type).len(), op.int("dimension").unwrap_or_default() as usize);
    let mut softmax = Softmax { rewriter: &mut *rewriter, rank, dimension };
    let maximum = softmax.build_reduction(input, Arith::Maxnumf, Float::new(kind, f64::NEG_INFINITY));
    let exponentials = softmax.build_loop_nest(&[input, maximum, output], |builder, scalars| {
        let difference = build_binary(builder, Arith::Subf, scalars[0], scalars[1]);
        builder.op(Math::Exp).operand(difference).value(element.clone())
    });
    let sum = softmax.build_reduction(exponentials, Arith::Addf, Float::new(kind, 0.0));
    let result = softmax.build_loop_nest(&[sum, exponentials], |builder, scalars| {
        build_binary(builder, Arith::Divf, scalars[1], scalars[0])
    });
    if is_buffer {
        for buffer in [maximum, sum] {
            rewriter.builder.op(MemRef::Dealloc).operand(buffer).build();
        }
    }
    Ok(vec![result])
}
