//! A module in the `spirv` dialect.

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::comma_separated;
use mlir_lens_ir::print::{Options, print};

use crate::link::Module;

pub(crate) fn dialect_text(module: &Module) -> String {
    let (models, execution) =
        if module.target.is_kernel() { ("Physical32 OpenCL", "Kernel") } else { ("Logical GLSL450", "GLCompute") };
    let ops = module.variables().chain(module.definitions());
    let mut lines: Vec<_> =
        ops.map(|op| print(op.body, [op], Options { margin: "  ", ..Options::default() })).collect();
    for entry_point in &module.entry_points {
        let interface = [&entry_point.name].into_iter().chain(&entry_point.inputs).map(|name| symbol(name).to_string());
        lines.push(format!("spirv.EntryPoint \"{execution}\" {}", comma_separated(interface)));
        let mode = |size| {
            format!("spirv.ExecutionMode {} \"LocalSize\", {}", symbol(&entry_point.name), comma_separated(size))
        };
        lines.extend(entry_point.workgroup_size.map(mode));
        for (mode, width) in &entry_point.execution_modes {
            let width = width.map(|bits| format!(", {bits}")).unwrap_or_default();
            lines.push(format!("spirv.ExecutionMode {} \"{mode:?}\"{width}", symbol(&entry_point.name)));
        }
    }
    let assumption =
        if module.target.is_assumed { "// No spirv.target_env is given, so the target is Vulkan 1.1.\n" } else { "" };
    format!(
        "{assumption}spirv.module {models} requires #spirv.vce<{}> {{\n  {}\n}}\n",
        module.needs,
        lines.join("\n  ")
    )
}
