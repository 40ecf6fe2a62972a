//! Syntax errors in IR that was saved from a terminal or a CI log, with its color codes.

use mlir_lens_syntax::tokens;

use crate::Diagnostic;
use crate::item::Item;

const CONTROL_SEQUENCE_INTRODUCER: &str = "\u{1b}[";
/// The bytes searched on each side of an error, so that many errors on one long line take linear time.
const SEARCH_RADIUS: usize = 256;

/// Rewords the syntax `error` in `item` if its line has a control sequence outside strings and comments.
pub fn explain_color_codes(item: Item<'_>, error: Diagnostic) -> Diagnostic {
    let text = item.segment().text();
    let offset = text.floor_char_boundary(error.range.start.saturating_sub(item.start()));
    let before = &text[text.floor_char_boundary(offset.saturating_sub(SEARCH_RADIUS))..offset];
    let after = &text[offset..text.floor_char_boundary(offset + SEARCH_RADIUS)];
    let start = offset - before.rsplit('\n').next().map_or(0, str::len);
    let line = &text[start..offset + after.find('\n').unwrap_or(after.len())];
    if !tokens(line, 0).any(|token| line[token.start as usize..].starts_with(CONTROL_SEQUENCE_INTRODUCER)) {
        return error;
    }
    Diagnostic {
        message: "this line contains terminal color codes (ANSI escape sequences), which are not MLIR syntax".into(),
        label: Some(error.message),
        help: Some(r"remove them with: perl -pi -e 's/\e\[[0-9;:]*[A-Za-z]//g' FILE".into()),
        ..error
    }
}
