//! Removes a cast that a conversion left over: one that is unused, changes nothing, or undoes another.
//!
//! ```text
//! %b = builtin.unrealized_conversion_cast %a : i32 to i64
//! %c = builtin.unrealized_conversion_cast %b : i64 to i32    ->    return %a : i32
//! return %c : i32
//! ```
//!
//! Any other between two numbers or two pointers can become an `emitc.cast`.

use mlir_lens_analysis::UseMap;
use mlir_lens_dialects::Builtin;
use mlir_lens_ide_db::Item;
use mlir_lens_ir::types::emitc::{is_float, is_integer, is_supported};
use mlir_lens_ir::{Op, Type, Value};
use rustc_hash::FxHashSet;

use super::fix_all::Fix;
use super::retype::{Patch, checked_edits, offer_patches};
use super::{Cursor, Offer};

/// What is done about one cast.
#[derive(Default)]
struct Remedy<'a> {
    /// Results, each with the value that takes its place.
    forwarded: Vec<(Value<'a>, Value<'a>)>,
    removed: Vec<Op<'a>>,
    /// The cast, if it becomes an `emitc.cast`.
    converted: Option<Op<'a>>,
}

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let Cursor { item, op, .. } = cursor;
    if !is_leftover(op) {
        return None;
    }
    let offer = |title: &str, remedy: Option<Remedy<'_>>| offer_patches(title.into(), vec![patch(item, [&remedy?])]);
    let offer = offer("Remove the leftover cast", removal(op, &UseMap::new(item.lowerable_ops()))).or_else(|| {
        let offer = offer("Replace the leftover cast with emitc.cast", conversion(cursor))?;
        Some(if is_same_in_c(op) { offer } else { offer.changing_meaning() })
    })?;
    Some(offer.fixing(cursor.list_type_diagnostics()))
}

/// The safe fixes at `cursors`, which are in one item. One at a time, each would cost a reading of that.
pub(super) fn fix_together(cursors: &[Cursor<'_>]) -> Option<Fix> {
    let casts: Vec<_> = cursors.iter().filter(|cursor| is_leftover(cursor.op)).collect();
    let item = casts.first()?.item;
    let (users, mut taken) = (UseMap::new(item.lowerable_ops()), FxHashSet::default());
    let mut remedies = vec![];
    for &cursor in casts {
        if taken.contains(&cursor.op.id) {
            continue;
        }
        let remedy = removal(cursor.op, &users).or_else(|| is_same_in_c(cursor.op).then(|| conversion(cursor))?);
        if let Some(remedy) = remedy.filter(|it| it.casts().all(|cast| !taken.contains(&cast.id))) {
            taken.extend(remedy.casts().map(|cast| cast.id));
            remedies.push(remedy);
        }
    }
    let fix =
        |chosen: &[Remedy<'_>]| Some(Fix { count: chosen.len(), edits: checked_edits(vec![patch(item, chosen)])? });
    // One of them may be to blame, as by holding a comment.
    fix(&remedies).or_else(|| remedies.chunks(1).find_map(fix))
}

impl<'a> Remedy<'a> {
    fn casts(&self) -> impl Iterator<Item = Op<'a>> {
        self.removed.iter().copied().chain(self.converted)
    }
}

fn patch<'a: 'r, 'r>(item: Item<'a>, remedies: impl IntoIterator<Item = &'r Remedy<'a>> + Copy) -> Patch<'a> {
    let mut patch = Patch::new(item);
    for remedy in remedies {
        remedy.forwarded.iter().for_each(|&(result, source)| patch.forward(result, source));
        remedy.removed.iter().for_each(|&cast| patch.remove(cast));
    }
    for cast in remedies.into_iter().filter_map(|remedy| remedy.converted) {
        let (operand, to) = (cast.operand(0), cast.result().ty());
        patch.rewrite(cast, format!("emitc.cast {} : {} to {to}", patch.name_of(operand), operand.ty()));
    }
    patch
}

/// Outside a function, or in an op that we do not know, there may be uses that we do not see.
fn is_leftover(op: Op<'_>) -> bool {
    is_cast(op) && op.ancestors().last().is_some_and(Op::is_fully_known)
}

fn is_cast(op: Op<'_>) -> bool {
    op.is(Builtin::UnrealizedConversionCast)
}

/// The cast whose results are exactly the operands of `cast`.
fn previous(cast: Op<'_>) -> Option<Op<'_>> {
    let maker = cast.operands().next()?.defining_op()?;
    (is_cast(maker) && maker.results().map(|it| it.id).eq(cast.operands().map(|it| it.id))).then_some(maker)
}

/// The values of the types that `cast` gives, from which a chain of casts leads to it.
fn origin(cast: Op<'_>) -> Option<Vec<Value<'_>>> {
    const LONGEST_CHAIN: usize = 64;
    let mut chain = std::iter::successors(Some(cast), |&it| previous(it)).take(LONGEST_CHAIN);
    Some(chain.find(|it| it.operand_types().eq(cast.result_types()))?.operands().collect())
}

fn removal<'a>(op: Op<'a>, users: &UseMap<'a>) -> Option<Remedy<'a>> {
    let users_of = |cast: Op<'a>| cast.results().flat_map(|it| users.get_users(it)).copied();
    // The cast goes if it undoes another, or if all its users undo it.
    let undoing = if origin(op).is_some() { vec![op] } else { users_of(op).collect() };
    let (mut remedy, mut removed) = (Remedy::default(), FxHashSet::default());
    for &cast in &undoing {
        remedy.forwarded.extend(cast.results().zip(is_cast(cast).then(|| origin(cast))??));
    }
    let kept: FxHashSet<_> = remedy.forwarded.iter().map(|(_, source)| source.id).collect();
    remedy.removed.extend(undoing.into_iter().chain([op]).filter(|cast| removed.insert(cast.id)));
    for earlier in std::iter::successors(previous(op), |&it| previous(it)) {
        let is_needed = earlier.results().any(|it| kept.contains(&it.id))
            || users_of(earlier).any(|user| !removed.contains(&user.id));
        if is_needed || !removed.insert(earlier.id) {
            break;
        }
        remedy.removed.push(earlier);
    }
    Some(remedy)
}

fn conversion(cursor: Cursor<'_>) -> Option<Remedy<'_>> {
    let op = cursor.op;
    let (from, to) = (op.operands().next()?.ty(), op.results().next()?.ty());
    let is_number =
        |ty: &Type| is_integer(ty) || is_float(ty) || matches!(ty, Type::Index | Type::Size(_) | Type::COpaque(_));
    let is_pointer = |ty: &Type| matches!(ty, Type::Ptr(_)) && is_supported(ty);
    let converts = (is_number(from) && is_number(to)) || (is_pointer(from) && is_pointer(to));
    (converts && op.operands().len() + op.results().len() == 2 && cursor.is_meant_for_c())
        .then(|| Remedy { converted: Some(op), ..Remedy::default() })
}

fn is_same_in_c(cast: Op<'_>) -> bool {
    cast.operand_types().chain(cast.result_types()).all(|ty| matches!(ty, Type::Index | Type::Size(_)))
}
