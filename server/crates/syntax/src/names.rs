//! What is named at a place in the text.

use std::ops::Range;

use tree_sitter::Node;

use crate::Segments;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// An op's name, bare or quoted.
    Op,
    /// A result on the left of an op's `=`.
    Result,
    /// `@name`, or the string given as a `sym_name`.
    Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub kind: NameKind,
    /// The segment that holds the name, and where in it.
    pub segment: usize,
    pub range: Range<usize>,
}

/// The name that holds `offset`, or else ends there.
pub fn name_at(segments: &Segments, offset: usize) -> Option<Name> {
    let segment = segments.index_at(offset)?;
    let text = segments.as_slice()[segment].text();
    let offset = offset - segments.range(segment).start;
    if offset > text.len() {
        return None;
    }
    let (tree, base) = segments.as_slice()[segment].parse_at(offset);
    let (text, offset) = (&text[base..], offset - base);
    [offset, offset.saturating_sub(1)].into_iter().find_map(|at| {
        let node = tree.root_node().named_descendant_for_byte_range(at, at + 1)?;
        Some(Name { kind: classify(node, text)?, segment, range: base + node.start_byte()..base + node.end_byte() })
    })
}

fn classify(node: Node<'_>, text: &str) -> Option<NameKind> {
    match node.kind() {
        "op_name" | "generic_op_name" => Some(NameKind::Op),
        "symbol" => Some(NameKind::Symbol),
        "value_definition" => (node.parent()?.kind() == "operation").then_some(NameKind::Result),
        "string" => {
            let key = node.parent()?.child_by_field_name("key").filter(|&key| key != node)?;
            (text.get(key.byte_range())?.trim_matches('"') == "sym_name").then_some(NameKind::Symbol)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::NameKind::{Op, Result, Symbol};
    use super::*;

    fn describe(segments: &Segments, offset: usize) -> Option<(NameKind, &str)> {
        name_at(segments, offset).map(|name| (name.kind, &segments.as_slice()[name.segment].text()[name.range]))
    }

    #[track_caller]
    fn check(marked: &str, expected: Option<(NameKind, &str)>) {
        let segments = Segments::new(&marked.replace("$0", ""));
        assert_eq!(describe(&segments, marked.find("$0").unwrap()), expected);
    }

    #[test]
    fn tells_names_from_other_text() {
        check("a.b\nfunc.func @f$0() {\n}", Some((Symbol, "@f")));
        check("func.func @f() {\n  %x = $0a.b @g\n}", Some((Op, "a.b")));
        check("func.func @f() {\n  %$0x = a.b @g\n}", Some((Result, "%x")));
        check("\"func.func\"() <{sym_name = \"$0f\"}> ({}) : () -> ()", Some((Symbol, "\"f\"")));
        check("module @$0m {\n}", Some((Symbol, "@m")));
        check("a.b // @$0f", None);
        check("a.b \"@$0f\"", None);
        check("$0", None);
    }

    #[test]
    fn finds_names_in_huge_segments() {
        for line_break in ["\n", " "] {
            let ops = format!("%0 = a.b \"é @s\" : i32{line_break}").repeat(4000);
            check(&format!("func.func @f() {{{ops}%1 = a.c @g$0(){line_break}{ops}}}"), Some((Symbol, "@g")));
            check(&format!("func.func @f() {{{ops}%1 = a.$0c{line_break}{ops}}}"), Some((Op, "a.c")));
            check(&format!("func.func @f() {{{ops}%1 = a.c \"@$0g\"{line_break}{ops}}}"), None);
        }
        let payload = "1, ".repeat(20_000);
        check(&format!("a.b dense<[{payload}1]> \"{payload}\" @$0g"), Some((Symbol, "@g")));
        check(&format!("a.b \"{payload} @$0g {payload}\""), None);
    }

    #[test]
    fn a_tree_follows_edits() {
        let segments = Segments::new("func.func @f() {\n  a.b @g\n}");
        assert_eq!(describe(&segments, 24), Some((Symbol, "@g")));
        let edited = segments.edit(19..19, "x.y\n  ").0.edit(31..31, "é").0;
        assert_eq!(describe(&edited, 20), Some((Op, "x.y")));
        assert_eq!(describe(&edited, 30), Some((Symbol, "@gé")));
        assert_eq!(describe(&segments, 20), Some((Op, "a.b")));
    }
}
