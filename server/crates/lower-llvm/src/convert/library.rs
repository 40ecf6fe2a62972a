//! Calls to the C library, whose declarations the module gets unless it has them.

use mlir_lens_dialects::function_like;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Lookup, Op, Type, ValueId};
use mlir_lens_lower::{LegalizationError, LegalizationResult};

use super::Converter;
use crate::{RuntimeFunction, TARGET};

impl Converter<'_> {
    /// Calls a function of the C library on behalf of `op`, unless the module gives its name to something else.
    pub(super) fn call_runtime(
        &mut self,
        op: Op<'_>,
        name: &str,
        arguments: &[ValueId],
        result: Option<Type>,
    ) -> LegalizationResult<Option<ValueId>> {
        let ty = Type::function(arguments.iter().map(|&it| self.ty(it)).collect(), result.iter().cloned().collect());
        if let Lookup::Found(found) = self.state.module_context.lookup(name) {
            let theirs = function_like::function_type(&found.attrs).map(|theirs| self.signature(theirs, false));
            if theirs.as_ref() != Some(&ty) {
                let theirs = theirs.map_or_else(|| format!("a {}", found.op_name), |theirs| theirs.to_string());
                let cause = format!("it calls {name} as {ty}, but the module has {} as {theirs}", symbol(name));
                return Err(LegalizationError::new(op, TARGET, cause)
                    .with_help(format!("rename {}, or give it that type", symbol(name))));
            }
        }
        let function = RuntimeFunction { name: name.into(), ty, is_variadic: false };
        let is_there = self.is_in_place && self.state.module_context.lookup(name) != Lookup::Missing;
        if !is_there && !self.runtime.contains(&function) {
            self.runtime.push(function);
        }
        Ok(self.call(name, arguments, result))
    }

    /// The same for a function with a result.
    pub(super) fn runtime_value(
        &mut self,
        op: Op<'_>,
        name: &str,
        arguments: &[ValueId],
        result: Type,
    ) -> LegalizationResult<ValueId> {
        Ok(self.call_runtime(op, name, arguments, Some(result))?.expect("the call has a result"))
    }
}
