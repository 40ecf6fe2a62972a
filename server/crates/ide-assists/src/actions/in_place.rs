//! From lowered ops to text edits.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use mlir_lens_ide_db::{Item, TextEdit};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::print::{Options, Printer, print};
use mlir_lens_ir::{Block, Body, Op, Region, Span, Type, Value, ValueId};
use mlir_lens_lower::in_place::Replacement;
use mlir_lens_lower_c::{Prelude, find_punned_types, may_have_view};
use mlir_lens_lower_llvm::RuntimeFunction;
use rustc_hash::FxHashSet;

use super::placement::{indent_unit, line_above, margin, with_its_line, with_line_ends_of};
use super::written_values::written_values;

/// Something that a target's code needs at the top of its module.
pub(super) trait Need: PartialEq {
    /// The ops that may open a module to state needs. New ones go after them.
    const DIRECTIVES: &[&str] = &[];

    fn declaration(&self) -> Body;
    fn order(&self, other: &Self) -> Ordering;

    fn is_met_by(&self, _directive: Op<'_>) -> bool {
        false
    }
}

impl Need for Prelude {
    const DIRECTIVES: &[&str] = &["emitc.include", "emitc.verbatim", "emitc.declare_func"];

    fn declaration(&self) -> Body {
        self.to_ir()
    }

    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }

    fn is_met_by(&self, directive: Op<'_>) -> bool {
        self.is_stated_by(directive)
    }
}

/// The lowering itself leaves out those that the module has.
impl Need for RuntimeFunction {
    fn declaration(&self) -> Body {
        self.to_ir()
    }

    fn order(&self, other: &Self) -> Ordering {
        self.name.cmp(&other.name)
    }
}

/// The edits of one action, gathered item by item.
pub(super) struct Rewrite<N> {
    edits: Vec<TextEdit>,
    prelude: Vec<N>,
    /// The symbols without a body that must move above their uses.
    pub hoisted: BTreeSet<String>,
    /// What goes below the prelude: those symbols, and the prototypes of functions that are called early.
    pub declarations: Vec<String>,
}

impl<N> Default for Rewrite<N> {
    fn default() -> Self {
        Self { edits: vec![], prelude: vec![], hoisted: BTreeSet::new(), declarations: vec![] }
    }
}

/// What the text around a selection depends on.
#[derive(Default)]
struct Surroundings<'a> {
    names: FxHashSet<&'a str>,
    used: FxHashSet<ValueId>,
}

impl<'a> Surroundings<'a> {
    fn of(selected: &[Op<'a>], item: Item<'a>) -> Self {
        let selected: FxHashSet<_> = selected.iter().map(|op| op.id).collect();
        let mut found = Surroundings::default();
        let mut pending: Vec<_> = item.body().ops().collect();
        while let Some(op) = pending.pop() {
            found.names.extend(op.results().map(Value::name));
            if !selected.contains(&op.id) {
                found.used.extend(op.operands().map(|operand| operand.id));
                let blocks = op.regions().flat_map(Region::blocks);
                found.names.extend(blocks.clone().flat_map(Block::arguments).map(Value::name));
                pending.extend(blocks.flat_map(Block::ops));
            }
        }
        found
    }
}

/// The element types that a `memref.view` in the module of `home` lets share memory.
pub(super) fn collect_punned_types(home: Item<'_>) -> Vec<Type> {
    let items = home.siblings().filter(|item| may_have_view(item.segment().text()));
    items.flat_map(|item| item.body().ops()).flat_map(find_punned_types).collect()
}

impl Rewrite<Prelude> {
    pub fn needing(prelude: Vec<Prelude>) -> Self {
        Self { prelude, ..Self::default() }
    }

    /// Replaces `ops`, which are in `item`, with EmitC. Fails if any is refused.
    pub fn lower<'a>(
        &mut self,
        item: Item<'a>,
        ops: &[Op<'a>],
        (settings, punned_types): (&Settings, &[Type]),
        new_name: &dyn Fn(&str) -> Option<String>,
    ) -> Option<()> {
        self.replace(item, ops, |is_used| {
            mlir_lens_lower_c::lower_in_place(ops, &item.symbols(), &settings.c, punned_types, new_name, is_used).ok()
        })
    }
}

impl<N: Need> Rewrite<N> {
    /// Replaces `ops`, which are in `item`, with what `lower` gives when told which results other ops use.
    pub fn replace<'a>(
        &mut self,
        item: Item<'a>,
        ops: &[Op<'a>],
        lower: impl FnOnce(&dyn Fn(Value<'_>) -> bool) -> Option<Replacement<N>>,
    ) -> Option<()> {
        let (text, around) = (item.body().text(), Surroundings::of(ops, item));
        let new = lower(&|result| around.used.contains(&result.id))?;
        let is_taken = |name: &str| around.names.contains(name) || item.is_module_value(name);
        let mut printer =
            Printer::new(&new.body, Options { indent: indent_unit(text), is_taken: &is_taken, ..Options::default() });
        for (op, piece) in ops.iter().zip(&new.pieces) {
            let mut printed = printer.piece(
                piece.iter().map(|&id| new.body.op(id)),
                op.span(),
                margin(text, op.span().start as usize),
            );
            if op.symbol_name().is_some_and(|name| self.hoisted.contains(name)) && !printed.is_empty() {
                self.declarations.push(std::mem::take(&mut printed));
            }
            let replaced = if printed.is_empty() { with_its_line(text, op.span()) } else { op.span() };
            self.edits.push(TextEdit { range: item.range(replaced), text: with_line_ends_of(item, printed) });
        }
        for &(old, value) in &new.exported {
            let (old, name) = (item.body().value(old), printer.name(new.body.value(value)));
            if name != old.to_string() {
                let is_replaced = |span: &Span| {
                    ops.get(ops.partition_point(|op| op.span().end <= span.start))
                        .is_some_and(|op| op.span().contains(*span))
                };
                let uses = later_mentions(old).filter(|span| !is_replaced(span));
                self.edits.extend(uses.map(|span| TextEdit { range: item.range(span), text: name.clone() }));
            }
        }
        self.prelude.extend(new.prelude);
        Some(())
    }

    /// All edits, with one that adds what the new code needs at the top of the module that `home` is in.
    pub fn finish(mut self, home: Item<'_>) -> Vec<TextEdit> {
        self.prelude.sort_by(N::order);
        self.prelude.dedup();
        let mut first_other = None;
        for (item, op) in home.siblings().flat_map(|item| item.body().ops().map(move |op| (item, op))) {
            if !N::DIRECTIVES.contains(&op.name()) {
                first_other = Some((item, op));
                break;
            }
            self.prelude.retain(|need| !need.is_met_by(op));
        }
        if let Some((item, op)) = first_other.filter(|_| !self.prelude.is_empty() || !self.declarations.is_empty()) {
            let lines =
                self.prelude.iter().map(N::declaration).map(|body| print(&body, body.ops(), Options::default()));
            self.edits.push(line_above(item, op, lines.chain(self.declarations)));
        }
        self.edits
    }
}

/// Where the rest of its region mentions `value`, which an op defines.
fn later_mentions(value: Value<'_>) -> impl Iterator<Item = Span> {
    let start = value.defining_op().map_or(0, |op| op.span().end) as usize;
    let end = value.block().and_then(Block::region).map_or(start, |region| region.span().end as usize);
    let own = (value.name(), value.pack_index().unwrap_or(0));
    written_values(&value.body.text()[..end], start).filter(move |it| (it.name, it.index) == own).map(|it| it.span)
}
