//! Unique names for values and blocks. The source's names come first; made-up ones keep out of their way.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, BlockId, Body, Definition, Name, Op, Region, Value, comma_separated};

pub(super) struct Names<'a> {
    pub body: &'a Body,
    is_taken: &'a dyn Fn(&str) -> bool,
    /// What each value is called, `#1` included.
    assigned: Vec<Name>,
    from_source: FxHashSet<&'a str>,
    in_scope: FxHashSet<Name>,
    /// The names to release as scopes end.
    scoped: Vec<Name>,
    /// The next suffix to try for each stem.
    counters: FxHashMap<Name, u32>,
    labels: FxHashMap<BlockId, Name>,
    /// Whether results that have no name get none, since nothing can use them.
    leaves_unnamed: bool,
}

impl<'a> Names<'a> {
    pub fn new(body: &'a Body, is_taken: &'a dyn Fn(&str) -> bool) -> Names<'a> {
        let from_source =
            body.values.values().filter(|value| !value.span.is_empty()).map(|value| value.name.as_str()).collect();
        let (in_scope, scoped, counters, labels) = Default::default();
        Names {
            body,
            is_taken,
            assigned: vec![Name::default(); body.value_count()],
            from_source,
            in_scope,
            scoped,
            counters,
            labels,
            leaves_unnamed: false,
        }
    }

    /// For printing `op` alone, from a body that was read.
    pub fn keep_around(&mut self, op: Op<'_>) {
        self.leaves_unnamed = true;
        let around = [op].into_iter().chain(op.ancestors()).map(Op::block);
        let blocks = around.flat_map(|own| own.region().into_iter().flat_map(Region::blocks).chain([own]));
        let values = blocks.flat_map(|block| block.arguments().chain(block.ops().flat_map(Op::results)));
        // Only the body of an expression can have their names, and in generic form not even that.
        if op.regions().len() > 0 {
            let is_defined = |value: &Value<'_>| {
                value.span().start < op.span().start
                    && value.defining_op().is_none_or(|it| it.span().end <= op.span().start)
            };
            self.in_scope.extend(values.filter(is_defined).map(|value| Name::from(value.name())));
        }
        op.walk(&mut |inner| {
            for outer in inner.operands().filter(|operand| !op.span().contains(operand.span())) {
                self.assign(outer, &outer.to_string()[1..]);
            }
        });
    }

    pub fn enter(&self) -> usize {
        self.scoped.len()
    }

    pub fn enter_region(&mut self, region: Region<'a>) -> usize {
        if region.blocks().len() > 1 {
            let mut used: FxHashSet<Name> = FxHashSet::default();
            let (named, rest): (Vec<_>, Vec<_>) =
                region.blocks().partition(|block| !block.name().is_empty() && used.insert(block.name().into()));
            self.labels.extend(named.iter().map(|block| (block.id, block.name().into())));
            let mut numbers = 0..;
            for block in rest {
                let stem = Some(block.name())
                    .filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
                    .unwrap_or("bb");
                let fresh = numbers
                    .by_ref()
                    .map(|number| Name::from(format!("{stem}{number}")))
                    .find(|name| used.insert(name.clone()));
                self.labels.insert(block.id, fresh.unwrap_or_default());
            }
        }
        self.enter()
    }

    pub fn leave(&mut self, scope: usize) {
        for name in self.scoped.drain(scope..) {
            self.in_scope.remove(&name);
        }
    }

    pub fn label(&self, block: Block<'_>) -> String {
        let own = || if block.name().is_empty() { "bb0" } else { block.name() };
        format!("^{}", self.labels.get(&block.id).map_or_else(own, Name::as_str))
    }

    /// `%name`. A value that is used before it is defined holds its name for good, since its scope is not open yet.
    pub fn value(&mut self, value: Value<'_>, is_definition: bool) -> String {
        if value.definition() == Definition::Outside {
            return value.to_string();
        }
        if self.assigned[value.index()].is_empty() {
            let name = match value.pack_index() {
                Some(index) => self.fresh(&format!("{}_{index}", value.name()), is_definition),
                None => self.claim(value, is_definition),
            };
            self.assigned[value.index()] = name;
        }
        format!("%{}", self.assigned[value.index()])
    }

    pub fn assign(&mut self, value: Value<'_>, name: &str) {
        self.assigned[value.index()] = name.into();
    }

    /// What stands before the `=`. Results that the source named together, as `%r:2`, stay together.
    pub fn results(&mut self, op: Op<'_>) -> String {
        let results: Vec<_> = op.results().filter(|it| !(self.leaves_unnamed && it.name().is_empty())).collect();
        let mut written = vec![];
        for run in results.chunk_by(|a, b| {
            a.name() == b.name() && a.pack_index().is_some_and(|index| b.pack_index() == Some(index + 1))
        }) {
            let is_unnamed = run.iter().all(|value| self.assigned[value.index()].is_empty());
            if run.len() > 1 && run[0].pack_index() == Some(0) && is_unnamed {
                let name = self.claim(run[0], true);
                for (index, value) in run.iter().enumerate() {
                    self.assigned[value.index()] = format!("{name}#{index}").into();
                }
                written.push(format!("%{name}:{}", run.len()));
            } else {
                written.extend(run.iter().map(|&value| self.value(value, true)));
            }
        }
        comma_separated(&written).to_string()
    }

    fn claim(&mut self, value: Value<'_>, is_scoped: bool) -> Name {
        if value.span().is_empty() || self.in_scope.contains(value.name()) {
            return self.fresh(value.name(), is_scoped);
        }
        self.take(value.name().into(), is_scoped)
    }

    fn fresh(&mut self, hint: &str, is_scoped: bool) -> Name {
        // A name that starts with a digit can only be a number.
        let stem = if hint.starts_with(|first: char| first.is_ascii_digit()) { "" } else { hint };
        let counter = self.counters.entry(stem.into()).or_default();
        loop {
            let name: Name = match *counter {
                number if stem.is_empty() => smol_str::format_smolstr!("{number}"),
                0 => stem.into(),
                number => smol_str::format_smolstr!("{stem}_{number}"),
            };
            *counter += 1;
            if !self.in_scope.contains(&name) && !self.from_source.contains(name.as_str()) && !(self.is_taken)(&name) {
                return self.take(name, is_scoped);
            }
        }
    }

    fn take(&mut self, name: Name, is_scoped: bool) -> Name {
        self.in_scope.insert(name.clone());
        self.scoped.extend(is_scoped.then(|| name.clone()));
        name
    }
}
