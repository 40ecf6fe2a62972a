//! Bufferizes a function, or rewrites its `linalg` ops on memrefs as loops.
//!
//! ```text
//! %t = tensor.empty() : tensor<4xf32>                        ->    %t = memref.alloc() : memref<4xf32>
//! linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)         ->    scf.for %i = %c0 to %c4 step %c1 { … }
//! ```

use mlir_lens_dialects::Func;
use mlir_lens_dialects_tensor::linalg::StructuredOp;
use mlir_lens_ide_db::{Item, TextEdit, items_that_mention};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::print::{Options, print};
use mlir_lens_ir::{Op, Type};
use mlir_lens_lower::Prepared;
use mlir_lens_transforms::{Pass, StageTarget};
use mlir_lens_transforms_tensor::{bufferize, decompose_linalg, decompose_tensor, loops};

use super::placement::{indent_unit, margin, preserve_comments, with_line_ends_of};
use super::selection::{LARGE_FUNCTION, symbol_around};
use super::{ActionKind, Cursor, Offer};

const BUFFERIZATION: &[Pass] =
    &[decompose_linalg::decompose_linalg_ops, decompose_tensor::decompose_tensor_ops, bufferize::bufferize];

pub(super) fn offer_bufferization(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (function, name) = find_function(item, op)?;
    let changes_signature = function.attrs().ty("function_type").parts().any(is_tensor);
    // A caller or a callee would keep its tensors.
    let has_caller = || items_that_mention(item, name).any(|other| other.id != item.id) || item.body().ops().len() > 1;
    let applies = (changes_signature || contains_op(function, uses_tensor))
        && !(changes_signature && has_caller())
        && !contains_op(function, |inner| {
            inner.kind::<Func>().is_some() && !inner.is(Func::Return) && uses_tensor(inner)
        });
    applies.then(|| create_offer(format!("Bufferize {}", symbol(name)), item, function, BUFFERIZATION))?
}

pub(super) fn offer_loops(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (function, name) = find_function(item, op)?;
    let applies =
        contains_op(function, |inner| StructuredOp::of(inner).is_some()) && !contains_op(function, uses_tensor);
    let title = || format!("Lower linalg in {} to loops", symbol(name));
    applies.then(|| create_offer(title(), item, function, &[loops::lower_to_loops]))?
}

/// The valid function around `op`, if all of its ops can be printed.
fn find_function<'a>(item: Item<'a>, op: Op<'a>) -> Option<(Op<'a>, &'a str)> {
    let is_printable = |function| !contains_op(function, |inner| inner.definition().is_none());
    symbol_around(op).filter(|&(it, _)| it.is(Func::Func) && item.errors_in(it).is_empty() && is_printable(it))
}

fn is_tensor(ty: &Type) -> bool {
    matches!(ty, Type::Tensor(_))
}

fn uses_tensor(op: Op<'_>) -> bool {
    op.operand_types().chain(op.result_types()).any(is_tensor)
}

fn contains_op(root: Op<'_>, predicate: impl Fn(Op<'_>) -> bool) -> bool {
    let mut is_found = false;
    root.walk(&mut |op| is_found = is_found || predicate(op));
    is_found
}

fn create_offer<'a>(title: String, item: Item<'a>, function: Op<'a>, passes: &'static [Pass]) -> Option<Offer<'a>> {
    let offer = Offer::new(title, ActionKind::Rewrite, move || apply_passes(item, function, passes));
    if item.body().text().len() <= LARGE_FUNCTION { offer.tried(item) } else { Some(offer) }
}

fn apply_passes(item: Item<'_>, function: Op<'_>, passes: &[Pass]) -> Option<Vec<TextEdit>> {
    let (symbols, source) = (item.symbols(), item.body().text());
    let prepared = Prepared::with_passes(function, &symbols, StageTarget::Llvm, passes).ok()?;
    let result = Some(prepared.get_op()).filter(|result| !std::ptr::eq(result.body, function.body))?;
    let options = Options {
        margin: margin(source, function.span().start as usize),
        indent: indent_unit(source),
        replaces: Some(function.span()),
        ..Options::default()
    };
    let text = with_line_ends_of(item, print(result.body, result.body.ops(), options));
    Some(vec![preserve_comments(item.snapshot, TextEdit { range: item.range(function.span()), text })])
}
