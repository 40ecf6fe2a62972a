//! Changes to the text of a document.

use std::ops::Range;

use crate::Snapshot;
use crate::item::Item;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

/// An insertion goes before a replacement that starts at the same place.
pub fn sorted(mut edits: Vec<TextEdit>) -> Vec<TextEdit> {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits
}

/// The text of `range` with `edits`, which are sorted, disjoint and inside it.
pub fn spliced(snapshot: &Snapshot, range: Range<usize>, edits: &[TextEdit]) -> String {
    let (mut text, mut copied) = (String::new(), range.start);
    for edit in edits {
        text += &snapshot.segments().slice(copied..edit.range.start);
        text += &edit.text;
        copied = edit.range.end;
    }
    text + &snapshot.segments().slice(copied..range.end)
}

/// The document after `edits`, which are sorted and disjoint.
pub fn edited(snapshot: &Snapshot, edits: &[TextEdit]) -> Snapshot {
    let range = edits.first().zip(edits.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end);
    snapshot.edit(range.clone(), &spliced(snapshot, range, edits))
}

/// The edits that do what `first` and then `second` do. `between` is the document after `first`.
pub fn composed(first: &[TextEdit], between: &Snapshot, second: &[TextEdit]) -> Vec<TextEdit> {
    // Each change as a range of `between`, with how much `first` grew the text there.
    let (mut changes, mut growth) = (Vec::<(Range<usize>, isize)>::new(), 0);
    for edit in first {
        let start = edit.range.start.saturating_add_signed(growth);
        let grown = edit.text.len() as isize - edit.range.len() as isize;
        changes.push((start..start + edit.text.len(), grown));
        growth += grown;
    }
    changes.extend(second.iter().map(|edit| (edit.range.clone(), 0)));
    changes.sort_by_key(|(range, _)| range.start);
    changes.dedup_by(|(next, grown), (joined, total)| {
        let touches = next.start <= joined.end;
        if touches {
            (joined.end, *total) = (joined.end.max(next.end), *total + *grown);
        }
        touches
    });
    let (mut rest, mut growth) = (second, 0);
    let as_edit = |(range, grown): (Range<usize>, isize)| {
        let inside;
        (inside, rest) = rest.split_at(rest.partition_point(|edit| edit.range.start <= range.end));
        let start = range.start.saturating_add_signed(-growth);
        growth += grown;
        TextEdit { range: start..range.end.saturating_add_signed(-growth), text: spliced(between, range, inside) }
    };
    changes.into_iter().map(as_edit).collect()
}

/// An item that is on one line takes its line end from the document.
pub fn line_end(item: Item<'_>) -> &str {
    let first = |text: &str| match text.as_bytes()[text.find(['\n', '\r'])?..] {
        [b'\r', b'\n', ..] => Some("\r\n"),
        [b'\r', ..] => Some("\r"),
        _ => Some("\n"),
    };
    [item].into_iter().chain(item.snapshot.items()).find_map(|it| first(it.segment().text())).unwrap_or("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_rounds_of_edits_become_one() {
        let edit = |range, text: &str| TextEdit { range, text: text.into() };
        let first = [edit(1..2, "XYZ"), edit(4..6, ""), edit(9..9, "!")];
        let second = [edit(0..2, "<"), edit(6..6, "+"), edit(7..8, "HH")];
        let both = composed(&first, &Snapshot::new("aXYZcdghi!j"), &second);
        assert_eq!(both, [edit(0..2, "<YZ"), edit(4..6, "+"), edit(7..8, "HH"), edit(9..9, "!")]);
    }
}
