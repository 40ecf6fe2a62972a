//! The rules for ops that define a symbol.

use mlir_lens_ir::{Attr, Code, Op, OpDefinition, Trait, VerifyResult, ensure};

use crate::Place;

pub(crate) fn verify(op: Op<'_>, definition: &OpDefinition, place: Place<'_>) -> VerifyResult {
    if !definition.has(Trait::Symbol) {
        return Ok(());
    }
    let Some(name) = op.symbol_name() else { return Ok(()) };
    let visibility = op.get("sym_visibility").map_or(Some("public"), Attr::as_text).unwrap_or("private");
    ensure!(
        op,
        matches!(visibility, "public" | "private" | "nested"),
        r#"visibility expected to be one of ["public", "private", "nested"], but got "{visibility}""#
    );
    let Some(parent) = place.parent else { return Ok(()) };
    ensure!(op, parent.has(Trait::SymbolTable), "symbol's parent must have the SymbolTable trait");
    match op.parent().and_then(|_| op.block().symbol(name)) {
        Some(first) if first != op => Err(op
            .error(format_args!("redefinition of symbol named '{name}'"))
            .with_code(Code::Redefined)
            .at(op.symbol_span(name))
            .with_note(first.symbol_span(name), "see existing symbol definition here")),
        _ => Ok(()),
    }
}
