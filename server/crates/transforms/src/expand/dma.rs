//! Transfers are done as soon as they start, which leaves nothing to wait for.

use std::cmp::Ordering;

use mlir_lens_analysis::constant_int;
use mlir_lens_dialects::{Affine, Arith, MemRef};
use mlir_lens_ir::affine::AffineMap;
use mlir_lens_ir::{Attr, DYNAMIC, Op, Shaped, Type, Value, ValueId};

use super::emit::Range;
use super::{Expander, Rewrite};
use crate::{Extent, IndexMath};

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    if op.is(MemRef::DmaWait) || op.is(Affine::DmaWait) {
        return Some(|_, _| vec![]);
    }
    Transfer::of(op).map(|_| copy as Rewrite)
}

/// Where a transfer starts reading or writing.
struct End<'a> {
    memref: Value<'a>,
    shape: &'a Shaped,
    /// Turns `inputs` into indices, unless they are that already.
    map: Option<&'a AffineMap>,
    inputs: Vec<Value<'a>>,
    /// The distance between the starts of two chunks, and the length of one.
    chunks: Option<[Value<'a>; 2]>,
}

struct Transfer<'a> {
    source: End<'a>,
    target: End<'a>,
    count: Value<'a>,
}

impl<'a> End<'a> {
    fn take(operands: &mut impl Iterator<Item = Value<'a>>, map: Option<&'a AffineMap>) -> Option<End<'a>> {
        let memref = operands.next()?;
        let shape = memref.ty().as_memref()?;
        let inputs = operands.take(map.map_or(shape.rank(), AffineMap::inputs)).collect();
        Some(End { memref, shape, map, inputs, chunks: None })
    }

    fn is_plain(&self) -> bool {
        self.shape.layout.is_none() && self.map.is_none_or(|map| map.results.len() == self.shape.rank())
    }

    fn space(&self) -> Option<i64> {
        self.shape.space.as_ref().map_or(Some(0), Attr::as_int)
    }
}

impl<'a> Transfer<'a> {
    /// Nothing where MLIR leaves open which elements move: with a layout, or with strides and no slower end.
    fn of(op: Op<'a>) -> Option<Transfer<'a>> {
        let is_affine = op.is(Affine::DmaStart);
        if !is_affine && !op.is(MemRef::DmaStart) {
            return None;
        }
        let (mut operands, map) = (op.operands(), |name| op.attrs().map(name).filter(|_| is_affine));
        let mut source = End::take(&mut operands, map("src_map"))?;
        let mut target = End::take(&mut operands, map("dst_map"))?;
        let count_before_tag = if is_affine { None } else { operands.next() };
        End::take(&mut operands, map("tag_map"))?;
        let count = count_before_tag.or_else(|| operands.next())?;
        if let Some((stride, length)) = operands.next().zip(operands.next()) {
            let slower = match source.space()?.cmp(&target.space()?) {
                Ordering::Less => &mut source,
                Ordering::Greater => &mut target,
                Ordering::Equal => return None,
            };
            slower.chunks = Some([stride, length]);
        }
        let is_clear = source.is_plain() && target.is_plain() && source.shape.element == target.shape.element;
        is_clear.then_some(Transfer { source, target, count })
    }
}

impl Expander<'_> {
    /// The memref of `end` as one row, and the position of its first element in that.
    fn flattened(&mut self, end: &End<'_>) -> (ValueId, Extent) {
        let memref = self.lookup_value(end.memref);
        let inputs = end.inputs.iter().copied();
        let indices = if end.map.is_some() { self.apply(end.map, inputs) } else { self.lookup_values(inputs) };
        let folded = |index| constant_int(self.builder.body.value(index)).map_or(Extent::Value(index), Extent::Known);
        let indices: Vec<_> = indices.into_iter().map(folded).collect();
        if let [only] = indices[..] {
            return (memref, only);
        }
        let (mut start, mut length) = (Extent::Known(0), Extent::Known(1));
        for (dim, (&size, index)) in end.shape.dims.iter().zip(indices).enumerate() {
            let size = if size == DYNAMIC { Extent::Value(self.dim(memref, dim)) } else { Extent::Known(size) };
            let rows = self.mul(start, size);
            (start, length) = (self.add(rows, index), self.mul(length, size));
        }
        let (length, numbers) = (self.index(length), |number: i64| Attr::Ints(64, [number][..].into()));
        let row = Type::MemRef(Shaped { dims: [DYNAMIC][..].into(), ..end.shape.clone() }.into());
        let cast = self.builder.op(MemRef::ReinterpretCast).operand(memref).operands([]).operand(length).operands([]);
        let cast = cast.attr("static_offsets", numbers(0)).attr("static_sizes", numbers(DYNAMIC));
        (cast.attr("static_strides", numbers(1)).value(row), start)
    }

    /// The position of the element that moves after `moved` others.
    fn position_in(&mut self, end: &End<'_>, start: Extent, moved: ValueId) -> ValueId {
        let mut distance = moved;
        if let Some([stride, length]) = end.chunks.map(|chunks| chunks.map(|value| self.lookup_value(value))) {
            let (chunk, within) = (self.binary(Arith::Divui, moved, length), self.binary(Arith::Remui, moved, length));
            let skipped = self.binary(Arith::Muli, chunk, stride);
            distance = self.binary(Arith::Addi, skipped, within);
        }
        let position = self.add(start, Extent::Value(distance));
        self.index(position)
    }
}

fn copy(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let Some(Transfer { source, target, count }) = Transfer::of(op) else { return vec![] };
    let [(from, from_start), (to, to_start)] = [&source, &target].map(|end| expander.flattened(end));
    let range =
        Range { from: expander.index_constant(0), to: expander.lookup_value(count), step: expander.index_constant(1) };
    expander.loop_nest(op, &[range], &[], &mut |expander, moved, _| {
        expander.builder.suggest_name(moved[0], "i");
        let position = expander.position_in(&source, from_start, moved[0]);
        let element = expander.load(from, &[position]);
        let position = expander.position_in(&target, to_start, moved[0]);
        expander.store(element, to, &[position]);
        vec![]
    })
}
