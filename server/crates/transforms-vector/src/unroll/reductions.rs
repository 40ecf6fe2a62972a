//! Contractions, outer products, reductions and scans. Each element's float operations have the order that
//! `--convert-vector-to-llvm` and `--lower-vector-multi-reduction` give them by default.

use mlir_lens_dialects::Arith;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::{IterationSpace, combiner, get_combining_kind};
use mlir_lens_ir::{Type, ValueId};

use super::emit::Emitter;
use super::rows::{
    Index, Lane, Rows, count_elements, count_rows, create_vector_type, get_row_type, linearize_index, list_indices,
};

/// Whether a contraction sums its products from zero and adds the accumulator last. MLIR does so if peeling its
/// parallel loops ends in a matrix-vector product.
fn adds_accumulator_last(space: &IterationSpace) -> bool {
    let [lhs, rhs, acc] = &space.operand_loops;
    let is_free = |index: &&usize| acc.contains(index) && !(lhs.contains(index) && rhs.contains(index));
    let reduced: Vec<_> = (0..space.sizes.len()).filter(|index| !acc.contains(index)).collect();
    matches!(reduced[..], [reduced] if lhs.iter().chain(rhs).rfind(is_free).is_some_and(|&free| free < reduced))
}

impl Emitter<'_> {
    fn combine(&mut self, kind: &str, left: ValueId, right: ValueId) -> ValueId {
        let is_float = self.get_type(left).element().is_float();
        self.apply_binary(combiner(kind, is_float).unwrap_or(Arith::Addi), left, right)
    }

    /// The scalar of type `ty` that leaves a reduction of this `kind` unchanged.
    fn create_neutral(&mut self, kind: &str, ty: &Type) -> ValueId {
        match kind {
            "add" if ty.is_float() => self.create_float(-0.0, ty),
            "mul" if ty.is_float() => self.create_float(1.0, ty),
            "minimumf" => self.create_float(f64::INFINITY, ty),
            "maximumf" => self.create_float(f64::NEG_INFINITY, ty),
            _ if ty.is_float() => self.create_float(f64::NAN, ty),
            "mul" => self.create_int(1, ty),
            "and" | "minui" => self.create_int(-1, ty),
            // Computed, since the width of `index` is the back end's to choose.
            "minsi" | "maxsi" if *ty != Type::I1 => {
                let [ones, one] = [-1, 1].map(|value| self.create_int(value, ty));
                let maximum = self.apply_binary(Arith::Shrui, ones, one);
                if kind == "minsi" { maximum } else { self.apply_binary(Arith::Xori, maximum, ones) }
            }
            "maxsi" => self.create_int(-1, ty),
            _ => self.create_int(0, ty),
        }
    }

    fn reduce_row(&mut self, mut row: ValueId, accumulator: Option<ValueId>, mask: Option<ValueId>) -> ValueId {
        let (kind, ty) = (get_combining_kind(self.op), self.get_type(row));
        if mask.is_some() {
            let neutral = self.create_neutral(kind, ty.element());
            let neutral = self.broadcast(neutral, ty.clone());
            row = self.select(mask, row, neutral);
        }
        let fastmath = self.get_fastmath(&ty);
        let reduction = self.builder.op(Vector::Reduction).operand(row).operands(accumulator).keyword("kind", kind);
        reduction.optional_attr("fastmath", fastmath).value(ty.element().clone())
    }

    pub fn emit_masked_reduction(&mut self) -> ValueId {
        let accumulator = self.get_values("acc").pop();
        self.reduce_row(self.operands[0].values[0], accumulator, self.mask.map(|mask| mask.values[0]))
    }

    /// The row of the elements of `source` at `points`. `loops` has the loop of each dimension of `source`.
    fn read_points(&mut self, source: &Rows, loops: &[usize], points: &[Index]) -> ValueId {
        let find_lane = |point: &Index| source.get_lane(&loops.iter().map(|&it| point[it]).collect::<Index>());
        let ty = create_vector_type(points.len(), self.get_type(source.values[0]).element());
        self.assemble_row(points.iter().map(find_lane).collect(), ty)
    }

    /// Reduces the terms at all points within `sizes` into `totals`, whose dimensions are `result_loops`. The lanes
    /// run along the last of those, or along the last loop if the result is a scalar.
    fn reduce_space(
        &mut self,
        sizes: &[i64],
        result_loops: &[usize],
        mut totals: Vec<ValueId>,
        emit_terms: impl Fn(&mut Self, &[Index]) -> ValueId,
    ) -> Vec<ValueId> {
        let all_loops: Vec<_> = (0..sizes.len()).collect();
        let lane_loop = result_loops.last().copied().unwrap_or(sizes.len() - 1);
        let reduced = all_loops.iter().filter(|it| !result_loops.contains(it));
        let outer_loops: Vec<_> = result_loops.iter().chain(reduced).copied().filter(|&it| it != lane_loop).collect();
        let outer_sizes: Vec<_> = outer_loops.iter().map(|&it| sizes[it]).collect();
        let step_count = count_elements(&outer_sizes) / totals.len();
        for (step, index) in list_indices(&outer_sizes).enumerate() {
            let create_point = |lane| {
                let mut point: Index = sizes.iter().map(|_| lane).collect();
                outer_loops.iter().zip(&index).for_each(|(&it, &coordinate)| point[it] = coordinate);
                point
            };
            let points: Vec<_> = (0..sizes[lane_loop]).map(create_point).collect();
            let terms = emit_terms(self, &points);
            let mask = self.mask.map(|mask| self.read_points(mask, &all_loops, &points));
            let total = &mut totals[step / step_count];
            *total = if result_loops.is_empty() {
                self.reduce_row(terms, Some(*total), mask)
            } else {
                let combined = self.combine(get_combining_kind(self.op), *total, terms);
                self.select(mask, combined, *total)
            };
        }
        totals
    }

    pub fn emit_multi_reduction(&mut self) -> Vec<ValueId> {
        let (source, reduced) = (&self.operands[0], self.op.ints("reduction_dims"));
        let loops: Vec<_> = (0..source.dims.len()).collect();
        let kept: Vec<_> = loops.iter().copied().filter(|&dim| !reduced.contains(&(dim as i64))).collect();
        let totals = self.operands[1].values.clone();
        self.reduce_space(&source.dims, &kept, totals, |emitter, points| emitter.read_points(source, &loops, points))
    }

    pub fn emit_contraction(&mut self) -> Vec<ValueId> {
        let space = IterationSpace::from_contraction(self.op).expect("the verifier checks the indexing maps");
        let (operands, ty) = (self.operands, self.op.result().ty());
        let is_float = ty.element().is_float();
        let is_plain_sum = is_float && self.mask.is_none() && get_combining_kind(self.op) == "add";
        let starts_at_zero = is_plain_sum && adds_accumulator_last(&space);
        let initial = match starts_at_zero {
            true => vec![self.create_zero(&get_row_type(ty)); count_rows(ty)],
            false => operands[2].values.clone(),
        };
        let totals = self.reduce_space(&space.sizes, &space.operand_loops[2], initial, |emitter, points| {
            let [lhs, rhs] = [0, 1].map(|index| {
                let factor = emitter.read_points(&operands[index], &space.operand_loops[index], points);
                emitter.cast(if is_float { Arith::Extf } else { Arith::Extsi }, factor, ty.element())
            });
            emitter.combine("mul", lhs, rhs)
        });
        if !starts_at_zero {
            return totals;
        }
        totals.into_iter().zip(&operands[2].values).map(|(total, &acc)| self.combine("add", total, acc)).collect()
    }

    pub fn emit_outer_product(&mut self) -> Vec<ValueId> {
        let (lhs, rhs, acc) = (&self.operands[0], &self.operands[1], self.operands.get(2));
        let (kind, ty) = (get_combining_kind(self.op), get_row_type(self.op.result().ty()));
        let (scalars, vector) = if rhs.dims.is_empty() { (rhs, lhs.values[0]) } else { (lhs, rhs.values[0]) };
        let emit_row = |(row, lane): (usize, Lane)| {
            let scalar = self.extract(lane);
            let factor = self.broadcast(scalar, ty.clone());
            let Some(acc) = acc.map(|acc| acc.values[row]) else { return self.combine("mul", factor, vector) };
            let combined = if kind == "add" && ty.element().is_float() {
                self.builder.op(Vector::Fma).operands([factor, vector, acc]).value(ty.clone())
            } else {
                let product = self.combine("mul", factor, vector);
                self.combine(kind, product, acc)
            };
            self.select(self.mask.map(|mask| mask.values[row]), combined, acc)
        };
        scalars.list_lanes().enumerate().map(emit_row).collect()
    }

    /// As in MLIR, an inclusive scan ignores its initial value.
    pub fn emit_scan(&mut self) -> Vec<ValueId> {
        let (op, source, initial) = (self.op, &self.operands[0], &self.operands[1]);
        let (dim, is_inclusive) = (op.int("reduction_dim").unwrap_or(0) as usize, op.int("inclusive") != Some(0));
        let stride = count_elements(&source.dims[dim + 1..]);
        let mut partials: Vec<ValueId> = vec![];
        for (offset, mut index) in list_indices(&source.dims).enumerate() {
            let partial = match (index.remove(dim), is_inclusive) {
                (0, true) => self.extract(source.get_linear_lane(offset)),
                (0, false) => self.extract(initial.get_lane(&index)),
                _ => {
                    let term =
                        self.extract(source.get_linear_lane(if is_inclusive { offset } else { offset - stride }));
                    self.combine(get_combining_kind(op), partials[offset - stride], term)
                }
            };
            partials.push(partial);
        }
        let find_partial = |index: Index| Lane::from_scalar(partials[linearize_index(&index, &source.dims)]);
        let mut rows = self.assemble_vector(op.operand(0).ty(), find_partial);
        rows.extend(self.assemble_vector(op.operand(1).ty(), |mut index| {
            index.insert(dim, source.dims[dim] - 1);
            find_partial(index)
        }));
        rows
    }
}
