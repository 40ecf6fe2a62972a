//! A tree-sitter grammar for MLIR's text, in any dialect. The README lists its nodes.

use tree_sitter_language::LanguageFn;

#[expect(unsafe_code, reason = "the parser is generated C")]
unsafe extern "C" {
    fn tree_sitter_mlir_lens() -> *const ();
}

/// The grammar, for `tree_sitter::Parser::set_language`.
#[expect(unsafe_code, reason = "the function is the one that tree-sitter generated")]
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_mlir_lens) };

/// The query for syntax highlighting.
pub const HIGHLIGHTS_QUERY: &str = include_str!("../../queries/highlights.scm");

/// The query for scopes, definitions and references.
pub const LOCALS_QUERY: &str = include_str!("../../queries/locals.scm");

/// The query for foldable nodes.
pub const FOLDS_QUERY: &str = include_str!("../../queries/folds.scm");

/// The query for indentation.
pub const INDENTS_QUERY: &str = include_str!("../../queries/indents.scm");

/// The query for functions, modules, globals, aliases and calls.
pub const TAGS_QUERY: &str = include_str!("../../queries/tags.scm");

#[cfg(test)]
mod tests;
