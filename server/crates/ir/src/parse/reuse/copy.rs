//! Copying a plain op. All that reading it added to the arenas is consecutive there, and moves as one.

use la_arena::Idx;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::{Record, Sizes};
use crate::body::{BlockData, OpData, RegionData, ValueData, id_at};
use crate::parse::{ParseResult, Parser};
use crate::{Definition, Op, Span, Type, ValueId};

type Operands = SmallVec<ValueId, 16>;

/// From where a plain op was, to where its copy goes.
struct Move {
    from: Sizes<u32>,
    end: Sizes<u32>,
    to: Sizes<u32>,
    /// In the text. It wraps around to go back.
    distance: u32,
}

fn moved<T>(id: Idx<T>, from: u32, to: u32) -> Idx<T> {
    id_at(id.into_raw().into_u32() - from + to)
}

#[inline]
fn all_moved<T: Copy>(ids: &ThinVec<T>, moved: impl Fn(T) -> T) -> ThinVec<T> {
    let mut ids = ids.clone();
    ids.iter_mut().for_each(|id| *id = moved(*id));
    ids
}

impl Move {
    fn span(&self, span: Span) -> Span {
        let distance = if span == Span::default() { 0 } else { self.distance };
        Span { start: span.start.wrapping_add(distance), end: span.end.wrapping_add(distance) }
    }

    #[inline]
    fn record(&self, record: &Record) -> Record {
        let start = record.start.with(self.from, |start, from| start - from).with(self.to, |within, to| within + to);
        Record { position: record.position.wrapping_add(self.distance), start, ..*record }
    }
}

impl Parser<'_> {
    /// Takes the op that is next from the earlier version, if parsing it is sure to give the same.
    pub(super) fn copy_op(&mut self) -> Option<()> {
        let earlier = self.earlier.as_mut()?;
        let records = earlier.op_at(self.position)?;
        let (old, from, end) = (earlier.unit, records[0].start, records[0].end());
        let aliases = &old.reusable.alias_uses[from.alias_uses as usize..end.alias_uses as usize];
        let has_its_aliases = aliases.is_empty() || (earlier.has_same_aliases && self.own_aliases.is_empty());
        if self.reusable.settings[records[0].setting as usize] != (self.nesting, self.context) || !has_its_aliases {
            return None;
        }
        let distance = (self.position as u32).wrapping_sub(records[0].position);
        let step = &Move { from, end, to: self.sizes(), distance };
        let mut operands = Operands::new();
        self.find_operands(old, step, &mut operands)?;
        self.results_left = self.results_left_after(old, step)?;

        self.copy_arenas(old, step, &operands);
        self.reusable.records.extend(records.iter().map(|record| step.record(record)));
        aliases.iter().for_each(|name| _ = self.outer_alias(name.clone()));
        let op = old.body.op(id_at(end.ops - 1));
        self.bind_results(step.to.values + (op.data().first_result - from.values));
        self.advance(op.span().len());
        if is_skipped(op) {
            self.doubt();
        }
        Some(())
    }

    /// The operands of the op and of those inside it, in order, unless a value from outside is no longer the same.
    fn find_operands(
        &self,
        old: &ParseResult,
        &Move { from, end, to, .. }: &Move,
        operands: &mut Operands,
    ) -> Option<()> {
        for op in (from.ops..end.ops).map(|op| old.body.op(id_at(op))) {
            for &used in &op.data().operands {
                let number = used.into_raw().into_u32();
                if number >= from.values {
                    operands.push(moved(used, from.values, to.values));
                    continue;
                }
                let was = &old.body.values[used];
                let index = was.pack_index.unwrap_or(0);
                let binding = self.names.bindings.get(old.reusable.name_of(number.checked_sub(index)?)?)?;
                let value = Some(binding).filter(|binding| index < binding.count)?.value(index);
                let ValueData { ty, definition, .. } = &self.body.values[value];
                let fits = (*ty == was.ty && *ty != Type::Unknown) || is_skipped(op);
                operands.push((fits && *definition != Definition::Outside).then_some(value)?);
            }
        }
        Some(())
    }

    /// What is left of the limit on results, unless the op defines a name that is taken or awaited.
    fn results_left_after(&self, old: &ParseResult, Move { from, end, .. }: &Move) -> Option<usize> {
        let mut left = self.results_left;
        for value in from.values..end.values {
            match old.reusable.name_of(value) {
                Some(name) if self.names.bindings.clash(name).is_some() || self.names.forward.contains_key(&name) => {
                    return None;
                }
                None if old.body.values[id_at(value)].pack_index.is_some() => left = left.checked_sub(1)?,
                _ => {}
            }
        }
        (left > 0).then_some(left)
    }

    fn copy_arenas(&mut self, old: &ParseResult, step: &Move, operands: &[ValueId]) {
        let mut operands = operands.iter();
        let (&Move { from, end, to, .. }, body) = (step, &mut self.body);
        let op = |id| moved(id, from.ops, to.ops);
        let block = |id| moved(id, from.blocks, to.blocks);
        let region = |id| moved(id, from.regions, to.regions);
        for id in from.ops..end.ops {
            let data = &old.body.ops[id_at(id)];
            let mut own_operands = SmallVec::new();
            operands.by_ref().take(data.operands.len()).for_each(|&operand| own_operands.push(operand));
            body.ops.alloc(OpData {
                name: data.name.clone(),
                operands: own_operands,
                first_result: data.first_result - from.values + to.values,
                result_count: data.result_count,
                attrs: data.attrs.clone(),
                regions: all_moved(&data.regions, region),
                successors: all_moved(&data.successors, block),
                block: if id + 1 == end.ops { self.block } else { block(data.block) },
                span: step.span(data.span),
                name_span: step.span(data.name_span),
                location: step.span(data.location),
            });
        }
        body.blocks[self.block].ops.push(op(id_at(end.ops - 1)));
        let forgets_types = is_skipped(old.body.op(id_at(end.ops - 1)));
        self.reusable.value_names.resize(to.values as usize, None);
        for id in from.values..end.values {
            let data = &old.body.values[id_at(id)];
            let definition = match data.definition {
                Definition::Result(id) => Definition::Result(op(id)),
                Definition::Argument(id) => Definition::Argument(block(id)),
                Definition::Outside => Definition::Outside,
            };
            let ty = if forgets_types { Type::Unknown } else { data.ty.clone() };
            body.values.alloc(ValueData {
                ty,
                name: data.name.clone(),
                definition,
                span: step.span(data.span),
                ..*data
            });
            self.reusable.value_names.push(old.reusable.name_of(id));
        }
        for data in (from.blocks..end.blocks).map(|id| &old.body.blocks[id_at(id)]) {
            body.blocks.alloc(BlockData {
                name: data.name.clone(),
                arguments: data.arguments.iter().map(|&id| moved(id, from.values, to.values)).collect(),
                ops: data.ops.iter().copied().map(op).collect(),
                region: data.region.map(region),
                span: step.span(data.span),
            });
        }
        for data in (from.regions..end.regions).map(|id| &old.body.regions[id_at(id)]) {
            let blocks = data.blocks.iter().copied().map(block).collect();
            body.regions.alloc(RegionData { blocks, op: data.op.map(op), span: step.span(data.span) });
        }
    }

    /// Brings the last values, from `first` on, into scope under their names.
    fn bind_results(&mut self, first: u32) {
        let end = self.body.values.len() as u32;
        for value in first..end {
            if let Some(name) = self.reusable.name_of(value) {
                let others = (value + 1..end).take_while(|&next| self.reusable.name_of(next).is_none()).count();
                self.names.bindings.bind(name, id_at(value), 1 + others as u32);
            }
        }
    }
}

/// Whether a plain op is in custom syntax that we do not know, which says nothing about types.
fn is_skipped(op: Op<'_>) -> bool {
    op.definition().is_none() && !op.is_generic()
}
