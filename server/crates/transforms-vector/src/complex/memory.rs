//! Ops on memrefs of complex numbers, as ops on memrefs of parts with a last dimension of 2.

use std::sync::Arc;

use mlir_lens_dialects::memref::reassociation;
use mlir_lens_dialects::{Affine, Arith, MemRef};
use mlir_lens_dialects_tensor::complex::{split_elements, split_memref};
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Builder, DYNAMIC, Op, OpId, Type, ValueId};
use mlir_lens_transforms::{Stage, StageError};

use super::ComplexRewriter;

pub(super) fn rewrite_memory_op(rewriter: &mut ComplexRewriter, op: Op<'_>) -> Result<(), StageError> {
    let types = op.operand_types().chain(op.result_types()).chain([op.attrs().ty("type")]);
    if types.filter_map(Type::as_memref).any(|it| matches!(it.element, Type::Complex(_)) && split_memref(it).is_none())
    {
        return Err(StageError::new(op, "a memref of complex numbers needs a strided layout"));
    }
    match op.kind() {
        Some(MemRef::Load | MemRef::Store) => rewrite_access(rewriter, op),
        _ if matches!(op.kind(), Some(Affine::Load | Affine::Store)) => rewrite_access(rewriter, op),
        Some(MemRef::Global) => return rewrite_constant(rewriter, op, "initial_value"),
        _ if op.is(Arith::Constant) => return rewrite_constant(rewriter, op, "value"),
        Some(MemRef::Subview) => {
            let copy = rewriter.copy_op(op);
            for (name, entry) in [("static_offsets", 0), ("static_sizes", 2), ("static_strides", 1)] {
                append_entry(&mut rewriter.builder, copy, name, entry);
            }
        }
        Some(MemRef::ExpandShape | MemRef::CollapseShape) => rewrite_reshape(rewriter, op),
        Some(MemRef::Transpose) if let Some(Attr::Map(map)) = op.get("permutation") => {
            let copy = rewriter.copy_op(op);
            let permutation = AffineMap { dims: map.dims + 1, ..append_result(map, AffineExpr::Dim(map.dims)) };
            rewriter.builder.body.set_attr(copy, "permutation", Attr::Map(Arc::new(permutation)));
        }
        Some(MemRef::ReinterpretCast) => rewrite_reinterpret_cast(rewriter, op),
        Some(MemRef::ExtractStridedMetadata) => rewrite_metadata(rewriter, op),
        Some(MemRef::Rank) => {
            let memref = rewriter.lookup_value(op.operand(0));
            let rank = rewriter.builder.op(MemRef::Rank).operand(memref).value(Type::Index);
            let rank = emit_with_constant(&mut rewriter.builder, Arith::Subi, rank, 1);
            rewriter.map_values(op.results(), &[rank]);
        }
        Some(
            MemRef::Alloc
            | MemRef::Alloca
            | MemRef::Dealloc
            | MemRef::GetGlobal
            | MemRef::Copy
            | MemRef::Dim
            | MemRef::Cast
            | MemRef::MemorySpaceCast
            | MemRef::View
            | MemRef::AssumeAlignment
            | MemRef::DistinctObjects
            | MemRef::ExtractAlignedPointerAsIndex,
        ) => _ = rewriter.copy_op(op),
        _ => {
            let error = StageError::new(op, "it has no rule for complex numbers");
            return Err(error.with_help("apply it to the real and imaginary parts"));
        }
    }
    Ok(())
}

fn emit_index(builder: &mut Builder, value: i64) -> ValueId {
    builder.op(Arith::Constant).attr("value", Attr::index(value)).value(Type::Index)
}

fn emit_with_constant(builder: &mut Builder, kind: Arith, left: ValueId, right: i64) -> ValueId {
    let right = emit_index(builder, right);
    builder.op(kind).operands([left, right]).value(Type::Index)
}

fn append_entry(builder: &mut Builder, op: OpId, name: &str, entry: i64) {
    let entries = builder.body.op(op).attrs().ints(name).iter().copied().chain([entry]).collect();
    builder.body.set_attr(op, name, Attr::Ints(64, entries));
}

fn append_result(map: &AffineMap, result: AffineExpr) -> AffineMap {
    AffineMap { results: map.results.iter().cloned().chain([result]).collect(), ..*map }
}

/// Loads or stores each part.
fn rewrite_access(rewriter: &mut ComplexRewriter, op: Op<'_>) {
    let stored = rewriter.lookup_values(op.operands().take(usize::from(op.results().len() == 0)));
    let address = rewriter.lookup_values(op.group("memref").chain(op.group("indices")));
    let part_type = op.result_types().next().map(|ty| rewriter.stage.convert_type(ty)[0].clone());
    let mut loaded = vec![];
    for part_index in 0..2 {
        let map = match op.get("map") {
            Some(Attr::Map(map)) => Some(Attr::Map(Arc::new(append_result(map, AffineExpr::Const(part_index))))),
            _ => None,
        };
        let index = map.is_none().then(|| emit_index(&mut rewriter.builder, part_index));
        let operands = stored.get(part_index as usize).into_iter().chain(&address).copied().chain(index);
        let access =
            rewriter.builder.like(op).operands(operands).optional_attr("map", map).results(part_type.clone()).build();
        // The imaginary part is less aligned than the element.
        rewriter.builder.body.remove_attr(access, "alignment");
        loaded.extend(rewriter.get_results(access));
    }
    rewriter.map_values(op.results(), &loaded);
}

fn rewrite_constant(rewriter: &mut ComplexRewriter, op: Op<'_>, name: &str) -> Result<(), StageError> {
    let create_error = || StageError::new(op, "its elements are not pairs of plain integers or floats");
    let value = op.get(name).filter(|value| **value != Attr::Unit);
    let parts = value.map(|value| split_elements(value).ok_or_else(create_error)).transpose()?;
    let copy = rewriter.copy_op(op);
    if let Some(parts) = parts {
        rewriter.builder.body.set_attr(copy, name, parts);
    }
    Ok(())
}

fn rewrite_reshape(rewriter: &mut ComplexRewriter, op: Op<'_>) {
    let ranks = op.operand_types().chain(op.result_types()).filter_map(Type::as_memref).map(|memref| memref.rank());
    let (part_dim, mut groups) = (ranks.max().unwrap_or_default(), reassociation(op));
    // The unit dimensions that rank 0 expands to belong to no group.
    groups.push((if groups.is_empty() { 0 } else { part_dim }..=part_dim).collect());
    let to_attr = |group: Vec<usize>| Attr::Array(group.iter().map(|&dim| Attr::Int(dim as i64, Type::I64)).collect());
    let copy = rewriter.copy_op(op);
    rewriter.builder.body.set_attr(copy, "reassociation", Attr::Array(groups.into_iter().map(to_attr).collect()));
    if op.is(MemRef::ExpandShape) {
        append_entry(&mut rewriter.builder, copy, "static_output_shape", 2);
    }
}

/// Emits a `memref.reinterpret_cast`. Each list has the static entries, and the values of the dynamic ones.
fn emit_reinterpret_cast(
    builder: &mut Builder,
    source: ValueId,
    lists: [(Vec<i64>, Vec<ValueId>); 3],
    ty: Type,
) -> ValueId {
    let mut cast = builder.op(MemRef::ReinterpretCast).operand(source);
    for (name, (entries, values)) in ["static_offsets", "static_sizes", "static_strides"].into_iter().zip(lists) {
        cast = cast.operands(values).attr(name, Attr::Ints(64, entries.into()));
    }
    cast.value(ty)
}

fn rewrite_reinterpret_cast(rewriter: &mut ComplexRewriter, op: Op<'_>) {
    let source = rewriter.lookup_value(op.operand(0));
    let lists = [("offsets", 2, None), ("sizes", 1, Some(2)), ("strides", 2, Some(1))].map(|(group, factor, last)| {
        let entries = op.attrs().ints(&format!("static_{group}")).iter();
        let entries = entries.map(|entry| entry.checked_mul(factor).unwrap_or(DYNAMIC)).chain(last).collect();
        let values = rewriter.lookup_values(op.group(group)).into_iter();
        (entries, values.map(|value| emit_with_constant(&mut rewriter.builder, Arith::Muli, value, factor)).collect())
    });
    let ty = rewriter.stage.convert_type(op.result().ty())[0].clone();
    let cast = emit_reinterpret_cast(&mut rewriter.builder, source, lists, ty);
    rewriter.map_values(op.results(), &[cast]);
}

/// The offset and the strides count complex elements, not parts.
fn rewrite_metadata(rewriter: &mut ComplexRewriter, op: Op<'_>) {
    let (source, rank) = (rewriter.lookup_value(op.operand(0)), op.group("sizes").len());
    let pair_type = rewriter.stage.convert_type(op.result().ty())[0].clone();
    let base_type = op.result().ty().with_element(pair_type.element().clone());
    let types = [base_type].into_iter().chain(std::iter::repeat_n(Type::Index, 2 * rank + 3));
    let metadata = rewriter.builder.op(MemRef::ExtractStridedMetadata).operand(source).results(types).build();
    let metadata = rewriter.get_results(metadata);
    let builder = &mut rewriter.builder;
    let base = emit_reinterpret_cast(builder, metadata[0], [0, 2, 1].map(|entry| (vec![entry], vec![])), pair_type);
    let mut halve = |value: &ValueId| emit_with_constant(builder, Arith::Divsi, *value, 2);
    let mut results = vec![base, halve(&metadata[1])];
    results.extend(&metadata[2..][..rank]);
    results.extend(metadata[rank + 3..][..rank].iter().map(halve));
    rewriter.map_values(op.results(), &results);
}
