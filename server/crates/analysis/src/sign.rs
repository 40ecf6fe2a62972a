//! Proofs that an integer is not negative.

use mlir_lens_dialects::{Affine, Arith, MemRef, Scf};
use mlir_lens_ir::affine::{AffineExpr, AffineMap, AffineOp};
use mlir_lens_ir::{Definition, Op, Value};

use crate::signed_constant;

/// Whether an integer or index, taken as signed, is surely not negative.
pub fn is_non_negative(value: Value<'_>) -> bool {
    non_negative_within(value, PROOF_DEPTH)
}

/// How many definitions back a proof looks.
const PROOF_DEPTH: u32 = 6;

/// An affine map's inputs.
pub struct Applied<'a> {
    dims: usize,
    inputs: Vec<Value<'a>>,
}

impl<'a> Applied<'a> {
    pub fn new(map: &AffineMap, inputs: impl Iterator<Item = Value<'a>>) -> Self {
        Applied { dims: map.dims as usize, inputs: inputs.collect() }
    }

    /// The number or the input that a leaf of an expression stands for.
    pub fn leaf(&self, leaf: &AffineExpr) -> Result<i64, Value<'a>> {
        match *leaf {
            AffineExpr::Const(number) => Ok(number),
            AffineExpr::Dim(dim) => Err(self.inputs[dim as usize]),
            AffineExpr::Symbol(symbol) => Err(self.inputs[self.dims + symbol as usize]),
            AffineExpr::Binary(..) => unreachable!("{leaf} is not a leaf"),
        }
    }

    pub fn is_non_negative(&self, expr: &AffineExpr) -> bool {
        self.non_negative_within(expr, PROOF_DEPTH)
    }

    fn non_negative_within(&self, expr: &AffineExpr, depth: u32) -> bool {
        let holds = |side| depth > 0 && self.non_negative_within(side, depth - 1);
        match expr {
            AffineExpr::Binary(AffineOp::Mod, _) => true,
            AffineExpr::Binary(AffineOp::Sub, _) => false,
            AffineExpr::Binary(_, sides) => holds(&sides.0) && holds(&sides.1),
            leaf => self.leaf(leaf).map_or_else(|value| non_negative_within(value, depth), |number| number >= 0),
        }
    }
}

/// Whether each result of the map `name`, whose inputs are the first operands of `op`, is surely not negative.
fn non_negative_results(op: Op<'_>, name: &str, depth: u32) -> Option<Vec<bool>> {
    let map = op.attrs().map(name).filter(|map| map.inputs() <= op.operands().len())?;
    let applied = Applied::new(map, op.operands());
    Some(map.results.iter().map(|result| applied.non_negative_within(result, depth)).collect())
}

fn greatest_is_non_negative(op: Op<'_>, name: &str, depth: u32) -> bool {
    non_negative_results(op, name, depth).is_some_and(|each| each.contains(&true))
}

fn non_negative_within(value: Value<'_>, depth: u32) -> bool {
    if let Some(constant) = signed_constant(value) {
        return constant >= 0;
    }
    let Some(depth) = depth.checked_sub(1) else { return false };
    let holds = |value| non_negative_within(value, depth);
    if let Definition::Argument(block) = value.definition() {
        let block = value.body.block(block);
        let is_first = block.arguments().next() == Some(value);
        return block.parent().is_some_and(|op| match () {
            () if op.is(Scf::For) => is_first && !op.has("unsignedCmp") && holds(op.operand(0)),
            () if op.is(Affine::For) => is_first && greatest_is_non_negative(op, "lowerBoundMap", depth),
            () if op.is(Affine::Parallel) => {
                non_negative_results(op, "lowerBoundsMap", depth).is_some_and(|each| !each.contains(&false))
            }
            () if op.is(Scf::Parallel) => op.group("lowerBound").all(holds),
            () => op.is(Scf::Forall) && op.attrs().ints("staticLowerBound").iter().all(|&bound| bound >= 0),
        });
    }
    let Some(op) = value.defining_op() else { return false };
    match op.kind() {
        Some(Arith::Extui) => true,
        Some(Arith::IndexCastui) => op.operand(0).ty().width().is_some_and(|width| width < 16),
        Some(Arith::Remsi | Arith::Shrsi) => holds(op.operand(0)),
        Some(Arith::Remui) => holds(op.operand(1)),
        Some(Arith::Divui) => holds(op.operand(0)),
        Some(Arith::Divsi | Arith::Minsi) => op.operands().all(holds),
        Some(Arith::Maxsi | Arith::Minui | Arith::Andi) => op.operands().any(holds),
        Some(Arith::Addi | Arith::Muli) => op.flags("overflowFlags").any(|it| it == "nsw") && op.operands().all(holds),
        _ if op.is(Affine::Apply) || op.is(Affine::Max) => greatest_is_non_negative(op, "map", depth),
        _ => op.is(MemRef::Dim),
    }
}
