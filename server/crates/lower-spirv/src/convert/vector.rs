//! `vector`. With at most four elements, each op takes its vectors apart and puts a new one together.

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::{POISON_POSITION, combiner};
use mlir_lens_ir::affine::AffineExpr;
use mlir_lens_ir::{Attr, Op, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, check_vector_access};
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;
use super::buffer::Buffer;
use super::types::{bits_of, lanes};
use crate::TARGET;
use crate::ops::Spirv;

impl Converter<'_> {
    pub(super) fn vector(&mut self, op: Op<'_>, kind: Vector) -> LegalizationResult {
        use Vector::*;
        match kind {
            Store | TransferWrite => return self.store_lanes(op),
            Maskedload | Maskedstore => return Err(create_masked_error(op)),
            _ if op.results().len() == 0 => return Err(LegalizationError::unsupported_op(op, TARGET)),
            _ => {}
        }
        let (ty, operands) = (
            self.convert(op.result().ty()),
            self.lookup_values(op.operands().filter(|it| it.ty().as_memref().is_none())),
        );
        let elements = match kind {
            Load | TransferRead => self.load_lanes(op)?,
            FromElements | ShapeCast => operands,
            Broadcast if *self.state.builder.ty(operands[0]) == ty => operands,
            Broadcast => vec![operands[0]; lanes(&ty)],
            Fma => vec![self.extended([Spirv::GlFma, Spirv::ClFma], &operands)],
            Extract | Insert => self.at_position(op, &operands),
            ToElements => {
                let elements = self.elements(operands[0]);
                self.map_values(op.results(), &elements);
                return Ok(());
            }
            Shuffle => {
                let both = [self.elements(operands[0]), self.elements(operands[1])].concat();
                op.ints("mask").iter().map(|&at| both[at.max(0) as usize]).collect()
            }
            Reduction => {
                let kind = combiner(op.keyword("kind"), ty.is_float())
                    .ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
                let elements = self.elements(operands[0]);
                let all = operands.get(1).copied().into_iter().chain(elements);
                all.reduce(|total, next| self.combine(kind, op.result().ty(), &[total, next]).unwrap_or(total))
                    .into_iter()
                    .collect()
            }
            Step => (0..lanes(&ty)).map(|lane| self.int(lane as i64, ty.element())).collect(),
            ConstantMask => (0..lanes(&ty) as i64)
                .map(|lane| self.int((lane < op.ints("mask_dim_sizes")[0]).into(), &Type::I1))
                .collect(),
            CreateMask => {
                let is_set = |lane| {
                    let lane = self.word(lane);
                    self.test(Spirv::SLessThan, &[lane, operands[0]])
                };
                (0..lanes(&ty) as i64).map(is_set).collect()
            }
            Bitcast if op.operand(0).ty() == op.result().ty() => operands,
            Bitcast
                if [op.operand(0), op.result()]
                    .iter()
                    .all(|it| bits_of(it.ty()) > 1 && bits_of(it.ty()) == bits_of(&self.convert(it.ty()))) =>
            {
                vec![self.emit(Spirv::Bitcast, &operands, ty)]
            }
            Bitcast => {
                return Err(LegalizationError::new(op, TARGET, "the target lacks one of its element types")
                    .with_help("shift and mask instead"));
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        let value = self.construct(&elements);
        self.replace_op(op, value)
    }

    /// The elements of the result of an `extract` or an `insert`.
    fn at_position(&mut self, op: Op<'_>, operands: &[ValueId]) -> Vec<ValueId> {
        let is_insert = op.is(Vector::Insert);
        let vector = operands[usize::from(is_insert)];
        let (position, ty) = (op.mixed("dynamic_position", "static_position").pop(), self.ty(vector));
        let Some(position) = position.filter(|_| lanes(&ty) > 1) else { return vec![operands[0]] };
        match position.or_else(|value| constant_int(value).ok_or(value)) {
            Ok(at) if at <= POISON_POSITION || at as usize >= lanes(&ty) => {
                vec![self.undefined(self.convert(op.result().ty()))]
            }
            Ok(at) if is_insert => {
                let mut elements = self.elements(vector);
                elements[at as usize] = operands[0];
                elements
            }
            Ok(at) => vec![self.member(vector, at as usize, ty.element().clone())],
            Err(_) if is_insert => vec![self.apply(Spirv::VectorInsertDynamic, &[vector, operands[0], operands[2]])],
            Err(_) => vec![self.emit(Spirv::VectorExtractDynamic, operands, ty.element().clone())],
        }
    }

    /// The position in `buffer` of each of the parts of `vector` that `op` reads or writes, and their source type.
    fn positions<'a>(
        &mut self,
        op: Op<'a>,
        buffer: &Buffer,
        vector: Value<'_>,
    ) -> LegalizationResult<(Vec<Extent>, &'a Type)> {
        let element = op.group("base").next().map_or(&Type::Unknown, |base| base.ty().element());
        check_vector_access(op, element, vector.ty(), TARGET)?;
        let is_transfer = op.is(Vector::TransferRead) || op.is(Vector::TransferWrite);
        let may_be_outside = op.array("in_bounds").contains(&Attr::Bool(false));
        if is_transfer && (op.group("mask").len() > 0 || may_be_outside) {
            return Err(create_masked_error(op));
        }
        let stride = match op.map("permutation_map").and_then(|map| map.results.first()) {
            Some(AffineExpr::Dim(dim)) => buffer.layout.strides[*dim as usize],
            Some(_) => Extent::Known(0),
            None => buffer.layout.strides.last().copied().unwrap_or(Extent::Known(1)),
        };
        let first = self.position(buffer, op.group("indices"));
        let count = if element.as_shaped().is_some() { 1 } else { lanes(vector.ty()) as i64 };
        let position = |lane| {
            let step = self.mul(stride, Extent::Known(lane));
            self.add(first, step)
        };
        Ok(((0..count).map(position).collect(), element))
    }

    fn load_lanes(&mut self, op: Op<'_>) -> LegalizationResult<Vec<ValueId>> {
        let buffer = self.buffer(op.operand(0));
        let (positions, ty) = self.positions(op, &buffer, op.result())?;
        Ok(positions.into_iter().map(|position| self.read(&buffer, position, ty)).collect())
    }

    fn store_lanes(&mut self, op: Op<'_>) -> LegalizationResult {
        let (vector, buffer) = (self.lookup_value(op.operand(0)), self.writable(op, 1)?);
        let (positions, ty) = self.positions(op, &buffer, op.operand(0))?;
        let parts = if positions.len() == 1 { vec![vector] } else { self.elements(vector) };
        positions.into_iter().zip(parts).for_each(|(position, part)| self.write(&buffer, position, part, ty));
        Ok(())
    }
}

fn create_masked_error(op: Op<'_>) -> LegalizationError {
    let is_maskless_transfer =
        (op.is(Vector::TransferRead) || op.is(Vector::TransferWrite)) && op.group("mask").len() == 0;
    let alternative = if is_maskless_transfer { "mark it in_bounds, or " } else { "" };
    LegalizationError::new(op, TARGET, "SPIR-V has no masked access")
        .with_help(format!("{alternative}guard each element with scf.if"))
}
