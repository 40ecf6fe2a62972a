//! The `tensor` dialect: creating, indexing, slicing and reshaping tensors.

pub(crate) mod constraints;
mod construction;
mod indexing;
mod reshapes;
mod slices;

use mlir_lens_dialects::memref::{INDEX_LISTS, with_slice_lists};
use mlir_lens_dialects::pure;
use mlir_lens_ir::definition::constraints::{ANY, I64_ARRAY, INDEX, UNIT};
use mlir_lens_ir::definition::{Blocks, TypeConstraint, TypeDerivation, op};
use mlir_lens_ir::{OpDefinition, Trait, Type, dialect};
pub use slices::find_dropped_dims;

use self::constraints::*;
pub(crate) use self::construction::verify_dynamic_size_count;
use crate::vector::constraints::I64_ATTR;

const SLICE_LISTS: &str = "`` custom<DynamicIndexList>($offsets, $static_offsets) \
    custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides)";

dialect! { Tensor, "tensor", Complete;
    Empty = pure("empty", "A tensor of the given shape, with unspecified contents.")
        .operands("dynamicSizes", INDEX)
        .result("result", RANKED_TENSOR)
        .format("`(` $dynamicSizes `)` attr-dict `:` type($result)")
        .verify(|op| verify_dynamic_size_count(op, "dynamicSizes"));
    Splat = pure("splat", "A tensor with the same value in every element.")
        .operand("input", ANY)
        .operands("dynamicSizes", INDEX)
        .result("aggregate", RANKED_TENSOR)
        .derived("input", "aggregate", TypeDerivation::ElementType, "operand type matches element type of result")
        .format("$input (`` `[` $dynamicSizes^ `]`)? attr-dict `:` type($aggregate)")
        .verify(|op| verify_dynamic_size_count(op, "dynamicSizes"));
    FromElements = pure("from_elements", "A tensor of the given elements, in row-major order.")
        .operands("elements", ANY)
        .result("result", STATIC_TENSOR)
        .derived("elements", "result", TypeDerivation::ElementType, "operand types match result element type")
        .format("$elements attr-dict `:` type($result)")
        .verify(crate::vector::verify_from_elements);
    Generate = op("generate", "A tensor whose elements the region computes from their indices.")
        .operands("dynamicExtents", INDEX)
        .result("result", RANKED_TENSOR)
        .region("body", Blocks::One)
        .ends_with("tensor.yield")
        .format("$dynamicExtents $body attr-dict `:` type($result)")
        .verify(construction::verify_generate);
    Pad = pure("pad", "A tensor with padding before and after each dimension, which the region computes.")
        .operand("source", RANKED_TENSOR)
        .operands("low", INDEX)
        .operands("high", INDEX)
        .result("result", RANKED_TENSOR)
        .attr("static_low", I64_ARRAY)
        .attr("static_high", I64_ARRAY)
        .optional_attr("nofold", UNIT)
        .region("region", Blocks::One)
        .ends_with("tensor.yield")
        .format(
            "$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low) \
             `high` `` custom<DynamicIndexList>($high, $static_high) $region attr-dict `:` type($source) `to` type($result)",
        )
        .verify(construction::verify_pad);
    Yield = op("yield", "Ends the region of a `tensor.generate` or `tensor.pad`, giving one element.")
        .operand("value", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["tensor.generate", "tensor.pad"])
        .format("$value attr-dict `:` type($value)");
    Concat = pure("concat", "Concatenates tensors along one dimension.")
        .operands("inputs", RANKED_TENSOR)
        .result("result", RANKED_TENSOR)
        .attr("dim", I64_ATTR)
        .format("`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)")
        .verify(construction::verify_concat);

    Extract = pure("extract", "The element at the given indices.")
        .operand("tensor", RANKED_TENSOR)
        .operands("indices", INDEX)
        .result("result", ANY)
        .derived("result", "tensor", TypeDerivation::ElementType, "result type matches element type of tensor")
        .format("$tensor `[` $indices `]` attr-dict `:` type($tensor)")
        .verify(indexing::verify_extract);
    Insert = pure("insert", "A tensor with the element at the given indices replaced.")
        .operand("scalar", ANY)
        .operand("dest", RANKED_TENSOR)
        .operands("indices", INDEX)
        .result("result", RANKED_TENSOR)
        .destinations("dest")
        .derived("result", "dest", TypeDerivation::Identity, "result type matches type of dest")
        .derived("scalar", "dest", TypeDerivation::ElementType, "scalar type matches element type of dest")
        .format("$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)")
        .verify(indexing::verify_insert);
    Gather = pure("gather", "The elements or slices at the coordinates that `indices` lists.")
        .operand("source", RANKED_TENSOR)
        .operand("indices", INDEX_TENSOR)
        .result("result", RANKED_TENSOR)
        .attr("gather_dims", I64_ARRAY)
        .optional_attr("unique", UNIT)
        .format(
            "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict `:` \
             functional-type(operands, results)",
        )
        .verify(indexing::verify_gather);
    Scatter = pure("scatter", "A tensor with the elements or slices at the coordinates that `indices` lists replaced.")
        .operand("source", RANKED_TENSOR)
        .operand("dest", RANKED_TENSOR)
        .operand("indices", INDEX_TENSOR)
        .result("result", RANKED_TENSOR)
        .attr("scatter_dims", I64_ARRAY)
        .optional_attr("unique", UNIT)
        .format(
            "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)? attr-dict \
             `:` functional-type(operands, results)",
        )
        .verify(indexing::verify_scatter);

    ExtractSlice = with_slice_lists(
            pure("extract_slice", "A part of a tensor, by offsets, sizes and strides; sizes of 1 may be dropped.")
                .operand("source", RANKED_TENSOR),
        )
        .result("result", RANKED_TENSOR)
        .format(format!("$source {SLICE_LISTS} attr-dict `:` type($source) `to` type($result)"))
        .verify(slices::verify_slice);
    InsertSlice = slice_insertion(pure("insert_slice", "A tensor with a part replaced, by offsets, sizes and strides."))
        .result("result", RANKED_TENSOR)
        .destinations("dest")
        .derived("result", "dest", TypeDerivation::Identity, "expected result type to match dest type");
    ParallelInsertSlice = slice_insertion(op("parallel_insert_slice", "Writes one thread's part of a shared output of `scf.forall`."))
        .traits(&[Trait::ParallelCombining])
        .verify(slices::verify_parallel_parent);

    Dim = pure("dim", "The size of one dimension.")
        .operand("source", TENSOR_WITH_DIMENSIONS)
        .operand("index", INDEX)
        .result("result", INDEX)
        .format("attr-dict $source `,` $index `:` type($source)");
    Rank = pure("rank", "The number of dimensions.")
        .operand("tensor", ANY_TENSOR)
        .result("result", INDEX)
        .format("$tensor attr-dict `:` type($tensor)");

    Cast = cast("cast", "The same tensor, with more or less of its shape stated in the type.", ANY_TENSOR)
        .verify(reshapes::verify_cast);
    Bitcast = cast("bitcast", "The same bits as elements of another type of equal width.", NUMERIC_TENSOR)
        .verify(reshapes::verify_bitcast);
    ExpandShape = pure("expand_shape", "Splits each dimension into a group of dimensions.")
        .operand("src", ANY_TENSOR)
        .operands("output_shape", INDEX)
        .result("result", ANY_TENSOR)
        .attr("reassociation", INDEX_LISTS)
        .attr("static_output_shape", I64_ARRAY)
        .format(
            "$src $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape) \
             attr-dict `:` type($src) `into` type($result)",
        )
        .verify(reshapes::verify_expand);
    CollapseShape = pure("collapse_shape", "Merges each group of adjacent dimensions into one.")
        .operand("src", ANY_TENSOR)
        .result("result", ANY_TENSOR)
        .attr("reassociation", INDEX_LISTS)
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .verify(reshapes::verify_collapse);
    Reshape = pure("reshape", "The same elements, with the sizes that another tensor lists.")
        .operand("source", ANY_TENSOR)
        .operand("shape", SHAPE_TENSOR)
        .result("result", ANY_TENSOR)
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .verify(reshapes::verify_reshape);
}

fn cast(name: &str, doc: &'static str, constraint: &'static TypeConstraint) -> OpDefinition {
    pure(name, doc)
        .operand("source", constraint)
        .result("dest", constraint)
        .format("$source attr-dict `:` type($source) `to` type($dest)")
}

fn slice_insertion(definition: OpDefinition) -> OpDefinition {
    with_slice_lists(definition.operand("source", RANKED_TENSOR).operand("dest", RANKED_TENSOR))
        .format(format!("$source `into` $dest {SLICE_LISTS} attr-dict `:` type($source) `into` type($dest)"))
        .verify(slices::verify_slice)
}

/// The ranked tensor type with these `dims`, and no encoding.
pub fn make_tensor_type(dims: &[i64], element: &Type) -> Type {
    Type::Tensor(mlir_lens_ir::Shaped::new(dims, element.clone()).into())
}
