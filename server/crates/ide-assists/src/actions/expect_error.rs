//! Says in a test file that an error is meant.
//!
//! ```text
//!                                      // expected-error @+1 {{use of undeclared SSA value name}}
//! return %nowhere : i32        →       return %nowhere : i32
//! ```

use mlir_lens_ide_db::{Diagnostic, Snapshot, TextEdit, line_end};
use mlir_lens_ide_diagnostics::Expectations;

use super::{ActionKind, Cursor, Offer};

/// The notes that MLIR has too. `--verify-diagnostics` fails unless they are expected.
const MLIR_NOTES: [&str; 3] = ["prior use here", "previously defined here", "operand defined here"];

pub(super) fn offer(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let (verified, expectations) = (item.verified(), Expectations::new(item.snapshot));
    let is_here = |at: u32| item.body().op_at(at).is_some_and(|found| found.id == op.id);
    let errors = verified.value.errors().filter(|found| is_here(found.anchor) || is_here(found.span.start));
    let error = errors.map(|found| Diagnostic::placed(item, found)).find(|found| !expectations.covers(found))?;

    let (line_start, indent) = line_at(item.snapshot, error.anchor);
    let line_break = line_end(item);
    let message = error.message.lines().next()?.trim_end_matches('…');
    let notes: Vec<_> =
        error.notes.iter().filter(|note| MLIR_NOTES.iter().any(|it| note.message.starts_with(it))).collect();
    let added = notes.len() + 1;
    let breaks_in = |range| item.snapshot.segments().slice(range).matches('\n').count();
    let mut comments = String::new();
    for (position, note) in notes.into_iter().enumerate() {
        let distance = match note.range.start < line_start {
            true => format!("-{}", breaks_in(note.range.start..line_start) + position),
            false => format!("+{}", breaks_in(line_start..note.range.start) + added - position),
        };
        comments += &format!("{indent}// expected-note @{distance} {{{{{}}}}}{line_break}", note.message);
    }
    comments += &format!("{indent}// expected-error @+1 {{{{{message}}}}}{line_break}");
    let mut edits = vec![TextEdit { range: line_start..line_start, text: comments }];

    // Expectations that count across the new lines must count those too.
    let table = expectations.table_at(error.anchor);
    let new_line = table.line(error.anchor);
    edits.extend(table.all.iter().filter_map(|other| {
        let (range, target) = (other.distance.clone()?, other.target.filter(|&it| it != usize::MAX)?);
        let sign = if target > other.line { '+' } else { '-' };
        let text = format!("{sign}{}", target.abs_diff(other.line) + added);
        ((other.line < new_line) != (target < new_line)).then_some(TextEdit { range, text })
    }));
    Some(Offer::new("Add an expected-error line".into(), ActionKind::QuickFix, || Some(edits)))
}

/// The start and the indentation of the line that holds `offset`, which may begin in an earlier segment.
fn line_at(snapshot: &Snapshot, offset: usize) -> (usize, String) {
    let segments = snapshot.segments();
    let start = (0..=segments.index_at(offset).unwrap_or(0)).rev().find_map(|at| {
        let (range, text) = (segments.range(at), snapshot.segment(at).text());
        let before = &text.as_bytes()[..offset.min(range.end) - range.start];
        let after_mark = (&**text == "\u{feff}").then_some(range.end);
        memchr::memrchr(b'\n', before).map(|line_break| range.start + line_break + 1).or(after_mark)
    });
    let start = start.unwrap_or(0);
    (start, segments.slice(start..offset).chars().take_while(|it| matches!(it, ' ' | '\t')).collect())
}
