//! Lowering some ops where they stand, among others that stay as they are.

use mlir_lens_analysis::{Escapes, is_in_entry_block};
use mlir_lens_dialects::{Builtin, EmitC, Func, MemRef};
use mlir_lens_ir::{Diagnostic, Op, Trait, Type, Value, ValueId};
use mlir_lens_lower::ModuleContext;
use mlir_lens_lower::in_place::{Replacement, pieces};
use mlir_lens_transforms::{Expansion, expand_each};
use rustc_hash::FxHashSet;

use super::{Converter, MappedValue, has_own_rule, resolve_profile};
use crate::prelude::BASIC_HEADERS;
use crate::{Options, Prelude};

/// Whether lowering `op` by itself would change it, and leave the ops around it whole.
pub fn can_lower_alone(op: Op<'_>) -> bool {
    let stays = op.kind::<EmitC>().is_some() || op.kind::<Builtin>().is_some() || op.is(Func::Call);
    op.is_lowerable()
        && !stays
        && !op.has_trait(Trait::Terminator)
        && !op.has_trait(Trait::Symbol)
        && op.parent().is_some()
}

/// Whether one of `ops` has a stack buffer that a loop, a scope or the function around it would have to manage.
fn has_unmanaged_alloca(ops: &[Op<'_>]) -> bool {
    let (mut escapes, mut is_found) = (None, false);
    for &root in ops {
        let Some(function) = root.ancestors().last() else { continue };
        root.walk(&mut |op| {
            let is_scoped =
                || op.ancestors().take_while(|&it| Some(it) != root.parent()).any(|it| it.is(MemRef::AllocaScope));
            is_found |= op.is(MemRef::Alloca)
                && !(is_in_entry_block(op) || is_scoped())
                && !escapes.get_or_insert_with(|| Escapes::within(function)).can_declare_locally(op);
        });
    }
    is_found
}

/// Lowers `ops`, which are verified, of one body, in the order of the text and not inside one another.
/// `new_name` names the symbols that become EmitC with them, and `is_used_outside` says which results must stay available.
pub fn lower_in_place(
    ops: &[Op<'_>],
    module_context: &dyn ModuleContext,
    options: &Options,
    punned_types: &[Type],
    new_name: &dyn Fn(&str) -> Option<String>,
    is_used_outside: &dyn Fn(Value<'_>) -> bool,
) -> Result<Replacement<Prelude>, Vec<Diagnostic>> {
    let first = ops.first().filter(|_| !has_unmanaged_alloca(ops)).ok_or_else(Vec::new)?;
    let profile = resolve_profile(*first, module_context, options)?;
    let (expanded, expansions) =
        expand_each(ops, &has_own_rule, profile.index_bits, is_used_outside).ok_or_else(Vec::new)?;
    let expanded_ops: Vec<_> = expanded.ops().collect();
    let is_lowered = &|name: &str| new_name(name).is_some();
    let mut converter = Converter {
        is_in_place: true,
        profile,
        punned_types: punned_types.into(),
        ..Converter::new(&expanded, module_context, is_lowered)
    };
    let (mut piece_ends, mut exported) = (vec![], vec![]);
    for Expansion { source: op, ops: range, needed } in expansions {
        converter.state.builder.set_location(op);
        converter.scoped(|converter| {
            let imported = converter.import_buffers(&expanded_ops[range.clone()]);
            expanded_ops[range].iter().for_each(|&op| converter.outermost(op));
            converter.state.builder.set_location(op);
            converter.release_inner_names(op);
            exported.extend(
                needed
                    .into_iter()
                    .map(|(result, value)| (result.id, converter.export_as(expanded.value(value), result))),
            );
            imported.into_iter().for_each(|value| converter.state.mapping.set(expanded.value(value), None));
        });
        piece_ends.push(converter.state.builder.body.ops().next_back().map(|op| op.id));
    }
    let mut lowered = converter.finish()?;
    lowered.rename(new_name);
    // Any sum in the rest of the file may take a product of these ops.
    lowered.floats.has_addition = true;
    lowered.prelude.extend(lowered.floats.get_requirements().flat_map(Prelude::for_requirement));
    let pieces = pieces(&lowered.body, piece_ends);
    if lowered.symbol().is_some() {
        lowered.prelude.extend(BASIC_HEADERS);
    }
    Ok(Replacement { body: lowered.body, pieces, exported, prelude: lowered.prelude })
}

impl Converter<'_> {
    /// Casts each outside memref that `ops` use once, before them. Returns the values that it mapped.
    fn import_buffers(&mut self, ops: &[Op<'_>]) -> FxHashSet<ValueId> {
        let mut imported = FxHashSet::default();
        let mut visit = |op: Op<'_>| {
            for operand in
                op.operands().filter(|operand| operand.ty().as_memref().is_some() && operand.block().is_none())
            {
                if imported.insert(operand.id) {
                    let buffer = self.import(operand);
                    self.state.mapping.set(operand, buffer);
                }
            }
        };
        ops.iter().for_each(|op| op.walk(&mut visit));
        imported
    }

    /// What was named inside a region of `op` and now stands outside it could clash with names in the text around.
    fn release_inner_names(&mut self, op: Op<'_>) {
        let own_ops = self.state.builder.body.ops().rev().take_while(|new| op.span().contains(new.span()));
        let inner = own_ops.flat_map(Op::results).filter(|value| value.span().start > op.name_span().start);
        for value in inner.map(|value| value.id).collect::<Vec<_>>() {
            self.state.builder.release_name(value);
        }
    }

    /// A value with the name and type of `original`, which was expanded to `expanded`.
    fn export_as(&mut self, expanded: Value<'_>, original: Value<'_>) -> ValueId {
        let mapped = match self.lookup_mapped(expanded) {
            MappedValue::Buffer(buffer) => Some(buffer.base),
            MappedValue::Scalar(value) => Some(value),
            MappedValue::Stored(_) => None,
        };
        let bears_name = |converter: &Self, value: ValueId| {
            let value = converter.state.builder.body.value(value);
            value.span() == original.span() && value.pack_index() == original.pack_index()
        };
        let mut value = self.export(expanded);
        if !bears_name(self, value) && !self.state.builder.body.value(value).name().is_empty() {
            value = self.state.builder.op(EmitC::Cast).operand(value).value(original.ty().clone());
        }
        if let Some(mapped) = mapped.filter(|&mapped| mapped != value && bears_name(self, mapped)) {
            self.state.builder.release_name(mapped);
        }
        self.state.builder.name_after(value, original);
        value
    }
}
