//! Where a type is written.

use mlir_lens_ide_db::Item;
use mlir_lens_ir::{Span, Type};
use mlir_lens_lower_c::type_text::read_type;
use mlir_lens_syntax::{TokenKind, tokens};

/// How the text of `ty` begins, whatever white space and aliases it has inside.
pub(super) fn head(ty: &Type) -> String {
    ty.to_string().split('<').next().unwrap_or_default().into()
}

/// Where the text of `item` spells `ty`. Tokens find it also in labels, aliases and types that are invalid.
pub(super) fn spellings(item: Item<'_>, ty: &Type) -> Vec<Span> {
    let (text, head) = (item.body().text(), head(ty));
    let has_parameters = ty.to_string() != head;
    let mut found = vec![];
    for token in tokens(text, 0).filter(|it| matches!(it.kind, TokenKind::Word | TokenKind::Number | TokenKind::Type)) {
        // The `4x` of `4xi11` is in the same token.
        let Some(dims) = text[token.range()].strip_suffix(&head) else { continue };
        let is_shape = dims.ends_with('x') && dims.chars().all(|it| it == 'x' || it.is_ascii_digit());
        let is_key = text[..token.start as usize].trim_end().ends_with(['{', ','])
            && text[token.end as usize..].trim_start().starts_with('=');
        if is_key || (!dims.is_empty() && !is_shape) {
            continue;
        }
        let (start, end) = (token.start as usize + dims.len(), token.end as usize);
        let Some(end) = (if has_parameters { after_brackets(text, end, "<", ">") } else { Some(end) }) else {
            continue;
        };
        if !has_parameters || read_type(&text[start..end], item.body()).as_ref() == Some(ty) {
            found.push(Span::new(start, end));
        }
    }
    found
}

/// The end of the bracketed text that is next after `from`.
pub(in crate::actions) fn after_brackets(text: &str, from: usize, open: &str, close: &str) -> Option<usize> {
    let mut depth = 0;
    for token in tokens(text, from).filter(|token| token.kind != TokenKind::Comment) {
        match &text[token.range()] {
            it if it == open => depth += 1,
            _ if depth == 0 => return None,
            it if it == close && depth == 1 => return Some(token.end as usize),
            it if it == close => depth -= 1,
            _ => {}
        }
    }
    None
}
