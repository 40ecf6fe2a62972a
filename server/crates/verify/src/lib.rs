//! Checks IR against MLIR's rules. It finds every error, but at most one for each op.

mod structure;
mod symbols;
mod types;
mod values;

use mlir_lens_ir::{Block, Body, Diagnostic, Op, OpDefinition, Symbols, Trait, VerifyResult};

/// The errors in `body`, outer ops first. `symbols` are those of the module that it stands in.
/// Duplicates among that module's own symbols are for the caller to find.
pub fn verify(body: &Body, symbols: &dyn Symbols) -> Vec<Diagnostic> {
    let mut verifier = Verifier { symbols, scopes: values::Scopes::default(), diagnostics: vec![] };
    if body.balanced {
        verifier.block(body.root(), body.container(), false);
    }
    verifier.diagnostics
}

struct Verifier<'a> {
    symbols: &'a dyn Symbols,
    scopes: values::Scopes,
    diagnostics: Vec<Diagnostic>,
}

/// Where an op stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The op around it, unless that is opaque.
    parent: Option<&'a OpDefinition>,
    /// Whether that op has an error, which may well be about its terminator.
    parent_failed: bool,
    next: Option<Op<'a>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block<'_>, parent: Option<&OpDefinition>, parent_failed: bool) {
        let mut ops = block.ops().peekable();
        while let Some(op) = ops.next() {
            self.scopes.reach(op);
            let place = Place { parent, parent_failed, next: ops.peek().copied() };
            let error = match op.definition() {
                Some(definition) => self.op(op, definition, place).err(),
                // Only the generic form tells an unknown op's operands from other names in its text.
                None if op.is_generic() => self.scopes.verify_operands(op).err(),
                None => None,
            };
            let failed = error.is_some();
            self.diagnostics.extend(error.map(|error| *error));
            for region in op.regions() {
                self.scopes.enter(op, region);
                region.blocks().for_each(|block| self.block(block, op.definition(), failed));
                self.scopes.leave(region);
            }
        }
    }

    fn op(&self, op: Op<'_>, definition: &OpDefinition, place: Place<'_>) -> VerifyResult {
        if op.is_legacy_form() {
            return self.scopes.verify_operands(op);
        }
        types::verify(op, definition)?;
        structure::verify_place(op, definition, place)?;
        symbols::verify(op, definition, place)?;
        if !definition.verifiers.is_empty() && op.is_fully_known() {
            definition.verifiers.iter().try_for_each(|verifier| verifier(op))?;
        }
        if op.has_trait(Trait::Elementwise) {
            types::verify_elementwise(op)?;
        }
        definition.use_verifiers.iter().try_for_each(|verifier| verifier(op, self.symbols))?;
        types::verify_destinations(op)?;
        structure::verify_regions(op, definition)?;
        self.scopes.verify_operands(op)?;
        structure::verify_block_end(op, definition, place)
    }
}
