//! Moves an allocation, with its views, to the one storage class in which SPIR-V can reserve it.
//!
//! ```text
//! memref.alloca() : memref<4xf32>    ->    memref.alloca() : memref<4xf32, #spirv.storage_class<Function>>
//! ```

use std::sync::Arc;

use mlir_lens_dialects::MemRef;
use mlir_lens_dialects::enums::{GPU_ADDRESS_SPACE, SPIRV_STORAGE_CLASS};
use mlir_lens_ide_db::Item;
use mlir_lens_ide_diagnostics::{Settings, is_meant_for_spirv};
use mlir_lens_ir::{Attr, Op, Shaped, Type};
use mlir_lens_lower_spirv::{StorageClass, TargetEnv, storage_class};

use super::retype::{Families, Family, views};
use super::{Cursor, Offer};

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let Cursor { item, op, .. } = cursor;
    let class = misplaced_allocation(cursor)?;
    let family = find_movable_family(&mut Families::new(views), item, op)?;
    let edits = Family::compute_edits(&[&family], &|ty| moved_to(class, ty))?;
    let offer = Offer::checked(item, format!("Set the storage class to {class:?}"), edits)?.fixing(cursor.findings());
    // Invocations share Workgroup storage.
    let is_safe = class == StorageClass::Function && has_default_space(op);
    Some(if is_safe { offer } else { offer.changing_meaning() })
}

/// If the source names a memory space, either that or the op may be the mistake.
pub(super) fn has_default_space(allocation: Op<'_>) -> bool {
    allocation.result().ty().as_memref().is_some_and(|memref| memref.space.is_none())
}

/// The values that must move to another storage class with the allocation `op`.
pub(super) fn find_movable_family<'a>(families: &mut Families<'a>, item: Item<'a>, op: Op<'a>) -> Option<Family<'a>> {
    let family = families.take_family(item, op.result())?;
    // Other buffers that reach the same places move too, which only those that are allocated alike can.
    let is_other_source = |maker: Op<'_>| {
        let is_source =
            maker.kind::<MemRef>().is_some() && views(maker).len() < 2 && !maker.is(MemRef::DistinctObjects);
        is_source && maker.name() != op.name()
    };
    let has_other_source = family.values.iter().filter_map(|(_, value)| value.defining_op()).any(is_other_source);
    (!has_other_source).then_some(family)
}

/// The class that the allocation at the cursor must have in SPIR-V, if it has another.
pub(super) fn misplaced_allocation(Cursor { item, op, settings, .. }: Cursor<'_>) -> Option<StorageClass> {
    let owner = op.ancestors().last().filter(|_| op.is(MemRef::Alloc) || op.is(MemRef::Alloca))?;
    get_required_class(op, &get_target_env(item, owner, settings)?)
}

/// The target of the outermost op `owner`, if that is valid and meant for SPIR-V.
pub(super) fn get_target_env(item: Item<'_>, owner: Op<'_>, settings: &Settings) -> Option<TargetEnv> {
    let applies = is_meant_for_spirv(item, owner, settings) && item.errors_in(owner).is_empty();
    applies.then(|| TargetEnv::of(owner, &item.symbols()))?
}

/// The class that `op` must have, if it is an allocation that has another.
pub(super) fn get_required_class(op: Op<'_>, target: &TargetEnv) -> Option<StorageClass> {
    let required = match op.kind()? {
        MemRef::Alloca => StorageClass::Function,
        MemRef::Alloc => StorageClass::Workgroup,
        _ => return None,
    };
    (storage_class(op.result().ty().as_memref()?, target) != Some(required)).then_some(required)
}

/// `ty` in Function or Workgroup storage, in the notation that it has.
pub(super) fn moved_to(class: StorageClass, ty: &Type) -> Type {
    let Some(memref) = ty.as_memref() else { return ty.clone() };
    let (number, gpu_name) = if class == StorageClass::Workgroup { (3, "workgroup") } else { (6, "private") };
    let space = match &memref.space {
        Some(Attr::Int(_, ty)) => Attr::Int(number, ty.clone()),
        Some(space) if space.as_instance_of(&GPU_ADDRESS_SPACE).is_some() => {
            Attr::from_keyword(&GPU_ADDRESS_SPACE, gpu_name)
        }
        _ => Attr::from_keyword(&SPIRV_STORAGE_CLASS, &format!("{class:?}")),
    };
    Type::MemRef(Arc::new(Shaped { space: Some(space), ..memref.clone() }))
}
