//! Replaces a payload with what its transform script makes of it, and brings an old script up to date.
//!
//! ```text
//! memref.dealloc %m : memref<4xi32>                  llvm.call @free(%allocated) : (!llvm.ptr) -> ()
//! …memref.memref_to_llvm                        ->   …dialect_to_llvm "memref"
//! ```

use mlir_lens_ide_db::{Diagnostic, TextEdit};

use super::placement::preserve_comments;
use super::{ActionKind, Cursor, Offer};
use crate::transform::{apply_script, find_removed_syntax};

pub(super) fn offer_application(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let edit = apply_script(item, op)?;
    let edits = move || Some(vec![edit]);
    Some(Offer::new("Apply the transform script to the payload".into(), ActionKind::Rewrite, edits))
}

pub(super) fn offer_new_spelling(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let old = find_removed_syntax(op)?;
    let edit =
        preserve_comments(item.snapshot, TextEdit { range: item.range(old.replaced), text: old.replacement.into() });
    let offer = Offer::new(old.title, ActionKind::QuickFix, move || Some(vec![edit]));
    Some(offer.fixing([Diagnostic::placed(item, &old.hint)]))
}
