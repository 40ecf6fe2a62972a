//! The part of the `gpu` dialect that kernels are written in.

use mlir_lens_ir::definition::constraints::{ANY, ANY_ATTR, INDEX, INDEX_ATTR, SYMBOL_NAME, UNIT};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, Blocks, op};
use mlir_lens_ir::parse::{Argument, OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Op, OpDefinition, Trait, Type, Value, VerifyResult, dialect, ensure};

use crate::enums::GPU_DIMENSION;
use crate::function_like::{self, Clauses, function_type, function_with};

pub const DIMENSIONS: &[&str] = &["x", "y", "z"];
const DIMENSION: &AttrConstraint = &AttrConstraint::keywords(
    "a dimension, either 'x', 'y', or 'z'",
    AttrForm::dialect_enum(&GPU_DIMENSION, DIMENSIONS),
);
/// How many of the entry block's arguments after the function's own are workgroup buffers. The rest are private ones.
const WORKGROUP_COUNT: &str = "workgroup_attributions";
/// The keyword of each kind of buffers, and the attribute that has a dictionary for each of them.
const ATTRIBUTIONS: [(&str, &str); 2] = [("workgroup", "workgroup_attrib_attrs"), ("private", "private_attrib_attrs")];
const CLAUSES: Clauses = Clauses { read: read_clauses, print: print_clauses };

dialect! { Gpu, "gpu", Partial;
    Module = op("module", "Holds the functions that run on a GPU.")
        .attr("sym_name", SYMBOL_NAME)
        .optional_attr("offloadingHandler", ANY_ATTR)
        .optional_attr("targets", ANY_ATTR)
        .region("bodyRegion", Blocks::One)
        .traits(&[Trait::Symbol, Trait::SymbolTable, Trait::Isolated, Trait::AffineScope])
        .traits(&[Trait::NoTerminator, Trait::Graph, Trait::NoRegionArguments])
        .format("$sym_name (` ` `<` $offloadingHandler^ `>`)? ($targets^)? attr-dict-with-keyword $bodyRegion");
    Func = function_with(
            op("func", "Defines a function that runs on a GPU; a kernel is one that the host launches."),
            |parser, state| function_like::read_from_name(parser, state, &[], CLAUSES),
            |printer, op| function_like::print_from_name(printer, op, CLAUSES),
            &[WORKGROUP_COUNT, "gpu.kernel", "kernel", ATTRIBUTIONS[0].1, ATTRIBUTIONS[1].1],
        )
        // MLIR does not take its name as a property.
        .traits(&[Trait::AffineScope, Trait::NoProperties])
        .inside(&["gpu.module"])
        .verify_uses(|op, _| verify_kernel(op));
    Return = op("return", "Leaves a GPU function.")
        .operands("operands", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["gpu.func"])
        .format("attr-dict ($operands^ `:` type($operands))?")
        .verify_uses(|op, _| verify_return(op));
    Barrier = op("barrier", "Waits for the whole workgroup, whose earlier writes can then be read.")
        .optional_attr("address_spaces", ANY_ATTR)
        .hint_since("address_spaces", 23)
        .format("(`memfence` $address_spaces^)? attr-dict");

    ThreadId = along("thread_id", "This invocation's position in its workgroup.");
    BlockId = along("block_id", "This workgroup's position in the grid.");
    GlobalId = along("global_id", "This invocation's position in the grid.");
    BlockDim = along("block_dim", "How many invocations a workgroup has in one dimension.");
    GridDim = along("grid_dim", "How many workgroups the grid has in one dimension.");
    LaneId = bounded("lane_id", "This invocation's position in its subgroup.")
        .format("(`upper_bound` $upper_bound^)? attr-dict");
    SubgroupId = of_subgroups("subgroup_id", "This subgroup's position in its workgroup.");
    NumSubgroups = of_subgroups("num_subgroups", "How many subgroups a workgroup has.");
    SubgroupSize = of_subgroups("subgroup_size", "How many invocations a subgroup has.");

    SubgroupMmaLoadMatrix = matrix_access(op("subgroup_mma_load_matrix", "Reads a matrix with the whole subgroup."))
        .result("res", ANY)
        .format(format!("$memref `[` $indices `]` {MATRIX_CLAUSES} attr-dict `:` type($memref) `->` type($res)"));
    SubgroupMmaStoreMatrix = matrix_access(op("subgroup_mma_store_matrix", "Writes a matrix with the whole subgroup.").operand("src", ANY))
        .format(format!("$src `,` $memref `[` $indices `]` {MATRIX_CLAUSES} attr-dict `:` type($src) `,` type($memref)"));
    SubgroupMmaCompute = op("subgroup_mma_compute", "`A * B + C` on matrices that a subgroup holds.")
        .without_lowering()
        .operand("opA", ANY)
        .operand("opB", ANY)
        .operand("opC", ANY)
        .result("res", ANY)
        .optional_attr("a_transpose", UNIT)
        .optional_attr("b_transpose", UNIT)
        .clause_since("a_transpose", 24)
        .clause_since("b_transpose", 24)
        .same_type(&["opC", "res"])
        .traits(&[Trait::Pure])
        .format(
            "$opA `,` $opB `,` $opC (`a_transpose` $a_transpose^)? (`b_transpose` $b_transpose^)? attr-dict `:` \
             type($opA) `,` type($opB) `->` type($res)",
        );
}

const MATRIX_CLAUSES: &str = "(`leadDimension` $leadDimension^)? (`transpose` $transpose^)?";

fn matrix_access(definition: OpDefinition) -> OpDefinition {
    definition
        .without_lowering()
        .operand("memref", crate::memref::RANKED)
        .operands("indices", INDEX)
        .optional_attr("leadDimension", INDEX_ATTR)
        .optional_attr("transpose", UNIT)
        .clause_since("leadDimension", 24)
        .clause_since("transpose", 24)
}

fn bounded(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc).result("result", INDEX).optional_attr("upper_bound", INDEX_ATTR).traits(&[Trait::Pure])
}

fn along(name: &str, doc: &'static str) -> OpDefinition {
    bounded(name, doc).attr("dimension", DIMENSION).format("$dimension (`upper_bound` $upper_bound^)? attr-dict")
}

fn of_subgroups(name: &str, doc: &'static str) -> OpDefinition {
    bounded(name, doc).format("(`upper_bound` $upper_bound^)? attr-dict `:` type($result)")
}

/// The generic form has the property `kernel` since MLIR 23.
pub fn is_kernel(function: Op<'_>) -> bool {
    let has_properties =
        || function.body.text().get(function.name_span().end as usize..).is_some_and(|it| it.starts_with("() <{"));
    function.has("gpu.kernel") || (function.is(Gpu::Func) && function.has("kernel") && has_properties())
}

/// The workgroup buffers and the private buffers that a function's header declares.
pub fn attributions(function: Op<'_>) -> [Vec<Value<'_>>; 2] {
    let own = function_type(function.attrs()).map_or(usize::MAX, |ty| ty.inputs.len());
    let mut rest = function.region(0).arguments().skip(own);
    [rest.by_ref().take(function.int(WORKGROUP_COUNT).unwrap_or(0).max(0) as usize).collect(), rest.collect()]
}

fn read_clauses<'a>(
    parser: &mut Parser<'a>,
    state: &mut OperationState<'a>,
    arguments: &mut Vec<Argument<'a>>,
) -> VerifyResult {
    let own = arguments.len();
    for (keyword, dictionaries) in ATTRIBUTIONS {
        if parser.eat_keyword(keyword) {
            let (buffers, named) = function_like::read_arguments(parser, state)?;
            buffers.store(&mut state.attrs, dictionaries);
            arguments.extend(named);
        }
        if keyword == "workgroup" {
            state.attrs.set(WORKGROUP_COUNT, Attr::Int((arguments.len() - own) as i64, Type::I64));
        }
    }
    if parser.eat_keyword("kernel") {
        state.attrs.set("gpu.kernel", Attr::Unit);
    }
    Ok(())
}

fn print_clauses<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    for ((keyword, dictionaries), buffers) in
        ATTRIBUTIONS.into_iter().zip(attributions(op)).filter(|(_, it)| !it.is_empty())
    {
        printer.text(format_args!(" {keyword}("));
        printer.separated(buffers.into_iter().enumerate(), |printer, (at, buffer)| {
            printer.argument(buffer);
            if let Some(entries @ Attr::Dict(attrs)) = op.array(dictionaries).get(at)
                && !attrs.is_empty()
            {
                printer.text(format_args!(" {entries}"));
            }
        });
        printer.text(")");
    }
    printer.text(if is_kernel(op) { " kernel" } else { "" });
}

fn verify_kernel(op: Op<'_>) -> VerifyResult {
    let returns = function_type(op.attrs()).is_some_and(|ty| !ty.results.is_empty());
    ensure!(op, !(is_kernel(op) && returns), "expected void return type for kernel function");
    Ok(())
}

fn verify_return(op: Op<'_>) -> VerifyResult {
    let Some(ty) = op.parent().and_then(|function| function_type(function.attrs())) else { return Ok(()) };
    ensure!(op, op.operands().len() == ty.results.len(), "expected {} result operands", ty.results.len());
    for (position, (found, expected)) in op.operand_types().zip(&ty.results).enumerate() {
        ensure!(op, !found.differs(expected), "unexpected type `'{found}'' for operand #{position}");
    }
    Ok(())
}
