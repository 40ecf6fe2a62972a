//! Moves an op's attributes to where a release has them, and keeps the rest of its text.
//!
//! ```text
//! memref.alloc() {alignment = 64} : memref<4xf32>    <->    memref.alloc() alignment = 64 : memref<4xf32>
//! ```

use mlir_lens_ide_diagnostics::releases::{AttrSpelling, list_attr_spellings};
use mlir_lens_ir::definition::AttrPosition;
use mlir_lens_ir::definition::format::ElementKind;
use mlir_lens_ir::print::print_format_element;
use mlir_lens_ir::{Attr, Op, Release, Span};

/// The span to replace in the custom form of `op`, and its text for `release`.
pub(super) fn move_attributes(op: Op<'_>, release: Release) -> Option<(Span, String)> {
    let (definition, text) = (op.definition()?, op.body.text());
    let spellings = list_attr_spellings(op);
    let get_target = |spelling: &AttrSpelling<'_>| definition.get_attr_position(spelling.name, release);
    let is_moved = |spelling: &AttrSpelling<'_>| {
        let lacks_braces = !spelling.has_braces && release < Release::STRICT_PROPERTIES;
        spelling.position != get_target(spelling) || (spelling.position == AttrPosition::PropDict && lacks_braces)
    };
    let format_entries = |position, open: &str, close: &str| {
        let is_affected =
            |it: &AttrSpelling<'_>| is_moved(it) && (it.position == position || get_target(it) == position);
        let kept = spellings.iter().filter(|spelling| get_target(spelling) == position);
        let entries: Vec<_> = kept.map(|spelling| format_entry(op, spelling, close.contains('}'))).collect();
        let listed = if entries.is_empty() { String::new() } else { format!("{open}{}{close}", entries.join(", ")) };
        spellings.iter().any(is_affected).then_some(listed)
    };
    let (mut replaced, mut replacement) = (None::<Span>, String::new());
    for (index, (element, span)) in definition.get_format()?.elements.iter().zip(op.list_element_spans()).enumerate() {
        let binds_moved = |spelling: &AttrSpelling<'_>| {
            let attr_index = definition.attrs.iter().position(|attr| attr.name == spelling.name);
            is_moved(spelling) && attr_index.is_some_and(|index| element.kind.binds_attribute(index))
        };
        let new_text = match element.kind {
            ElementKind::AttrDict { has_keyword: true } => format_entries(AttrPosition::AttrDict, "attributes {", "}"),
            ElementKind::AttrDict { .. } => format_entries(AttrPosition::AttrDict, "{", "}"),
            ElementKind::PropDict if release >= Release::STRICT_PROPERTIES => {
                format_entries(AttrPosition::PropDict, "<", ">")
            }
            ElementKind::PropDict => format_entries(AttrPosition::PropDict, "<{", "}>"),
            _ => spellings.iter().any(binds_moved).then(|| print_format_element(op, index, release)),
        };
        let Some(new_text) = new_text else { continue };
        // The element goes with the blanks before it, and the text between two changed elements stays.
        let start = text[..span.start as usize].trim_end_matches([' ', '\t']).len();
        let start = if text[..start].ends_with(['\n', '\r']) { span.start as usize } else { start };
        let start = start.max(replaced.map_or(0, |it| it.end as usize));
        replacement += replaced.map_or("", |previous| &text[previous.end as usize..start]);
        let is_separated =
            replacement.ends_with([' ', '\t']) || (replaced.is_none() && text[..start].ends_with([' ', '\t']));
        if !new_text.is_empty() {
            replacement.extend([if is_separated { "" } else { " " }, new_text.trim_start()]);
        }
        replaced = Some(Span::new(replaced.map_or(start, |it| it.start as usize), (span.end as usize).max(start)));
    }
    Some((replaced?, replacement))
}

/// The source text of an entry is kept where it is valid, since it may use aliases or span lines.
fn format_entry(op: Op<'_>, spelling: &AttrSpelling<'_>, has_braces: bool) -> String {
    let is_entry = spelling.position != AttrPosition::Clause;
    match op.get(spelling.name) {
        Some(value @ Attr::Int(..)) if !has_braces => format!("{} = {}", spelling.name, value.untyped()),
        _ if is_entry => op.body.text()[spelling.span.range()].into(),
        None | Some(Attr::Unit) => spelling.name.into(),
        Some(value) => format!("{} = {value}", spelling.name),
    }
}
