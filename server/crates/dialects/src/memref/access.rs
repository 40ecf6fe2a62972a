//! Reading and writing elements.

use mlir_lens_ir::definition::{AttrConstraint, AttrForm};
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Code, Op, Symbols, Trait, VerifyResult, ensure};

use super::MemRef;
use crate::casts::shapes_agree;
use crate::{Arith, EmitC, Func};

pub const ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
    "mulf", "muli", "ori", "xori",
];
pub const ATOMIC_KIND: &AttrConstraint = &AttrConstraint::keywords(
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    AttrForm::integer_enum(64, ATOMIC_KINDS),
);

/// The op that an atomic `kind` applies to the old element and the value; `assign` has none.
pub fn atomic_combiner(kind: &str) -> Option<Arith> {
    Some(match kind {
        "addf" => Arith::Addf,
        "addi" => Arith::Addi,
        "andi" => Arith::Andi,
        "maximumf" => Arith::Maximumf,
        "maxnumf" => Arith::Maxnumf,
        "maxs" => Arith::Maxsi,
        "maxu" => Arith::Maxui,
        "minimumf" => Arith::Minimumf,
        "minnumf" => Arith::Minnumf,
        "mins" => Arith::Minsi,
        "minu" => Arith::Minui,
        "mulf" => Arith::Mulf,
        "muli" => Arith::Muli,
        "ori" => Arith::Ori,
        "xori" => Arith::Xori,
        _ => return None,
    })
}

/// There is one index for each dimension, or else `message` of the rank and the number of indices.
fn verify_indices(op: Op<'_>, memref_at: usize, message: fn(usize, usize) -> String) -> VerifyResult {
    let Some(memref) = op.operand(memref_at).ty().as_memref().filter(|memref| memref.ranked) else { return Ok(()) };
    let (rank, given) = (memref.rank(), op.operands().len() - memref_at - 1);
    if rank == given {
        return Ok(());
    }
    Err(op.op_error(message(rank, given)).with_label(format!("dimensions: {rank}, indices: {given}")))
}

pub fn verify_load(op: Op<'_>, _: &dyn Symbols) -> VerifyResult {
    verify_indices(op, 0, |rank, given| {
        format!("incorrect number of indices for load, expected {rank} but got {given}")
    })
}

pub fn verify_store(op: Op<'_>, _: &dyn Symbols) -> VerifyResult {
    verify_indices(op, 1, |_, _| "store index operand count not equal to memref rank".into())
}

pub fn verify_prefetch(op: Op<'_>) -> VerifyResult {
    verify_indices(op, 0, |_, _| "too few indices".into())
}

pub fn verify_copy(op: Op<'_>) -> VerifyResult {
    let (source, target) = (op.operand(0).ty(), op.operand(1).ty());
    ensure!(op, !source.element().differs(target.element()), "requires the same element type for all operands");
    ensure!(op, shapes_agree(source, target), "requires the same shape for all operands");
    Ok(())
}

pub fn read_prefetch_hints<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let access = parser.word()?;
    parser.expect(",")?;
    parser.expect_keyword("locality")?;
    parser.expect("<")?;
    parser.declared_attr(state, "localityHint")?;
    parser.expect(">")?;
    parser.expect(",")?;
    let cache = parser.word()?;
    if !matches!(access, "read" | "write") {
        return Err(state.op_error("rw specifier has to be 'read' or 'write'"));
    }
    if !matches!(cache, "data" | "instr") {
        return Err(state.op_error("cache type has to be 'data' or 'instr'"));
    }
    state.attrs.set("isWrite", Attr::Bool(access == "write"));
    state.attrs.set("isDataCache", Attr::Bool(cache == "data"));
    Ok(())
}

pub fn print_prefetch_hints<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(if op.int("isWrite") == Some(1) { "write, locality<" } else { "read, locality<" });
    printer.declared_attr(op, "localityHint");
    printer.text(if op.int("isDataCache") == Some(1) { ">, data" } else { ">, instr" });
}

pub fn verify_atomic(op: Op<'_>) -> VerifyResult {
    verify_indices(op, 1, |_, _| "expects the number of subscripts to be equal to memref rank".into())?;
    let (kind, ty) = (op.keyword("kind"), op.result().ty());
    let (fits, expected) = match kind {
        // MLIR does not check the last two.
        "assign" | "maxnumf" | "minnumf" => return Ok(()),
        _ if kind.ends_with('f') => (ty.is_float(), "a floating-point"),
        _ => (ty.is_int(), "an integer"),
    };
    ensure!(op, fits, "with kind '{kind}' expects {expected} type");
    Ok(())
}

/// Whether `op` certainly has, or may do, something besides giving its results. Ops with regions depend on those.
fn has_effects(op: Op<'_>) -> bool {
    let is_judged = op.kind::<MemRef>().is_some() || op.kind::<EmitC>().is_some() || op.kind::<Func>().is_some();
    is_judged && op.regions().len() == 0 && !op.has_trait(Trait::Pure) && !op.has_trait(Trait::Terminator)
}

pub fn verify_generic_atomic(op: Op<'_>) -> VerifyResult {
    let body = op.region(0);
    if let Some(last) = body.terminator().filter(|last| last.has_trait(Trait::Terminator)) {
        ensure!(
            op,
            last.is(MemRef::AtomicYield),
            "expects regions to end with 'memref.atomic_yield', found '{}'",
            last.name()
        );
    }
    ensure!(op, body.arguments().len() == 1, "expected single number of entry block arguments");
    ensure!(
        op,
        body.arguments().all(|old| !old.ty().differs(op.result().ty())),
        "expected block argument of the same type result type"
    );
    let mut op_with_effects = None;
    op.walk(&mut |inner| op_with_effects = op_with_effects.or(Some(inner).filter(|inner| has_effects(*inner))));
    op_with_effects.map_or(Ok(()), |inner| {
        Err(inner.error("body of 'memref.generic_atomic_rmw' should contain only operations with no side effects"))
    })
}

pub fn verify_atomic_yield(op: Op<'_>) -> VerifyResult {
    let Some(parent) = op.parent().filter(|parent| parent.is(MemRef::GenericAtomicRmw)) else { return Ok(()) };
    let (given, expected) = (op.operand(0).ty(), parent.result().ty());
    if !given.differs(expected) {
        return Ok(());
    }
    let error = op.op_error(format_args!("types mismatch between yield op: '{given}' and its parent: '{expected}'"));
    Err(error.with_code(Code::TypeMismatch))
}
