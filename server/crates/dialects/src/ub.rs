//! The `ub` dialect: undefined behaviour, spelt out.

use mlir_lens_ir::definition::constraints::ANY;
use mlir_lens_ir::definition::{AttrConstraint, AttrPredicate, op};
use mlir_lens_ir::{Trait, dialect};

/// Only attributes of dialects are kinds of poison, and those fit any constraint.
const POISON: &AttrConstraint = &AttrConstraint::new("PoisonAttrInterface instance", AttrPredicate::NONE);

dialect! { Ub, "ub", Complete;
    Poison = op("poison", "A value that spoils whatever is computed from it.")
        .optional_attr("value", POISON)
        .result("result", ANY)
        .traits(&[Trait::Pure])
        .format("attr-dict (` ` `<` $value^ `>`)? `:` type($result)");
    Unreachable = op("unreachable", "Ends a block that the program never gets to the end of.")
        .traits(&[Trait::Terminator])
        .format("attr-dict");
}
