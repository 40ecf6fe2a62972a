//! The ops that the decompositions are made of.

use mlir_lens_dialects::Arith;
use mlir_lens_dialects_tensor::linalg::{IteratorType, build_generic};
use mlir_lens_dialects_tensor::{Linalg, Tensor};
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Builder, DYNAMIC, Op, RegionId, Shaped, Type, ValueId};
use mlir_lens_transforms::{Rewriter, Stage};

/// An offset or a size: `Ok` is a number and `Err` a value, as in [`Op::mixed`].
pub type MixedIndex = Result<i64, ValueId>;

pub fn get_shape(builder: &Builder, tensor: ValueId) -> &Shaped {
    builder.ty(tensor).as_shaped().expect("the operands of a decomposed op are tensors")
}

pub fn emit_index(builder: &mut Builder, index: MixedIndex) -> ValueId {
    match index {
        Ok(number) => builder.op(Arith::Constant).attr("value", Attr::int(number, Type::Index)).value(Type::Index),
        Err(value) => value,
    }
}

pub fn emit_sum(builder: &mut Builder, left: MixedIndex, right: MixedIndex) -> MixedIndex {
    match (left, right) {
        (Ok(left), Ok(right)) => Ok(left.wrapping_add(right)),
        (Ok(0), other) | (other, Ok(0)) => other,
        _ => {
            let operands = [left, right].map(|index| emit_index(builder, index));
            Err(builder.op(Arith::Addi).operands(operands).value(Type::Index))
        }
    }
}

pub fn emit_size(builder: &mut Builder, tensor: ValueId, dim: usize) -> MixedIndex {
    let size = get_shape(builder, tensor).dims[dim];
    if size != DYNAMIC {
        return Ok(size);
    }
    let index = emit_index(builder, Ok(dim as i64));
    Err(builder.op(Tensor::Dim).operands([tensor, index]).value(Type::Index))
}

pub fn emit_sizes(builder: &mut Builder, tensor: ValueId) -> Vec<MixedIndex> {
    (0..get_shape(builder, tensor).rank()).map(|dim| emit_size(builder, tensor, dim)).collect()
}

/// A `tensor.empty` of type `ty`. Of `sizes`, one per dimension, it takes those that the type leaves dynamic.
pub fn emit_empty(builder: &mut Builder, ty: &Type, sizes: &[MixedIndex]) -> ValueId {
    let dims = ty.as_shaped().into_iter().flat_map(|shape| &shape.dims);
    let dynamic_sizes = dims.zip(sizes).filter(|(stated, _)| **stated == DYNAMIC);
    let operands: Vec<_> = dynamic_sizes.map(|(_, &size)| emit_index(builder, size)).collect();
    builder.op(Tensor::Empty).operands(operands).value(ty.clone())
}

pub fn emit_fill(builder: &mut Builder, scalar: ValueId, dest: ValueId) -> ValueId {
    let ty = builder.ty(dest).clone();
    builder.op(Linalg::Fill).operand(scalar).operand(dest).value(ty)
}

pub fn emit_extract(builder: &mut Builder, tensor: ValueId, indices: Vec<ValueId>) -> ValueId {
    let element = builder.ty(tensor).element().clone();
    builder.op(Tensor::Extract).operand(tensor).operands(indices).value(element)
}

/// Inserts all of `source`, which has these `sizes`, into `dest` at `offsets`.
pub fn emit_insert_slice(
    builder: &mut Builder,
    [source, dest]: [ValueId; 2],
    offsets: &[MixedIndex],
    sizes: &[MixedIndex],
) -> ValueId {
    let (ty, strides) = (builder.ty(dest).clone(), vec![Ok(1); sizes.len()]);
    let mut insertion = builder.op(Tensor::InsertSlice).operand(source).operand(dest);
    for (name, list) in [("static_offsets", offsets), ("static_sizes", sizes), ("static_strides", &strides[..])] {
        let numbers = list.iter().map(|index| index.unwrap_or(DYNAMIC)).collect();
        insertion = insertion.operands(list.iter().filter_map(|index| index.err())).attr(name, Attr::Ints(64, numbers));
    }
    insertion.value(ty)
}

/// A region of one block with arguments of `types`. `emit_body` emits its ops, terminator included.
pub fn emit_region<S: Stage>(
    rewriter: &mut Rewriter<S>,
    types: Vec<Type>,
    emit_body: impl FnOnce(&mut Rewriter<S>, &[ValueId]),
) -> RegionId {
    let (region, block) = rewriter.builder.single_block_region();
    let arguments: Vec<_> = types.into_iter().map(|ty| rewriter.builder.add_argument(block, ty)).collect();
    let outer_block = std::mem::replace(&mut rewriter.builder.block, block);
    emit_body(rewriter, &arguments);
    rewriter.builder.block = outer_block;
    region
}

/// A parallel `linalg.generic` with identity maps, at the position of `source`. `emit_body` takes one element of each
/// of `inputs`, and returns one element for each of `outputs`.
pub fn emit_parallel_generic<S: Stage>(
    rewriter: &mut Rewriter<S>,
    source: Op<'_>,
    inputs: &[ValueId],
    outputs: &[ValueId],
    emit_body: impl FnOnce(&mut Rewriter<S>, &[ValueId]) -> Vec<ValueId>,
) -> Vec<ValueId> {
    let rank = get_shape(&rewriter.builder, outputs[0]).rank();
    let types = inputs.iter().chain(outputs).map(|&tensor| rewriter.builder.ty(tensor).element().clone()).collect();
    let region = emit_region(rewriter, types, |rewriter, arguments| {
        let elements = emit_body(rewriter, &arguments[..inputs.len()]);
        rewriter.builder.set_location(source);
        rewriter.builder.op(Linalg::Yield).operands(elements).build();
    });
    let identity =
        AffineMap { dims: rank as u32, symbols: 0, results: (0..rank as u32).map(AffineExpr::Dim).collect() };
    let (maps, iterators) = (vec![identity; inputs.len() + outputs.len()], vec![IteratorType::Parallel; rank]);
    let generic = build_generic(&mut rewriter.builder, inputs, outputs, &maps, &iterators, region);
    rewriter.get_results(generic)
}

/// Sets each element of `dest` to the value that `emit_element` computes from its indices.
pub fn emit_generator<S: Stage>(
    rewriter: &mut Rewriter<S>,
    source: Op<'_>,
    dest: ValueId,
    emit_element: impl FnOnce(&mut Rewriter<S>, &[ValueId]) -> ValueId,
) -> ValueId {
    let rank = get_shape(&rewriter.builder, dest).rank() as i64;
    let results = emit_parallel_generic(rewriter, source, &[], &[dest], |rewriter, _| {
        let emit_loop_index =
            |dim| rewriter.builder.op(Linalg::Index).attr("dim", Attr::int(dim, Type::I64)).value(Type::Index);
        let indices: Vec<_> = (0..rank).map(emit_loop_index).collect();
        vec![emit_element(rewriter, &indices)]
    });
    results[0]
}
