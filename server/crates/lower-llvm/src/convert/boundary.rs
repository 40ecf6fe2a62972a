//! Where converted code meets code that is not: copies of ops, and casts between the two kinds of value.

use mlir_lens_dialects::Builtin;
use mlir_lens_ir::{BlockId, Op, Trait, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::written::check_written;
use super::{Converter, MappedValue};
use crate::TARGET;

impl Converter<'_> {
    fn bridge(&mut self, value: ValueId, ty: Type) -> ValueId {
        if *self.state.builder.ty(value) == ty {
            value
        } else {
            self.state.builder.op(Builtin::UnrealizedConversionCast).operand(value).value(ty)
        }
    }

    /// A value whose definition was not converted: it was copied, is outside the selection, or was rejected.
    pub(super) fn import(&mut self, source: Value<'_>) -> MappedValue {
        let native = self.natives.get(&source.id).copied().unwrap_or_else(|| self.state.builder.outside(source));
        let value = self.bridge(native, self.converted(source));
        self.unpack(source.ty(), value)
    }

    /// `source` as a value of its own type, for an op that is not converted.
    pub(super) fn export(&mut self, source: Value<'_>) -> ValueId {
        if self.state.mapping.get(source).is_none() {
            return self.natives.get(&source.id).copied().unwrap_or_else(|| self.state.builder.outside(source));
        }
        let value = self.lookup_value(source);
        self.bridge(value, source.ty().clone())
    }

    fn bind_native(&mut self, source: Value<'_>, value: ValueId) {
        self.state.builder.name_after(value, source);
        self.natives.insert(source.id, value);
    }

    pub(super) fn copy_arguments<'a>(&mut self, block: BlockId, sources: impl Iterator<Item = Value<'a>>) {
        for source in sources {
            let argument = self.state.builder.add_argument(block, source.ty().clone());
            self.bind_native(source, argument);
        }
    }

    pub(super) fn copy(&mut self, op: Op<'_>) -> LegalizationResult {
        // Only the generic form says all that there is to know of an unknown op.
        if !op.is_lowerable() && !op.is_generic() {
            return Err(LegalizationError::unsupported_op(op, TARGET));
        }
        if !self.is_in_place {
            check_written(op, self.state.module_context)?;
        }
        self.has_copies = true;
        let operands: Vec<_> = op.operands().map(|operand| self.export(operand)).collect();
        let copy_region = |region: mlir_lens_ir::Region<'_>| match region.is_empty() {
            true => self.state.builder.new_region(),
            false => self.new_region(op, |converter| {
                converter.copy_arguments(converter.state.builder.block, region.arguments());
                let convert =
                    |converter: &mut Self| converter.graph(region, &mut |converter, exit| converter.convert_op(exit));
                if op.has_trait(Trait::Function) { converter.with_frame(op, convert) } else { convert(converter) }
            }),
        };
        let regions: Vec<_> = op.regions().map(copy_region).collect();
        let successors = self.state.mapping.get_successors(op);
        let copy = self.state.builder.like(op).operands(operands).regions(regions).successors(successors);
        let copy = copy.results(op.result_types().cloned()).build();
        let results: Vec<_> = self.state.builder.body.op(copy).results().map(|result| result.id).collect();
        op.results().zip(results).for_each(|(source, value)| self.bind_native(source, value));
        Ok(())
    }

    /// The casts that [`Converter::import`] and [`Converter::export`] leave cost nothing once both sides are lowered.
    pub(super) fn conversion_cast(&mut self, op: Op<'_>) -> LegalizationResult {
        let is_one_to_one = op.operands().len() == 1 && op.results().len() == 1;
        if !is_one_to_one || self.converted(op.operand(0)) != self.converted(op.result()) {
            let cause = "a cast that a conversion left over means nothing in LLVM";
            return Err(LegalizationError::new(op, TARGET, cause)
                .with_help("remove it and use the operand, or convert with an arith op"));
        }
        let value = self.lookup_value(op.operand(0));
        self.replace_op(op, value)
    }
}
