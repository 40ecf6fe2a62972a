//! `func.call`. Vulkan cannot pass a part of a buffer, so a callee that takes or returns one is inlined.

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Op};
use mlir_lens_lower::Prepared;
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use mlir_lens_transforms::{Extent, IrMapping, StageTarget, with_expanded};

use super::func::is_entry_point;
use super::inlining::{CallKey, MAX_INLINED_OPS, MAX_INLINING_DEPTH};
use super::scf::check_structured;
use super::{Converter, MappedValue, has_own_rule};
use crate::link::recursion;
use crate::ops::Spirv;
use crate::{PROFILE, TARGET};

impl Converter<'_> {
    pub(super) fn call(&mut self, op: Op<'_>) -> LegalizationResult {
        let (name, module_context) = (op.attrs().text("callee"), self.state.module_context);
        let Some(callee) = module_context.definition(name).filter(|it| it.regions().any(|body| !body.is_empty()))
        else {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("{} has no body, or one with errors", symbol(name)),
            ));
        };
        if is_entry_point(callee) {
            return Err(LegalizationError::new(op, TARGET, "an entry point cannot be called")
                .with_help("move its body to a function that both call"));
        }
        let span = self.inlining.first().map_or(op.name_span(), |(_, span)| *span);
        if let Some(op_count) = self.inliner.count_inlined_ops(callee, module_context, 0) {
            if name == self.name || self.inlining.iter().any(|(outer, _)| outer == name) {
                return Err(recursion(op, name));
            }
            // The count of the outermost call includes those inside it.
            let is_too_large = self.inlining.is_empty() && !self.inliner.try_reserve(op_count);
            if is_too_large || self.inlining.len() == MAX_INLINING_DEPTH {
                let cause = format!("inlining stops at {MAX_INLINED_OPS} ops or {MAX_INLINING_DEPTH} calls deep");
                return Err(LegalizationError::new(op, TARGET, cause));
            }
            let key = self.describe_call(op);
            if self.inliner.is_checked(&key) {
                return Ok(());
            }
            let prepared = Prepared::new(callee, module_context, StageTarget::Spirv).map_err(|errors| {
                LegalizationError::new(op, TARGET, format_args!("in {}, {}", symbol(name), errors[0].message))
            })?;
            let buffer_count = self.lowered.workgroup_buffers.len();
            self.inlining.push((name.into(), span));
            let outcome =
                with_expanded(prepared.get_op(), &has_own_rule, PROFILE.index_bits, |callee| self.inline(op, callee));
            self.inlining.pop();
            let has_buffer_result = op.result_types().any(|ty| ty.as_memref().is_some());
            if outcome.is_ok() && !has_buffer_result && buffer_count == self.lowered.workgroup_buffers.len() {
                self.inliner.mark_checked(key);
            }
            return outcome;
        }
        self.lowered.calls.push((name.into(), span));
        let (arguments, ty) = (self.lookup_values(op.operands()), self.return_type(op.result_types()));
        let callee = Attr::Symbol(self.symbol_name(name));
        let call =
            self.state.builder.op(Spirv::FunctionCall).attr("callee", callee).operands(arguments).results(ty).build();
        let Some(returned) = self.state.builder.body.op(call).results().next().map(|result| result.id) else {
            return Ok(());
        };
        for (at, result) in op.results().enumerate() {
            let value =
                if op.results().len() == 1 { returned } else { self.member(returned, at, self.convert(result.ty())) };
            self.map_value(result, value);
        }
        Ok(())
    }

    fn describe_call(&self, call: Op<'_>) -> CallKey {
        let is_unknown = |extent| matches!(extent, Extent::Value(value) if self.unknowable.contains(&value));
        let buffers = call.operands().filter(|it| it.ty().as_memref().is_some()).map(|it| self.buffer(it));
        let buffers = buffers.map(|buffer| (buffer.storage.class, buffer.layout.parts().map(is_unknown).collect()));
        (call.text("callee").into(), buffers.collect())
    }

    fn inline(&mut self, call: Op<'_>, callee: Op<'_>) -> LegalizationResult {
        let mut mapping = IrMapping::new(callee.body);
        for (parameter, argument) in callee.region(0).arguments().zip(call.operands()) {
            mapping.set(parameter, self.state.mapping.get(argument).cloned());
        }
        let outer = (std::mem::replace(&mut self.state.mapping, mapping), std::mem::take(&mut self.state.errors));
        check_structured(callee).unwrap_or_else(|error| self.state.errors.push(error));
        let exit = callee.region(0).entry().and_then(|block| self.block_body(block));
        let results: Vec<Option<MappedValue>> =
            exit.into_iter().flat_map(Op::operands).map(|it| self.state.mapping.get(it).cloned()).collect();
        self.state.mapping = outer.0;
        call.results().zip(results).for_each(|(result, held)| self.state.mapping.set(result, held));
        std::mem::replace(&mut self.state.errors, outer.1).into_result().map_err(|mut errors| {
            // It points into the callee's text.
            let first = errors.swap_remove(0);
            let error = LegalizationError::new(
                call,
                TARGET,
                format_args!("in {}, {}", symbol(call.text("callee")), first.message),
            );
            first.help.iter().fold(error.caused_by(&first), LegalizationError::with_help)
        })
    }
}
