//! `#name = attribute` and `!name = type`.

use std::sync::Arc;

use super::{Parse, Parser};
use crate::{Attr, Code, Diagnostic, Name, Span, Type, TypeError};

/// Past this much text taken from other aliases, an alias is opaque. Each can double the last, and none may cost
/// much more than its own text.
const MAX_ALIAS_EXPANSION: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum AliasValue {
    Type(Type),
    Attr(Attr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub value: AliasValue,
    /// The length of its text with the aliases in it written out.
    expanded_length: usize,
}

/// The aliases defined before the text being read. Names have their sigil.
pub trait Aliases {
    fn get(&self, name: &str) -> Option<Alias>;
}

/// For text that has nothing before it.
impl Aliases for () {
    fn get(&self, _: &str) -> Option<Alias> {
        None
    }
}

impl Aliases for crate::Body {
    fn get(&self, name: &str) -> Option<Alias> {
        self.aliases.get(name)?.clone()
    }
}

/// Why `ty` is opaque, if it stands for an alias that exceeds [`MAX_ALIAS_EXPANSION`].
pub fn explain_oversized_alias(ty: &Type) -> Option<TypeError> {
    // A dialect's type has a dot or a body.
    let Type::Opaque(name) = ty else { return None };
    (name.starts_with('!') && !name.contains(['.', '<'])).then(|| {
        let why =
            format!("the alias {name} exceeds the limit of {} KiB of expanded aliases", MAX_ALIAS_EXPANSION >> 10);
        TypeError::new(ty, why).with_help("use a smaller type")
    })
}

impl<'a> Parser<'a> {
    /// Takes the alias that is next, at `span`, and reports it if it is not defined.
    pub(super) fn alias(&mut self, span: Span) -> Option<AliasValue> {
        let name = self.advance(span.len());
        let Some(alias) = self.find_alias(name) else {
            let error = Diagnostic::error(Code::Undefined, span, format!("undefined symbol alias id '{}'", &name[1..]));
            self.report(error.with_help("define it above, outside any op"));
            return None;
        };
        self.alias_expansion += alias.expanded_length;
        Some(alias.value)
    }

    fn find_alias(&mut self, name: &str) -> Option<Alias> {
        let Some(&own) = self.own_aliases.get(name) else { return self.outer_alias(name.into()).clone() };
        self.doubt();
        Some(self.defined_aliases[own].2.clone())
    }

    /// Looks up an alias from before the text, and notes that the reading depends on it.
    pub(super) fn outer_alias(&mut self, name: Name) -> &Option<Alias> {
        self.reusable.alias_uses.push(name.clone());
        self.body.aliases.entry(name).or_insert_with_key(|name| self.outer_aliases.get(name))
    }

    pub(super) fn alias_definition(&mut self) {
        let (start, span) = (self.position, self.token_span());
        let name = self.advance(span.len());
        self.alias_expansion = 0;
        let value = self.alias_value(name, span).unwrap_or_else(|error| {
            self.report(error);
            self.skip_broken_text();
            None
        });
        let is_broken = value.is_none();
        let value = value.filter(|_| self.alias_expansion <= MAX_ALIAS_EXPANSION);
        let expanded_length =
            if value.is_some() { self.previous_end - start + self.alias_expansion } else { name.len() };
        let value = value.unwrap_or_else(|| match name.starts_with('!') {
            true if is_broken => AliasValue::Type(Type::Unknown),
            true => AliasValue::Type(Type::Opaque(Arc::new(name.into()))),
            false => AliasValue::Attr(Attr::Opaque(name.into())),
        });
        self.own_aliases.insert(name, self.defined_aliases.len());
        self.defined_aliases.push((name.into(), span, Alias { value, expanded_length }));
    }

    fn alias_value(&mut self, name: &str, span: Span) -> Parse<Option<AliasValue>> {
        let kind = if name.starts_with('!') { "type" } else { "attribute" };
        if name.contains('.') {
            let message = format!("{kind} names with a '.' are reserved for dialect-defined names");
            return Err(Diagnostic::error(Code::Syntax, span, message));
        }
        if !self.eat("=") {
            return Err(self.expected(&format!("'=' in {kind} alias definition")));
        }
        Ok(Some(if name.starts_with('!') { AliasValue::Type(self.ty()?) } else { AliasValue::Attr(self.attr()?) }))
    }
}
