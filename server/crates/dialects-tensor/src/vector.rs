//! The `vector` dialect: moving vectors to and from memory, taking them apart and putting them together.

pub(crate) mod constraints;
mod contractions;
mod elements;
mod masking;
mod memory;
mod shapes;
mod slices;
mod transfers;

use mlir_lens_dialects::pure;
use mlir_lens_ir::definition::constraints::{AFFINE_MAP, ANY, ARRAY, BOOL, I64_ARRAY, INDEX, STRING};
use mlir_lens_ir::definition::{Blocks, TypeDerivation, op};
use mlir_lens_ir::{Op, OpDefinition, Shaped, Trait, Value, VerifyResult, dialect, ensure};

use self::constraints::*;
pub use self::contractions::{IterationSpace, get_combining_kind};
pub use self::elements::get_punctuation;
pub(crate) use self::elements::verify_from_elements;
pub use self::slices::read_int_array;
use mlir_lens_dialects::Arith;
use mlir_lens_dialects::elementwise::FASTMATH;
use mlir_lens_dialects::memref::{ALIGNMENT, RANKED, STATIC};

const ACCESS_CLAUSES: &str = "oilist(`alignment` `=` $alignment | `nontemporal` `=` $nontemporal)";
const ALIGNMENT_CLAUSE: &str = "(`alignment` `=` $alignment^)?";

dialect! { Vector, "vector", Partial;
    Load = indexed(op("load", "Reads a vector of the elements that start at the given indices."))
        .result("result", VECTOR)
        .optional_attr("nontemporal", BOOL)
        .clause_since("nontemporal", 24)
        .format(format!("$base `[` $indices `]` {ACCESS_CLAUSES} attr-dict `:` type($base) `,` type($result)"))
        .verify(memory::verify_load);
    Store = indexed(op("store", "Writes a vector to the elements that start at the given indices.").operand("valueToStore", VECTOR))
        .optional_attr("nontemporal", BOOL)
        .clause_since("nontemporal", 24)
        .format(format!(
            "$valueToStore `,` $base `[` $indices `]` {ACCESS_CLAUSES} attr-dict `:` type($base) `,` type($valueToStore)"
        ))
        .verify(memory::verify_store);
    Maskedload = indexed(op("maskedload", "Reads the lanes that the mask sets, and takes the others from a second vector."))
        .operand("mask", LANE_MASK)
        .operand("pass_thru", WITH_DIMENSIONS)
        .result("result", WITH_DIMENSIONS)
        .format(
            "$base `[` $indices `]` `,` $mask `,` $pass_thru (`alignment` `=` $alignment^)? attr-dict `:` \
             type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        )
        .verify(memory::verify_masked_load);
    Maskedstore = indexed(op("maskedstore", "Writes the lanes that the mask sets."))
        .operand("mask", LANE_MASK)
        .operand("valueToStore", WITH_DIMENSIONS)
        .format(
            "$base `[` $indices `]` `,` $mask `,` $valueToStore (`alignment` `=` $alignment^)? attr-dict `:` \
             type($base) `,` type($mask) `,` type($valueToStore)",
        )
        .verify(memory::verify_masked_store);
    Gather = masked(scattered(op("gather", "Reads the lanes that the mask sets from the given offsets.")), "pass_thru")
        .result("result", WITH_DIMENSIONS)
        .format(format!(
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $pass_thru {ALIGNMENT_CLAUSE} attr-dict `:` \
             type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)"
        ))
        .verify(memory::verify_gather);
    Scatter = masked(scattered(op("scatter", "Writes the lanes that the mask sets to the given offsets.")), "valueToStore")
        .results("result", ANY)
        .format(format!(
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $valueToStore {ALIGNMENT_CLAUSE} attr-dict `:` \
             type($base) `,` type($indices) `,` type($mask) `,` type($valueToStore) (`->` type($result)^)?"
        ))
        .verify(memory::verify_scatter);
    Expandload = masked(indexed(op("expandload", "Reads consecutive elements into the lanes that the mask sets.")), "pass_thru")
        .result("result", WITH_DIMENSIONS)
        .format(format!(
            "$base `[` $indices `]` `,` $mask `,` $pass_thru {ALIGNMENT_CLAUSE} attr-dict `:` type($base) `,` \
             type($mask) `,` type($pass_thru) `into` type($result)"
        ))
        .verify(memory::verify_expand_load);
    Compressstore = masked(indexed(op("compressstore", "Writes the lanes that the mask sets to consecutive elements.")), "valueToStore")
        .format(format!(
            "$base `[` $indices `]` `,` $mask `,` $valueToStore {ALIGNMENT_CLAUSE} attr-dict `:` type($base) `,` \
             type($mask) `,` type($valueToStore)"
        ))
        .verify(memory::verify_compress_store);
    TransferRead = transfer(op("transfer_read", "Reads a vector along some dimensions, padding what is out of bounds or masked off."))
        .operand("padding", ANY)
        .optional_operand("mask", LANE_MASK)
        .result("vector", VECTOR)
        .directive("TransferTail", transfers::read_tail, transfers::print_tail)
        .format(
            "$base `[` $indices `]` `` \
             custom<TransferTail>($padding, $mask, attr-dict, type(operands), type(results))",
        )
        .verify(transfers::verify_read);
    TransferWrite = transfer(
            op("transfer_write", "Writes a vector along some dimensions, skipping what is out of bounds or masked off.")
                .operand("valueToStore", VECTOR),
        )
        .optional_operand("mask", LANE_MASK)
        .results("result", ANY)
        .directive("TransferTail", transfers::read_tail, transfers::print_tail)
        .format(
            "$valueToStore `,` $base `[` $indices `]` `` \
             custom<TransferTail>($mask, attr-dict, type(operands), type(results))",
        )
        .verify(transfers::verify_write);

    Extract = pure("extract", "The element, or the smaller vector, at a position.")
        .operand("source", VECTOR)
        .operands("dynamic_position", INDEX)
        .result("result", ANY)
        .attr("static_position", I64_ARRAY)
        .format(
            "$source `` custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` type($result) \
             `from` type($source)",
        )
        .verify(elements::verify_extract);
    Insert = pure("insert", "A vector with the element, or the smaller vector, at a position replaced.")
        .operand("valueToStore", ANY)
        .operand("dest", VECTOR)
        .operands("dynamic_position", INDEX)
        .result("result", VECTOR)
        .attr("static_position", I64_ARRAY)
        .same_type(&["dest", "result"])
        .format(
            "$valueToStore `,` $dest custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` \
             type($valueToStore) `into` type($dest)",
        )
        .verify(elements::verify_insert);
    FromElements = pure("from_elements", "A vector of the given elements, row by row.")
        .operands("elements", ANY)
        .result("dest", FIXED)
        .derived("elements", "dest", TypeDerivation::ElementType, elements::OPERANDS_MATCH)
        .format("$elements attr-dict `:` type($dest)")
        .verify(elements::verify_from_elements);
    ToElements = pure("to_elements", "Every element of a vector, row by row.")
        .operand("source", VECTOR)
        .results("elements", ANY)
        .directive("SourceType", elements::read_source_type, |printer, op| printer.types(op.operand_types()))
        .format("$source attr-dict `:` custom<SourceType>(type($source), type($elements))")
        .verify(elements::verify_to_elements);
    Shuffle = pure("shuffle", "Picks from two vectors laid end to end; -1 picks poison.")
        .operand("v1", FIXED)
        .operand("v2", FIXED)
        .result("vector", WITH_DIMENSIONS)
        .attr("mask", I64_ARRAY)
        .directive("ShuffleTypes", elements::read_shuffled_types, |printer, op| printer.types(op.operand_types()))
        .format("$v1 `,` $v2 $mask attr-dict `:` custom<ShuffleTypes>(type(operands), type($vector))")
        .verify(elements::verify_shuffle);
    ExtractStridedSlice = sliced(pure("extract_strided_slice", "A slice of a vector, of the same rank."), &["offsets", "sizes", "strides"])
        .operand("source", WITH_DIMENSIONS)
        .result("result", WITH_DIMENSIONS)
        .format(
            "$source (`offsets` `=` $offsets^ `,` `sizes` `=` $sizes `,` `strides` `=` $strides)? attr-dict `:` \
             type($source) `to` type($result)",
        )
        .verify(slices::verify_extract_slice);
    InsertStridedSlice = sliced(pure("insert_strided_slice", "A vector with a slice replaced."), &["offsets", "strides"])
        .operand("valueToStore", VECTOR)
        .operand("dest", WITH_DIMENSIONS)
        .result("result", WITH_DIMENSIONS)
        .same_type(&["dest", "result"])
        .format(
            "$valueToStore `,` $dest (`offsets` `=` $offsets^ `,` `strides` `=` $strides)? attr-dict `:` \
             type($valueToStore) `into` type($dest)",
        )
        .verify(slices::verify_insert_slice);
    Scan = pure("scan", "The partial reductions along one dimension, and the last of them.")
        .operand("source", WITH_DIMENSIONS)
        .operand("initial_value", VECTOR)
        .result("dest", WITH_DIMENSIONS)
        .result("accumulated_value", VECTOR)
        .attr("kind", COMBINING_KIND)
        .optional_attr("reduction_dim", I64_ATTR)
        .optional_attr("inclusive", BOOL)
        .clause_since("reduction_dim", 24)
        .clause_since("inclusive", 24)
        .same_type(&["source", "dest"])
        .same_type(&["initial_value", "accumulated_value"])
        .format(
            "$kind `,` $source `,` $initial_value (`reduction_dim` `=` $reduction_dim^ `,` `inclusive` `=` $inclusive)? \
             attr-dict `:` type($source) `,` type($initial_value)",
        )
        .verify(contractions::verify_scan);
    Fma = pure("fma", "`lhs * rhs + acc` in each lane.")
        .operand("lhs", FLOATS)
        .operand("rhs", FLOATS)
        .operand("acc", FLOATS)
        .result("result", FLOATS)
        .same_type(&["lhs", "rhs", "acc", "result"])
        .format("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)");
    Reduction = pure("reduction", "Combines all lanes, and the accumulator if there is one, into a scalar.")
        .operand("vector", VECTOR)
        .optional_operand("acc", ANY)
        .result("dest", ANY)
        .attr("kind", COMBINING_KIND)
        .optional_attr("fastmath", FASTMATH)
        .derived("acc", "dest", TypeDerivation::Identity, "dest and acc have the same type")
        .format(
            "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($vector) `into` \
             type($dest)",
        )
        .form(24..=24, "the kinds 'maximumnumf' and 'minimumnumf'", |op| op.keyword("kind").ends_with("mumnumf"))
        .verify(elements::verify_reduction);

    Broadcast = pure("broadcast", "Repeats a scalar or a vector to fill a larger vector.")
        .operand("source", ANY)
        .result("vector", VECTOR)
        .format("$source attr-dict `:` type($source) `to` type($vector)")
        .verify(shapes::verify_broadcast);
    ShapeCast = cast("shape_cast", "The same elements in another shape.").verify(shapes::verify_shape_cast);
    Bitcast = cast("bitcast", "The same bits as elements of another type.").verify(shapes::verify_bitcast);
    Step = pure("step", "The vector 0, 1, 2 and so on.")
        .result("result", INDICES)
        .form(23..=24, "a 'vector.step' of integers", |op| op.result().ty().element().is_int())
        .format("attr-dict `:` type($result)");
    CreateMask = pure("create_mask", "A mask that sets the lanes before the given bound in each dimension.")
        .operands("operands", INDEX)
        .result("result", MASK)
        .format("$operands attr-dict `:` type($result)")
        .verify(shapes::verify_create_mask);
    ConstantMask = pure("constant_mask", "A mask that sets the lanes before a constant bound in each dimension.")
        .result("result", MASK)
        .attr("mask_dim_sizes", I64_ARRAY)
        .format("$mask_dim_sizes attr-dict `:` type($result)")
        .verify(shapes::verify_constant_mask);
    Transpose = pure("transpose", "A vector with its dimensions permuted.")
        .operand("vector", VECTOR)
        .result("result", VECTOR)
        .attr("permutation", I64_ARRAY)
        .format("$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)")
        .verify(shapes::verify_transpose);
    Interleave = pure("interleave", "Alternates the lanes of two vectors along the last dimension.")
        .operand("lhs", VECTOR)
        .operand("rhs", VECTOR)
        .result("result", WITH_DIMENSIONS)
        .same_type(&["lhs", "rhs"])
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)")
        .verify(shapes::verify_interleave);
    Deinterleave = pure("deinterleave", "The even lanes and the odd lanes of the last dimension.")
        .operand("source", WITH_DIMENSIONS)
        .result("res1", WITH_DIMENSIONS)
        .result("res2", WITH_DIMENSIONS)
        .same_type(&["res1", "res2"])
        .format("$source attr-dict `:` type($source) `->` type($res1)")
        .verify(shapes::verify_deinterleave);
    TypeCast = pure("type_cast", "Views a memref as one whose elements are vectors.")
        .operand("memref", STATIC)
        .result("result", RANKED)
        .view_of("memref")
        .without_lowering()
        .format("$memref attr-dict `:` type($memref) `to` type($result)")
        .verify(memory::verify_type_cast);

    Contract = contractions::define_contract();
    Outerproduct = contractions::define_outer_product();
    MultiReduction = contractions::define_multi_reduction();
    Mask = op("mask", "Applies a mask to the one op in its region.")
        .operand("mask", LANE_MASK)
        .optional_operand("passthru", ANY)
        .results("results", ANY)
        .region("maskRegion", Blocks::One)
        .traits(&[Trait::NoRegionArguments])
        .ends_with("vector.yield")
        .directive("MaskTail", masking::read_tail, masking::print_tail)
        .format("$mask `` custom<MaskTail>($passthru, $maskRegion, attr-dict, type(operands), type(results))")
        .verify(masking::verify_mask);
    Yield = op("yield", "Ends the region of a `vector.mask`, giving its results.")
        .operands("operands", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .format("attr-dict ($operands^ `:` type($operands))?");
    Print = op("print", "Writes a scalar, a vector, a string or punctuation to standard output.")
        .optional_operand("source", ANY)
        .optional_attr("punctuation", PUNCTUATION)
        .optional_attr("stringLiteral", STRING)
        .format("($source^ `:` type($source))? oilist(`str` $stringLiteral | `punctuation` $punctuation) attr-dict")
        .verify(elements::verify_print);

    Vscale = pure("vscale", "The factor by which the target multiplies scalable dimensions.")
        .result("res", INDEX)
        .format("attr-dict");
    ScalableInsert = pure("scalable.insert", "A scalable vector with the lanes from a position replaced.")
        .operand("valueToStore", ONE_DIMENSIONAL)
        .operand("dest", SCALABLE)
        .result("result", SCALABLE)
        .attr("pos", I64_ATTR)
        .same_type(&["dest", "result"])
        .format("$valueToStore `,` $dest `[` $pos `]` attr-dict `:` type($valueToStore) `into` type($dest)")
        .verify(slices::verify_scalable_slice);
    ScalableExtract = pure("scalable.extract", "The lanes of a scalable vector from a position.")
        .operand("source", SCALABLE)
        .result("result", ONE_DIMENSIONAL)
        .attr("pos", I64_ATTR)
        .format("$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)")
        .verify(slices::verify_scalable_slice);

    Splat = elements::define_splat();
    Extractelement = elements::define_extract_element();
    Insertelement = elements::define_insert_element();
}

/// The static position, or entry of a shuffle's mask, that stands for poison.
pub const POISON_POSITION: i64 = -1;

/// The op that a reduction of this `kind` applies to each pair.
pub fn combiner(kind: &str, is_float: bool) -> Option<Arith> {
    Some(match kind.trim() {
        "add" if is_float => Arith::Addf,
        "mul" if is_float => Arith::Mulf,
        "add" => Arith::Addi,
        "mul" => Arith::Muli,
        "and" => Arith::Andi,
        "or" => Arith::Ori,
        "xor" => Arith::Xori,
        "minsi" => Arith::Minsi,
        "minui" => Arith::Minui,
        "maxsi" => Arith::Maxsi,
        "maxui" => Arith::Maxui,
        "minnumf" => Arith::Minnumf,
        "maxnumf" => Arith::Maxnumf,
        "minimumf" => Arith::Minimumf,
        "maximumf" => Arith::Maximumf,
        "minimumnumf" => Arith::Minimumnumf,
        "maximumnumf" => Arith::Maximumnumf,
        _ => return None,
    })
}

fn cast(name: &str, doc: &'static str) -> OpDefinition {
    pure(name, doc)
        .operand("source", VECTOR)
        .result("result", VECTOR)
        .format("$source attr-dict `:` type($source) `to` type($result)")
}

fn indexed(definition: OpDefinition) -> OpDefinition {
    definition
        .operand("base", RANKED)
        .operands("indices", INDEX)
        .optional_attr("alignment", ALIGNMENT)
        .clause_since("alignment", 24)
}

fn scattered(definition: OpDefinition) -> OpDefinition {
    let addressed = definition.operand("base", SHAPED).operands("offsets", INDEX).operand("indices", OFFSETS);
    addressed.optional_attr("alignment", ALIGNMENT).clause_since("alignment", 24)
}

fn masked(definition: OpDefinition, vector_name: &str) -> OpDefinition {
    definition.operand("mask", LANE_MASK).operand(vector_name, WITH_DIMENSIONS)
}

fn sliced(definition: OpDefinition, attr_names: &[&str]) -> OpDefinition {
    attr_names.iter().fold(definition, |it, name| it.optional_attr(name, ARRAY).clause_since(name, 24))
}

/// The attributes are optional only so that a transfer of opaque types needs none; the verifier asks for them.
fn transfer(definition: OpDefinition) -> OpDefinition {
    definition
        .operand("base", SHAPED)
        .operands("indices", INDEX)
        .optional_attr("permutation_map", AFFINE_MAP)
        .optional_attr("in_bounds", BOOLS)
}

/// The type of a value that its op's constraints have shown to be a vector, a memref or a tensor.
pub fn shape_of(value: Value<'_>) -> &Shaped {
    value.ty().as_shaped().expect("the declared constraints hold")
}

fn is_scalable(vector: &Shaped, dim: usize) -> bool {
    dim < 64 && vector.scalable >> dim & 1 == 1
}

fn verify_same_element(op: Op<'_>) -> VerifyResult {
    verify_result_element(op, 0, "source operand")
}

/// `role` is what the message calls the operand `index`.
fn verify_result_element(op: Op<'_>, index: usize, role: &str) -> VerifyResult {
    let same = op.operand(index).ty().element() == op.result().ty().element();
    ensure!(op, same, "failed to verify that {role} and result have same element type");
    Ok(())
}
