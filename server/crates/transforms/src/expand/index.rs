//! `index`, which is `arith` on one type under other names, and `ub.poison`, for which any value will do.

use mlir_lens_dialects::{Arith, Index, Ub};
use mlir_lens_ir::{Op, Type, ValueId};

use super::{Expander, Rewrite};
use crate::IndexMath;

pub(super) fn rewrite_for(op: Op<'_>) -> Option<Rewrite> {
    if op.is(Ub::Poison) {
        let ty = op.result().ty();
        let scalar = if let Type::Vector(vector) = ty { &vector.element } else { ty };
        let is_number = matches!(scalar, Type::Int(..) | Type::Index | Type::Float(_));
        return is_number.then_some(|expander, op| vec![expander.zero(op.result().ty())]);
    }
    op.kind::<Index>().map(|_| (|expander, op| as_arith(expander, op).into_iter().collect()) as Rewrite)
}

fn as_arith(expander: &mut Expander<'_>, op: Op<'_>) -> Option<ValueId> {
    use Index::*;
    let (operands, ty) = (expander.lookup_values(op.operands()), op.result().ty());
    let same = match op.kind()? {
        Constant | BoolConstant => return Some(expander.int(op.int("value")?, ty)),
        Sizeof => return Some(expander.index_constant(expander.stage.index_bits.into())),
        Cmp => return Some(expander.compare(op.keyword("pred"), operands[0], operands[1])),
        kind @ (Ceildivs | Ceildivu | Floordivs) => {
            let is_unsigned = kind == Ceildivu || op.operands().all(|it| expander.is_non_negative(it));
            return Some(expander.divide(operands[0], operands[1], kind != Floordivs, is_unsigned));
        }
        Casts => Arith::IndexCast,
        Castu => Arith::IndexCastui,
        Add => Arith::Addi,
        Sub => Arith::Subi,
        Mul => Arith::Muli,
        Divs => Arith::Divsi,
        Divu => Arith::Divui,
        Rems => Arith::Remsi,
        Remu => Arith::Remui,
        Maxs => Arith::Maxsi,
        Maxu => Arith::Maxui,
        Mins => Arith::Minsi,
        Minu => Arith::Minui,
        Shl => Arith::Shli,
        Shrs => Arith::Shrsi,
        Shru => Arith::Shrui,
        And => Arith::Andi,
        Or => Arith::Ori,
        Xor => Arith::Xori,
    };
    Some(expander.builder.op(same).operands(operands).value(ty.clone()))
}
