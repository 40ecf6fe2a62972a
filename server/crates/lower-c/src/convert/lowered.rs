//! What the conversion of one symbol gives, and renaming the symbols in that.

use mlir_lens_dialects::EmitC;
use mlir_lens_export_c::Context;
use mlir_lens_ir::{Attr, Body, Name, Op, OpId, Trait};
use rustc_hash::FxHashSet;

use crate::Prelude;
use crate::float_usage::FloatUsage;

/// One outermost op as EmitC. Symbols still have their MLIR names.
pub(crate) struct Lowered {
    pub body: Body,
    pub prelude: Vec<Prelude>,
    pub floats: FloatUsage,
    pub has_written_emitc: bool,
    pub context: Context,
    pub(super) references: Vec<Reference>,
}

/// An attribute that ends in the name of a symbol.
pub(super) struct Reference {
    pub op: OpId,
    pub attr: &'static str,
    pub symbol: Name,
}

impl Lowered {
    /// The op that defines or declares a symbol.
    pub fn symbol(&self) -> Option<Op<'_>> {
        self.body.ops().rfind(|op| op.has_trait(Trait::Symbol))
    }

    pub fn callees(&self) -> impl Iterator<Item = &str> {
        self.references.iter().filter(|reference| reference.attr == "callee").map(|reference| reference.symbol.as_str())
    }

    /// Drops `static`, so that other files can call it.
    pub fn make_visible(&mut self) {
        let is_plain_static = |op: &Op<'_>| op.is(EmitC::Func) && op.array("specifiers") == [Attr::string("static")];
        if let Some(function) = self.symbol().filter(is_plain_static).map(|op| op.id) {
            self.body.remove_attr(function, "specifiers");
        }
    }

    /// Moves our helper functions out of the way of the program's own symbols.
    pub fn rename_helpers(&mut self, is_taken: impl Fn(&str) -> bool) {
        for need in &mut self.prelude {
            let Prelude::Definition { name, text } = need else { continue };
            if !is_taken(name) || !text.contains(&format!(" {name}(")) {
                continue;
            }
            let old = name.clone();
            while is_taken(name) {
                name.push('_');
            }
            *text = text.replacen(&format!(" {old}("), &format!(" {name}("), 1);
            let of_symbols: FxHashSet<_> = self.references.iter().map(|reference| reference.op).collect();
            let mut calls = vec![];
            let mut note = |op: Op<'_>| {
                if op.is(EmitC::CallOpaque) && op.text("callee") == old && !of_symbols.contains(&op.id) {
                    calls.push(op.id);
                }
            };
            self.body.ops().for_each(|op| op.walk(&mut note));
            calls.into_iter().for_each(|call| self.body.set_attr(call, "callee", Attr::string(name)));
        }
    }

    /// Changes each symbol that `new_name` knows, where it is defined and where it is used.
    pub fn rename(&mut self, new_name: impl Fn(&str) -> Option<String>) {
        for reference in &mut self.references {
            let Some(name) = new_name(&reference.symbol).filter(|name| *name != reference.symbol) else { continue };
            let renamed = match self.body.op(reference.op).get(reference.attr) {
                Some(Attr::Symbol(_)) => Attr::Symbol(name.as_str().into()),
                Some(Attr::COpaque(text)) => {
                    Attr::COpaque(format!("{}{name}", &text[..text.len() - reference.symbol.len()]).into())
                }
                _ => Attr::string(&name),
            };
            self.body.set_attr(reference.op, reference.attr, renamed);
            reference.symbol = name.into();
        }
    }
}
