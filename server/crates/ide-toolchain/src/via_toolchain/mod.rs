//! Lowering that the user's toolchain has a part in: down to the core for the built-in engine, or all the way.

mod apply;
mod job;
mod op_syntax;
mod ownership;
mod partition;
mod passes;
mod pipelines;
mod printed;
mod refusals;
mod runs;
mod stock;

use std::ops::Range;
use std::sync::Arc;

use mlir_lens_ide_db::{Diagnostic, Member, Snapshot, declaration, function_ops};
use mlir_lens_ide_diagnostics::{EngineChoice, Format, LlvmOptions, Preview, Previewed, Settings};
use mlir_lens_ir::{LegalizationReason, Release, Span, Type};
use mlir_lens_lower::TargetProfile;

pub use apply::pipeline_edit;
pub use apply::{transform_chunk_with_toolchain, transform_with_toolchain};
pub(crate) use job::Job;
use partition::{Consumer, lower_to_core};
pub use refusals::{may_need_toolchain, remove_delegated_refusals, resolve_delegated_refusals};

use crate::excerpt::Excerpt;
use crate::{Engine, LowerError};

/// The dialects that stock MLIR bufferizes before its conversions.
const OF_TENSORS: [&str; 4] = ["linalg", "tensor", "tosa", "bufferization"];

/// What the built-in engine lacks for an op that it refuses.
#[derive(PartialEq)]
enum Cause {
    Tosa,
    /// Only a named pipeline can remove it.
    Tensor,
    Vector,
    OtherDialect,
}

/// Whether `ty` is a vector whose first two dimensions have fixed sizes.
fn is_unrollable_vector(ty: &Type) -> bool {
    matches!(ty, Type::Vector(vector) if vector.rank() > 1 && vector.scalable & 0b11 == 0)
}

fn classify_refusal(snapshot: &Snapshot, refusal: &Diagnostic) -> Option<Cause> {
    let has_illegal_type = |test: fn(&Type) -> bool| matches!(&refusal.reason, Some(LegalizationReason::IllegalTypes(types)) if types.iter().any(|ty| ty.contains(&test)));
    let (_, op) = snapshot.op_at(refusal.range.start)?;
    let lowerable_definition = declaration(op).filter(|definition| definition.is_lowerable());
    match (op.name().split('.').next().unwrap_or_default(), lowerable_definition) {
        ("vector", None) => Some(Cause::Vector),
        ("tosa", _) => Some(Cause::Tosa),
        (dialect, _) if OF_TENSORS.contains(&dialect) => Some(Cause::Tensor),
        (_, None) => Some(Cause::OtherDialect),
        _ if has_illegal_type(is_unrollable_vector) => Some(Cause::Vector),
        ("emitc", _) => None,
        _ => has_illegal_type(|ty| matches!(ty, Type::Tensor(_))).then_some(Cause::Tensor),
    }
}

/// Whether `refusal` stands with the toolchain too. One of a `tosa` op does not, so it is not what blocks a lowering.
pub fn is_blocker(snapshot: &Snapshot, settings: &Settings, refusal: &Diagnostic) -> bool {
    settings.tools.verifying().is_none() || classify_refusal(snapshot, refusal) != Some(Cause::Tosa)
}

/// Who takes over after the built-in engine has made these refusals, if anyone can do better.
pub fn find_fallback_engine(
    snapshot: &Snapshot,
    settings: &Settings,
    format: Format,
    refusals: &[Diagnostic],
) -> Option<Engine> {
    settings.tools.toolchain.as_ref().filter(|_| settings.tools.engine == EngineChoice::Auto)?;
    let causes = Vec::from_iter(refusals.iter().filter_map(|refusal| classify_refusal(snapshot, refusal)));
    let [has_tosa, has_vectors, has_others] =
        [Cause::Tosa, Cause::Vector, Cause::OtherDialect].map(|it| causes.contains(&it));
    match settings.tools.pipeline {
        Some(_) => (!causes.is_empty()).then_some(Engine::Both),
        None if has_others => None,
        // Stock MLIR unrolls vectors only on its way to LLVM, and that way heeds neither our options nor `dlti`.
        None if has_vectors => {
            let is_llvm = matches!(format, Format::Llvm | Format::LlvmDialect);
            let mut items = refusals.iter().filter_map(|refusal| snapshot.item_at(refusal.range.start));
            let has_default_index = items.all(|item| {
                TargetProfile::resolve(None, &item.symbols()).index_bits == TargetProfile::DEFAULT.index_bits
            });
            (is_llvm && has_default_index && settings.llvm == LlvmOptions::default()).then_some(Engine::Toolchain)
        }
        None => has_tosa.then_some(Engine::Both),
    }
}

fn builtin_only(settings: &Settings) -> Settings {
    let release = settings.find_release().map(Release::clamp_to_printable);
    Settings { tools: Arc::default(), release, ..settings.clone() }
}

/// The excerpt of `job` in `format`, or only `function` with what it needs.
pub(crate) fn program(
    job: &mut Job<'_>,
    engine: Engine,
    format: Format,
    function: Option<&str>,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    if engine == Engine::Toolchain {
        return stock::emit(job, format, function).map(|emitted| emitted.code);
    }
    let core = lower_to_core(job, Consumer::Builtin)?.to_plain(job);
    let lowered = crate::lower_to_bytes(&Snapshot::new(&core.text), &builtin_only(job.settings), format, function);
    lowered.map_err(|error| match error {
        LowerError::Blocked(found) => found.into_iter().map(|found| core.map_to_source(job, found)).collect(),
        LowerError::SeveralChunks | LowerError::NoSuchFunction { .. } => job.report_missing_function(),
    })
}

/// The preview of `op` by `engine`, and the command that the toolchain ran. Unless it `may_start` a process, only
/// earlier runs can give one.
pub fn preview_with_toolchain(
    (item, op): Member<'_>,
    engine: Engine,
    format: Format,
    settings: &Settings,
    may_start: bool,
) -> Option<(Preview, Option<String>)> {
    let mut job = Job::new(item.snapshot, settings, Excerpt::of_item(item), item.range(op.name_span()));
    job.may_start = may_start;
    let name = op.symbol_name().unwrap_or_default();
    let made = match engine {
        Engine::Toolchain => stock::emit(&mut job, format, Some(name)).map(stock::Emitted::listing),
        _ => finished_by_builtin(&mut job, format, name),
    };
    let whole = item.range(op.span());
    let own_span = |range: &Range<usize>| {
        let is_own = whole.start <= range.start && range.end <= whole.end;
        is_own.then(|| Span { start: (range.start - item.start()) as u32, end: (range.end - item.start()) as u32 })
    };
    let preview = match made {
        Ok(Mapped { text, demands, origins }) => {
            let span_at = |offset| item.snapshot.op_at(offset).and_then(|(item, op)| own_span(&item.range(op.span())));
            let source_map = origins.into_iter().filter_map(|it| Some(it.with_source(span_at(it.source)?))).collect();
            Ok(Previewed { code: mlir_lens_lower::Code { text, source_map }, demands, own_start: 0 })
        }
        Err(blockers) => {
            let in_item = |Diagnostic { range, message, label, help, .. }| {
                let span = own_span(&range);
                let label =
                    if span.is_some() { label } else { Some("in a symbol or alias that this function uses".into()) };
                let error = *op.error(message).at(span.unwrap_or(op.name_span()));
                mlir_lens_ir::Diagnostic { code: mlir_lens_ir::Code::NoLowering, label, help, ..error }
            };
            Err(blockers.into_iter().map(in_item).collect())
        }
    };
    (!job.has_cache_miss).then(|| (preview, job.command()))
}

struct Mapped {
    text: String,
    demands: Option<String>,
    /// Offsets in the document, with the lines of `text` that came from there.
    origins: Vec<mlir_lens_lower::Mapping<usize>>,
}

fn finished_by_builtin(job: &mut Job<'_>, format: Format, name: &str) -> Result<Mapped, Vec<Diagnostic>> {
    let core = lower_to_core(job, Consumer::Builtin)?.to_plain(job);
    let (snapshot, settings) = (Snapshot::new(&core.text), builtin_only(job.settings));
    let mut read = function_ops(&snapshot);
    let (item, op) =
        read.find(|(_, op)| op.symbol_name() == Some(name)).ok_or_else(|| job.report_missing_function())?;
    let errors = item.errors_in(op);
    match if errors.is_empty() { format.preview(op, &item.symbols(), &settings) } else { Err(errors) } {
        Ok(Previewed { code, demands, .. }) => {
            let own = code.source_map.into_iter().filter(|it| op.span().contains(it.source));
            let origins = own.filter_map(|it| Some(it.with_source(core.origin(job, item.range(it.source).start)?)));
            Ok(Mapped { text: code.text, demands, origins: origins.collect() })
        }
        Err(found) => Err(found.iter().map(|found| core.map_to_source(job, Diagnostic::placed(item, found))).collect()),
    }
}
