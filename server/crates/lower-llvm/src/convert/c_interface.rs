//! `llvm.emit_c_interface`: a twin `_mlir_ciface_NAME` that takes descriptors by address, and returns a struct through
//! a first argument.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::enums::LLVM_LINKAGE;
use mlir_lens_dialects::llvm::types::{Composite, composite, pointer};
use mlir_lens_ir::{FunctionType, Lookup, Op, Type};
use mlir_lens_lower::{LegalizationError, LegalizationResult};

use super::Converter;
use super::descriptor::Travel;
use super::func::function_type;
use super::stack::StackRequest;
use crate::TARGET;
use crate::allocator::passes_bare_pointers;

struct Twin<'a> {
    name: String,
    source: &'a FunctionType,
    ty: FunctionType,
    /// What the function itself returns.
    returned: Option<Type>,
    returns_by_address: bool,
}

impl Twin<'_> {
    fn ty(&self) -> Type {
        Type::Function(self.ty.clone().into())
    }
}

impl Converter<'_> {
    pub(super) fn has_c_interface(&self, op: Op<'_>) -> bool {
        op.has("llvm.emit_c_interface") && !passes_bare_pointers(&op, self.options)
    }

    fn twin<'a>(&mut self, op: Op<'a>) -> LegalizationResult<Twin<'a>> {
        let (name, source) = (format!("_mlir_ciface_{}", op.text("sym_name")), function_type(op)?);
        if matches!(self.state.module_context.lookup(&name), Lookup::Found(_)) {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("its C interface is called @{name}, as another symbol is"),
            )
            .with_help("rename one of them"));
        }
        let returned = self.return_type(&source.results, false);
        let returns_by_address =
            source.results.len() > 1 || matches!(returned.as_ref().and_then(composite), Some(Composite::Struct(_)));
        let parameter = |ty: &Type| if ty.as_memref().is_some() { pointer(0) } else { self.target_info.convert(ty) };
        let inputs =
            returns_by_address.then(|| pointer(0)).into_iter().chain(source.inputs.iter().map(parameter)).collect();
        let results = returned.iter().filter(|_| !returns_by_address).cloned().collect();
        Ok(Twin { name, source, ty: FunctionType { inputs, results }, returned, returns_by_address })
    }

    /// Defines the twin of a function that has a body.
    pub(super) fn offer_c_interface(&mut self, op: Op<'_>) -> LegalizationResult {
        let twin = self.twin(op)?;
        let body = self.new_region(op, |converter| {
            let block = converter.state.builder.block;
            let mut parameters: Vec<_> =
                twin.ty.inputs.iter().map(|ty| converter.state.builder.add_argument(block, ty.clone())).collect();
            let place = twin.returns_by_address.then(|| parameters.remove(0));
            let mut arguments = vec![];
            for (source, mut parameter) in op.region(0).arguments().zip(parameters) {
                converter.state.builder.name_after(parameter, source);
                if source.ty().as_memref().is_some() {
                    parameter = converter.load(parameter, converter.converted(source));
                }
                arguments.extend(converter.unpack_components(source.ty(), parameter));
            }
            let mut result = converter.call(op.text("sym_name"), &arguments, twin.returned.clone());
            if let Some((place, result)) = place.and_then(|place| Some((place, result.take()?))) {
                converter.state.builder.suggest_name(place, "result");
                converter.store(result, place);
            }
            converter.state.builder.op(Llvm::Return).operands(result).build();
        });
        self.new_function(&twin.name, twin.ty(), body);
        Ok(())
    }

    /// Defines a function that has no body by its twin, which is defined elsewhere.
    pub(super) fn call_through_c_interface(&mut self, op: Op<'_>) -> LegalizationResult {
        let twin = self.twin(op)?;
        let body = self.new_region(op, |converter| {
            let by_address = twin.returned.clone().filter(|_| twin.returns_by_address);
            let place = by_address.clone().map(|ty| converter.emit_alloca(StackRequest::for_one(ty)));
            let mut arguments: Vec<_> = place.into_iter().collect();
            for ty in &twin.source.inputs {
                let types = converter.component_types(ty, Travel::Expanded).into_iter();
                let parameters: Vec<_> =
                    types.map(|ty| converter.state.builder.add_argument(converter.state.builder.block, ty)).collect();
                let value = converter.pack_components(ty, &parameters);
                arguments.push(if ty.as_memref().is_some() { converter.spill(value) } else { value });
            }
            let result = converter.call(&twin.name, &arguments, twin.ty.results.first().cloned());
            let result = result.or_else(|| place.zip(by_address).map(|(place, ty)| converter.load(place, ty)));
            converter.state.builder.op(Llvm::Return).operands(result).build();
        });
        let function = self.function(op, body)?;
        self.state.builder.body.set_attr(
            function,
            "linkage",
            mlir_lens_ir::Attr::from_keyword(&LLVM_LINKAGE, "private"),
        );
        let none = self.state.builder.new_region();
        self.new_function(&twin.name, twin.ty(), none);
        Ok(())
    }
}
