//! Finding what an `@name` refers to.

use rustc_hash::FxHashMap;

use crate::{Attrs, Block, Name, Op, OpKind, Region, Trait};

/// All that a user of a symbol may depend on: which op defines it, and with what attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub op_name: Name,
    pub attrs: Attrs,
    pub has_body: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    Found(Symbol),
    Missing,
    /// An op that is unknown or broken may define it.
    Opaque,
}

/// The symbols of the module that a body stands in, those of the body's own outermost ops included.
pub trait Symbols {
    fn lookup(&self, name: &str) -> Lookup;
}

impl Symbol {
    pub fn is<K: OpKind>(&self, kind: K) -> bool {
        self.op_name == kind.definition().name
    }
}

impl Symbols for Block<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        self.symbol(name).map_or(Lookup::Missing, Op::as_symbol)
    }
}

impl<'a> Block<'a> {
    /// The first op of this block that defines `name`; failing that, the first that may.
    pub fn symbol(self, name: &str) -> Option<Op<'a>> {
        let index = self.body.symbols.get_or_init(|| {
            let mut index = FxHashMap::default();
            for op in self.body.blocks.values().flat_map(|block| &block.ops).map(|&id| self.body.op(id)) {
                let Some(name) = op.symbol_name() else { continue };
                let first = index.entry((op.block().id, name.into())).or_insert(op.id);
                if self.body.op(*first).definition().is_none() && op.definition().is_some() {
                    *first = op.id;
                }
            }
            index
        });
        index.get(&(self.id, name.into())).map(|&id| self.body.op(id))
    }
}

impl<'a> Op<'a> {
    /// The symbol that this op defines. For an opaque op it is a guess: the first `@name` that it mentions.
    pub fn symbol_name(self) -> Option<&'a str> {
        let may_define = self.definition().is_none_or(|definition| definition.has(Trait::Symbol));
        self.attrs().get("sym_name").filter(|_| may_define)?.as_text()
    }

    /// What a lookup that finds this op returns.
    pub fn as_symbol(self) -> Lookup {
        let has_body = self.regions().any(|region| !region.is_empty());
        self.definition().map_or(Lookup::Opaque, |definition| {
            Lookup::Found(Symbol { op_name: definition.name.as_str().into(), attrs: self.attrs().clone(), has_body })
        })
    }

    /// Looks `name` up in the nearest symbol table around this op, which is `module` unless the body has a nearer one.
    pub fn resolve(self, name: &str, module: &dyn Symbols) -> Lookup {
        let mut inside_opaque = false;
        let mut found = None;
        for parent in self.ancestors() {
            let is_table = parent.has_trait(Trait::SymbolTable);
            inside_opaque |= parent.definition().is_none();
            if is_table || parent.definition().is_none() {
                let mut blocks = parent.regions().flat_map(Region::blocks);
                found = blocks.find_map(|block| Some(block.lookup(name)).filter(|found| *found != Lookup::Missing));
            }
            if is_table || found.is_some() {
                found.get_or_insert(Lookup::Missing);
                break;
            }
        }
        match found.unwrap_or_else(|| module.lookup(name)) {
            Lookup::Missing if inside_opaque => Lookup::Opaque,
            found => found,
        }
    }
}
