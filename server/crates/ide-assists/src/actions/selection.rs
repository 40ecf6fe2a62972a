//! Which ops are lowered together.

use mlir_lens_analysis::UseMap;
use mlir_lens_dialects::{Builtin, MemRef};
use mlir_lens_ide_db::{Item, items_that_mention_any, outermost};
use mlir_lens_ide_diagnostics::{Settings, Target, can_lower};
use mlir_lens_ir::{Attr, Op, OpId, Trait, Type, Value};
use mlir_lens_lower::Prepared;
use mlir_lens_lower_c::{can_lower_alone, can_lower_type_in_place};
use mlir_lens_transforms::StageTarget;
use rustc_hash::FxHashSet;

/// In a function with more text than this, actions on it are offered only on its header: clients ask at every move.
pub(super) const LARGE_FUNCTION: usize = 64 << 10;

/// The function or global that the cursor on `op` means, and its name.
pub(super) fn symbol_around(op: Op<'_>) -> Option<(Op<'_>, &str)> {
    let owner = outermost(op);
    Some((owner, owner.symbol_name().filter(|_| owner == op || owner.span().len() <= LARGE_FUNCTION)?))
}

/// The ops of `item` that define a lowered symbol, or that refer to one and whose name does not begin with the
/// target's `prefix`. Fails on a user that cannot follow its symbol, and where there are errors.
pub(super) fn symbol_users<'a>(
    item: Item<'a>,
    is_lowered: &dyn Fn(&str) -> bool,
    prefix: &str,
    can_follow: impl Fn(Op<'_>) -> bool,
) -> Option<Vec<Op<'a>>> {
    let is_user = |op: Op<'_>| {
        let names_one = |(key, value): (&str, &Attr)| {
            let is_reference = matches!(value, Attr::Symbol(_)) || (key == "sym_name" && op.definition().is_none());
            is_reference && value.as_text().is_some_and(is_lowered)
        };
        !op.name().starts_with(prefix)
            && op.iter().any(names_one)
            && !op.ancestors().any(|outer| outer.has_trait(Trait::SymbolTable))
    };
    let mut selected = vec![];
    for outermost in item.lowerable_ops() {
        let mut found = vec![];
        if outermost.is_lowerable() && outermost.symbol_name().is_some_and(is_lowered) {
            found.push(outermost);
        } else {
            outermost.walk(&mut |op| found.extend(is_user(op).then_some(op)));
            // The values of an op that stands directly in a module are shared with other items.
            let is_local = |user: Op<'_>| user != outermost || user.operands().len() + user.results().len() == 0;
            found.iter().all(|&user| can_follow(user) && is_local(user)).then_some(())?;
        }
        if !found.is_empty() && !item.errors_in(outermost).is_empty() {
            return None;
        }
        selected.append(&mut found);
    }
    Some(selected)
}

/// Whether [`symbol_users`] succeeds for `names` throughout the scope of `home`.
pub(super) fn users_can_follow(home: Item<'_>, names: &[&str], prefix: &str, can_follow: fn(Op<'_>) -> bool) -> bool {
    let lowered: FxHashSet<_> = names.iter().copied().collect();
    items_that_mention_any(home, names)
        .all(|item| symbol_users(item, &|it| lowered.contains(it), prefix, can_follow).is_some())
}

fn is_memref(value: &Value<'_>) -> bool {
    value.ty().as_memref().is_some()
}

/// Whether `op` is a cast that an earlier action left between a memref and its pointer or array.
pub(super) fn is_boundary_cast(op: Op<'_>) -> bool {
    let sides = (op.operand_types().next(), op.result_types().next());
    op.is(Builtin::UnrealizedConversionCast)
        && matches!(
            sides,
            (Some(Type::MemRef(_)), Some(Type::Ptr(_))) | (Some(Type::Ptr(_) | Type::Array(_)), Some(Type::MemRef(_)))
        )
}

/// Whether `op` is a plain use of a buffer, which is best lowered when the buffer is.
fn follows_its_buffer(op: Op<'_>) -> bool {
    (can_lower_alone(op) || is_boundary_cast(op))
        && op.regions().len() == 0
        && op.operand_types().chain(op.result_types()).all(can_lower_type_in_place)
        && !matches!(op.kind(), Some(MemRef::GetGlobal | MemRef::AtomicRmw))
}

/// The op that defines `operand`, if it stands before `user`. In an unreachable block, ops may use each other in a ring.
pub(super) fn earlier_maker<'a>(user: Op<'a>, operand: Value<'a>) -> Option<Op<'a>> {
    operand.defining_op().filter(|maker| maker.span().start < user.span().start)
}

/// The allocation or view that `op` works on, as far back as that can be lowered with it; else `op` itself.
pub(super) fn origin_of_buffer<'a>(op: Op<'a>) -> Op<'a> {
    let source =
        |&user: &Op<'a>| earlier_maker(user, user.operands().find(is_memref)?).filter(|&it| follows_its_buffer(it));
    std::iter::successors(Some(op), source).last().unwrap_or(op)
}

/// `ops` and the plain uses of the buffers that they make, in the order of the text and none inside another.
pub(super) fn with_dependent_uses(mut pending: Vec<Op<'_>>) -> Vec<Op<'_>> {
    let producer = pending.iter().find(|op| op.results().any(|result| is_memref(&result)));
    let users = UseMap::new(producer.into_iter().flat_map(|op| op.body.ops()));
    let (mut selected, mut seen) = (vec![], FxHashSet::<OpId>::default());
    while let Some(op) = pending.pop() {
        if seen.insert(op.id) {
            selected.push(op);
            let uses = op.results().filter(is_memref).flat_map(|result| users.get_users(result));
            pending.extend(uses.filter(|user| follows_its_buffer(**user)));
        }
    }
    in_text_order(selected)
}

/// `ops` once each, without those that are inside another.
pub(super) fn in_text_order(mut ops: Vec<Op<'_>>) -> Vec<Op<'_>> {
    let all: FxHashSet<_> = ops.iter().map(|op| op.id).collect();
    ops.retain(|op| !op.ancestors().any(|outer| all.contains(&outer.id)));
    ops.sort_by_key(|op| op.span());
    ops.dedup();
    ops
}

/// Whether the outermost `op` is legal for `target` as it is. Lowering in place runs no stage that changes types.
pub(super) fn can_lower_in_place(item: Item<'_>, op: Op<'_>, target: Target, settings: &Settings) -> bool {
    let stage_target = if target == Target::C { StageTarget::C } else { StageTarget::Llvm };
    let mut needs_widening = false;
    if target == Target::C {
        op.walk(&mut |inner| needs_widening |= mlir_lens_lower_c::has_narrow_type(inner));
    }
    !needs_widening && can_lower(item, op, target, settings) && !Prepared::is_needed(op, &item.symbols(), stage_target)
}
