//! Unrolls each fixed-size vector of rank 2 or more to its rows, which are 1-D vectors, and rewrites the compound
//! `vector` ops to those that every back end converts.

mod emit;
mod lane_access;
mod legality;
mod memory;
mod positions;
mod reductions;
mod rows;
mod shapes;

use mlir_lens_dialects::Arith;
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::{Builder, Op, Type, Value, ValueId};
use mlir_lens_transforms::{
    ConvertedTypes, Rewriter, Stage, StageContext, StageError, StageOutput, StageTarget, apply_stage,
};

use emit::Emitter;
use legality::{check_function, find_masked_op, needs_rewrite};
use rows::{Rows, count_rows, get_row_type, is_unrolled};

pub fn unroll_vectors(op: Op<'_>, context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    // A function is checked as a whole first, so that a refusal costs one walk and no rewrite can fail.
    let errors = check_function(op, context.target)?;
    if !errors.is_empty() {
        return Some(StageOutput { body: Builder::default().body, errors });
    }
    Some(apply_stage(Unroll { target: context.target }, op))
}

struct Unroll {
    target: StageTarget,
}

impl Stage for Unroll {
    type Error = StageError;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        let convert_all = |types: &[Type]| types.iter().flat_map(|ty| self.convert_type(ty)).collect();
        match ty {
            Type::Function(it) => {
                [Type::function(convert_all(&it.inputs), convert_all(&it.results))].into_iter().collect()
            }
            _ => std::iter::repeat_n(get_row_type(ty), count_rows(ty)).collect(),
        }
    }

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), StageError> {
        if !needs_rewrite(op, rewriter.stage.target) {
            rewriter.copy_op(op);
            return Ok(());
        }
        let values = if op.is(Vector::Mask) {
            rewrite_mask(rewriter, op)
        } else {
            let operands = lookup_rows(rewriter, op.operands());
            Emitter::new(&mut rewriter.builder, op, &operands, None).emit_op()
        };
        rewriter.map_values(op.results(), &values);
        if op.results().len() == 1 && is_unrolled(op.result().ty()) {
            values.iter().for_each(|&row| rewriter.builder.suggest_name(row, op.result().name()));
        }
        Ok(())
    }
}

fn lookup_rows<'a>(rewriter: &mut Rewriter<Unroll>, sources: impl Iterator<Item = Value<'a>>) -> Vec<Rows> {
    sources.map(|source| Rows::new(source.ty(), rewriter.lookup_values([source]))).collect()
}

fn rewrite_mask(rewriter: &mut Rewriter<Unroll>, op: Op<'_>) -> Vec<ValueId> {
    let own = lookup_rows(rewriter, op.operands());
    let (mask, passthru) = (&own[0], own.get(1));
    let Some(masked) = find_masked_op(op) else {
        let yielded = rewriter.lookup_values(op.region(0).terminator().into_iter().flat_map(Op::operands));
        return Emitter::new(&mut rewriter.builder, op, &own, Some(mask)).select_passthru(yielded, passthru);
    };
    let operands = lookup_rows(rewriter, masked.operands());
    let mut emitter = Emitter::new(&mut rewriter.builder, masked, &operands, Some(mask));
    let values = emitter.emit_op();
    emitter.select_passthru(values, passthru)
}

impl Emitter<'_> {
    /// Returns the rows of all results.
    fn emit_op(&mut self) -> Vec<ValueId> {
        use Vector::*;
        match self.op.kind() {
            Some(Load | Store | Maskedload | Maskedstore) => self.emit_row_accesses(),
            Some(TransferRead | TransferWrite) => self.emit_transfer(),
            Some(Gather | Scatter | Expandload | Compressstore) => self.emit_lane_accesses(),
            Some(Extract) => self.emit_extract(),
            Some(Insert) => self.emit_insert(),
            Some(Extractelement | Insertelement) => vec![self.emit_element_access()],
            Some(Splat) => {
                let ty = self.op.result().ty();
                vec![self.broadcast(self.operands[0].values[0], get_row_type(ty)); count_rows(ty)]
            }
            Some(
                kind @ (Broadcast | ShapeCast | Transpose | Shuffle | FromElements | ExtractStridedSlice
                | InsertStridedSlice | Interleave | Deinterleave),
            ) => self.emit_permutation(kind),
            Some(ToElements) => self.operands[0].list_lanes().map(|lane| self.extract(lane)).collect(),
            Some(CreateMask) => self.emit_create_mask(),
            Some(ConstantMask) => self.emit_constant_mask(),
            Some(Contract) => self.emit_contraction(),
            Some(Outerproduct) => self.emit_outer_product(),
            Some(MultiReduction) => self.emit_multi_reduction(),
            Some(Reduction) => vec![self.emit_masked_reduction()],
            Some(Scan) => self.emit_scan(),
            Some(Print) => {
                self.emit_print();
                vec![]
            }
            _ if self.op.is(Arith::Constant) => self.emit_constant(),
            _ => self.emit_per_row(),
        }
    }

    /// One copy of an elementwise op for each row. A scalar operand goes to every copy.
    fn emit_per_row(&mut self) -> Vec<ValueId> {
        let (op, row_count) = (self.op, count_rows(self.op.result().ty()));
        let emit_row = |row: usize| {
            let operands = self.operands.iter().map(|operand| operand.values[row.min(operand.values.len() - 1)]);
            self.builder.like(op).operands(operands).results(op.result_types().map(get_row_type)).build()
        };
        let copies: Vec<_> = (0..row_count).map(emit_row).collect();
        let body = &self.builder.body;
        let list_rows = |index| copies.iter().filter_map(move |&copy| Some(body.op(copy).results().nth(index)?.id));
        (0..op.results().len()).flat_map(list_rows).collect()
    }

    fn select_passthru(&mut self, values: Vec<ValueId>, passthru: Option<&Rows>) -> Vec<ValueId> {
        let Some((mask, passthru)) = self.mask.zip(passthru) else { return values };
        let rows = mask.values.iter().zip(values).zip(&passthru.values);
        rows.map(|((&mask, value), &fallback)| self.select(Some(mask), value, fallback)).collect()
    }
}
