//! Attributes and dictionaries.

use std::sync::Arc;

use mlir_lens_syntax::symbol_name;
use rustc_hash::FxHashSet;

use super::parametric::DialectItem;
use super::{AliasValue, Parse, Parser};
use crate::attr::{SMALL_DICTIONARY, TypedText};
use crate::types::Strided;
use crate::{Attr, Attrs, Code, DYNAMIC, Diagnostic, Name, Type, VerifyResult};

impl Parser<'_> {
    pub fn attr(&mut self) -> Parse<Attr> {
        self.attr_typed(None)
    }

    /// An attribute. Where `known` gives its type, the text does not.
    pub fn attr_typed(&mut self, known: Option<&Type>) -> Parse<Attr> {
        match self.peek() {
            b'"' => self.string_attr(known),
            b'[' => self.nested(|parser| Ok(Attr::Array(parser.list("[", "]", Self::attr)?.into()))),
            b'{' => {
                let mut entries = Attrs::default();
                self.nested(|parser| parser.dictionary(&mut entries))?;
                Ok(Attr::Dict(Arc::new(entries)))
            }
            b'@' => self.symbol_reference(),
            b'#' => self.dialect_attr(known),
            _ if self.at_number() => {
                let number = self.number()?;
                let ty = self.attr_type(known)?.unwrap_or_else(|| number.default_type());
                Ok(number.typed(&ty, false).unwrap_or_else(|error| self.invalid_attr(error)))
            }
            _ if self.at_type() => self.ty().map(Attr::Type),
            _ => self.keyword_attr(known),
        }
    }

    /// Reports an attribute that is well written but breaks a rule. It counts as unknown from here on.
    pub(super) fn invalid_attr(&mut self, error: crate::Error) -> Attr {
        let text = &self.text[error.span.range()];
        self.report(error);
        Attr::Opaque(text.into())
    }

    pub(super) fn attr_type(&mut self, known: Option<&Type>) -> Parse<Option<Type>> {
        if known.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(known.cloned()) }
    }

    fn string_attr(&mut self, known: Option<&Type>) -> Parse<Attr> {
        let start = self.position;
        let content = self.string_if_text()?;
        let written = self.text_from(start);
        Ok(match (content, self.attr_type(known)?) {
            (None, _) => Attr::Opaque(self.text_from(start).into()),
            (Some(content), None | Some(Type::None)) => Attr::String(content.into()),
            (_, Some(ty)) => Attr::Literal(Arc::new(TypedText { text: written.into(), ty })),
        })
    }

    fn symbol_reference(&mut self) -> Parse<Attr> {
        let outermost: Name = self.symbol_name()?.into();
        if !self.eat_two_colons() {
            return Ok(Attr::Symbol(outermost));
        }
        let mut path = vec![outermost, self.symbol_name()?.into()];
        while self.eat_two_colons() {
            path.push(self.symbol_name()?.into());
        }
        Ok(Attr::NestedSymbol(path.into()))
    }

    fn dialect_attr(&mut self, known: Option<&Type>) -> Parse<Attr> {
        let start = self.position;
        let (span, is_alias) = self.sigil_name()?;
        let name = &self.text[span.range()];
        if is_alias {
            return Ok(if let Some(AliasValue::Attr(attr)) = self.alias(span) {
                attr
            } else {
                Attr::Opaque(name.into())
            });
        }
        let attr = if name == "#emitc.opaque" {
            self.advance(name.len());
            self.expect("<")?;
            let c_text = self.string_if_text()?;
            self.expect(">")?;
            c_text.map_or_else(|| Attr::Opaque(self.text_from(start).into()), |text| Attr::COpaque(text.into()))
        } else {
            match self.parse_dialect_item(span)? {
                DialectItem::Defined(value) => Attr::Dialect(value),
                DialectItem::Opaque | DialectItem::Invalid => Attr::Opaque(self.dialect_text(start).into()),
            }
        };
        Ok(match (self.attr_type(known)?, attr) {
            // Only the text records the type that follows a dialect's attribute.
            (Some(_), attr) if known.is_none() && attr.is_dialect_attr() => {
                Attr::Opaque(self.dialect_text(start).into())
            }
            (_, attr) => attr,
        })
    }

    fn keyword_attr(&mut self, known: Option<&Type>) -> Parse<Attr> {
        let (start, mark, keyword) = (self.position, self.mark(), self.peek_word());
        self.advance(keyword.len());
        match keyword {
            "true" | "false" => Ok(Attr::Bool(keyword == "true")),
            "unit" => Ok(Attr::Unit),
            "dense" | "sparse" | "dense_resource" => self.nested(|parser| parser.elements(keyword, start, known)),
            "array" => self.nested(|parser| parser.number_array(start)),
            "affine_map" | "affine_set" | "strided" => {
                self.expect("<")?;
                let attr = match keyword {
                    "affine_map" => Attr::Map(Arc::new(self.affine_map()?)),
                    "affine_set" => Attr::Set(Arc::new(self.integer_set()?)),
                    _ => Attr::Strided(Arc::new(self.strided_layout()?)),
                };
                self.expect(">").map(|()| attr)
            }
            "loc" | "distinct" => {
                if keyword == "distinct" {
                    self.list("[", "]", Self::integer)?;
                }
                if !self.at(if keyword == "loc" { "(" } else { "<" }) {
                    return Err(self.expected(if keyword == "loc" { "'(' in location" } else { "'<'" }));
                }
                self.skip_bracketed()?;
                Ok(Attr::Opaque(self.text_from(start).into()))
            }
            _ => {
                self.rewind(mark);
                Err(self.expected("attribute value"))
            }
        }
    }

    fn strided_layout(&mut self) -> Parse<Strided> {
        let extent = |parser: &mut Self| match parser.eat("?") {
            true => Ok(DYNAMIC),
            false => parser.integer().map_err(|_| parser.expected("a 64-bit signed integer or '?'")),
        };
        let strides = self.list("[", "]", extent)?.into();
        if !self.eat(",") {
            return Ok(Strided { offset: 0, strides });
        }
        self.expect_keyword("offset")?;
        self.expect(":")?;
        Ok(Strided { offset: extent(self)?, strides })
    }

    /// `{name = value, flag}`, added to `entries`.
    pub fn dictionary(&mut self, entries: &mut Attrs) -> VerifyResult {
        self.expect("{")?;
        if self.eat("}") {
            return Ok(());
        }
        let mut seen = FxHashSet::default();
        self.separated(|parser| {
            let start = parser.position;
            let name: Name = match parser.peek() {
                b'"' => parser.string()?.into(),
                _ => parser.word().map_err(|_| parser.expected("attribute name"))?.into(),
            };
            let span = parser.span_from(start);
            if name.is_empty() {
                return Err(parser.error_from(start, "expected valid attribute name"));
            }
            let value = match if parser.eat("=") { parser.attr()? } else { Attr::Unit } {
                // A string that is not UTF-8 still names a symbol.
                Attr::Opaque(text) if name == "sym_name" && text.starts_with('"') => {
                    Attr::String(symbol_name(&text).into())
                }
                value => value,
            };
            let among_first = entries.iter().take(SMALL_DICTIONARY).any(|(key, _)| key == name);
            if among_first || (entries.iter().nth(SMALL_DICTIONARY - 1).is_some() && !seen.insert(name.clone())) {
                let message = format!("duplicate key '{name}' in dictionary attribute");
                parser.report(Diagnostic::error(Code::Redefined, span, message));
            } else {
                entries.push(name, value);
            }
            Ok(())
        })?;
        if self.eat("}") { Ok(()) } else { Err(self.expected("'}' in attribute dictionary")) }
    }

    /// A dictionary, if one is next.
    pub fn optional_dictionary(&mut self, entries: &mut Attrs) -> VerifyResult {
        if self.at("{") && !self.at("{-#") { self.dictionary(entries) } else { Ok(()) }
    }

    /// Parses `<{…}>` into `entries`, if it is next.
    pub(super) fn parse_optional_properties(&mut self, entries: &mut Attrs) -> VerifyResult {
        if !self.eat("<") {
            return Ok(());
        }
        match self.attr()? {
            Attr::Dict(properties) if entries.is_empty() => *entries = Arc::unwrap_or_clone(properties),
            Attr::Dict(properties) => entries.merge(&properties),
            _ => {}
        }
        self.expect(">")
    }

    /// `attributes {…}`, if that is next.
    pub fn optional_attributes(&mut self, entries: &mut Attrs) -> VerifyResult {
        if self.eat_keyword("attributes") { self.dictionary(entries) } else { Ok(()) }
    }
}
