//! Views that are given by offsets, sizes and strides.

use std::collections::HashMap;

use mlir_lens_ir::definition::constraints::{I64_ARRAY, INDEX};
use mlir_lens_ir::types::{Dims, Strided};
use mlir_lens_ir::{Code, DYNAMIC, Op, OpDefinition, Shaped, Type, VerifyResult};

use super::layout::{may_be_strided, plus, strides_of, times, view_of};
use super::shape_of;

/// Declares the offsets, sizes and strides, after the operands declared so far.
pub fn with_slice_lists(definition: OpDefinition) -> OpDefinition {
    definition
        .operands("offsets", INDEX)
        .operands("sizes", INDEX)
        .operands("strides", INDEX)
        .attr("static_offsets", I64_ARRAY)
        .attr("static_sizes", I64_ARRAY)
        .attr("static_strides", I64_ARRAY)
}

/// The three lists have the lengths in `expected`, and as many values as they mark dynamic.
pub fn verify_slice_lists(op: Op<'_>, expected: [usize; 3]) -> VerifyResult {
    let lists = ["static_offsets", "static_sizes", "static_strides"].map(|name| op.attrs().ints(name));
    let [offsets, sizes, strides] = lists.map(<[i64]>::len);
    let dynamic = |list: &[i64]| list.iter().filter(|&&number| number == DYNAMIC).count();
    for (group, list) in ["offsets", "sizes", "strides"].into_iter().zip(lists) {
        let (given, marked) = (op.group(group).len(), dynamic(list));
        if given != marked {
            return Err(op.error(format_args!("expected the number of '{group}' to match the number of dynamic entries in 'static_{group}' ({given} vs \
             {marked})")));
        }
    }
    let ill_formed = "so the rank of the result type is well-formed.";
    let ranks = [(offsets, sizes, "offsets", "sizes"), (sizes, strides, "sizes", "strides")];
    let has_one_offset = offsets == 1 && expected[0] == 1;
    if let Some((a, b, first, second)) = ranks.into_iter().skip(usize::from(has_one_offset)).find(|(a, b, ..)| a != b) {
        return Err(op.error(format_args!(
            "expected mixed {first} rank to match mixed {second} rank ({a} vs {b}) {ill_formed}"
        )));
    }
    for ((what, list), expected) in ["offset", "size", "stride"].into_iter().zip(lists).zip(expected) {
        if list.len() != expected {
            return Err(op.error(format_args!("expected {expected} {what} values, got {}", list.len())));
        }
    }
    for (what, list) in ["offsets", "sizes"].into_iter().zip(lists) {
        if let Some(negative) = list.iter().find(|&&number| number < 0 && number != DYNAMIC) {
            return Err(op.error(format_args!("expected {what} to be non-negative, but got {negative}")));
        }
    }
    Ok(())
}

/// The layout of a subview before any dimension is dropped.
fn full_layout(op: Op<'_>, source: &Shaped) -> Option<Strided> {
    let source = strides_of(source)?;
    let scaled =
        |list| op.attrs().ints(list).iter().zip(&source.strides).map(|(&number, &stride)| times(number, stride));
    Some(Strided {
        offset: scaled("static_offsets").fold(source.offset, plus),
        strides: scaled("static_strides").collect(),
    })
}

/// The type of the subview of `source` at the offsets, sizes and strides of `op`, reduced to the shape `dims`.
pub fn infer_subview_type(op: Op<'_>, source: &Shaped, dims: &[i64]) -> Option<Type> {
    let (layout, dropped) = (full_layout(op, source)?, unit_dims_dropped(op.ints("static_sizes"), dims)?);
    Some(view_of(source, dims, Some(Strided { strides: without(&layout.strides, &dropped), ..layout })))
}

/// For each dimension of a `memref.subview`'s source, whether the result lacks it. `None` if the op is invalid, or if it
/// takes strides to tell and a layout has none.
pub fn dropped_dims(op: Op<'_>) -> Option<Vec<bool>> {
    let (sizes, result) = (op.attrs().ints("static_sizes"), op.result().ty().as_memref()?);
    let is_complete = |dropped: &[bool]| dropped.iter().filter(|&&is_dropped| !is_dropped).count() == result.rank();
    let mut dropped: Vec<_> = sizes.iter().map(|&size| size == 1 && sizes.len() != result.rank()).collect();
    if is_complete(&dropped) {
        return Some(dropped);
    }
    // Some sizes of 1 stay. A dimension is dropped if its stride occurs more often before than after.
    let full = full_layout(op, op.operand(0).ty().as_memref()?)?.strides;
    let kept = strides_of(result)?.strides;
    if let Some(by_size) = unit_dims_dropped(sizes, &result.dims).filter(|it| without(&full, it) == kept) {
        return Some(by_size);
    }
    let mut surplus: HashMap<i64, isize> = HashMap::new();
    full.iter().for_each(|&stride| *surplus.entry(stride).or_default() += 1);
    kept.iter().for_each(|&stride| *surplus.entry(stride).or_default() -= 1);
    for (is_dropped, &stride) in dropped.iter_mut().zip(&full).filter(|(is_unit, _)| **is_unit) {
        let left = surplus.entry(stride).or_default();
        *is_dropped = *left > 0;
        *left -= isize::from(*is_dropped);
    }
    is_complete(&dropped).then_some(dropped)
}

/// Which of `sizes` must go to leave `kept`, if only sizes of 1 need to. The first that fit are kept.
pub fn unit_dims_dropped(sizes: &[i64], kept: &[i64]) -> Option<Vec<bool>> {
    let mut kept = kept.iter().peekable();
    let is_dropped =
        |size: &i64| if kept.next_if_eq(&size).is_some() { Some(false) } else { (*size == 1).then_some(true) };
    let dropped = sizes.iter().map(is_dropped).collect::<Option<_>>()?;
    kept.peek().is_none().then_some(dropped)
}

fn without(strides: &[i64], dropped: &[bool]) -> Dims {
    strides.iter().zip(dropped).filter(|(_, is_dropped)| !**is_dropped).map(|(&stride, _)| stride).collect()
}

pub fn verify_subview(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    verify_slice_lists(op, [source.rank(); 3])?;
    if source.space_differs(result) {
        return Err(op.error(format_args!(
            "different memory spaces specified for base memref type '{from}' and subview memref type '{to}'"
        )));
    }
    if !may_be_strided(source) {
        return Err(op.error(format_args!("base type '{from}' is not strided")));
    }
    if let Some(layout) = full_layout(op, source) {
        verify_subview_type(op, layout).map_err(|error| error.with_code(Code::TypeMismatch))?;
    }
    verify_slice_bounds(op, source)
}

fn verify_subview_type(op: Op<'_>, layout: Strided) -> VerifyResult {
    let (source, result, found) = (shape_of(op.operand(0)), shape_of(op.result()), op.result().ty());
    let sizes = op.attrs().ints("static_sizes");
    let mismatch = |part: &str| {
        let expected = view_of(source, sizes, Some(layout.clone()));
        op.error(format_args!(
            "expected result type to be '{expected}' or a rank-reduced version. (mismatch of result {part}), but got '{found}'"
        ))
    };
    if result.rank() > source.rank() {
        return Err(
            op.error(format_args!("expected result rank to be smaller or equal to the source rank, but got '{found}'"))
        );
    }
    let Some(by_size) = unit_dims_dropped(sizes, &result.dims) else { return Err(mismatch("sizes")) };
    if source.element.differs(&result.element) {
        return Err(
            op.error(format_args!("expected result element type to be '{}', but got '{found}'", source.element))
        );
    }
    let reduced = |dropped: &[bool]| Strided { offset: layout.offset, strides: without(&layout.strides, dropped) };
    let fits = match strides_of(result) {
        Some(given) => dropped_dims(op).is_some_and(|dropped| reduced(&dropped) == given),
        None => may_be_strided(result),
    };
    if fits {
        return Ok(());
    }
    Err(mismatch("layout").with_help(format!("write {}", view_of(source, &result.dims, Some(reduced(&by_size))))))
}

pub fn verify_slice_bounds(op: Op<'_>, source: &Shaped) -> VerifyResult {
    let [offsets, sizes, strides] =
        ["static_offsets", "static_sizes", "static_strides"].map(|name| op.attrs().ints(name));
    for (dim, &extent) in source.dims.iter().enumerate() {
        let (offset, size, stride) = (offsets[dim], sizes[dim], strides[dim]);
        if extent == DYNAMIC || offset == DYNAMIC {
            continue;
        }
        if offset >= extent {
            return Err(op.error(format_args!("offset {dim} is out-of-bounds: {offset} >= {extent}")));
        }
        let last = offset.wrapping_add(size.wrapping_sub(1).wrapping_mul(stride));
        if size != DYNAMIC && stride != DYNAMIC && last >= extent {
            return Err(op.error(format_args!("slice along dimension {dim} runs out-of-bounds: {last} >= {extent}")));
        }
    }
    Ok(())
}

pub fn verify_reinterpret_cast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (shape_of(op.operand(0)), shape_of(op.result()));
    verify_slice_lists(op, [1, result.rank(), result.rank()])?;
    let (from, to) = (op.operand(0).ty(), op.result().ty());
    let differences =
        [("memory spaces", source.space_differs(result)), ("element types", source.element.differs(&result.element))];
    if let Some((what, _)) = differences.into_iter().find(|(_, differs)| *differs) {
        return Err(
            op.error(format_args!("different {what} specified for source type '{from}' and result memref type '{to}'"))
        );
    }
    verify_stated(op, "size", &result.dims, op.ints("static_sizes"))?;
    let Some(layout) = strides_of(result) else { return Ok(()) };
    verify_stated(op, "offset", &[layout.offset], op.ints("static_offsets"))?;
    verify_stated(op, "stride", &layout.strides, op.ints("static_strides"))
}

/// Each number that the result's type states is the one that the op lists.
fn verify_stated(op: Op<'_>, what: &str, stated: &[i64], listed: &[i64]) -> VerifyResult {
    let wrong = stated.iter().zip(listed).position(|(&stated, &listed)| stated != DYNAMIC && stated != listed);
    let Some(dim) = wrong else { return Ok(()) };
    let expected = if listed[dim] == DYNAMIC { "dynamic".into() } else { listed[dim].to_string() };
    let place = if what == "offset" { String::new() } else { format!(" in dim = {dim}") };
    let message = format!("expected result type with {what} = {expected} instead of {}{place}", stated[dim]);
    Err(op.error(message).with_code(Code::TypeMismatch))
}
