//! `linalg.pack` and `linalg.unpack` as one loop nest over the destination, which extracts from the source.

use mlir_lens_dialects::{Arith, Scf};
use mlir_lens_dialects_tensor::linalg::{get_operand_dims, list_outer_dims};
use mlir_lens_ir::{DYNAMIC, Op, Type, ValueId};
use mlir_lens_transforms::Rewriter;

use super::{Decomposition, build_binary, build_dim};
use crate::decompose_tensor::emit::{emit_extract, emit_generator, emit_region};
use crate::structured_body::emit_index_constant;

/// Each tiled dimension of the unpacked tensor with its tile size.
fn build_tiles(rewriter: &mut Rewriter<Decomposition>, op: Op<'_>) -> Vec<(usize, ValueId)> {
    let sizes = op.mixed("inner_tiles", "static_inner_tiles").into_iter().map(|size| match size {
        Ok(size) => emit_index_constant(&mut rewriter.builder, size),
        Err(value) => rewriter.lookup_value(value),
    });
    op.ints("inner_dims_pos").iter().map(|&dim| dim as usize).zip(sizes).collect()
}

/// The dimensions of the source that the packed tensor may extend beyond.
fn list_padded_dims(op: Op<'_>) -> Vec<usize> {
    let [source_dims, dest_dims] = [0, 1].map(|index| get_operand_dims(op.operand(index).ty()));
    let rank = source_dims.len();
    let is_padded = |&(outer_index, dim): &(usize, usize)| {
        let tile_index = op.ints("inner_dims_pos").iter().position(|&tiled| tiled as usize == dim);
        let sizes = [source_dims[dim], dest_dims[outer_index], tile_index.map_or(1, |index| dest_dims[rank + index])];
        sizes.contains(&DYNAMIC) || sizes[1].checked_mul(sizes[2]) != Some(sizes[0])
    };
    list_outer_dims(op, rank).into_iter().enumerate().filter(is_padded).map(|(_, dim)| dim).collect()
}

pub(super) fn decompose_pack(rewriter: &mut Rewriter<Decomposition>, op: Op<'_>) -> Vec<ValueId> {
    let (source, rank) = (rewriter.lookup_value(op.operand(0)), get_operand_dims(op.operand(0).ty()).len());
    let tiles = build_tiles(rewriter, op);
    let padding = op.group("padding_value").next().map(|value| rewriter.lookup_value(value));
    let padded_dims = if padding.is_some() { list_padded_dims(op) } else { vec![] };
    let sizes: Vec<_> = padded_dims.iter().map(|&dim| build_dim(&mut rewriter.builder, source, dim)).collect();
    let dest = rewriter.lookup_value(op.operand(1));
    let result = emit_generator(rewriter, op, dest, |rewriter, packed_indices| {
        let builder = &mut rewriter.builder;
        let (outer_indices, inner_indices) = packed_indices.split_at(rank);
        let mut indices = outer_indices.to_vec();
        for (dim, &index) in list_outer_dims(op, rank).into_iter().zip(outer_indices) {
            indices[dim] = index;
        }
        for (&(dim, tile_size), &offset) in tiles.iter().zip(inner_indices) {
            let tile_start = build_binary(builder, Arith::Muli, indices[dim], tile_size);
            indices[dim] = build_binary(builder, Arith::Addi, tile_start, offset);
        }
        let mut is_in_bounds = None;
        for (&dim, &size) in padded_dims.iter().zip(&sizes) {
            let comparison = builder.op(Arith::Cmpi).keyword("predicate", "ult").operands([indices[dim], size]);
            let is_less = comparison.value(Type::I1);
            is_in_bounds =
                Some(is_in_bounds.map_or(is_less, |other| build_binary(builder, Arith::Andi, other, is_less)));
        }
        let Some((condition, padding)) = is_in_bounds.zip(padding) else {
            return emit_extract(builder, source, indices);
        };
        let then_region = emit_region(rewriter, vec![], |rewriter, _| {
            let element = emit_extract(&mut rewriter.builder, source, indices);
            rewriter.builder.op(Scf::Yield).operand(element).build();
        });
        let else_region = emit_region(rewriter, vec![], |rewriter, _| {
            rewriter.builder.op(Scf::Yield).operand(padding).build();
        });
        let element_type = rewriter.builder.ty(padding).clone();
        rewriter.builder.op(Scf::If).operand(condition).regions([then_region, else_region]).value(element_type)
    });
    vec![result]
}

pub(super) fn decompose_unpack(rewriter: &mut Rewriter<Decomposition>, op: Op<'_>) -> Vec<ValueId> {
    let (source, tiles) = (rewriter.lookup_value(op.operand(0)), build_tiles(rewriter, op));
    let dest = rewriter.lookup_value(op.operand(1));
    let result = emit_generator(rewriter, op, dest, |rewriter, indices| {
        let builder = &mut rewriter.builder;
        let (mut tile_indices, mut offsets) = (indices.to_vec(), vec![]);
        for (dim, tile_size) in tiles {
            tile_indices[dim] = build_binary(builder, Arith::Divui, indices[dim], tile_size);
            offsets.push(build_binary(builder, Arith::Remui, indices[dim], tile_size));
        }
        let outer_indices = list_outer_dims(op, indices.len()).into_iter().map(|dim| tile_indices[dim]);
        emit_extract(builder, source, outer_indices.chain(offsets).collect())
    });
    vec![result]
}
