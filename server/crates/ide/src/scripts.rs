//! Transform scripts on whichever engine can run them: the built-in interpreter, or the toolchain.

use mlir_lens_dialects::Transform;
use mlir_lens_ide_assists::{
    ScriptError, ScriptExtent, ScriptInterpreter, has_conversion_patterns, migrate_output, runs_script, transform,
};
use mlir_lens_ide_db::{Diagnostic, Item, Snapshot, code_block, code_span, escaped, in_pool};
use mlir_lens_ide_diagnostics::{EngineChoice, Settings};
use mlir_lens_ide_toolchain::{transform_chunk_with_toolchain, transform_with_toolchain};
use mlir_lens_ir::Op;

const MAX_REASONS_SHOWN: usize = 10;
const TRUNCATION_HINT: &str = "`mlir-lens transform` prints everything.";

/// The document after its scripts. The toolchain runs a script that has ops which the built-in engine refuses.
pub fn transform_by_any_engine(snapshot: &Snapshot, settings: &Settings) -> Result<String, Vec<Diagnostic>> {
    let is_refused =
        |chunk| matches!(ScriptInterpreter::run(snapshot, chunk, ScriptExtent::Whole), Err(ScriptError::Refused(_)));
    let transform = |snapshot| transform(snapshot).map(|text| migrate_output(snapshot, settings, text));
    match settings.tools.engine {
        EngineChoice::Toolchain => transform_with_toolchain(snapshot, settings),
        EngineChoice::Builtin => transform(snapshot),
        EngineChoice::Auto => transform(snapshot).or_else(|blockers| {
            let can_help =
                settings.tools.toolchain.is_some() && in_pool(|| (0..snapshot.layout().chunks.len()).any(is_refused));
            if can_help { transform_with_toolchain(snapshot, settings) } else { Err(blockers) }
        }),
    }
}

/// Whether the hover at `offset` would show the toolchain's result of a script, if the workspace were trusted.
pub fn script_requires_trust(snapshot: &Snapshot, settings: &Settings, offset: usize) -> bool {
    settings.tools.verifying().is_some_and(|toolchain| !toolchain.trusts_file_passes)
        && snapshot.op_at(offset).is_some_and(|(item, op)| {
            item.range(op.name_span()).contains(&offset)
                && runs_script(op)
                && matches!(
                    ScriptInterpreter::run(snapshot, item.scope().chunk, ScriptExtent::Whole),
                    Err(ScriptError::Refused(_))
                )
        })
}

/// The hover of a transform op.
pub(crate) fn describe_script_op(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<String> {
    let definition = op.kind::<Transform>().and(op.definition())?;
    let doc = format!("{}: {}", code_span(&definition.name), definition.doc);
    let has_toolchain = settings.tools.verifying().is_some();
    if !(has_conversion_patterns(&item) || has_toolchain) || !runs_script(op) {
        return Some(doc);
    }
    let result = match ScriptInterpreter::run(item.snapshot, item.scope().chunk, ScriptExtent::Whole) {
        Err(ScriptError::Refused(_)) if has_toolchain => {
            match transform_chunk_with_toolchain(item.snapshot, settings, item.chunk()) {
                Ok(text) => {
                    format!("The IR after the script (toolchain)\n\n{}", code_block("mlir", &text, TRUNCATION_HINT))
                }
                Err(errors) => failure("toolchain", &errors),
            }
        }
        Ok(Some(outcome)) if outcome.script.contains(&item.range(op.name_span()).start) => {
            let block = code_block("mlir", &outcome.payload(), TRUNCATION_HINT);
            format!("The payload after the script (built-in engine)\n\n{block}")
        }
        Ok(_) => "This is not in the script that runs, which is `@__transform_main`.".into(),
        Err(stop) => failure("built-in engine", &stop.diagnostics()),
    };
    Some(format!("{doc}\n\n---\n\n{result}"))
}

fn failure(engine: &str, reasons: &[Diagnostic]) -> String {
    let reasons = reasons.iter().take(MAX_REASONS_SHOWN).map(|it| format!("- {}", escaped(&it.message)));
    format!("The script cannot be applied ({engine}):\n\n{}", Vec::from_iter(reasons).join("\n"))
}
