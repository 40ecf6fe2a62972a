//! Sends the toolchain only the functions that need it, and puts its output in their place.

use std::collections::BTreeMap;
use std::ops::Range;

use mlir_lens_dialects::Func;
use mlir_lens_ide_db::{Diagnostic, Member, Snapshot};
use mlir_lens_ir::{Op, Type};
use mlir_lens_syntax::{TokenKind, symbol_name, tokens};
use rustc_hash::{FxHashMap, FxHashSet};

use super::printed::{Plain, Printed};
use super::{Job, OF_TENSORS, pipelines};

/// Prefixes of the symbols that the passes create. The tool must see existing ones to pick unused names.
const GENERATED_SYMBOL_PREFIXES: [&str; 2] = ["__constant", "dealloc_helper"];

/// An excerpt in the core dialects: the tool's output for some byte ranges, and the original text for the others.
pub(super) struct CoreIr {
    /// Sorted by range.
    replacements: Vec<(Range<usize>, Printed)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    /// `tosa` to `linalg` on tensors.
    Linalg,
    /// `linalg` on memrefs.
    Loops,
    Bufferization,
}

/// Which engine takes the result to the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consumer {
    Builtin,
    Toolchain,
}

/// The excerpt after the pipeline that the user chose, or else after ours.
pub(super) fn lower_to_core(job: &mut Job<'_>, consumer: Consumer) -> Result<CoreIr, Vec<Diagnostic>> {
    let source = job.excerpt.text.clone();
    if let Some(name) = &job.settings.tools.pipeline {
        return Ok(CoreIr { replacements: vec![(0..source.len(), pipelines::named(job, name)?)] });
    }
    let (snapshot, mut groups) = (Snapshot::new(&source), BTreeMap::<_, Vec<_>>::new());
    for item in snapshot.items() {
        for (op, route) in item.lowerable_ops().filter_map(|op| Some((op, choose_route(op, consumer)?))) {
            groups.entry((item.scope_id(), route)).or_default().push((item, op));
        }
    }
    let mut replacements = vec![];
    for ((_, route), functions) in groups {
        let (input, input_symbols) = build_input(&source, &functions);
        let output = match route {
            Route::Linalg => pipelines::lower_to_linalg(job, &input)?,
            Route::Loops => pipelines::lower_to_loops(job, &input)?,
            Route::Bufferization => pipelines::bufferize(job, &input)?,
        };
        let (mut existing, mut generated) = (FxHashMap::default(), String::new());
        for (name, text) in output.split_symbols() {
            if input_symbols.contains(&name) {
                existing.insert(name, text);
            } else {
                generated += text;
            }
        }
        for (item, op) in functions {
            let text =
                op.symbol_name().and_then(|name| existing.get(name)).ok_or_else(|| job.report_missing_function())?;
            replacements.push((item.range(op.span()), Printed(std::mem::take(&mut generated) + text)));
        }
    }
    replacements.sort_by_key(|(range, _)| range.start);
    Ok(CoreIr { replacements })
}

/// `None` unless `op` is a function that `consumer` cannot start from.
fn choose_route(op: Op<'_>, consumer: Consumer) -> Option<Route> {
    let has_tensor = |ty: &Type| ty.contains(&|part| matches!(part, Type::Tensor(_)));
    op.symbol_name().filter(|_| op.name() == "func.func")?;
    if consumer == Consumer::Builtin {
        let mut has_tosa = false;
        op.walk(&mut |inner| has_tosa |= inner.name().starts_with("tosa."));
        return has_tosa.then_some(Route::Linalg);
    }
    let mut route = has_tensor(op.attrs().ty("function_type")).then_some(Route::Bufferization);
    op.walk(&mut |inner| {
        let dialect = inner.name().split('.').next().unwrap_or_default();
        // The parser does not know the types of `tosa` ops, so their names decide.
        let uses_tensors = (dialect != "emitc" && inner.operand_types().chain(inner.result_types()).any(has_tensor))
            || (dialect != "linalg" && OF_TENSORS.contains(&dialect))
            || pipelines::COMPOSITES.contains(&inner.name());
        route =
            route.max(uses_tensors.then_some(Route::Bufferization)).max((dialect == "linalg").then_some(Route::Loops));
    });
    route
}

/// The tool's input for `functions`, which share a module, and the symbols in it.
///
/// Each op keeps its line and column in `source`. Other functions are only declared, and modules are left out.
fn build_input(source: &str, functions: &[Member<'_>]) -> (String, FxHashSet<String>) {
    let (first, snapshot) = (functions[0].0, functions[0].0.snapshot);
    let siblings = first.siblings().flat_map(|item| item.lowerable_ops().map(move |op| (item, op)));
    let mut unused: FxHashMap<_, _> = siblings.filter_map(|(item, op)| Some((op.symbol_name()?, (item, op)))).collect();
    let mut symbols = FxHashSet::from_iter(functions.iter().filter_map(|(_, op)| op.symbol_name()).map(String::from));
    let may_clash = |name: &str| GENERATED_SYMBOL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    unused.retain(|name, _| !symbols.contains(*name));
    let mut pending = functions.to_vec();
    pending.extend(unused.extract_if(|name, _| may_clash(name)).map(|(_, member)| member));

    let aliases = snapshot.items().filter(|item| item.body().ops().len() == 0);
    let aliases = aliases.map(|item| item.start()..item.start() + item.segment().text().len());
    let metadata = first.chunk().metadata_segments.iter().map(|&index| snapshot.segments().range(index));
    let (mut ranges, mut declarations) = (Vec::from_iter(aliases.chain(metadata)), String::new());
    while let Some((item, op)) = pending.pop() {
        symbols.extend(op.symbol_name().map(String::from));
        let range = item.range(op.span());
        let text = &source[range.clone()];
        for spelling in tokens(text, 0).filter(|it| it.kind == TokenKind::Symbol).map(|it| &text[it.range()]) {
            match unused.remove_entry(&*symbol_name(spelling)) {
                Some((name, (_, callee))) if callee.is(Func::Func) => {
                    declarations += &format!("func.func private {spelling}{}\n", callee.ty("function_type"));
                    symbols.insert(name.into());
                }
                other => pending.extend(other.map(|(_, member)| member)),
            }
        }
        ranges.push(range);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    let (mut input, mut end) = (String::new(), 0);
    for range in ranges {
        input += &blank_out(&source[end..range.start]);
        end = range.end;
        input += &source[range];
    }
    (input + &blank_out(&source[end..]) + "\n" + &declarations, symbols)
}

/// White space that ends at the same line and column as `text`.
fn blank_out(text: &str) -> String {
    "\n".repeat(text.matches('\n').count()) + &" ".repeat(text.rsplit('\n').next().map_or(0, str::len))
}

impl CoreIr {
    /// As the built-in engine's input.
    pub fn to_plain(&self, job: &Job<'_>) -> Plain {
        let (mut plain, mut end) = (Plain::default(), 0);
        for (range, printed) in &self.replacements {
            plain.push_source(job, end..range.start);
            plain.append(printed.readable(job));
            end = range.end;
        }
        plain.push_source(job, end..job.excerpt.text.len());
        plain
    }

    /// As a tool's input. The original text has no locations, so it stays on its lines: each replacement takes one.
    pub fn to_tool_input(&self, job: &Job<'_>) -> String {
        let (source, mut input, mut end) = (&job.excerpt.text, String::new(), 0);
        for (range, Printed(printed)) in &self.replacements {
            input += &source[end..range.start];
            for line in printed.lines() {
                let comment = tokens(line, 0).find(|token| token.kind == TokenKind::Comment);
                input.extend([&line[..comment.map_or(line.len(), |token| token.start as usize)], " "]);
            }
            input += &blank_out(&source[range.clone()]);
            end = range.end;
        }
        input + &source[end..]
    }
}
