//! The names of variables and labels.

use std::sync::Arc;

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Attr, Block, Name, Op, Region, Type, Value};
use mlir_lens_lower::Namer;
use rustc_hash::FxHashSet;

use super::Style;
use super::plan::{Placement, Plan};
use super::scopes::Scopes;
use super::table::Table;
use crate::identifiers::{is_identifier, is_identifier_char, is_reserved, sanitize};
use crate::user_text::UserText;

pub struct Names {
    style: Style,
    given: Table<Name>,
    /// How many values the upstream style has numbered, and how many loops it is inside.
    count: u32,
    loops: u32,
    pool: Pool,
}

/// The identifiers of one function in the readable style.
#[derive(Default)]
struct Pool {
    /// Those in scope, and those that the function's own text mentions.
    namer: Namer,
    /// Those in scope, in the order of their declarations.
    in_scope: Vec<Name>,
    /// Those that the source gives to values, which made-up names keep away from.
    claimed: FxHashSet<Name>,
    user_text: Arc<UserText>,
    /// Whether source names get a prefix, so that no macro of a header captures or hides them.
    is_prefixed: bool,
}

impl Names {
    pub fn new(style: Style, plan: &Plan, user_text: Arc<UserText>) -> Names {
        let pool = Pool { user_text, ..Pool::default() };
        Names { style, given: plan.placements.alike(), count: 0, loops: 0, pool }
    }

    pub fn start_function<'a>(&mut self, function: Op<'a>, scopes: &Scopes<'a>, plan: &Plan) {
        self.count = 0;
        if self.style == Style::Upstream {
            return;
        }
        let mut pool = Pool { user_text: self.pool.user_text.clone(), ..Pool::default() };
        function.walk(&mut |op| {
            pool.avoid_mentions(op, scopes);
            pool.is_prefixed |= pool.user_text.may_expand_unseen_macro(op);
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            for value in op.results().chain(arguments) {
                pool.avoid_type(value.ty());
                let is_declared = matches!(plan.placements[value], Placement::Declared | Placement::DeclaredLater);
                if is_declared && !value.span().is_empty() {
                    pool.claimed.insert(get_preferred_name(value));
                }
            }
        });
        self.pool = pool;
    }

    pub fn is_given(&self, value: Value<'_>) -> bool {
        !self.given[value].is_empty()
    }

    /// The name of `value`, which it gets at its first mention.
    pub fn of(&mut self, value: Value<'_>) -> &Name {
        if !self.is_given(value) {
            self.given[value] = match self.style {
                Style::Upstream => self.numbered("v"),
                Style::Readable => self.pool.take(get_preferred_name(value), !value.span().is_empty()),
            };
        }
        &self.given[value]
    }

    fn numbered(&mut self, prefix: &str) -> Name {
        self.count += 1;
        format!("{prefix}{}", self.count).into()
    }

    /// A name for a copy of `value`.
    pub fn temporary(&mut self, value: Value<'_>) -> Name {
        let preferred = sanitize(&format!("next_{}", self.of(value)));
        self.pool.take(preferred.into(), false)
    }

    pub fn enter_loop(&mut self, counter: Value<'_>) {
        if self.style == Style::Upstream {
            // The letters run from `i` to `t`, and then stay at `u`.
            let letter = char::from(b'i' + self.loops.min(12) as u8);
            self.given[counter] = self.numbered(letter.encode_utf8(&mut [0; 4]));
        }
        self.loops += 1;
    }

    pub fn leave_loop(&mut self) {
        self.loops -= 1;
    }

    /// Returns what `leave_scope` needs to free the names that are given from now on.
    pub fn enter_scope(&self) -> usize {
        self.pool.in_scope.len()
    }

    pub fn leave_scope(&mut self, outer: usize) {
        for name in self.pool.in_scope.drain(outer.min(self.pool.in_scope.len())..) {
            self.pool.namer.release(&name);
        }
    }

    /// The label of the function's block number `position`.
    pub fn label(&mut self, block: Block<'_>, position: usize) -> Name {
        match self.style {
            Style::Readable if !block.name().is_empty() => self.pool.take(sanitize(block.name()).into(), true),
            Style::Readable => self.pool.take(format!("bb{position}").into(), true),
            Style::Upstream => format!("label{}", position + 1).into(),
        }
    }
}

/// The name that `value` prefers; empty if it has none.
fn get_preferred_name(value: Value<'_>) -> Name {
    match (value.name(), value.pack_index()) {
        (name, None) if name.is_empty() || (is_identifier(name) && !is_reserved(name)) => name.into(),
        (name, None) => sanitize(name).into(),
        (name, Some(index)) => sanitize(&format!("{name}_{index}")).into(),
    }
}

impl Pool {
    fn take(&mut self, preferred: Name, is_from_source: bool) -> Name {
        let preferred = if self.is_prefixed { format!("v_{preferred}").into() } else { preferred };
        let is_macro = |name: &Name| self.user_text.macro_words.contains(name);
        let is_available = |name: &Name| !is_macro(name) && !self.claimed.contains(name);
        let is_allowed =
            !preferred.is_empty() && if is_from_source { !is_macro(&preferred) } else { is_available(&preferred) };
        let name = if is_allowed && self.namer.reserve(preferred.clone()) {
            preferred
        } else {
            let (prefix, first_number) =
                if preferred.is_empty() { ("t".into(), 1) } else { (format!("{preferred}_"), 2) };
            self.namer.claim_numbered(prefix.into(), first_number, |name| is_available(name) && !is_reserved(name))
        };
        self.in_scope.push(name.clone());
        name
    }

    fn avoid_words(&mut self, text: &str) {
        for word in text.split(|c| !is_identifier_char(c)).filter(|word| is_identifier(word)) {
            self.namer.reserve(word.into());
        }
    }

    fn avoid_type(&mut self, ty: &Type) {
        match ty {
            Type::COpaque(spelling) => self.avoid_words(spelling),
            Type::Tensor(_) => self.avoid_words("Tensor"),
            _ => {}
        }
        ty.parts().for_each(|part| self.avoid_type(part));
    }

    fn avoid_attribute(&mut self, attr: &Attr) {
        match attr {
            Attr::COpaque(text) | Attr::Symbol(text) | Attr::String(text) => self.avoid_words(text),
            Attr::NestedSymbol(path) => self.avoid_words(&path[0]),
            Attr::Type(ty) => self.avoid_type(ty),
            Attr::Array(items) => items.iter().for_each(|item| self.avoid_attribute(item)),
            _ => {}
        }
    }

    /// Keeps variables from hiding what `op` refers to.
    fn avoid_mentions<'a>(&mut self, op: Op<'a>, scopes: &Scopes<'a>) {
        use EmitC::{Call, CallOpaque, Constant, DeclareFunc, GetField, GetGlobal, Literal, Variable, Verbatim};
        let symbol = match op.kind() {
            Some(CallOpaque | Constant | Literal | Variable | Verbatim) => {
                return op.iter().for_each(|(_, attr)| self.avoid_attribute(attr));
            }
            Some(Call) => "callee",
            None if op.is(Func::Call) => "callee",
            Some(GetGlobal) => "name",
            Some(GetField) => "field_name",
            Some(DeclareFunc) => "sym_name",
            _ => return,
        };
        self.avoid_words(&scopes.c_name(op, symbol));
    }
}
