//! What a symbol refers to, and what C calls it.

use std::borrow::Cow;

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Lookup, Op, OpId, Symbol, Symbols, Trait};
use rustc_hash::FxHashMap;

use super::Style;
use crate::identifiers::{is_identifier, is_keyword, objection, sanitize};
use crate::is_external;

pub struct Scopes<'a> {
    root: Op<'a>,
    style: Style,
    outside: &'a dyn Symbols,
    /// The symbols that are defined inside the root, by the op whose table they are in.
    inside: FxHashMap<(OpId, &'a str), Op<'a>>,
}

impl<'a> Scopes<'a> {
    pub fn new(root: Op<'a>, style: Style, outside: &'a dyn Symbols) -> Scopes<'a> {
        let mut inside = FxHashMap::default();
        if root.has_trait(Trait::SymbolTable) {
            root.walk(&mut |op| inside.extend(op.parent().map(|table| table.id).zip(op.symbol_name()).zip(Some(op))));
        }
        Scopes { root, style, outside, inside }
    }

    /// The symbol that `user` means by `name`.
    pub fn find(&self, user: Op<'a>, name: &str) -> Option<Symbol> {
        let is_inner_table = |op: &Op<'_>| op.has_trait(Trait::SymbolTable) && self.root.has_trait(Trait::SymbolTable);
        let lookup = match user.ancestors().find(is_inner_table).filter(|_| user != self.root) {
            Some(table) => self.inside.get(&(table.id, name))?.as_symbol(),
            None => self.root.resolve(name, self.outside),
        };
        if let Lookup::Found(symbol) = lookup { Some(symbol) } else { None }
    }

    /// The name in C of the symbol that `attribute` of `user` names. Other code links to it, so it changes only if it
    /// must.
    pub fn c_name(&self, user: Op<'a>, attribute: &str) -> Cow<'a, str> {
        let name = user.attrs().text(attribute);
        let is_operator = || {
            let is_punctuation = |sign: &str| !sign.is_empty() && sign.chars().all(|c| "()[]+-*<>=!&|^~%".contains(c));
            name.strip_prefix("operator").is_some_and(is_punctuation) && user.ancestors().any(|op| op.is(EmitC::Class))
        };
        let is_plain = name.split("::").all(is_identifier) && !is_keyword(name);
        let links = || objection(name).is_none() && self.find(user, name).is_some_and(|symbol| is_external(&symbol));
        if self.style == Style::Upstream || is_plain || is_operator() || links() {
            return name.into();
        }
        let mut identifier = sanitize(name);
        while self.find(user, &identifier).is_some() {
            identifier.push('_');
        }
        identifier.into()
    }
}
