//! Makes a buffer that does not escape a variable of its function. A kernel has no heap, so there it is a fix.
//!
//! ```text
//! %m = memref.alloc() : memref<4xf32>    ->    %m = memref.alloca() : memref<4xf32>
//! memref.dealloc %m : memref<4xf32>
//! ```

use mlir_lens_dialects::{Func, MemRef};
use mlir_lens_ide_db::{Item, TextEdit, is_function};
use mlir_lens_ide_diagnostics::is_meant_for_spirv;
use mlir_lens_ir::definition::MemoryEffect;
use mlir_lens_ir::{Op, Trait, Type, Value};

use super::function_storage::{Relocation, compute_edits};
use super::placement::{preserve_comments, with_its_line};
use super::retype::{Families, Family, views};
use super::selection::earlier_maker;
use super::set_storage_class::{has_default_space, misplaced_allocation};
use super::stack_usage::{fits_stack, is_bounded_allocation, may_recurse};
use super::{Cursor, Offer};

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let Cursor { item, op, settings, .. } = cursor;
    let owner =
        op.ancestors().last().filter(|&it| op.is(MemRef::Alloc) && is_function(it) && item.errors_in(it).is_empty())?;
    let is_in_kernel = is_meant_for_spirv(item, owner, settings);
    let can_move = if is_in_kernel { misplaced_allocation(cursor).is_some() } else { has_default_space(op) };
    let relocation = can_move.then(|| plan_replacement(&mut Families::new(views), item, op))??;
    let offer = if is_in_kernel {
        let title = "Use memref.alloca in Function storage".into();
        Offer::checked(item, title, compute_edits(&[relocation])?)?.fixing(cursor.findings())
    } else {
        Offer::checked(item, "Use memref.alloca".into(), relocation.replacements)?
    };
    let is_safe = has_default_space(op)
        && is_bounded_allocation(op, owner)
        && (is_in_kernel || fits_stack(op, owner))
        && !may_recurse(item, owner);
    Some(if is_safe { offer } else { offer.changing_meaning() })
}

/// Renames `alloc` and removes its deallocations, if the buffer is static and does not escape.
pub(super) fn plan_replacement<'a>(
    families: &mut Families<'a>,
    item: Item<'a>,
    alloc: Op<'a>,
) -> Option<Relocation<'a>> {
    alloc.result().ty().as_memref().filter(|memref| memref.is_static())?;
    let family = families.take_family(item, alloc.result())?;
    let mut makers = family.values.iter().filter_map(|(home, value)| Some((home.id, value.defining_op()?)));
    let is_alone = makers.all(|(home, maker)| (home == item.id && maker == alloc) || views(maker).len() > 1);
    if !is_alone || family.users.iter().any(|&(home, user)| lets_escape(&family, home, user)) {
        return None;
    }
    let removal = |&(home, dealloc): &(Item<'_>, Op<'_>)| {
        let range = home.range(with_its_line(dealloc.body.text(), dealloc.span()));
        preserve_comments(item.snapshot, TextEdit { range, text: String::new() })
    };
    let removals = family.users.iter().filter(|(_, user)| user.is(MemRef::Dealloc)).map(removal);
    let name = alloc.body.text()[alloc.name_span().range()].replace("alloc", "alloca");
    let replacements = removals.chain([TextEdit { range: item.range(alloc.name_span()), text: name }]).collect();
    Some(Relocation { family, replacements })
}

/// Whether the buffer may outlive its block through `user`, or `user` may free another buffer instead.
fn lets_escape(family: &Family<'_>, item: Item<'_>, user: Op<'_>) -> bool {
    match user.kind() {
        Some(MemRef::Dealloc) => !is_view_of_allocation(user.operand(0)),
        _ if user.has_effect(MemoryEffect::Free) => true,
        Some(MemRef::ExtractAlignedPointerAsIndex | MemRef::MemorySpaceCast) => true,
        _ if let Some(stored) = user.get_stored_value() => family.contains(item, stored),
        _ => {
            // Such a result may be a view that the family does not follow. It does follow callees and regions.
            let may_alias =
                |result: Value<'_>| matches!(result.ty(), Type::MemRef(_)) && !family.contains(item, result);
            user.has_trait(Trait::Terminator)
                || (!user.is(Func::Call) && user.regions().len() == 0 && user.results().any(may_alias))
                || user.name().starts_with("builtin.")
                || user.name() == "func.call_indirect"
        }
    }
}

fn is_view_of_allocation<'a>(buffer: Value<'a>) -> bool {
    let viewed = |&view: &Op<'a>| earlier_maker(view, view.get_view_source()?);
    std::iter::successors(buffer.defining_op(), viewed).any(|maker| maker.is(MemRef::Alloc))
}
