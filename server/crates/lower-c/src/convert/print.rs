//! `vector.print` of a scalar, a string or punctuation, with the output of MLIR's runner library.

use mlir_lens_ir::{Op, Signedness, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use crate::TARGET;

/// `text` as a C string literal. An octal escape has at most three digits, so it cannot absorb the next character.
fn format_string_literal(text: &str) -> String {
    let escape_byte = |byte: u8| match byte {
        b'\n' => "\\n".into(),
        // Two question marks may start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape_byte).collect::<String>())
}

impl Converter<'_> {
    pub(super) fn convert_print(&mut self, op: Op<'_>) -> LegalizationResult {
        let (conversion, argument) = match op.operands().next() {
            Some(source) => self.prepare_print_argument(op, source).map(|(text, value)| (text, Some(value)))?,
            None => ("", None),
        };
        // The runner prints a string up to its first NUL, and in place of the punctuation.
        let suffix = match op.keyword("punctuation") {
            _ if op.has("stringLiteral") => op.text("stringLiteral").split('\0').next().unwrap_or_default(),
            "no_punctuation" => "",
            "comma" => ", ",
            "open" => "( ",
            "close" => " )",
            _ => "\n",
        };
        let format = format!("{conversion}{}", suffix.replace('%', "%%"));
        if !format.is_empty() {
            self.include("stdio.h");
            let format = self.c_constant(&format_string_literal(&format), Type::ptr(Type::c_opaque("const char")));
            self.call_opaque("printf", &[format].into_iter().chain(argument).collect::<Vec<_>>(), None);
        }
        Ok(())
    }

    /// The `printf` conversion for `source`, and `source` in the type that this expects.
    fn prepare_print_argument(&mut self, op: Op<'_>, source: Value<'_>) -> LegalizationResult<(&'static str, ValueId)> {
        let (conversion, ty) = match source.ty() {
            Type::Float(_) => ("%g", Type::F64),
            Type::Index | Type::Int(_, Signedness::Unsigned) => ("%llu", Type::c_opaque("unsigned long long")),
            Type::Int(..) => ("%lld", Type::c_opaque("long long")),
            ty => return Err(LegalizationError::new(op, TARGET, format_args!("printf has no conversion for {ty}"))),
        };
        let value = self.lookup_value(source);
        Ok((conversion, self.cast(value, ty)))
    }
}
