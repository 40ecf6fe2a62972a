//! Number literals, which mean something only once their type is known.

use std::sync::Arc;

use mlir_lens_syntax::lexer::skip_while;

use super::{Parse, Parser};
use crate::attr::{Float, TypedText};
use crate::{Attr, Code, Diagnostic, Signedness, Span, Type};

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Decimal,
    Hex,
    Fraction,
}

pub(super) struct Number<'a> {
    negative: bool,
    notation: Notation,
    digits: &'a str,
    span: Span,
}

impl<'a> Parser<'a> {
    pub fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || (self.peek() == b'-' && !self.at("->"))
    }

    pub(super) fn number(&mut self) -> Parse<Number<'a>> {
        let start = self.position;
        let negative = self.eat("-");
        let mut end = self.digits_end(self.position);
        let mut notation = Notation::Decimal;
        if end == self.position {
            return Err(self.expected("constant integer or floating point value"));
        } else if self.at("0x") && self.byte_at(end + 1).is_ascii_hexdigit() {
            (notation, end) =
                (Notation::Hex, skip_while(self.text.as_bytes(), end + 1, |byte| byte.is_ascii_hexdigit()));
        } else if self.byte_at(end) == b'.' {
            (notation, end) = (Notation::Fraction, self.digits_end(end + 1));
            let exponent = end + 1 + usize::from(matches!(self.byte_at(end + 1), b'+' | b'-'));
            if matches!(self.byte_at(end), b'e' | b'E') && self.byte_at(exponent).is_ascii_digit() {
                end = self.digits_end(exponent);
            }
        }
        let digits = self.advance(end - self.position);
        Ok(Number { negative, notation, digits, span: self.span_from(start) })
    }

    /// A whole number that fits 64 bits, signed or not.
    pub fn integer(&mut self) -> Parse<i64> {
        if !self.at_number() {
            let truth = ["false", "true"].into_iter().position(|word| self.eat_keyword(word));
            return truth.map(|bit| bit as i64).ok_or_else(|| self.expected("integer value"));
        }
        let number = self.number()?;
        match number.magnitude().and_then(|magnitude| u64::try_from(magnitude).ok()) {
            _ if number.notation == Notation::Fraction => {
                Err(Diagnostic::error(Code::Syntax, number.span, "expected integer value"))
            }
            Some(magnitude) if !number.negative => Ok(magnitude as i64),
            Some(magnitude) if magnitude <= 1 << 63 => Ok((magnitude as i64).wrapping_neg()),
            _ => Err(Diagnostic::error(Code::Syntax, number.span, "integer value too large")),
        }
    }
}

impl Number<'_> {
    pub fn default_type(&self) -> Type {
        if self.notation == Notation::Fraction { Type::F64 } else { Type::I64 }
    }

    fn magnitude(&self) -> Option<u128> {
        match self.notation {
            Notation::Hex => u128::from_str_radix(&self.digits[2..], 16).ok(),
            _ => self.digits.parse::<u64>().map(u128::from).or_else(|_| self.digits.parse()).ok(),
        }
    }

    fn fail<T>(&self, message: &str) -> Parse<T> {
        Err(Diagnostic::error(Code::InvalidAttribute, self.span, message))
    }

    fn as_written(&self, ty: &Type) -> Attr {
        let text = format!("{}{}", if self.negative { "-" } else { "" }, self.digits).into();
        Attr::Literal(Arc::new(TypedText { text, ty: ty.clone() }))
    }

    /// The number as a constant of type `ty`. MLIR words some errors differently for an element of a `dense` list.
    pub fn typed(&self, ty: &Type, is_element: bool) -> Parse<Attr> {
        let (width, signedness) = match (ty, self.notation) {
            _ if ty.is_opaque() => return Ok(self.as_written(ty)),
            (Type::Float(_), _) => return self.float(ty),
            (_, Notation::Fraction) if is_element => {
                return self.fail("expected integer elements, but parsed floating-point");
            }
            (_, Notation::Fraction) => return self.fail("floating point value not valid for specified type"),
            (Type::Int(width, signedness), _) => (*width, *signedness),
            (Type::Index, _) => (64, Signedness::Signed),
            _ => return self.fail("integer literal not valid for specified type"),
        };
        if self.negative && signedness == Signedness::Unsigned {
            return self.fail("negative integer literal not valid for unsigned integer type");
        }
        let bits = |magnitude: u128| 128 - magnitude.leading_zeros();
        let fits = match self.magnitude() {
            None => width > 128,
            Some(magnitude) if self.negative => magnitude > 0 && bits(magnitude - 1) < width,
            Some(0) => true,
            Some(magnitude) => bits(magnitude) + u32::from(signedness == Signedness::Signed) <= width,
        };
        if !fits {
            return self
                .fail(&format!("integer constant out of range for {}", if is_element { "type" } else { "attribute" }));
        }
        Ok(match self.magnitude().filter(|&magnitude| width <= 64 || bits(magnitude) < 64) {
            Some(magnitude) if self.negative => Attr::int((magnitude as i64).wrapping_neg(), ty.clone()),
            Some(magnitude) => Attr::int(magnitude as i64, ty.clone()),
            None => self.as_written(ty),
        })
    }

    fn float(&self, ty: &Type) -> Parse<Attr> {
        let &Type::Float(kind) = ty else { return Ok(self.as_written(ty)) };
        let float = match self.notation {
            Notation::Decimal => {
                let error = self.fail("unexpected decimal integer literal for a floating point value");
                let sign = if self.negative { "-" } else { "" };
                return error.map_err(|error| error.with_help(format!("write {sign}{}.0", self.digits)));
            }
            Notation::Hex if self.negative => {
                return self.fail("hexadecimal float literal should not have a leading minus");
            }
            Notation::Hex => match self.magnitude().filter(|bits| 128 - bits.leading_zeros() <= kind.width()) {
                Some(bits) => Float { kind, bits: bits as u64 },
                None => return self.fail("hexadecimal float constant out of range for type"),
            },
            Notation::Fraction => {
                let magnitude: f64 = self.digits.parse().unwrap_or_default();
                Float::new(kind, if self.negative { -magnitude } else { magnitude })
            }
        };
        Ok(if kind.is_common() { Attr::Float(float) } else { self.as_written(ty) })
    }
}
