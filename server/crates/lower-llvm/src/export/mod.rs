//! The `llvm` dialect to LLVM IR.

mod constants;
mod function;
mod function_attrs;
mod instructions;
mod names;
mod types;

use std::collections::BTreeSet;
use std::fmt::Write;

use mlir_lens_dialects::Llvm;
use mlir_lens_ir::{Body, Diagnostic, Op, Type};
use mlir_lens_lower::{Code, LegalizationError, LegalizationErrors, LegalizationResult, Writer, discardable};
use rustc_hash::FxHashMap;

pub use constants::has_short_form;
pub(crate) use constants::{constant_text, string_text, wide_elements};
pub(crate) use function_attrs::reaches_llvm;
pub use types::type_text;

use crate::{TARGET, TRANSLATE_HELP};

/// Whether `mlir-translate` acts on the attributes of `dialect`, whichever op has them.
fn is_translated(dialect: &str) -> bool {
    matches!(dialect, "llvm" | "nvvm" | "rocdl" | "xevm" | "omp" | "acc")
}

pub(crate) struct Exported {
    pub code: Code,
    /// The declaration of each intrinsic that it calls, as a line.
    pub intrinsics: BTreeSet<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Output,
    /// Only the errors count, so the first element of an array stands for all.
    Checking,
}

#[derive(Default)]
struct Exporter {
    purpose: Purpose,
    out: Writer,
    intrinsics: BTreeSet<String>,
    types: FxHashMap<Type, std::rc::Rc<str>>,
    names: names::Names,
    errors: LegalizationErrors,
}

/// Translates the verified outermost ops of `body`, or gives every reason why they have no translation.
pub(crate) fn export(body: &Body) -> Result<Exported, Vec<Diagnostic>> {
    export_for(Purpose::Output, body)
}

/// Gives the reasons alone.
pub(crate) fn check(body: &Body) -> Result<(), Vec<Diagnostic>> {
    export_for(Purpose::Checking, body).map(drop)
}

fn export_for(purpose: Purpose, body: &Body) -> Result<Exported, Vec<Diagnostic>> {
    let mut exporter = Exporter { purpose, ..Exporter::default() };
    for (position, op) in body.ops().enumerate() {
        if position > 0 && op.is(Llvm::Func) {
            exporter.out.end_line("");
        }
        let first_line = exporter.out.line;
        let outcome = check_attrs(op).and_then(|()| match op.kind() {
            Some(Llvm::Func) => exporter.function(op),
            Some(Llvm::Global) => exporter.global(op),
            _ => Err(LegalizationError::unsupported_op(op, TARGET)),
        });
        outcome.unwrap_or_else(|error| exporter.errors.push(error));
        exporter.out.map(op.span(), first_line..exporter.out.line);
    }
    exporter.errors.into_result()?;
    Ok(Exported { code: exporter.out.finish(), intrinsics: exporter.intrinsics })
}

/// Rejects an attribute that may mean something to LLVM, and that we would leave out.
fn check_attrs(op: Op<'_>) -> LegalizationResult {
    let is_harmless = |name: &str| {
        matches!(
            name,
            "operandSegmentSizes" | "sym_visibility" | "no_inline" | "llvm.emit_c_interface" | "llvm.bareptr"
        ) || name.split_once('.').is_some_and(|(dialect, _)| !is_translated(dialect))
            || (op.is(Llvm::Func) && op.get(name).is_some_and(|value| function_attrs::is_function_attr(name, value)))
    };
    // These are words in the custom form, and may be anything in the generic one.
    let words = [
        "overflowFlags",
        "fastmathFlags",
        "linkage",
        "predicate",
        "bin_op",
        "ordering",
        "success_ordering",
        "failure_ordering",
    ];
    let unread =
        words.into_iter().filter(|name| op.has(name) && op.keyword(name).is_empty() && op.int(name) != Some(0));
    let weights = Some("branch_weights").filter(|name| op.has(name));
    match discardable(op).map(|(name, _)| name).filter(|name| !is_harmless(name)).chain(unread).chain(weights).next() {
        Some(name) => {
            Err(LegalizationError::new(op, TARGET, format_args!("the built-in engine cannot translate its '{name}'"))
                .with_help(TRANSLATE_HELP))
        }
        None => Ok(()),
    }
}

/// `private ` and the like. External linkage goes without saying.
fn linkage(op: Op<'_>) -> String {
    match op.keyword("linkage") {
        "" | "external" => String::new(),
        word => format!("{word} "),
    }
}

impl Exporter {
    fn ty(&mut self, op: Op<'_>, ty: &Type) -> LegalizationResult<std::rc::Rc<str>> {
        if let Some(text) = self.types.get(ty) {
            return Ok(text.clone());
        }
        let text = type_text(ty).ok_or_else(|| {
            LegalizationError::new(op, TARGET, format_args!("the built-in engine cannot translate '{ty}'"))
        })?;
        Ok(self.types.entry(ty.clone()).or_insert(text.into()).clone())
    }

    fn global(&mut self, op: Op<'_>) -> LegalizationResult {
        let ty = op.attrs().ty("type");
        let (value, linkage) = match (op.attrs().get("value"), op.keyword("linkage")) {
            (Some(value), _) => (Some(self.constant(op, value, ty)?), linkage(op)),
            (None, "" | "external") => (None, "external ".into()),
            (None, "extern_weak") => (None, linkage(op)),
            (None, _) => (Some("undef".into()), linkage(op)),
        };
        let mut line = format!("{} = {linkage}", names::global(op.text("sym_name")));
        line.extend(op.int("addr_space").filter(|&space| space != 0).map(|space| format!("addrspace({space}) ")));
        _ = write!(line, "{} {}", if op.has("constant") { "constant" } else { "global" }, self.ty(op, ty)?);
        self.out.write(&line);
        value.iter().flat_map(|value| [" ", value]).for_each(|text| self.out.write(text));
        self.out.end_line(&op.int("alignment").map(|bytes| format!(", align {bytes}")).unwrap_or_default());
        Ok(())
    }
}
