//! Emits the `scf.for` nest of one structured op.

use mlir_lens_dialects::{Affine, MemRef, Scf};
use mlir_lens_dialects_tensor::StructuredOp;
use mlir_lens_dialects_tensor::linalg::get_scalar_type;
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, DYNAMIC, Op, Type, Value, ValueId};
use mlir_lens_transforms::{Rewriter, StageError};

use super::LoopStage;
use super::schedule::{Schedule, depends_on_loop};
use crate::structured_body::{
    create_placeholder, emit_index_constant, find_used_operands, get_loop_index, has_descriptive_name, inline_body,
    list_operands, name_scalar, replace_dims,
};

const INDUCTION_VARIABLE_NAMES: [&str; 8] = ["i", "j", "k", "l", "m", "n", "p", "q"];

/// Emits the body of a loop, given the carried values, and returns their next values.
type LoopBody<'f, N> = &'f mut dyn FnMut(&mut N, &[ValueId]) -> Vec<ValueId>;

struct NestEmitter<'r, 'a> {
    rewriter: &'r mut Rewriter<LoopStage>,
    structured: &'r StructuredOp<'a>,
    schedule: &'r Schedule,
    operands: Vec<Value<'a>>,
    is_operand_used: Vec<bool>,
    zero: ValueId,
    one: ValueId,
    /// By loop, as is `induction_variables`. A loop that is omitted has `one` and `zero`.
    upper_bounds: Vec<ValueId>,
    induction_variables: Vec<ValueId>,
    /// For each input, the loop whose body loads it. `None` is before the nest.
    load_loops: Vec<Option<usize>>,
    input_scalars: Vec<ValueId>,
}

/// `fills` has, for each output, the `linalg.fill` that the nest also performs.
pub fn emit_nest<'a>(
    rewriter: &mut Rewriter<LoopStage>,
    structured: &StructuredOp<'a>,
    schedule: &Schedule,
    fills: &[Option<Op<'a>>],
) -> Result<(), StageError> {
    let sizes = structured.get_static_loop_sizes();
    let [zero, one] = [0, 1].map(|number| emit_index_constant(&mut rewriter.builder, number));
    let input_maps = &structured.indexing_maps[..structured.inputs.len()];
    let mut emitter = NestEmitter {
        input_scalars: structured.inputs.iter().map(|&it| create_placeholder(&mut rewriter.builder, it)).collect(),
        rewriter,
        structured,
        schedule,
        operands: list_operands(structured).collect(),
        is_operand_used: find_used_operands(structured),
        zero,
        one,
        upper_bounds: vec![one; sizes.len()],
        induction_variables: vec![zero; sizes.len()],
        load_loops: input_maps.iter().map(|map| find_load_loop(map, schedule, &sizes)).collect(),
    };
    for loop_index in schedule.list_loops() {
        emitter.upper_bounds[loop_index] = emitter.emit_upper_bound(loop_index, sizes[loop_index])?;
    }
    emitter.load_inputs(None);
    emitter.emit_loops(&schedule.outer_loops, &[], &mut |emitter, _| {
        match schedule.vectorized_loop {
            Some(vectorized_loop) => emitter.update_row(&schedule.reduction_loops, vectorized_loop, fills),
            None => emitter.update_element(&schedule.reduction_loops, fills),
        }
        vec![]
    });
    Ok(())
}

/// The outermost loop in which an input with `map` can be loaded.
fn find_load_loop(map: &AffineMap, schedule: &Schedule, sizes: &[i64]) -> Option<usize> {
    // If an inner loop is empty, only a plain induction variable is certain to be in bounds.
    let is_in_bounds = sizes.iter().all(|&size| size > 0) || map.results.iter().all(|it| get_loop_index(it).is_some());
    let can_hoist = schedule.is_independent && is_in_bounds;
    schedule.list_loops().rfind(|&index| !can_hoist || map.results.iter().any(|it| depends_on_loop(it, index)))
}

impl<'a> NestEmitter<'_, 'a> {
    fn emit_upper_bound(&mut self, loop_index: usize, size: i64) -> Result<ValueId, StageError> {
        if size != DYNAMIC {
            return Ok(emit_index_constant(&mut self.rewriter.builder, size));
        }
        let (operand_index, dim) = self.structured.find_loop_source(loop_index).ok_or_else(|| {
            StageError::new(self.structured.op, format!("no operand dimension gives the size of loop d{loop_index}"))
        })?;
        let memref = self.rewriter.lookup_value(self.operands[operand_index]);
        let builder = &mut self.rewriter.builder;
        let dim = emit_index_constant(builder, dim as i64);
        let size = builder.op(MemRef::Dim).operand(memref).operand(dim).value(Type::Index);
        builder.suggest_name(size, &format!("{}_count", format_loop_name(self.schedule, loop_index)));
        Ok(size)
    }

    /// Computes one element of each output, with an accumulator that `reduction_loops` carry.
    fn update_element(&mut self, reduction_loops: &[usize], fills: &[Option<Op<'a>>]) {
        let input_count = self.structured.inputs.len();
        let output_indices = input_count..self.operands.len();
        let emit_initial_value = |index: usize| match fills.get(index - input_count) {
            Some(Some(fill)) => self.rewriter.lookup_value(fill.operand(0)),
            _ if self.is_operand_used[index] || !reduction_loops.is_empty() => self.load_element(index),
            _ => create_placeholder(&mut self.rewriter.builder, self.operands[index]),
        };
        let initial_values: Vec<_> = output_indices.map(emit_initial_value).collect();
        let results = self.emit_loops(reduction_loops, &initial_values, &mut |emitter, accumulators| {
            let scalars = [&emitter.input_scalars[..], accumulators].concat();
            inline_body(emitter.rewriter, emitter.structured, &scalars, |_, index| emitter.induction_variables[index])
        });
        for (index, result) in results.into_iter().enumerate() {
            self.store_element(input_count + index, result);
        }
    }

    /// Computes one row of each output, updating all of it in each iteration of `reduction_loops`.
    fn update_row(&mut self, reduction_loops: &[usize], row_loop: usize, fills: &[Option<Op<'a>>]) {
        for (index, fill) in fills.iter().enumerate() {
            let Some(fill) = *fill else { continue };
            let value = self.rewriter.lookup_value(fill.operand(0));
            self.emit_loop(fill, row_loop, &[], &mut |emitter, _| {
                emitter.store_element(emitter.structured.inputs.len() + index, value);
                vec![]
            });
        }
        self.emit_loops(&[reduction_loops, &[row_loop]].concat(), &[], &mut |emitter, _| {
            emitter.update_element(&[], &[]);
            vec![]
        });
    }

    /// Nests `loops`, each of which loads the inputs that are due in it.
    fn emit_loops(&mut self, loops: &[usize], initial_values: &[ValueId], body: LoopBody<'_, Self>) -> Vec<ValueId> {
        let Some((&loop_index, inner_loops)) = loops.split_first() else { return body(self, initial_values) };
        self.emit_loop(self.structured.op, loop_index, initial_values, &mut |emitter, carried| {
            emitter.load_inputs(Some(loop_index));
            emitter.emit_loops(inner_loops, carried, body)
        })
    }

    /// One `scf.for` that stands for `source`. If it carries values, there is one for each output.
    fn emit_loop(
        &mut self,
        source: Op<'_>,
        loop_index: usize,
        initial_values: &[ValueId],
        body: LoopBody<'_, Self>,
    ) -> Vec<ValueId> {
        let builder = &mut self.rewriter.builder;
        builder.set_location(source);
        let (region, block) = builder.single_block_region();
        self.induction_variables[loop_index] = builder.add_argument(block, Type::Index);
        builder.suggest_name(self.induction_variables[loop_index], &format_loop_name(self.schedule, loop_index));
        let types: Vec<_> = initial_values.iter().map(|&value| builder.ty(value).clone()).collect();
        let carried: Vec<_> = types.iter().map(|ty| builder.add_argument(block, ty.clone())).collect();
        for (index, &accumulator) in carried.iter().enumerate() {
            name_scalar(builder, accumulator, self.structured, self.structured.inputs.len() + index, "acc");
        }
        let outer_block = std::mem::replace(&mut builder.block, block);
        let next_values = body(self, &carried);
        let builder = &mut self.rewriter.builder;
        builder.op(Scf::Yield).operands(next_values).build();
        builder.block = outer_block;
        let bounds = [self.zero, self.upper_bounds[loop_index], self.one];
        let op = builder.op(Scf::For).operands(bounds).operands(initial_values.iter().copied());
        let op = op.region(region).results(types).build();
        self.rewriter.get_results(op)
    }

    fn load_inputs(&mut self, current_loop: Option<usize>) {
        for index in 0..self.input_scalars.len() {
            if self.is_operand_used[index] && self.load_loops[index] == current_loop {
                self.input_scalars[index] = self.load_element(index);
            }
        }
    }

    /// The current element of the operand at `operand_index`, or the operand itself if it is a scalar.
    fn load_element(&mut self, operand_index: usize) -> ValueId {
        let operand = self.operands[operand_index];
        let value = self.rewriter.lookup_value(operand);
        if operand.ty().as_memref().is_none() {
            return value;
        }
        let indices = self.emit_indices(operand_index);
        let builder = &mut self.rewriter.builder;
        let element =
            builder.op(MemRef::Load).operand(value).operands(indices).value(get_scalar_type(operand.ty()).clone());
        let name = if has_descriptive_name(operand) { format!("{}_element", operand.name()) } else { "element".into() };
        name_scalar(builder, element, self.structured, operand_index, &name);
        element
    }

    fn store_element(&mut self, operand_index: usize, value: ValueId) {
        let memref = self.rewriter.lookup_value(self.operands[operand_index]);
        let indices = self.emit_indices(operand_index);
        self.rewriter.builder.op(MemRef::Store).operand(value).operand(memref).operands(indices).build();
    }

    fn emit_indices(&mut self, operand_index: usize) -> Vec<ValueId> {
        let (map, builder) = (&self.structured.indexing_maps[operand_index], &mut self.rewriter.builder);
        let emit_index = |result: &AffineExpr| match *result {
            AffineExpr::Dim(dim) => self.induction_variables[dim as usize],
            AffineExpr::Const(number) => emit_index_constant(builder, number),
            _ => {
                let mut operands = vec![];
                let results = vec![renumber_dims(result, &self.induction_variables, &mut operands)];
                let map = AffineMap { dims: operands.len() as u32, symbols: 0, results };
                builder.op(Affine::Apply).attr("map", Attr::Map(map.into())).operands(operands).value(Type::Index)
            }
        };
        map.results.iter().map(emit_index).collect()
    }
}

/// `expr` over only the induction variables that it uses, which are appended to `operands`.
fn renumber_dims(expr: &AffineExpr, induction_variables: &[ValueId], operands: &mut Vec<ValueId>) -> AffineExpr {
    replace_dims(expr, &mut |loop_index| {
        operands.push(induction_variables[loop_index]);
        AffineExpr::Dim(operands.len() as u32 - 1)
    })
}

/// The loops that index the outputs take the first names, so the order of the names is that of the output's indices.
fn format_loop_name(schedule: &Schedule, loop_index: usize) -> String {
    let loops = schedule.outer_loops.iter().chain(&schedule.vectorized_loop).chain(&schedule.reduction_loops);
    let position = loops.take_while(|&&index| index != loop_index).count();
    INDUCTION_VARIABLE_NAMES.get(position).map_or_else(|| format!("i{position}"), |name| (*name).into())
}
