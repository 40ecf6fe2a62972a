//! Where the functions that have previews are.

use std::ops::Range;

use crate::Snapshot;
use crate::item::Item;
use crate::nesting::Member;
use crate::threads::map_items;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Without its `@`.
    pub name: String,
    pub range: Range<usize>,
    /// The name of the op, such as `func.func`.
    pub keyword: Range<usize>,
    pub has_body: bool,
}

impl Function {
    pub fn new((item, op): Member<'_>) -> Self {
        Self {
            name: op.symbol_name().unwrap_or_default().into(),
            range: item.range(op.span()),
            keyword: item.range(op.name_span()),
            has_body: op.regions().any(|region| !region.span().is_empty()),
        }
    }
}

/// In the order of the text.
pub fn functions(snapshot: &Snapshot) -> impl Iterator<Item = Function> {
    function_ops(snapshot).map(Function::new)
}

pub fn function_ops(snapshot: &Snapshot) -> impl Iterator<Item = Member<'_>> {
    map_items(&Vec::from_iter(snapshot.items()), functions_in).into_iter().flatten()
}

/// The innermost function whose text covers `offset`.
pub fn function_at(snapshot: &Snapshot, offset: usize) -> Option<Function> {
    find_covering_function(snapshot, offset).map(Function::new)
}

pub fn find_covering_function(snapshot: &Snapshot, offset: usize) -> Option<Member<'_>> {
    functions_in(snapshot.item_at(offset)?).rfind(|&function| distance(function, offset) == 0)
}

pub fn nearest_function(snapshot: &Snapshot, offset: usize) -> Option<Member<'_>> {
    find_covering_function(snapshot, offset).or_else(|| {
        let here = snapshot.segments().index_at(offset)?;
        let is_before = |(item, op): &Member<'_>| item.range(op.span()).end <= offset;
        let Range { start, end } = snapshot.segments().range(here);
        let before = snapshot.items().rev().filter(|item| item.start() < end);
        let before = before.flat_map(|item| functions_in(item).rev()).find(is_before);
        let after = snapshot.items().filter(|item| item.start() >= start);
        let after = after.flat_map(functions_in).find(|function| !is_before(function));
        after.into_iter().chain(before).min_by_key(|&function| distance(function, offset))
    })
}

fn distance((item, op): Member<'_>, offset: usize) -> usize {
    let range = item.range(op.span());
    range.start.saturating_sub(offset) + offset.saturating_sub(range.end)
}

fn functions_in(item: Item<'_>) -> impl DoubleEndedIterator<Item = Member<'_>> {
    item.parsed().functions().map(move |op| (item, op))
}
