//! Which functions no engine can lower, so that nothing offers a preview of them that can only fail.

use mlir_lens_ide_db::{Function, Snapshot, declaration, find_covering_function, function_ops};
use mlir_lens_ide_diagnostics::{EngineChoice, Settings};
use mlir_lens_ir::definition::Coverage;
use mlir_lens_ir::{Op, OpDefinition};

/// The dialects that the default pipelines of a toolchain lower.
const TOOLCHAIN_DIALECTS: [&str; 5] = ["linalg", "tensor", "tosa", "bufferization", "vector"];

/// The functions whose preview is worth offering, in the order of the text.
pub fn list_previewable_functions(snapshot: &Snapshot, settings: &Settings) -> impl Iterator<Item = Function> {
    function_ops(snapshot).filter(|&(_, op)| is_previewable(op, settings)).map(Function::new)
}

/// The same for the function at `offset`.
pub fn find_previewable_function(snapshot: &Snapshot, settings: &Settings, offset: usize) -> Option<Function> {
    let function = find_covering_function(snapshot, offset);
    function.filter(|&(_, op)| is_previewable(op, settings)).map(Function::new)
}

/// False if `symbol` has an op that no engine lowers, unless the settings ask for a target or bring their own passes.
pub(crate) fn is_previewable(symbol: Op<'_>, settings: &Settings) -> bool {
    let tools = &settings.tools;
    let has_own_route = tools.pipeline.is_some() || tools.engine == EngineChoice::Toolchain;
    if !settings.targets.is_empty() || (has_own_route && tools.toolchain.is_some()) {
        return true;
    }
    let mut is_blocked = false;
    symbol.walk(&mut |op| is_blocked |= has_no_route(op));
    !is_blocked
}

/// An unknown op of a completely known dialect is a typo, which the preview reports as an error.
fn has_no_route(op: Op<'_>) -> bool {
    !declaration(op).is_some_and(OpDefinition::is_lowerable)
        && op.name().split_once('.').is_some_and(|(dialect, _)| {
            !TOOLCHAIN_DIALECTS.contains(&dialect)
                && op
                    .body
                    .registry()
                    .dialect(dialect)
                    .is_none_or(|it| !it.is_lowerable || it.coverage == Coverage::Partial)
        })
}
