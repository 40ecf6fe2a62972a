//! The rules of the sequential ops: mostly, that values keep their types as they pass between regions.

use mlir_lens_ir::{Code, List, Op, Region, Type, Value, VerifyResult, ensure};

use super::Scf;

/// Where control can go.
#[derive(Clone, Copy)]
enum Target {
    Parent,
    Region(usize),
}

/// Checks the values that `from`, which is `op` or a terminator in it, passes to the `inputs` of `target`.
fn verify_edge<'a>(
    op: Op<'a>,
    (from, passed): (Op<'a>, impl List<Value<'a>>),
    (target, inputs): (Target, impl List<Value<'a>>),
) -> VerifyResult {
    let (count, expected) = (passed.len(), inputs.len());
    let mut pairs = passed.map(Value::ty).zip(inputs.map(Value::ty)).enumerate();
    let message = match pairs.find(|(_, (found, input))| found.differs(input)) {
        _ if count != expected => {
            format!("region branch point has {count} operands, but region successor needs {expected} inputs")
        }
        Some((at, (found, input))) => {
            format!("successor operand type #{at} '{found}' should match successor input type #{at} '{input}'")
        }
        None => return Ok(()),
    };
    let source = if from == op { "parent".into() } else { format!("Operation {}", from.name()) };
    let target = match target {
        Target::Parent => "parent".into(),
        Target::Region(position) => format!("Region #{position}"),
    };
    let error = op.op_error(format_args!("along control flow edge from {source} to {target}: {message}"));
    let error = error.with_code(Code::TypeMismatch);
    Err(match from {
        _ if from == op => error,
        _ if from.span().is_empty() => error.with_help(format!("end the region with {} and its values", from.name())),
        _ => error.with_note(from.name_span(), "region branch point"),
    })
}

fn yields(region: Region<'_>) -> impl Iterator<Item = Op<'_>> {
    region.blocks().filter_map(|block| block.last_op()).filter(|last| last.is(Scf::Yield))
}

/// The operands of the terminator `end` become the results of `op`.
pub fn verify_gives_results<'a>(op: Op<'a>, end: Op<'a>) -> VerifyResult {
    verify_edge(op, (end, end.operands()), (Target::Parent, op.results()))
}

fn verify_yields_results(op: Op<'_>) -> VerifyResult {
    op.regions().flat_map(yields).try_for_each(|end| verify_gives_results(op, end))
}

pub fn verify_if(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.results().len() == 0 || !op.region(1).is_empty(), "must have an else block if defining values");
    verify_yields_results(op)
}

pub fn verify_execute_region(op: Op<'_>) -> VerifyResult {
    ensure!(op, !op.region(0).is_empty(), "region needs to have at least one block");
    ensure!(op, op.region(0).arguments().len() == 0, "region cannot have any arguments");
    verify_yields_results(op)
}

/// The first position at which two lists have different types, with those types.
pub fn first_difference<'a>(
    left: impl Iterator<Item = Value<'a>>,
    right: impl Iterator<Item = Value<'a>>,
) -> Option<(usize, (&'a Type, &'a Type))> {
    left.map(Value::ty).zip(right.map(Value::ty)).enumerate().find(|(_, (left, right))| left.differs(right))
}

/// A loop's `initial` values, and the arguments that are `carried` through its body, have the types of its results.
pub fn verify_carried_types<'a>(
    op: Op<'a>,
    initial: impl List<Value<'a>>,
    carried: impl List<Value<'a>>,
) -> VerifyResult {
    if let Some((at, _)) = first_difference(initial, op.results()) {
        return Err(op.op_error(format_args!("types mismatch between {at}th iter operand and defined value")));
    }
    if let Some((at, _)) = first_difference(carried, op.results()) {
        return Err(op.op_error(format_args!("types mismatch between {at}th iter region arg and defined value")));
    }
    Ok(())
}

pub fn verify_for(op: Op<'_>) -> VerifyResult {
    let (initial, mut carried) = (op.operands().skip(3), op.region(0).arguments());
    let count = op.results().len();
    ensure!(op, initial.len() == count, "mismatch in number of loop-carried values and defined values");
    let counter_fits = carried.next().is_some_and(|counter| !counter.ty().differs(op.operand(0).ty()));
    ensure!(op, counter_fits, "expected induction variable to be same type as bounds and step");
    ensure!(op, carried.len() == count, "mismatch in number of basic block args and defined values");
    verify_carried_types(op, initial, carried.clone())?;
    let Some(end) = yields(op.region(0)).next() else { return Ok(()) };
    let yielded = end.operands().len();
    let message = match first_difference(carried.clone(), end.operands()) {
        _ if yielded == 0 => return verify_edge(op, (end, end.operands()), (Target::Region(0), carried)),
        _ if yielded != count => {
            format!("different number of region iter_args and yielded values: {count} != {yielded}")
        }
        Some((at, (argument, value))) => {
            format!("{at}-th region iter_arg and {at}-th yielded value have different type: '{argument}' != '{value}'")
        }
        None => return Ok(()),
    };
    Err(op.op_error(message).with_code(Code::TypeMismatch).with_note(end.name_span(), "yielded here"))
}

/// The op of kind `kind` that ends region `position`; `None` if an opaque op ends it, or nothing.
/// Another op is an error with `message`.
pub(super) fn terminator<'a>(
    op: Op<'a>,
    position: usize,
    kind: Scf,
    message: &str,
) -> Result<Option<Op<'a>>, mlir_lens_ir::Error> {
    match op.region(position).terminator().filter(|last| last.definition().is_some()) {
        Some(last) if !last.is(kind) => Err(op.op_error(message).with_note(last.name_span(), "terminator here")),
        last => Ok(last),
    }
}

pub fn verify_while(op: Op<'_>) -> VerifyResult {
    let test = terminator(op, 0, Scf::Condition, "expects the 'before' region to terminate with 'scf.condition'")?;
    let end = terminator(op, 1, Scf::Yield, "expects the 'after' region to terminate with 'scf.yield'")?;
    let inputs = |position| (Target::Region(position), op.region(position).arguments());
    verify_edge(op, (op, op.operands()), inputs(0))?;
    if let Some(test) = test {
        verify_edge(op, (test, test.operands().skip(1)), (Target::Parent, op.results()))?;
        verify_edge(op, (test, test.operands().skip(1)), inputs(1))?;
    }
    end.map_or(Ok(()), |end| verify_edge(op, (end, end.operands()), inputs(0)))
}

pub fn verify_index_switch(op: Op<'_>) -> VerifyResult {
    for (position, end) in op.regions().enumerate().filter_map(|(at, region)| Some((at, yields(region).next()?))) {
        let name = || crate::switch_cases::region_name(position);
        let (count, expected) = (end.operands().len(), op.results().len());
        ensure!(
            op,
            count == expected,
            "expected each region to return {expected} values, but {} returns {count}",
            name()
        );
        if let Some((at, (result, found))) = first_difference(op.results(), end.operands()) {
            let error = op.op_error(format_args!("expected result #{at} of each region to be '{result}'"));
            let note = format!("{} returns '{found}' here", name());
            return Err(error.with_code(Code::TypeMismatch).with_note(end.name_span(), note));
        }
    }
    Ok(())
}
