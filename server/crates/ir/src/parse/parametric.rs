//! Dialect types and attributes that have a definition.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::Mark;
use super::{Parse, Parser};
use crate::parametric::{ParameterError, ParameterParser, ParametricDefinition, ParametricValue};
use crate::{Attr, Code, Diagnostic, Error, MAX_NESTING, Name, Span, Type};

/// Each level of parameters counts as this many levels of [`MAX_NESTING`], since it rescans the levels inside it.
const NESTING_COST: u32 = 8;

pub(super) enum DialectItem {
    Defined(Arc<ParametricValue>),
    /// It has no definition, or does not match a lenient one.
    Opaque,
    /// It does not match its definition, and that is reported.
    Invalid,
}

impl<'a> Parser<'a> {
    /// Parses `!dialect.mnemonic<…>` or `!dialect<mnemonic …>`, or the same with `#`. `name` is the first token.
    pub(super) fn parse_dialect_item(&mut self, name: Span) -> Parse<DialectItem> {
        let (start, start_mark) = (self.position, self.mark());
        self.advance(name.len());
        if self.byte_at(name.end as usize) == b'<' {
            self.skip_dialect_body()?;
        }
        let text = self.text_from(start);
        if let Some(value) = self.parametric_cache.get(text) {
            return Ok(DialectItem::Defined(value.clone()));
        }
        let end_mark = self.mark();
        // The format must not consume tokens after the closing bracket.
        let full_text = self.text;
        self.text = &full_text[..self.previous_end];
        let type_mentions = self.type_mentions.take();
        let item = self.parse_by_definition(start_mark, name);
        (self.text, self.type_mentions) = (full_text, type_mentions);
        self.rewind(end_mark);
        Ok(item.unwrap_or(DialectItem::Opaque))
    }

    /// `self.text` ends where the item does. Returns `None` if the item is opaque.
    fn parse_by_definition(&mut self, start_mark: Mark, name: Span) -> Option<DialectItem> {
        self.rewind(start_mark);
        let (start, name) = (self.position, self.advance(name.len()));
        let (dialect, mnemonic, is_bracketed) = match name[1..].split_once('.') {
            Some((dialect, mnemonic)) => (dialect, mnemonic, false),
            None => (&name[1..], self.expect("<").and_then(|()| self.word()).ok()?, true),
        };
        let definition = self.registry.find_parametric(name.starts_with('!'), dialect, mnemonic)?;
        let (diagnostic_count, alias_expansion) = (self.diagnostics.len(), self.alias_expansion);
        let is_outermost = !std::mem::replace(&mut self.is_in_parameters, true);
        let result = self.parse_parameters(definition, is_bracketed);
        self.is_in_parameters = !is_outermost;
        let has_diagnostics = self.diagnostics.len() > diagnostic_count;
        if definition.is_lenient && (has_diagnostics || result.is_err()) {
            self.diagnostics.truncate(diagnostic_count);
            self.alias_expansion = alias_expansion;
            return None;
        }
        Some(match result {
            // The text of a value that uses an alias is meaningless where the alias is not defined.
            Ok(value) if is_outermost && !has_diagnostics && self.alias_expansion == alias_expansion => {
                let value = Arc::new(value.with_source_text(&self.dialect_text(start)));
                self.parametric_cache.insert(self.text_from(start), value.clone());
                DialectItem::Defined(value)
            }
            Ok(value) => DialectItem::Defined(Arc::new(value)),
            Err(ParameterError { range, message }) => {
                let code = if definition.is_type() { Code::InvalidType } else { Code::InvalidAttribute };
                self.report(Diagnostic::error(code, Span::new(range.start, range.end), message));
                DialectItem::Invalid
            }
        })
    }

    fn parse_parameters(
        &mut self,
        definition: &Arc<ParametricDefinition>,
        is_bracketed: bool,
    ) -> Result<ParametricValue, ParameterError> {
        let value = self.parse_nested(definition)?;
        if (!is_bracketed || self.eat(">")) && self.at_end() {
            return Ok(value);
        }
        let message = format!("unexpected text after the parameters of '{}'", definition.name);
        Err(ParameterError { range: self.get_range_from(self.position), message })
    }
}

fn convert_error(error: Error) -> ParameterError {
    ParameterError { range: error.span.range(), message: error.message }
}

impl ParameterParser for Parser<'_> {
    fn get_position(&self) -> usize {
        self.position
    }

    fn get_range_from(&self, start: usize) -> Range<usize> {
        match self.previous_end {
            end if end > start => start..end,
            end if self.at_end() => self.text.floor_char_boundary(end - 1)..end,
            _ => self.token_span().range(),
        }
    }

    fn is_at(&self, prefix: &str) -> bool {
        self.at(prefix)
    }

    fn peek_keyword(&self) -> &str {
        self.peek_word()
    }

    fn consume(&mut self, length: usize) {
        self.advance(length);
    }

    fn parse_integer(&mut self) -> Result<i64, ParameterError> {
        if self.at_number() { self.integer() } else { Err(self.expected("integer value")) }.map_err(convert_error)
    }

    fn parse_string(&mut self) -> Result<Name, ParameterError> {
        self.string().map(Name::from).map_err(convert_error)
    }

    fn parse_type(&mut self) -> Result<Type, ParameterError> {
        self.ty().map_err(convert_error)
    }

    fn parse_attribute(&mut self) -> Result<Attr, ParameterError> {
        self.attr().map_err(convert_error)
    }

    fn parse_nested(&mut self, definition: &Arc<ParametricDefinition>) -> Result<ParametricValue, ParameterError> {
        if self.nesting + NESTING_COST > MAX_NESTING {
            let message = format!("parameters are nested more than {} levels deep", MAX_NESTING / NESTING_COST);
            return Err(ParameterError { range: self.get_range_from(self.position), message });
        }
        self.nesting += NESTING_COST;
        let result = ParametricValue::parse(definition, self);
        self.nesting -= NESTING_COST;
        result
    }
}
