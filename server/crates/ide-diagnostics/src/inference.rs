//! Which target to show when there is room for one.

use mlir_lens_ide_db::Item;
use mlir_lens_ir::Op;
use mlir_lens_lower::ModuleContext;

use crate::device::{is_host_code, is_in_gpu_module};
use crate::run_lines::RunLines;
use crate::{Settings, Target};

/// The target that the function or global `op` is most likely meant for. Settings narrow the choice, and then the
/// nearest hint decides: the op itself, the `RUN:` lines, the module's attributes, its other functions.
pub fn likely_target(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Target {
    let candidates = if settings.targets.is_empty() { &Target::ALL[..] } else { &settings.targets };
    if let [only] = candidates {
        return *only;
    }
    let mut candidates = candidates.to_vec();
    if is_in_gpu_module(op) {
        candidates.sort_by_key(|&target| target != Target::Spirv);
    } else if is_host_code(op, &item.symbols()) && candidates.iter().any(|&target| target != Target::Spirv) {
        candidates.retain(|&target| target != Target::Spirv);
    }
    let neighbours = || item.siblings().map(|it| it.segment().first_token());
    let hints: [&dyn Fn(Target) -> bool; 4] = [
        &|target| target.is_written_in(op),
        &|target| RunLines::of(item.snapshot).targets.contains(&target),
        &|target| target.signs().module_attrs.iter().any(|name| item.symbols().module_attr(name).is_some()),
        &|target| neighbours().any(|name| name.trim_matches('"') == target.signs().function),
    ];
    let hinted = hints.iter().find_map(|hint| candidates.iter().copied().find(|&target| hint(target)));
    hinted.unwrap_or(candidates[0])
}

/// Whether the outermost `op` is device code that is configured for SPIR-V, or most likely meant for it.
pub fn is_meant_for_spirv(item: Item<'_>, op: Op<'_>, settings: &Settings) -> bool {
    (settings.targets.contains(&Target::Spirv) || likely_target(item, op, settings) == Target::Spirv)
        && !is_host_code(op, &item.symbols())
}
