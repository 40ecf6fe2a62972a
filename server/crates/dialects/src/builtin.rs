//! Modules, and the cast that stands in for a conversion that is not finished.

use mlir_lens_ir::definition::constraints::{ANY, STRING, SYMBOL_NAME};
use mlir_lens_ir::definition::{Blocks, op};
use mlir_lens_ir::{Op, Trait, VerifyResult, dialect, ensure};

dialect! { Builtin, "builtin", Complete;
    Module = op("module", "Holds functions, globals and other symbols.")
        .optional_attr("sym_name", SYMBOL_NAME)
        .optional_attr("sym_visibility", STRING)
        .region("bodyRegion", Blocks::One)
        .traits(&[Trait::Symbol, Trait::SymbolTable, Trait::Isolated, Trait::AffineScope])
        .traits(&[Trait::NoTerminator, Trait::Graph, Trait::NoRegionArguments])
        .default_dialect("builtin")
        .prop_dict_since(24)
        .format("($sym_name^)? prop-dict attr-dict-with-keyword $bodyRegion")
        .verify(verify_module);
    UnrealizedConversionCast = op("unrealized_conversion_cast", "Changes types in name only, until a later pass removes it.")
        .operands("inputs", ANY)
        .results("outputs", ANY)
        .traits(&[Trait::Pure])
        .format("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict")
        .verify(verify_cast);
}

fn verify_module(op: Op<'_>) -> VerifyResult {
    for (name, _) in op.iter() {
        let is_allowed = name.contains('.') || matches!(name, "sym_name" | "sym_visibility");
        ensure!(op, is_allowed, "can only contain attributes with dialect-prefixed names, found: '{name}'");
    }
    Ok(())
}

fn verify_cast(op: Op<'_>) -> VerifyResult {
    ensure!(op, op.results().len() > 0, "expected at least one result for cast operation");
    Ok(())
}
