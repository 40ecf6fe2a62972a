//! Which types an op requires to agree.

use mlir_lens_dialects::{Arith, Func, Gpu, MemRef};
use mlir_lens_ide_db::Item;
use mlir_lens_ir::{Block, Op, Trait, Value, ValueId};

/// Something that has a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::actions) enum Place<'a> {
    /// With the item that it is in.
    Value(usize, ValueId),
    /// A position in the signature of a function.
    Input(&'a str, usize),
    Output(&'a str, usize),
}

/// The operands and results of an op that one kind of change affects together. Control flow needs no mention.
pub(in crate::actions) type Ties = for<'a> fn(Op<'a>) -> Vec<Value<'a>>;

/// The memrefs of `op` that are the same memory.
pub(in crate::actions) fn views(op: Op<'_>) -> Vec<Value<'_>> {
    let sources: Vec<_> = match op.get_view_source() {
        _ if op.is(MemRef::MemorySpaceCast) => return vec![],
        Some(source) => vec![source],
        None if op.is(MemRef::Realloc) || op.is(Arith::Select) => op.operands().collect(),
        None => return vec![],
    };
    sources.into_iter().chain(op.results()).filter(|value| value.ty().as_memref().is_some()).collect()
}

pub(super) fn links<'a>(item: Item<'a>, op: Op<'a>, ties: Ties) -> Vec<(Place<'a>, Place<'a>)> {
    let place = |value: Value<'_>| Place::Value(item.id, value.id);
    let tied = ties(op);
    let pairs = tied.windows(2).map(|pair| (pair[0], pair[1])).chain(passed_on(op));
    let mut links: Vec<_> = pairs.map(|(a, b)| (place(a), place(b))).collect();
    let inputs = |name| (0..).map(move |at| Place::Input(name, at));
    let outputs = |name| (0..).map(move |at| Place::Output(name, at));
    if op.is(Func::Call) {
        let callee = op.attrs().text("callee");
        links.extend(op.operands().map(place).zip(inputs(callee)));
        links.extend(op.results().map(place).zip(outputs(callee)));
    } else if let Some(name) =
        op.parent().and_then(Op::symbol_name).filter(|_| op.is(Func::Return) || op.is(Gpu::Return))
    {
        links.extend(op.operands().map(place).zip(outputs(name)));
    } else if let Some((name, ty)) = op.symbol_name().zip(op.attrs().ty("function_type").as_function()) {
        let arguments = op.regions().take(1).flat_map(|body| body.arguments()).take(ty.inputs.len());
        links.extend(arguments.map(place).zip(inputs(name)));
    }
    links
}

/// Each value that control flow hands on, with the one that receives it.
fn passed_on(op: Op<'_>) -> Vec<(Value<'_>, Value<'_>)> {
    // The lists end together: bounds, conditions and induction variables come first.
    let operands = op.operands().rev();
    if op.successors().len() > 0 {
        return operands.zip(op.successors().flat_map(Block::arguments).rev()).collect();
    }
    if op.is_region_branch() {
        return op.list_forwarded_operands();
    }
    if op.is(MemRef::DistinctObjects) {
        return op.operands().zip(op.results()).collect();
    }
    match op.parent().filter(|_| op.has_trait(Trait::Terminator)) {
        Some(parent) if parent.is_region_branch() => op.list_forwarded_operands(),
        Some(parent) => operands.zip(parent.results().rev()).collect(),
        None => vec![],
    }
}
