//! `vector`: loads, stores and transfers. Each lane is the element that `memref.load` would find at its index.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects_tensor::vector::shape_of;
use mlir_lens_ir::affine::AffineExpr;
use mlir_lens_ir::{Attr, Attrs, DYNAMIC, Op, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, check_vector_access};
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;
use super::memref::with_hints;
use super::vector::{fixed_vector, is_scalable, lanes};
use crate::TARGET;

/// Where the lanes of a vector are in memory.
struct Access {
    /// The LLVM vector that is moved. It has one lane where a read repeats one element.
    ty: Type,
    /// The address of the first lane or, if they are scattered, a vector of all addresses.
    address: ValueId,
    is_scattered: bool,
    mask: Option<ValueId>,
    /// Nothing where the memref's element is the whole vector, and so is aligned as one.
    alignment: Option<i64>,
}

fn base_of(op: Op<'_>) -> Value<'_> {
    op.group("base").next().expect("every access has a base")
}

/// The operand `group` of `op`, if ops of its kind have one and it is given.
fn operand_named<'a>(op: Op<'a>, group: &str) -> Option<Value<'a>> {
    op.definition()?.operands.iter().position(|it| it.name == group).and_then(|at| op.group_at(at).next())
}

/// The dimension of the memref that the lanes run along, unless only one element is touched.
fn lane_dim(op: Op<'_>) -> Option<usize> {
    match op.map("permutation_map").map(|map| map.results.first()) {
        None => shape_of(base_of(op)).rank().checked_sub(1),
        Some(Some(AffineExpr::Dim(dim))) => Some(*dim as usize),
        Some(_) => None,
    }
}

impl Converter<'_> {
    pub(super) fn read_vector(&mut self, op: Op<'_>) -> LegalizationResult {
        let (access, result) = (self.access(op, op.result())?, self.converted(op.result()));
        let value = if access.mask.is_none() && !access.is_scattered {
            with_hints(self.state.builder.op(Llvm::Load), op, access.alignment)
                .operand(access.address)
                .value(access.ty.clone())
        } else {
            let fallback = match (operand_named(op, "pass_thru"), operand_named(op, "padding")) {
                (Some(lanes), _) => self.lookup_value(lanes),
                (_, Some(padding)) if access.mask.is_some() => {
                    let padding = self.lookup_value(padding);
                    self.splat(padding, &access.ty)
                }
                _ => self.poison(access.ty.clone()),
            };
            self.masked_access(op, &access, None, Some(fallback)).expect("a read has a result")
        };
        let value = if access.ty == result { value } else { self.splat(value, &result) };
        self.replace_op(op, value)
    }

    pub(super) fn write_vector(&mut self, op: Op<'_>) -> LegalizationResult {
        let source = operand_named(op, "valueToStore").expect("every write has a value");
        let (access, value) = (self.access(op, source)?, self.lookup_value(source));
        if access.mask.is_none() && !access.is_scattered {
            with_hints(self.state.builder.op(Llvm::Store), op, access.alignment)
                .operands([value, access.address])
                .build();
        } else {
            self.masked_access(op, &access, Some(value), None);
        }
        Ok(())
    }

    /// Writes `stored`, or reads with `fallback` in the lanes that are masked off.
    fn masked_access(
        &mut self,
        op: Op<'_>,
        access: &Access,
        stored: Option<ValueId>,
        fallback: Option<ValueId>,
    ) -> Option<ValueId> {
        let name = match (stored, access.is_scattered) {
            (None, false) => "masked.load",
            (None, true) => "masked.gather",
            (Some(_), false) => "masked.store",
            (Some(_), true) => "masked.scatter",
        };
        let mask = access.mask.unwrap_or_else(|| self.int(1, &access.ty.with_element(Type::I1)));
        let arguments: Vec<_> = stored.into_iter().chain([access.address, mask]).chain(fallback).collect();
        // The op's own alignment is a promise about the first lane only.
        let alignment = op.int("alignment").filter(|_| !access.is_scattered).or(access.alignment).unwrap_or(1);
        let mut attrs = vec![Attr::Dict(Default::default()); arguments.len()];
        attrs[usize::from(stored.is_some())] =
            Attr::Dict(Attrs::from([("llvm.align", Attr::Int(alignment, Type::I64))]).into());
        let pointer = self.ty(access.address);
        let call =
            self.intrinsic(name, &[&access.ty, &pointer], &arguments).attr("arg_attrs", Attr::Array(attrs.into()));
        let call = call.results(fallback.map(|_| access.ty.clone())).build();
        self.result_of(call)
    }

    fn access(&mut self, op: Op<'_>, vector: Value<'_>) -> LegalizationResult<Access> {
        let (base, ty) = (base_of(op), self.converted(vector));
        let stored = base.ty().element();
        check_vector_access(op, stored, vector.ty(), TARGET)?;
        let first = self.element_address(base, op.group("indices"), false);
        if stored == vector.ty() {
            return Ok(Access { ty, address: first, is_scattered: false, mask: None, alignment: None });
        }
        let (element, dim) = (ty.element().clone(), lane_dim(op));
        let ty = if dim.is_none() && op.has("permutation_map") { fixed_vector(1, &element) } else { ty };
        let stride = dim.map_or(Extent::Known(1), |dim| self.buffer(base).layout.strides[dim]);
        // LLVM packs the lanes of a vector bit by bit, while a memref pads each element to whole, aligned bytes.
        let bytes =
            self.target_info.certain_bytes(stored).filter(|bytes| element.width().map(i64::from) == Some(bytes * 8));
        let is_single = lanes(&ty) == 1 && !is_scalable(&ty);
        let is_scattered = bytes.is_none() || (stride != Extent::Known(1) && !is_single);
        let address = if is_scattered { self.lane_addresses(first, stride, &ty) } else { first };
        let given = operand_named(op, "mask").map(|mask| self.lookup_value(mask));
        if given.is_some_and(|mask| is_scalable(&self.ty(mask)) != is_scalable(&ty)) {
            let error = LegalizationError::new(op, TARGET, "only one of its mask and its vector is scalable");
            return Err(error.with_help("give the mask the shape of the vector"));
        }
        let mask = match (given, dim.and_then(|dim| self.lanes_in_bounds(op, dim, &ty))) {
            (Some(given), Some(in_bounds)) => Some(self.binary(Llvm::And, given, in_bounds)),
            (given, in_bounds) => given.or(in_bounds),
        };
        // Some targets align nothing to more than a pointer's size.
        let alignment = bytes.map_or(1, |bytes| bytes.min(1 << (self.target_info.profile.pointer_bits / 8).ilog2()));
        Ok(Access { ty, address, is_scattered, mask, alignment: Some(alignment) })
    }

    fn lane_addresses(&mut self, first: ValueId, stride: Extent, ty: &Type) -> ValueId {
        let mut offsets = self.lane_numbers(ty);
        if stride != Extent::Known(1) {
            let stride = self.index(stride);
            let strides = self.splat(stride, &self.ty(offsets));
            offsets = self.binary(Llvm::Mul, offsets, strides);
        }
        let pointers = ty.with_element(self.ty(first));
        let addresses = self
            .state
            .builder
            .op(Llvm::Gep)
            .operands([first, offsets])
            .attr("indices", Attr::Ints(64, [DYNAMIC].into()));
        addresses.attr("elem_type", Attr::Type(ty.element().clone())).value(pointers)
    }

    /// The lanes of a transfer that come before the end of `dim`, unless all are known or promised to.
    fn lanes_in_bounds(&mut self, op: Op<'_>, dim: usize, ty: &Type) -> Option<ValueId> {
        if op.array("in_bounds").first()? == &Attr::Bool(true) {
            return None;
        }
        let size = self.buffer(base_of(op)).layout.sizes[dim];
        let remaining = match (size, self.extent_of(op.group("indices").nth(dim)?)) {
            (Extent::Known(size), Extent::Known(start)) => Extent::Known(size.saturating_sub(start)),
            (size, Extent::Known(0)) => size,
            (size, start) => {
                let (size, start) = (self.index(size), self.index(start));
                Extent::Value(self.binary(Llvm::Sub, size, start))
            }
        };
        if matches!(remaining, Extent::Known(count) if count >= lanes(ty) && !is_scalable(ty)) {
            return None;
        }
        let remaining = self.index(remaining);
        Some(self.lanes_below(remaining, ty))
    }
}
