//! `func`, and the calling convention: see `docs/c.md`.

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Attr, FunctionType, Lookup, Op, RegionId, Shaped, Type, Value, ValueId};
use mlir_lens_lower::layout::Part;
use mlir_lens_lower::{LegalizationError, LegalizationResult, discardable};

use super::Converter;
use super::buffer::Buffer;
use super::library_calls::find_declaration;
use super::types::{array_type, component_types, mangle, parameter_types, spelled};
use super::unranked::{get_unranked_type, is_unranked};
use crate::{Prelude, TARGET};

/// From this many consecutive results of one type on, the name of their struct has a count in place of the repetition.
const MIN_COUNTED_RUN: usize = 8;

fn flattened<'a>(types: impl IntoIterator<Item = &'a Type>) -> Vec<Type> {
    types.into_iter().flat_map(component_types).collect()
}

fn signature(function: Op<'_>) -> LegalizationResult<&FunctionType> {
    function
        .attrs()
        .ty("function_type")
        .as_function()
        .ok_or_else(|| LegalizationError::unsupported_op(function, TARGET))
}

/// The dictionaries of a function's arguments, each on the first of the parameters that it becomes.
fn spread_over_parameters(dictionaries: &[Attr], inputs: &[Type]) -> Attr {
    let spread = |(dictionary, ty): (&Attr, &Type)| {
        let rest = std::iter::repeat_n(Attr::Dict(Default::default()), parameter_types(ty).len() - 1);
        [dictionary.clone()].into_iter().chain(rest)
    };
    Attr::Array(dictionaries.iter().zip(inputs).flat_map(spread).collect())
}

impl Converter<'_> {
    pub(super) fn func(&mut self, op: Op<'_>, kind: Func) -> LegalizationResult {
        match kind {
            Func::Func if self.state.builder.block != self.state.builder.body.root().id => {
                Err(LegalizationError::new(op, TARGET, "C has no nested functions"))
            }
            Func::Func if op.region(0).is_empty() => self.declare_function(op),
            Func::Func => self.define_function(op),
            Func::Call => self.call(op),
            Func::Return => Err(LegalizationError::unsupported_op(op, TARGET)),
            Func::Constant | Func::CallIndirect => {
                Err(LegalizationError::new(op, TARGET, "EmitC has no function pointers")
                    .with_help("call the function by name"))
            }
        }
    }

    /// What a function with these flattened results returns: nothing, the one, or a struct of them all.
    fn return_type(&mut self, components: &[Type]) -> Option<Type> {
        if components.contains(&get_unranked_type()) {
            self.define_unranked_type();
        }
        if components.len() < 2 {
            return components.first().cloned();
        }
        let mangle_run = |run: &[Type]| match run.len() {
            count @ MIN_COUNTED_RUN.. => format!("_{count}x{}", mangle(&run[0])),
            count => format!("_{}", mangle(&run[0])).repeat(count),
        };
        let name = format!("results{}", components.chunk_by(Type::eq).map(mangle_run).collect::<String>());
        let members: String =
            components.iter().enumerate().map(|(at, ty)| format!(" {} r{at};", spelled(ty))).collect();
        self.need(Prelude::Definition { text: format!("typedef struct {{{members} }} {name};"), name: name.clone() });
        Some(Type::c_opaque(&name))
    }

    fn function(&mut self, op: Op<'_>, body: RegionId, specifier: Option<&str>) -> LegalizationResult {
        let source = signature(op)?;
        let results = self.return_type(&flattened(&source.results)).into_iter().collect();
        let ty = Type::function(source.inputs.iter().flat_map(parameter_types).collect(), results);
        let is_private = self.state.builder.body.region(body).is_empty() || op.text("sym_visibility") == "private";
        self.state.builder.set_location(op);
        let function = self
            .state
            .builder
            .op(EmitC::Func)
            .attr("sym_name", Attr::string(op.text("sym_name")))
            .attr("function_type", Attr::Type(ty));
        let function = function
            .optional_attr("sym_visibility", is_private.then(|| Attr::string("private")))
            .optional_attr("specifiers", specifier.map(|word| Attr::Array([Attr::string(word)].into())))
            .region(body)
            .build();
        self.refer(function, "sym_name", op.text("sym_name"));
        if self.is_in_place {
            let arguments = op.has("arg_attrs").then(|| spread_over_parameters(op.array("arg_attrs"), &source.inputs));
            let results = op.attrs().get("res_attrs").filter(|_| flattened(&source.results).len() == 1);
            let kept = arguments.iter().map(|it| ("arg_attrs", it)).chain(results.map(|it| ("res_attrs", it)));
            kept.chain(discardable(op))
                .for_each(|(name, value)| self.state.builder.body.set_attr(function, name, value.clone()));
        }
        Ok(())
    }

    pub(super) fn declare_function(&mut self, op: Op<'_>) -> LegalizationResult {
        let name = op.attrs().text("sym_name");
        if op.region(0).is_empty() && find_declaration(op, name, op.attrs().ty("function_type"))?.is_some() {
            return Ok(());
        }
        let body = self.state.builder.new_region();
        self.function(op, body, Some("extern"))
    }

    fn define_function(&mut self, op: Op<'_>) -> LegalizationResult {
        let result_types = flattened(&signature(op)?.results);
        let return_type = self.return_type(&result_types);
        let body = self.bare_region(|converter| {
            for argument in op.region(0).arguments() {
                let block = converter.state.builder.block;
                let parameters: Vec<_> = parameter_types(argument.ty())
                    .into_iter()
                    .map(|ty| converter.state.builder.add_argument(block, ty))
                    .collect();
                if is_unranked(argument.ty()) {
                    for (&parameter, part) in parameters.iter().zip(["rank", "descriptor"]) {
                        converter.state.builder.suggest_name(parameter, &Part::named(argument.name(), part));
                    }
                }
                let mapped = converter.assemble(argument.ty(), &parameters);
                converter.bind(argument, mapped);
            }
            converter.declare_stack_slots(op);
            let mut has_returned = false;
            converter.graph(op.region(0), &mut |converter, exit, is_last| {
                let value = converter.packed(exit, return_type.as_ref());
                converter.free_stack_slots(op);
                match value {
                    _ if is_last => drop(converter.state.builder.op(EmitC::Return).operands(value).build()),
                    Some(value) => converter.verbatim("return {};", &[value]),
                    None => converter.verbatim("return;", &[]),
                }
                has_returned |= is_last;
            });
            if !has_returned {
                // It never gets here, but EmitC wants a last return.
                let nothing =
                    return_type.clone().map(|ty| converter.variable(ty, "")).map(|variable| converter.load(variable));
                converter.state.builder.op(EmitC::Return).operands(nothing).build();
            }
        });
        self.function(op, body, (op.text("sym_visibility") == "private").then_some("static"))
    }

    /// The one C value that the operands of `exit` are returned as.
    fn packed(&mut self, exit: Op<'_>, return_type: Option<&Type>) -> Option<ValueId> {
        let components: Vec<_> = exit.operands().flat_map(|operand| self.components(operand)).collect();
        if components.len() < 2 {
            return components.first().copied();
        }
        let results = self.variable(return_type?.clone(), "results");
        for (at, component) in components.into_iter().enumerate() {
            let member = self.member(results, &format!("r{at}"), self.ty(component));
            self.assign(member, component);
        }
        Some(self.load(results))
    }

    fn call(&mut self, op: Op<'_>) -> LegalizationResult {
        let name = op.attrs().text("callee");
        if !(self.is_lowered)(name) {
            return self.keep(op);
        }
        let Lookup::Found(callee) = self.state.module_context.lookup(name) else {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("@{name} is not a func.func that can be read"),
            ));
        };
        if !callee.has_body
            && let Some((header, prototype)) = find_declaration(op, name, callee.attrs.ty("function_type"))?
        {
            return self.call_library(op, header, &prototype);
        }
        let arguments: Vec<_> = op.operands().flat_map(|operand| self.arguments_for(operand)).collect();
        let result_types = flattened(op.result_types());
        let return_type = self.return_type(&result_types);
        // EmitC cannot say that a pointer is passed for an array, though C does just that.
        let types_agree =
            arguments.iter().map(|&argument| self.ty(argument)).eq(op.operand_types().flat_map(parameter_types));
        let call = match types_agree {
            true => {
                let call = self.state.builder.op(EmitC::Call).attr("callee", Attr::Symbol(name.into()));
                call.operands(arguments).results(return_type).build()
            }
            false => self.call_opaque(name, &arguments, return_type),
        };
        self.check_link_name(op, name);
        self.refer(call, "callee", name);
        let mut components = self.results_of(call);
        if result_types.len() > 1 {
            let results = self.variable_of(components[0]);
            self.state.builder.suggest_name(results, "results");
            let members: Vec<_> = result_types
                .into_iter()
                .enumerate()
                .map(|(at, ty)| self.member(results, &format!("r{at}"), ty))
                .collect();
            components = members.into_iter().map(|member| self.load(member)).collect();
        }
        let mut rest = &components[..];
        for result in op.results() {
            let own = rest.split_off(..component_types(result.ty()).len()).unwrap_or_default();
            let mapped = self.assemble(result.ty(), own);
            self.bind(result, mapped);
        }
        Ok(())
    }

    fn arguments_for(&mut self, source: Value<'_>) -> Vec<ValueId> {
        if is_unranked(source.ty()) {
            return self.pass_unranked(source);
        }
        let Some(memref) = source.ty().as_memref().filter(|memref| array_type(memref).is_some()) else {
            return self.components(source);
        };
        let buffer = self.buffer(source);
        vec![if !buffer.is_constant() && self.is_whole(&buffer) { buffer.base } else { self.decay(&buffer, memref) }]
    }

    /// The pointer that C passes for `buffer` as an array of the shape `array`.
    pub(super) fn decay(&mut self, buffer: &Buffer, array: &Shaped) -> ValueId {
        let pointer = self.pointer(buffer);
        if array.rank() == 1 { pointer } else { self.pointer_to_rows(pointer, array) }
    }

    /// What an array of several dimensions decays to. EmitC can spell that only through a typedef.
    fn pointer_to_rows(&mut self, pointer: ValueId, memref: &Shaped) -> ValueId {
        let dims = || memref.dims[1..].iter();
        let name =
            format!("row_{}{}", dims().map(|size| format!("{size}x")).collect::<String>(), mangle(&memref.element));
        let brackets: String = dims().map(|size| format!("[{size}]")).collect();
        self.need(Prelude::Definition {
            text: format!("typedef {} {name}{brackets};", spelled(&memref.element)),
            name: name.clone(),
        });
        self.cast(pointer, Type::ptr(Type::c_opaque(&name)))
    }
}
