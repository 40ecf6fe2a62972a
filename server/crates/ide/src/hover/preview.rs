//! What a function, a global or one op becomes in the target, or what keeps it from there.

use std::collections::BTreeSet;

use mlir_lens_ide_db::{Item, MAX_BLOCK_LINES, code_block, code_span, declaration, escaped, line_around};
use mlir_lens_ide_diagnostics::{Format, Preview, Previewed, Settings, Target, likely_target};
use mlir_lens_ide_toolchain::Engine;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Diagnostic, Op, Trait};

use crate::preview::{PreviewOrigin, choose_supported_format, with_preview};
use crate::previewable::is_previewable;

const MAX_BLOCKERS_SHOWN: usize = 10;
/// Spelling each weight of a model takes seconds, and a hover has room for only the first few.
const MAX_ELEMENTS_SHOWN: i64 = 1 << 14;
const TRUNCATION_HINT: &str = "The code lens, or the action \"Show the preview\", opens everything.";

pub(super) fn of_symbol(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<String> {
    if !is_previewed(op) || !is_previewable(op, settings) {
        return None;
    }
    View { settings, target: likely_target(item, op, settings) }.symbol(item, op)
}

pub(super) fn of_op(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<String> {
    let owner = std::iter::once(op).chain(op.ancestors()).find(|&outer| is_previewed(outer));
    let owner = owner.filter(|&owner| is_previewable(owner, settings))?;
    let view = View { settings, target: likely_target(item, owner, settings) };
    match owner == op {
        true => view.symbol(item, op),
        false => view.with_preview(item, owner, |preview, origin| view.lines_of(item, op, preview, &origin)),
    }
}

/// Whether `op` is lowered by itself: a function or a global, and not a module.
fn is_previewed(op: Op<'_>) -> bool {
    declaration(op).is_some_and(|definition| {
        definition.is_lowerable() && definition.has(Trait::Symbol) && !definition.has(Trait::SymbolTable)
    })
}

/// How many elements the initializer of the global `op` would list.
fn listed_elements(op: Op<'_>) -> Option<i64> {
    let ty = match op.get("initial_value").or_else(|| op.get("value"))? {
        Attr::Dense(dense) if !dense.is_zero() => &dense.ty,
        Attr::Resource(resource) => &resource.ty,
        _ => return None,
    };
    ty.as_shaped()?.count()
}

struct View<'a> {
    settings: &'a Settings,
    target: Target,
}

impl View<'_> {
    fn symbol(&self, item: Item<'_>, op: Op<'_>) -> Option<String> {
        let name = op.symbol_name().filter(|_| is_previewed(op))?;
        let (name, target) = (code_span(&symbol(name).to_string()), self.target.name());
        if let Some(count) = listed_elements(op).filter(|&count| count > MAX_ELEMENTS_SHOWN) {
            return Some(format!("{name} has {count} elements, too many for a preview."));
        }
        Some(self.with_preview(item, op, |preview, PreviewOrigin { engine, command }| {
            let (is_exact, engine) = (engine == Engine::Toolchain, describe_origin(engine));
            match preview {
                Ok(previewed) => {
                    let command = command.filter(|_| is_exact).map(|it| format!("\n\nMade by {}", code_span(&it)));
                    format!("{name} in {target} ({engine})\n\n{}{}", self.whole(previewed), command.unwrap_or_default())
                }
                Err(blockers) => {
                    format!("{name} cannot be lowered to {target} ({engine}):\n\n{}", list(item, blockers))
                }
            }
        }))
    }

    /// Code that is too long to show begins at the function itself.
    fn whole(&self, Previewed { code, demands, own_start }: &Previewed) -> String {
        let mut paragraphs = Vec::from_iter(demands.as_deref().map(escaped));
        let skipped = if code.text.lines().count() > MAX_BLOCK_LINES { *own_start } else { 0 };
        if skipped > 0 {
            paragraphs.push(format!("After {skipped} lines of declarations and callees:"));
        }
        paragraphs.push(self.block(&code.text.split_inclusive('\n').skip(skipped).collect::<String>()));
        paragraphs.join("\n\n")
    }

    /// What became of `op` in the preview of the function around it.
    fn lines_of(&self, item: Item<'_>, op: Op<'_>, preview: &Preview, origin: &PreviewOrigin) -> Option<String> {
        let (target, engine) = (self.target.name(), describe_origin(origin.engine));
        let code = match preview {
            Ok(previewed) => &previewed.code,
            Err(blockers) => {
                let own: Vec<_> = blockers.iter().filter(|found| op.span().contains(found.span)).cloned().collect();
                return Some(match own.is_empty() {
                    true => format!("Something else keeps this function from {target}: hover over its name."),
                    false => format!("Cannot be lowered to {target} ({engine}):\n\n{}", list(item, &own)),
                });
            }
        };
        let inside = code.source_map.iter().filter(|it| op.span().contains(it.source));
        let mut numbers: BTreeSet<u32> = inside.flat_map(|it| it.lines.clone()).collect();
        // The statements after a loop or a branch read the variables that hold its results.
        let later = code.source_map.iter().filter(|it| op.regions().len() > 0 && it.source.start >= op.span().end);
        let own = &numbers - &later.flat_map(|it| it.lines.clone()).collect();
        if !own.is_empty() {
            numbers = own;
        }
        let lines = (0..=*numbers.last()?).zip(code.text.lines()).filter(|(number, _)| numbers.contains(number));
        let lines: Vec<_> = lines.map(|(_, line)| line).collect();
        Some(format!("In {target} ({engine})\n\n{}", self.block(&dedented(&lines))))
    }

    fn with_preview<T>(&self, item: Item<'_>, op: Op<'_>, show: impl FnOnce(&Preview, PreviewOrigin) -> T) -> T {
        with_preview(item, op, self.format(), self.settings, show)
    }

    fn format(&self) -> Format {
        choose_supported_format(self.target.format(), self.settings)
    }

    fn block(&self, code: &str) -> String {
        code_block(self.format().language(self.settings), code, TRUNCATION_HINT)
    }
}

fn describe_origin(engine: Engine) -> &'static str {
    match engine {
        Engine::Builtin => "built-in engine",
        Engine::Both => "toolchain, then built-in engine",
        Engine::Toolchain => "toolchain",
    }
}

/// Each blocker, with the line of source that it is in.
fn list(item: Item<'_>, blockers: &[Diagnostic]) -> String {
    let mut blockers: Vec<_> = blockers.iter().collect();
    blockers.sort_by_key(|blocker| blocker.span);
    let entry = |blocker: &&Diagnostic| {
        let mut entry = format!("- {}", escaped(&blocker.message));
        entry.extend(blocker.label.iter().map(|label| format!(" ({})", escaped(label))));
        let line = line_around(item.body().text(), blocker.span.start as usize);
        entry.extend((!line.is_empty()).then(|| format!("  \n  in {}", code_span(line))));
        entry.extend(blocker.help.iter().map(|help| format!("  \n  help: {}", escaped(help))));
        entry
    };
    let mut entries: Vec<_> = blockers.iter().take(MAX_BLOCKERS_SHOWN).map(entry).collect();
    if blockers.len() > entries.len() {
        entries.push(format!("- and {} more. {TRUNCATION_HINT}", blockers.len() - entries.len()));
    }
    entries.join("\n")
}

fn dedented(lines: &[&str]) -> String {
    let indents = lines.iter().filter(|line| !line.trim().is_empty());
    let indent = indents.map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}
