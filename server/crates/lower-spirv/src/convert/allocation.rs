//! `memref.alloca`, `memref.alloc` and globals: variables of a fixed size.

use std::sync::Arc;

use mlir_lens_analysis::reach;
use mlir_lens_dialects::MemRef;
use mlir_lens_ir::LegalizationReason::UnsupportedAllocation;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Lookup, Name, Op, Shaped, Type, Value};
use mlir_lens_lower::{LegalizationError, LegalizationResult, dense_elements};

use super::Converter;
use super::buffer::{Buffer, Storage};
use crate::ops::Spirv;
use crate::shapes::Shape;
use crate::{StorageClass, TARGET};

/// An instruction has at most 65,535 words, and a constant array is one instruction.
const MAX_CONSTANT_ELEMENTS: u32 = 65_532;

impl Converter<'_> {
    pub(super) fn allocation(&mut self, op: Op<'_>) -> LegalizationResult {
        let ty = op.result().ty();
        let class =
            self.class_of(ty).map_err(|type_error| LegalizationError::illegal_type(op, TARGET, ty, type_error))?;
        let (wanted, help) = match (op.is(MemRef::Alloca), class) {
            (true, StorageClass::Workgroup) => (StorageClass::Function, "use memref.alloc for workgroup memory"),
            (true, _) => (StorageClass::Function, "give it #spirv.storage_class<Function>"),
            (false, StorageClass::Function) => (StorageClass::Workgroup, "use memref.alloca for Function storage"),
            (false, _) => {
                (StorageClass::Workgroup, "share it in Workgroup storage, or use memref.alloca in Function storage")
            }
        };
        if class != wanted {
            let is_implied = ty.as_memref().is_some_and(|memref| memref.space.is_none());
            let why = if is_implied { ", as its type has no storage class" } else { "" };
            let cause = format!("it can reserve only {wanted:?} storage, and this is {class:?} storage{why}");
            return Err(LegalizationError::new(op, TARGET, cause)
                .at(op.type_span(ty, 0, ty))
                .with_help(help)
                .with_reason(UnsupportedAllocation));
        }
        self.reserve(op, op.result(), class, None)
    }

    fn fixed_array(
        &mut self,
        op: Op<'_>,
        ty: &Type,
        memref: &Shaped,
        class: StorageClass,
    ) -> LegalizationResult<(Storage, u32)> {
        let create_error = |cause: &str, help: &str| {
            LegalizationError::new(op, TARGET, cause).at(op.type_span(ty, 0, ty)).with_help(help)
        };
        if memref.dims.contains(&0) {
            return Err(create_error(
                "it has a zero extent, and SPIR-V has no empty arrays",
                "give it at least one element",
            )
            .with_reason(UnsupportedAllocation));
        }
        if !memref.is_static() {
            return Err(create_error(
                "it has a dynamic extent, and a variable's size is fixed",
                "give it a static shape",
            )
            .with_reason(UnsupportedAllocation));
        }
        let elements = reach(memref).and_then(|elements| i32::try_from(elements).ok());
        let elements = elements.ok_or_else(|| {
            create_error("an index of 32 bits cannot reach all of its elements", "use smaller sizes and a plain layout")
        })?;
        let storage = self
            .storage(&memref.element, class)
            .map_err(|type_error| LegalizationError::illegal_type(op, TARGET, ty, type_error))?;
        let cells = storage.cells(elements.into()) as u32;
        Ok((storage, cells))
    }

    /// Makes `source` a new variable of `class`, which is Function or Workgroup. `shared_as` names one that others use.
    pub(super) fn reserve(
        &mut self,
        op: Op<'_>,
        source: Value<'_>,
        class: StorageClass,
        shared_as: Option<Name>,
    ) -> LegalizationResult {
        let memref = source.ty().as_memref().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        self.class_of(source.ty())
            .map_err(|type_error| LegalizationError::illegal_type(op, TARGET, source.ty(), type_error))?;
        let (storage, cells) = self.fixed_array(op, source.ty(), memref, class)?;
        let ty = self.variable_type(&storage, Some(cells));
        let root = if class == StorageClass::Function {
            self.emit(Spirv::Variable, &[], ty)
        } else {
            let name = shared_as.unwrap_or_else(|| self.workgroup_name(source.name()));
            self.lowered.workgroup_buffers.push((name.clone(), i64::from(cells) * i64::from(storage.stride())));
            self.global(&name, ty, &[])
        };
        let layout = self.stated_layout(memref);
        self.bind_buffer(source, Buffer { root, storage, layout });
        Ok(())
    }

    fn workgroup_name(&self, value: &str) -> Name {
        let plain = self.symbol_name(&format!("{}.{value}", self.name));
        let is_free =
            !self.globals.contains(&plain) && !matches!(self.state.module_context.lookup(&plain), Lookup::Found(_));
        if is_free { plain } else { format!("{plain}.{}", self.globals.len()).into() }
    }

    pub(super) fn dealloc(&mut self, op: Op<'_>) -> LegalizationResult {
        match self.buffer(op.operand(0)).storage.class {
            StorageClass::Workgroup => Ok(()),
            class => Err(LegalizationError::new(op, TARGET, format_args!("a kernel cannot free {class:?} storage"))
                .with_help("remove it")
                .with_reason(UnsupportedAllocation)),
        }
    }

    pub(super) fn get_global(&mut self, op: Op<'_>) -> LegalizationResult {
        let (name, ty) = (op.attrs().text("name"), op.result().ty());
        let (Lookup::Found(global), Some(memref)) = (self.state.module_context.lookup(name), ty.as_memref()) else {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("@{name} is not a memref.global that can be read"),
            ));
        };
        match global.attrs.get("initial_value") {
            None | Some(Attr::Unit) if self.class_of(ty) == Ok(StorageClass::Workgroup) => {
                self.reserve(op, op.result(), StorageClass::Workgroup, Some(self.symbol_name(name)))
            }
            Some(value) if global.attrs.has("constant") && memref.layout.is_none() => {
                self.constant_table(op, memref, value)
            }
            _ => {
                let cause = "a kernel's globals are constant tables, or workgroup memory without an initial value";
                Err(LegalizationError::new(op, TARGET, cause).with_help("pass it to the kernel as an argument"))
            }
        }
    }

    /// A variable of the function's own that starts as `value`.
    fn constant_table(&mut self, op: Op<'_>, memref: &Shaped, value: &Attr) -> LegalizationResult {
        let (storage, length) = self.fixed_array(op, op.result().ty(), memref, StorageClass::Function)?;
        if length > MAX_CONSTANT_ELEMENTS {
            let cause = format!("a constant has at most {MAX_CONSTANT_ELEMENTS} elements");
            return Err(LegalizationError::new(op, TARGET, cause).with_help("pass it to the kernel as an argument"));
        }
        let dense =
            dense_elements(value, self.state.module_context).map_err(|why| LegalizationError::new(op, TARGET, why))?;
        let bits = self.held_bits(op, &memref.element, &dense.stored().collect::<Vec<_>>())?;
        let elements =
            Dense::from_bits(Type::Tensor(Arc::new(Shaped::new(&[length.into()], storage.cell.clone()))), bits);
        let array = Shape::Array { element: storage.cell.clone(), length: Some(length), stride: None }.into_type();
        let table = self
            .state
            .builder
            .op(Spirv::Constant)
            .attr("value", Attr::Dense(elements.into()))
            .attr("array", Attr::Type(array.clone()));
        let (table, ty) = (table.value(array.clone()), Shape::Pointer(array, StorageClass::Function).into_type());
        let (root, layout) = (self.emit(Spirv::Variable, &[table], ty), self.stated_layout(memref));
        self.bind_buffer(op.result(), Buffer { root, storage, layout });
        Ok(())
    }
}
