//! The rules of the parallel loops and their terminators.

use mlir_lens_ir::definition::Answer;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Trait, Type, VerifyResult, ensure};

use super::rules::{first_difference, terminator};
use super::{FORALL_BOUNDS, Scf};

pub fn verify_parallel(op: Op<'_>) -> VerifyResult {
    let (steps, counters) = (op.group("step"), op.region(0).arguments());
    let rank = steps.len();
    ensure!(op, rank > 0, "needs at least one tuple element for lowerBound, upperBound and step");
    let mut constant_steps = steps.filter_map(|step| step.constant()?.as_int());
    ensure!(op, constant_steps.all(|step| step > 0), "constant step operand must be positive");
    let count = counters.len();
    ensure!(
        op,
        count == rank,
        "expects the same number of induction variables: {count} as bound and step values: {rank}"
    );
    let are_indices = !counters.clone().any(|counter| counter.ty().differs(&Type::Index));
    ensure!(op, are_indices, "expects arguments for the induction variable to be of index type");
    let Some(reduce) = terminator(op, 0, Scf::Reduce, "expects body to terminate with 'scf.reduce'")? else {
        return Ok(());
    };
    let (results, reductions, initial) = (op.results().len(), reduce.regions().len(), op.group("initVals").len());
    ensure!(
        op,
        results == reductions,
        "expects number of results: {results} to be the same as number of reductions: {reductions}"
    );
    ensure!(
        op,
        results == initial,
        "expects number of results: {results} to be the same as number of initial values: {initial}"
    );
    Ok(())
}

pub fn verify_reduce(op: Op<'_>) -> VerifyResult {
    let parent = op.parent().filter(|parent| parent.is(Scf::Parallel));
    if let Some((at, (found, result))) = parent.and_then(|parent| first_difference(op.operands(), parent.results())) {
        return Err(op.op_error(format_args!(
            "expects type of {at}-th reduction operand: '{found}' to be the same as the {at}-th result type: '{result}'"
        )));
    }
    let (regions, operands) = (op.regions().len(), op.operands().len());
    // Otherwise the loop is the one to report that it has a different number of results.
    if parent.is_none_or(|parent| parent.results().len() == regions) {
        ensure!(
            op,
            regions == operands,
            "expects number of reduction regions: {regions} to be the same as number of reduction operands: {operands}"
        );
    }
    for (at, (ty, region)) in op.operand_types().zip(op.regions()).enumerate() {
        let Some(last) = region.terminator() else {
            return Err(op.op_error(format_args!("{at}-th reduction has an empty body")));
        };
        let takes_two = region.arguments().len() == 2 && !region.arguments().any(|argument| argument.ty().differs(ty));
        ensure!(op, takes_two, "expected two block arguments with type '{ty}' in the {at}-th reduction region");
        let returns = last.definition().is_none() || last.is(Scf::ReduceReturn);
        ensure!(op, returns, "reduction bodies must be terminated with an 'scf.reduce.return' op");
    }
    Ok(())
}

pub fn verify_reduce_return(op: Op<'_>) -> VerifyResult {
    let in_reduction = op.parent().is_some_and(|parent| parent.is(Scf::Reduce));
    let Some(ty) = op.block().argument_types().next().filter(|_| in_reduction) else { return Ok(()) };
    ensure!(op, !ty.differs(op.operand(0).ty()), "must have type '{ty}' (the type of the reduction inputs)");
    Ok(())
}

pub fn verify_forall(op: Op<'_>) -> VerifyResult {
    let (rank, outputs, arguments) = (op.ints("staticLowerBound").len(), op.group("outputs"), op.region(0).arguments());
    let (results, shared) = (op.results().len(), outputs.len());
    ensure!(op, results == shared, "produces {results} results, but has only {shared} outputs");
    ensure!(op, arguments.len() == rank + shared, "region expects {rank} arguments");
    if let Some(at) = arguments.clone().take(rank).position(|counter| counter.ty().differs(&Type::Index)) {
        return Err(op.op_error(format_args!("expects {at}-th block argument to be an index")));
    }
    if let Some((at, _)) = first_difference(outputs, arguments.skip(rank)) {
        return Err(op.op_error(format_args!("type mismatch between {at}-th output and corresponding block argument")));
    }
    let mapping = op.array("mapping");
    let are_devices = mapping.iter().all(Attr::is_dialect_attr);
    ensure!(op, are_devices, "attribute 'mapping' failed to satisfy constraint: Device Mapping array attribute");
    // Beside the mapping of each dimension there may be a mask, which an attribute of any dialect could be.
    let may_be_mask =
        |attr: &Attr| matches!(attr.to_string(), text if text.contains("mask") || !text.starts_with("#gpu"));
    let fits =
        mapping.is_empty() || mapping.len() == rank || (mapping.len() == rank + 1 && mapping.iter().any(may_be_mask));
    ensure!(op, fits, "mapping attribute size must match op rank");
    for ((group, attr), name) in FORALL_BOUNDS.into_iter().zip(["lower bound", "upper bound", "step"]) {
        let (numbers, values) = (op.ints(attr), op.group(group).len());
        let dynamic = numbers.iter().filter(|&&number| number == DYNAMIC).count();
        if numbers.len() != rank {
            return Err(op.error(format_args!("expected {rank} {name} values, got {}", numbers.len())));
        }
        if values != dynamic {
            return Err(op.error(format_args!("expected {dynamic} dynamic {name} values")));
        }
    }
    Ok(())
}

pub fn verify_in_parallel(op: Op<'_>) -> VerifyResult {
    let mut inner = op.region(0).blocks().flat_map(|block| block.ops());
    let may_combine = inner.all(|inner| inner.check_trait(Trait::ParallelCombining) != Answer::No);
    ensure!(op, may_combine, "expected only ParallelCombiningOpInterface ops");
    Ok(())
}
