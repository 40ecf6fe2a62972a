//! Which values each name stands for, at one point of the text.

use mlir_lens_syntax::{NameId, NameTable};

use crate::ValueId;
use crate::body::id_at;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    first: u32,
    pub count: u32,
    /// Its place in `Bindings::undo`.
    order: u32,
}

impl Binding {
    pub fn value(self, index: u32) -> ValueId {
        id_at(self.first + index)
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    /// The next version of the text keeps these numbers, and so need not hash the names again.
    pub table: NameTable,
    by_name: Vec<Option<Binding>>,
    undo: Vec<(NameId, Option<Binding>)>,
    /// Bindings made before this scope started may be shadowed.
    pub shadow_below: usize,
}

impl Bindings {
    pub fn new(table: NameTable, capacity: usize) -> Self {
        Self { table, by_name: Vec::with_capacity(capacity), undo: Vec::with_capacity(capacity), shadow_below: 0 }
    }

    pub fn scope_start(&self) -> usize {
        self.undo.len()
    }

    pub fn end_scope(&mut self, start: usize) {
        for (name, shadowed) in self.undo.drain(start..).rev() {
            self.by_name[name.index()] = shadowed;
        }
    }

    pub fn get(&self, name: NameId) -> Option<Binding> {
        *self.by_name.get(name.index())?
    }

    pub fn named(&self, name: &str) -> Option<Binding> {
        self.get(self.table.get(name)?)
    }

    /// The binding that keeps `name` from being defined here.
    pub fn clash(&self, name: NameId) -> Option<Binding> {
        self.get(name).filter(|binding| binding.order as usize >= self.shadow_below)
    }

    /// Makes `name` stand for `count` values from `first` on.
    pub fn bind(&mut self, name: NameId, first: ValueId, count: u32) {
        if self.by_name.len() <= name.index() {
            self.by_name.resize(self.table.count(), None);
        }
        let binding = Binding { first: first.into_raw().into(), count, order: self.undo.len() as u32 };
        self.undo.push((name, self.by_name[name.index()].replace(binding)));
    }
}
