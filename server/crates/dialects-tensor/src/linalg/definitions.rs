//! The parts, formats and rules of the ops.

use mlir_lens_ir::definition::TypePredicate::{AllOf, AnyOf, MemRef, Tensor};
use mlir_lens_ir::definition::constraints::{ANY, ANY_ATTR, ARRAY, I64_ARRAY, INDEX, STRING};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, Blocks, TypeConstraint, TypePredicate, op};
use mlir_lens_ir::{OpDefinition, Trait, shared};

use super::body::FUNCTION_NAMES;
use super::{ELEMENTWISE_KIND, TYPE_FN, shapes, syntax};
use crate::tensor::constraints::RANKED_TENSOR;
use crate::vector::constraints::{I64_ATTR, SHAPED};

const TENSOR_OR_MEMREF: &TypeConstraint = &TypeConstraint::new(
    "memref of any type values or ranked tensor of any type values",
    AllOf(shared!([AnyOf(shared!([Tensor, MemRef])), TypePredicate::RANKED])),
);
const MAPS: &AttrConstraint =
    &AttrConstraint::new("AffineMap array attribute", AttrPredicate::ArrayOf(shared!(AttrPredicate::AffineMap)));
const CAST: &AttrConstraint = &AttrConstraint::keywords(
    "allowed 32-bit signless integer cases: 0, 1",
    AttrForm::flags(&TYPE_FN, &["cast_signed", "cast_unsigned"]),
);
const KIND: &AttrConstraint =
    &AttrConstraint::keywords("elementwise kind", AttrForm::flags(&ELEMENTWISE_KIND, FUNCTION_NAMES));

/// The kinds of `linalg.elementwise` that MLIR 22 lacks.
const RECENT_KINDS: [&str; 12] =
    ["sin", "cos", "tan", "acos", "acosh", "asin", "asinh", "atan", "atanh", "log10", "log1p", "log2"];

fn structured(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc)
        .operands("inputs", ANY)
        .operands("outputs", SHAPED)
        .results("result_tensors", RANKED_TENSOR)
        .destinations("outputs")
}

/// Only the generic form spells out the region, so it is declared as variadic.
pub fn named(name: &str, doc: &'static str) -> OpDefinition {
    structured(name, doc).regions("region", Blocks::One).custom(syntax::parse_named, syntax::print_named, &[])
}

pub fn with_cast(name: &str, doc: &'static str) -> OpDefinition {
    named(name, doc).optional_attr("cast", CAST)
}

pub fn with_maps(name: &str, doc: &'static str) -> OpDefinition {
    let definition = with_cast(name, doc).optional_attr("indexing_maps", MAPS);
    definition.custom(syntax::parse_with_maps, syntax::print_with_maps, &["indexing_maps"])
}

pub fn with_window(name: &str, doc: &'static str) -> OpDefinition {
    named(name, doc).optional_attr("strides", ANY_ATTR).optional_attr("dilations", ANY_ATTR)
}

pub fn define_fill() -> OpDefinition {
    named("fill", "Sets every element of the output to a scalar.").form(
        19..=21,
        "a 'linalg.fill' that casts its scalar",
        shapes::is_legacy_fill,
    )
}

pub fn define_contract() -> OpDefinition {
    named("contract", "Adds products of two inputs to the output, reducing the loops that do not index the output.")
        .attr("indexing_maps", MAPS)
        .optional_attr("cast", CAST)
        .custom(syntax::parse_with_maps, syntax::print_with_maps, &["indexing_maps"])
        .since(21)
}

pub fn define_elementwise() -> OpDefinition {
    named("elementwise", "Applies the function `kind` to the inputs' elements.")
        .attr("kind", KIND)
        .form(23..=24, "this kind of 'linalg.elementwise'", |op| RECENT_KINDS.contains(&op.keyword("kind")))
        .optional_attr("indexing_maps", MAPS)
        .custom(syntax::parse_elementwise, syntax::print_elementwise, &["kind", "indexing_maps"])
        .since(21)
}

pub fn define_generic() -> OpDefinition {
    structured("generic", "A loop nest that applies its region to the elements that the indexing maps select.")
        .attr("indexing_maps", MAPS)
        .attr("iterator_types", ARRAY)
        .optional_attr("doc", STRING)
        .optional_attr("library_call", STRING)
        .region("region", Blocks::One)
        .custom(syntax::parse_generic, syntax::print_generic, &syntax::TRAIT_ATTRS)
}

pub fn define_yield() -> OpDefinition {
    op("yield", "Ends a structured op's region with one element for each output.")
        .operands("values", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .format("($values^)? attr-dict (`:` type($values)^)?")
        .without_strict_properties()
}

pub fn define_index() -> OpDefinition {
    op("index", "The induction variable of the loop `dim` of the enclosing structured op.")
        .result("result", INDEX)
        .attr("dim", I64_ATTR)
        .traits(&[Trait::Pure])
        .format("$dim attr-dict `:` type($result)")
}

pub fn define_map() -> OpDefinition {
    op("map", "Applies its region to the elements of inputs of one shape.")
        .operands("inputs", TENSOR_OR_MEMREF)
        .operand("init", TENSOR_OR_MEMREF)
        .results("result", RANKED_TENSOR)
        .destinations("init")
        .region("mapper", Blocks::One)
        .form(19..=21, "a 'linalg.map' without a region argument for its init", shapes::is_legacy_map)
        .custom(syntax::parse_map, syntax::print_with_region, &[])
}

/// The inputs and the inits are the two halves of one group, since the op has no segment sizes.
pub fn define_reduce() -> OpDefinition {
    op("reduce", "Combines the inputs' elements along `dimensions` with its region.")
        .operands("operands", TENSOR_OR_MEMREF)
        .results("result", RANKED_TENSOR)
        .attr("dimensions", I64_ARRAY)
        .region("combiner", Blocks::One)
        .custom(syntax::parse_reduce, syntax::print_with_region, &["dimensions"])
}

fn define_rearrangement(name: &str, doc: &'static str, attr_name: &str) -> OpDefinition {
    op(name, doc)
        .operand("input", TENSOR_OR_MEMREF)
        .operand("init", TENSOR_OR_MEMREF)
        .results("result", RANKED_TENSOR)
        .destinations("init")
        .attr(attr_name, I64_ARRAY)
        .regions("region", Blocks::One)
        .custom(syntax::parse_rearrangement, syntax::print_rearrangement, &[attr_name])
}

pub fn define_transpose() -> OpDefinition {
    define_rearrangement("transpose", "Dimension `i` of the result is `permutation[i]` of the input.", "permutation")
}

pub fn define_broadcast() -> OpDefinition {
    define_rearrangement("broadcast", "Repeats the input along the added `dimensions`.", "dimensions")
}

pub fn define_softmax() -> OpDefinition {
    op("softmax", "Normalizes the exponentials of the input along `dimension`.")
        .operand("input", SHAPED)
        .operand("output", SHAPED)
        .results("result", RANKED_TENSOR)
        .destinations("output")
        .attr("dimension", I64_ATTR)
        .format(
            "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` \
             `outs` `(` $output `:` type($output) `)` (`->` type($result)^)?",
        )
}

/// `padding_clause` is the part of the format after the source.
fn define_relayout(definition: OpDefinition, padding_clause: &str) -> OpDefinition {
    definition
        .operands("inner_tiles", INDEX)
        .result("result", RANKED_TENSOR)
        .destinations("dest")
        .optional_attr("outer_dims_perm", I64_ARRAY)
        .attr("inner_dims_pos", I64_ARRAY)
        .attr("static_inner_tiles", I64_ARRAY)
        .same_type(&["dest", "result"])
        .traits(&[Trait::Pure])
        .directive("TensorType", syntax::parse_dest_type, |printer, op| printer.text(op.operand(1).ty()))
        .format(format!(
            "$source {padding_clause} (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
             `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles) `into` $dest attr-dict \
             `:` type($source) `->` custom<TensorType>(type($dest))"
        ))
        .without_strict_properties()
        .since(21)
}

pub fn define_pack() -> OpDefinition {
    let definition = op("pack", "Splits dimensions into tiles, which become the innermost dimensions.")
        .operand("source", RANKED_TENSOR)
        .operand("dest", RANKED_TENSOR)
        .optional_operand("padding_value", ANY);
    define_relayout(definition, "(`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)?")
}

pub fn define_unpack() -> OpDefinition {
    let definition = op("unpack", "Merges the innermost dimensions, which are tiles, into the outer ones.");
    define_relayout(definition.operand("source", RANKED_TENSOR).operand("dest", RANKED_TENSOR), "")
}
