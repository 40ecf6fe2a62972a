//! Values that stand directly in a module. Any item of that module can use them, and nothing after them can hide them.

use mlir_lens_ir::{
    Block, Body, Diagnostic as ItemDiagnostic, Name, Op, ParseResult, Region, Span, Trait, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Diagnostic;
use crate::item::Item;
use crate::link::redefinition;

/// The values of one module.
#[derive(Default)]
pub struct ModuleValues {
    defined: FxHashMap<Name, Definition>,
    /// The items that use each name without defining it, each with the position among its free uses.
    used: FxHashMap<Name, Vec<(usize, usize)>>,
    /// The first and the last item that define a value of each type.
    items_by_type: FxHashMap<Type, [usize; 2]>,
}

struct Definition {
    item: usize,
    span: Span,
    /// Nothing if the name is defined twice, and so fits any use.
    types: Option<Vec<Type>>,
}

impl ModuleValues {
    fn add_definitions(&mut self, item: usize, body: &Body) {
        for op in body.ops() {
            op.result_types().for_each(|ty| self.items_by_type.entry(ty.clone()).or_insert([item; 2])[1] = item);
            let results = Vec::from_iter(op.results());
            for pack in results.chunk_by(|a, b| a.name() == b.name()) {
                let types = Some(pack.iter().map(|value| value.ty().clone()).collect());
                let entry = self.defined.entry(pack[0].name().into()).and_modify(|first| first.types = None);
                entry.or_insert(Definition { item, span: pack[0].span(), types });
            }
        }
    }

    fn find_error(&self, user: &ParseResult, position: usize) -> Option<ItemDiagnostic> {
        let used = &user.free_uses[position];
        match self.defined.get(&used.name) {
            Some(definition) => used.find_error(definition.types.as_ref()?).map(|error| *error),
            None => Some(used.undefined.clone()),
        }
    }
}

impl<'a> Item<'a> {
    /// Reads the whole module.
    fn module_values(self) -> &'a ModuleValues {
        self.scope().values.get_or_init(|| {
            let mut values = ModuleValues::default();
            for item in self.siblings().filter(|item| item.parsed().shares_values) {
                values.add_definitions(item.id, item.body());
                for (position, used) in item.parsed().unit.free_uses.iter().enumerate() {
                    values.used.entry(used.name.clone()).or_default().push((item.id, position));
                }
            }
            values
        })
    }

    /// The item, and the containers around it, that stand beside values. Nearly always there are none.
    fn list_levels_with_values(self) -> Vec<Item<'a>> {
        [self].into_iter().chain(self.containers()).filter(|item| !item.scope().value_items.is_empty()).collect()
    }

    /// Whether a module around the item has a value called `name`.
    pub fn is_module_value(self, name: &str) -> bool {
        self.list_levels_with_values().iter().any(|level| level.module_values().defined.contains_key(name))
    }

    /// Whether another item defines a value of type `ty` in a module around this one.
    pub fn has_module_value_of_type(self, ty: &Type) -> bool {
        let mut definers =
            self.list_levels_with_values().into_iter().filter_map(|level| level.module_values().items_by_type.get(ty));
        definers.any(|items| *items != [self.id; 2])
    }

    /// Like [`Self::is_module_value`], of the values that are defined or used before the item.
    pub fn follows_module_value(self, name: &str) -> bool {
        let is_used_earlier = |level: &Item<'_>| {
            level.module_values().used.get(name).is_some_and(|uses| uses.iter().any(|&(user, _)| user < level.id))
        };
        self.list_levels_with_values()
            .iter()
            .any(|level| level.find_earlier_value(name).is_some() || is_used_earlier(level))
    }

    fn find_earlier_value(self, name: &str) -> Option<(Item<'a>, Span)> {
        let first = self.module_values().defined.get(name).filter(|first| first.item < self.id)?;
        Some((self.snapshot.item(first.item), first.span))
    }

    /// Whether the item takes the name of a module's value, which its earlier version `old` did not.
    pub fn newly_redefines(self, old: Item<'_>) -> bool {
        !self.list_levels_with_values().is_empty() && {
            let known: FxHashSet<_> = definitions(old.body()).into_iter().map(Value::name).collect();
            let mut names = definitions(self.body()).into_iter().map(Value::name);
            names.any(|name| !known.contains(name) && self.follows_module_value(name))
        }
    }

    /// The errors for names of a module's values that `body`, which is the item's or may become it, defines again.
    pub fn redefined_values(self, body: &Body) -> Vec<Diagnostic> {
        let levels = self.list_levels_with_values();
        let error = |value: Value<'_>| {
            let first = levels.iter().rev().find_map(|level| level.find_earlier_value(value.name()))?;
            let message = format!("redefinition of SSA value '%{}'", value.name());
            Some(redefinition(message, (self, value.span()), first, "previously defined here"))
        };
        if levels.is_empty() { vec![] } else { definitions(body).into_iter().filter_map(error).collect() }
    }

    /// The errors in its uses of values that it does not define.
    pub fn use_errors(self) -> impl Iterator<Item = ItemDiagnostic> {
        let unit = &self.parsed().unit;
        (0..unit.free_uses.len()).filter_map(move |position| self.module_values().find_error(unit, position))
    }

    /// How many errors there would be between the item and others, if it were read as `unit`.
    pub fn count_value_errors(self, unit: &ParseResult) -> usize {
        let redefined = self.redefined_values(&unit.body).len();
        if !self.parsed().shares_values && unit.free_uses.is_empty() {
            return redefined;
        }
        let own = (0..unit.free_uses.len()).filter_map(|at| self.module_values().find_error(unit, at));
        redefined + self.find_mismatched_results(&unit.body).len() + own.count()
    }

    /// For each use in another item that would not fit if this one were `body`, where the item now defines the value.
    pub fn find_mismatched_results(self, body: &Body) -> Vec<Span> {
        let (mut own, mut spans) = (ModuleValues::default(), vec![]);
        own.add_definitions(self.id, body);
        for value in self.body().ops().flat_map(Op::results).filter(is_first_of_name) {
            let uses = self.module_values().used.get(value.name()).into_iter().flatten();
            let errors = uses.filter_map(|&(user, at)| own.find_error(&self.snapshot.item(user).parsed().unit, at));
            spans.extend(errors.map(|_| value.span()));
        }
        spans
    }
}

fn is_first_of_name(value: &Value<'_>) -> bool {
    !value.name().is_empty() && value.pack_index().unwrap_or(0) == 0
}

/// The values whose names must be new. The body of an expression may hide names, and so may an unknown op's.
fn definitions(body: &Body) -> Vec<Value<'_>> {
    let (mut pending, mut values) = (Vec::from_iter(body.ops()), vec![]);
    while let Some(op) = pending.pop() {
        values.extend(op.results());
        if op.definition().is_some() && (op.is_generic() || !op.has_trait(Trait::ShadowsNames)) {
            values.extend(op.regions().flat_map(Region::blocks).flat_map(Block::arguments));
            pending.extend(op.regions().flat_map(Region::blocks).flat_map(Block::ops));
        }
    }
    values.retain(is_first_of_name);
    values
}
