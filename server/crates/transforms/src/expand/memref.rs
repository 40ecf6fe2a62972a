//! Memref ops that are loops or loads in disguise.

use mlir_lens_analysis::{constant_int, is_contiguous};
use mlir_lens_dialects::{Arith, MemRef};
use mlir_lens_ir::{Attr, DYNAMIC, Op, Shaped, Type, Value, ValueId};

use super::emit::Range;
use super::{Expander, Rewrite};
use crate::IndexMath;

fn ranked(value: Value<'_>) -> Option<&Shaped> {
    value.ty().as_memref().filter(|memref| memref.ranked)
}

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    Some(match op.kind()? {
        MemRef::Copy if !(is_contiguous(ranked(op.operand(0))?) & is_contiguous(ranked(op.operand(1))?)) => {
            copy_by_elements
        }
        MemRef::Dim if ranked(op.operand(0)).is_some() && constant_int(op.operand(1)).is_none() => dim_by_selection,
        MemRef::Rank if ranked(op.operand(0)).is_some() => {
            |expander, op| vec![expander.index_constant(rank(op.operand(0)) as i64)]
        }
        MemRef::Reshape if ranked(op.result()).is_some() => reshape_by_loads,
        MemRef::Prefetch => |_, _| vec![],
        MemRef::DistinctObjects => |expander, op| expander.lookup_values(op.operands()),
        _ => return None,
    })
}

fn rank(memref: Value<'_>) -> usize {
    ranked(memref).map_or(0, Shaped::rank)
}

impl Expander<'_> {
    pub(super) fn dim(&mut self, memref: ValueId, dim: usize) -> ValueId {
        let dim = self.index_constant(dim as i64);
        self.builder.op(MemRef::Dim).operand(memref).operand(dim).value(Type::Index)
    }

    pub(super) fn load(&mut self, memref: ValueId, indices: &[ValueId]) -> ValueId {
        let element = self.ty(memref).element().clone();
        self.builder.op(MemRef::Load).operand(memref).operands(indices.iter().copied()).value(element)
    }

    pub(super) fn store(&mut self, value: ValueId, memref: ValueId, indices: &[ValueId]) {
        self.builder.op(MemRef::Store).operand(value).operand(memref).operands(indices.iter().copied()).build();
    }
}

fn copy_by_elements(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (source, target) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let (from, step) = (expander.index_constant(0), expander.index_constant(1));
    let ranges: Vec<_> =
        (0..rank(op.operand(0))).map(|dim| Range { from, to: expander.dim(source, dim), step }).collect();
    expander.loop_nest(op, &ranges, &[], &mut |expander, indices, _| {
        for (&index, name) in indices.iter().zip(["i", "j", "k"].into_iter().cycle()) {
            expander.builder.suggest_name(index, name);
        }
        let element = expander.load(source, indices);
        expander.store(element, target, indices);
        vec![]
    })
}

fn dim_by_selection(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (memref, dimension_index) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let mut size = expander.dim(memref, 0);
    for dim in 1..rank(op.operand(0)) {
        let (is_this, this) = (expander.compare_with_int("eq", dimension_index, dim as i64), expander.dim(memref, dim));
        size = expander.select(is_this, this, size);
    }
    vec![size]
}

fn reshape_by_loads(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (source, shape) = (expander.lookup_value(op.operand(0)), expander.lookup_value(op.operand(1)));
    let Some(result) = ranked(op.result()) else { return vec![] };
    let static_strides = result.dense_strides();
    let (mut sizes, mut strides, mut stride) = (vec![], vec![], expander.index_constant(1));
    for (dim, &stated) in result.dims.iter().enumerate().rev() {
        let mut size = expander.index_constant(if stated == DYNAMIC { dim as i64 } else { stated });
        if stated == DYNAMIC {
            size = expander.load(shape, &[size]);
            if expander.ty(size) != Type::Index {
                size = expander.cast(Arith::IndexCast, size, Type::Index);
            }
            sizes.push(size);
        }
        strides.extend((static_strides[dim] == DYNAMIC).then_some(stride));
        stride = expander.binary(Arith::Muli, stride, size);
    }
    let numbers = |numbers: &[i64]| Attr::Ints(64, numbers.into());
    let cast = expander.builder.op(MemRef::ReinterpretCast).operand(source).operands([]);
    let cast = cast
        .operands(sizes.into_iter().rev())
        .operands(strides.into_iter().rev())
        .attr("static_offsets", numbers(&[0]));
    let cast = cast.attr("static_sizes", numbers(&result.dims)).attr("static_strides", numbers(&static_strides));
    vec![cast.value(op.result().ty().clone())]
}
