//! Integers of the widths that C lacks, such as `i4` and `i48`, each held in the next wider type that it has.
//!
//! The bits above the width are unspecified, so wrapping arithmetic needs no mask. An op that depends on them extends
//! its operands first. So does one that hands a value to other code: a call, a return, a store or a print.

use std::convert::Infallible;
use std::sync::Arc;

use mlir_lens_dialects::{Arith, Builtin, Cf, EmitC, Func, Math, MemRef, Scf};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Body, Op, OpId, Signedness, Type, Value, ValueId};
use mlir_lens_lower::{ModuleContext, dense_elements};
use mlir_lens_transforms::{ConvertedTypes, Rewriter, Stage, apply_stage};

struct Widening<'a> {
    module_context: &'a dyn ModuleContext,
}

#[derive(Clone, Copy)]
enum Extension {
    Sign,
    Zero,
    /// With zeros for an unsigned type, else with the sign.
    ByType,
}

/// The width of `ty`, if it is an integer type that is widened.
fn get_narrow_width(ty: &Type) -> Option<u32> {
    if let Type::Int(width @ (2..=7 | 9..=15 | 17..=31 | 33..=63), _) = *ty { Some(width) } else { None }
}

fn get_storage_width(width: u32) -> u32 {
    width.next_power_of_two().max(8)
}

/// The type that holds `ty`, which may be a memref.
pub(crate) fn widen_type(ty: &Type) -> Type {
    match ty {
        Type::Int(_, signedness) if let Some(width) = get_narrow_width(ty) => {
            Type::Int(get_storage_width(width), *signedness)
        }
        Type::MemRef(memref) if get_narrow_width(&memref.element).is_some() => {
            ty.with_element(widen_type(&memref.element))
        }
        _ => ty.clone(),
    }
}

pub fn has_narrow_type(op: Op<'_>) -> bool {
    op.list_types().any(|ty| get_narrow_width(ty.as_memref().map_or(ty, |memref| &memref.element)).is_some())
}

/// A copy of the expanded `root` in the wider types, if it needs one. EmitC that the user wrote keeps its types.
pub(crate) fn widen_integers(root: Op<'_>, module_context: &dyn ModuleContext) -> Option<Body> {
    let (mut is_needed, mut has_fixed_types) = (false, false);
    root.walk(&mut |op| {
        if has_narrow_type(op) {
            is_needed = true;
            has_fixed_types |= op.kind::<EmitC>().is_some() || op.is(Builtin::UnrealizedConversionCast);
        }
    });
    (is_needed && !has_fixed_types).then(|| apply_stage(Widening { module_context }, root).body)
}

/// How the operands of `op` must be extended, if it depends on the bits above their width.
fn get_extension(op: Op<'_>) -> Option<Extension> {
    use Arith::*;
    Some(match op.kind() {
        Some(Divsi | Remsi | Minsi | Maxsi | Shrsi | Extsi | IndexCast | Sitofp) => Extension::Sign,
        Some(Divui | Remui | Minui | Maxui | Shrui | Shli | Extui | IndexCastui | Uitofp) => Extension::Zero,
        Some(Cmpi) if op.keyword("predicate").starts_with('s') => Extension::Sign,
        Some(Cmpi) => Extension::Zero,
        None if op.kind::<Math>().is_some() => match op.kind()? {
            Math::Ctpop | Math::Ctlz => Extension::Zero,
            _ => Extension::Sign,
        },
        None if op.is(Scf::For) && op.has("unsignedCmp") => Extension::Zero,
        None if op.is(Scf::For) => Extension::Sign,
        None if op.is(Cf::Switch) || op.is(MemRef::Store) || op.is(Vector::Print) || op.kind::<Func>().is_some() => {
            Extension::ByType
        }
        _ => return None,
    })
}

impl Stage for Widening<'_> {
    type Error = Infallible;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        ConvertedTypes::from_iter([widen_type(ty)])
    }

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Infallible> {
        if !has_narrow_type(op) || !op.is_lowerable() {
            rewriter.copy_op(op);
            return Ok(());
        }
        let extension = get_extension(op);
        // The loop-carried values of an `scf.for` follow its bounds and step.
        let extended_count = if op.is(Scf::For) { 3 } else { op.operands().len() };
        let get_operand = |(index, source)| match extension.filter(|_| index < extended_count) {
            Some(extension) => extend_value(rewriter, source, extension),
            None => rewriter.lookup_value(source),
        };
        let operands: Vec<_> = op.operands().enumerate().map(get_operand).collect();
        let result = match op.kind() {
            Some(Arith::Extsi | Arith::Extui | Arith::Trunci)
                if *rewriter.builder.ty(operands[0]) == widen_type(op.result().ty()) =>
            {
                operands[0]
            }
            None if let Some(kind @ (Math::Ctlz | Math::Cttz)) = op.kind()
                && let Some(width) = get_narrow_width(op.result().ty()) =>
            {
                count_zeros(rewriter, kind, operands[0], width)
            }
            _ => {
                let copy = rewriter.copy_op_with_operands(op, operands);
                widen_attrs(rewriter, op, copy);
                return Ok(());
            }
        };
        rewriter.map_values(op.results(), &[result]);
        Ok(())
    }
}

fn widen_attrs(rewriter: &mut Rewriter<Widening<'_>>, op: Op<'_>, copy: OpId) {
    let body = &mut rewriter.builder.body;
    // What they promise of the narrow type does not hold with unspecified bits above it.
    body.remove_attr(copy, "overflowFlags");
    if op.is(Arith::Constant)
        && let Some(Attr::Int(value, ty)) = op.attrs().get("value")
    {
        body.set_attr(copy, "value", Attr::int(*value, widen_type(ty)));
    } else if op.is(MemRef::Global)
        && let Some(value) = op.attrs().get("initial_value")
        && let Ok(dense) = dense_elements(value, rewriter.stage.module_context)
    {
        let bits = dense.stored().map(|element| element.as_int().unwrap_or_default() as u64);
        let widened = Dense::from_bits(dense.ty.with_element(widen_type(dense.ty.element())), bits);
        body.set_attr(copy, "initial_value", Attr::Dense(Arc::new(widened)));
    }
}

fn build_constant(rewriter: &mut Rewriter<Widening<'_>>, value: i64, ty: Type) -> ValueId {
    rewriter.builder.op(Arith::Constant).attr("value", Attr::int(value, ty.clone())).value(ty)
}

fn build_with_constant(rewriter: &mut Rewriter<Widening<'_>>, kind: Arith, left: ValueId, right: i64) -> ValueId {
    let ty = rewriter.builder.ty(left).clone();
    let right = build_constant(rewriter, right, ty.clone());
    rewriter.builder.op(kind).operands([left, right]).value(ty)
}

/// `source` with the bits above its width defined.
fn extend_value(rewriter: &mut Rewriter<Widening<'_>>, source: Value<'_>, extension: Extension) -> ValueId {
    let value = rewriter.lookup_value(source);
    let Some(width) = get_narrow_width(source.ty()) else { return value };
    let is_signed = match extension {
        Extension::ByType => !matches!(source.ty(), Type::Int(_, Signedness::Unsigned)),
        _ => matches!(extension, Extension::Sign),
    };
    let mask = (u64::MAX >> (64 - width)) as i64;
    if let Some(&Attr::Int(constant, _)) = source.constant() {
        let extended = if is_signed { constant << (64 - width) >> (64 - width) } else { constant & mask };
        return if extended == constant { value } else { build_constant(rewriter, extended, widen_type(source.ty())) };
    }
    if !is_signed {
        return build_with_constant(rewriter, Arith::Andi, value, mask);
    }
    let padding = i64::from(get_storage_width(width) - width);
    let shifted = build_with_constant(rewriter, Arith::Shli, value, padding);
    build_with_constant(rewriter, Arith::Shrsi, shifted, padding)
}

/// Counts the leading or trailing zeros in the low `width` bits of `value`.
fn count_zeros(rewriter: &mut Rewriter<Widening<'_>>, kind: Math, value: ValueId, width: u32) -> ValueId {
    let ty = rewriter.builder.ty(value).clone();
    if kind == Math::Cttz {
        let bounded = build_with_constant(rewriter, Arith::Ori, value, 1 << width);
        return rewriter.builder.op(kind).operand(bounded).value(ty);
    }
    let count = rewriter.builder.op(kind).operand(value).value(ty);
    build_with_constant(rewriter, Arith::Subi, count, i64::from(get_storage_width(width) - width))
}
