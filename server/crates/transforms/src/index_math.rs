//! Arithmetic on indices that emits only what cannot be folded.

use mlir_lens_analysis::constant_int;
use mlir_lens_ir::{Op, Value, ValueId};
use smallvec::SmallVec;

/// An index that is known now, or held by a value of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Known(i64),
    Value(ValueId),
}

use Extent::Known;

pub type Extents = SmallVec<Extent, 4>;

/// How a target computes with indices.
pub trait IndexMath {
    fn index_constant(&mut self, number: i64) -> ValueId;
    /// What the source index `source` has been lowered to.
    fn index_value(&mut self, source: Value<'_>) -> ValueId;
    fn emit_add(&mut self, left: ValueId, right: ValueId) -> ValueId;
    fn emit_mul(&mut self, left: ValueId, right: ValueId) -> ValueId;
    /// `compared[0] == compared[1] ? choices[0] : choices[1]`
    fn emit_if_equal(&mut self, compared: [ValueId; 2], choices: [ValueId; 2]) -> ValueId;

    fn extent_of(&mut self, source: Value<'_>) -> Extent {
        constant_int(source).map_or_else(|| Extent::Value(self.index_value(source)), Known)
    }

    /// `extent` as a value of the output.
    fn index(&mut self, extent: Extent) -> ValueId {
        match extent {
            Known(number) => self.index_constant(number),
            Extent::Value(value) => value,
        }
    }

    fn add(&mut self, left: Extent, right: Extent) -> Extent {
        match (left, right) {
            (Known(a), Known(b)) => Known(a.wrapping_add(b)),
            (Known(0), other) | (other, Known(0)) => other,
            _ => {
                let (left, right) = (self.index(left), self.index(right));
                Extent::Value(self.emit_add(left, right))
            }
        }
    }

    fn mul(&mut self, left: Extent, right: Extent) -> Extent {
        match (left, right) {
            (Known(a), Known(b)) => Known(a.wrapping_mul(b)),
            (Known(0), _) | (_, Known(0)) => Known(0),
            (Known(1), other) | (other, Known(1)) => other,
            _ => {
                let (left, right) = (self.index(left), self.index(right));
                Extent::Value(self.emit_mul(left, right))
            }
        }
    }

    fn product(&mut self, factors: &[Extent]) -> Extent {
        let (known, unknown): (Extents, Extents) =
            factors.iter().copied().partition(|factor| matches!(factor, Known(_)));
        let known = known.into_iter().fold(Known(1), |product, factor| self.mul(product, factor));
        let unknown = unknown.into_iter().fold(Known(1), |product, factor| self.mul(product, factor));
        self.mul(unknown, known)
    }

    fn extents_of(&mut self, op: Op<'_>, group: &str) -> Extents {
        op.group(group).map(|value| self.extent_of(value)).collect()
    }

    /// A list of numbers and values: see [`Op::mixed`].
    fn mixed_extents(&mut self, op: Op<'_>, group: &str, numbers: &str) -> Extents {
        op.mixed(group, numbers)
            .into_iter()
            .map(|entry| entry.map_or_else(|value| self.extent_of(value), Known))
            .collect()
    }
}
