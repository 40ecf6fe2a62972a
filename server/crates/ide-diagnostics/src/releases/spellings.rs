//! Where an op's custom form has each of its attributes.

use mlir_lens_ir::definition::AttrPosition;
use mlir_lens_ir::definition::format::ElementKind;
use mlir_lens_ir::{Op, Release, Span};
use mlir_lens_syntax::{TokenKind, tokens};

pub struct AttrSpelling<'a> {
    pub name: &'a str,
    pub position: AttrPosition,
    /// The entry, or the format element that holds the clause.
    pub span: Span,
    /// Whether an entry is inside `{…}`, where a value has its full syntax.
    pub has_braces: bool,
}

/// The attributes of `op`, which is in custom form. It is empty if none of them can depend on the release.
pub fn list_attr_spellings(op: Op<'_>) -> Vec<AttrSpelling<'_>> {
    let Some((definition, format)) = op.definition().and_then(|it| Some((it, it.get_format()?))) else { return vec![] };
    let may_move = |(name, _): (&str, _)| {
        definition.attr_named(name).is_some_and(|attr| !attr.required || attr.clause_since > Release::OLDEST)
    };
    if !definition.releases.has_strict_properties || !op.iter().any(may_move) {
        return vec![];
    }
    let (text, spans) = (op.body.text(), op.list_element_spans());
    let elements = format.elements.iter().map(|element| &element.kind).zip(spans).filter(|(_, span)| !span.is_empty());
    let mut spellings = vec![];
    for (kind, span) in elements.clone() {
        let position = match kind {
            ElementKind::AttrDict { .. } => AttrPosition::AttrDict,
            ElementKind::PropDict => AttrPosition::PropDict,
            _ => continue,
        };
        let (entries, has_braces) = split_entries(text, span);
        spellings.extend(entries.into_iter().map(|(name, span)| AttrSpelling { name, position, span, has_braces }));
    }
    for (index, attr) in definition.attrs.iter().enumerate().filter(|(_, attr)| op.has(&attr.name)) {
        if let Some((_, span)) = elements.clone().find(|(kind, _)| kind.binds_attribute(index))
            && !spellings.iter().any(|spelling| spelling.name == attr.name)
        {
            spellings.push(AttrSpelling { name: &attr.name, position: AttrPosition::Clause, span, has_braces: false });
        }
    }
    spellings.sort_by_key(|spelling| spelling.span.start);
    spellings
}

/// The name and the span of each entry of the `{…}`, `<{…}>` or `<…>` at `span`, and whether it has braces.
fn split_entries(text: &str, span: Span) -> (Vec<(&str, Span)>, bool) {
    let all = tokens(&text[..span.end as usize], span.start as usize).filter(|token| token.kind != TokenKind::Comment);
    let mut remaining = all.map(|token| (&text[token.range()], token)).peekable();
    remaining.next_if(|(spelling, _)| matches!(*spelling, "attributes" | "<"));
    let has_braces = remaining.next_if(|(spelling, _)| *spelling == "{").is_some();
    let (mut entries, mut is_new_entry, mut brackets) = (Vec::<(&str, Span)>::new(), true, vec![]);
    for (spelling, token) in remaining {
        match spelling {
            "(" | "[" | "{" | "<" => brackets.push(spelling),
            // In an integer set, `>` is a comparison.
            ">" if brackets.last().is_some_and(|open| *open != "<") => {}
            ")" | "]" | "}" | ">" if brackets.pop().is_none() => break,
            "," if brackets.is_empty() => {
                is_new_entry = true;
                continue;
            }
            _ => {}
        }
        match entries.last_mut().filter(|_| !is_new_entry) {
            Some((_, entry)) => entry.end = token.end,
            None => entries.push((spelling.trim_matches('"'), Span { start: token.start, end: token.end })),
        }
        is_new_entry = false;
    }
    (entries, has_braces)
}
