//! Functions, and how a kernel gets its arguments: see `docs/spirv.md`.

use mlir_lens_analysis::is_unreachable;
use mlir_lens_dialects::spirv::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI};
use mlir_lens_dialects::{Gpu, function_like, gpu};
use mlir_lens_ir::{Attr, Op, Shaped, Type, TypeError, Value};
use mlir_lens_lower::{Conversion, IllegalType, LegalizationError, LegalizationResult};
use mlir_lens_transforms::Extent;
use rspirv::spirv::Capability;

use super::Converter;
use super::buffer::Buffer;
use super::integers::Sign;
use super::scf::check_structured;
use super::types::bits_of;
use crate::link::EntryPoint;
use crate::ops::Spirv;
use crate::shapes::Shape;
use crate::storage::is_bound;
use crate::target_env::get_integers;
use crate::{Feature, StorageClass, TARGET};

pub fn is_entry_point(function: Op<'_>) -> bool {
    mlir_lens_dialects::gpu::is_kernel(function) || function.has("spirv.entry_point_abi")
}

fn workgroup_size(function: Op<'_>) -> Option<[i64; 3]> {
    let abi = function.get("spirv.entry_point_abi").and_then(|abi| abi.as_instance_of(&ENTRY_POINT_ABI));
    let lists = [
        get_integers(abi, "workgroup_size"),
        function.ints("known_block_size").into(),
        function.ints("gpu.known_block_size").into(),
    ];
    let sizes = lists.into_iter().find(|sizes| (1..=3).contains(&sizes.len()))?;
    Some([0, 1, 2].map(|at| sizes.get(at).copied().unwrap_or(1)))
        .filter(|sizes| sizes.iter().all(|size| (1..1 << 31).contains(size)))
}

fn get_argument_attr<'a>(function: Op<'a>, index: usize, name: &str) -> Option<&'a Attr> {
    let Attr::Dict(attrs) = function.attrs().array("arg_attrs").get(index)? else { return None };
    attrs.get(name)
}

/// The descriptor set, the binding and the storage class that `spirv.interface_var_abi` gives an argument.
fn stated_binding(function: Op<'_>, position: usize) -> Option<(i64, i64, Option<StorageClass>)> {
    let abi = get_argument_attr(function, position, "spirv.interface_var_abi")?.as_instance_of(&INTERFACE_VAR_ABI)?;
    let [set, binding, class] = abi.get_parameters() else { return None };
    Some((set.as_integer()?, binding.as_integer()?, class.as_keyword().and_then(|class| class.parse().ok())))
}

impl Converter<'_> {
    /// What a function with these results returns: nothing, the one, or a struct of them all.
    pub(super) fn return_type<'a>(&mut self, results: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
        let mut types: Vec<_> = results.into_iter().map(|ty| self.convert(ty)).collect();
        if types.len() > 1 { Some(Shape::Struct(types).into_type()) } else { types.pop() }
    }

    pub(super) fn function(&mut self, op: Op<'_>) -> LegalizationResult {
        let source =
            function_like::function_type(op.attrs()).ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        if op.parent().is_some() {
            return Err(LegalizationError::new(op, TARGET, "SPIR-V has no nested functions"));
        }
        if let Some(ty) = source.results.iter().find(|ty| ty.as_memref().is_some()) {
            let error =
                LegalizationError::new(op, TARGET, "a function cannot return a buffer").at(op.type_span(ty, 0, ty));
            return Err(error.with_help("pass the buffer in as an argument"));
        }
        check_structured(op)?;
        self.check_model(op, !source.results.is_empty()).unwrap_or_else(|error| self.state.errors.push(error));
        let returned = self.return_type(&source.results);
        let (body, ()) = self.new_region(|converter| {
            for (position, argument) in op.region(0).arguments().take(source.inputs.len()).enumerate() {
                let received = converter.receive(op, position, argument);
                received.unwrap_or_else(|type_error| {
                    converter.state.errors.push(LegalizationError::illegal_type(op, TARGET, argument.ty(), type_error))
                });
            }
            converter.reserve_attributions(op);
            let exit = op.region(0).entry().and_then(|block| converter.block_body(block));
            exit.into_iter().for_each(|exit| converter.leave(exit, returned.clone()));
        });
        let ty = Type::function(
            self.state.builder.body.region(body).arguments().map(|it| it.ty().clone()).collect(),
            returned.into_iter().collect(),
        );
        let name = Attr::String(self.symbol_name(&self.name));
        self.state.builder.set_location(op);
        self.state
            .builder
            .op(Spirv::Func)
            .attr("sym_name", name)
            .attr("function_type", Attr::Type(ty))
            .region(body)
            .build();
        Ok(())
    }

    /// Checks what the target's kind asks of every module, and of an entry point.
    fn check_model(&mut self, op: Op<'_>, has_results: bool) -> LegalizationResult {
        let is_kernel = self.target.is_kernel();
        if is_entry_point(op) {
            let entry_point = EntryPoint {
                name: self.symbol_name(&self.name),
                workgroup_size: workgroup_size(op),
                inputs: [].into(),
                execution_modes: vec![],
            };
            self.lowered.entry_point = Some(entry_point);
            if has_results {
                return Err(LegalizationError::new(op, TARGET, "an entry point has no results")
                    .with_help("store them in a buffer"));
            }
            if workgroup_size(op).is_none() && !is_kernel {
                let help =
                    "add attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>}";
                return Err(
                    LegalizationError::new(op, TARGET, "a Vulkan kernel must state its workgroup size").with_help(help)
                );
            }
            if let Some((cause, limit)) = workgroup_size(op).and_then(|size| self.target.find_exceeded_limit(size)) {
                let help = format!("use a smaller workgroup, or raise {limit} in #spirv.resource_limits");
                return Err(LegalizationError::new(op, TARGET, cause).with_help(help));
            }
        }
        // A plain function is previewed whatever the target says of whole modules.
        let base = Feature::Capability(if is_kernel { Capability::Addresses } else { Capability::Shader });
        if is_entry_point(op) { self.require(op, &[base]) } else { Ok(()) }
    }

    pub(super) fn reserve_attributions(&mut self, function: Op<'_>) {
        if !function.is(Gpu::Func) {
            return;
        }
        for (buffers, class) in
            gpu::attributions(function).into_iter().zip([StorageClass::Workgroup, StorageClass::Function])
        {
            for buffer in buffers {
                self.reserve(function, buffer, class, None).unwrap_or_else(|error| self.state.errors.push(error));
            }
        }
    }

    fn receive(&mut self, function: Op<'_>, position: usize, argument: Value<'_>) -> Result<(), IllegalType> {
        let (ty, is_entry) = (argument.ty(), is_entry_point(function));
        let is_descriptor = is_entry && !self.target.is_kernel();
        if ty.as_memref().is_none() && !is_descriptor {
            if is_entry && (bits_of(ty) != bits_of(&self.convert(ty)) || bits_of(ty) == 1) {
                return Err(TypeError::new(ty, "the host cannot pass a type that the target lacks")
                    .with_help("pass an i32")
                    .into());
            }
            let parameter = self.state.builder.add_argument(self.state.builder.block, self.convert(ty));
            self.map_value(argument, parameter);
            return Ok(());
        }
        // A scalar comes in a buffer of its own.
        let (set, binding, stated_class) = stated_binding(function, position).unwrap_or((0, position as i64, None));
        let memref = ty.as_memref().cloned().unwrap_or_else(|| Shaped::new(&[], ty.clone()));
        let class = if ty.as_memref().is_some() {
            self.class_of(ty)?
        } else {
            stated_class.unwrap_or(StorageClass::StorageBuffer)
        };
        if is_entry && !(is_bound(class) || (self.target.is_kernel() && crate::storage::is_shared(class))) {
            return Err(TypeError::new(ty, format!("the host cannot pass {class:?} storage"))
                .with_help("allocate it in the kernel")
                .into());
        }
        let (storage, variable) = self.passed_buffer(ty, &memref, class)?;
        let root = if is_descriptor {
            let bound = [("descriptor_set", set), ("binding", binding)]
                .map(|(key, number)| (key, Attr::Int(number, Type::I32)));
            let name = self.symbol_name(&format!("{}_arg_{position}", self.name));
            let is_distinct = get_argument_attr(function, position, "llvm.noalias").is_some();
            self.lowered.overlapping_buffers.extend((ty.as_memref().is_some() && !is_distinct).then(|| name.clone()));
            self.global(&name, variable, &bound)
        } else {
            self.state.builder.add_argument(self.state.builder.block, variable)
        };
        let buffer = Buffer { root, storage, layout: self.stated_layout(&memref) };
        match ty.as_memref() {
            Some(_) => self.bind_buffer(argument, buffer),
            None => {
                let value = self.read(&buffer, Extent::Known(0), ty);
                self.map_value(argument, value);
            }
        }
        Ok(())
    }

    fn leave(&mut self, exit: Op<'_>, ty: Option<Type>) {
        let mut results = vec![];
        for operand in exit.operands() {
            let value = self.lookup_value(operand);
            let is_narrow = operand.ty().element().is_int() && bits_of(operand.ty()) > 1;
            results.push(if is_narrow { self.extend(value, operand.ty(), Sign::Signed) } else { value });
        }
        let returned = ty.map(|ty| match results[..] {
            _ if is_unreachable(exit) => self.undefined(ty),
            [only] => only,
            _ => self.emit(Spirv::CompositeConstruct, &results, ty),
        });
        self.state
            .builder
            .op(if returned.is_some() { Spirv::ReturnValue } else { Spirv::Return })
            .operands(returned)
            .build();
    }
}
