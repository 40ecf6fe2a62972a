//! How wide `size_t` must be for a function to compute what it does with an `index` of 64 bits.
//!
//! An index that comes from an argument, memory or a loop is a size or an offset, which fits on any target. What the
//! function itself shows to be wider, by its constants and casts, sets the requirement.

use mlir_lens_analysis::{Interval, constant_int, infer_signed_range, infer_unsigned_range, is_non_negative, reach};
use mlir_lens_dialects::{Arith, EmitC, Index, Math, MemRef, Scf};
use mlir_lens_export_c::SizeWidth;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Type, Value, ValueId};
use rustc_hash::FxHashMap;

/// Stands for an index that fits, so that sums and products with it keep the range of their other operand.
const UNKNOWN: Interval = Interval { min: 0, max: 1 };

/// The narrowest width of `size_t` in whose signed range `min` and `max` lie.
fn count_bits(min: i128, max: i128) -> u32 {
    [16, 32].into_iter().find(|bits| -1 << (bits - 1) <= min && max < 1 << (bits - 1)).unwrap_or(64)
}

pub(crate) fn count_constant_bits(value: i64) -> u32 {
    count_bits(value.into(), value.into())
}

/// The range within that of `i64`, so that a product of two bounds fits in `i128`.
fn clamp(min: i128, max: i128) -> Interval {
    let [min, max] = [min, max].map(|bound| bound.clamp(i64::MIN.into(), i64::MAX.into()));
    Interval { min, max }
}

fn is_index(value: &Value<'_>) -> bool {
    *value.ty() == Type::Index
}

/// Whether the result of the expanded `op` may depend on the width of `index`.
pub(crate) fn depends_on_index_width(op: Op<'_>) -> bool {
    let computes = op.kind::<Arith>().is_some_and(|kind| kind != Arith::Constant)
        || op.kind::<Math>().is_some()
        || matches!(op.kind(), Some(Scf::For | Scf::IndexSwitch));
    computes && op.operands().chain(op.results()).any(|value| is_index(&value))
}

/// The width that the sizes and constants of the EmitC op `op` need.
pub(crate) fn count_literal_bits(op: Op<'_>) -> u32 {
    let is_size = |value: Value<'_>| matches!(value.ty(), Type::Index | Type::Size(_));
    let bits = match op.kind() {
        Some(EmitC::Constant) if is_size(op.result()) => op.int("value").map(count_constant_bits),
        Some(EmitC::Switch) if is_size(op.operand(0)) => {
            op.ints("cases").iter().copied().map(count_constant_bits).max()
        }
        Some(EmitC::Global) if *op.attrs().ty("type").element() == Type::Index => match op.attrs().get("initial_value")
        {
            Some(Attr::Dense(dense)) => dense.stored().filter_map(|it| it.as_int()).map(count_constant_bits).max(),
            value => value.and_then(Attr::as_int).map(count_constant_bits),
        },
        _ => None,
    };
    bits.unwrap_or(SizeWidth::MIN_BITS)
}

/// The ranges of a function's indices, found in the order of its expanded ops.
#[derive(Default)]
pub(crate) struct IndexRanges(FxHashMap<ValueId, Interval>);

impl IndexRanges {
    fn get(&self, value: Value<'_>) -> Interval {
        match constant_int(value) {
            Some(constant) => Interval { min: constant.into(), max: constant.into() },
            None => self.0.get(&value.id).copied().unwrap_or(UNKNOWN),
        }
    }

    /// Records the range of the result of `op`, and returns the width that `op` needs.
    pub fn add_op(&mut self, op: Op<'_>) -> u32 {
        if let Some(result) = op.results().next().filter(is_index)
            && let Some((min, max)) = self.infer_result(op)
        {
            self.0.insert(result.id, clamp(min, max));
        }
        if op.is(Scf::For)
            && let (Some(min), Some(max)) = (constant_int(op.operand(0)), constant_int(op.operand(1)))
            && let Some(counter) = op.region(0).arguments().next().filter(is_index)
        {
            self.0.insert(counter.id, Interval { min: min.into(), max: i128::from(max.max(min)) });
        }
        if op.is(Scf::Yield) {
            self.add_yield(op);
        }
        self.count_required_bits(op)
    }

    /// Widens the ranges of the results that the `scf.yield` op `op` gives.
    fn add_yield(&mut self, op: Op<'_>) {
        let Some(parent) = op.parent().filter(|parent| !parent.is(Scf::While)) else { return };
        for (index, (result, yielded)) in
            parent.results().zip(op.operands()).enumerate().filter(|(_, it)| is_index(&it.0))
        {
            let range = self.infer_accumulator(parent, index, yielded).unwrap_or(self.get(yielded));
            let known = self.0.entry(result.id).or_insert(range);
            *known = clamp(known.min.min(range.min), known.max.max(range.max));
        }
    }

    /// The range of result `index` of the loop `for_op`, if each of a constant number of iterations adds to it or
    /// multiplies it to give `yielded`.
    fn infer_accumulator(&self, for_op: Op<'_>, index: usize, yielded: Value<'_>) -> Option<Interval> {
        let carried = Some(for_op).filter(|op| op.is(Scf::For))?.region(0).arguments().nth(index + 1)?;
        let update = yielded.defining_op().filter(|op| op.operands().any(|operand| operand == carried))?;
        let change = self.get(update.operands().find(|&operand| operand != carried)?);
        let [lower, upper, step] = [0, 1, 2].map(|index| constant_int(for_op.operand(index)).map(i128::from));
        let trip_count = ((upper? - lower? - 1) / step?.max(1) + 1).clamp(0, i64::MAX.into());
        let (initial, magnitude) = (self.get(for_op.operand(index + 3)), change.max.max(-change.min));
        let bound = match update.kind()? {
            Arith::Addi | Arith::Subi => (magnitude * trip_count).saturating_add(initial.max),
            Arith::Muli => magnitude.saturating_pow(trip_count.min(64) as u32).saturating_mul(initial.max),
            _ => return None,
        };
        Some(clamp(initial.min, bound))
    }

    fn infer_result(&self, op: Op<'_>) -> Option<(i128, i128)> {
        use Arith::*;
        if op.is(MemRef::Dim) {
            let size = infer_signed_range(op.result(), 64);
            return (size.min == size.max).then_some((size.min, size.max));
        }
        let kind = op.kind()?;
        let [left, right] = match kind {
            Constant => return None,
            IndexCast => [infer_signed_range(op.operand(0), 64); 2],
            IndexCastui => [infer_unsigned_range(op.operand(0), 64); 2],
            Select => [1, 2].map(|index| self.get(op.operand(index))),
            _ => [0, 1].map(|index| self.get(op.operand(index))),
        };
        let multiply = |factor: Interval| {
            let corners = [left.min, left.max].map(|bound| [bound * factor.min, bound * factor.max]);
            Some((*corners.as_flattened().iter().min()?, *corners.as_flattened().iter().max()?))
        };
        match kind {
            Addi => Some((left.min + right.min, left.max + right.max)),
            // Unknown operands say nothing about the sign of their difference.
            Subi if left == UNKNOWN || right == UNKNOWN => Some((left.min.min(1 - right.max), left.max - right.min)),
            Subi => Some((left.min - right.max, left.max - right.min)),
            Muli => multiply(right),
            Shli => multiply(Interval { min: 1, max: 1 << right.max.clamp(0, 62) }),
            Andi if let Some(mask) = [left, right].iter().filter(|it| it.min >= 0).map(|it| it.max).min() => {
                Some((0, mask))
            }
            Divsi if right.min < 0 => Some((left.min.min(-left.max), left.max.max(-left.min))),
            Remui => Some((0, right.max)),
            Remsi => Some((left.min.max(-right.max).min(0), right.max)),
            _ => Some((left.min.min(right.min), left.max.max(right.max))),
        }
    }

    fn count_required_bits(&self, op: Op<'_>) -> u32 {
        use Arith::*;
        let ranges = op.operands().filter(is_index).map(|operand| self.get(operand));
        let has_index_result = op.results().next().is_some_and(|result| is_index(&result));
        // The size of an element decides where the others lie in the bytes.
        if op.is(Index::Sizeof) || op.is(MemRef::View) && *op.result().ty().element() == Type::Index {
            return 64;
        }
        if matches!(op.kind(), Some(MemRef::Alloc | MemRef::Realloc)) {
            return self.count_allocation_bits(op);
        }
        let Some(bits) = ranges.map(|range| count_bits(range.min, range.max)).max() else {
            return SizeWidth::MIN_BITS;
        };
        let may_be_negative = |value: Value<'_>| infer_signed_range(value, 64).min < 0 && !is_non_negative(value);
        match op.kind() {
            // The low bits of these results depend only on the low bits of the operands.
            Some(Addi | Subi | Muli | Andi | Ori | Xori | Select) => SizeWidth::MIN_BITS,
            // Read as unsigned, a negative index has another value at each width.
            Some(Shrui) if may_be_negative(op.operand(0)) => 64,
            Some(Divui | Remui) if op.operands().any(|operand| self.get(operand).min < 0) => 64,
            Some(kind @ (Shli | Shrsi | Shrui)) => {
                let amount = infer_unsigned_range(op.operand(1), 64).max.min(63);
                count_bits(0, (1 << amount) - 1).max(if kind == Shli { SizeWidth::MIN_BITS } else { bits })
            }
            Some(kind @ (IndexCast | IndexCastui)) => {
                let bits = if kind == IndexCastui && may_be_negative(op.operand(0)) { 64 } else { bits };
                bits.min(op.result().ty().width().unwrap_or(64))
            }
            _ if op.kind::<Math>().is_some() && has_index_result => 64,
            _ if op.is(MemRef::Store) && is_index(&op.operand(0)) => bits,
            _ if op.is(MemRef::Load) || op.is(MemRef::Store) => SizeWidth::MIN_BITS,
            // A size or a trip count that a program can reach has at most 32 bits on a 32-bit target.
            _ if op.is(Scf::For) && !op.operands().skip(3).any(|it| is_index(&it)) || op.kind::<MemRef>().is_some() => {
                bits.min(32)
            }
            _ => bits,
        }
    }

    /// The width that the size in bytes of the heap allocation `op` needs.
    fn count_allocation_bits(&self, op: Op<'_>) -> u32 {
        let Some(memref) = op.result().ty().as_memref() else { return SizeWidth::MIN_BITS };
        let static_count = || {
            memref.dims.iter().filter(|&&size| size != DYNAMIC).fold(1, |count: i64, &size| count.saturating_mul(size))
        };
        let element_bytes = memref.element.width().unwrap_or(8).div_ceil(8);
        let bytes = i128::from(reach(memref).unwrap_or_else(static_count)) * i128::from(element_bytes);
        let get_size = |size| self.get(size).max.max(1);
        let bits = count_bits(0, op.operands().filter(is_index).map(get_size).fold(bytes, i128::saturating_mul));
        let is_constant = op.operands().filter(is_index).all(|size| constant_int(size).is_some());
        if is_constant { bits } else { bits.min(32) }
    }
}
