//! What an op is, and how it reads in generic form.

use mlir_lens_dialects_tensor::StructuredOp;
use mlir_lens_ide_db::{Item, Snapshot, code_block, code_span, declaration};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ide_toolchain::{find_op_record, op_name_at};
use mlir_lens_ir::print::{Options, print_in_source};
use mlir_lens_ir::{Op, Type};

use super::Hover;

/// The generic form of a longer op would bury the rest of the hover.
const MAX_GENERIC_BYTES: usize = 600;

/// For an op that the parser passed over, as it does in syntax that it does not know.
pub(super) fn of_unread_op(snapshot: &Snapshot, settings: &Settings, offset: usize) -> Option<Hover> {
    let (range, name) = op_name_at(snapshot, offset)?;
    Some(Hover { range, markdown: find_op_record(&settings.tools, &name)?.markdown() })
}

pub(super) fn doc(op: Op<'_>, settings: &Settings) -> Option<String> {
    if let Some(definition) = declaration(op) {
        return Some(format!("{}: {}", code_span(&definition.name), definition.doc));
    }
    if let Some(record) = find_op_record(&settings.tools, op.name()) {
        return Some(record.markdown());
    }
    let (name, dialect) = (code_span(op.name()), code_span(op.name().split_once('.')?.0));
    Some(format!("{name}: an op of the {dialect} dialect, for which the built-in engine has no definition."))
}

pub(super) fn generic_form(item: Item<'_>, op: Op<'_>) -> Option<String> {
    if op.is_generic() || op.span().len() > MAX_GENERIC_BYTES || item.inner_scope().is_some() || !op.is_fully_known() {
        return None;
    }
    let mut is_complete = true;
    op.walk(&mut |inner| {
        // The generic form of a named `linalg` op has a region that its custom form implies.
        is_complete &= StructuredOp::of(inner).is_none_or(|structured| structured.get_body().is_some());
        let mut types = inner.operand_types().chain(inner.result_types());
        is_complete &= !types.any(|ty| ty.contains(&|part| *part == Type::Unknown));
    });
    let text = is_complete.then(|| print_in_source(op, Options { generic: true, ..Options::default() }))?;
    Some(format!("In generic form\n\n{}", code_block("mlir", &text, "")))
}
