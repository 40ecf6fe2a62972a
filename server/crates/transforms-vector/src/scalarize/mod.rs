//! Replaces each vector with one scalar per lane, since plain C has no vectors.
//!
//! A memref of vectors becomes a memref of scalars with one more dimension. A vector type that cannot be scalarized
//! stays, for the back end to reject.

mod elements;
mod emit;
mod memory;
mod types;

use mlir_lens_dialects::{Affine, Arith, Builtin, Cf, EmitC, Func, MemRef, Scf, Ub};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::{Builder, Op, Region, Trait, Type, Value};
use mlir_lens_transforms::{
    ConvertedTypes, Rewriter, Stage, StageContext, StageError, StageOutput, StageTarget, apply_stage, expand_ops,
};

pub use types::{MAX_LANES, convert_memref};
use types::{count_lanes, get_vector};

/// The limit on the lanes of all operands, results and block arguments in one function.
const MAX_FUNCTION_LANES: usize = 1 << 18;

struct Scalarization;

type Scalarizer = Rewriter<Scalarization>;

/// Expands the ops on vectors that [`scalarize_vectors`] has no rule for: affine accesses and parallel loops.
pub fn expand_vector_users(root: Op<'_>, context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    let is_legal = |op: Op<'_>| !((op.kind::<Affine>().is_some() || op.kind::<Scf>().is_some()) && has_vector(op));
    let body = (context.target == StageTarget::C).then(|| expand_ops(root, &is_legal, 64))??;
    Some(StageOutput { body, errors: vec![] })
}

pub fn scalarize_vectors(root: Op<'_>, context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    if context.target != StageTarget::C {
        return None;
    }
    let (mut is_needed, mut has_fixed_types, mut lane_count) = (false, false, 0_usize);
    root.walk(&mut |op| {
        if has_vector(op) {
            is_needed = true;
            lane_count += op.list_types().filter_map(count_lanes).sum::<usize>();
            has_fixed_types |= op.kind::<EmitC>().is_some() || op.is(Builtin::UnrealizedConversionCast);
        }
    });
    if !is_needed || has_fixed_types {
        return None;
    }
    if lane_count > MAX_FUNCTION_LANES {
        let cause = format!("its ops use {lane_count} vector lanes in all, and the limit is {MAX_FUNCTION_LANES}");
        let error = StageError::new(root, cause).with_help("loop over smaller vectors, or lower to LLVM IR");
        return Some(StageOutput { body: Builder::default().body, errors: vec![error] });
    }
    Some(apply_stage(Scalarization, root))
}

fn has_vector(op: Op<'_>) -> bool {
    op.list_types().any(|ty| get_vector(ty).is_some())
}

/// Whether `op` means the same with one operand and result per lane.
fn forwards_values(op: Op<'_>) -> bool {
    op.kind::<Func>().is_some()
        || op.kind::<Cf>().is_some()
        || op.kind::<Scf>().is_some()
        || op.kind::<Affine>().is_some()
        || (op.is(Arith::Select) || op.is(Ub::Poison)) && op.result().ty().as_memref().is_some()
}

impl Stage for Scalarization {
    type Error = StageError;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        match count_lanes(ty) {
            Some(lane_count) => std::iter::repeat_n(ty.element().clone(), lane_count).collect(),
            None => ConvertedTypes::from_iter([convert_memref(ty).unwrap_or_else(|| ty.clone())]),
        }
    }

    fn rewrite_op(scalarizer: &mut Scalarizer, op: Op<'_>) -> Result<(), StageError> {
        let is_illegal = |ty: &Type| {
            matches!(ty, Type::Tensor(_))
                || get_vector(ty).is_some() && count_lanes(ty).is_none() && convert_memref(ty).is_none()
        };
        let results = match () {
            () if !has_vector(op) || !op.is_lowerable() || forwards_values(op) || op.list_types().any(is_illegal) => {
                scalarizer.copy_op(op);
                let arguments = op.regions().flat_map(Region::blocks).flat_map(|block| block.arguments());
                arguments.chain(op.results()).for_each(|value| name_lanes(scalarizer, value));
                return Ok(());
            }
            () if let Some(kind) = op.kind::<MemRef>() => memory::rewrite_memref_op(scalarizer, op, kind)?,
            () if op.is(Arith::Constant) => elements::rewrite_constant(scalarizer, op)?,
            () if op.has_trait(Trait::Elementwise) || op.is(Arith::Select) || op.is(Ub::Poison) => {
                elements::rewrite_elementwise(scalarizer, op)
            }
            () if let Some(kind) = op.kind::<Vector>() => elements::rewrite_vector_op(scalarizer, op, kind)?,
            () => return Err(create_unsupported_error(op)),
        };
        scalarizer.map_values(op.results(), &results);
        Ok(())
    }
}

fn name_lanes(scalarizer: &mut Scalarizer, value: Value<'_>) {
    if count_lanes(value.ty()).is_some() && value.name().starts_with(|first: char| !first.is_ascii_digit()) {
        for (index, lane) in scalarizer.lookup_values([value]).into_iter().enumerate() {
            scalarizer.builder.suggest_name(lane, &format!("{}_{index}", value.name()));
        }
    }
}

fn create_unsupported_error(op: Op<'_>) -> StageError {
    StageError::new(op, "it has no form with one scalar per vector lane").with_help("lower to LLVM IR instead")
}
