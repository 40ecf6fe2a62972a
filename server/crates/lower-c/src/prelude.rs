//! The includes, typedefs and helper functions that lowered code relies on.

use mlir_lens_dialects::EmitC;
use mlir_lens_export_c::Requirement;
use mlir_lens_ir::{Attr, Body, Builder, Op};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Prelude {
    /// A standard header.
    Include(&'static str),
    Requirement(Requirement),
    /// C text that defines `name`.
    Definition {
        name: String,
        text: String,
    },
}

/// The headers that spell the scalar types.
pub(crate) const BASIC_HEADERS: [Prelude; 3] =
    [Prelude::Include("stdbool.h"), Prelude::Include("stddef.h"), Prelude::Include("stdint.h")];

impl Prelude {
    /// The directives of `requirement`, after the header that they need.
    pub(crate) fn for_requirement(requirement: Requirement) -> impl Iterator<Item = Prelude> {
        requirement.get_header().map(Prelude::Include).into_iter().chain([Prelude::Requirement(requirement)])
    }

    /// A body with the one op that says this.
    pub fn to_ir(&self) -> Body {
        let mut builder = Builder::default();
        match self {
            Prelude::Include(header) => builder
                .op(EmitC::Include)
                .attr("include", Attr::string(header))
                .attr("is_standard_include", Attr::Unit)
                .build(),
            Prelude::Requirement(requirement) => {
                builder.op(EmitC::Verbatim).attr("value", Attr::string(&requirement.format_directives())).build()
            }
            Prelude::Definition { text, .. } => builder.op(EmitC::Verbatim).attr("value", Attr::string(text)).build(),
        };
        builder.body
    }

    /// Whether `op` already says this.
    pub fn is_stated_by(&self, op: Op<'_>) -> bool {
        match self {
            Prelude::Include(header) => op.is(EmitC::Include) && op.text("include") == *header,
            Prelude::Requirement(requirement) => {
                op.is(EmitC::Verbatim) && op.text("value") == requirement.format_directives()
            }
            Prelude::Definition { text, .. } => op.is(EmitC::Verbatim) && op.text("value") == text,
        }
    }
}
