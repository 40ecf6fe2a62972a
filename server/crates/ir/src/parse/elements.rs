//! `dense<…>`, `sparse<…>`, `dense_resource<…>` and `array<…>`.

use std::sync::Arc;

use super::{Parse, Parser};
use crate::attr::{Dense, TypedText};
use crate::types::Dims;
use crate::{Attr, Code, Diagnostic, Error, Shaped, Span, Type, comma_separated};

fn invalid(span: Span, message: impl Into<String>) -> Error {
    Diagnostic::error(Code::InvalidAttribute, span, message)
}

impl Parser<'_> {
    /// What follows `keyword`, which began at `start`. The type comes last, so the payload is read after it.
    pub(super) fn elements(&mut self, keyword: &str, start: usize, known: Option<&Type>) -> Parse<Attr> {
        if !self.at("<") {
            return Err(self.expected(&format!("'<' after '{keyword}'")));
        }
        let (head, payload) = (self.span_from(start), self.mark());
        self.skip_bracketed()?;
        let written = self.text_from(start);
        // After MLIR 22 the type may stand first, inside the brackets.
        if ["dense<tensor<", "dense<vector<"].iter().any(|form| written.starts_with(form)) {
            return Ok(Attr::Opaque(written.into()));
        }
        let ty = self.attr_type(known)?.ok_or_else(|| self.expected("':'"))?;
        let after = self.mark();
        self.rewind(payload);
        self.advance(1);
        let attr = self.payload(keyword, head, &ty);
        self.rewind(after);
        Ok(match attr {
            Ok(Some(attr)) => attr,
            Ok(None) => Attr::Literal(Arc::new(TypedText { text: written.into(), ty })),
            Err(error) => self.invalid_attr(error),
        })
    }

    /// The payload's meaning, or nothing if it is of a kind that stays as text.
    fn payload(&mut self, keyword: &str, head: Span, ty: &Type) -> Parse<Option<Attr>> {
        if ty.is_opaque() {
            return Ok(None);
        }
        let shaped = ty.as_shaped().ok_or_else(|| invalid(head, "elements literal must be a shaped type"))?;
        if keyword == "dense_resource" {
            let text = if self.at("\"") { self.string()?.into() } else { self.word()?.into() };
            return Ok(Some(Attr::Resource(Arc::new(TypedText { text, ty: ty.clone() }))));
        }
        if !shaped.is_static() {
            return Err(invalid(head, "elements literal type must have static shape"));
        }
        let Some(size) = Dense::element_bytes(&shaped.element).filter(|_| keyword == "dense") else { return Ok(None) };
        let mut data = vec![];
        match self.peek() {
            b'>' if shaped.count() == Some(0) => {}
            b'>' => return Err(invalid(head, format!("parsed zero elements, but type ('{ty}') expected at least 1"))),
            b'"' => {
                let create_error =
                    || invalid(head, format!("elements hex data size is invalid for provided type: '{ty}'"));
                data = fit_to_shape(self.hex_bytes()?, shaped, size).ok_or_else(create_error)?;
            }
            b'[' => {
                let dims = self.rows(&shaped.element, size, &mut data)?;
                if dims != shaped.dims {
                    let (found, wanted) = (comma_separated(&dims), comma_separated(&shaped.dims));
                    let message =
                        format!("inferred shape of elements literal ([{found}]) does not match type ([{wanted}])");
                    return Err(invalid(head, message));
                }
            }
            _ => data.extend(&self.element_bits(&shaped.element)?.to_le_bytes()[..size]),
        }
        self.expect(">")?;
        Ok(Some(Attr::Dense(Arc::new(Dense { ty: ty.clone(), data }))))
    }

    fn hex_bytes(&mut self) -> Parse<Vec<u8>> {
        let span = self.token_span();
        let digits = self.advance(span.len()).strip_circumfix("\"0x", '"');
        let bytes = digits.and_then(|digits| const_hex::decode(digits).ok());
        bytes.ok_or_else(|| {
            invalid(Span { end: span.start + 1, ..span }, "expected string containing hex digits starting with `0x`")
        })
    }

    /// Reads a bracketed list into `data` and returns its shape.
    fn rows(&mut self, element: &Type, size: usize, data: &mut Vec<u8>) -> Parse<Dims> {
        let (mut count, mut row_dims) = (0, None);
        self.list("[", "]", |parser| {
            let start = parser.position;
            let mut dims = Dims::new();
            if parser.at("[") {
                dims = parser.nested(|parser| parser.rows(element, size, data))?;
            } else {
                data.extend(&parser.element_bits(element)?.to_le_bytes()[..size]);
            }
            count += 1;
            if *row_dims.get_or_insert_with(|| dims.clone()) != dims {
                return Err(invalid(
                    parser.span_from(start),
                    "tensor literal is invalid; ranks are not consistent between elements",
                ));
            }
            Ok(())
        })?;
        Ok([count].into_iter().chain(row_dims.unwrap_or_default()).collect())
    }

    fn element_bits(&mut self, element: &Type) -> Parse<u64> {
        let word = self.peek_word();
        if matches!(word, "true" | "false") {
            if !matches!(element, Type::Int(1, _)) {
                return Err(invalid(self.token_span(), "expected i1 type for 'true' or 'false' values"));
            }
            return Ok(u64::from(self.advance(word.len()) == "true"));
        }
        if !self.at_number() {
            return Err(self.expected("element literal of primitive type"));
        }
        Ok(match self.number()?.typed(element, true)? {
            Attr::Float(float) => float.bits,
            integer => integer.as_int().unwrap_or_default() as u64,
        })
    }

    /// What follows `array`, which began at `start`.
    pub(super) fn number_array(&mut self, start: usize) -> Parse<Attr> {
        self.expect("<")?;
        let element = self.ty()?;
        let mut values = vec![];
        if self.eat(":") {
            self.separated(|parser| parser.element_bits(&element).map(|bits| values.push(bits as i64)))?;
        }
        self.expect(">")?;
        Ok(match element {
            Type::Int(width @ ..=64, _) if element.is_signless() => Attr::Ints(width as u8, values.into()),
            _ => Attr::Opaque(self.text_from(start).into()),
        })
    }
}

/// Hex data holds every element or one for all. Booleans are packed eight to a byte.
fn fit_to_shape(bytes: Vec<u8>, shaped: &Shaped, size: usize) -> Option<Vec<u8>> {
    let count = shaped.count().map(|count| count as usize);
    if shaped.element.width() != Some(1) {
        return (bytes.len() == size || count?.checked_mul(size) == Some(bytes.len())).then_some(bytes);
    }
    if let [splat @ (0 | 0xFF)] = bytes[..] {
        return Some(vec![splat & 1]);
    }
    let count = count.filter(|count| count.div_ceil(8) == bytes.len())?;
    Some((0..count).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect())
}
