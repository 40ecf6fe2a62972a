//! One outermost op by itself, as the editor judges and shows it.

use mlir_lens_export_c::{Context, Style, to_c};
use mlir_lens_ir::{Body, Diagnostic, Lookup, Op, Release, Symbols};
use mlir_lens_lower::{Code, Mapping, ModuleContext};

use crate::convert::{Lowered, is_translatable, lower_symbol};
use crate::retarget::retarget_body;
use crate::symbol_names::preferred;
use crate::{Options, find_punned_types};

/// Why the verified outermost `op` cannot become C.
pub fn check_legality(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Vec<Diagnostic> {
    if is_exported_as_is(op, options) {
        return mlir_lens_export_c::check_legality(op, &options.to_export_options());
    }
    let outcome = lower_symbol(op, module_context, options, &[]).and_then(|it| check_export(&it.body, options));
    outcome.err().unwrap_or_default()
}

pub(crate) fn is_exported_as_is(op: Op<'_>, options: &Options) -> bool {
    options.style == Style::Upstream && is_translatable(op) && !options.types.applies_to(op)
}

pub(crate) fn check_export(body: &Body, options: &Options) -> Result<(), Vec<Diagnostic>> {
    let errors: Vec<_> =
        body.ops().flat_map(|op| mlir_lens_export_c::check_legality(op, &options.to_export_options())).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// The C of the verified outermost `op` alone, without includes or prototypes.
pub fn preview(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Result<Code, Vec<Diagnostic>> {
    if is_exported_as_is(op, options) {
        return to_c(op, &options.to_export_options(), &Context::default(), module_context);
    }
    let lowered = lower_alone(op, module_context, options)?;
    export(&lowered.body, options, &lowered.context, module_context)
}

/// The same in EmitC.
pub fn dialect_preview(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    options: &Options,
    release: Release,
) -> Result<Code, Vec<Diagnostic>> {
    print_emitc(&lower_alone(op, module_context, options)?.body, options, release)
}

/// The EmitC of `body`, provided that it has C.
pub(crate) fn print_emitc(body: &Body, options: &Options, release: Release) -> Result<Code, Vec<Diagnostic>> {
    check_export(body, options)?;
    Ok(concatenate(retarget_body(body, release)?.iter().map(|body| Code::printed(body, release))))
}

fn lower_alone(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Result<Lowered, Vec<Diagnostic>> {
    let mut lowered = lower_symbol(op, module_context, options, &find_punned_types(op))?;
    lowered.rename(|name| {
        if let Lookup::Found(symbol) = module_context.lookup(name) { Some(preferred(name, &symbol)) } else { None }
    });
    Ok(lowered)
}

pub(crate) fn export(
    body: &Body,
    options: &Options,
    context: &Context,
    symbols: &dyn Symbols,
) -> Result<Code, Vec<Diagnostic>> {
    let pieces = body.ops().map(|op| to_c(op, &options.to_export_options(), context, symbols));
    pieces.collect::<Result<Vec<_>, _>>().map(concatenate)
}

fn concatenate(pieces: impl IntoIterator<Item = Code>) -> Code {
    let mut whole = Code::default();
    for code in pieces {
        let first_line = whole.text.matches('\n').count() as u32;
        whole.text = if whole.text.is_empty() { code.text } else { whole.text + &code.text };
        whole.source_map.extend(
            code.source_map
                .into_iter()
                .map(|it| Mapping { lines: it.lines.start + first_line..it.lines.end + first_line, ..it }),
        );
    }
    whole
}
