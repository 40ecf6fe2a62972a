//! EmitC that the user wrote, which is copied with whatever it holds converted.

use mlir_lens_dialects::{Builtin, EmitC};
use mlir_lens_export_c::is_exported;
use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::{Attr, Op, Region, RegionId, Trait, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationResult};

use super::{Converter, MappedValue};

/// Whether `mlir-translate` takes `op` as it is, as far as its ops and memrefs go.
pub(crate) fn is_translatable(op: Op<'_>) -> bool {
    let mut all_are = true;
    op.walk(&mut |op| {
        all_are &= is_exported(op)
            && !op.is(Builtin::Module)
            && !op.is_legacy_form()
            && op.attrs().ty("function_type").parts().chain(op.result_types()).all(|ty| ty.as_memref().is_none());
    });
    all_are
}

/// The attribute by which an op of this kind names a symbol.
fn symbol_attr(kind: EmitC) -> Option<&'static str> {
    match kind {
        EmitC::Func | EmitC::Global | EmitC::DeclareFunc => Some("sym_name"),
        EmitC::Call | EmitC::CallOpaque => Some("callee"),
        EmitC::GetGlobal => Some("name"),
        _ => None,
    }
}

impl Converter<'_> {
    pub(super) fn pass_through(&mut self, op: Op<'_>) -> LegalizationResult {
        if op.operands().any(|operand| self.is_cast_array(operand))
            && let Some(outcome) = self.convert_array_user(op)
        {
            return outcome;
        }
        if let Some(function) = op.parent().filter(|_| op.is(EmitC::Return)) {
            self.free_stack_slots(function);
        }
        self.include_for(op);
        let operands = self.lookup_values(op.operands());
        let outer_constants = op.has_trait(Trait::Isolated).then(|| std::mem::take(&mut self.constants));
        let regions: Vec<_> = op.regions().map(|region| self.copy_region(region)).collect();
        if let Some(constants) = outer_constants {
            self.constants = constants;
        }
        let successors = self.state.mapping.get_successors(op);
        self.state.builder.set_location(op);
        let copy = self
            .state
            .builder
            .like(op)
            .operands(operands)
            .regions(regions)
            .successors(successors)
            .results(op.result_types().cloned())
            .build();
        if let Some(attr) =
            op.kind().and_then(symbol_attr).filter(|_| !op.ancestors().any(|outer| outer.has_trait(Trait::SymbolTable)))
        {
            if attr != "sym_name" {
                self.check_link_name(op, op.text(attr));
            }
            self.refer(copy, attr, op.text(attr));
        }
        for (result, value) in op.results().zip(self.results_of(copy)) {
            self.bind_unless_memref(result, value);
        }
        Ok(())
    }

    /// A memref here has no C form, which the exporter reports.
    fn bind_unless_memref(&mut self, source: Value<'_>, value: ValueId) {
        if source.ty().as_memref().is_none() {
            self.bind(source, MappedValue::Scalar(value));
        }
    }

    fn include_for(&mut self, op: Op<'_>) {
        let declared = ["function_type", "type"].map(|name| op.attrs().ty(name));
        if op.result_types().chain(declared).any(|ty| ty.contains(&|part| *part == Type::Size(SizeKind::SignedSize))) {
            self.include("sys/types.h");
        }
        let is_not_finite = |value: &Attr| matches!(value, Attr::Float(float) if !float.value().is_finite());
        let has_macro = |(_, value): (&str, &Attr)| match value {
            Attr::Dense(dense) => {
                dense.ty.element().is_float() && dense.stored().any(|element| is_not_finite(&element))
            }
            _ => is_not_finite(value),
        };
        if op.iter().any(has_macro) {
            self.include("math.h");
        }
    }

    fn copy_region(&mut self, source: Region<'_>) -> RegionId {
        let (region, blocks) = self.state.mapping.copy_blocks(source, &mut self.state.builder);
        for &(block, id) in &blocks {
            for argument in block.arguments() {
                let value = self.state.builder.add_argument(id, argument.ty().clone());
                self.bind_unless_memref(argument, value);
            }
        }
        for (block, id) in blocks {
            self.scoped(|converter| {
                converter.state.builder.block = id;
                source
                    .parent()
                    .filter(|_| source.entry() == Some(block))
                    .into_iter()
                    .for_each(|owner| converter.declare_stack_slots(owner));
                block.ops().for_each(|op| converter.convert_op(op));
            });
        }
        region
    }
}
