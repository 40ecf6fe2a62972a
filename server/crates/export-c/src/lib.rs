//! Writes EmitC as C.
//!
//! `legality` finds what has no translation, so that nothing after it can fail. `plan` decides which values get a
//! variable, `terms` builds the expression of each, and the `Emitter` lays out the statements.

mod arithmetic;
mod branches;
mod constants;
mod control;
mod conversions;
mod declarations;
pub mod identifiers;
mod legality;
mod library;
mod linkage;
mod names;
mod operators;
mod plan;
mod requirements;
mod scopes;
mod standard_library;
mod statements;
mod table;
mod terms;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod user_text;

use std::sync::Arc;

use mlir_lens_ir::{Diagnostic, Op, OpId, Symbols, Type, TypeError};
use mlir_lens_lower::Code;
use rustc_hash::FxHashSet;

pub use arithmetic::SizeWidth;
pub use constants::{has_short_form, spell_with_nan_bits};
pub use legality::{check_legality, is_exported};
pub use linkage::{RENAME_EXTERNAL, is_external};
pub use requirements::Requirement;
pub use standard_library::{Parameter, Prototype, find_prototype, header_of, is_library_name, is_users_header};
pub use types::declaration;
pub use user_text::UserText;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Style {
    /// C as a person would write it.
    #[default]
    Readable,
    /// Byte for byte what `mlir-translate --mlir-to-cpp` prints.
    Upstream,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExportOptions {
    pub style: Style,
    /// Also folds named values that are used once into their user.
    pub fold_expressions: bool,
    pub cpp: bool,
}

/// What the conversion knows about the EmitC that it made. The default is for EmitC that the user wrote.
#[derive(Default)]
pub struct Context {
    pub size_width: SizeWidth,
    /// The opaque calls, constants and verbatim ops whose text is ours, and so is no macro.
    pub generated_ops: FxHashSet<OpId>,
    pub user_text: Arc<UserText>,
}

impl ExportOptions {
    fn is_readable(&self) -> bool {
        self.style == Style::Readable
    }
}

/// Translates one verified outermost op, or gives every reason why it has no translation.
///
/// In the upstream style a module ends with an empty line, so whoever joins the ops of an implicit module adds one.
pub fn to_c(
    op: Op<'_>,
    options: &ExportOptions,
    context: &Context,
    symbols: &dyn Symbols,
) -> Result<Code, Vec<Diagnostic>> {
    let errors = check_legality(op, options);
    if !errors.is_empty() {
        return Err(errors);
    }
    let scopes = scopes::Scopes::new(op, options.style, symbols);
    let plan = plan::Plan::new(op, options, context);
    let mut emitter = statements::Emitter::new(op, options.clone(), context, &scopes, &plan);
    emitter.statement(op);
    Ok(emitter.out.finish())
}

/// How C spells `ty`, as in a cast.
pub fn type_name(ty: &Type) -> Result<String, TypeError> {
    types::unspellable(ty, Style::Readable).map_or_else(|| Ok(types::declaration(ty, "")), Err)
}
