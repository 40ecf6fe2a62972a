//! The name of a type or attribute of a loaded dialect: its doc, syntax and parameters.

use std::fmt::Write;

use mlir_lens_ide_db::{Item, code_block, code_span, escaped};
use mlir_lens_ir::Span;
use mlir_lens_syntax::lexer::{is_name_byte, word_end};

pub(super) fn describe_name_at(item: Item<'_>, offset: usize) -> Option<(Span, String)> {
    let (text, offset) = (item.segment().text(), offset - item.start());
    let bytes = text.as_bytes();
    let start = bytes.get(..=offset)?.iter().rposition(|&byte| !is_name_byte(byte))?;
    let end = word_end(bytes, start + 1);
    let definition = item.snapshot.registry().find_loaded_parametric(text.get(start..end)?)?;
    let syntax = code_block("mlir", &definition.build_template(|parameter| parameter.name.to_string()), "");
    let mut markdown = format!("{}: {}\n\n{syntax}\n", code_span(&definition.name), definition.doc);
    for parameter in &definition.parameters {
        let optional = if parameter.default.is_some() { " (optional)" } else { "" };
        _ = write!(
            markdown,
            "\n- {}{optional}: {}",
            code_span(&parameter.name),
            escaped(&parameter.kind.get_summary())
        );
    }
    Some((Span::new(start, end), markdown))
}
