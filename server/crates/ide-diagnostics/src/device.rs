//! Which code runs on a device, and what stock MLIR makes of it on the way to SPIR-V.

use mlir_lens_dialects::Gpu;
use mlir_lens_ir::{Diagnostic, FloatKind, LegalizationReason, Op, OpKind, Type};
use mlir_lens_lower::ModuleContext;
pub use mlir_lens_lower_spirv::is_entry_point;

/// Stock MLIR widens f16 where the target lacks it, and asks for no execution model.
const OPTIONAL_FEATURES: [&str; 6] = [
    "Float16",
    "StorageBuffer16BitAccess",
    "UniformAndStorageBuffer16BitAccess",
    "SPV_KHR_16bit_storage",
    "Shader",
    "Addresses",
];

pub fn is_in_gpu_module(op: Op<'_>) -> bool {
    op.body.container() == Some(Gpu::Module.definition())
}

/// Whether the outermost `op` starts kernels, or stands beside those that it might.
pub fn is_host_code(op: Op<'_>, module_context: &dyn ModuleContext) -> bool {
    if is_in_gpu_module(op) || is_entry_point(op) {
        return false;
    }
    let mut is_host = module_context.module_attr("gpu.container_module").is_some();
    op.walk(&mut |inner| is_host |= inner.name().starts_with("gpu.launch"));
    is_host
}

/// Whether stock MLIR may well convert `op`, which `refusal` points into.
pub fn stock_may_convert(op: Op<'_>, refusal: &Diagnostic) -> bool {
    use LegalizationReason::*;
    match &refusal.reason {
        Some(MissingFeature(name)) => return OPTIONAL_FEATURES.contains(&name.as_str()),
        Some(UnsupportedAllocation | ResourceLimit | Recursion) => return false,
        // It takes much that we do not, such as branches and tensors.
        Some(UnsupportedOp | IllegalTypes(_)) | None => {}
    }
    let has_no_variable = |ty: &Type| match ty.as_memref().map(|memref| &memref.element) {
        Some(Type::Float(kind)) => matches!(kind, FloatKind::F80 | FloatKind::F128),
        Some(element) => matches!(element, Type::Int(65.., _) | Type::MemRef(_)),
        None => false,
    };
    !(matches!(op.name(), "memref.alloc" | "memref.alloca") && op.result_types().any(has_no_variable))
}
