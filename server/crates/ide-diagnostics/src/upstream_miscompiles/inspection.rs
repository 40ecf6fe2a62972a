//! Where stock MLIR converts without a diagnostic, and its C is wrong or does not compile.

use mlir_lens_dialects::{Func, MemRef};
use mlir_lens_export_c::is_library_name;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Code, Diagnostic, Error, Name, Op, Release, Severity, Span};
use rustc_hash::FxHashSet;

use super::known_values::{Arguments, KnownValues};
use super::{
    aligned_alloc, block_arguments, index_division, loop_bounds, shadowed_symbol, signed_bool, symbol_name,
    while_forwarding,
};

type Lint = fn(Op<'_>, &KnownValues) -> Option<Error>;

/// Each with the first release that has the miscompile. Trunk still has all of them.
const LINTS: &[(Lint, Release)] = &[
    (aligned_alloc::check, Release::BASELINE),
    (block_arguments::check, Release::OLDEST),
    (index_division::check, Release::OLDEST),
    (loop_bounds::check, Release::OLDEST),
    (shadowed_symbol::check, Release::OLDEST),
    (signed_bool::check, Release::OLDEST),
    (symbol_name::check, Release::OLDEST),
    (while_forwarding::check, Release::BASELINE),
];

/// What one function or global shows by itself.
#[derive(Default)]
pub struct Inspection {
    /// Each with the first release that it applies to.
    pub warnings: Vec<(Diagnostic, Release)>,
    /// Calls that pass a known value, with which the callee may show more.
    pub calls: Vec<(Use, Arguments)>,
    /// The first use of each symbol, which C must have seen declared by then.
    pub uses: Vec<Use>,
}

impl Inspection {
    /// Whether both call the same functions with the same arguments.
    pub fn calls_as(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.calls.iter().map(|(site, arguments)| (&site.symbol, arguments)));
        own.eq(other)
    }
}

pub struct Use {
    pub symbol: Name,
    pub span: Span,
}

/// Inspects the verified outermost `op`. A function is taken to be called with `arguments`, where they are given.
pub fn inspect(op: Op<'_>, arguments: &[Option<i64>], cpp: bool) -> Inspection {
    let mut found = Inspection::default();
    let (mut warned, mut used) = (FxHashSet::default(), FxHashSet::default());
    KnownValues::trace(op, arguments, cpp, &mut |op, facts| {
        let warnings = LINTS.iter().filter_map(|(lint, since)| Some((*lint(op, facts)?, *since)));
        found.warnings.extend(warnings.filter(|(warning, _)| warned.insert(warning.span)));
        let Some(symbol) = used_symbol(op) else { return };
        let site = || Use { symbol: symbol.into(), span: op.name_span() };
        found.uses.extend(used.insert(symbol).then(site));
        if op.operands().any(|operand| facts.known(operand).is_some()) {
            found.calls.push((site(), op.operands().map(|operand| facts.known(operand)).collect()));
        }
    });
    found
}

/// The warning for the function or global `definition`, which something earlier in its module uses.
pub fn used_before_definition(definition: Op<'_>) -> Option<Error> {
    let name = definition.symbol_name().filter(|_| definition.is(Func::Func) || definition.is(MemRef::Global))?;
    let would = format!("would use {} before declaring it, so its C does not compile", symbol(name));
    (!is_library_name(name)).then(|| warning(definition, would).at(definition.symbol_span(name)))
}

pub(super) fn used_symbol(op: Op<'_>) -> Option<&str> {
    let attr = if op.is(Func::Call) { "callee" } else { op.is(MemRef::GetGlobal).then_some("name")? };
    Some(op.attrs().text(attr))
}

/// A warning on the name of `op`. Its message is `would`, which follows the name of the release.
pub(super) fn warning(op: Op<'_>, would: impl std::fmt::Display) -> Error {
    let owner = symbol(mlir_lens_ide_db::outermost(op).symbol_name().unwrap_or_default());
    Diagnostic::error(Code::StockMiscompile, op.name_span(), would.to_string())
        .with_severity(Severity::Warning)
        .with_help(format!("the action \"Lower {owner} to EmitC\" gets it right, as does `mlir-lens lower --to emitc`"))
}
