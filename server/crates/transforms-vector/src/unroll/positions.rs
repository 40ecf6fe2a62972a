//! Extraction and insertion at a position. A dynamic position among the rows becomes a chain of selects.

use mlir_lens_dialects::Arith;
use mlir_lens_ir::{DYNAMIC, Type, ValueId};

use super::emit::Emitter;
use super::rows::{Lane, count_elements, get_outer_dims, list_indices};

/// The rows that a position may address.
struct Candidate {
    rows: std::ops::Range<usize>,
    /// `None` if the position is static.
    condition: Option<ValueId>,
}

impl Emitter<'_> {
    /// The candidates within a vector of `dims`, and the position's lane if it has one.
    fn resolve_position(&mut self, dims: &[i64]) -> (Vec<Candidate>, Option<Result<i64, ValueId>>) {
        let mut dynamic = self.get_values("dynamic_position").into_iter();
        let resolve = |(&entry, &size): (&i64, &i64)| {
            let value = if entry == DYNAMIC { dynamic.next() } else { None };
            let coordinate = value.map_or(Ok(entry), |value| self.get_constant(value).ok_or(value));
            // Out of bounds, the result is poison, which any element refines.
            coordinate.map(|coordinate| coordinate.clamp(0, size - 1))
        };
        let mut position: Vec<_> = self.op.ints("static_position").iter().zip(dims).map(resolve).collect();
        let lane = if position.len() == dims.len() { position.pop() } else { None };
        let (addressed_dims, inner_dims) = get_outer_dims(dims).split_at(position.len());
        let row_count = count_elements(inner_dims);
        let mut candidates = vec![];
        for (offset, index) in list_indices(addressed_dims).enumerate() {
            if position.iter().zip(&index).any(|(entry, coordinate)| entry.is_ok_and(|it| it != *coordinate)) {
                continue;
            }
            let mut condition = None;
            for (entry, coordinate) in position.iter().zip(index) {
                if let Err(value) = *entry {
                    let coordinate = self.create_int(coordinate, &Type::Index);
                    condition = self.add_condition(condition, "eq", [value, coordinate]);
                }
            }
            candidates.push(Candidate { rows: offset * row_count..(offset + 1) * row_count, condition });
        }
        (candidates, lane)
    }

    pub fn emit_extract(&mut self) -> Vec<ValueId> {
        let (source, ty) = (&self.operands[0], self.op.result().ty());
        let (candidates, lane) = self.resolve_position(&source.dims);
        let mut rows = source.values[candidates[0].rows.clone()].to_vec();
        for candidate in &candidates[1..] {
            for (row, &alternative) in rows.iter_mut().zip(&source.values[candidate.rows.clone()]) {
                *row = self.select(candidate.condition, alternative, *row);
            }
        }
        // The result type may have a scalar for a vector of one lane, or the reverse.
        if lane.is_some() {
            let scalar = self.access_lane(rows[0], lane, None);
            return vec![self.broadcast(scalar, ty.clone())];
        }
        if matches!(ty, Type::Vector(_)) { rows } else { vec![self.extract(Lane { row: rows[0], index: 0 })] }
    }

    pub fn emit_insert(&mut self) -> Vec<ValueId> {
        let (source, dest) = (&self.operands[0], &self.operands[1]);
        let (candidates, lane) = self.resolve_position(&dest.dims);
        let mut rows = dest.values.clone();
        for candidate in candidates {
            for (row, &inserted) in rows[candidate.rows].iter_mut().zip(&source.values) {
                let updated = if lane.is_some() { self.access_lane(*row, lane, Some(inserted)) } else { inserted };
                *row = self.select(candidate.condition, updated, *row);
            }
        }
        rows
    }

    /// `vector.extractelement` and `vector.insertelement`, whose position is an unsigned integer of any width.
    pub fn emit_element_access(&mut self) -> ValueId {
        let position = self.get_values("position").pop().map(|it| Err(self.cast(Arith::IndexCastui, it, &Type::Index)));
        let scalar = self.get_values("source").pop();
        self.access_lane(self.operands[usize::from(scalar.is_some())].values[0], position, scalar)
    }
}
