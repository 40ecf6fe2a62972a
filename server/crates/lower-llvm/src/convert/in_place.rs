//! Lowering some ops where they stand, among others that stay as they are.

use mlir_lens_dialects::Llvm;
use mlir_lens_ir::{Diagnostic, Op, Span, Value};
use mlir_lens_lower::in_place::{Replacement, pieces};
use mlir_lens_lower::{Conversion, ModuleContext};
use mlir_lens_transforms::expand_each;
use rustc_hash::FxHashSet;

use super::{Converter, has_own_rule};
use crate::{Options, RuntimeFunction, TargetInfo};

/// Rebuilds `ops`, which are verified, of one body, in the order of the text and not inside one another. Of them and
/// the ops inside them, those that `selects` picks are converted, and the others are copied.
/// `is_used_outside` says which results must stay available.
pub fn lower_in_place(
    ops: &[Op<'_>],
    module_context: &dyn ModuleContext,
    options: &Options,
    selects: &dyn Fn(Op<'_>) -> bool,
    is_used_outside: &dyn Fn(Value<'_>) -> bool,
) -> Result<Replacement<RuntimeFunction>, Vec<Diagnostic>> {
    // What a rewrite makes of an op stands for that op, and is converted if that is.
    let mut selected = FxHashSet::<Span>::default();
    for op in ops {
        op.walk(&mut |op| selected.extend((op.kind::<Llvm>().is_none() && selects(op)).then(|| op.name_span())));
    }
    let is_selected = |op: Op<'_>| selected.contains(&op.name_span());
    let is_legal = |op: Op<'_>| has_own_rule(op) || !is_selected(op);
    let target_info = TargetInfo::new(options, module_context);
    let (expanded, expansions) =
        expand_each(ops, &is_legal, target_info.profile.index_bits, is_used_outside).ok_or_else(Vec::new)?;
    let expanded_ops: Vec<_> = expanded.ops().collect();
    let mut converter = Converter {
        is_in_place: true,
        ..Converter::new(&expanded, module_context, options, target_info, &is_selected)
    };
    let (mut ends, mut exported) = (vec![], vec![]);
    for expansion in expansions {
        converter.constants.clear();
        expanded_ops[expansion.ops].iter().for_each(|&op| converter.convert_op(op));
        converter.state.builder.set_location(expansion.source);
        for (result, value) in expansion.needed {
            let value = converter.export(expanded.value(value));
            let own = converter.state.builder.body.ops().rev().take_while(|new| new.span() == expansion.source.span());
            let namesakes = own
                .flat_map(Op::results)
                .filter(|it| it.id != value && it.span() == result.span() && it.pack_index() == result.pack_index());
            namesakes
                .map(|it| it.id)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| converter.state.builder.release_name(it));
            converter.state.builder.name_after(value, result);
            exported.push((result.id, value));
        }
        ends.push(converter.state.builder.body.ops().next_back().map(|op| op.id));
    }
    let lowered = converter.finish()?;
    let mut pieces = pieces(&lowered.body, ends);
    // Printed first, the message of an assertion would draw the comments above that assertion out of the function.
    pieces.iter_mut().for_each(|piece| piece.sort_by_key(|&op| lowered.body.op(op).is(Llvm::Global)));
    Ok(Replacement { pieces, body: lowered.body, exported, prelude: lowered.runtime })
}
