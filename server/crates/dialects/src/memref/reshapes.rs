//! Views that change the number of dimensions.

use mlir_lens_ir::types::{Dims, Strided, may_be_equal};
use mlir_lens_ir::{Attr, Code, DYNAMIC, Op, Shaped, VerifyResult, ensure};

use super::layout::{is_identity, strides_of, times, view_of};
use super::shape_of;

/// For each dimension on the collapsed side of an `expand_shape` or `collapse_shape`, those on the expanded side.
pub fn reassociation(op: Op<'_>) -> Vec<Vec<usize>> {
    let indices = |group: &Attr| {
        group.as_array().unwrap_or_default().iter().filter_map(Attr::as_int).map(|index| index as usize).collect()
    };
    op.array("reassociation").iter().map(indices).collect()
}

fn verify_groups(op: Op<'_>, groups: &[Vec<usize>], collapsed: &[i64], expanded: &[i64]) -> VerifyResult {
    let (found, expected) = (groups.len(), collapsed.len());
    ensure!(op, found == expected, "invalid number of reassociation groups: found {found}, expected {expected}");
    let mut next = 0;
    for (dim, (group, &size)) in groups.iter().zip(collapsed).enumerate() {
        for &index in group {
            ensure!(op, index == next, "reassociation indices must be contiguous");
            ensure!(op, index < expanded.len(), "reassociation index {index} is out of bounds");
            next += 1;
        }
        let sizes = &expanded[next - group.len()..next];
        ensure!(
            op,
            sizes.contains(&DYNAMIC) == (size == DYNAMIC),
            "collapsed dim ({dim}) must be dynamic if and only if reassociation group is dynamic"
        );
        let product = sizes.iter().copied().fold(1, times);
        ensure!(
            op,
            size == DYNAMIC || size == product,
            "collapsed dim size ({size}) must equal reassociation group size ({product})"
        );
    }
    if collapsed.is_empty() {
        ensure!(
            op,
            expanded.iter().all(|&size| size == 1),
            "rank 0 memrefs can only be extended/collapsed with/from ones"
        );
    } else {
        let rank = expanded.len();
        ensure!(op, next == rank, "expanded rank ({rank}) inconsistent with number of reassociation indices ({next})");
    }
    Ok(())
}

/// The result is the source's view with `layout`; `what` says how it was made.
fn verify_result(op: Op<'_>, what: &str, layout: Option<Strided>) -> VerifyResult {
    let found = op.result().ty();
    let expected = view_of(shape_of(op.operand(0)), &shape_of(op.result()).dims, layout);
    if !expected.differs(found) {
        return Ok(());
    }
    Err(op
        .op_error(format_args!("expected {what} type to be '{expected}' but found '{found}'"))
        .with_code(Code::TypeMismatch))
}

fn expanded_layout(source: Strided, groups: &[Vec<usize>], sizes: &[i64]) -> Strided {
    let mut strides = Dims::from_iter(std::iter::repeat_n(1, sizes.len()));
    for (group, mut stride) in groups.iter().zip(source.strides) {
        for &dim in group.iter().rev() {
            strides[dim] = stride;
            stride = times(stride, sizes[dim]);
        }
    }
    Strided { offset: source.offset, strides }
}

pub fn verify_expand(op: Op<'_>) -> VerifyResult {
    let (source, result, groups) = (shape_of(op.operand(0)), shape_of(op.result()), reassociation(op));
    let (from, to) = (source.rank(), result.rank());
    ensure!(op, from <= to, "has source rank {from} and result rank {to}. This is not an expansion ({from} > {to}).");
    verify_groups(op, &groups, &source.dims, &result.dims)?;
    if is_identity(source) {
        verify_result(op, "expanded", None)?;
    } else if let Some(layout) = strides_of(source) {
        verify_result(op, "expanded", Some(expanded_layout(layout, &groups, &result.dims)))?;
    }
    let listed = op.ints("static_output_shape");
    ensure!(
        op,
        listed.len() == to,
        "expected number of static shape bounds to be equal to the output rank ({to}) but found {} inputs instead",
        listed.len()
    );
    verify_output_shape_values(op)?;
    for (dim, (&size, &given)) in result.dims.iter().zip(listed).enumerate() {
        ensure!(op, size == DYNAMIC || size == given, "invalid output shape provided at pos {dim}");
    }
    Ok(())
}

/// An `expand_shape` has one value for each dynamic entry of `static_output_shape`.
pub fn verify_output_shape_values(op: Op<'_>) -> VerifyResult {
    let listed = op.ints("static_output_shape");
    let (dynamic, values) = (listed.iter().filter(|&&size| size == DYNAMIC).count(), op.group("output_shape").len());
    ensure!(
        op,
        dynamic == values,
        "mismatch in dynamic dims in output_shape and static_output_shape: static_output_shape has {dynamic} dynamic \
         dims while output_shape has {values} values"
    );
    Ok(())
}

/// The stride of the dimension that `group` collapses to, unless there are certainly gaps between its elements.
fn collapsed_stride(source: &Shaped, strides: &[i64], group: &[usize]) -> Option<i64> {
    let first = *group.first()?;
    let innermost = group.iter().copied().rfind(|&dim| source.dims[dim] != 1).unwrap_or(first);
    // A dynamic size may be 1, and then its stride means nothing.
    let stride = if source.dims[innermost] != DYNAMIC || innermost == first { strides[innermost] } else { DYNAMIC };
    let mut span = stride;
    let is_contiguous = group[1..].iter().rev().all(|&dim| {
        span = times(span, source.dims[dim]);
        source.dims[dim - 1] == 1 || may_be_equal(span, strides[dim - 1])
    });
    is_contiguous.then_some(stride)
}

pub fn verify_collapse(op: Op<'_>) -> VerifyResult {
    let (source, result, groups) = (shape_of(op.operand(0)), shape_of(op.result()), reassociation(op));
    let (from, to) = (source.rank(), result.rank());
    ensure!(op, from >= to, "has source rank {from} and result rank {to}. This is not a collapse ({from} < {to}).");
    verify_groups(op, &groups, &result.dims, &source.dims)?;
    if is_identity(source) {
        return verify_result(op, "collapsed", None);
    }
    let Some(layout) = strides_of(source) else { return Ok(()) };
    let Some(strides) = groups.iter().map(|group| collapsed_stride(source, &layout.strides, group)).collect() else {
        let error = op.op_error("invalid source layout map or collapsing non-contiguous dims");
        return Err(error.with_help("copy the source to a contiguous buffer first"));
    };
    verify_result(op, "collapsed", Some(Strided { offset: layout.offset, strides }))
}

pub fn verify_reshape(op: Op<'_>) -> VerifyResult {
    let (source, shape, result) = (shape_of(op.operand(0)), shape_of(op.operand(1)), shape_of(op.result()));
    ensure!(
        op,
        !source.element.differs(&result.element),
        "element types of source and destination memref types should be the same"
    );
    ensure!(op, is_identity(source), "source memref type should have identity affine map");
    if result.ranked {
        ensure!(op, is_identity(result), "result memref type should have identity affine map");
        verify_shape_operand(op, shape, result.rank(), "memref")?;
    }
    Ok(())
}

/// The `shape` operand of a `reshape` has one size per dimension of the result, a `kind` type of this `rank`.
pub fn verify_shape_operand(op: Op<'_>, shape: &Shaped, rank: usize, kind: &str) -> VerifyResult {
    ensure!(
        op,
        shape.is_static(),
        "cannot use shape operand with dynamic length to reshape to statically-ranked {kind} type"
    );
    ensure!(op, shape.dims[0] == rank as i64, "length of shape operand differs from the result's {kind} rank");
    Ok(())
}
