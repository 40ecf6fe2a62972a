//! LLVM's rules for the ops that the user wrote in the `llvm` dialect, which the verifier knows only in part.

use mlir_lens_dialects::llvm::types::{Composite, composite, member};
use mlir_lens_dialects::{Llvm, cf, function_like};
use mlir_lens_ir::{Attr, Lookup, Op, Type};
use mlir_lens_lower::{LegalizationError, LegalizationResult, ModuleContext};
use rustc_hash::FxHashSet;

use super::vector::{is_scalable, lanes};
use crate::TARGET;

/// How the names of the variadic intrinsics start, after `llvm.`.
const VARIADIC: &str = "callbr.landingpad coro.end.async coro.end.results coro.id.async coro.id.retcon \
    coro.suspend.async coro.suspend.retcon experimental.deoptimize experimental.gc.statepoint experimental.guard \
    experimental.patchpoint experimental.stackmap fake.use icall.branch.funnel localescape amdgcn.cs.chain \
    amdgcn.call.whole.wave";

pub(super) fn check_written(op: Op<'_>, module_context: &dyn ModuleContext) -> LegalizationResult {
    let broken = op.kind().and_then(|kind| broken_rule(op, kind, module_context));
    broken.map_or(Ok(()), |cause| Err(LegalizationError::new(op, TARGET, cause)))
}

pub(super) fn is_variadic_intrinsic(name: &str) -> bool {
    name.strip_prefix("llvm.").is_some_and(|name| VARIADIC.split(' ').any(|start| name.starts_with(start)))
}

fn is_pointer(ty: &Type) -> bool {
    matches!(composite(ty), Some(Composite::Pointer(_)))
}

fn shape(ty: &Type) -> Option<(i64, bool)> {
    ty.as_shaped().filter(|it| it.rank() == 1).map(|_| (lanes(ty), is_scalable(ty)))
}

fn broken_rule(op: Op<'_>, kind: Llvm, module_context: &dyn ModuleContext) -> Option<&'static str> {
    use Llvm::*;
    let ty = |at: usize| op.operand(at).ty();
    let is_aligned =
        |bytes: i64| (bytes == 0 && kind != Global) || (bytes.count_ones() == 1 && (1..=1 << 32).contains(&bytes));
    let (holds, cause) = match kind {
        _ if !op.int("alignment").is_none_or(is_aligned) => (false, "its alignment must be a power of two"),
        Add | Sub | Mul | Shl | Sdiv | Udiv | Srem | Urem | And | Or | Xor | Ashr | Lshr => {
            (ty(0).element().is_int(), "it takes integers")
        }
        Fadd | Fsub | Fmul | Fdiv | Frem | Fneg | Fcmp => (ty(0).element().is_float(), "it takes floats"),
        Icmp => (ty(0).element().is_int() || is_pointer(ty(0).element()), "it takes integers or pointers"),
        Select => (
            *ty(0).element() == Type::I1 && (shape(ty(0)).is_none() || shape(ty(0)) == shape(ty(1))),
            "its condition must be an i1, or one for each lane",
        ),
        Trunc | Zext | Sext | Fptrunc | Fpext | Fptosi | Fptoui | Sitofp | Uitofp | Bitcast | Ptrtoint | Inttoptr
        | Addrspacecast => (casts(kind, ty(0), op.result().ty()), "it does not convert between these types"),
        Alloca => (ty(0).is_int() && is_pointer(op.result().ty()), "it takes an integer and gives a pointer"),
        Load | Store | AtomicRmw | Cmpxchg if !is_pointer(ty(usize::from(kind == Store))) => {
            (false, "its address must be a pointer")
        }
        AtomicRmw | Cmpxchg => (is_atomic(op), "LLVM has no atomic access of this type and ordering"),
        Gep if !is_pointer(ty(0).element()) || ty(0).element() != op.result().ty().element() => {
            (false, "it takes and gives pointers of one address space")
        }
        Gep => (indexed(op).is_some(), "each index must select an element, or by a constant a member of a struct"),
        ExtractValue | InsertValue => {
            let (position, value) =
                (op.ints("position"), if kind == InsertValue { op.operand(1) } else { op.result() });
            let text = |ty: &Type| crate::type_text(ty);
            let fits = member(ty(0), position).is_some_and(|it| text(&it) == text(value.ty()));
            (text(ty(0)).is_none() || (fits && !position.is_empty()), "it has no such member at this position")
        }
        ExtractElement | InsertElement => (ty(op.operands().len() - 1).is_int(), "its position must be an integer"),
        ShuffleVector => {
            let fits = |&at: &i64| shape(ty(0)).is_some_and(|(lanes, scales)| at < if scales { 1 } else { 2 * lanes });
            (op.ints("mask").iter().all(fits), "its mask names a lane that does not exist")
        }
        Switch if !ty(0).is_int() => (false, "it takes an integer"),
        Switch => {
            let mut seen = FxHashSet::default();
            let is_new = |case| seen.insert(Attr::int(case, ty(0).clone()).as_int());
            (cf::case_values(op)?.into_iter().all(is_new), "two of its cases have the same value")
        }
        CallIntrinsic if !op.text("intrin").starts_with("llvm.") => (false, "an intrinsic's name starts with 'llvm.'"),
        CallIntrinsic => (!is_variadic_intrinsic(op.text("intrin")), "the built-in engine has no variadic functions"),
        Call => (fits_callee(op, module_context)?, "its types are not those of the function that it calls"),
        Func => {
            let is_declared = op.region(0).is_empty();
            let fits = match op.keyword("linkage") {
                "" | "external" => true,
                "common" | "appending" => false,
                word => (word == "extern_weak") == is_declared,
            };
            (fits, "LLVM does not allow it this linkage")
        }
        _ => return None,
    };
    (!holds).then_some(cause)
}

fn casts(kind: Llvm, source: &Type, target: &Type) -> bool {
    use Llvm::*;
    let (from, to) = (source.element(), target.element());
    let bits = |ty: &Type| {
        let (lanes, scales) = shape(ty).unwrap_or((1, false));
        Some((lanes.checked_mul(ty.element().width()?.into())?, scales))
    };
    match kind {
        Bitcast if !is_pointer(from) => bits(source).is_some() && bits(source) == bits(target),
        _ if shape(source) != shape(target) => false,
        Trunc => from.is_int() && to.is_int() && from.width() > to.width(),
        Zext | Sext => from.is_int() && to.is_int() && from.width() < to.width(),
        Fptrunc => from.is_float() && to.is_float() && from.width() > to.width(),
        Fpext => from.is_float() && to.is_float() && from.width() < to.width(),
        Fptosi | Fptoui => from.is_float() && to.is_int(),
        Sitofp | Uitofp => from.is_int() && to.is_float(),
        Ptrtoint => is_pointer(from) && to.is_int(),
        Inttoptr => from.is_int() && is_pointer(to),
        Addrspacecast => is_pointer(from) && is_pointer(to),
        _ => composite(from) == composite(to),
    }
}

fn is_atomic(op: Op<'_>) -> bool {
    let word = |name| op.flags(name).next().unwrap_or_default();
    let (ty, operation) = (op.operand(1).ty(), word("bin_op"));
    let fits = match operation {
        "" => ty.is_int() || is_pointer(ty),
        "xchg" => ty.is_int() || is_pointer(ty) || ty.is_float(),
        _ if operation.starts_with('f') => ty.element().is_float(),
        _ => ty.is_int(),
    };
    let orderings = ["ordering", "success_ordering", "failure_ordering"].map(word);
    fits && ty.element().width().is_none_or(|bits| bits >= 8 && bits.is_power_of_two())
        && !orderings.iter().any(|it| matches!(*it, "not_atomic" | "unordered"))
        && !matches!(orderings[2], "release" | "acq_rel")
}

/// The type that the indices of a `getelementptr` lead to.
fn indexed(op: Op<'_>) -> Option<Type> {
    let (indices, ty) = (op.mixed("dynamicIndices", "indices"), op.attrs().ty("elem_type").clone());
    op.operand_types().skip(1).all(|ty| ty.element().is_int()).then_some(())?;
    indices.into_iter().skip(1).try_fold(ty, |ty, index| match composite(&ty) {
        Some(Composite::Struct(_)) => member(&ty, &[index.ok()?]),
        Some(Composite::Array(_, element)) => Some(element),
        // The exporter rejects a type that it does not know.
        None if ty.is_dialect_type() => Some(ty),
        _ => ty.as_shaped().map(|vector| vector.element.clone()),
    })
}

fn fits_callee(op: Op<'_>, module_context: &dyn ModuleContext) -> Option<bool> {
    if !op.has("callee") {
        return Some(op.operand_types().next().is_some_and(is_pointer));
    }
    let Lookup::Found(callee) = module_context.lookup(op.text("callee")) else { return None };
    let ty = function_like::function_type(&callee.attrs)?;
    let text = crate::type_text;
    Some(
        op.operand_types().map(text).eq(ty.inputs.iter().map(text))
            && op.result_types().filter_map(text).eq(ty.results.iter().filter_map(text)),
    )
}
