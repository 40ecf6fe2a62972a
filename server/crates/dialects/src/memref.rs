//! The `memref` dialect: allocating, reading, writing and viewing buffers.

mod access;
mod allocation;
mod constraints;
mod dma;
mod globals;
mod layout;
mod reshapes;
mod slices;
mod views;

use crate::pure;
pub use access::{ATOMIC_KIND, ATOMIC_KINDS, atomic_combiner};
use mlir_lens_ir::definition::MemoryEffect::{Allocate, Free, Read, Write};
use mlir_lens_ir::definition::constraints::{
    AFFINE_MAP, ANY, ANY_ATTR, BOOL, I64_ARRAY, INDEX, STRING, SYMBOL_NAME, SYMBOL_REF, UNIT,
};
use mlir_lens_ir::definition::{Blocks, TypeConstraint, TypeDerivation, op};
use mlir_lens_ir::{OpDefinition, Shaped, Trait, Value, dialect};
pub use reshapes::{reassociation, verify_output_shape_values, verify_shape_operand};
pub use slices::{
    dropped_dims, infer_subview_type, unit_dims_dropped, verify_slice_bounds, verify_slice_lists, with_slice_lists,
};

pub(crate) use self::access::{print_prefetch_hints, read_prefetch_hints};
pub(crate) use self::constraints::LOCALITY;
use self::constraints::*;
pub use self::constraints::{ALIGNMENT, ANY_MEMREF, INDEX_LISTS, RANKED, STATIC};
pub(crate) use self::dma::{add_transfer_operands, read_strides};
use crate::scf::syntax::{print_results, read_results};

dialect! { MemRef, "memref", Complete;
    Alloc = allocation("alloc", "Allocates a buffer on the heap.");
    Alloca = allocation("alloca", "Allocates a buffer on the stack, until the function or scope around it ends.")
        .verify(allocation::verify_scope);
    Realloc = op("realloc", "Resizes a heap buffer of one dimension, keeping its contents.")
        .effects(&[Allocate, Free, Read, Write])
        .operand("source", ONE_DIMENSIONAL)
        .optional_operand("dynamicResultSize", INDEX)
        .result("result", ONE_DIMENSIONAL)
        .optional_attr("alignment", ALIGNMENT)
        .format("$source (`(` $dynamicResultSize^ `)`)? (`alignment` `=` $alignment^)? attr-dict `:` type($source) `to` type($result)")
        .clause_since("alignment", 24)
        .verify(allocation::verify_realloc);
    Dealloc = op("dealloc", "Frees a buffer that `memref.alloc` made.")
        .effects(&[Free])
        .operand("memref", ANY_MEMREF)
        .format("$memref attr-dict `:` type($memref)");
    AllocaScope = op("alloca_scope", "Runs its region, then releases what that allocated on the stack.")
        .results("results", ANY)
        .region("bodyRegion", Blocks::One)
        .yields_results()
        .traits(&[Trait::AllocationScope, Trait::NoRegionArguments])
        .ends_with("memref.alloca_scope.return")
        .directive("ArrowTypes", read_results, print_results)
        .format("custom<ArrowTypes>(type($results)) $bodyRegion attr-dict")
        .verify(allocation::verify_scope_results);
    AllocaScopeReturn = op("alloca_scope.return", "Ends a `memref.alloca_scope`, giving its results.")
        .operands("results", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["memref.alloca_scope"])
        .format("attr-dict ($results^ `:` type($results))?");
    Global = op("global", "Declares or defines a buffer that lives as long as the program.")
        .attr("sym_name", SYMBOL_NAME)
        .optional_attr("sym_visibility", STRING)
        .attr("type", MEMREF_TYPE)
        .optional_attr("initial_value", ANY_ATTR)
        .optional_attr("constant", UNIT)
        .optional_attr("alignment", ALIGNMENT)
        .traits(&[Trait::Symbol])
        .directive("TypeAndValue", globals::read_type_and_value, globals::print_type_and_value)
        .format(
            "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<TypeAndValue>($type, $initial_value) \
             (`alignment` `=` $alignment^)? attr-dict",
        )
        .clause_since("alignment", 24)
        .verify(globals::verify_global);
    GetGlobal = pure("get_global", "The buffer of a `memref.global`.")
        .attr("name", SYMBOL_REF)
        .result("result", STATIC)
        .format("$name `:` type($result) attr-dict")
        .verify_uses(globals::verify_get_global);

    Load = indexed(op("load", "Reads the element at the given indices."), RANKED)
        .effects(&[Read])
        .result("result", ANY)
        .optional_attr("nontemporal", BOOL)
        .optional_attr("alignment", ALIGNMENT)
        .derived("result", "memref", TypeDerivation::ElementType, "result type matches element type of 'memref'")
        .optional_attr("invariant", BOOL)
        .hint_since("invariant", 24)
        .clause_since("nontemporal", 24)
        .format(
            "$memref `[` $indices `]` oilist(`alignment` `(` $alignment `)` | `nontemporal` `(` $nontemporal `)` \
             | `invariant` `(` $invariant `)`) attr-dict `:` type($memref)",
        )
        .clause_since("alignment", 24)
        .verify_uses(access::verify_load);
    Store = indexed(op("store", "Writes the element at the given indices.").operand("value", ANY), RANKED)
        .stores("value")
        .optional_attr("nontemporal", BOOL)
        .optional_attr("alignment", ALIGNMENT)
        .derived("value", "memref", TypeDerivation::ElementType, "type of 'value' matches element type of 'memref'")
        .clause_since("nontemporal", 24)
        .format(
            "$value `,` $memref `[` $indices `]` \
             oilist(`alignment` `(` $alignment `)` | `nontemporal` `(` $nontemporal `)`) attr-dict `:` type($memref)",
        )
        .clause_since("alignment", 24)
        .verify_uses(access::verify_store);
    Copy = op("copy", "Copies every element to a buffer of the same shape; the layouts may differ.")
        .effects(&[Read, Write])
        .operand("source", ANY_MEMREF)
        .operand("target", ANY_MEMREF)
        .format("$source `,` $target attr-dict `:` type($source) `to` type($target)")
        .verify(access::verify_copy);
    Prefetch = indexed(op("prefetch", "Hints that an element will soon be read or written."), RANKED)
        .attr("isWrite", BOOL)
        .attr("localityHint", LOCALITY)
        .attr("isDataCache", BOOL)
        .directive("PrefetchHints", access::read_prefetch_hints, access::print_prefetch_hints)
        .format(
            "$memref `[` $indices `]` `,` custom<PrefetchHints>($isWrite, $localityHint, $isDataCache) attr-dict \
             `:` type($memref)",
        )
        .verify(access::verify_prefetch);
    AtomicRmw = indexed(
            op("atomic_rmw", "Combines an element with a value in one indivisible step, giving the old element.")
                .operand("value", ATOMIC_SCALAR),
            ATOMIC_MEMREF,
        )
        .result("result", ATOMIC_SCALAR)
        .attr("kind", ATOMIC_KIND)
        .same_type(&["value", "result"])
        .derived("value", "memref", TypeDerivation::ElementType, "value type matches element type of memref")
        .format(
            "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` \
             type($result)",
        )
        .verify(access::verify_atomic);
    GenericAtomicRmw = indexed(
            op("generic_atomic_rmw", "Replaces an element by what the region makes of it, in one indivisible step."),
            ATOMIC_MEMREF,
        )
        .result("result", ATOMIC_SCALAR)
        .region("atomic_body", Blocks::AtMostOne)
        .yields_results()
        .derived("result", "memref", TypeDerivation::ElementType, "result type matches element type of memref")
        .format("$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict")
        .verify(access::verify_generic_atomic);
    AtomicYield = op("atomic_yield", "Ends a `memref.generic_atomic_rmw`, giving the element to store.")
        .operand("result", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["memref.generic_atomic_rmw"])
        .format("$result attr-dict `:` type($result)")
        .verify(access::verify_atomic_yield);
    DmaStart = op("dma_start", "Starts a transfer between buffers, which signals a tag when it is done.")
        .operands("operands", ANY)
        .custom(dma::read_start, dma::print_start, &[])
        .verify(dma::verify_start);
    DmaWait = op("dma_wait", "Waits until the transfer with this tag is done.")
        .operand("tagMemRef", RANKED)
        .operands("tagIndices", INDEX)
        .operand("numElements", INDEX)
        .format("$tagMemRef `[` $tagIndices `]` `,` $numElements attr-dict `:` type($tagMemRef)")
        .verify(dma::verify_wait);

    Dim = pure("dim", "The size of one dimension.")
        .operand("source", WITH_DIMENSIONS)
        .operand("index", INDEX)
        .result("result", INDEX)
        .format("attr-dict $source `,` $index `:` type($source)");
    Rank = pure("rank", "The number of dimensions.")
        .operand("memref", ANY_MEMREF)
        .result("result", INDEX)
        .format("$memref attr-dict `:` type($memref)");
    ExtractAlignedPointerAsIndex = pure("extract_aligned_pointer_as_index", "The buffer's address, without the offset.")
        .operand("source", ANY_MEMREF)
        .result("aligned_pointer", INDEX)
        .format("$source `:` type($source) `->` type($aligned_pointer) attr-dict");
    ExtractStridedMetadata = pure("extract_strided_metadata", "Takes a memref apart: buffer, offset, sizes and strides.")
        .view_of("source")
        .operand("source", STRIDED)
        .result("base_buffer", BASE_BUFFER)
        .result("offset", INDEX)
        .results("sizes", INDEX)
        .results("strides", INDEX)
        .format("$source `:` type($source) `->` type(results) attr-dict")
        .verify(views::verify_metadata);
    AssumeAlignment = pure("assume_alignment", "The same memref, with the promise that its buffer is aligned.")
        .view_of("memref")
        .operand("memref", RANKED)
        .result("result", RANKED)
        .attr("alignment", ASSUMED_ALIGNMENT)
        .all_same_type()
        .format("$memref `,` $alignment attr-dict `:` type($memref)")
        .legacy_shape(|_, result_count| result_count == 0)
        .verify(views::verify_assumed_alignment);
    DistinctObjects = pure("distinct_objects", "The same memrefs, with the promise that they never overlap.")
        .operands("operands", RANKED)
        .results("results", RANKED)
        .directive("DistinctTypes", views::read_distinct_types, |printer, op| printer.types(op.operand_types()))
        .format("$operands attr-dict `:` custom<DistinctTypes>(type(operands), type(results))")
        .verify(views::verify_distinct);

    Cast = cast("cast", "The same memref, with more or less of its shape and layout stated in the type.")
        .verify(views::verify_cast);
    MemorySpaceCast = cast("memory_space_cast", "The same buffer, addressed in another memory space.")
        .verify(views::verify_space_cast);
    Subview = slice("subview", "A part of a memref, by offsets, sizes and strides; sizes of 1 may be dropped.", RANKED, RANKED)
        .view_of("source")
        .format(
            "$source `` custom<DynamicIndexList>($offsets, $static_offsets) \
             custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides) \
             attr-dict `:` type($source) `to` type($result)",
        )
        .verify(slices::verify_subview);
    ReinterpretCast = slice("reinterpret_cast", "The same buffer with a new offset, sizes and strides.", ANY_MEMREF, STRIDED)
        .view_of("source")
        .format(
            "$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets) `,` `sizes` `` `:` \
             custom<DynamicIndexList>($sizes, $static_sizes) `,` `strides` `` `:` \
             custom<DynamicIndexList>($strides, $static_strides) attr-dict `:` type($source) `to` type($result)",
        )
        .verify(slices::verify_reinterpret_cast);
    ExpandShape = pure("expand_shape", "A view that splits each dimension into a group of dimensions.")
        .view_of("src")
        .operand("src", STRIDED)
        .operands("output_shape", INDEX)
        .result("result", STRIDED)
        .attr("reassociation", INDEX_LISTS)
        .attr("static_output_shape", I64_ARRAY)
        .format(
            "$src $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape) \
             attr-dict `:` type($src) `into` type($result)",
        )
        .verify(reshapes::verify_expand);
    CollapseShape = pure("collapse_shape", "A view that merges each group of adjacent dimensions into one.")
        .view_of("src")
        .operand("src", STRIDED)
        .result("result", STRIDED)
        .attr("reassociation", INDEX_LISTS)
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .verify(reshapes::verify_collapse);
    Reshape = pure("reshape", "A view of a contiguous buffer, with the sizes that another memref lists.")
        .view_of("source")
        .operand("source", ANY_MEMREF)
        .operand("shape", SHAPE)
        .result("result", ANY_MEMREF)
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .verify(reshapes::verify_reshape);
    Transpose = pure("transpose", "A view with the dimensions in another order.")
        .view_of("in")
        .operand("in", STRIDED)
        .result("result", STRIDED)
        .attr("permutation", AFFINE_MAP)
        .directive("Permutation", views::read_permutation, views::print_permutation)
        .format("$in custom<Permutation>($permutation) attr-dict `:` type($in) `to` type($result)")
        .verify(views::verify_transpose);
    View = pure("view", "A view of a buffer of bytes, from an offset on, with another element type and shape.")
        .view_of("source")
        .operand("source", BYTES)
        .operand("byte_shift", INDEX)
        .operands("sizes", INDEX)
        .result("result", RANKED)
        .format("$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")
        .verify(views::verify_view);
}

fn allocation(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc)
        .effects(&[Allocate])
        .operands("dynamicSizes", INDEX)
        .operands("symbolOperands", INDEX)
        .result("memref", RANKED)
        .optional_attr("alignment", ALIGNMENT)
        .format("`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? (`alignment` `=` $alignment^)? attr-dict `:` type($memref)")
        .clause_since("alignment", 24)
        .verify(allocation::verify_operands)
}

fn indexed(definition: OpDefinition, memref: &'static TypeConstraint) -> OpDefinition {
    definition.operand("memref", memref).operands("indices", INDEX)
}

fn cast(name: &str, doc: &'static str) -> OpDefinition {
    pure(name, doc)
        .view_of("source")
        .operand("source", ANY_MEMREF)
        .result("dest", ANY_MEMREF)
        .format("$source attr-dict `:` type($source) `to` type($dest)")
}

fn slice(
    name: &str,
    doc: &'static str,
    source: &'static TypeConstraint,
    result: &'static TypeConstraint,
) -> OpDefinition {
    with_slice_lists(pure(name, doc).operand("source", source)).result("result", result)
}

/// The type of a value that its op's constraints have shown to be a memref.
fn shape_of(memref: Value<'_>) -> &Shaped {
    memref.ty().as_memref().expect("a verifier runs only when the declared constraints hold")
}
