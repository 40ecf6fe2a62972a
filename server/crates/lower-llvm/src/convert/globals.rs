//! `memref.global` and `memref.get_global`.

use std::sync::Arc;

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::attributes::{UNDEF, ZERO};
use mlir_lens_dialects::llvm::types::array;
use mlir_lens_dialects_tensor::complex::{split_elements, split_memref};
use mlir_lens_ir::attr::{Dense, TypedText};
use mlir_lens_ir::parametric::ParametricValue;
use mlir_lens_ir::{Attr, Op, Shaped, Type, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{LegalizationError, LegalizationResult, MAX_SPLAT_ELEMENTS, global_storage, initial_elements};
use mlir_lens_transforms::Extent;

use super::Converter;
use super::descriptor::Buffer;
use crate::TARGET;
use crate::export::wide_elements;
use crate::target_info::{address_space, pointer_into};

impl Converter<'_> {
    pub(super) fn global(&mut self, op: Op<'_>) -> LegalizationResult {
        self.check_symbol_name(op)?;
        let source = op.attrs().ty("type").as_memref().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        // Complex elements are listed as their parts, which have the same bytes.
        let initial_value = op.get("initial_value");
        let split = split_memref(source).zip(initial_value.and_then(split_elements));
        let (source, initial_value) = split.as_ref().map_or((source, initial_value), |(it, parts)| (it, Some(parts)));
        let memref = global_storage(op, source, TARGET)?;
        let element = self.target_info.convert(&memref.element);
        let ty = memref.dims.iter().rev().fold(element.clone(), |inner, &size| array(size as u64, &inner));
        let value = match initial_value {
            None => None,
            Some(Attr::Unit) => Some(ParametricValue::new(&UNDEF, vec![]).into()),
            Some(Attr::Literal(literal))
                if let Some([first, ..]) = wide_elements(literal).as_deref()
                    && source.layout.is_none()
                    && source.count().is_some_and(|count| (1..=MAX_SPLAT_ELEMENTS).contains(&count)) =>
            {
                let (text, ty) = (literal.text.clone(), Type::Tensor(Arc::new(Shaped::new(&memref.dims, element))));
                Some(if memref.rank() == 0 { first.clone() } else { Attr::Literal(Arc::new(TypedText { text, ty })) })
            }
            Some(value) => Some(match initial_elements(op, value, source, TARGET, self.state.module_context)? {
                None => ParametricValue::new(&ZERO, vec![]).into(),
                Some(dense) if memref.rank() == 0 => {
                    dense.stored().next().map_or(Attr::Unit, |only| self.retyped(&only, &element))
                }
                Some(dense) => {
                    self.retyped(&Attr::Dense(dense), &Type::Tensor(Arc::new(Shaped::new(&memref.dims, element))))
                }
            }),
        };
        let is_private = value.is_some() && op.text("sym_visibility") == "private";
        let space = address_space(source).filter(|&space| space != 0).map(|space| Attr::Int(space.into(), Type::I32));
        let global = self
            .state
            .builder
            .op(Llvm::Global)
            .attr("sym_name", Attr::string(op.text("sym_name")))
            .attr("type", Attr::Type(ty));
        global
            .keyword("linkage", if is_private { "private" } else { "external" })
            .optional_attr("constant", op.get("constant").cloned())
            .optional_attr("value", value)
            .optional_attr("alignment", op.get("alignment").cloned())
            .optional_attr("addr_space", space)
            .build();
        Ok(())
    }

    /// The number or elements `value` as those of `ty`, which its own type converts to.
    pub(super) fn retyped(&self, value: &Attr, ty: &Type) -> Attr {
        match value {
            Attr::Int(number, _) => Attr::int(*number, ty.clone()),
            Attr::Dense(dense) if dense.ty == *ty => value.clone(),
            Attr::Dense(dense) if *dense.ty.element() == Type::Index => {
                let bits = dense.stored().map(|element| element.as_int().unwrap_or_default() as u64);
                Attr::Dense(Arc::new(Dense::from_bits(ty.clone(), bits)))
            }
            Attr::Dense(dense) => Attr::Dense(Arc::new(Dense { ty: ty.clone(), data: dense.data.clone() })),
            _ => value.clone(),
        }
    }

    pub(super) fn address_of(&mut self, symbol: &str, ty: Type) -> ValueId {
        self.state.builder.op(Llvm::AddressOf).attr("global_name", Attr::Symbol(symbol.into())).value(ty)
    }

    pub(super) fn get_global(&mut self, op: Op<'_>) -> LegalizationResult {
        let memref = op.result().ty().as_memref().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let address = self.address_of(op.text("name"), pointer_into(memref));
        let layout = Layout::of_type(memref, self, |_, _| Extent::Known(0));
        self.bind_buffer(op.result(), Buffer { allocated: address, aligned: address, layout });
        Ok(())
    }
}
