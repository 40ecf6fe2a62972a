//! The `affine` dialect: loops, branches and accesses whose indices are affine expressions.

mod access;
mod control;
mod inputs;
mod maps;
mod rules;

use crate::elementwise::RANKED_VECTOR as VECTOR;
use crate::scf::COUNTED_LOOP;
use mlir_lens_ir::definition::constraints::{AFFINE_MAP, ANY, BOOL, I64_ARRAY, INDEX, INDEX_ATTR};
use mlir_lens_ir::definition::{
    AttrConstraint, AttrPredicate, Blocks, MemoryEffect, TypeDerivation, TypePredicate, op,
};
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Op, OpDefinition, Trait, Type, VerifyResult, dialect, shared};

use crate::memref::{ATOMIC_KINDS, LOCALITY, RANKED, print_prefetch_hints, read_prefetch_hints};
use crate::scf::syntax::{print_results, read_results};

/// A unit property, which the generic form spells `false` when it is absent.
const FLAG: &AttrConstraint =
    &AttrConstraint::new("unit property", AttrPredicate::AnyOf(shared!([AttrPredicate::Unit, AttrPredicate::Bool])));
const SET: &AttrConstraint = &AttrConstraint::new("IntegerSet attribute", AttrPredicate::IntegerSet);
const GROUP_SIZES: &AttrConstraint = &AttrConstraint::new(
    "32-bit signless integer elements attribute",
    AttrPredicate::AllOf(shared!([
        AttrPredicate::DenseElements,
        AttrPredicate::Typed(TypePredicate::ShapedOf(shared!(TypePredicate::Is(Type::I32))))
    ])),
);
const STEPS: &AttrConstraint =
    &AttrConstraint::new("64-bit integer array attribute", AttrPredicate::IntegerArray(Type::I64));
const REDUCTIONS: &AttrConstraint = &AttrConstraint::new(
    "Reduction ops",
    AttrPredicate::ArrayOf(shared!(AttrPredicate::Integer(Type::I64, 0..=ATOMIC_KINDS.len() as i64 - 1))),
);

dialect! { Affine, "affine", Complete;
    Apply = computed("apply", "The value of an affine expression.", "mapOperands").verify(rules::verify_apply);
    Min = computed("min", "The least of several affine expressions.", "operands").verify(rules::verify_extreme);
    Max = computed("max", "The greatest of several affine expressions.", "operands").verify(rules::verify_extreme);
    DelinearizeIndex = op("delinearize_index", "Splits an index into its digits in a mixed base.")
        .operand("linear_index", INDEX)
        .operands("dynamic_basis", INDEX)
        .results("multi_index", INDEX)
        .attr("static_basis", I64_ARRAY)
        .traits(&[Trait::Pure])
        .format(
            "$linear_index `into` custom<DynamicIndexList>($dynamic_basis, $static_basis, \"Paren\") attr-dict `:` \
             type($multi_index)",
        )
        .legacy_shape(|attrs, _| !attrs.has("static_basis"))
        .verify(rules::verify_delinearize);
    LinearizeIndex = op("linearize_index", "Joins digits in a mixed base into one index.")
        .operands("multi_index", INDEX)
        .operands("dynamic_basis", INDEX)
        .result("linear_index", INDEX)
        .attr("static_basis", I64_ARRAY)
        .optional_attr("disjoint", FLAG)
        .directive("Disjoint", read_disjoint, print_disjoint)
        .traits(&[Trait::Pure])
        .format(
            "custom<Disjoint>($disjoint) `[` $multi_index `]` `by` \
             custom<DynamicIndexList>($dynamic_basis, $static_basis, \"Paren\") attr-dict `:` type($linear_index)",
        )
        .verify(rules::verify_linearize);

    For = op("for", "Counts between affine bounds by a fixed step, carrying values from each round to the next.")
        .region_edges(COUNTED_LOOP)
        .operands("lowerBoundOperands", INDEX)
        .operands("upperBoundOperands", INDEX)
        .operands("inits", ANY)
        .results("results", ANY)
        .attr("lowerBoundMap", AFFINE_MAP)
        .attr("upperBoundMap", AFFINE_MAP)
        .attr("step", INDEX_ATTR)
        .region("region", Blocks::One)
        .ends_with("affine.yield")
        .traits(&[Trait::AllocationScope])
        .custom(control::read_for, control::print_for, &["lowerBoundMap", "upperBoundMap", "step"])
        .verify_uses(|op, _| rules::verify_for(op));
    If = op("if", "Runs the first region if the operands lie in an integer set, else the second.")
        .operands("operands", ANY)
        .results("results", ANY)
        .attr("condition", SET)
        .region("thenRegion", Blocks::One)
        .region("elseRegion", Blocks::AtMostOne)
        .yields_results()
        .ends_with("affine.yield")
        .traits(&[Trait::NoRegionArguments])
        .directive("Condition", control::read_condition, control::print_condition)
        .directive("ArrowTypes", read_results, print_results)
        .format(
            "custom<Condition>($condition, $operands) custom<ArrowTypes>(type($results)) $thenRegion \
             (`else` $elseRegion^)? attr-dict",
        )
        .verify_uses(|op, _| rules::verify_if(op));
    Parallel = op("parallel", "A nest of loops with affine bounds whose rounds may run in any order, with reductions.")
        .operands("mapOperands", INDEX)
        .results("results", ANY)
        .attr("reductions", REDUCTIONS)
        .attr("lowerBoundsMap", AFFINE_MAP)
        .attr("lowerBoundsGroups", GROUP_SIZES)
        .attr("upperBoundsMap", AFFINE_MAP)
        .attr("upperBoundsGroups", GROUP_SIZES)
        .attr("steps", STEPS)
        .region("region", Blocks::One)
        .ends_with("affine.yield")
        .traits(&[Trait::AllocationScope])
        .custom(
            control::read_parallel,
            control::print_parallel,
            &["reductions", "lowerBoundsMap", "lowerBoundsGroups", "upperBoundsMap", "upperBoundsGroups", "steps"],
        )
        .verify(rules::verify_parallel);
    Yield = op("yield", "Ends a region and hands its values to the op around it.")
        .operands("operands", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .format("attr-dict ($operands^ `:` type($operands))?")
        .verify_uses(|op, _| rules::verify_yield(op));

    Load = indexed(op("load", "Reads the element at affine indices."))
        .effects(&[MemoryEffect::Read])
        .result("result", ANY)
        .derived("result", "memref", TypeDerivation::ElementType, "result type must match element type of memref")
        .format("$memref custom<Subscripts>($map, $indices) attr-dict `:` type($memref)")
        .verify_uses(|op, _| access::verify_indices(op, 0));
    Store = indexed(op("store", "Writes the element at affine indices.").operand("value", ANY))
        .stores("value")
        .derived("value", "memref", TypeDerivation::ElementType, "value to store must have the same type as memref element type")
        .format("$value `,` $memref custom<Subscripts>($map, $indices) attr-dict `:` type($memref)")
        .verify_uses(|op, _| access::verify_indices(op, 1));
    VectorLoad = indexed(op("vector_load", "Reads a vector of the elements that start at affine indices."))
        .result("result", VECTOR)
        .format("$memref custom<Subscripts>($map, $indices) attr-dict `:` type($memref) `,` type($result)")
        .verify(|op| access::verify_vector(op, 0, op.result()));
    VectorStore = indexed(
            op("vector_store", "Writes a vector to the elements that start at affine indices.").operand("value", VECTOR),
        )
        .format("$value `,` $memref custom<Subscripts>($map, $indices) attr-dict `:` type($memref) `,` type($value)")
        .verify(|op| access::verify_vector(op, 1, op.operand(0)));
    Prefetch = indexed(op("prefetch", "Hints that the element at affine indices will soon be read or written."))
        .attr("isWrite", BOOL)
        .attr("localityHint", LOCALITY)
        .attr("isDataCache", BOOL)
        .directive("PrefetchHints", read_prefetch_hints, print_prefetch_hints)
        .format(
            "$memref custom<Subscripts>($map, $indices) `,` \
             custom<PrefetchHints>($isWrite, $localityHint, $isDataCache) attr-dict `:` type($memref)",
        )
        .verify(access::verify_prefetch);
    DmaStart = transfer("dma_start", "Starts a transfer between buffers, which signals a tag when it is done.", access::START_MAPS);
    DmaWait = transfer("dma_wait", "Waits until the transfer with this tag is done.", &["tag_map"]);
}

/// How many results of the bounds' map belong to each loop of an `affine.parallel`. `name` is the attribute.
pub fn group_sizes(op: Op<'_>, name: &str) -> Vec<usize> {
    let Some(Attr::Dense(sizes)) = op.get(name) else { return vec![] };
    // A splat may claim any length, and one too many is enough to be found wrong.
    let sizes = sizes.elements().take(op.region(0).arguments().len() + 1);
    sizes.map(|size| size.as_int().unwrap_or(0).max(0) as usize).collect()
}

fn read_disjoint<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    state.attrs.set("disjoint", if parser.eat_keyword("disjoint") { Attr::Unit } else { Attr::Bool(false) });
    Ok(())
}

fn print_disjoint<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    if matches!(op.get("disjoint"), Some(Attr::Unit | Attr::Bool(true))) {
        printer.text("disjoint ");
    }
}

fn computed(name: &str, doc: &'static str, operands: &'static str) -> OpDefinition {
    op(name, doc)
        .operands(operands, INDEX)
        .result("result", INDEX)
        .attr("map", AFFINE_MAP)
        .traits(&[Trait::Pure])
        .directive("AppliedMap", maps::read_applied, maps::print_applied)
        .format("custom<AppliedMap>($map, operands) attr-dict")
}

fn indexed(definition: OpDefinition) -> OpDefinition {
    let definition = definition.operand("memref", RANKED).operands("indices", INDEX).attr("map", AFFINE_MAP);
    definition.directive("Subscripts", access::read_indices, access::print_indices)
}

/// The operands are one list: each memref with the inputs of its map, then the counts.
fn transfer(name: &str, doc: &'static str, maps: &[&'static str]) -> OpDefinition {
    let definition =
        maps.iter().fold(op(name, doc).operands("operands", ANY), |definition, map| definition.attr(map, AFFINE_MAP));
    definition
        .traits(&[Trait::NoProperties])
        .custom(access::read_transfer, access::print_transfer, maps)
        .verify(access::verify_transfer)
}
