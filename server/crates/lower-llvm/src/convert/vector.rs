//! `vector`: building vectors, taking them apart and reducing them. A 0-d vector has one lane.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::{POISON_POSITION, combiner, shape_of};
use mlir_lens_ir::attr::{Dense, Float};
use mlir_lens_ir::{Attr, Op, Shaped, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::arith::{check_floats, instruction, intrinsic};
use super::emit::with_fastmath;
use crate::TARGET;

/// Masks and shuffles list every lane, and LLVM's code generators take no longer vector.
const MAX_LANES: i64 = 1 << 16;

/// The lanes of an LLVM vector type; for a scalable one, the least.
pub(super) fn lanes(ty: &Type) -> i64 {
    ty.as_shaped().map_or(1, |vector| vector.dims[0])
}

pub(super) fn is_scalable(ty: &Type) -> bool {
    ty.as_shaped().is_some_and(|vector| vector.scalable != 0)
}

pub(super) fn fixed_vector(lanes: i64, element: &Type) -> Type {
    Type::Vector(Shaped::new(&[lanes], element.clone()).into())
}

impl Converter<'_> {
    pub(super) fn vector(&mut self, op: Op<'_>, kind: Vector) -> LegalizationResult {
        use Vector::*;
        let is_long = |ty: &Type| matches!(ty, Type::Vector(vector) if vector.count() > Some(MAX_LANES));
        if op.operand_types().chain(op.result_types()).any(is_long) {
            let error =
                LegalizationError::new(op, TARGET, format_args!("it has a vector of more than {MAX_LANES} lanes"));
            return Err(error.with_help("loop over shorter vectors"));
        }
        match kind {
            Load | Maskedload | TransferRead => return self.read_vector(op),
            Store | Maskedstore | TransferWrite => return self.write_vector(op),
            Print => return self.convert_print(op),
            Fma | Reduction => check_floats(op)?,
            ToElements => {
                self.split_into_lanes(op);
                return Ok(());
            }
            _ if op.results().len() == 0 => return Err(LegalizationError::unsupported_op(op, TARGET)),
            _ => {}
        }
        let (operands, ty) = (self.lookup_values(op.operands()), self.converted(op.result()));
        let value = match kind {
            Extract | Insert if op.ints("static_position") == [POISON_POSITION] => self.poison(ty),
            Extract | Insert if op.ints("static_position").is_empty() && self.ty(operands[0]) == ty => operands[0],
            Extract => {
                let position = self.position_in(op);
                let element = self.extract_element(operands[0], position);
                if matches!(ty, Type::Vector(_)) { self.splat(element, &ty) } else { element }
            }
            Insert if matches!(op.operand(0).ty(), Type::Vector(_)) => {
                let error = LegalizationError::new(op, TARGET, "it replaces a whole vector by one of another length");
                return Err(error.with_help("use vector.shuffle"));
            }
            Insert => {
                let position = self.position_in(op);
                self.insert_element(operands[1], position, operands[0])
            }
            FromElements => self.join_lanes(&operands, ty),
            Shuffle => self.shuffle_any(operands[0], operands[1], op.ints("mask")),
            Broadcast | ShapeCast if self.ty(operands[0]) == ty => operands[0],
            Broadcast if is_scalable(&self.ty(operands[0])) => {
                let error = LegalizationError::new(op, TARGET, "its source may have more than one lane to repeat");
                return Err(error.with_help("extract one element and broadcast that"));
            }
            Broadcast => self.splat(operands[0], &ty),
            Bitcast => self.bitcast_vector(op, operands[0], ty)?,
            Fma => self.intrinsic("fmuladd", &[&ty], &operands).value(ty.clone()),
            Reduction => self.reduce(op, operands[0], operands.get(1).copied())?,
            Step => {
                let numbers = self.lane_numbers(&ty);
                self.resize(Llvm::Zext, numbers, ty)
            }
            Vscale => self.intrinsic("vscale", &[&ty], &[]).value(ty.clone()),
            ScalableExtract | ScalableInsert => {
                let position = self.int(op.int("pos").unwrap_or(0), &Type::I64);
                let (name, source) =
                    (if kind == ScalableInsert { "vector.insert" } else { "vector.extract" }, self.ty(operands[0]));
                let arguments: Vec<_> = operands.iter().rev().copied().chain([position]).collect();
                self.intrinsic(name, &[&ty, &source], &arguments).value(ty.clone())
            }
            CreateMask => self.lanes_below(operands[0], &ty),
            ConstantMask => match op.ints("mask_dim_sizes")[0] {
                bound if bound == 0 || bound == lanes(&ty) => self.int((bound != 0).into(), &ty),
                bound => self.lane_constants(&ty, |lane| (lane < bound).into()),
            },
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        self.replace_op(op, value)
    }

    fn position_in(&mut self, op: Op<'_>) -> ValueId {
        match op.mixed("dynamic_position", "static_position").pop().unwrap_or(Ok(0)) {
            Ok(lane) => self.int(lane, &Type::I64),
            Err(position) => self.lookup_value(position),
        }
    }

    fn split_into_lanes(&mut self, op: Op<'_>) {
        let source = self.lookup_value(op.operand(0));
        for (lane, result) in (0..).zip(op.results()) {
            let position = self.int(lane, &Type::I64);
            let element = self.extract_element(source, position);
            self.map_value(result, element);
        }
    }

    /// A vector whose first lanes are `elements`.
    fn join_lanes(&mut self, elements: &[ValueId], ty: Type) -> ValueId {
        let empty = self.poison(ty);
        (0..).zip(elements).fold(empty, |vector, (lane, &element)| {
            let position = self.int(lane, &Type::I64);
            self.insert_element(vector, position, element)
        })
    }

    /// A scalar, or the only lane of a vector, in every lane of `ty`.
    pub(super) fn splat(&mut self, source: ValueId, ty: &Type) -> ValueId {
        let seed = match self.ty(source) {
            Type::Vector(_) if !is_scalable(ty) => source,
            Type::Vector(_) => {
                let first = self.int(0, &Type::I64);
                let element = self.extract_element(source, first);
                self.join_lanes(&[element], ty.clone())
            }
            _ => self.join_lanes(&[source], ty.clone()),
        };
        if lanes(ty) == 1 && !is_scalable(ty) {
            return seed;
        }
        self.shuffle([seed, seed], vec![0; lanes(ty) as usize])
    }

    fn shuffle(&mut self, sources: [ValueId; 2], mask: Vec<i64>) -> ValueId {
        let source = shape_of(self.state.builder.body.value(sources[0]));
        let ty = Type::Vector(Shaped { dims: [mask.len() as i64].into_iter().collect(), ..source.clone() }.into());
        self.state.builder.op(Llvm::ShuffleVector).operands(sources).attr("mask", Attr::Ints(32, mask.into())).value(ty)
    }

    /// LLVM shuffles only vectors of one length, so the shorter is padded first.
    fn shuffle_any(&mut self, first: ValueId, second: ValueId, mask: &[i64]) -> ValueId {
        let [first_length, second_length] = [first, second].map(|vector| lanes(&self.ty(vector)));
        let length = first_length.max(second_length);
        let padded = [(first, first_length), (second, second_length)].map(|(vector, own)| match own == length {
            true => vector,
            false => {
                self.shuffle([vector; 2], (0..length).map(|at| if at < own { at } else { POISON_POSITION }).collect())
            }
        });
        self.shuffle(
            padded,
            mask.iter().map(|&at| if at < first_length { at } else { at - first_length + length }).collect(),
        )
    }

    fn bitcast_vector(&mut self, op: Op<'_>, source: ValueId, ty: Type) -> LegalizationResult<ValueId> {
        let size = |ty: &Type| ty.element().width().map(|width| (i64::from(width) * lanes(ty), is_scalable(ty)));
        let from = self.ty(source);
        if from != ty && (size(&from).is_none() || size(&from) != size(&ty)) {
            let error =
                LegalizationError::new(op, TARGET, format_args!("on this target, {from} and {ty} may differ in size"));
            return Err(error.with_help("cast between integers or floats of stated widths, both scalable or both not"));
        }
        Ok(self.cast(Llvm::Bitcast, source, ty))
    }

    fn lane_constants(&mut self, ty: &Type, bits: impl Fn(i64) -> u64) -> ValueId {
        self.new_constant(Attr::Dense(Dense::from_bits(ty.clone(), (0..lanes(ty)).map(bits)).into()))
    }

    /// The indices 0, 1, 2 and so on, as many as `like` has lanes.
    pub(super) fn lane_numbers(&mut self, like: &Type) -> ValueId {
        let ty = like.with_element(self.target_info.index.clone());
        if is_scalable(&ty) || Dense::element_bytes(ty.element()).is_none() {
            return self.intrinsic("stepvector", &[&ty], &[]).value(ty.clone());
        }
        self.lane_constants(&ty, |lane| lane as u64)
    }

    /// A mask with as many lanes as `like`, which sets those before `bound`.
    pub(super) fn lanes_below(&mut self, bound: ValueId, like: &Type) -> ValueId {
        let numbers = self.lane_numbers(like);
        let bounds = self.splat(bound, &self.ty(numbers));
        self.compare("slt", numbers, bounds)
    }

    fn reduce(&mut self, op: Op<'_>, vector: ValueId, accumulator: Option<ValueId>) -> LegalizationResult<ValueId> {
        let (ty, kind) = (self.ty(vector), op.keyword("kind").trim());
        let element = ty.element().clone();
        let call = |converter: &mut Self, name: &str, overload: &Type, arguments: &[ValueId]| {
            let call = converter.intrinsic(name, &[overload], arguments);
            if element.is_float() { with_fastmath(call, op) } else { call }.value(element.clone())
        };
        // Floats are summed and multiplied in order: the accumulator first, then lane by lane.
        if element.is_float() && matches!(kind, "add" | "mul") {
            let start = accumulator.unwrap_or_else(|| self.whole_float((kind == "mul").into(), &element));
            return Ok(call(self, &format!("vector.reduce.f{kind}"), &ty, &[start, vector]));
        }
        let pairwise = combiner(kind, element.is_float())
            .ok_or_else(|| LegalizationError::new(op, TARGET, format_args!("'{kind}' is not one kind of reduction")))?;
        let name = intrinsic(pairwise).unwrap_or(kind);
        let across = if element.is_float() { format!("f{}", name.trim_end_matches("num")) } else { name.into() };
        let reduced = call(self, &format!("vector.reduce.{across}"), &ty, &[vector]);
        Ok(accumulator.map_or(reduced, |accumulator| match instruction(pairwise) {
            Some(instruction) => self.binary(instruction, accumulator, reduced),
            None => call(self, name, &element, &[reduced, accumulator]),
        }))
    }

    fn whole_float(&mut self, number: i32, ty: &Type) -> ValueId {
        if let Type::Float(kind) = *ty
            && kind.is_common()
        {
            return self.new_constant(Attr::Float(Float::new(kind, number.into())));
        }
        let integer = self.int(number.into(), &Type::I32);
        self.cast(Llvm::Sitofp, integer, ty.clone())
    }
}
