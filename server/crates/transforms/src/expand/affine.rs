//! `affine`, as arithmetic, `scf` and plain accesses.

use mlir_lens_analysis::Applied;
use mlir_lens_dialects::{Affine, Arith, affine, memref};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::affine::{AffineExpr, AffineMap, AffineOp};
use mlir_lens_ir::{Attr, Op, Type, Value, ValueId};

use super::emit::Range;
use super::{Expander, Rewrite};
use crate::{Extent, IndexMath};

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    Some(match op.kind()? {
        Affine::Apply | Affine::Min | Affine::Max => extreme,
        Affine::For => for_loop,
        Affine::If => if_else,
        Affine::Parallel => parallel,
        Affine::Load => |expander, op| {
            let (memref, indices) = expander.accessed(op);
            vec![expander.load(memref, &indices)]
        },
        Affine::Store => |expander, op| {
            let (value, (memref, indices)) = (expander.lookup_value(op.operand(0)), expander.accessed(op));
            expander.store(value, memref, &indices);
            vec![]
        },
        Affine::VectorLoad => |expander, op| {
            let (memref, indices) = expander.accessed(op);
            vec![expander.builder.op(Vector::Load).operand(memref).operands(indices).value(op.result().ty().clone())]
        },
        Affine::VectorStore => |expander, op| {
            let (value, (memref, indices)) = (expander.lookup_value(op.operand(0)), expander.accessed(op));
            expander.builder.op(Vector::Store).operands([value, memref]).operands(indices).build();
            vec![]
        },
        Affine::Prefetch => |_, _| vec![],
        Affine::LinearizeIndex => linearize,
        Affine::DelinearizeIndex => delinearize,
        _ => return None,
    })
}

impl Expander<'_> {
    fn expression(&mut self, expr: &AffineExpr, applied: &Applied<'_>) -> ValueId {
        let AffineExpr::Binary(operator, sides) = expr else {
            return match applied.leaf(expr) {
                Ok(number) => self.index_constant(number),
                Err(value) => self.lookup_value(value),
            };
        };
        let left = self.expression(&sides.0, applied);
        if let (AffineOp::Add, AffineExpr::Const(negative @ ..0)) = (operator, &sides.1) {
            return self.with_int(Arith::Subi, left, negative.wrapping_neg());
        }
        let right = self.expression(&sides.1, applied);
        let is_unsigned = !self.stage.has_truncated_constant && applied.is_non_negative(&sides.0);
        match operator {
            AffineOp::Add | AffineOp::Mul => {
                let kind = if *operator == AffineOp::Add { Arith::Addi } else { Arith::Muli };
                if !(is_unsigned && applied.is_non_negative(&sides.1)) {
                    return self.binary(kind, left, right);
                }
                // The flag lets the targets see that the result is not negative either.
                self.builder.op(kind).operand(left).operand(right).keyword("overflowFlags", "nsw").value(Type::Index)
            }
            AffineOp::Sub => self.binary(Arith::Subi, left, right),
            AffineOp::Mod => self.modulo(left, right, is_unsigned),
            AffineOp::FloorDiv => self.divide_by_positive(left, right, false, is_unsigned),
            AffineOp::CeilDiv => self.divide_by_positive(left, right, true, is_unsigned),
        }
    }

    /// The remainder that is not negative.
    fn modulo(&mut self, dividend: ValueId, divisor: ValueId, is_unsigned: bool) -> ValueId {
        if is_unsigned {
            return self.binary(Arith::Remui, dividend, divisor);
        }
        let remainder = self.binary(Arith::Remsi, dividend, divisor);
        let is_negative = self.compare_with_int("slt", remainder, 0);
        let raised = self.binary(Arith::Addi, remainder, divisor);
        self.select(is_negative, raised, remainder)
    }

    pub(super) fn apply<'a>(
        &mut self,
        map: Option<&'a AffineMap>,
        inputs: impl Iterator<Item = Value<'a>>,
    ) -> Vec<ValueId> {
        let Some(map) = map else { return vec![] };
        let applied = Applied::new(map, inputs);
        map.results.iter().map(|result| self.expression(result, &applied)).collect()
    }

    fn reduce(&mut self, kind: Arith, values: impl IntoIterator<Item = ValueId>) -> ValueId {
        values
            .into_iter()
            .reduce(|left, right| self.binary(kind, left, right))
            .unwrap_or_else(|| self.index_constant(0))
    }

    /// The memref of a load or store, and the indices.
    fn accessed(&mut self, op: Op<'_>) -> (ValueId, Vec<ValueId>) {
        (self.lookup_values(op.group("memref"))[0], self.apply(op.attrs().map("map"), op.group("indices")))
    }

    /// The value that changes nothing in a reduction by `kind`.
    fn neutral(&mut self, kind: Option<Arith>, ty: &Type) -> ValueId {
        use Arith::*;
        match kind {
            Some(Mulf) => self.float(1.0, ty),
            Some(Maximumf) => self.float(f64::NEG_INFINITY, ty),
            Some(Minimumf) => self.float(f64::INFINITY, ty),
            Some(Maxnumf | Minnumf) => self.float(f64::NAN, ty),
            Some(Muli) => self.int(1, ty),
            Some(Andi | Minui) => self.int(-1, ty),
            Some(kind @ (Maxsi | Minsi)) => {
                let width = self.get_width(ty.element());
                let flip = if kind == Minsi { -1 } else { 0 };
                if width <= 64 {
                    return self.int((i64::MIN >> (64 - width.max(1))) ^ flip, ty);
                }
                let one = self.int(1, ty);
                let least = self.with_int(Shli, one, i64::from(width) - 1);
                self.with_int(Xori, least, flip)
            }
            _ => self.zero(ty),
        }
    }

    /// What one step of each of `digits` digits is worth in the op's mixed base.
    fn place_values(&mut self, op: Op<'_>, digits: usize) -> Vec<Extent> {
        let basis = self.mixed_extents(op, "dynamic_basis", "static_basis");
        let mut places = vec![Extent::Known(1)];
        for &radix in basis.iter().rev().take(digits.saturating_sub(1)) {
            places.push(self.mul(places[places.len() - 1], radix));
        }
        places.reverse();
        places
    }
}

fn extreme(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let values = expander.apply(op.attrs().map("map"), op.operands());
    vec![expander.reduce(if op.is(Affine::Min) { Arith::Minsi } else { Arith::Maxsi }, values)]
}

fn for_loop(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let [from, to] = [("lowerBound", Arith::Maxsi), ("upperBound", Arith::Minsi)].map(|(bound, tightest)| {
        let values = expander.apply(op.attrs().map(&format!("{bound}Map")), op.group(&format!("{bound}Operands")));
        expander.reduce(tightest, values)
    });
    let range = Range { from, to, step: expander.index_constant(op.int("step").unwrap_or(1)) };
    let initial = expander.lookup_values(op.group("inits"));
    expander.loop_nest(op, &[range], &initial, &mut |expander, counters, carried| {
        expander.inline(op.region(0), &[counters, carried].concat())
    })
}

fn if_else(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let Some(Attr::Set(set)) = op.attrs().get("condition") else { return vec![] };
    let values = expander.apply(Some(&set.map), op.operands()).into_iter().zip(&set.is_equality);
    let test = |(value, &is_equality)| expander.compare_with_int(if is_equality { "eq" } else { "sge" }, value, 0);
    let tests: Vec<_> = values.map(test).collect();
    let holds = if tests.is_empty() { expander.int(1, &Type::I1) } else { expander.reduce(Arith::Andi, tests) };
    expander.if_else(op, holds, op.result_types().cloned().collect(), &mut |expander, branch| {
        (!op.region(branch).is_empty()).then(|| expander.inline(op.region(branch), &[]))
    })
}

fn parallel(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let mut inputs = op.operands();
    let [from, to] = [("lowerBounds", Arith::Maxsi), ("upperBounds", Arith::Minsi)].map(|(bounds, tightest)| {
        let map = op.attrs().map(&format!("{bounds}Map"));
        let mut values = expander.apply(map, inputs.by_ref().take(map.map_or(0, AffineMap::inputs))).into_iter();
        let sizes = affine::group_sizes(op, &format!("{bounds}Groups")).into_iter();
        sizes.map(|size| expander.reduce(tightest, values.by_ref().take(size))).collect()
    });
    let steps = op.array("steps").iter().map(|step| expander.index_constant(step.as_int().unwrap_or(1))).collect();
    let combiner = |kind| memref::ATOMIC_KIND.keyword(kind).and_then(memref::atomic_combiner);
    let combiners: Vec<_> = op.attrs().array("reductions").iter().map(combiner).collect();
    let initial: Vec<_> =
        combiners.iter().zip(op.result_types()).map(|(&kind, ty)| expander.neutral(kind, ty)).collect();
    expander.loop_nest(op, &Range::all([from, to, steps]), &initial, &mut |expander, counters, totals| {
        let parts = expander.inline(op.region(0), counters).into_iter().zip(totals).zip(&combiners);
        parts.map(|((part, &total), kind)| kind.map_or(part, |kind| expander.binary(kind, total, part))).collect()
    })
}

fn linearize(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let digits = expander.extents_of(op, "multi_index");
    let places = expander.place_values(op, digits.len());
    let sum = digits.into_iter().zip(places).fold(Extent::Known(0), |sum, (digit, place)| {
        let worth = expander.mul(digit, place);
        expander.add(sum, worth)
    });
    vec![expander.index(sum)]
}

fn delinearize(expander: &mut Expander<'_>, op: Op<'_>) -> Vec<ValueId> {
    let (mut rest, mut is_unsigned) = (expander.lookup_value(op.operand(0)), expander.is_non_negative(op.operand(0)));
    let places = expander.place_values(op, op.results().len());
    let mut digits = vec![];
    for &place in &places[..places.len() - 1] {
        let place = expander.index(place);
        digits.push(expander.divide_by_positive(rest, place, false, is_unsigned));
        rest = expander.modulo(rest, place, is_unsigned);
        is_unsigned = true;
    }
    digits.push(rest);
    digits
}
