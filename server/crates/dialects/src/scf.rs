//! Structured control flow: loops and branches whose bodies are regions.

mod parallel_rules;
pub(crate) mod rules;
pub(crate) mod syntax;

use mlir_lens_ir::definition::BranchPoint::{Parent, Region};
use mlir_lens_ir::definition::constraints::{ANY, ARRAY, I1, I64_ARRAY, INDEX, UNIT};
use mlir_lens_ir::definition::{Blocks, RegionEdge, TypeConstraint, TypePredicate, op};
use mlir_lens_ir::{Trait, dialect, shared};

use crate::switch_cases;

const COUNTER: &TypeConstraint = &TypeConstraint::new("signless integer or index", TypePredicate::SIGNLESS_OR_INDEX);
const RANKED_TENSOR: &TypeConstraint = &TypeConstraint::new(
    "ranked tensor of any type values",
    TypePredicate::AllOf(shared!([TypePredicate::Tensor, TypePredicate::RANKED])),
);

/// The lower bounds, upper bounds and steps of `scf.forall`, each as the arguments of `Op::mixed`.
pub const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("dynamicLowerBound", "staticLowerBound"),
    ("dynamicUpperBound", "staticUpperBound"),
    ("dynamicStep", "staticStep"),
];

/// A loop with one induction variable, which may run zero times.
pub(crate) const COUNTED_LOOP: &[RegionEdge] = &[
    RegionEdge { source: Parent, target: Region(0), implicit_count: 1 },
    RegionEdge::new(Parent, Parent),
    RegionEdge::new(Region(0), Parent),
    RegionEdge { source: Region(0), target: Region(0), implicit_count: 1 },
];
const WHILE_LOOP: &[RegionEdge] = &[
    RegionEdge::new(Parent, Region(0)),
    RegionEdge::new(Region(0), Region(1)),
    RegionEdge::new(Region(0), Parent),
    RegionEdge::new(Region(1), Region(0)),
];

dialect! { Scf, "scf", Complete;
    For = op("for", "Counts from a lower bound to below an upper one, carrying values from each round to the next.")
        .region_edges(COUNTED_LOOP)
        .operand("lowerBound", COUNTER)
        .operand("upperBound", COUNTER)
        .operand("step", COUNTER)
        .operands("initArgs", ANY)
        .results("results", ANY)
        .optional_attr("unsignedCmp", UNIT)
        .same_type(&["lowerBound", "upperBound", "step"])
        .region("region", Blocks::One)
        .ends_with("scf.yield")
        .traits(&[Trait::AllocationScope])
        .custom(syntax::read_for, syntax::print_for, &["unsignedCmp"])
        .verify_uses(|op, _| rules::verify_for(op));
    If = op("if", "Runs the first region if the condition holds, else the second.")
        .operand("condition", I1)
        .results("results", ANY)
        .region("thenRegion", Blocks::One)
        .region("elseRegion", Blocks::AtMostOne)
        .yields_results()
        .ends_with("scf.yield")
        .traits(&[Trait::NoRegionArguments])
        .directive("ArrowTypes", syntax::read_results, syntax::print_results)
        .format("$condition custom<ArrowTypes>(type($results)) $thenRegion (`else` $elseRegion^)? attr-dict")
        .verify_uses(|op, _| rules::verify_if(op));
    Yield = op("yield", "Ends a region and hands its values to the op around it.")
        .operands("results", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"])
        .format("attr-dict ($results^ `:` type($results))?");
    While = op("while", "Runs the first region, and while its condition holds, the second and then the first again.")
        .region_edges(WHILE_LOOP)
        .operands("inits", ANY)
        .results("results", ANY)
        .region("before", Blocks::One)
        .region("after", Blocks::One)
        .custom(syntax::read_while, syntax::print_while, &[])
        .verify_uses(|op, _| rules::verify_while(op));
    Condition = op("condition", "Passes values to the loop's second region if the condition holds, else out of the loop.")
        .operand("condition", I1)
        .operands("args", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["scf.while"])
        .format("`(` $condition `)` attr-dict ($args^ `:` type($args))?");
    IndexSwitch = op("index_switch", "Runs the region of the case that equals the index, else the default.")
        .operand("arg", INDEX)
        .results("results", ANY)
        .attr("cases", I64_ARRAY)
        .region("defaultRegion", Blocks::One)
        .regions("caseRegions", Blocks::One)
        .yields_results()
        .ends_with("scf.yield")
        .directive("Cases", switch_cases::read, switch_cases::print)
        .format("$arg attr-dict (`->` type($results)^)? `` custom<Cases>($cases, regions)")
        .verify(switch_cases::verify)
        .verify_uses(|op, _| rules::verify_index_switch(op));
    ExecuteRegion = op("execute_region", "Runs its region once. The region may have several blocks.")
        .results("results", ANY)
        .optional_attr("no_inline", UNIT)
        .region("region", Blocks::Any)
        .yields_results()
        .directive("ArrowTypes", syntax::read_results, syntax::print_results)
        .format("custom<ArrowTypes>(type($results)) (`no_inline` $no_inline^)? $region attr-dict")
        .without_strict_properties()
        .verify_uses(|op, _| rules::verify_execute_region(op));
    Parallel = op("parallel", "A nest of loops whose rounds may run in any order, with reductions.")
        .operands("lowerBound", INDEX)
        .operands("upperBound", INDEX)
        .operands("step", INDEX)
        .operands("initVals", ANY)
        .results("results", ANY)
        .region("region", Blocks::One)
        .ends_with("scf.reduce")
        .traits(&[Trait::AllocationScope])
        .optional_attr("unsignedCmp", UNIT)
        .attr_since("unsignedCmp", 24)
        .custom(syntax::read_parallel, syntax::print_parallel, &["unsignedCmp"])
        .verify_uses(|op, _| parallel_rules::verify_parallel(op));
    Reduce = op("reduce", "Ends a round of a parallel loop; each region folds one value into a result.")
        .operands("operands", ANY)
        .regions("reductions", Blocks::One)
        .traits(&[Trait::Terminator])
        .inside(&["scf.parallel"])
        .directive("Reductions", syntax::read_reductions, syntax::print_reductions)
        .format("custom<Reductions>($operands, type($operands), $reductions) attr-dict")
        .verify_uses(|op, _| parallel_rules::verify_reduce(op));
    ReduceReturn = op("reduce.return", "Gives the combination of a reduction's two arguments.")
        .operand("result", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["scf.reduce"])
        .format("$result attr-dict `:` type($result)")
        .verify_uses(|op, _| parallel_rules::verify_reduce_return(op));
    Forall = op("forall", "Runs its body once for each thread of a grid; the threads may fill parts of shared tensors.")
        .destinations("outputs")
        .operands("dynamicLowerBound", INDEX)
        .operands("dynamicUpperBound", INDEX)
        .operands("dynamicStep", INDEX)
        .operands("outputs", RANKED_TENSOR)
        .results("results", ANY)
        .attr("staticLowerBound", I64_ARRAY)
        .attr("staticUpperBound", I64_ARRAY)
        .attr("staticStep", I64_ARRAY)
        .optional_attr("mapping", ARRAY)
        .region("region", Blocks::One)
        .ends_with("scf.forall.in_parallel")
        .traits(&[Trait::AllocationScope])
        .custom(syntax::read_forall, syntax::print_forall, &FORALL_BOUNDS.map(|(_, numbers)| numbers))
        .verify_uses(|op, _| parallel_rules::verify_forall(op));
    ForallInParallel = op("forall.in_parallel", "Ends a thread's work with its writes to the shared tensors.")
        .region("region", Blocks::One)
        .traits(&[Trait::Terminator, Trait::Pure, Trait::NoTerminator, Trait::Graph])
        .inside(&["scf.forall"])
        .format("$region attr-dict")
        .verify(parallel_rules::verify_in_parallel);
}
