//! Replaces an integer or float that C lacks with the next larger one that it has.
//!
//! ```text
//! emitc.mul %a, %b : (i11, i11) -> i11    ->    emitc.mul %a, %b : (i16, i16) -> i16
//! ```

use mlir_lens_ir::Type;

use super::Offer;
use super::retype::{IllegalType, offer_patches, replace_type};

pub(super) fn offer<'a>(found: &IllegalType<'a>) -> Option<Offer<'a>> {
    let old = found.ty.clone();
    let new = match old {
        Type::Int(width @ ..64, signedness) => Type::Int(width.next_power_of_two().max(8), signedness),
        Type::Float(kind) if kind.width() < 32 => Type::F32,
        _ => return None,
    };
    let offer = offer_patches(format!("Widen {old} to {new}"), replace_type(found.item, &old, &new)?)?;
    // Arithmetic wraps around, or rounds, at another point.
    Some(offer.changing_meaning().fixing(found.findings.clone()))
}
