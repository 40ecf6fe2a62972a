//! What one function becomes. Hovers, lenses and the editor's panel all get that from here.

use std::cmp::Reverse;
use std::ops::Range;

use mlir_lens_ide_db::{
    Derived, Diagnostic, Function, Item, Slot, Snapshot, counted, in_text_order, is_function, nearest_function,
};
use mlir_lens_ide_diagnostics::{EngineChoice, Format, Preview, Settings, Target, likely_target};
use mlir_lens_ide_toolchain::{
    Engine, find_fallback_engine, is_accepted_by_toolchain, is_blocker, preview_with_toolchain,
};
use mlir_lens_ir::{Op, OpId};
use mlir_lens_lower::Code;

#[derive(Default)]
struct PreviewCache {
    preview: Slot<Derived<(OpId, Format, Settings), Preview>>,
    status: Slot<Derived<(OpId, Settings), [TargetStatus; Target::ALL.len()]>>,
}

pub(crate) struct PreviewOrigin {
    pub engine: Engine,
    pub command: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionPreview {
    /// Without its `@`.
    pub function: String,
    pub range: Range<usize>,
    pub format: Format,
    pub language: &'static str,
    pub engine: Engine,
    /// What the toolchain ran, as a shell pipeline that reads the IR.
    pub command: Option<String>,
    /// The code, or else the errors in the function, or else what cannot reach the target.
    pub outcome: Result<Listing, Vec<Diagnostic>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// Each op's bytes in the document and its lines in `text`, from 0, in the order of the document.
    pub source_map: Vec<(Range<usize>, Range<u32>)>,
    /// For each line of `text`, the index in `source_map` of the op that it stands for.
    pub line_owners: Vec<Option<usize>>,
}

impl Listing {
    /// `code`, with the part of its source map that is inside `function`.
    fn new(item: Item<'_>, function: Op<'_>, code: &Code) -> Self {
        let mut mappings = Vec::from_iter(code.source_map.iter().filter(|it| function.span().contains(it.source)));
        mappings.sort_by_key(|it| (it.source.start, it.source.end, it.lines.start));
        let mut source_map: Vec<(Range<usize>, Range<u32>)> = Vec::new();
        let mut claims = Vec::new();
        for mapping in mappings {
            let source = item.range(mapping.source);
            match source_map.last_mut() {
                Some((last_source, lines)) if *last_source == source && mapping.lines.start <= lines.end => {
                    lines.end = lines.end.max(mapping.lines.end);
                }
                _ => source_map.push((source, mapping.lines.clone())),
            }
            claims.extend((!mapping.is_folded).then(|| (mapping.lines.clone(), source_map.len() - 1)));
        }
        // Longest first, so that a nested op overwrites the op around it.
        claims.sort_by_key(|(lines, _)| Reverse(lines.len()));
        let mut line_owners = vec![None; code.text.lines().count()];
        for (lines, index) in claims {
            let owners = line_owners.iter_mut().take(lines.end as usize).skip(lines.start as usize);
            owners.for_each(|owner| *owner = Some(index));
        }
        Self { text: code.text.clone(), source_map, line_owners }
    }
}

/// The function at or nearest to `offset` in `format`, or else in the target that it is most likely meant for.
pub fn preview(
    snapshot: &Snapshot,
    settings: &Settings,
    offset: usize,
    format: Option<Format>,
) -> Option<FunctionPreview> {
    let (item, op) = nearest_function(snapshot, offset)?;
    let format =
        choose_supported_format(format.unwrap_or_else(|| likely_target(item, op, settings).format()), settings);
    let placed = |preview: &Preview| match preview {
        Ok(previewed) => Ok(Listing::new(item, op, &previewed.code)),
        Err(blockers) => Err(in_text_order(blockers.iter().map(|found| Diagnostic::placed(item, found)).collect())),
    };
    let (outcome, PreviewOrigin { engine, command }) =
        with_preview(item, op, format, settings, |it, origin| (placed(it), origin));
    let (Function { name, range, .. }, language) = (Function::new((item, op)), format.language(settings));
    Some(FunctionPreview { function: name, range, format, language, engine, command, outcome })
}

/// The only producer of previews: passes that of the function or global `op` to `show`.
pub(crate) fn with_preview<T>(
    item: Item<'_>,
    op: Op<'_>,
    format: Format,
    settings: &Settings,
    show: impl FnOnce(&Preview, PreviewOrigin) -> T,
) -> T {
    let by_toolchain = |engine| {
        let (preview, command) = preview_with_toolchain((item, op), engine, format, settings, true)?;
        Some((preview, PreviewOrigin { engine, command }))
    };
    if let Some((preview, origin)) =
        is_for_toolchain(item, op, settings).then(|| by_toolchain(Engine::Toolchain)).flatten()
    {
        return show(&preview, origin);
    }
    let (errors, builtin) = (item.errors_in(op), PreviewOrigin { engine: Engine::Builtin, command: None });
    if !errors.is_empty() {
        return show(&Err(errors), builtin);
    }
    let key = (op.id, format, settings.clone());
    let own = item
        .cache()
        .extensions
        .get::<PreviewCache>()
        .preview
        .derive(item, key, |around| format.preview(op, around, settings));
    let refusals = own.value.as_ref().err();
    match refusals
        .and_then(|refusals| find_fallback_for_op(item, op, format, settings, refusals))
        .and_then(by_toolchain)
    {
        Some((preview, origin)) => show(&preview, origin),
        None if let Some(refusals) = refusals => show(&Err(filter_blockers(item, op, settings, refusals)), builtin),
        None => show(&own.value, builtin),
    }
}

/// The built-in engine cannot lower what only the toolchain accepts.
fn is_for_toolchain(item: Item<'_>, op: Op<'_>, settings: &Settings) -> bool {
    let is_overruled = is_accepted_by_toolchain(item) && settings.tools.verifying().is_some();
    (settings.tools.engine == EngineChoice::Toolchain || is_overruled) && is_function(op)
}

fn find_fallback_for_op(
    item: Item<'_>,
    op: Op<'_>,
    format: Format,
    settings: &Settings,
    refusals: &[mlir_lens_ir::Diagnostic],
) -> Option<Engine> {
    if !is_function(op) || settings.tools.toolchain.is_none() {
        return None;
    }
    let refusals: Vec<_> = refusals.iter().map(|found| Diagnostic::placed(item, found)).collect();
    find_fallback_engine(item.snapshot, settings, format, &refusals)
}

fn filter_blockers(
    item: Item<'_>,
    op: Op<'_>,
    settings: &Settings,
    refusals: &[mlir_lens_ir::Diagnostic],
) -> Vec<mlir_lens_ir::Diagnostic> {
    let blocks = |found: &&_| is_blocker(item.snapshot, settings, &Diagnostic::placed(item, found));
    refusals.iter().filter(|found| !is_function(op) || blocks(found)).cloned().collect()
}

/// `format`, unless the chosen engine cannot write it.
pub(crate) fn choose_supported_format(format: Format, settings: &Settings) -> Format {
    match (format, settings.tools.engine) {
        (Format::Spirv, EngineChoice::Toolchain) => Format::SpirvDialect,
        _ => format,
    }
}

/// One line on how far the function at `offset` gets: `C ✓ · LLVM ✓ · SPIR-V: 2 blockers`. It starts no tool.
pub fn lowering_status(snapshot: &Snapshot, settings: &Settings, offset: usize) -> Option<String> {
    let (item, op) = nearest_function(snapshot, offset)?;
    let (errors, is_for_toolchain) = (item.errors_in(op).len(), is_for_toolchain(item, op, settings));
    if errors > 0 && !is_for_toolchain {
        return Some(format!("No preview: {}", counted(errors as i64, "error")));
    }
    let own = item.cache().extensions.get::<PreviewCache>().status.derive(item, (op.id, settings.clone()), |around| {
        Target::ALL.map(|target| match is_for_toolchain {
            true => TargetStatus::Delegated(Engine::Toolchain),
            false => {
                let own = Some(target.blockers(op, around, settings)).filter(|own| !own.is_empty());
                let fallback =
                    own.as_ref().and_then(|own| find_fallback_for_op(item, op, target.format(), settings, own));
                fallback.map_or(
                    TargetStatus::Known(own.map(|own| filter_blockers(item, op, settings, &own).len())),
                    TargetStatus::Delegated,
                )
            }
        })
    });
    let of_target = |(target, status): (Target, TargetStatus)| {
        let (name, format) =
            (target.name().trim_end_matches(" IR"), choose_supported_format(target.format(), settings));
        let known = match status {
            TargetStatus::Known(count) => Some(count),
            TargetStatus::Delegated(engine) => {
                let made = preview_with_toolchain((item, op), engine, format, settings, false);
                made.map(|(preview, _)| preview.err().map(|blockers| blockers.len()))
            }
        };
        match known {
            Some(None) => format!("{name} ✓"),
            Some(Some(count)) => format!("{name}: {}", counted(count as i64, "blocker")),
            None => format!("{name} by toolchain"),
        }
    };
    Some(Vec::from_iter(Target::ALL.into_iter().zip(own.value).map(of_target)).join(" · "))
}

/// What the built-in engine can tell of a function's way to one target.
#[derive(Clone, Copy)]
pub(crate) enum TargetStatus {
    /// With the number of blockers, if there are any.
    Known(Option<usize>),
    Delegated(Engine),
}
