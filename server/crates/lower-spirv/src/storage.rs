//! The three ways to name a storage class.

use mlir_lens_dialects::enums::{GPU_ADDRESS_SPACE, SPIRV_STORAGE_CLASS};
use mlir_lens_ir::{Attr, Shaped};
pub use rspirv::spirv::StorageClass;

use crate::TargetEnv;

/// Where a memref of this type lives, unless SPIR-V has no such memory space.
pub fn storage_class(memref: &Shaped, target: &TargetEnv) -> Option<StorageClass> {
    use StorageClass::*;
    let global = if target.is_kernel() { CrossWorkgroup } else { StorageBuffer };
    let space = memref.space.as_ref().unwrap_or(&Attr::Bool(false));
    if let Some(name) = space.get_keyword(&SPIRV_STORAGE_CLASS) {
        return name.parse().ok();
    }
    Some(match (space.get_keyword(&GPU_ADDRESS_SPACE), space.as_int()) {
        (Some("global"), _) | (_, Some(0)) => global,
        (Some("workgroup"), _) | (_, Some(3)) => Workgroup,
        (Some("private"), _) | (_, Some(6)) => Function,
        (_, Some(1)) => Generic,
        (_, Some(4)) if target.is_kernel() => UniformConstant,
        (_, Some(4)) => Uniform,
        (_, Some(5)) => Private,
        (_, Some(7)) if !target.is_kernel() => PushConstant,
        _ => return None,
    })
}

/// Whether the host sees memory of this class through a descriptor, so that its layout must be spelt out.
pub(crate) fn is_bound(class: StorageClass) -> bool {
    matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform)
}

/// Whether other invocations see memory of this class.
pub(crate) fn is_shared(class: StorageClass) -> bool {
    !matches!(class, StorageClass::Function | StorageClass::Private)
}
