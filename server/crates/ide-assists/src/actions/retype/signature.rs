//! Functions whose signatures are to change, with their callers.

use std::collections::BTreeMap;

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ide_db::{Item, items_that_mention};
use mlir_lens_ir::{Attr, FunctionType, Op};

use super::ops_of;
use crate::actions::Cursor;

#[derive(Clone, Copy)]
pub(in crate::actions) struct Signature<'a> {
    pub home: Item<'a>,
    pub function: Op<'a>,
    pub name: &'a str,
    pub ty: &'a FunctionType,
}

fn is_call(op: Op<'_>) -> bool {
    op.is(Func::Call) || op.is(EmitC::Call)
}

pub(in crate::actions) fn is_return(op: Op<'_>) -> bool {
    op.is(Func::Return) || op.is(EmitC::Return)
}

impl<'a> Signature<'a> {
    /// Of the function that the op at the cursor is, calls or returns from.
    pub fn at(Cursor { item, op, .. }: Cursor<'a>) -> Option<Self> {
        let (home, function) = match () {
            () if is_call(op) => item.symbols().find(op.attrs().text("callee"))?,
            () if is_return(op) => (item, op.parent()?),
            () => (item, op),
        };
        let (name, ty) = (function.symbol_name()?, function.attrs().ty("function_type").as_function()?);
        let is_function = function.is(Func::Func) || function.is(EmitC::Func);
        (is_function && function.parent().is_none()).then_some(Self { home, function, name, ty })
    }
}

/// Functions whose signatures change together, and every op that is affected.
pub(in crate::actions) struct Signatures<'a> {
    /// By the id of the item.
    pub by_item: BTreeMap<usize, Affected<'a>>,
    /// How many functions they are.
    pub count: usize,
}

/// The functions and the calls in one item.
pub(in crate::actions) struct Affected<'a> {
    pub item: Item<'a>,
    pub functions: Vec<Signature<'a>>,
    pub calls: Vec<Op<'a>>,
}

impl<'a> Signatures<'a> {
    /// Leaves out a function that anything but a call uses. An item is walked once, however many of them it calls.
    pub fn with_callers(signatures: impl IntoIterator<Item = Signature<'a>>) -> Self {
        let mut expected: BTreeMap<_, _> =
            signatures.into_iter().map(|it| ((it.home.scope_id(), it.name), it)).collect();
        let mut mentioned = BTreeMap::<_, (Item<'a>, Vec<&str>)>::new();
        for &Signature { home, name, .. } in expected.values() {
            for item in items_that_mention(home, name).chain([home]) {
                mentioned.entry(item.id).or_insert((item, vec![])).1.push(name);
            }
        }
        let mut calls = vec![];
        for (item, names) in mentioned.into_values() {
            for op in ops_of(item) {
                for key in used_symbols(op, &names).into_iter().map(|name| (item.scope_id(), name)) {
                    match expected.get(&key) {
                        Some(it) if is_call(op) && op.operands().len() == it.ty.inputs.len() => {
                            calls.push((key, item, op))
                        }
                        _ => _ = expected.remove(&key),
                    }
                }
            }
        }
        let (mut by_item, none) = (BTreeMap::new(), |item| Affected { item, functions: vec![], calls: vec![] });
        for &signature in expected.values() {
            by_item.entry(signature.home.id).or_insert(none(signature.home)).functions.push(signature);
        }
        for (_, item, call) in calls.into_iter().filter(|(key, ..)| expected.contains_key(key)) {
            by_item.entry(item.id).or_insert(none(item)).calls.push(call);
        }
        Self { by_item, count: expected.len() }
    }
}

/// The symbols whose signatures `op` depends on. Of an unknown op, those of the `candidates` that are in its text.
fn used_symbols<'a>(op: Op<'a>, candidates: &[&'a str]) -> Vec<&'a str> {
    if !op.is_verified() {
        return candidates.iter().copied().filter(|name| op.symbol_span(name) != op.name_span()).collect();
    }
    let symbols = op.attrs().iter().filter(|(_, value)| matches!(value, Attr::Symbol(_)) && !op.is(EmitC::DeclareFunc));
    symbols.filter_map(|(_, value)| value.as_text()).collect()
}
