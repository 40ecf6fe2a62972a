//! The driver of every target's conversion: one op at a time, going on after an error so that all show at once.

use mlir_lens_dialects::{Llvm, Transform};
use mlir_lens_ir::{Attr, Block, Body, Builder, Op, Region, Trait, Type, Value, ValueId};
use mlir_lens_transforms::IrMapping;

use crate::{IllegalType, LegalizationError, LegalizationErrors, LegalizationResult, ModuleContext};

/// The state that every converter has. `Mapped` is what a source value becomes.
pub struct ConversionState<'e, Mapped> {
    pub builder: Builder,
    pub mapping: IrMapping<Mapped>,
    pub errors: LegalizationErrors,
    pub module_context: &'e dyn ModuleContext,
}

impl<'e, Mapped: Clone> ConversionState<'e, Mapped> {
    pub fn new(source: &Body, module_context: &'e dyn ModuleContext) -> Self {
        let (builder, mapping) = (Builder::derived_from(source), IrMapping::new(source));
        Self { builder, mapping, errors: LegalizationErrors::default(), module_context }
    }
}

pub trait Conversion<'e> {
    /// How messages name the target.
    const TARGET: &'static str;
    type Mapped;

    fn state(&mut self) -> &mut ConversionState<'e, Self::Mapped>;
    /// Whether `op` is copied, whatever its types.
    fn is_legal(&self, op: Op<'_>) -> bool;
    /// Why `ty`, which `op` uses, has no form in the target.
    fn check_type_legality(&mut self, op: Op<'_>, ty: &Type) -> Option<IllegalType>;
    /// Converts or copies `op`. It may fail only before it has converted any region.
    fn dispatch(&mut self, op: Op<'_>) -> LegalizationResult;
    /// What `source` has become, as one value.
    fn lookup_value(&mut self, source: Value<'_>) -> ValueId;
    fn map_value(&mut self, source: Value<'_>, value: ValueId);

    fn lookup_values<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>) -> Vec<ValueId> {
        sources.into_iter().map(|source| self.lookup_value(source)).collect()
    }

    fn map_values<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>, values: &[ValueId]) {
        sources.into_iter().zip(values).for_each(|(source, &value)| self.map_value(source, value));
    }

    /// Maps the only result of `op` to `value`.
    fn replace_op(&mut self, op: Op<'_>, value: ValueId) -> LegalizationResult {
        self.map_value(op.result(), value);
        Ok(())
    }

    /// Gives what is emitted from now on the source position of `op`.
    fn set_location(&mut self, op: Op<'_>) {
        self.state().builder.set_location(op);
    }

    /// Converts `op`, or records why not and looks for more errors inside it.
    fn convert_op(&mut self, op: Op<'_>) {
        self.set_location(op);
        let is_checked = op.is_lowerable() && !self.is_legal(op);
        let outcome = match is_checked {
            true if !self.check_types(op) => Err(None),
            true if has_opaque_attr(op) => {
                Err(Some(LegalizationError::new(op, Self::TARGET, "it has an attribute of another dialect")))
            }
            true if has_directed_rounding(op) => {
                let cause = format!(
                    "it rounds {}, and the target's arithmetic rounds to nearest even",
                    op.keyword("roundingmode")
                );
                Err(Some(LegalizationError::new(op, Self::TARGET, cause).with_help("remove the rounding mode")))
            }
            _ => self.dispatch(op).map_err(Some),
        };
        if let Err(error) = outcome {
            error.into_iter().for_each(|error| self.state().errors.push(error));
            let inner = op.regions().filter(|_| op.is_lowerable()).flat_map(Region::blocks).flat_map(Block::ops);
            inner.filter(|inner| !inner.has_trait(Trait::Terminator)).for_each(|inner| self.convert_op(inner));
        }
    }

    /// Converts all but the terminator of `block`, and returns the terminator.
    fn block_body<'a>(&mut self, block: Block<'a>) -> Option<Op<'a>> {
        let terminator = block.last_op().filter(|op| op.is_lowerable() && op.has_trait(Trait::Terminator));
        block.ops().filter(|op| Some(*op) != terminator).for_each(|op| self.convert_op(op));
        if let Some(stray) = terminator.filter(|&op| is_stray(op) && !self.is_legal(op)) {
            self.state().errors.push(LegalizationError::unsupported_op(stray, Self::TARGET));
        }
        terminator.inspect(|&op| self.set_location(op))
    }

    /// Whether every type of `op` has a form in the target. Each that has none is reported once, where it first appears.
    fn check_types(&mut self, op: Op<'_>) -> bool {
        let declared = ["function_type", "type"].map(|name| op.attrs().ty(name));
        let is_symbol = op.has_trait(Trait::Symbol);
        let declared = declared[0].parts().chain([declared[1]]).filter(|ty| is_symbol && **ty != Type::Unknown);
        let later_blocks = op.regions().flat_map(Region::blocks).skip(usize::from(is_symbol));
        let own = op.operand_types().chain(op.result_types());
        let mut all_fit = true;
        for ty in own.chain(declared).chain(later_blocks.flat_map(|block| block.argument_types())) {
            if *ty == Type::Unknown {
                all_fit = false;
            } else if let Some(type_error) = self.check_type_legality(op, ty) {
                all_fit = false;
                let create_error = || LegalizationError::illegal_type(op, Self::TARGET, ty, type_error);
                self.state().errors.push_once_per_type(ty, create_error);
            }
        }
        all_fit
    }
}

/// Whether `terminator` may stand anywhere, and here would be mistaken for a yield or a return.
fn is_stray(terminator: Op<'_>) -> bool {
    let ends_function = || terminator.parent().is_some_and(|parent| parent.has_trait(Trait::Function));
    terminator.is(Transform::Yield) || (terminator.is(Llvm::Return) && !ends_function())
}

/// Each back end decides on the rounding modes of a cast.
fn has_directed_rounding(op: Op<'_>) -> bool {
    op.operands().len() > 1 && op.has("roundingmode") && !matches!(op.keyword("roundingmode"), "" | "to_nearest_even")
}

/// Whether an attribute that gives `op` its meaning is one that we cannot read.
fn has_opaque_attr(op: Op<'_>) -> bool {
    op.iter().any(|(name, value)| {
        value.is_dialect_attr()
            && op.definition().is_some_and(|definition| definition.attr_named(name).is_some())
            && op.keyword(name).is_empty()
    })
}

/// The attributes that no declaration mentions, which belong to whoever put them there.
pub fn discardable(op: Op<'_>) -> impl Iterator<Item = (&str, &Attr)> {
    op.attrs()
        .iter()
        .filter(move |(name, _)| op.definition().is_some_and(|definition| definition.attr_named(name).is_none()))
}
