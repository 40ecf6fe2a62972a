//! `func`, and MLIR's calling convention: see `docs/llvm.md`.

use mlir_lens_dialects::enums::LLVM_LINKAGE;
use mlir_lens_dialects::llvm::attributes::NO_MEMORY_EFFECTS;
use mlir_lens_dialects::llvm::types::{pointer, structure};
use mlir_lens_dialects::{Func, Llvm, function_like};
use mlir_lens_ir::{Attr, DYNAMIC, FunctionType, Lookup, Op, OpId, RegionId, Trait, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, discardable};

use super::descriptor::Travel;
use super::written::is_variadic_intrinsic;
use super::{Converter, MappedValue};
use crate::TARGET;
use crate::allocator::passes_bare_pointers;
use crate::export::reaches_llvm;
use crate::result_structs::{MAX_UNNAMED_RESULTS, define_result_struct};

pub(super) fn function_type(function: Op<'_>) -> LegalizationResult<&FunctionType> {
    function_like::function_type(function.attrs()).ok_or_else(|| LegalizationError::unsupported_op(function, TARGET))
}

fn travel(is_bare: bool) -> Travel {
    if is_bare { Travel::Bare } else { Travel::Expanded }
}

/// Rejects a memref among `types` that a bare pointer does not describe.
fn check_bare<'a>(op: Op<'_>, mut types: impl Iterator<Item = &'a Type>) -> LegalizationResult {
    let needs_descriptor = |ty: &&Type| {
        ty.as_memref().is_some_and(|memref| {
            !memref.is_static()
                || memref.strided().is_none_or(|it| it.offset == DYNAMIC || it.strides.contains(&DYNAMIC))
        })
    };
    types.find(needs_descriptor).map_or(Ok(()), |ty| {
        let error = LegalizationError::new(
            op,
            TARGET,
            format_args!("a bare pointer cannot tell the sizes, strides or offset of '{ty}'"),
        );
        Err(error.at(op.type_span(ty, 0, ty)).with_help("use a static memref, or the default calling convention"))
    })
}

impl Converter<'_> {
    pub(super) fn func(&mut self, op: Op<'_>, kind: Func) -> LegalizationResult {
        match kind {
            Func::Func if op.parent().is_some() => {
                Err(LegalizationError::new(op, TARGET, "LLVM has no nested functions"))
            }
            Func::Func if op.region(0).is_empty() && self.has_c_interface(op) => self.call_through_c_interface(op),
            Func::Func if op.region(0).is_empty() => self.declare_function(op),
            Func::Func => self.define_function(op),
            Func::Return => self.leave(op),
            Func::Call | Func::CallIndirect => self.convert_call(op),
            Func::Constant => {
                let address = self.address_of(op.text("value"), pointer(0));
                self.replace_op(op, address)
            }
        }
    }

    fn result_type(&self, ty: &Type, is_bare: bool) -> Type {
        if is_bare { self.component_types(ty, Travel::Bare).remove(0) } else { self.target_info.convert(ty) }
    }

    /// What a function with these results returns: nothing, the one, or a struct of them all.
    pub(super) fn return_type<'a>(
        &mut self,
        results: impl IntoIterator<Item = &'a Type>,
        is_bare: bool,
    ) -> Option<Type> {
        let mut types: Vec<_> = results.into_iter().map(|ty| self.result_type(ty, is_bare)).collect();
        match types.len() {
            0 | 1 => types.pop(),
            // An edit in the source has nowhere to define an alias.
            count if count <= MAX_UNNAMED_RESULTS || self.is_in_place => Some(structure(&types)),
            _ => Some(define_result_struct(&mut self.result_structs, structure(&types))),
        }
    }

    pub(super) fn signature(&mut self, source: &FunctionType, is_bare: bool) -> Type {
        let parameters = source.inputs.iter().flat_map(|ty| self.component_types(ty, travel(is_bare))).collect();
        Type::function(parameters, self.return_type(&source.results, is_bare).into_iter().collect())
    }

    pub(super) fn check_symbol_name(&self, op: Op<'_>) -> LegalizationResult {
        let name = op.text("sym_name");
        let is_intrinsic = op.is(Func::Func) && op.region(0).is_empty();
        if name.is_empty() || name.contains('\0') || (name.starts_with("llvm.") && !is_intrinsic) {
            return Err(LegalizationError::new(op, TARGET, "LLVM does not allow this name").with_help("rename it"));
        }
        Ok(())
    }

    pub(super) fn new_function(&mut self, name: &str, ty: Type, body: RegionId) -> OpId {
        self.state
            .builder
            .op(Llvm::Func)
            .attr("sym_name", Attr::string(name))
            .attr("function_type", Attr::Type(ty))
            .region(body)
            .build()
    }

    /// The function that `op` becomes, with its attributes.
    pub(super) fn function(&mut self, op: Op<'_>, body: RegionId) -> LegalizationResult<OpId> {
        let (source, is_bare) = (function_type(op)?, passes_bare_pointers(&op, self.options));
        let signature = self.signature(source, is_bare);
        let function = self.new_function(op.text("sym_name"), signature, body);
        let spread = |(dictionary, ty): (&Attr, &Type)| match self.component_types(ty, travel(is_bare)).len() {
            1 => vec![self.own_entries(dictionary)],
            count => vec![Attr::Dict(Default::default()); count],
        };
        let arguments =
            op.has("arg_attrs").then(|| op.array("arg_attrs").iter().zip(&source.inputs).flat_map(spread).collect());
        let only_result =
            if let ([only], [ty]) = (op.array("res_attrs"), &source.results[..]) { Some((only, ty)) } else { None };
        let results = only_result
            .filter(|(_, ty)| is_bare || ty.as_memref().is_none())
            .map(|(only, _)| [self.own_entries(only)].into());
        let is_defined = !self.state.builder.body.region(body).is_empty();
        let kept = [
            ("arg_attrs", arguments.map(Attr::Array)),
            ("res_attrs", results.map(Attr::Array)),
            (
                "linkage",
                op.get("llvm.linkage")
                    .or(op.get("linkage"))
                    .filter(|it| is_defined || it.get_keyword(&LLVM_LINKAGE) == Some("extern_weak"))
                    .cloned(),
            ),
            ("sym_visibility", op.get("sym_visibility").cloned()),
            ("no_inline", op.get("no_inline").cloned()),
            ("memory_effects", op.has("llvm.readnone").then(|| NO_MEMORY_EFFECTS.clone())),
        ];
        let others = discardable(op)
            .filter(|(name, _)| !matches!(*name, "linkage" | "llvm.linkage" | "llvm.readnone"))
            .filter(|(name, value)| self.is_in_place || reaches_llvm(name, value))
            .map(|(name, it)| (name, Some(it.clone())));
        for (name, value) in kept.into_iter().chain(others).collect::<Vec<_>>() {
            value.into_iter().for_each(|value| self.state.builder.body.set_attr(function, name, value));
        }
        // The user's attributes of the dialect are for the exporter to judge.
        self.has_copies |=
            op.has("arg_attrs") || op.has("res_attrs") || discardable(op).any(|(name, it)| reaches_llvm(name, it));
        Ok(function)
    }

    /// The entries of an argument's dictionary that belong in the output.
    fn own_entries(&self, dictionary: &Attr) -> Attr {
        let mut own = mlir_lens_ir::Attrs::default();
        if let Attr::Dict(entries) = dictionary {
            let kept = entries.iter().filter(|(name, _)| self.is_in_place || name.starts_with("llvm."));
            kept.for_each(|(name, value)| own.set(name, value.clone()));
        }
        Attr::Dict(own.into())
    }

    fn check_function(&self, op: Op<'_>) -> LegalizationResult {
        self.check_symbol_name(op)?;
        if op.int("func.varargs") == Some(1) || is_variadic_intrinsic(op.text("sym_name")) {
            return Err(LegalizationError::new(op, TARGET, "the built-in engine has no variadic functions"));
        }
        check_bare(op, op.attrs().ty("function_type").parts().filter(|_| passes_bare_pointers(&op, self.options)))
    }

    pub(super) fn declare_function(&mut self, op: Op<'_>) -> LegalizationResult {
        self.check_function(op)?;
        let body = self.state.builder.new_region();
        self.function(op, body).map(drop)
    }

    fn define_function(&mut self, op: Op<'_>) -> LegalizationResult {
        self.check_function(op)?;
        let (region, travel) = (op.region(0), travel(passes_bare_pointers(&op, self.options)));
        let body = self.new_region(op, |converter| {
            region
                .arguments()
                .for_each(|argument| converter.add_arguments(converter.state.builder.block, argument, travel));
            converter.bind_arguments(region.arguments(), travel);
            converter.with_frame(op, |converter| converter.graph(region, &mut |_, _| {}));
        });
        self.function(op, body)?;
        if self.has_c_interface(op) {
            self.offer_c_interface(op).unwrap_or_else(|error| self.state.errors.push(error));
        }
        Ok(())
    }

    fn leave(&mut self, op: Op<'_>) -> LegalizationResult {
        let function = op.ancestors().find(|outer| outer.has_trait(Trait::Function));
        let is_bare = function.is_some_and(|function| passes_bare_pointers(&function, self.options));
        let mut results = vec![];
        for operand in op.operands() {
            let mapped = match self.lookup_mapped(operand) {
                MappedValue::Unranked(_) => self.move_to_heap(op, operand)?,
                MappedValue::Buffer(buffer) if is_bare => MappedValue::Scalar(buffer.aligned),
                mapped => mapped,
            };
            results.push(self.pack(operand.ty(), &mapped));
        }
        if let (2.., Some(ty)) = (results.len(), self.return_type(op.operand_types(), is_bare)) {
            let empty = self.poison(ty);
            results = vec![(0..).zip(results).fold(empty, |all, (at, result)| self.insert(all, &[at], result))];
        }
        self.state.builder.op(Llvm::Return).operands(results).build();
        Ok(())
    }

    fn convert_call(&mut self, op: Op<'_>) -> LegalizationResult {
        let is_bare = match op.is(Func::Call).then(|| self.state.module_context.lookup(op.text("callee"))) {
            Some(Lookup::Found(callee)) => passes_bare_pointers(&callee.attrs, self.options),
            Some(_) => {
                return Err(LegalizationError::new(
                    op,
                    TARGET,
                    format_args!("@{} is not a func.func that can be read", op.text("callee")),
                ));
            }
            None => self.options.bare_ptr,
        };
        check_bare(op, op.operand_types().chain(op.result_types()).filter(|_| is_bare))?;
        let (arguments, ty) =
            (self.flattened(op.operands(), travel(is_bare)), self.return_type(op.result_types(), is_bare));
        let call = self
            .state
            .builder
            .op(Llvm::Call)
            .optional_attr("callee", op.get("callee").cloned())
            .operands(arguments)
            .results(ty)
            .build();
        let Some(returned) = self.result_of(call) else { return Ok(()) };
        for (at, result) in (0..).zip(op.results()) {
            let ty = self.result_type(result.ty(), is_bare);
            let value = if op.results().len() == 1 { returned } else { self.extract(returned, &[at], ty) };
            self.receive(op, result, value, is_bare)?;
        }
        Ok(())
    }

    fn receive(&mut self, op: Op<'_>, result: Value<'_>, value: ValueId, is_bare: bool) -> LegalizationResult {
        let mapped = match if is_bare {
            self.assemble(result.ty(), &[value], Travel::Bare)
        } else {
            self.unpack(result.ty(), value)
        } {
            MappedValue::Unranked(returned) => self.move_to_stack(op, returned, result)?,
            mapped => mapped,
        };
        self.bind(result, mapped);
        Ok(())
    }
}
