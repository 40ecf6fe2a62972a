//! The rules of `linalg.pack` and `linalg.unpack`.

use mlir_lens_ir::types::may_be_equal;
use mlir_lens_ir::{DYNAMIC, Op, Shaped, Type, Value, VerifyResult, ensure};

use super::shapes::{get_dims, is_dimension_set};

/// The unpacked dimension that each outer dimension of the packed tensor stands for.
pub fn list_outer_dims(op: Op<'_>, unpacked_rank: usize) -> Vec<usize> {
    match op.ints("outer_dims_perm") {
        [] => (0..unpacked_rank).collect(),
        permutation => permutation.iter().map(|&dim| dim as usize).collect(),
    }
}

/// Each tiled dimension with its tile size, which may be `DYNAMIC`.
fn list_tiles(op: Op<'_>) -> impl Iterator<Item = (usize, i64)> {
    let tiles = op.attrs().ints("inner_dims_pos").iter().zip(op.attrs().ints("static_inner_tiles"));
    tiles.map(|(&dim, &size)| (dim as usize, size))
}

fn verify_attributes(op: Op<'_>, rank: usize) -> VerifyResult {
    let (tiles, inner_dims, permutation) =
        (op.ints("static_inner_tiles"), op.ints("inner_dims_pos"), op.ints("outer_dims_perm"));
    let (expected_count, actual_count) =
        (tiles.iter().filter(|&&it| it == DYNAMIC).count(), op.group("inner_tiles").len());
    ensure!(op, expected_count == actual_count, "expected {expected_count} dynamic tile sizes, but got {actual_count}");
    ensure!(op, !tiles.contains(&0), "invalid zero tile factor");
    ensure!(op, is_dimension_set(inner_dims, rank), "invalid inner_dims_pos vector");
    ensure!(op, is_dimension_set(permutation, rank), "invalid outer_dims_perm vector");
    ensure!(op, [0, rank].contains(&permutation.len()), "outer_dims_perm must be a permutation or empty");
    ensure!(
        op,
        tiles.len() <= rank,
        "tiling factors must be less than or equal to the input rank for pack or output rank for unpack"
    );
    ensure!(op, tiles.len() == inner_dims.len(), "tiling factors must equal the number of dimensions to tile");
    Ok(())
}

fn verify_layout(op: Op<'_>, unpacked: Value<'_>, packed: Value<'_>) -> VerifyResult {
    let (rank, tiles, actual) = (get_dims(unpacked).len(), op.ints("static_inner_tiles"), get_dims(packed));
    verify_attributes(op, rank)?;
    let (actual_rank, expected_rank) = (actual.len(), rank + tiles.len());
    ensure!(
        op,
        actual_rank == expected_rank,
        "packed rank != (unpacked rank + num tiling factors), got {actual_rank} != {expected_rank}"
    );
    ensure!(
        op,
        tiles.iter().zip(&actual[rank..]).all(|(&tile, &size)| may_be_equal(tile, size)),
        "mismatch in inner tile sizes specified and shaped of tiled dimension in the packed type"
    );
    let mut tile_counts = get_dims(unpacked).to_vec();
    for (dim, tile) in list_tiles(op) {
        let size = tile_counts[dim];
        tile_counts[dim] = if size < 0 || tile < 0 { DYNAMIC } else { (size as u64).div_ceil(tile as u64) as i64 };
    }
    let outer_sizes = list_outer_dims(op, rank).into_iter().map(|dim| tile_counts[dim]);
    let expected: Vec<_> = outer_sizes.chain(tiles.iter().copied()).collect();
    // Before MLIR 22, the packed tensor may have more tiles than the data needs.
    ensure!(
        op,
        expected.iter().zip(actual).all(|(&expected, &size)| size == DYNAMIC || expected <= size),
        "expected '{}' for the packed domain value, got '{}'",
        Type::Tensor(Shaped::new(&expected, packed.ty().element().clone()).into()),
        packed.ty()
    );
    Ok(())
}

pub fn verify_pack(op: Op<'_>) -> VerifyResult {
    let source = op.operand(0);
    verify_layout(op, source, op.operand(1))?;
    if let Some(padding) = op.group("padding_value").next() {
        let (expected, actual) = (source.ty().element(), padding.ty());
        ensure!(op, !expected.differs(actual), "expected padding_value has '{expected}' but got: '{actual}'");
        return Ok(());
    }
    let is_partial = |(dim, tile): (usize, i64)| tile > 0 && get_dims(source)[dim].max(0) % tile != 0;
    ensure!(
        op,
        !list_tiles(op).any(is_partial),
        "invalid tile factor or output size provided. Only full tiles are supported when padding_value is not set"
    );
    Ok(())
}

pub fn verify_unpack(op: Op<'_>) -> VerifyResult {
    verify_layout(op, op.operand(1), op.operand(0))
}
