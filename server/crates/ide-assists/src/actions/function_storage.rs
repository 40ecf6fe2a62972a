//! Moves many allocations to Function storage at once. One at a time, each would cost a lowering of its function.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mlir_lens_dialects::MemRef;
use mlir_lens_ide_db::{Snapshot, TextEdit, is_function, outermost};
use mlir_lens_lower_spirv::StorageClass;

use super::alloc_to_alloca::plan_replacement;
use super::fix_all::Fix;
use super::retype::{Families, Family, views};
use super::set_storage_class::{find_movable_family, get_required_class, get_target_env, has_default_space, moved_to};
use super::stack_usage::{is_bounded_allocation, may_recurse};
use super::{Cursor, adds_no_error};

/// The move of one buffer.
pub(super) struct Relocation<'a> {
    pub family: Family<'a>,
    /// The edits other than those to types.
    pub replacements: Vec<TextEdit>,
}

/// The sorted edits for `relocations`, which are in one scope.
pub(super) fn compute_edits(relocations: &[Relocation<'_>]) -> Option<Vec<TextEdit>> {
    let families: Vec<_> = relocations.iter().map(|it| &it.family).collect();
    let mut edits = Family::compute_edits(&families, &|ty| moved_to(StorageClass::Function, ty))?;
    edits.extend(relocations.iter().flat_map(|it| &it.replacements).cloned());
    edits.sort_by_key(|edit| (edit.range.start, Reverse(edit.range.end)));
    // The type in a removed op needs no edit.
    edits.dedup_by(|next, kept| next.range.start < kept.range.end);
    Some(edits)
}

/// The safe fixes for the functions in which one of `cursors` is on an allocation.
pub(super) fn fix_together(snapshot: &Snapshot, cursors: &[Cursor<'_>]) -> Vec<Fix> {
    let on_allocations = cursors.iter().filter(|it| it.op.is(MemRef::Alloc) || it.op.is(MemRef::Alloca));
    let mut functions: Vec<_> = on_allocations.map(|&it| Cursor { op: outermost(it.op), ..it }).collect();
    functions.dedup_by_key(|it| (it.item.id, it.op.id));
    let mut scopes = BTreeMap::new();
    for function in functions {
        let (families, relocations) = scopes.entry(function.item.scope_id()).or_insert((Families::new(views), vec![]));
        relocations.extend(plan_safe_relocations(families, function));
    }
    scopes.values().flat_map(|(_, relocations)| verify_relocations(snapshot, relocations)).collect()
}

fn plan_safe_relocations<'a>(families: &mut Families<'a>, function: Cursor<'a>) -> Vec<Relocation<'a>> {
    let Cursor { item, op: owner, settings, .. } = function;
    let Some(target) = get_target_env(item, owner, settings) else { return vec![] };
    let can_use_stack = std::cell::LazyCell::new(|| is_function(owner) && !may_recurse(item, owner));
    let mut relocations = vec![];
    owner.walk(&mut |op| {
        if get_required_class(op, &target).is_none() || !has_default_space(op) {
            return;
        }
        if op.is(MemRef::Alloca) {
            let family = find_movable_family(families, item, op);
            relocations.extend(family.map(|family| Relocation { family, replacements: vec![] }));
        } else if is_bounded_allocation(op, owner) && *can_use_stack {
            relocations.extend(plan_replacement(families, item, op));
        }
    });
    relocations
}

/// All of `relocations` as one fix, or else those of each half that add no error.
fn verify_relocations(snapshot: &Snapshot, relocations: &[Relocation<'_>]) -> Vec<Fix> {
    match compute_edits(relocations).filter(|edits| adds_no_error(snapshot, edits)) {
        Some(edits) => vec![Fix { edits, count: relocations.len() }],
        None if relocations.len() <= 1 => vec![],
        None => {
            let halves = relocations.chunks(relocations.len().div_ceil(2));
            halves.flat_map(|half| verify_relocations(snapshot, half)).collect()
        }
    }
}
