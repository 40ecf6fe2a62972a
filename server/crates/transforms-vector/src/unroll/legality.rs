//! Which ops are rewritten, and which are refused.

use mlir_lens_dialects::{Arith, Ub};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::IterationSpace;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Definition, Op, Trait, Type};
use mlir_lens_transforms::{StageError, StageTarget};

use super::rows::{count_elements, count_rows, get_dims, is_unrolled};

/// The rows of one vector. Each is a parameter, a result or a block argument wherever the vector is one.
const MAX_ROWS: usize = 1 << 12;
/// The sum of [`estimate_cost`] over a function.
const MAX_COST: usize = 1 << 19;
const SIZE_HELP: &str = "loop over smaller vectors";

fn list_types<'a>(op: Op<'a>) -> impl Iterator<Item = &'a Type> {
    op.operand_types().chain(op.result_types())
}

fn has_unrolled_type(ty: &Type) -> bool {
    is_unrolled(ty) || (matches!(ty, Type::Function(_)) && ty.parts().any(has_unrolled_type))
}

fn count_largest_rows(ty: &Type) -> usize {
    if let Type::Function(_) = ty { ty.parts().map(count_largest_rows).max().unwrap_or(1) } else { count_rows(ty) }
}

/// Whether `op` only passes values on, so that it can pass rows instead.
fn is_forwarding(op: Op<'_>) -> bool {
    op.is_lowerable()
        && match op.name().split_once('.') {
            Some(("scf", name)) => !matches!(name, "parallel" | "reduce" | "reduce.return"),
            Some(("func" | "cf", _) | ("affine", "for" | "if" | "yield")) => true,
            Some(("gpu", name)) => matches!(name, "func" | "return" | "launch_func"),
            Some(("memref", name)) => name.starts_with("alloca_scope"),
            _ => false,
        }
}

fn is_applied_per_row(op: Op<'_>) -> bool {
    op.has_trait(Trait::Elementwise) || op.is(Ub::Poison) || matches!(op.kind(), Some(Vector::Fma | Vector::Bitcast))
}

pub fn find_masked_op(mask: Op<'_>) -> Option<Op<'_>> {
    mask.region(0).entry()?.ops().find(|op| !op.is(Vector::Yield))
}

pub fn needs_rewrite(op: Op<'_>, target: StageTarget) -> bool {
    use Vector::*;
    match op.kind() {
        Some(
            Contract | Outerproduct | MultiReduction | Scan | Transpose | Interleave | Deinterleave
            | ExtractStridedSlice | InsertStridedSlice | Gather | Scatter | Expandload | Compressstore | Mask | Splat
            | Extractelement | Insertelement,
        ) => true,
        Some(Print) => op.operand_types().any(|ty| matches!(ty, Type::Vector(_))),
        Some(ShapeCast) if target == StageTarget::C => true,
        _ => list_types(op).any(is_unrolled) && !is_forwarding(op),
    }
}

/// The rows that an op on whole rows handles; for any other, its elements or the points of its iteration space.
fn estimate_cost(op: Op<'_>) -> usize {
    use Vector::*;
    match op.kind() {
        Some(Contract) => IterationSpace::from_contraction(op).map_or(0, |space| count_elements(&space.sizes)),
        None
        | Some(
            Load | Store | Maskedload | Maskedstore | Extract | Insert | Fma | Bitcast | CreateMask | ConstantMask
            | Splat | Extractelement | Insertelement,
        ) => list_types(op).map(count_rows).max().unwrap_or(0),
        _ => list_types(op).map(|ty| count_elements(get_dims(ty))).max().unwrap_or(0),
    }
}

/// The refusals for the function `root`, or `None` if it is to stay as it is.
pub fn check_function(root: Op<'_>, target: StageTarget) -> Option<Vec<StageError>> {
    let (mut is_needed, mut has_emitc_vector, mut cost, mut errors) = (false, false, 0_usize, vec![]);
    root.walk(&mut |op| {
        let is_vector = |ty: &Type| matches!(ty, Type::Vector(_));
        let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.argument_types());
        let types: Vec<_> = list_types(op).chain(arguments).chain([op.attrs().ty("function_type")]).collect();
        has_emitc_vector |=
            op.name().starts_with("emitc.") && types.iter().any(|ty| is_vector(ty) || has_unrolled_type(ty));
        let is_masked = op.parent().is_some_and(|parent| parent.is(Vector::Mask));
        let is_rewritten = is_masked || needs_rewrite(op, target);
        if !is_rewritten && !types.iter().any(|ty| has_unrolled_type(ty)) {
            return;
        }
        is_needed = true;
        let previous_cost = cost;
        cost = cost.saturating_add(estimate_cost(op));
        if types.iter().any(|ty| count_largest_rows(ty) > MAX_ROWS) {
            errors.push(
                StageError::new(op, format!("it has a vector of more than {MAX_ROWS} rows")).with_help(SIZE_HELP),
            );
        } else if previous_cost <= MAX_COST && cost > MAX_COST {
            let cause = format!("its function's vector ops unroll to more than {MAX_COST} elements");
            errors.push(StageError::new(op, cause).with_help(SIZE_HELP));
        } else if let Some(cause) = find_refusal(op, is_rewritten, is_masked) {
            errors.push(StageError::new(op, cause).with_help("lower it with mlir-opt first"));
        }
    });
    (is_needed && !has_emitc_vector).then_some(errors)
}

fn find_refusal(op: Op<'_>, is_rewritten: bool, is_masked: bool) -> Option<&'static str> {
    use Vector::*;
    if op.operands().any(|value| is_unrolled(value.ty()) && matches!(value.definition(), Definition::Outside)) {
        return Some("it uses a vector of rank 2 or more that is defined outside its function");
    }
    let kind = op.kind::<Vector>();
    let is_maskable = matches!(
        kind,
        Some(TransferRead | TransferWrite | Contract | Reduction | MultiReduction | Gather | Outerproduct | Yield)
    );
    if is_masked && !is_maskable {
        return Some("only ops of the vector dialect are lowered inside vector.mask");
    }
    let has_rule = match is_rewritten {
        true => kind.is_some() || op.is(Arith::Constant) || is_applied_per_row(op),
        false => is_forwarding(op),
    };
    if !has_rule || !op.is_lowerable() || !list_types(op).all(Type::is_known) {
        return Some("it cannot be unrolled to vectors of one dimension");
    }
    if !is_rewritten {
        return None;
    }
    let takes_scalable = matches!(
        kind,
        Some(Mask | Yield | TransferRead | TransferWrite | Reduction | Splat | Extractelement | Insertelement)
    ) && list_types(op).all(|ty| get_dims(ty).len() <= 1);
    if !takes_scalable && list_types(op).any(|ty| matches!(ty, Type::Vector(vector) if vector.scalable != 0)) {
        return Some("a scalable vector has no fixed size to unroll");
    }
    match kind {
        None if op.is(Arith::Constant) => {
            let is_dense = matches!(op.get("value"), Some(Attr::Dense(_)));
            let is_readable = is_dense && Dense::element_bytes(op.result().ty().element()).is_some();
            (!is_readable).then_some("only dense constants of common element types are unrolled")
        }
        Some(Mask) => {
            let fits = |ty: &Type| op.results().len() == 1 && ty.with_element(Type::I1) == *op.operand(0).ty();
            let is_permuted = find_masked_op(op).is_some_and(|masked| {
                masked.map("permutation_map").is_some_and(|map| !super::memory::has_ordered_dims(map))
            });
            let is_supported = op.group("passthru").all(|passthru| fits(passthru.ty()) && !is_permuted);
            (!is_supported).then_some("its passthru does not have the layout of its mask")
        }
        Some(Contract) => {
            let (source, result) = (op.operand(0).ty().element(), op.result().ty().element());
            let widens =
                source.is_float() == result.is_float() && source.width().is_some() && source.width() < result.width();
            (source != result && !widens).then_some("its operands cannot be extended to the accumulator's element type")
        }
        Some(
            Load | Store | Maskedload | Maskedstore | TransferRead | TransferWrite | Gather | Scatter | Expandload
            | Compressstore,
        ) => find_access_refusal(op, is_masked),
        _ => None,
    }
}

fn find_access_refusal(op: Op<'_>, is_masked: bool) -> Option<&'static str> {
    use Vector::*;
    let Some(base) = op.group("base").next()?.ty().as_memref() else { return Some("its base is not a memref") };
    let vector = super::memory::get_accessed_type(op);
    if base.element != *vector.element() {
        return Some("the elements of its memref are not those of its vector");
    }
    match op.kind()? {
        TransferRead | TransferWrite => (is_masked && op.group("mask").len() > 0).then_some("it has two masks"),
        Gather | Scatter | Expandload | Compressstore if base.rank() == 0 => Some("its memref has no dimension"),
        Gather | Scatter => {
            let offset = op.group("indices").next()?.ty().element();
            let is_signless = offset.width().is_none_or(|width| *offset == Type::int(width));
            (!is_signless).then_some("its indices are not signless")
        }
        Expandload | Compressstore => {
            let mask = op.group("mask").next()?.ty();
            (get_dims(mask) != get_dims(vector)).then_some("its mask does not have the shape of its vector")
        }
        _ => (base.rank() < get_dims(vector).len()).then_some("its memref has a lower rank than its vector"),
    }
}
