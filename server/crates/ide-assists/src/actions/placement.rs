//! Fitting new text to the text around it.

use mlir_lens_ide_db::{Item, Snapshot, TextEdit, line_end};
use mlir_lens_ir::parse::comments;
use mlir_lens_ir::{Op, Span};
use rustc_hash::FxHashSet;

/// How far above an op its comments are looked for.
const MAX_COMMENT_BYTES: usize = 16 << 10;

/// The indentation of the line that `offset` is on.
pub(super) fn margin(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind(['\n', '\r']).map_or(0, |line_break| line_break + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// `span` with its indentation and line break, if nothing else is on its line.
pub(super) fn with_its_line(text: &str, span: Span) -> Span {
    let before = text[..span.start as usize].trim_end_matches([' ', '\t']);
    let after = text[span.end as usize..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n');
    after.filter(|_| before.ends_with('\n')).map_or(span, |after| Span::new(before.len(), text.len() - after.len()))
}

/// One level of indentation as `text` has it.
pub(super) fn indent_unit(text: &str) -> &str {
    let mut margins = text.lines().filter(|line| !line.trim().is_empty()).map(|line| margin(line, 0));
    let outer = margins.next().unwrap_or_default();
    margins.find_map(|inner| inner.strip_prefix(outer).filter(|unit| !unit.is_empty())).unwrap_or("  ")
}

pub(super) fn with_line_ends_of(item: Item<'_>, new: String) -> String {
    // What is copied from the source, such as an attribute of several lines, has them already.
    if new.contains('\n') { new.replace("\r\n", "\n").replace('\n', line_end(item)) } else { new }
}

/// `edit`, beginning with each comment that it would take away.
pub(super) fn preserve_comments(snapshot: &Snapshot, edit: TextEdit) -> TextEdit {
    let old = snapshot.segments().slice(edit.range.clone());
    let Some(item) = snapshot.item_at(edit.range.start).filter(|_| old.contains("//")) else { return edit };
    let kept: FxHashSet<_> = comments_in(&edit.text).collect();
    let (text, start) = (item.body().text(), edit.range.start - item.start());
    let (margin, end) = (margin(text, start), line_end(item));
    let lost = comments_in(&old).filter(|comment| !kept.contains(comment));
    let lines = lost.enumerate().map(|(position, comment)| match text[..start].chars().next_back() {
        Some('\n' | '\r') => format!("{margin}{comment}{end}"),
        Some(last) if position == 0 && !last.is_whitespace() => format!(" {comment}{end}{margin}"),
        _ => format!("{comment}{end}{margin}"),
    });
    TextEdit { text: lines.collect::<String>() + &edit.text, ..edit }
}

fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    comments(text, Span::new(0, text.len())).into_iter().map(|comment| &text[comment.range()])
}

/// Inserts `lines` above the outermost `op` and its comments. Comments that open the file stay on top.
pub(super) fn line_above(item: Item<'_>, op: Op<'_>, lines: impl Iterator<Item = String>) -> TextEdit {
    let (text, start) = (item.body().text(), item.range(op.span()).start);
    let margin = margin(text, op.span().start as usize);
    let above = item.snapshot.segments().slice(start.saturating_sub(MAX_COMMENT_BYTES)..start);
    let is_own_comment =
        |line: &&str| line.trim_start().starts_with("//") && !line.contains("RUN:") && !line.contains("// -----");
    let comments: usize = above
        .strip_suffix(margin)
        .unwrap_or_default()
        .split_inclusive('\n')
        .rev()
        .take_while(is_own_comment)
        .map(str::len)
        .sum();
    let (at, new): (_, String) = match comments {
        1.. if comments + margin.len() < above.len() => {
            (start - margin.len() - comments, lines.map(|line| format!("{margin}{line}\n")).collect())
        }
        _ => (start, lines.map(|line| format!("{line}\n{margin}")).collect()),
    };
    TextEdit { range: at..at, text: with_line_ends_of(item, new) }
}
