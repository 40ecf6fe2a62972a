//! Spellings that older scripts use, each with its fix.

use mlir_lens_dialects::Transform;
use mlir_lens_ir::parse::without_comments;
use mlir_lens_ir::{Code, Diagnostic, Error, Op, Severity, Span};

const OLD_PATTERNS: &str = "transform.apply_conversion_patterns.memref.memref_to_llvm";
const NEW_PATTERNS: &str = r#"transform.apply_conversion_patterns.dialect_to_llvm "memref""#;
const OLD_OPTION: &str = "use_opaque_pointers";

pub(crate) struct RemovedSyntax {
    pub hint: Error,
    /// What the fix does.
    pub title: String,
    pub replaced: Span,
    pub replacement: &'static str,
}

pub(crate) fn find_removed_syntax(op: Op<'_>) -> Option<RemovedSyntax> {
    let found = |span, message: &str, title: &str, replaced, replacement| {
        let hint = Diagnostic::error(Code::Retired, span, message).with_severity(Severity::Hint).with_help(title);
        Some(RemovedSyntax { hint, title: title.into(), replaced, replacement })
    };
    if op.name() == OLD_PATTERNS {
        let replaced = if op.is_generic() { op.span() } else { op.name_span() };
        let message = "MLIR no longer has 'memref.memref_to_llvm'";
        return found(op.name_span(), message, r#"Replace with dialect_to_llvm "memref""#, replaced, NEW_PATTERNS);
    }
    if !op.is(Transform::TypeConverter) || !op.has(OLD_OPTION) {
        return None;
    }
    let (name, entry) = old_entry(op)?;
    let message = "'use_opaque_pointers' has no effect: all LLVM pointers are opaque";
    found(name, message, "Remove use_opaque_pointers", entry, "")
}

/// The old option's name, and its entry with one comma, or with the braces if it is the only one.
fn old_entry(op: Op<'_>) -> Option<(Span, Span)> {
    let (text, from) = (without_comments(&op.body.text()[..op.span().end as usize]), op.name_span().end as usize);
    let at = from + text[from..].find(OLD_OPTION)?;
    let start = text[..at].trim_end_matches('"').len();
    let end = at + text[at..].find([',', '}'])?;
    let before = text[..start].trim_end();
    let entry = match (before.strip_suffix('{'), text[end..].strip_prefix(',')) {
        (_, Some(rest)) => Span::new(start, text.len() - rest.trim_start().len()),
        (Some(head), None) => Span::new(head.trim_end().len(), end + 1),
        (None, None) => Span::new(before.rfind(',')?, text[..end].trim_end().len()),
    };
    Some((Span::new(at, at + OLD_OPTION.len()), entry))
}
