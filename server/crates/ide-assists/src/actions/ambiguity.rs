//! Whether a type mismatch has an explanation other than a wrong annotation.
//!
//! ```text
//! memref.load %a[%i] : memref<8xf32>    // %a is a memref<4xf32>
//! ```
//!
//! The typo may instead be the name `%a`, the type in the definition of `%a`, or an alias that either type uses.

use std::cell::RefCell;

use mlir_lens_ide_db::{Diagnostic, Item, TextEdit};
use mlir_lens_ir::{AliasValue, Block, Code, Definition, Op, Region, RegionId, Trait, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::retype::{ops_of, type_after};
use super::trial::{Trial, reread_item};

/// Each trial verifies the function again. A definition that spells the type more often counts as ambiguous.
const MAX_DEFINITION_TRIALS: usize = 8;

/// Whether `ty` is the type that the use has in the `message` of a mismatch.
pub(super) fn is_annotated_type(message: &str, ty: &Type) -> bool {
    message.contains(&format!("'{ty}' vs"))
}

/// The values of one item, indexed so that a query does not walk the item.
pub(super) struct ValueIndex<'a> {
    pub item: Item<'a>,
    /// By the offset of the name, and the result number.
    by_definition: FxHashMap<(u32, u32), Value<'a>>,
    /// The first and the last value of each type in each region. One of unknown type may have any.
    by_type: FxHashMap<(Option<RegionId>, Type), [Value<'a>; 2]>,
    /// The values that a well-formed op uses with their defined type.
    confirmed: FxHashSet<ValueId>,
    alias_dependence: RefCell<FxHashMap<Type, bool>>,
}

impl<'a> ValueIndex<'a> {
    pub fn new(item: Item<'a>) -> Self {
        let (by_definition, by_type, confirmed, alias_dependence) = Default::default();
        let mut index = Self { item, by_definition, by_type, confirmed, alias_dependence };
        let verified = item.verified();
        let mismatches = verified.value.errors().filter(|error| error.code == Code::TypeMismatch);
        let messages: FxHashMap<_, _> =
            mismatches.filter_map(|error| Some((item.body().op_at(error.span.start)?.id, &error.message))).collect();
        for op in ops_of(item) {
            if op.definition().is_some() {
                index.confirmed.extend(op.operands().map(|operand| operand.id));
            }
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            // The results of an op that a mismatch broke have no type, but its last annotation is usually theirs.
            let mismatch = messages.get(&op.id).filter(|_| op.definition().is_none());
            let last_annotation = mismatch.and_then(|_| op.annotations().pop()).map_or(Type::Unknown, |(_, ty)| ty);
            for value in op.results().chain(arguments).filter(|value| !value.span().is_empty()) {
                index.by_definition.insert((value.span().start, value.pack_index().unwrap_or(0)), value);
                let ty = if *value.ty() == Type::Unknown { &last_annotation } else { value.ty() };
                if !mismatch.is_some_and(|message| is_annotated_type(message, ty)) {
                    index.add_candidate(value, ty.clone());
                }
            }
        }
        index
    }

    fn add_candidate(&mut self, value: Value<'a>, ty: Type) {
        let Some(block) = value.block() else { return };
        let key = (block.region().map(|region| region.id), ty);
        let [first, last] = self.by_type.entry(key).or_insert([value; 2]);
        *first = std::cmp::min_by_key(*first, value, |it| it.span());
        *last = std::cmp::max_by_key(*last, value, |it| it.span());
    }

    /// The value that the use at `mismatch` names.
    pub fn find_mismatched_value(&self, mismatch: &Diagnostic) -> Option<Value<'a>> {
        let note = mismatch.notes.first().filter(|_| mismatch.message.starts_with("use of value"))?;
        let start = note.range.start.checked_sub(self.item.start())? as u32;
        let name = self.item.snapshot.segments().slice(mismatch.range.clone());
        let number = name.split_once('#').and_then(|(_, number)| number.parse().ok()).unwrap_or(0);
        self.by_definition.get(&(start, number)).copied()
    }

    /// Whether another use agrees with the definition of `value`, so that a typo there cannot be the only one.
    pub fn is_confirmed(&self, value: Value<'_>) -> bool {
        self.confirmed.contains(&value.id)
    }

    /// Whether `user`, which gives `value` the type `annotated`, may mean another value, or an alias may be wrong.
    pub fn has_alternative(&self, user: Op<'a>, value: Value<'_>, annotated: &Type) -> bool {
        // The type of an unknown op's result is only what its first use says.
        value.defining_op().is_some_and(|definer| definer.definition().is_none())
            || self.has_visible_value(user, annotated)
            || self.has_visible_value(user, &Type::Unknown)
            || self.depends_on_alias(value.ty())
            || self.depends_on_alias(annotated)
    }

    /// Conservative: a value in another block of a region counts whether or not it dominates `user`.
    fn has_visible_value(&self, user: Op<'a>, ty: &Type) -> bool {
        for op in [user].into_iter().chain(user.ancestors()) {
            let region = op.block().region();
            let is_entry = region.and_then(Region::entry) == Some(op.block());
            let is_visible = |value: &Value<'_>| {
                // A module's values have no order.
                let may_dominate = region.is_none() || (!is_entry && value.block() != Some(op.block()));
                value.definition() != Definition::Result(op.id)
                    && (may_dominate || value.span().start < op.span().start)
            };
            if self
                .by_type
                .get(&(region.map(|it| it.id), ty.clone()))
                .is_some_and(|values| values.iter().any(is_visible))
            {
                return true;
            }
            if op.parent().is_some_and(|parent| parent.has_trait(Trait::Function)) {
                return false;
            }
        }
        *ty != Type::Unknown && self.item.has_module_value_of_type(ty)
    }

    fn depends_on_alias(&self, ty: &Type) -> bool {
        *self.alias_dependence.borrow_mut().entry(ty.clone()).or_insert_with(|| {
            let text = ty.to_string();
            self.item.body().aliases_used().filter_map(|(_, alias)| alias).any(|alias| match &alias.value {
                AliasValue::Type(aliased) => ty.contains(&|part| part == aliased),
                AliasValue::Attr(attr) => text.contains(attr.to_string().trim_end_matches(" : i64")),
            })
        })
    }

    /// Whether giving `value` the type `annotated` where it is defined removes an error too. Verifies the item again.
    pub fn may_have_wrong_definition(&self, value: Value<'a>, annotated: &Type) -> bool {
        let Some(owner) = value.defining_op().or_else(|| value.block()?.parent()) else { return true };
        let own_span = value.defining_op().is_none().then(|| type_after(value)).flatten();
        let spans = own_span.map_or_else(
            || owner.annotations().into_iter().filter(|(_, ty)| ty == value.ty()).map(|(span, _)| span).collect(),
            |span| vec![span],
        );
        // Error recovery skips the rest of a line, which may hide a use that agrees with the definition.
        let is_agreeing_use = |error: &mlir_lens_ir::Diagnostic| {
            error.notes.iter().any(|(span, _)| *span == value.span()) && is_annotated_type(&error.message, value.ty())
        };
        let removes_error = |&span| {
            let edits = [TextEdit { range: self.item.range(span), text: annotated.to_string() }];
            Trial::of(self.item.snapshot, &edits).is_some_and(|trial| trial.removes_an_error())
                && (value.pack_index().is_some()
                    || !reread_item(self.item, &edits).is_some_and(|unit| unit.diagnostics.iter().any(is_agreeing_use)))
        };
        // A constant without a type gets it from its literal, and `type_after` ends before a function type's arrow.
        (spans.is_empty() && owner.has_trait(Trait::Constant))
            || value.ty().as_function().is_some()
            || spans.len() > MAX_DEFINITION_TRIALS
            || spans.iter().any(removes_error)
    }
}
