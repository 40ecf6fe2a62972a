//! Whether a heap allocation can move to the stack without the risk of an overflow.

use mlir_lens_analysis::referenced_symbols;
use mlir_lens_dialects::{Affine, MemRef, Scf};
use mlir_lens_ide_db::Item;
use mlir_lens_ir::{Op, Region, Type};
use mlir_lens_syntax::{TokenKind, symbol_name};
use rustc_hash::FxHashSet;

const MAX_STACK_BYTES: i64 = 64 << 10;

/// A function that reaches more symbols than this counts as recursive.
const MAX_REACHABLE_SYMBOLS: usize = 1000;

/// Whether `alloc` is small and runs at most once per call of `function`. Stack memory is released only on return.
pub(super) fn is_bounded_allocation(alloc: Op<'_>, function: Op<'_>) -> bool {
    let is_branch = |outer: Op<'_>| outer == function || outer.is(Scf::If) || outer.is(Affine::If);
    let is_in_entry = |op: Op<'_>| op.block().region().and_then(Region::entry) == Some(op.block());
    alloc.ancestors().all(is_branch)
        && [alloc].into_iter().chain(alloc.ancestors()).filter(|&op| op != function).all(is_in_entry)
        && get_allocated_bytes(alloc).is_some_and(|bytes| bytes <= MAX_STACK_BYTES)
}

/// Whether `alloc` and the stack allocations that `function` already has stay within the limit together.
pub(super) fn fits_stack(alloc: Op<'_>, function: Op<'_>) -> bool {
    let mut total = Some(0_i64);
    function.walk(&mut |op| {
        if op == alloc || op.is(MemRef::Alloca) {
            total = total.and_then(|total| total.checked_add(get_allocated_bytes(op)?));
        }
    });
    total.is_some_and(|bytes| bytes <= MAX_STACK_BYTES)
}

fn get_allocated_bytes(allocation: Op<'_>) -> Option<i64> {
    let ty = allocation.result().ty();
    let bytes = ty.as_memref().filter(|memref| memref.layout.is_none()).and(get_byte_size(ty))?;
    bytes.checked_add(allocation.int("alignment").filter(|&it| it > bytes).unwrap_or(0))
}

fn get_byte_size(ty: &Type) -> Option<i64> {
    match ty {
        Type::Index => Some(8),
        Type::MemRef(shaped) | Type::Vector(shaped) => shaped.count()?.checked_mul(get_byte_size(&shaped.element)?),
        _ => Some(ty.width()?.div_ceil(8).next_power_of_two().into()),
    }
}

/// Whether `function` may call itself: directly, through other functions, or through a function pointer.
pub(super) fn may_recurse(item: Item<'_>, function: Op<'_>) -> bool {
    let (mut pending, mut visited) = (vec![function], FxHashSet::default());
    while let Some(caller) = pending.pop() {
        let mut names: Vec<String> = referenced_symbols(caller).into_iter().map(String::from).collect();
        let mut calls_indirectly = false;
        caller.walk(&mut |op| match op.name() {
            "func.call_indirect" => calls_indirectly = true,
            "llvm.call" => calls_indirectly |= !op.has("callee"),
            "emitc.call_opaque" => names.push(op.text("callee").into()),
            _ if !op.is_verified() => {
                names.extend(op.find_tokens(TokenKind::Symbol).map(|(_, text)| symbol_name(text).into()));
            }
            _ => {}
        });
        if calls_indirectly || visited.len() > MAX_REACHABLE_SYMBOLS {
            return true;
        }
        for name in names {
            if function.symbol_name() == Some(&name) {
                return true;
            }
            if let Some((home, callee)) = item.symbols().find(&name)
                && visited.insert((home.id, callee.id))
            {
                pending.push(callee);
            }
        }
    }
    false
}
