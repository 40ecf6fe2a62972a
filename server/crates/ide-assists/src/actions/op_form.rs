//! Writes an op, and the ops inside it, in generic or in custom form.
//!
//! ```text
//! %s = arith.addf %a, %b : f32    <->    %s = "arith.addf"(%a, %b) : (f32, f32) -> f32
//! ```

use mlir_lens_dialects::{EmitC, Scf};
use mlir_lens_ide_db::{TextEdit, outermost};
use mlir_lens_ir::Op;
use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::print::{Options, print_in_source};
use rustc_hash::FxHashSet;

use super::placement::{indent_unit, margin, with_line_ends_of};
use super::selection::LARGE_FUNCTION;
use super::{ActionKind, Cursor, Offer};

pub(super) fn offer(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    if item.inner_scope().is_some() || op.span().len() > LARGE_FUNCTION || !item.errors_in(outermost(op)).is_empty() {
        return None;
    }
    let mut is_printable = op.is_fully_known();
    op.walk(&mut |inner| {
        // The printer would hide segment sizes that are only a stray attribute, or make a property of them.
        is_printable &=
            inner.definition().is_some_and(|definition| definition.has_segments() || !inner.has(SEGMENT_SIZES));
        is_printable = is_printable && has_faithful_custom_form(inner);
        // Of the other dialects we know too little to write the form that the text does not show.
        is_printable &= inner.definition().is_some_and(|definition| definition.covers_all_forms);
    });
    let (generic, text) = (!op.is_generic(), op.body.text());
    let (margin, indent) = (margin(text, op.span().start as usize), indent_unit(text));
    let is_taken = &|name: &str| item.is_module_value(name);
    let options = Options { generic, margin, indent, is_taken, replaces: Some(op.span()), ..Options::default() };
    let (old, new) = (&text[op.span().range()], is_printable.then(|| print_in_source(op, options))?);
    let starts_generic = new.trim_start_matches(|it: char| it != '"' && it != '.').starts_with('"');
    let keeps = |part: &str| new.matches(part).count() == old.matches(part).count();
    if (!generic && starts_generic) || !keeps(" loc(") || !keeps("//") {
        return None;
    }
    let title = format!("Write {} in {} form", op.name(), if generic { "generic" } else { "custom" });
    let edit = TextEdit { range: item.range(op.span()), text: with_line_ends_of(item, new) };
    Some(Offer::new(title, ActionKind::Rewrite, || Some(vec![edit])))
}

fn has_faithful_custom_form(op: Op<'_>) -> bool {
    // MLIR verifies a generic `scf.parallel` with more bounds than steps, which the custom form cannot say.
    if op.is(Scf::Parallel) {
        return (0..2).all(|bounds| op.group_at(bounds).len() == op.group_at(2).len());
    }
    // An expression's arguments go by the names of its operands.
    let mut seen = FxHashSet::default();
    !op.is(EmitC::Expression) || op.operands().all(|operand| operand.pack_index().is_none() && seen.insert(operand.id))
}
