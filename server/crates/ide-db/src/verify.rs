//! The cached result of parsing and verifying one item.

use std::sync::Arc;

use mlir_lens_ir::{AliasValue, Diagnostic, Op, Severity, Type};
use mlir_lens_verify::verify;

use crate::cache::Derived;
use crate::item::Item;

pub struct Verified {
    /// From the parser and the verifier.
    pub diagnostics: Vec<Diagnostic>,
}

impl Verified {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|found| found.severity == Severity::Error)
    }
}

impl Item<'_> {
    pub fn verified(self) -> Arc<Derived<(), Verified>> {
        self.cache().verified.derive(self, (), |module_context| {
            let unit = &self.parsed().unit;
            Verified {
                diagnostics: unit.diagnostics.iter().cloned().chain(verify(&unit.body, module_context)).collect(),
            }
        })
    }

    /// The result of [`Self::verified`], if it is cached and current.
    pub fn get_cached_verified(self) -> Option<Arc<Derived<(), Verified>>> {
        self.cache().verified.current(self, &())
    }

    /// Whether a type here is unknown only because of an error in an alias, which is reported there.
    pub fn uses_broken_alias(self) -> bool {
        self.body().aliases_used().filter_map(|(_, alias)| alias).any(|alias| match &alias.value {
            AliasValue::Type(ty) => ty.contains(&|part| *part == Type::Unknown),
            AliasValue::Attr(_) => false,
        })
    }

    /// The errors that keep `op`, which is in this item, from being lowered.
    pub fn errors_in(self, op: Op<'_>) -> Vec<Diagnostic> {
        let verified = self.verified();
        let is_inside = |found: &&Diagnostic| !op.body.balanced || op.span().contains(found.span);
        verified.value.errors().filter(is_inside).cloned().collect()
    }
}
