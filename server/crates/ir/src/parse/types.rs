//! Built-in types, and the way to those of dialects.

use std::borrow::Cow;
use std::sync::Arc;

use mlir_lens_syntax::lexer::{is_name_byte, is_word_start};

use super::parametric::DialectItem;
use super::{AliasValue, Parse, Parser, without_comments};
use crate::{Attr, Code, DYNAMIC, Diagnostic, FloatKind, FunctionType, Shaped, Signedness, Span, Type};

const UNDERSTOOD_DIALECTS: [&str; 6] = ["arith", "dlti", "gpu", "llvm", "spirv", "vector"];
const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;

/// Dialects whose attributes, as the only one in a memref type, are memory spaces and not layouts.
const MEMORY_SPACE_PREFIXES: [&str; 4] = ["#gpu", "#spirv", "#amdgpu", "#ptr"];

fn integer_word(word: &str) -> Option<(&str, Signedness)> {
    let (digits, signedness) = match word.as_bytes() {
        [b'i', ..] => (&word[1..], Signedness::Signless),
        [b's', b'i', ..] => (&word[2..], Signedness::Signed),
        [b'u', b'i', ..] => (&word[2..], Signedness::Unsigned),
        _ => return None,
    };
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some((digits, signedness))
}

/// Whether a built-in type is, or begins with, `word`.
pub fn is_builtin_type(word: &str) -> bool {
    matches!(word, "index" | "none" | "memref" | "tensor" | "vector" | "complex" | "tuple")
        || integer_word(word).is_some()
        || FloatKind::named(word).is_some()
}

impl Parser<'_> {
    pub fn at_type(&self) -> bool {
        let word = self.peek_word();
        matches!(self.peek(), b'!' | b'(') || is_builtin_type(word) || word == "token"
    }

    pub fn ty(&mut self) -> Parse<Type> {
        let start = self.position;
        let ty = match self.peek() {
            b'(' => Type::Function(Arc::new(self.nested(Self::function_type)?)),
            b'!' => self.dialect_type()?,
            _ => self.builtin_type()?,
        };
        self.mention(start, &ty);
        Ok(ty)
    }

    fn mention(&mut self, start: usize, ty: &Type) {
        if let Some(mentions) = &mut self.type_mentions {
            mentions.push((Span::new(start, self.previous_end), ty.clone()));
        }
    }

    /// One or more types with commas between them.
    pub fn types(&mut self) -> Parse<Vec<Type>> {
        let mut types = vec![];
        self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// `(inputs) -> results`, or an alias of that.
    pub fn function_type(&mut self) -> Parse<FunctionType> {
        if self.at("!") {
            let (start, ty) = (self.position, self.ty()?);
            return ty.as_function().cloned().ok_or_else(|| self.error_from(start, "expected function type"));
        }
        let inputs = self.list("(", ")", Self::ty)?;
        if !self.eat("->") {
            return Err(self.expected("'->' in function type"));
        }
        Ok(FunctionType { inputs, results: self.result_types()? })
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Parse<Vec<Type>> {
        if self.at("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `-> results`, or nothing.
    pub fn optional_arrow_types(&mut self) -> Parse<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(vec![]) }
    }

    fn builtin_type(&mut self) -> Parse<Type> {
        let (start, word) = (self.position, self.peek_word());
        let contents: fn(&mut Self, usize) -> Parse<Type> = match word {
            "memref" => Self::memref,
            "tensor" => Self::tensor,
            "vector" => Self::vector,
            "complex" => Self::complex,
            "tuple" => Self::tuple,
            _ => return self.scalar_type(word),
        };
        self.advance(word.len());
        self.bracketed_type(word, start, contents)
    }

    pub(super) fn bracketed_type(
        &mut self,
        kind: &str,
        start: usize,
        contents: fn(&mut Self, usize) -> Parse<Type>,
    ) -> Parse<Type> {
        if !self.eat("<") {
            return Err(self.expected(&format!("'<' in {kind} type")));
        }
        let ty = self.nested(|parser| contents(parser, start))?;
        if self.eat(">") { Ok(ty) } else { Err(self.expected(&format!("'>' in {kind} type"))) }
    }

    fn scalar_type(&mut self, word: &str) -> Parse<Type> {
        let ty = match (integer_word(word), word) {
            (Some((digits, signedness)), _) => match digits.parse() {
                Ok(width @ ..=MAX_INTEGER_WIDTH) => Type::Int(width, signedness),
                _ => {
                    self.invalid(self.token_span(), format!("integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits"))
                }
            },
            (_, "index") => Type::Index,
            // Built in since MLIR 23.
            (_, "token") => Type::Opaque(Arc::new(word.into())),
            (_, "none") => Type::None,
            _ => Type::Float(FloatKind::named(word).ok_or_else(|| self.expected("non-function type"))?),
        };
        self.advance(word.len());
        Ok(ty)
    }

    /// Reports a type that is well written but breaks a rule. It counts as unknown from here on.
    fn invalid(&mut self, span: Span, message: impl Into<String>) -> Type {
        self.report(Diagnostic::error(Code::InvalidType, span, message));
        Type::Unknown
    }

    fn expect_x(&mut self) -> Parse<()> {
        if self.eat("x") { Ok(()) } else { Err(self.expected("'x' in dimension list")) }
    }

    fn extent(&mut self) -> Parse<i64> {
        let start = self.position;
        let digits = self.advance(self.digits_end(start) - start);
        digits.parse().map_err(|_| self.error_from(start, "invalid dimension"))
    }

    /// `4x?x`, or `*x` where `may_be_unranked`.
    pub(super) fn dimensions(&mut self, may_be_unranked: bool) -> Parse<Shaped> {
        let mut shaped = Shaped::new(&[], Type::Unknown);
        if may_be_unranked && self.eat("*") {
            self.expect_x()?;
            return Ok(Shaped { ranked: false, ..shaped });
        }
        while matches!(self.peek(), b'?' | b'0'..=b'9') {
            shaped.dims.push(if self.eat("?") { DYNAMIC } else { self.extent()? });
            self.expect_x()?;
        }
        Ok(shaped)
    }

    /// A type that must pass `fits` unless it is a dialect's, which may implement the element type interface.
    fn element(&mut self, fits: fn(&Type) -> bool, message: &str) -> Parse<Type> {
        let start = self.position;
        let element = self.ty()?;
        let may_fit = element == Type::Unknown || element.is_dialect_type() || fits(&element);
        Ok(if may_fit { element } else { self.invalid(self.span_from(start), message) })
    }

    fn complex(&mut self, _: usize) -> Parse<Type> {
        Ok(Type::Complex(Arc::new(self.element(|ty| ty.width().is_some(), "invalid element type for complex")?)))
    }

    fn tuple(&mut self, _: usize) -> Parse<Type> {
        Ok(Type::Tuple(Arc::new(if self.at(">") { vec![] } else { self.types()? })))
    }

    fn vector(&mut self, start: usize) -> Parse<Type> {
        let mut shaped = Shaped::new(&[], Type::Unknown);
        while matches!(self.peek(), b'[' | b'0'..=b'9') {
            let scalable = self.eat("[");
            shaped.scalable |= u64::from(scalable) << shaped.rank().min(63);
            shaped.dims.push(self.extent()?);
            if scalable && !self.eat("]") {
                return Err(self.expected("']' to close the scalable dimension"));
            }
            self.expect_x()?;
        }
        let message = "failed to verify 'elementType': VectorElementTypeInterface instance";
        shaped.element = self.element(|ty| ty.width().is_some() || *ty == Type::Index, message)?;
        if shaped.dims.contains(&0) {
            let message = format!(
                "vector types must have positive constant sizes but got {}",
                crate::comma_separated(&shaped.dims)
            );
            return Ok(self.invalid(self.span_from(start), message));
        }
        Ok(Type::Vector(Arc::new(shaped)))
    }

    fn tensor(&mut self, start: usize) -> Parse<Type> {
        let mut shaped = self.dimensions(true)?;
        let fits = |ty: &Type| {
            !matches!(ty, Type::None | Type::Tuple(_) | Type::Function(_) | Type::Tensor(_) | Type::MemRef(_))
        };
        shaped.element = self.element(fits, "invalid tensor element type")?;
        if self.eat(",") && !self.at(">") {
            shaped.layout = Some(self.attr()?);
            if !shaped.ranked {
                return Ok(self.invalid(self.span_from(start), "cannot apply encoding to unranked tensor"));
            }
        }
        Ok(Type::Tensor(Arc::new(shaped)))
    }

    fn memref(&mut self, start: usize) -> Parse<Type> {
        let mut shaped = self.dimensions(true)?;
        let fits = |ty: &Type| {
            matches!(
                ty,
                Type::Int(..) | Type::Index | Type::Float(_) | Type::Complex(_) | Type::Vector(_) | Type::MemRef(_)
            )
        };
        shaped.element = self.element(fits, "invalid memref element type")?;
        let mut message = None;
        while self.eat(",") {
            let attr = self.attr()?;
            let is_first = shaped.ranked && shaped.layout.is_none() && shaped.space.is_none();
            let may_be_layout = |name: &str| !MEMORY_SPACE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let is_layout = match &attr {
                Attr::Map(_) | Attr::Strided(_) => true,
                Attr::Dialect(value) => is_first && may_be_layout(&value.get_definition().name),
                Attr::Opaque(text) => is_first && may_be_layout(text),
                _ => false,
            };
            if shaped.space.is_some() {
                let rule =
                    if is_layout { "expected memory space to be last" } else { "multiple memory spaces specified" };
                message = Some(format!("{rule} in memref type"));
            }
            *(if is_layout { &mut shaped.layout } else { &mut shaped.space }) = Some(attr);
        }
        if let Some(message) = message.or_else(|| find_memref_error(&shaped)) {
            return Ok(self.invalid(self.span_from(start), message));
        }
        shaped.layout.take_if(|layout| matches!(layout, Attr::Map(map) if map.is_identity() && map.symbols == 0));
        shaped.space.take_if(|space| space.as_int() == Some(0));
        Ok(Type::MemRef(Arc::new(shaped)))
    }

    /// The `!name` or `#name` that is next, and whether it is an alias and not a dialect's name.
    pub(super) fn sigil_name(&self) -> Parse<(Span, bool)> {
        let span = Span::new(self.position, self.name_end(self.position));
        if span.len() == 1 {
            return Err(Diagnostic::error(
                Code::Syntax,
                span,
                format!("expected a name after '{}'", self.peek() as char),
            ));
        }
        Ok((span, !self.text[span.range()].contains('.') && self.byte_at(span.end as usize) != b'<'))
    }

    fn dialect_type(&mut self) -> Parse<Type> {
        let (start, mark) = (self.position, self.mark());
        let (span, is_alias) = self.sigil_name()?;
        let name = &self.text[span.range()];
        if is_alias {
            return Ok(if let Some(AliasValue::Type(ty)) = self.alias(span) { ty } else { Type::Unknown });
        }
        if let Some(kind) = name.strip_prefix("!emitc.") {
            self.advance(name.len());
            if let Some(ty) = self.emitc_type(kind, start)? {
                return Ok(ty);
            }
        } else if name == "!emitc" {
            self.advance(name.len() + 1);
            let kind = self.word()?;
            if let Some(ty) = self.emitc_type(kind, start)? {
                return self.expect(">").map(|()| ty);
            }
        }
        self.rewind(mark);
        Ok(match self.parse_dialect_item(span)? {
            DialectItem::Defined(value) => Type::Dialect(value),
            DialectItem::Opaque => Type::Opaque(Arc::new(self.dialect_text(start).as_ref().into())),
            DialectItem::Invalid => Type::Unknown,
        })
    }

    /// A dialect's type or attribute from `start` on, without comments if we look inside it. To another dialect, or
    /// within one line, `//` may be anything.
    pub(super) fn dialect_text(&self, start: usize) -> Cow<'_, str> {
        let text = self.text_from(start);
        let is_understood = || UNDERSTOOD_DIALECTS.iter().any(|&name| text[1..].split(['.', '<']).next() == Some(name));
        let has_comment = text.contains("//") && text.contains(['\n', '\r']) && is_understood();
        if has_comment { without_comments(text).into() } else { text.into() }
    }

    /// Every type written within `span`, inner ones before the one around them. Reports nothing and stays put.
    pub(crate) fn types_within(&mut self, span: Span) -> Vec<(Span, Type)> {
        let (mark, reported) = (self.mark(), self.diagnostics.len());
        self.type_mentions = Some(vec![]);
        self.position = self.skip_trivia(span.start as usize);
        while self.position < span.end as usize {
            let start = self.position;
            if self.peek() != b'(' && self.at_type() {
                drop(self.ty());
            }
            if self.position == start {
                let is_word = is_word_start(self.peek()) || !is_name_byte(self.peek());
                self.advance(if is_word { self.token_span().len() } else { 1 });
            }
        }
        self.rewind(mark);
        self.diagnostics.truncate(reported);
        self.type_mentions.take().unwrap_or_default()
    }
}

fn find_memref_error(memref: &Shaped) -> Option<String> {
    let rank = memref.rank();
    match (&memref.layout, &memref.space) {
        (Some(_), _) if !memref.ranked => Some("cannot have affine map for unranked memref type".into()),
        (Some(Attr::Map(map)), _) if map.dims as usize != rank => {
            Some(format!("memref layout mismatch between rank and affine map: {rank} != {}", map.dims))
        }
        (Some(Attr::Strided(layout)), _) if layout.strides.len() != rank => {
            Some("expected the number of strides to match the rank".into())
        }
        (_, None) => None,
        (_, Some(Attr::Int(..) | Attr::Bool(_) | Attr::String(_) | Attr::Dict(_))) => None,
        (_, Some(Attr::Dialect(_) | Attr::Opaque(_) | Attr::COpaque(_) | Attr::Literal(_))) => None,
        _ => Some("unsupported memory space Attribute".into()),
    }
}
