//! Changes the type of a value, and of all that must keep the same type for the file to verify.

mod family;
mod flow;
mod illegal;
mod occurrences;
mod patch;
mod replace;
mod sharers;
mod signature;
mod spelling;

use mlir_lens_ide_db::Item;
use mlir_lens_ir::Op;

pub(super) use family::{Families, Family};
pub(super) use flow::{Place, views};
pub(super) use illegal::IllegalType;
pub(super) use occurrences::after_brackets;
pub(super) use patch::{Patch, checked_edits, offer_patches};
pub(super) use replace::replace_type;
pub(super) use signature::{Affected, Signature, Signatures, is_return};
pub(super) use spelling::{mentions, type_after};

pub(super) fn ops_of(item: Item<'_>) -> Vec<Op<'_>> {
    let mut ops = vec![];
    item.lowerable_ops().for_each(|outermost| outermost.walk(&mut |op| ops.push(op)));
    ops
}
