//! A fact about each value inside one op.

use std::ops::{Index, IndexMut, Range};

use mlir_lens_ir::{Block, Op, Region, Value};

/// It spans only the op's own values, because a body may hold many other functions.
pub struct Table<T> {
    first: usize,
    entries: Vec<T>,
}

impl Table<()> {
    pub fn over(root: Op<'_>) -> Table<()> {
        let mut indices: Option<Range<usize>> = None;
        root.walk(&mut |op| {
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            for index in op.operands().chain(op.results()).chain(arguments).map(Value::index) {
                let known = indices.get_or_insert(index..index);
                *known = known.start.min(index)..known.end.max(index + 1);
            }
        });
        let indices = indices.unwrap_or_default();
        Table { first: indices.start, entries: vec![(); indices.len()] }
    }
}

impl<T> Table<T> {
    /// A table of default entries for the same values.
    pub fn alike<U: Clone + Default>(&self) -> Table<U> {
        Table { first: self.first, entries: vec![U::default(); self.entries.len()] }
    }
}

impl<T> Index<Value<'_>> for Table<T> {
    type Output = T;

    fn index(&self, value: Value<'_>) -> &T {
        &self.entries[value.index() - self.first]
    }
}

impl<T> IndexMut<Value<'_>> for Table<T> {
    fn index_mut(&mut self, value: Value<'_>) -> &mut T {
        &mut self.entries[value.index() - self.first]
    }
}
