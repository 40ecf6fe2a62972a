//! `memref.global` and `memref.get_global`.

use std::sync::Arc;

use mlir_lens_dialects::EmitC;
use mlir_lens_export_c::spell_with_nan_bits;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Lookup, Op, Shaped, Type};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{LegalizationError, LegalizationResult, global_storage, initial_elements};
use mlir_lens_transforms::Extent;

use super::Converter;
use super::allocation::extra_alignment;
use super::buffer::Access;
use super::types::array_type;
use crate::TARGET;

fn declared_type(storage: &Shaped) -> Type {
    array_type(storage).unwrap_or_else(|| storage.element.clone())
}

impl Converter<'_> {
    pub(super) fn global(&mut self, op: Op<'_>) -> LegalizationResult {
        let ty = op.attrs().ty("type");
        let memref = ty.as_memref().ok_or_else(|| LegalizationError::new(op, TARGET, "its type is not a memref"))?;
        let declared = declared_type(&global_storage(op, memref, TARGET)?);
        let initial = match op.attrs().get("initial_value") {
            None => None,
            Some(Attr::Unit) => self.zeros(op, &declared),
            Some(value) => self.initializer(op, value, memref, &declared)?,
        };
        self.align_next_declaration(extra_alignment(op, &memref.element));
        let (is_defined, is_private) = (op.has("initial_value"), op.text("sym_visibility") == "private");
        let flag = |is_set: bool| is_set.then_some(Attr::Unit);
        let global = self
            .state
            .builder
            .op(EmitC::Global)
            .attr("sym_name", Attr::string(op.text("sym_name")))
            .attr("type", Attr::Type(declared));
        let global = global
            .optional_attr("initial_value", initial)
            .optional_attr("extern_specifier", flag(!is_defined))
            .optional_attr("static_specifier", flag(is_defined && is_private))
            .optional_attr("const_specifier", flag(op.has("constant")))
            .build();
        self.refer(global, "sym_name", op.text("sym_name"));
        Ok(())
    }

    /// Static storage starts as zeros, but C++ wants a constant to say so.
    fn zeros(&self, op: Op<'_>, declared: &Type) -> Option<Attr> {
        let depth = declared.as_shaped().map_or(0, Shaped::rank);
        op.has("constant").then(|| Attr::COpaque(format!("{}0{}", "{".repeat(depth), "}".repeat(depth)).into()))
    }

    fn initializer(
        &mut self,
        op: Op<'_>,
        value: &Attr,
        memref: &Shaped,
        declared: &Type,
    ) -> LegalizationResult<Option<Attr>> {
        let Some(dense) = initial_elements(op, value, memref, TARGET, self.state.module_context)? else {
            return Ok(self.zeros(op, declared));
        };
        let memref = &global_storage(op, memref, TARGET)?;
        if memref.element.is_float()
            && dense.stored().any(|element| matches!(element, Attr::Float(float) if !float.value().is_finite()))
        {
            self.include("math.h");
        }
        if let Some(text) = spell_with_nan_bits(&dense, declared, memref.count().unwrap_or(1)) {
            return Ok(Some(Attr::COpaque(text.into())));
        }
        if memref.rank() == 0 {
            return Ok(dense.stored().next());
        }
        let ty = Type::Tensor(Arc::new(Shaped::new(&memref.dims, memref.element.clone())));
        Ok(Some(Attr::Dense(if dense.ty == ty { dense } else { Arc::new(Dense { ty, data: dense.data.clone() }) })))
    }

    pub(super) fn get_global(&mut self, op: Op<'_>) -> LegalizationResult {
        let name = op.attrs().text("name");
        if !(self.is_lowered)(name) {
            return self.keep(op);
        }
        let (Lookup::Found(symbol), Some(memref)) =
            (self.state.module_context.lookup(name), op.result().ty().as_memref())
        else {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("@{name} is not a memref.global that can be read"),
            ));
        };
        let ty = match declared_type(&global_storage(op, memref, TARGET)?) {
            array @ Type::Array(_) => array,
            element => Type::lvalue(element),
        };
        let get = self.state.builder.op(EmitC::GetGlobal).attr("name", Attr::Symbol(name.into())).results([ty]).build();
        self.check_link_name(op, name);
        self.refer(get, "name", name);
        let layout = Layout::of_type(memref, self, |_, _| Extent::Known(0));
        let access = if symbol.attrs.has("constant") { Access::Constant(name.into()) } else { Access::Direct };
        self.bind_buffer(op.result(), self.state.builder.body.op(get).result().id, layout, access);
        Ok(())
    }
}
