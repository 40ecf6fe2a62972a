//! The values and the parts of signatures whose types change together.

use mlir_lens_dialects::Func;
use mlir_lens_ide_db::{Item, Member, TextEdit, items_that_mention};
use mlir_lens_ide_diagnostics::is_entry_point;
use mlir_lens_ir::{Attr, Block, Op, Region, Type, Value};
use mlir_lens_syntax::TokenKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{self, Place, Ties};
use super::{ops_of, spelling};
use crate::actions::placement::preserve_comments;

/// One connected component of the type constraints.
#[derive(Default)]
pub(in crate::actions) struct Family<'a> {
    places: FxHashSet<Place<'a>>,
    pub values: Vec<(Item<'a>, Value<'a>)>,
    /// The ops that have one of the values as an operand, once for each such operand.
    pub users: Vec<Member<'a>>,
    /// The ops that define one of the values or signatures.
    definers: Vec<Member<'a>>,
}

impl<'a> Family<'a> {
    pub fn contains(&self, item: Item<'_>, value: Value<'_>) -> bool {
        self.places.contains(&Place::Value(item.id, value.id))
    }

    /// Writes `change` of each member's type wherever that is written, for `families` of one scope. Fails where the
    /// text does not say whose type it is.
    pub fn compute_edits(families: &[&Self], change: &dyn Fn(&Type) -> Type) -> Option<Vec<TextEdit>> {
        let places: FxHashSet<_> = families.iter().flat_map(|family| &family.places).collect();
        let (mut edits, mut visited) = (vec![], FxHashSet::default());
        let ops = families.iter().flat_map(|family| family.users.iter().chain(&family.definers));
        for &(item, op) in ops.filter(|(item, op)| visited.insert((item.id, op.id))) {
            for (span, old) in spelling::mentions(item, op, &|place| places.contains(&place))? {
                let new = change(&old);
                if new != old {
                    let text = spelling::respelled(&op.body.text()[span.range()], &old, &new);
                    edits.push(preserve_comments(item.snapshot, TextEdit { range: item.range(span), text }));
                }
            }
        }
        Some(edits)
    }
}

#[derive(Default)]
struct Node<'a> {
    neighbors: Vec<Place<'a>>,
    users: Vec<Member<'a>>,
    definer: Option<Member<'a>>,
}

/// The type constraints of one scope. Each item is indexed once, when a family first reaches it.
pub(in crate::actions) struct Families<'a> {
    ties: Ties,
    nodes: FxHashMap<Place<'a>, Node<'a>>,
    indexed_items: FxHashSet<usize>,
    /// The value names in the text of unknown ops, each with its item.
    opaque_uses: FxHashSet<(usize, &'a str)>,
    /// Whether each function's signature may change.
    is_changeable: FxHashMap<&'a str, bool>,
    visited: FxHashSet<Place<'a>>,
}

impl<'a> Families<'a> {
    pub fn new(ties: Ties) -> Self {
        let (nodes, indexed_items, opaque_uses, is_changeable, visited) = Default::default();
        Self { ties, nodes, indexed_items, opaque_uses, is_changeable, visited }
    }

    /// Follows `start` through the ties, control flow, signatures and callers. Fails if an earlier call has visited
    /// the family, or if it meets an unknown op or a signature that others rely on: that of a kernel, of a declaration,
    /// or of a function used as a value.
    pub fn take_family(&mut self, home: Item<'a>, start: Value<'a>) -> Option<Family<'a>> {
        self.index_item(home);
        let (mut family, mut pending) = (Family::default(), vec![Place::Value(home.id, start.id)]);
        let mut is_changeable = true;
        while let Some(place) = pending.pop() {
            if !self.visited.insert(place) {
                continue;
            }
            family.places.insert(place);
            is_changeable &= match place {
                Place::Value(item, value) => {
                    let item = home.snapshot.item(item);
                    let value = item.body().value(value);
                    family.values.push((item, value));
                    !self.opaque_uses.contains(&(item.id, value.name()))
                }
                Place::Input(name, _) | Place::Output(name, _) => self.index_function(home, name),
            };
            let node = self.nodes.remove(&place).unwrap_or_default();
            pending.extend(node.neighbors);
            family.users.extend(node.users);
            family.definers.extend(node.definer);
        }
        (is_changeable && !family.places.is_empty()).then_some(family)
    }

    /// Indexes the function `name` and its callers, and returns whether its signature may change.
    fn index_function(&mut self, home: Item<'a>, name: &'a str) -> bool {
        if !self.is_changeable.contains_key(name) {
            let items = with_callers(home, name);
            self.is_changeable.insert(name, items.is_some());
            items.into_iter().flatten().for_each(|item| self.index_item(item));
        }
        self.is_changeable[name]
    }

    fn index_item(&mut self, item: Item<'a>) {
        if !self.indexed_items.insert(item.id) {
            return;
        }
        let get_place = |value: Value<'_>| Place::Value(item.id, value.id);
        for op in ops_of(item) {
            for (a, b) in flow::links(item, op, self.ties) {
                self.nodes.entry(a).or_default().neighbors.push(b);
                self.nodes.entry(b).or_default().neighbors.push(a);
            }
            for operand in op.operands() {
                self.nodes.entry(get_place(operand)).or_default().users.push((item, op));
            }
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            let mut defined: Vec<_> = op.results().chain(arguments).map(get_place).collect();
            if let Some((name, ty)) = op.symbol_name().zip(op.attrs().ty("function_type").as_function()) {
                defined.extend((0..ty.inputs.len()).map(|index| Place::Input(name, index)));
                defined.extend((0..ty.results.len()).map(|index| Place::Output(name, index)));
            }
            for place in defined {
                self.nodes.entry(place).or_default().definer = Some((item, op));
            }
            if !op.is_verified() {
                let names = op.find_tokens(TokenKind::Value).map(|(_, text)| &text[1..]);
                self.opaque_uses.extend(names.chain(op.results().map(Value::name)).map(|name| (item.id, name)));
            }
        }
    }
}

/// The items that define or call the function `name`, if nothing else depends on its signature.
fn with_callers<'a>(home: Item<'a>, name: &str) -> Option<Vec<Item<'a>>> {
    let (owner, function) = home.symbols().find(name)?;
    if is_entry_point(function) || function.regions().all(|body| body.is_empty()) {
        return None;
    }
    let items: Vec<_> = items_that_mention(home, name).chain([owner]).collect();
    let refers = |op: Op<'_>| op.iter().any(|(_, value)| matches!(value, Attr::Symbol(it) if it == name));
    let are_calls = items.iter().flat_map(|&item| ops_of(item)).all(|op| op.is(Func::Call) || !refers(op));
    are_calls.then_some(items)
}
