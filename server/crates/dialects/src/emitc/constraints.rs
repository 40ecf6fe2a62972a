//! The types and attributes that EmitC's ops take, and what to blame when they get another.

use std::borrow::Cow;

use mlir_lens_ir::definition::TypePredicate::{AnyOf, Dialect, Native};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, TypeConstraint, TypePredicate};
use mlir_lens_ir::types::emitc::{is_float, is_integer_index_or_opaque, is_supported, unsupported_part};
use mlir_lens_ir::{Type, TypeError, shared};

type Constraint = &'static TypeConstraint;

const ARRAY_TYPE: TypePredicate = Dialect(Cow::Borrowed("emitc.array"));
const LVALUE_TYPE: TypePredicate = Dialect(Cow::Borrowed("emitc.lvalue"));
const OPAQUE_TYPE: TypePredicate = Dialect(Cow::Borrowed("emitc.opaque"));
const POINTER_TYPE: TypePredicate = Dialect(Cow::Borrowed("emitc.ptr"));

const fn explained(
    summary: &'static str,
    predicate: TypePredicate,
    explain: fn(&Type) -> Option<TypeError>,
) -> TypeConstraint {
    let mut constraint = TypeConstraint::new(summary, predicate);
    constraint.explain = Some(explain);
    constraint
}

/// Reports an unsupported width or an lvalue as such, and any other type as not being `expected`.
fn explain_scalar(ty: &Type, expected: &str) -> Option<TypeError> {
    let own_fault = unsupported_part(ty).filter(|type_error| type_error.ty == *ty);
    own_fault.or_else(|| Some(TypeError::new(ty, format!("this op takes {expected}"))))
}

fn explain_non_lvalue(ty: &Type) -> Option<TypeError> {
    let type_error = TypeError::new(ty, "this is a value, not a place that holds one");
    Some(match ty {
        Type::Array(_) => type_error.with_help("pick an element with emitc.subscript"),
        _ if is_supported(ty) => {
            type_error.with_help(format!("a variable of this type is {}", Type::lvalue(ty.clone())))
        }
        _ => type_error,
    })
}

pub const SUPPORTED: Constraint = &explained("type supported by EmitC", Native(is_supported), unsupported_part);
pub const SUPPORTED_OR_LVALUE: Constraint = &explained(
    "type supported by EmitC or EmitC lvalue type",
    AnyOf(shared!([LVALUE_TYPE, Native(is_supported)])),
    unsupported_part,
);
pub const INTEGRAL: Constraint =
    &explained("integer, index or opaque type supported by EmitC", Native(is_integer_index_or_opaque), |ty| match ty {
        Type::Float(_) => Some(TypeError::new(ty, "this op takes integers, not floats")),
        _ => explain_scalar(ty, "integers or opaque types"),
    });
pub const NUMBER: Constraint = &explained(
    "floating-point type supported by EmitC or integer, index or opaque type supported by EmitC",
    AnyOf(shared!([Native(is_float), Native(is_integer_index_or_opaque)])),
    |ty| explain_scalar(ty, "integers, floats or opaque types"),
);
pub const LVALUE: Constraint = &explained("EmitC lvalue type", LVALUE_TYPE, explain_non_lvalue);
/// An lvalue that may be written `<i32>`.
pub const SHORT_LVALUE: Constraint = &TypeConstraint {
    summary: Cow::Borrowed("EmitC lvalue type"),
    predicate: LVALUE_TYPE,
    implied_name: Some(Cow::Borrowed("emitc.lvalue")),
    explain: Some(explain_non_lvalue),
};
pub const PLACE: Constraint =
    &explained("EmitC array type or EmitC lvalue type", AnyOf(shared!([ARRAY_TYPE, LVALUE_TYPE])), |ty| {
        unsupported_part(ty).or_else(|| explain_non_lvalue(ty))
    });
pub const POINTER: Constraint = &explained("EmitC pointer type", POINTER_TYPE, |ty| explain_scalar(ty, "a pointer"));
pub const SUBSCRIPTABLE: Constraint = &explained(
    "EmitC array type or EmitC opaque type or EmitC pointer type",
    AnyOf(shared!([ARRAY_TYPE, OPAQUE_TYPE, POINTER_TYPE])),
    |ty| explain_scalar(ty, "an array, a pointer or an opaque type"),
);
pub const STRUCT: Constraint = &explained(
    "emitc.lvalue of EmitC opaque type values",
    AnyOf(shared!([OPAQUE_TYPE, Native(|ty| matches!(ty, Type::LValue(held) if matches!(**held, Type::COpaque(_))))])),
    |ty| explain_owner(ty, "only an opaque type has members"),
);
pub const POINTER_LVALUE: Constraint = &explained(
    "emitc.lvalue of EmitC opaque type or EmitC pointer type values",
    Native(|ty| matches!(ty, Type::LValue(held) if matches!(**held, Type::COpaque(_) | Type::Ptr(_)))),
    |ty| explain_owner(ty, "`->` needs a pointer or an opaque type"),
);

fn explain_owner(ty: &Type, why: &str) -> Option<TypeError> {
    if let Type::LValue(held) = ty { Some(TypeError::new(held, why)) } else { explain_non_lvalue(ty) }
}

pub const OPAQUE_OR_TYPED: &AttrConstraint = &AttrConstraint::new(
    "An opaque attribute or TypedAttr instance",
    AttrPredicate::AnyOf(shared!([
        AttrPredicate::Dialect(Cow::Borrowed("emitc.opaque")),
        AttrPredicate::Typed(TypePredicate::Any)
    ])),
);
pub const FILE_ID: &AttrConstraint =
    &AttrConstraint::with_form("An Attribute containing a string", AttrPredicate::String, AttrForm::Text);
