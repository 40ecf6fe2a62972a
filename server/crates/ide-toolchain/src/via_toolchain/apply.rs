//! Rewriting the user's IR with the toolchain: a named pipeline on one function, or a transform script.

use std::ops::Range;

use mlir_lens_ide_db::{Cancel, Chunk, Diagnostic, Item, Severity, Snapshot, TextEdit, function_at, line_end};
use mlir_lens_ide_diagnostics::{Settings, collect_unsilenced_diagnostics};

use super::pipelines::{self, Words};
use super::{Job, builtin_only};
use crate::excerpt::Excerpt;

/// The edit that replaces the function at `offset` with what `pipeline` makes of it, or why there is none.
pub fn pipeline_edit(
    snapshot: &Snapshot,
    settings: &Settings,
    offset: usize,
    pipeline: &str,
) -> Result<TextEdit, String> {
    let (function, item) = function_at(snapshot, offset).zip(snapshot.item_at(offset)).ok_or("there is no function")?;
    let mut job = Job::new(snapshot, settings, Excerpt::of_item(item), function.keyword);
    let printed = pipelines::named(&mut job, pipeline);
    let printed = printed.map_err(|errors| errors.into_iter().next().map(|error| error.message).unwrap_or_default())?;
    let (before, after) = (Snapshot::new(&job.excerpt.text), printed.readable(&job).text);
    let sent: Vec<_> = before.items().filter_map(symbol).map(|(name, _)| name).collect();
    let mut made: Vec<_> = Snapshot::new(&after).items().filter_map(symbol).collect();
    // New symbols, such as the globals of constants, come along.
    made.retain(|(name, _)| *name == function.name || !sent.contains(name));
    if made.iter().all(|(name, _)| *name != function.name) {
        return Err("the function is not in the pipeline's output".into());
    }
    let source = item.segment().text();
    let leading = source[..function.range.start - item.start()].rsplit('\n').next().unwrap_or_default();
    let indent = if leading.trim().is_empty() { leading } else { "" };
    let newline = format!("{}{indent}", line_end(item));
    let lines = made.into_iter().flat_map(|(_, range)| {
        let depth = after[..range.start].bytes().rev().take_while(|&byte| byte == b' ').count();
        after[range].lines().map(move |line| &line[line.bytes().take(depth).take_while(|&byte| byte == b' ').count()..])
    });
    let edit = TextEdit { range: function.range, text: Vec::from_iter(lines).join(&newline) };
    let (old, new) = (errors(snapshot, settings), errors(&snapshot.edit(edit.range.clone(), &edit.text), settings));
    match new.iter().find(|error| !old.contains(error)) {
        Some(error) => Err(format!("its output introduces an error in the file: {error}")),
        None => Ok(edit),
    }
}

/// The name and the text of the symbol that `item` defines, in any dialect, unless it is a module.
fn symbol(item: Item<'_>) -> Option<(String, Range<usize>)> {
    let (text, index) = (item.segment().text(), item.segment().symbol_index());
    let op = &index.ops[*index.symbol_ops.first().filter(|_| item.inner_scope().is_none())? as usize];
    let range = item.start() + op.range.start as usize..item.start() + op.range.end as usize;
    Some((index.name(text, &index.mentions[op.symbol? as usize]).into(), range))
}

fn errors(snapshot: &Snapshot, settings: &Settings) -> Vec<String> {
    let settings = Settings { targets: vec![], release: None, ..builtin_only(settings) };
    let all = collect_unsilenced_diagnostics(snapshot, &settings, &[], &Cancel::default()).unwrap_or_default();
    all.into_iter().filter(|found| found.severity == Severity::Error).map(|found| found.message).collect()
}

/// The document as the toolchain prints it after running the script of each chunk.
pub fn transform_with_toolchain(snapshot: &Snapshot, settings: &Settings) -> Result<String, Vec<Diagnostic>> {
    let chunks = snapshot.layout().chunks.iter().map(|chunk| transform_chunk_with_toolchain(snapshot, settings, chunk));
    chunks.collect::<Result<Vec<_>, _>>().map(|chunks| chunks.join("// -----\n"))
}

pub fn transform_chunk_with_toolchain(
    snapshot: &Snapshot,
    settings: &Settings,
    chunk: &Chunk,
) -> Result<String, Vec<Diagnostic>> {
    let mut ops =
        chunk.items.clone().map(|id| snapshot.item(id)).flat_map(|item| item.body().ops().map(move |op| (item, op)));
    let script = ops.find(|(_, op)| op.name().starts_with("transform.")).map(|(item, op)| item.range(op.name_span()));
    let mut job = Job::new(snapshot, settings, Excerpt::of_chunk(snapshot, chunk), script.unwrap_or(0..0));
    let input = job.excerpt.text.clone();
    let has_script = Words::of(&input).has("transform");
    if has_script && !job.toolchain()?.trusts_file_passes {
        return Err(job.report_missing_trust());
    }
    let flags: &[_] = if has_script { &["--transform-interpreter"] } else { &[] };
    Ok(job.opt(flags, &input)?.readable(&job).text)
}
