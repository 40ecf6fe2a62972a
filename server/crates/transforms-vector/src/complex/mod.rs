//! Rewrites complex arithmetic as arithmetic on floats.
//!
//! For C, a complex value becomes its two parts. LLVM IR keeps the type, whose struct is part of the ABI,
//! and so keeps `complex.create`, `complex.re` and `complex.im`.

mod formulas;
mod memory;
mod scalar;

use std::cell::RefCell;
use std::sync::Arc;

use mlir_lens_dialects::{Affine, Arith, Scf, Ub};
use mlir_lens_dialects_tensor::Complex;
use mlir_lens_dialects_tensor::complex::{get_part_type, split_memref};
use mlir_lens_ir::{Attr, Op, Type, Value, ValueId};
use mlir_lens_transforms::{
    ConvertedTypes, Rewriter, Stage, StageContext, StageError, StageOutput, StageTarget, apply_stage,
};

use scalar::Scalar;

pub fn expand_complex(root: Op<'_>, context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let splits_values = context.target == StageTarget::C;
    let mut has_work = false;
    root.walk(&mut |op| has_work = has_work || op.kind::<Complex>().is_some() || (splits_values && uses_complex(op)));
    (has_work && context.target != StageTarget::Spirv).then(|| apply_stage(ExpandComplex { splits_values }, root))
}

fn uses_complex(op: Op<'_>) -> bool {
    let blocks = op.regions().flat_map(|region| region.blocks());
    let types = op.operand_types().chain(op.result_types()).chain(blocks.flat_map(|block| block.argument_types()));
    let mut types = types.chain([op.attrs().ty("function_type"), op.attrs().ty("type")]);
    types.any(|ty| ty.contains(&|part| get_part_type(part).is_some()))
}

struct ExpandComplex {
    splits_values: bool,
}

type ComplexRewriter = Rewriter<ExpandComplex>;

impl Stage for ExpandComplex {
    type Error = StageError;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        let convert_all = |types: &[Type]| types.iter().flat_map(|ty| self.convert_type(ty)).collect();
        let converted = match ty {
            _ if !self.splits_values => ty.clone(),
            Type::Complex(part) => return std::iter::repeat_n((**part).clone(), 2).collect(),
            Type::MemRef(memref) if let Some(split) = split_memref(memref) => Type::MemRef(Arc::new(split)),
            Type::Function(function) => Type::function(convert_all(&function.inputs), convert_all(&function.results)),
            _ => ty.clone(),
        };
        ConvertedTypes::from_iter([converted])
    }

    fn rewrite_op(rewriter: &mut ComplexRewriter, op: Op<'_>) -> Result<(), StageError> {
        if let Some(kind) = op.kind::<Complex>() {
            return rewrite_arithmetic(rewriter, op, kind);
        }
        if !rewriter.stage.splits_values || !uses_complex(op) || forwards_values(op) {
            rewriter.copy_op(op);
            return Ok(());
        }
        let part_types = op.result_types().flat_map(|ty| rewriter.stage.convert_type(ty)).collect::<Vec<_>>();
        if op.is(Arith::Select) || op.is(Ub::Poison) {
            let operands = rewriter.lookup_values(op.operands());
            let part_count = part_types.len();
            let emit_part = |(index, ty)| {
                let (condition, choices) = operands.split_at(operands.len().min(1));
                let choices = choices.iter().skip(index).step_by(part_count);
                rewriter.builder.like(op).operands(condition.iter().chain(choices).copied()).value(ty)
            };
            let parts: Vec<_> = part_types.into_iter().enumerate().map(emit_part).collect();
            rewriter.map_values(op.results(), &parts);
            return Ok(());
        }
        memory::rewrite_memory_op(rewriter, op).inspect_err(|_| map_to_poison(rewriter, op))
    }
}

/// Whether `op` only passes its values on, so that it takes the parts of one as it takes any two values.
fn forwards_values(op: Op<'_>) -> bool {
    let is_reduction = matches!(op.kind(), Some(Scf::Parallel | Scf::Reduce)) || op.is(Affine::Parallel);
    (!is_reduction && matches!(op.name().split_once('.'), Some(("func" | "cf" | "scf", _))))
        || matches!(op.kind(), Some(Affine::For | Affine::If | Affine::Yield))
        || matches!(op.name(), "gpu.func" | "gpu.return" | "memref.alloca_scope" | "memref.alloca_scope.return")
}

/// Keeps the users of a rejected `op` from reporting errors of their own.
fn map_to_poison(rewriter: &mut ComplexRewriter, op: Op<'_>) {
    let types: Vec<_> = op.result_types().flat_map(|ty| rewriter.stage.convert_type(ty)).collect();
    let values: Vec<_> = types.into_iter().map(|ty| rewriter.builder.op(Ub::Poison).value(ty)).collect();
    rewriter.map_values(op.results(), &values);
}

fn rewrite_arithmetic(rewriter: &mut ComplexRewriter, op: Op<'_>, kind: Complex) -> Result<(), StageError> {
    let parts = if kind == Complex::Constant {
        let part_type = get_part_type(op.result().ty()).unwrap_or(&Type::Unknown);
        let emit_part =
            |part: &Attr| rewriter.builder.op(Arith::Constant).attr("value", part.clone()).value(part_type.clone());
        Some(op.attrs().array("value").iter().map(emit_part).collect::<Vec<_>>())
    } else {
        let operands: Vec<_> = op.operands().flat_map(|operand| lookup_parts(rewriter, operand)).collect();
        let builder = RefCell::new(std::mem::take(&mut rewriter.builder));
        let operands: Vec<_> = operands.into_iter().map(|id| Scalar { id, builder: &builder }).collect();
        let parts = formulas::emit_formula(kind, &operands).map(|parts| parts.iter().map(|part| part.id).collect());
        rewriter.builder = builder.take();
        parts
    };
    let Some(mut parts) = parts else {
        map_to_poison(rewriter, op);
        return Err(StageError::new(op, "the built-in engine has no rule for it"));
    };
    if !rewriter.stage.splits_values && parts.len() == 2 {
        parts = vec![rewriter.builder.op(Complex::Create).operands(parts).value(op.result().ty().clone())];
    }
    rewriter.map_values(op.results(), &parts);
    Ok(())
}

/// The real and imaginary parts of `source`, or its one replacement if it is not complex.
fn lookup_parts(rewriter: &mut ComplexRewriter, source: Value<'_>) -> Vec<ValueId> {
    let values = rewriter.lookup_values([source]);
    match (get_part_type(source.ty()), &values[..]) {
        (Some(part), &[value]) => {
            [Complex::Re, Complex::Im].map(|kind| rewriter.builder.op(kind).operand(value).value(part.clone())).into()
        }
        _ => values,
    }
}
