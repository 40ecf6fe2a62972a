//! Lowers one op or the selected ones, with the uses that must change with them.
//!
//! ```text
//! %m = memref.alloc() : memref<4xi32>          %m = emitc.cast %1 : !emitc.ptr<…> to !emitc.ptr<i32>
//! memref.dealloc %m : memref<4xi32>       ->   emitc.call_opaque "free"(%m) : (!emitc.ptr<i32>) -> ()
//! ```

use mlir_lens_dialects::{Affine, MemRef};
use mlir_lens_ide_db::Item;
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::{Op, Trait, Type, ValueId};
use mlir_lens_lower_c::can_lower_alone;
use rustc_hash::FxHashSet;

use super::in_place::{Rewrite, collect_punned_types};
use super::selection::{LARGE_FUNCTION, origin_of_buffer, with_dependent_uses};
use super::{ActionKind, Cursor, Offer};

pub(super) fn offer(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    can_stand_alone(op).then(|| lowering(item, settings, op.name(), vec![op]))?
}

/// Offered if the selection lies in one function, and covers the names of several ops that can be lowered.
pub(super) fn offer_for_selection(
    Cursor { item, op, settings, selected: (start, end), .. }: Cursor<'_>,
) -> Option<Offer<'_>> {
    let outermost = op.ancestors().last().filter(|it| start < end && end <= item.range(it.span()).end)?;
    let mut ops = vec![];
    outermost.walk(&mut |op| {
        let (name, whole) = (item.range(op.name_span()), item.range(op.span()));
        let is_selected = start <= name.start && (if op.regions().len() == 0 { name.end } else { whole.end }) <= end;
        ops.extend((is_selected && can_stand_alone(op)).then_some(op));
    });
    (ops.len() > 1).then(|| lowering(item, settings, "the selection", ops))?
}

fn can_stand_alone(op: Op<'_>) -> bool {
    // The body of an atomic update must stay free of side effects, which EmitC ops are not.
    let is_atomic = op.ancestors().any(|outer| outer.is(MemRef::GenericAtomicRmw));
    !is_atomic && can_lower_alone(op) && !op.is(MemRef::GetGlobal)
}

fn lowering<'a>(item: Item<'a>, settings: &Settings, what: &str, ops: Vec<Op<'a>>) -> Option<Offer<'a>> {
    if !item.errors_in(ops.first()?.ancestors().last()?).is_empty() {
        return None;
    }
    let ops = with_dependent_uses(ops.into_iter().flat_map(|op| [origin_of_buffer(op), op]).collect());
    if feeds_an_affine_op(&ops) {
        return None;
    }
    let mut rewrite = Rewrite::default();
    // Clients ask at every cursor move, so the module is searched only for ops that may access memory.
    let is_access = |op: &Op<'_>| op.regions().len() > 0 || op.operand_types().any(|ty| ty.as_memref().is_some());
    let punned_types = if ops.iter().any(is_access) { collect_punned_types(item) } else { vec![] };
    rewrite.lower(item, &ops, (settings, &punned_types), &|_| None)?;
    let offer = Offer::new(format!("Lower {what} to EmitC"), ActionKind::QuickFix, move || Some(rewrite.finish(item)));
    if item.body().text().len() <= LARGE_FUNCTION { offer.tried(item) } else { Some(offer) }
}

/// Whether an index from `lowered` reaches an affine op that stays. Inside a region, EmitC gives no dimension or symbol.
fn feeds_an_affine_op(lowered: &[Op<'_>]) -> bool {
    fn indices(op: Op<'_>) -> impl Iterator<Item = ValueId> {
        op.results().filter(|result| *result.ty() == Type::Index).map(|result| result.id)
    }
    let nested = lowered.iter().filter(|op| !op.has_trait(Trait::Constant) && op.ancestors().nth(1).is_some());
    let mut reached: FxHashSet<_> = nested.flat_map(|&op| indices(op)).collect();
    let Some(outermost) = lowered.first().and_then(|op| op.ancestors().last()).filter(|_| !reached.is_empty()) else {
        return false;
    };
    let (lowered, mut feeds) = (lowered.iter().map(|op| op.id).collect::<FxHashSet<_>>(), false);
    outermost.walk(&mut |op| {
        if op.operands().any(|operand| reached.contains(&operand.id)) {
            feeds |= op.kind::<Affine>().is_some()
                && ![op].into_iter().chain(op.ancestors()).any(|it| lowered.contains(&it.id));
            reached.extend(indices(op));
        }
    });
    feeds
}
