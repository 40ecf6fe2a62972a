//! Replaces a float that is wider than any of EmitC's with `f64`.
//!
//! ```text
//! arith.mulf %a, %b : f80    ->    arith.mulf %a, %b : f64
//! ```

use mlir_lens_ir::Type;

use super::Offer;
use super::retype::{IllegalType, offer_patches, replace_type};

pub(super) fn offer<'a>(found: &IllegalType<'a>) -> Option<Offer<'a>> {
    let old = Some(found.ty.clone()).filter(|ty| ty.is_float() && ty.width() > Some(64))?;
    let offer = offer_patches(format!("Narrow {old} to f64"), replace_type(found.item, &old, &Type::F64)?)?;
    Some(offer.changing_meaning().fixing(found.findings.clone()))
}
