//! Decomposes `gather` and `scatter`.
//!
//! Both relate an *indexed* tensor to a tensor of *slices*. The dimensions of the slices are those of `indices` without
//! its last, then those of the indexed tensor; there, the dimensions that the coordinates select are 1 or absent.

use mlir_lens_dialects::{Arith, Scf};
use mlir_lens_dialects_tensor::Tensor;
use mlir_lens_ir::{Builder, Op, Type, ValueId};
use mlir_lens_transforms::StageError;

use super::Decomposer;
use super::emit::{
    emit_empty, emit_extract, emit_generator, emit_index, emit_region, emit_size, emit_sizes, get_shape,
};

struct Coordinates<'a> {
    indices: ValueId,
    indexed: ValueId,
    /// The dimensions of `indexed` that a coordinate tuple selects, in increasing order.
    selected_dims: &'a [i64],
}

impl Coordinates<'_> {
    fn get_batch_rank(&self, builder: &Builder) -> usize {
        get_shape(builder, self.indices).rank() - 1
    }

    fn is_rank_reduced(&self, builder: &Builder, slices_rank: usize) -> bool {
        slices_rank < self.get_batch_rank(builder) + get_shape(builder, self.indexed).rank()
    }

    /// The indices in the indexed tensor of the element that the slices have at `slice_indices`.
    fn emit_indices(&self, builder: &mut Builder, slice_indices: &[ValueId]) -> Vec<ValueId> {
        let is_rank_reduced = self.is_rank_reduced(builder, slice_indices.len());
        let (batch, within_slice) = slice_indices.split_at(self.get_batch_rank(builder));
        let mut indices = within_slice.to_vec();
        for (component, &dim) in (0..).zip(self.selected_dims) {
            let component = emit_index(builder, Ok(component));
            let mut coordinate = emit_extract(builder, self.indices, [batch, &[component]].concat());
            if *builder.ty(coordinate) != Type::Index {
                coordinate = builder.op(Arith::IndexCast).operand(coordinate).value(Type::Index);
            }
            if is_rank_reduced {
                indices.insert(dim as usize, coordinate);
            } else {
                indices[dim as usize] = coordinate;
            }
        }
        indices
    }
}

pub fn decompose_gather(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    let [source, indices] = [0, 1].map(|index| rewriter.lookup_value(op.operand(index)));
    let coordinates = Coordinates { indices, indexed: source, selected_dims: op.attrs().ints("gather_dims") };
    let (builder, ty) = (&mut rewriter.builder, op.result().ty());
    let is_rank_reduced = coordinates.is_rank_reduced(builder, ty.as_shaped().map_or(0, |shape| shape.rank()));
    let mut sizes = emit_sizes(builder, indices);
    sizes.pop();
    for (dim, size) in (0..).zip(emit_sizes(builder, source)) {
        if !is_rank_reduced || !coordinates.selected_dims.contains(&dim) {
            sizes.push(size);
        }
    }
    let dest = emit_empty(builder, ty, &sizes);
    Ok(vec![emit_generator(rewriter, op, dest, |rewriter, result_indices| {
        let source_indices = coordinates.emit_indices(&mut rewriter.builder, result_indices);
        emit_extract(&mut rewriter.builder, source, source_indices)
    })])
}

pub fn decompose_scatter(rewriter: &mut Decomposer, op: Op<'_>) -> Result<Vec<ValueId>, StageError> {
    if op.operand(1).ty() != op.result().ty() {
        return Err(StageError::new(op, "its destination and its result have different types"));
    }
    let [source, dest, indices] = [0, 1, 2].map(|index| rewriter.lookup_value(op.operand(index)));
    let coordinates = Coordinates { indices, indexed: dest, selected_dims: op.attrs().ints("scatter_dims") };
    Ok(vec![emit_scatter_loops(rewriter, &coordinates, source, dest, &[])])
}

/// One `scf.for` per dimension of `source` after those of `outer_indices`. Each carries `dest`, and the innermost
/// inserts one element.
fn emit_scatter_loops(
    rewriter: &mut Decomposer,
    coordinates: &Coordinates<'_>,
    source: ValueId,
    dest: ValueId,
    outer_indices: &[ValueId],
) -> ValueId {
    let builder = &mut rewriter.builder;
    let (ty, dim) = (builder.ty(dest).clone(), outer_indices.len());
    if dim == get_shape(builder, source).rank() {
        let element = emit_extract(builder, source, outer_indices.to_vec());
        let indices = coordinates.emit_indices(builder, outer_indices);
        return builder.op(Tensor::Insert).operands([element, dest]).operands(indices).value(ty);
    }
    let bounds = [Ok(0), emit_size(builder, source, dim), Ok(1)].map(|bound| emit_index(builder, bound));
    let region = emit_region(rewriter, vec![Type::Index, ty.clone()], |rewriter, arguments| {
        let indices = [outer_indices, &arguments[..1]].concat();
        let updated = emit_scatter_loops(rewriter, coordinates, source, arguments[1], &indices);
        rewriter.builder.op(Scf::Yield).operand(updated).build();
    });
    rewriter.builder.op(Scf::For).operands(bounds).operand(dest).region(region).value(ty)
}
